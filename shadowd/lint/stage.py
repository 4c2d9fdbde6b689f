"""A workspace's stage: the private copies that its warm linters are rooted in."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from shadowd.entries import Digest
from shadowd.lint.driver import CommandDriver, Driver
from shadowd.lint.job import Job
from shadowd.lint.linter import CommandLinter, Linter, ServerLinter
from shadowd.lint.place import Host, Place
from shadowd.lint.project import Markers, Project
from shadowd.lint.project_stage import ProjectStage
from shadowd.lint.server_driver import ServerDriver
from shadowd.linters.catalog import find_linters
from shadowd.linters.python.layout import Layout, plan_layout
from shadowd.linters.python.server import PythonServer
from shadowd.linters.python.stage import PythonStage
from shadowd.paths import parent
from shadowd.project.python import find_environment
from shadowd.sandbox.bubblewrap import Access
from shadowd.store.blobs import digest_of
from shadowd.store.store import Store
from shadowd.system import remove_tree
from shadowd.views.view import Mounting
from shadowd.workspace.git import Git
from shadowd.workspace.scanner import Progress
from shadowd.workspace.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Services:
    """What all stages share."""

    store: Store
    git: Git
    markers: Markers
    caches: Path
    host: Callable[[Path], Awaitable[Host]]


def survey(services: Services, folder: Path, workspace: Path, job: Job, host: Host) -> Project:
    python = find_environment(workspace, job.settings.python, job.options.python_prefix)
    marked = (
        p for t in job.originals for p in services.markers.named(t, r"pyproject\.toml|setup\.\w+")
    )
    packages = {
        root: found
        for root in sorted(set(map(parent, marked)))
        if root and (found := find_environment(workspace / root, "", ""))
    }
    return Project(job, plan_layout(folder, workspace, python, packages), host, services.markers)


class Stage:
    """Shadows take turns on it: hold `lock` for every call."""

    def __init__(self, folder: Path, workspace: Workspace, services: Services) -> None:
        self.lock = asyncio.Lock()
        self.folder = folder
        self.workspace = workspace
        self.drivers: list[Driver] = []
        self.python = PythonStage(folder / "python", workspace, services.store)
        self._general: ProjectStage | None = None
        self._services = services
        self.cache = services.caches / digest_of(os.fsencode(workspace.root)).hex()[:16]
        self._host = Host()

    def trees_in_use(self) -> list[Digest]:
        trees = [*self.python.trees_in_use(), *(s.tree for s in self.drivers if s.tree)]
        return [*trees, self._general.view.tree] if self._general else trees

    async def prepare(self, job: Job) -> None:
        """Keeps each driver whose linter, installed packages and surroundings are as they were."""
        host = await self._services.host(self.workspace.root)
        if host != self._host:
            await self.clear()
        self._host = host
        layout, linters = await asyncio.to_thread(self._find, job)
        self.python.layout = layout
        old = {driver.linter.identity: driver for driver in self.drivers}
        self.drivers = [
            old.pop(each.identity) if each.identity in old else self._driver(each, layout)
            for each in linters
        ]
        await _stop([*old.values(), *(driver for driver in self.drivers if driver.dead)])

    def _find(self, job: Job) -> tuple[Layout, list[Linter]]:
        project = survey(self._services, self.python.folder, self.workspace.root, job, self._host)
        return project.layout, find_linters(project)

    def _driver(self, linter: Linter, layout: Layout) -> Driver:
        place = (
            self._python_place(linter, layout)
            if isinstance(linter, PythonServer)
            else self._general_stage().place
        )
        if isinstance(linter, ServerLinter):
            return ServerDriver(linter, place)
        assert isinstance(linter, CommandLinter)
        return CommandDriver(linter, place)

    def _python_place(self, linter: Linter, layout: Layout) -> Place:
        host, site = self._host, None
        if linter.tool.supplied and host.bubblewrap:
            pythons = filter(None, map(layout.python_for, layout.roots))
            needed = [layout.top, *(site for python in pythons for site in python.site_folders)]
            site = Access(layout.folder, Mounting(layout.folder), secret=host.secret, needed=needed)
        return Place(layout.workspace, layout.root, host, self.cache, site, self.python.links)

    def _general_stage(self) -> ProjectStage:
        if self._general is None:
            services, folder = self._services, self.folder / "general"
            self._general = ProjectStage(
                folder, self.cache, self.workspace, services.store, services.git, self._host
            )
        return self._general

    async def trees_for(self, job: Job, drivers: list[Driver]) -> list[tuple[Digest, Digest]]:
        """The base and the head as each driver is to see them. Call this before `show`."""
        bundled = [isinstance(driver.linter, PythonServer) for driver in drivers]
        python = job.base, job.head
        async with self._or_start_afresh():
            if any(bundled):
                linters = [driver.linter for driver in self.drivers]
                python = await asyncio.to_thread(self.python.staged_trees, job, linters)
            if not all(bundled):
                news, installed = await asyncio.to_thread(self._general_stage().refresh)
                others = (s for s in self.drivers if not isinstance(s.linter, PythonServer))
                await _stop(
                    s for s in others if installed or any(map(s.linter.is_outdated_by, news))
                )

        def sides(linter: Linter) -> tuple[Digest, Digest]:
            hidden = dict.fromkeys(linter.hidden_files(job))
            base, head = python if isinstance(linter, PythonServer) else job.originals
            return job.store.trees.update(base, hidden), job.store.trees.update(head, hidden)

        return await asyncio.to_thread(lambda: [sides(driver.linter) for driver in drivers])

    async def show(self, wanted: Iterable[tuple[Driver, Digest]], progress: Progress) -> None:
        by_half = {isinstance(driver.linter, PythonServer): tree for driver, tree in wanted}
        async with self._or_start_afresh():
            if True in by_half:
                await asyncio.to_thread(self.python.show, by_half[True], progress)
            if False in by_half:
                progress("Staging files", 0, 0)
                await asyncio.to_thread(self._general_stage().show, by_half[False])

    @contextlib.asynccontextmanager
    async def _or_start_afresh(self) -> AsyncIterator[None]:
        try:
            yield
        except Exception:
            await self.clear()
            raise

    async def clear(self) -> None:
        """Stops the linters and removes the folder. The next lint makes both again."""
        await _stop(self.drivers)
        self.drivers, self._general = [], None
        self.python = PythonStage(self.python.folder, self.workspace, self._services.store)
        with contextlib.suppress(OSError):  # what is left goes at the next start
            await asyncio.to_thread(remove_tree, self.folder)


async def _stop(drivers: Iterable[Driver]) -> None:
    await asyncio.gather(*(driver.stop() for driver in drivers))
