"""The way in: two trees of a workspace in, what its own commands say of the change out."""

import asyncio
import contextlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from shadowd.checks.catalog import find_steps
from shadowd.checks.rebuild import rebuild, to_rebuild
from shadowd.checks.running import StepMemory, StepSide
from shadowd.checks.step import CheckStep, StepSearch
from shadowd.checks.verdict import REWRITTEN, StepReader, StepResult
from shadowd.entries import Change, Digest, Kind
from shadowd.errors import ShadowError
from shadowd.executor.base import Action, Executor
from shadowd.executor.commands import Commands
from shadowd.lint.job import Rebuilt
from shadowd.lint.linter import FILES, Linter
from shadowd.lint.project import Project
from shadowd.lint.report import Finding, LinterFailed, Outcome
from shadowd.paths import RelPath
from shadowd.sandbox.policy import resolve_policy
from shadowd.settings import CheckSettings, Confinement
from shadowd.store.renames import tree_changes
from shadowd.tasks import in_thread, side_by_side
from shadowd.testing.engine import lasting_variables
from shadowd.testing.launcher import Launcher
from shadowd.views.ignored import install_stamp, is_cache
from shadowd.workspace.scanner import Progress

_UNCONFINED = "This machine has no sandbox, so the project's commands ran without one."


@dataclass(frozen=True, slots=True)
class CheckPlan:
    """The commands of one change."""

    project: Project
    linters: list[Linter]
    changes: list[Change]
    steps: list[CheckStep]
    sides: tuple[StepSide, StepSide]
    notice: str

    @property
    def judges(self) -> bool:
        """Whether the project has more to say of a change than how it is formatted."""
        return any(not step.rewrites and step.tool.program for step in self.steps)

    async def rebuild(self) -> tuple[Rebuilt | None, list[StepResult]]:
        project = self.project
        settings = project.job.settings.checks.get("build", CheckSettings())
        wanted = await in_thread(to_rebuild, project, self.changes)
        if not wanted or settings.enabled is False:
            return None, []
        searches = [StepSearch(project, self.linters, tree) for tree in project.job.originals]
        rebuilt, results = await rebuild(searches, self.sides, self.changes, wanted)
        return rebuilt if results else None, results

    async def run(
        self, steps: Iterable[CheckStep], rebuilt: Rebuilt | None = None
    ) -> list[StepResult]:
        sides, built = list(self.sides), rebuilt.outputs if rebuilt else {}
        if rebuilt:
            sides = [
                side.at(tree, rebuilt.tops) for side, tree in zip(sides, rebuilt.trees, strict=True)
            ]
        turns = asyncio.Semaphore(sides[1].launcher.lanes())

        async def one(step: CheckStep) -> StepResult:
            result = StepResult(step)
            try:
                async with turns:
                    await self._judge(result, *sides)
            except LinterFailed as failure:
                result.outcome, result.detail = failure.outcome, failure.detail
            return result

        left = (s for s in steps if not (s.name == "build" and s.root in built))
        results = await side_by_side(map(one, left))
        return [result for result in results if result.step.words or result.notice]

    async def _judge(self, result: StepResult, base: StepSide, head: StepSide) -> None:
        step, job = result.step, self.project.job
        changes = [c for c in self.changes if step.reads(c.path) or step.reads(c.old_path)]
        paths = await in_thread(self._paths, step, changes)
        if job.settings.checks.get(step.name, CheckSettings()).enabled is False:
            result.outcome = Outcome.DISABLED
            return
        result.outcome = Outcome.SKIPPED
        if not (paths if FILES in step.words else changes):
            return
        if (obstacle := self.project.host.obstacle(step.tool)) and step.words:
            if not step.is_optional or obstacle.outcome is Outcome.UNTRUSTED:
                raise obstacle
            result.detail = obstacle.detail
            result.notice = f"{step.title} did not run: {obstacle.detail}."
            return
        result.notice = step.left_out and f"{step.title}: {step.left_out}."
        if not step.words:
            return
        reader, ran = StepReader(self.project, step, changes), await head.run(step, paths)
        after = await in_thread(reader.findings, head.tree, paths, ran)
        result.outcome, result.time, result.has_passed = Outcome.OK, ran.seconds, not after
        result.notice = result.notice or self.notice
        if after:
            before = await self._on_the_base(result, reader, base, paths)
            await in_thread(reader.judge, result, after, before)
            blamed = (each.path for each in result.introduced if each.code == REWRITTEN)
            result.rewritten = {path: job.store.trees.file(ran.tree, path) for path in blamed}

    def _paths(self, step: CheckStep, changes: list[Change]) -> list[RelPath]:
        if FILES not in step.words:
            return []
        job = self.project.job
        files = [(c.path, c.new) for c in changes if c.new]
        if step.is_reconfigured:
            files = list(job.store.trees.walk(job.originals[1]))
        plain = (path for path, entry in files if entry.kind is not Kind.SYMLINK)
        hidden = self.sides[1].launcher.action.workspace.hidden()
        return [path for path in plain if step.reads(path) and not hidden.covers(path)]

    async def _on_the_base(
        self, result: StepResult, reader: StepReader, base: StepSide, paths: list[RelPath]
    ) -> list[Finding]:
        """Only a failure needs it. The base has its own scripts and settings."""
        step, job = result.step, self.project.job
        steps = await in_thread(find_steps, self.project, self.linters, job.originals[0])
        twin = next((each for each in steps if each.title == step.title and each.words), None)
        renamed = {change.path: change.old_path for change in self.changes}
        old = [p for p in (renamed.get(p, p) for p in paths) if job.store.trees.file(base.tree, p)]
        if not twin or not twin.tool.program or (paths and not old):
            return []
        ran = await base.run(twin, old)
        result.time += ran.seconds
        return await in_thread(reader.findings, base.tree, old, ran)


@dataclass
class CheckEngine:
    _executor: Executor
    _commands: Commands
    memory: StepMemory = field(default_factory=StepMemory)

    def plan(
        self,
        project: Project,
        linters: list[Linter],
        action: Action,
        progress: Progress,
        *,
        with_steps: bool,
    ) -> CheckPlan:
        """It blocks. The action's command has the caller's variables and wishes, and no words."""
        job, host, origin, notice = project.job, project.host, action.origin, ""
        wishes, settings = action.command.wishes, job.settings
        if not host.confines and not wishes.policy and action.policy.confined:
            with contextlib.suppress(ShadowError):  # the workspace or a wish rules it out
                unconfined = replace(wishes, policy=Confinement.NONE)
                about = unconfined, settings, project.workspace, host.secret
                action = replace(action, policy=resolve_policy(*about, default_limits=True))
                notice = _UNCONFINED
        variables = action.command.environment or host.variables()
        action = replace(action, command=replace(action.command, environment=variables))
        ignored = (
            project.workspace / path for path in sorted(action.workspace.surroundings().paths)
        )
        places = [*ignored, *(project.python.site_folders if project.python else ())]
        stamps = [(path, install_stamp(path)) for path in places if not is_cache(path)]
        common = repr((project.workspace, lasting_variables(variables), action.policy, stamps))
        own = [] if origin.is_shared else sorted(self._executor.leftovers(origin.owner).items())

        def side(name: str, tree: Digest, own: object) -> StepSide:
            at = replace(action, tree=tree, origin=origin.for_checks(with_own_files=bool(own)))
            launcher = Launcher(self._executor, self._commands, at, origin.owner)
            environment = f"{common} {origin.owner} {own}" if own else common
            return StepSide(launcher, environment, project, self.memory, name, progress)

        sides = side("base", origin.base, None), side("change", action.tree, own)
        changes = tree_changes(job.store, origin.base, action.tree)
        steps = find_steps(project, linters, job.originals[1]) if with_steps else []
        return CheckPlan(project, linters, list(changes), steps, sides, notice)
