"""The stages that are warm, bounded in number and by idle time."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from pathlib import Path

from shadowd.entries import Digest
from shadowd.lint.job import Job
from shadowd.lint.stage import Services, Stage
from shadowd.system import remove_tree
from shadowd.workspace.scanner import Progress
from shadowd.workspace.workspace import Workspace


@dataclass(slots=True)
class _Warm:
    stage: Stage
    users: int = 0


class Stages:
    def __init__(self, services: Services, limit: int) -> None:
        self.services = services
        self._folder = services.store.folder / "stages"
        self._limit = limit
        self._warm: dict[Path, _Warm] = {}
        """Least recently used first."""
        remove_tree(self._folder)

    @contextlib.asynccontextmanager
    async def turn(
        self, workspace: Workspace, job: Job, progress: Progress
    ) -> AsyncIterator[Stage]:
        warm = self._warm.pop(workspace.root, None)
        if warm is None:
            warm = _Warm(Stage(self._folder / secrets.token_hex(4), workspace, self.services))
        self._warm[workspace.root] = warm
        warm.users += 1
        try:
            await self.evict(lambda _: len(self._warm) > self._limit)
            if warm.stage.lock.locked():
                progress("Waiting for another lint of this workspace", 0, 0)
            async with warm.stage.lock:
                await warm.stage.prepare(job)
                yield warm.stage
        finally:
            warm.users -= 1

    async def evict(self, should_stop: Callable[[Path], bool]) -> None:
        """Stops the stages that are not in use and whose workspace the function picks."""
        for root in list(self._warm):
            if (warm := self._warm.get(root)) and not warm.users and should_stop(root):
                del self._warm[root]
                await warm.stage.clear()

    def drop_caches(self, unused_since: float) -> None:
        for folder in self.services.caches.glob("*"):
            if folder.stat().st_mtime < unused_since:
                remove_tree(folder)

    def drop_cold_caches(self) -> bool:
        """Whether there were any."""
        warm = {each.stage.cache for each in list(self._warm.values())}
        cold = set(self.services.caches.glob("*")) - warm
        for folder in cold:
            remove_tree(folder)
        return bool(cold)

    def folders(self) -> dict[Path, Path]:
        """By workspace."""
        return {root: warm.stage.folder for root, warm in list(self._warm.items())}

    def trees_in_use(self) -> list[Digest]:
        return [tree for warm in self._warm.values() for tree in warm.stage.trees_in_use()]

    async def close(self) -> None:
        await asyncio.gather(*(warm.stage.clear() for warm in self._warm.values()))
        self._warm.clear()
