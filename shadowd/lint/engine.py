"""The way in: two trees of a workspace in, a report out."""

import contextlib
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from shadowd.entries import Digest
from shadowd.errors import Code, ShadowError
from shadowd.lint.job import Job, LintOptions
from shadowd.lint.linter import Linter
from shadowd.lint.notebook_scripts import NotebookScripts
from shadowd.lint.place import Host
from shadowd.lint.pool import Stages, WarmWorkspace
from shadowd.lint.project import Project
from shadowd.lint.report import Outcome, Report
from shadowd.lint.run import StageRun
from shadowd.lint.task import LinterTask, plan_task
from shadowd.lint.verdict import build_report
from shadowd.project.markers import Markers
from shadowd.sandbox.choice import Sandboxes
from shadowd.settings import LinterSettings, Settings, workspace_settings
from shadowd.store.renames import tree_changes
from shadowd.store.store import Store
from shadowd.tasks import in_thread, to_the_end, together
from shadowd.workspace.files import require_workspace
from shadowd.workspace.scanner import Progress
from shadowd.workspace.workspace import Workspace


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
        async with self.stages.lease(self.warm, linter, progress) as leased:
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
        self._markers, self._notebooks = Markers(self._store), NotebookScripts(self._store)

    async def lint(
        self,
        workspace: Workspace,
        base: Digest,
        head: Digest,
        options: LintOptions,
        progress: Progress,
    ) -> Linted:
        started = time.perf_counter()
        async with self.survey(workspace, base, head, options) as surveyed:
            project, linters = surveyed.project, [each for each in surveyed.linters if each.lints]
            tasks = await in_thread(
                lambda: [plan_task(each, project.job, project.host) for each in linters]
            )
            by_kind: dict[object, list[LinterTask]] = defaultdict(list)
            for task in (task for task in tasks if task.runs):
                by_kind[task.linter.kind].append(task)
            await together(_run_kind(surveyed, some, progress) for some in by_kind.values())

        def finish() -> tuple[Report, int]:
            report = build_report(project, tasks, workspace.hidden())
            changes = tree_changes(self._store, base, head)
            return self._notebooks.by_cell(report, *project.job.originals), len(changes)

        return Linted(*await in_thread(finish), time.perf_counter() - started, options.quick)

    @contextlib.asynccontextmanager
    async def survey(
        self, workspace: Workspace, base: Digest, head: Digest, options: LintOptions
    ) -> AsyncIterator[Surveyed]:
        sandbox = await self._sandboxes.choose(again=False)

        def look(folder: Path) -> tuple[Project, list[Linter]]:
            job = self._job(workspace, base, head, options)
            trusted = not sandbox.abilities.confines and self._store.trust.has(workspace.root)
            host = replace(self._host, sandbox=sandbox, trusted=trusted)
            definitions = self._catalog.definitions(job.settings)
            project = Project(workspace.root, folder, job, host, self._markers, definitions)
            return project, self._catalog.find(project)

        async with self._stages.using(workspace) as warm:
            project, linters = await in_thread(look, warm.folder)
            await warm.drop_unused(project)
            yield Surveyed(project, linters, warm, self._stages)

    def _job(self, workspace: Workspace, base: Digest, head: Digest, options: LintOptions) -> Job:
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
        return Job(self._store, *scripts, options, settings, (base, head), absent)


async def _run_kind(surveyed: Surveyed, tasks: list[LinterTask], progress: Progress) -> None:
    project = surveyed.project
    async with surveyed.lease(tasks[0].linter, progress) as run:
        if project.job.options.quick:
            await run.run(tasks)
            return
        assert run.warm.stage
        _, stale = await together([run.run(tasks), in_thread(run.warm.stage.is_stale)])
    if stale:
        for task in tasks:
            task.outcome, task.detail, task.findings = Outcome.OK, "", []
        async with surveyed.lease(tasks[0].linter, progress) as run:
            await run.run(tasks)
