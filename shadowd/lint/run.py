"""Runs the linters of one kind on their stage: the base, the head, then what they covered."""

import asyncio
import contextlib
import itertools
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from shadowd.entries import Digest
from shadowd.lint.compare import compare
from shadowd.lint.job import Job
from shadowd.lint.place import Place
from shadowd.lint.pool import WarmStage
from shadowd.lint.reach import Scope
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

    async def _shown(self, tasks: list[LinterTask]) -> dict[tuple[Digest, ...], list[LinterTask]]:
        """A stage shows one tree at a time, and some linters see one that lacks a few files."""
        by_trees: dict[tuple[Digest, ...], list[LinterTask]] = defaultdict(list)
        for task in sorted(tasks, key=lambda task: not task.linter.is_supplement):
            hidden = task.linter.hidden_files()
            trees = [
                await in_thread(self._without, tree, hidden) if hidden else tree
                for tree in self.trees
            ]
            by_trees[tuple(trees)].append(task)
        return by_trees

    async def check(self, tasks: list[LinterTask], sides: Sequence[int]) -> None:
        by_trees = await self._shown(tasks)
        for side, (shown, some) in itertools.product(sides, by_trees.items()):
            waiting = [task for task in some if task.runs and len(task.findings) == side]
            await self._check_side(waiting, side, shown[side])

    async def run(self, tasks: list[LinterTask]) -> None:
        trees = {task: shown for shown, some in (await self._shown(tasks)).items() for task in some}
        heads = {task: shown[HEAD] for task, shown in trees.items()}
        for task in tasks:
            task.outcome, task.detail, task.findings = Outcome.OK, "", list(task.given)
            if task.may_narrow and not task.given:
                await self._narrow(task, *trees[task])
        restored = [task for task in tasks if await self._restore(task, trees[task][BASE])]
        await self.check(tasks, (BASE, HEAD))
        if doubted := [task for task in restored if await in_thread(self._differs, task)]:
            for task in doubted:
                task.findings = []
            await self.check(doubted, (BASE, HEAD))
        for task in tasks:
            task.looked_at = self.warm.driver(task.linter).coverage(heads[task])
        for path in (change.path for change in self.job.changes if change.new):
            for task in (task for task in tasks if task.runs and task.linter.checks(path)):
                if await self._covers(task, heads[task], path):
                    task.covered.add(path)
                    break
        for task in tasks:
            is_partial = task.runs and task.scopes[BASE] is not None and not self.job.options.quick
            if is_partial and self.warm.driver(task.linter).reach:
                await self._add_witnesses(task, trees[task][BASE])
            await in_thread(judge, self.job, task)
            if self.job.options.fixes and task.runs and not task.linter.is_supplement:
                await self._add_fixes(task, heads[task])

    async def _restore(self, task: LinterTask, base: Digest) -> bool:
        if task.given or task.scopes[BASE] is not None:
            return False
        driver = self.warm.driver(task.linter)
        driver.base = base
        if driver.recall(base, None) is not None:
            return False
        saved = await in_thread(self.warm.saved, task.linter, base)
        task.findings = [] if saved is None else [saved]
        return saved is not None

    def _differs(self, task: LinterTask) -> bool:
        """Saved findings can only show that nothing is new. The machine may have changed since,
        and two runs of a linter can disagree, so the change is blamed on a fresh answer alone."""
        if not task.runs:
            return False
        found = compare(self.job, *task.findings)
        reworded = any(old.summary != new.summary for old, new in found.altered)
        return bool(found.introduced or found.fixed or reworded)

    async def _narrow(self, task: LinterTask, base: Digest, head: Digest) -> None:
        driver, task.scopes = self.warm.driver(task.linter), (None, None)

        async def staged() -> Place:
            await self.warm.show(base, self.progress)
            return driver.place

        is_able = driver.reach and await driver.reach.serves(base, staged)
        if is_able and (reached := await driver.narrow(base, head)) is not None:
            paths = reached.union(lines.path for lines in self.job.options.ranges)
            task.scopes = self._checked(task, base, paths), self._checked(task, head, paths)

    def _checked(self, task: LinterTask, tree: Digest, paths: Scope) -> Scope:
        file = self.job.store.trees.file
        return paths and frozenset(p for p in paths if task.linter.checks(p) and file(tree, p))

    async def _add_witnesses(self, task: LinterTask, base: Digest) -> None:
        driver, (before, after) = self.warm.driver(task.linter), task.findings
        if (known := driver.recall(base, None)) is None:
            assert driver.reach
            old = {finding.summary for found in before.values() for finding in found}
            news = [f for found in after.values() for f in found if f.summary not in old]
            paths = await in_thread(driver.reach.witnesses, self.job, base, news)
            twin = LinterTask(task.linter, task.timeout, Outcome.OK)
            twin.scopes = self._checked(task, base, paths), None
            await self._check_side([twin], BASE, base)
            task.outcome, task.detail, task.time = twin.outcome, twin.detail, task.time + twin.time
            known = twin.findings[BASE] if twin.findings else {}
        task.witnesses = known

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
