"""Runs the linters of one kind on their stage: the base, the head, then what they covered."""

import asyncio
import contextlib
import itertools
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from shadowd.entries import Digest
from shadowd.lint.job import Job
from shadowd.lint.pool import WarmStage
from shadowd.lint.report import Finding, Fix, LinterFailed, Outcome
from shadowd.lint.task import LinterTask
from shadowd.lint.verdict import judge
from shadowd.paths import RelPath
from shadowd.tasks import counting_seconds, in_thread, together
from shadowd.workspace.scanner import Progress

BASE, HEAD = 0, 1
_AT_ONCE = 8
_MAX_FIXED_FILES = 200


@dataclass(slots=True)
class StageRun:
    warm: WarmStage
    job: Job
    trees: tuple[Digest, Digest]
    progress: Progress

    async def check(
        self, tasks: list[LinterTask], sides: Sequence[int]
    ) -> dict[LinterTask, Digest]:
        """Gives the head as each was shown it."""
        # A stage shows one tree at a time, and some linters are shown one that lacks a few files.
        by_trees: dict[tuple[Digest, ...], list[LinterTask]] = defaultdict(list)
        for task in sorted(tasks, key=lambda task: not task.linter.is_supplement):
            hidden = task.linter.hidden_files()
            trees = [
                await in_thread(self._without, tree, hidden) if hidden else tree
                for tree in self.trees
            ]
            by_trees[tuple(trees)].append(task)
        for side, (shown, some) in itertools.product(sides, by_trees.items()):
            waiting = [task for task in some if task.runs and len(task.findings) == side]
            await self._check_side(waiting, side, shown[side])
        return {task: shown[HEAD] for shown, some in by_trees.items() for task in some}

    async def run(self, tasks: list[LinterTask]) -> None:
        for task in tasks:
            task.outcome, task.detail, task.findings = Outcome.OK, "", list(task.given)
        heads = await self.check(tasks, (BASE, HEAD))
        for task in tasks:
            task.looked_at = self.warm.driver(task.linter).coverage(heads[task])
        for path in (change.path for change in self.job.changes if change.new):
            for task in (task for task in tasks if task.runs and task.linter.checks(path)):
                if await self._covers(task, heads[task], path):
                    task.covered.add(path)
                    break
        for task in tasks:
            await in_thread(judge, self.job, task)
            if self.job.options.fixes and task.runs and not task.linter.is_supplement:
                await self._add_fixes(task, heads[task])

    def _without(self, tree: Digest, paths: Collection[RelPath]) -> Digest:
        """They get other names, as a config may need their folders to exist."""
        trees = self.job.store.trees
        renamed = {RelPath(f"{path}.hidden"): trees.file(tree, path) for path in paths}
        return trees.update(tree, renamed | dict.fromkeys(paths))

    async def _check_side(self, tasks: list[LinterTask], side: int, tree: Digest) -> None:
        pending = []
        for task in tasks:
            scope, driver = task.scopes[side], self.warm.driver(task.linter)
            nothing = side == BASE and scope is not None and not scope
            if root := task.linter.root:
                nothing |= not await in_thread(self.job.store.trees.find, tree, root)
            if (known := {} if nothing else driver.recall(tree, scope)) is None:
                pending.append(task)
            else:
                task.findings.append(known)
        if not pending:
            return
        await self.warm.show(tree, self.progress)
        names = " and ".join(dict.fromkeys(task.linter.name for task in pending))
        self.progress(f"Checking the {('base', 'change')[side]} with {names}", 0, 0)
        at_once = asyncio.Semaphore(_AT_ONCE)

        async def check(task: LinterTask) -> None:
            async with at_once:
                started, driver = time.perf_counter(), self.warm.driver(task.linter)
                doing = f"Waiting for {task.linter.name} to check the {('base', 'change')[side]}"
                try:
                    with counting_seconds(lambda n: self.progress(f"{doing}: {n} s", 0, 0)):
                        task.findings.append(
                            await driver.check(tree, task.scopes[side], task.timeout)
                        )
                except LinterFailed as failure:
                    may_mend = any(map(task.linter.needs_restart, self.job.changes))
                    if side == BASE and failure.outcome is Outcome.BAD_CONFIG and may_mend:
                        task.findings, task.base_is_unusable = [{}], True
                    else:
                        task.fail(failure)
                task.time += time.perf_counter() - started

        await together(map(check, pending))

    async def _covers(self, task: LinterTask, tree: Digest, path: RelPath) -> bool:
        try:
            return await self.warm.driver(task.linter).covers(tree, path, task.timeout)
        except LinterFailed as failure:
            task.fail(failure)
            return False

    async def _add_fixes(self, task: LinterTask, tree: Digest) -> None:
        """A linter that fails at this leaves its findings without any."""
        driver, compared = self.warm.driver(task.linter), task.compared
        by_path: dict[RelPath, list[Finding]] = defaultdict(list)
        for finding in (*compared.introduced, *compared.existing):
            by_path[finding.path].append(finding)
        fixes: dict[Finding, tuple[Fix, ...]] = {}
        await self.warm.show(tree, self.progress)
        with contextlib.suppress(LinterFailed):
            async with driver.guarded(task.timeout):
                for findings in list(by_path.values())[:_MAX_FIXED_FILES]:
                    fixes.update(zip(findings, await driver.fixes(tree, findings), strict=True))
        for findings in (compared.introduced, compared.existing):
            findings[:] = [f._replace(fixes=fixes.get(f, f.fixes)) for f in findings]
