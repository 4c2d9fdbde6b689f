"""The way in: two trees of a workspace in, a report out."""

import contextlib
import functools
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from shadowd.errors import Code, ShadowError
from shadowd.lint import early
from shadowd.lint.examiner import Examined, Examiner
from shadowd.lint.job import Job, Proposal
from shadowd.lint.linter import Linter
from shadowd.lint.notebook_scripts import NotebookScripts
from shadowd.lint.place import Host
from shadowd.lint.pool import Stages, WarmWorkspace
from shadowd.lint.project import Project
from shadowd.lint.report import Outcome, Report
from shadowd.lint.run import BASE, StageRun
from shadowd.lint.task import LinterTask, for_the_changed_files, plan_task
from shadowd.lint.verdict import as_shown, build_report
from shadowd.project.markers import Markers
from shadowd.sandbox.choice import Sandboxes
from shadowd.settings import LinterSettings, Settings
from shadowd.settings_files import workspace_settings
from shadowd.store.renames import tree_changes
from shadowd.store.store import Store
from shadowd.tasks import in_thread, to_the_end, together
from shadowd.views.ignored import holds_dependencies
from shadowd.views.own_files import OwnFiles
from shadowd.workspace.files import require_workspace
from shadowd.workspace.scanner import Progress


class Catalog(Protocol):
    """Knows the linters by name."""

    def definitions(self, settings: Settings) -> Mapping[str, LinterSettings]: ...

    def find(self, project: Project) -> list[Linter]: ...


@dataclass(frozen=True, slots=True)
class Linted:
    report: Report
    changed_files: int
    time: float
    quick: bool
    shadow_id: str = ""
    revision: int = 0
    """These two are the caller's, to say where the trees came from."""


@dataclass(frozen=True, slots=True)
class Surveyed:
    """A project's linters, for as long as its stages cannot be evicted."""

    project: Project
    linters: list[Linter]
    warm: WarmWorkspace
    stages: Stages

    @contextlib.asynccontextmanager
    async def lease(self, linter: Linter, progress: Progress) -> AsyncIterator[StageRun]:
        async with self.stages.lease(self.warm, linter, self.project.host, progress) as leased:
            alike = [each for each in self.linters if each.kind == linter.kind]
            trees = await to_the_end(leased.prepare(self.project, alike))
            yield StageRun(leased, self.project.job, trees, progress)


@dataclass
class LintEngine:
    _store: Store
    _stages: Stages
    _sandboxes: Sandboxes
    _catalog: Catalog
    _settings: Settings
    _host: Host

    def __post_init__(self) -> None:
        self.markers, self._notebooks = Markers(self._store), NotebookScripts(self._store)

    async def lint(self, change: Proposal, progress: Progress) -> Linted:
        started, workspace = time.perf_counter(), change.workspace
        async with contextlib.AsyncExitStack() as stack:
            usual = surveyed = await stack.enter_async_context(
                self.survey(replace(change, own=None))
            )
            if change.own is not None and await in_thread(_matter, change.own, usual.linters):
                surveyed = await stack.enter_async_context(self.survey(change))
            project, tasks = surveyed.project, await in_thread(_plan, surveyed)
            if surveyed is not usual:
                await _check_the_base(usual, tasks, progress)
            tell = functools.partial(self._tell, change, project.job)
            runs = (_run_kind(surveyed, some, progress, tell) for some in _by_kind(tasks))
            examined = list[Examined]()
            await together([*runs, in_thread(examined.extend, _examine(surveyed))])

        def finish() -> tuple[Report, int]:
            report = build_report(project, tasks, examined, workspace.hidden())
            changes = tree_changes(self._store, change.base, change.head)
            return self._notebooks.by_cell(report, *project.job.originals), len(changes)

        report, changed_files = await in_thread(finish)
        _announce(project.job, report)
        return Linted(report, changed_files, time.perf_counter() - started, change.options.quick)

    async def _tell(self, change: Proposal, job: Job, tasks: list[LinterTask]) -> None:
        """A supplement's findings wait for the report, which drops some."""

        def so_far() -> Report:
            sure = (task for task in tasks if task.runs and not task.linter.is_supplement)
            found = [finding for task in sure for finding in task.compared.introduced]
            shown = as_shown(job, change.workspace.hidden(), found)
            report = Report(False, shown, (), (), (), (), (), (), "")
            return self._notebooks.by_cell(report, *job.originals)

        if early.listener.get():
            _announce(job, await in_thread(so_far))

    @contextlib.asynccontextmanager
    async def survey(self, change: Proposal) -> AsyncIterator[Surveyed]:
        sandbox, workspace = await self._sandboxes.choose(again=False), change.workspace

        def look(folder: Path) -> tuple[Project, list[Linter]]:
            job = self._job(change)
            trusted = not sandbox.abilities.confines and self._store.trust.has(workspace.root)
            host = replace(self._host, sandbox=sandbox, trusted=trusted, own=change.own)
            definitions = self._catalog.definitions(job.settings)
            project = Project(workspace.root, folder, job, host, self.markers, definitions)
            return project, self._catalog.find(project)

        async with self._stages.using(workspace) as warm:
            project, linters = await in_thread(look, warm.folder)
            await warm.drop_unused(project)
            yield Surveyed(project, linters, warm, self._stages)

    def _job(self, change: Proposal) -> Job:
        workspace, base, head, options = change.workspace, change.base, change.head, change.options
        require_workspace(workspace.root)
        trees, sides = self._store.trees, (base, head)
        settings = workspace_settings(self._settings, workspace.root)
        for lines in options.ranges:
            if not trees.file(head, lines.path):
                hint = "Paths start at the workspace's root."
                message = f"The shadow has no file {lines.path}."
                raise ShadowError(Code.FILE_NOT_FOUND, message, hint)
        # CI sees all of a repository, whatever a sparse checkout leaves out.
        sparse, absent = workspace.unseen()
        rest = {path: entry for path, entry in trees.walk(sparse) if trees.is_free(path, *sides)}
        base, head = (trees.update(tree, rest) for tree in sides)
        absent = {path: why for path, why in absent.items() if trees.is_free(path, *sides)}
        scripts = self._notebooks.tree(base), self._notebooks.tree(head)
        shown = trees.update(change.shown[0], rest), trees.update(change.shown[1], rest)
        rebuilt = change.rebuilt.outputs if change.rebuilt else {}
        return Job(self._store, *scripts, options, settings, (base, head), absent, shown, rebuilt)


def _announce(job: Job, report: Report) -> None:
    if listener := early.listener.get():
        changed = {change.path for change in job.changes}
        listener(sorted(report.introduced, key=lambda finding: finding.path not in changed))


def _matter(own: OwnFiles, linters: list[Linter]) -> bool:
    """A log or a report is no reason to start the linters again."""
    if any(holds_dependencies(own.root / top) for top in own.tops):
        return True
    readers = [linter for linter in linters if linter.lints]
    return any(linter.is_outdated_by(path) for path in own.others() for linter in readers)


def _plan(surveyed: Surveyed) -> list[LinterTask]:
    return [plan_task(each, surveyed.project) for each in surveyed.linters if each.lints]


def _examine(surveyed: Surveyed) -> Iterator[Examined]:
    settings = surveyed.project.job.settings
    for each in surveyed.linters:
        if isinstance(each, Examiner) and settings.linter(each.name).enabled is not False:
            yield each.examine()


def _by_kind(tasks: Iterable[LinterTask]) -> Iterable[list[LinterTask]]:
    by_kind: dict[object, list[LinterTask]] = defaultdict(list)
    for task in (task for task in tasks if task.runs):
        by_kind[task.linter.kind].append(task)
    return by_kind.values()


async def _check_the_base(usual: Surveyed, tasks: list[LinterTask], progress: Progress) -> None:
    """With the workspace's own dependencies. Where that fails, the shadow's serve both trees."""

    def role(linter: Linter) -> object:
        return linter.name, linter.root, linter.is_supplement

    able = {role(e): e for e in usual.linters if not usual.project.host.obstacle(e.tool)}
    twins = {
        LinterTask(able[role(task.linter)], task.timeout, Outcome.OK, task.scopes): task
        for task in tasks
        if task.runs and role(task.linter) in able
    }

    async def check(some: list[LinterTask]) -> None:
        async with usual.lease(some[0].linter, progress) as run:
            await run.check(some, [BASE])

    await together(map(check, _by_kind(twins)))
    for twin, task in twins.items():
        task.given, task.time = twin.findings, twin.time
        task.base_is_unusable = twin.base_is_unusable


async def _run_kind(
    surveyed: Surveyed,
    tasks: list[LinterTask],
    progress: Progress,
    tell: Callable[[list[LinterTask]], Awaitable[None]],
) -> None:
    job = surveyed.project.job
    async with surveyed.lease(tasks[0].linter, progress) as run:
        if job.options.quick:
            await run.run(tasks)
            return
        if early.listener.get() and (first := for_the_changed_files(tasks, job)):
            await run.run(first)
            await tell(first)
        assert run.warm.stage
        _, stale = await together([run.run(tasks), in_thread(run.warm.stage.is_stale)])
    if stale:
        async with surveyed.lease(tasks[0].linter, progress) as run:
            await run.run(tasks)
    await tell(tasks)
