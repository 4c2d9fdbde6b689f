"""The stages that are warm. They are leased by workspace and kind, and evicted by workspace."""

import asyncio
import contextlib
import functools
import math
import secrets
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from shadowd.entries import Digest
from shadowd.lint.driver import CommandDriver, Driver
from shadowd.lint.linter import Findings, Linter, ServerLinter
from shadowd.lint.place import Host
from shadowd.lint.project import Project
from shadowd.lint.project_stage import ProjectStage
from shadowd.lint.saved import SavedFindings
from shadowd.lint.server_driver import ServerDriver
from shadowd.lint.stage import Stage
from shadowd.store.store import Store
from shadowd.system import remove_tree
from shadowd.tasks import Shares, in_thread, to_the_end, together
from shadowd.workspace.scanner import Progress
from shadowd.workspace.workspace import Workspace

T = TypeVar("T")


class WarmStage:
    """A stage and the drivers at work on it. Hold `lock` for every call."""

    def __init__(self, make: Callable[[Host], Stage], saved: SavedFindings) -> None:
        self.lock = asyncio.Lock()
        self.stage: Stage | None = None
        self._make, self._saved = make, saved
        self._drivers: dict[object, Driver] = {}

    def trees_in_use(self) -> list[Digest]:
        drivers = [tree for each in list(self._drivers.values()) for tree in each.trees_in_use()]
        return [*drivers, *(self.stage.trees_in_use() if self.stage else ())]

    def serves(self, project: Project) -> bool:
        """Not once the sandbox or the trust changes, or no linter of its own is defined."""
        names = {driver.linter.name for driver in self._drivers.values()}
        defined = not names or not names.isdisjoint(project.definitions)
        return not self.stage or (defined and self.stage.host == project.host)

    async def prepare(self, project: Project, linters: Sequence[Linter]) -> tuple[Digest, Digest]:
        """Keeps each driver whose linter and surroundings are as they were. Gives the job's trees.

        Do not cancel it: `refresh` tells of each change only once.
        """
        if not self.serves(project):
            await self.clear()
        stage = self.stage = self.stage or await in_thread(self._make, project.host)
        refreshed = await self._or_start_afresh(stage.refresh, project.job, linters)
        old, self._drivers = self._drivers, {}
        for linter in linters:
            self._drivers[linter.identity] = old.get(linter.identity) or _driver(linter, stage)
            old.pop(linter.identity, None)
        outdated = (d for d in self._drivers.values() if d.dead or refreshed.outdates(d.linter))
        await _stop([*old.values(), *outdated])
        return refreshed.trees

    def driver(self, linter: Linter) -> Driver:
        return self._drivers[linter.identity]

    async def show(self, tree: Digest, progress: Progress) -> None:
        assert self.stage
        await _stop(d for d in self._drivers.values() if d.linter.watches_disk and d.tree != tree)
        await to_the_end(self._or_start_afresh(self.stage.show, tree, progress))

    async def _or_start_afresh(self, work: Callable[..., T], *arguments: object) -> T:
        try:
            return await in_thread(work, *arguments)
        except Exception:
            await self.clear()
            raise

    def saved(self, linter: Linter, tree: Digest) -> Findings | None:
        """What an earlier process said of that base. It blocks."""
        assert self.stage
        return self._saved.load(linter, self.stage.installed, tree)

    def save(self) -> None:
        """It blocks."""
        for each in self._drivers.values():
            if self.stage and each.base and (found := each.recall(each.base, None)) is not None:
                self._saved.save(each.linter, self.stage.installed, each.base, found)

    async def clear(self) -> None:
        stage, drivers, self.stage, self._drivers = self.stage, self._drivers, None, {}
        await _stop(drivers.values())
        if stage:
            await in_thread(stage.clear)


def _driver(linter: Linter, stage: Stage) -> Driver:
    if linter.driver_type:
        return linter.driver_type(linter, stage.place(linter))
    if isinstance(linter, ServerLinter):
        return ServerDriver(linter, stage.place(linter))
    return CommandDriver(linter, stage.place(linter))


async def _stop(drivers: Iterable[Driver]) -> None:
    await together(driver.stop() for driver in drivers)


@dataclass(slots=True)
class WarmWorkspace:
    workspace: Workspace
    folder: Path
    cache: Path
    """It outlasts the stages."""
    stages: dict[tuple[bool, object], WarmStage] = field(default_factory=dict)
    """By whether they have a shadow's own files, and by kind."""
    users: int = 0

    async def drop_unused(self, project: Project) -> None:
        for (is_own, _), stage in list(self.stages.items()):
            if (
                is_own == bool(project.host.own)
                and not stage.lock.locked()
                and not stage.serves(project)
            ):
                async with stage.lock:
                    await to_the_end(stage.clear())


class Stages:
    def __init__(self, store: Store, limit: int) -> None:
        self._store = store
        self._folder = store.folder / "stages"
        self._limit = limit
        self._turns = Shares(1)
        self._warm: dict[Path, WarmWorkspace] = {}
        """Least recently used first."""
        remove_tree(self._folder)

    @contextlib.asynccontextmanager
    async def using(self, workspace: Workspace) -> AsyncIterator[WarmWorkspace]:
        cache = self._store.cache_of(workspace.root)
        warm = self._warm.pop(workspace.root, None)
        warm = warm or WarmWorkspace(workspace, self._folder / secrets.token_hex(4), cache)
        self._warm[workspace.root] = warm
        warm.users += 1
        try:
            await self.evict(lambda _: len(self._warm) > self._limit)
            yield warm
        finally:
            warm.users -= 1

    @contextlib.asynccontextmanager
    async def lease(
        self, warm: WarmWorkspace, linter: Linter, host: Host, progress: Progress
    ) -> AsyncIterator[WarmStage]:
        """The stage of that linter's kind. Clients take turns: each has one in line."""
        if (key := (bool(host.own), linter.kind)) not in warm.stages:
            kind, folder = linter.stage_type or ProjectStage, warm.folder / str(len(warm.stages))
            make = functools.partial(kind, folder, warm.cache, warm.workspace, self._store)
            warm.stages[key] = WarmStage(make, SavedFindings(warm.cache.with_suffix(".findings")))
        leased = warm.stages[key]
        if leased.lock.locked():
            progress("Waiting for another lint of this workspace", 0, 0)
        async with self._turns.of(leased), leased.lock:
            yield leased

    async def evict(self, should_stop: Callable[[Path], bool]) -> None:
        """Stops the stages that are not in use and whose workspace the function picks."""
        for root in list(self._warm):
            if (warm := self._warm.get(root)) and not warm.users and should_stop(root):
                await to_the_end(self._clear(self._warm.pop(root)))

    async def _clear(self, warm: WarmWorkspace) -> None:
        await together(in_thread(stage.save) for stage in warm.stages.values())
        await together(stage.clear() for stage in warm.stages.values())
        with contextlib.suppress(OSError):
            await in_thread(remove_tree, warm.folder)

    def drop_caches(self, unused_since: float = math.inf) -> bool:
        """But for those of warm workspaces. Whether there were any."""
        in_use = {warm.cache for warm in list(self._warm.values())}
        cold = set(self._store.caches.glob("*")) - in_use
        old = [folder for folder in cold if folder.stat().st_mtime < unused_since]
        for folder in old:
            remove_tree(folder)
        return bool(old)

    def folders(self) -> dict[Path, Path]:
        """By workspace."""
        return {root: warm.folder for root, warm in list(self._warm.items())}

    def trees_in_use(self) -> list[Digest]:
        stages = [stage for warm in list(self._warm.values()) for stage in warm.stages.values()]
        return [tree for stage in stages for tree in stage.trees_in_use()]
