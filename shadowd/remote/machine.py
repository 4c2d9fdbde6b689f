"""A worker's own store, sandbox and executor, within a limit on disk."""

import asyncio
import contextlib
import os
import platform
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path

from shadowd.executor.local import LocalExecutor
from shadowd.project.tools import on_path
from shadowd.remote.messages import Job
from shadowd.remote.site import Site
from shadowd.sandbox.choice import Sandboxes
from shadowd.store.collect import collect
from shadowd.store.disk_use import disk_use
from shadowd.store.gate import Gate
from shadowd.store.store import Store
from shadowd.system import PRIVATE, remove_tree
from shadowd.tasks import forget, in_thread, to_the_end
from shadowd.views.pool import Views
from shadowd.workspace.git import Git

_LANGUAGES = {"python3": "--version", "node": "--version", "go": "version", "cargo": "--version"}
_MEASURING = 20
"""It rests this many times as long as measuring the disk took."""


class Machine:
    def __init__(self, folder: Path, keys: list[Path]) -> None:
        (folder / "store").mkdir(PRIVATE, parents=True, exist_ok=True)
        self._folder = folder
        self.store, self.gate = store, gate = Store(folder / "store"), Gate()
        self.fetching = asyncio.Lock()
        """So that no file is fetched twice."""
        self._git, self._sandboxes = Git(store.scratch), Sandboxes(store.scratch, None)
        self._views = views = Views(store, self._git, self._is_gone)
        self.executor = LocalExecutor(store, views, self._sandboxes, gate, [store.folder, *keys])
        self._sites: dict[str, Site] = {}
        """Least recently used first."""
        self._tidying: asyncio.Task[None] | None = None
        self._max_disk: int | None = None

    async def describe(self) -> tuple[str, str]:
        """Its kind, and why it cannot serve."""
        able = (await self._sandboxes.choose()).abilities
        problem = "" if able.confines else f"has no sandbox: {able.problem}"
        return await in_thread(self._kind), problem

    def _kind(self) -> str:
        system, path = platform.system(), os.environ.get("PATH", os.defpath)
        with contextlib.suppress(OSError):
            system = platform.freedesktop_os_release()["PRETTY_NAME"]
        tools = {
            name: on_path(name, path, self._folder, "", ask) for name, ask in _LANGUAGES.items()
        }
        versions = (f"{name} {tool.version}" for name, tool in tools.items() if tool.program)
        return ", ".join([f"{system} on {platform.machine()}", *versions])

    @contextlib.asynccontextmanager
    async def site(self, job: Job, tell: Callable[[str], Awaitable[None]]) -> AsyncIterator[Site]:
        key = job.setup.key
        site = self._sites.pop(key, None) or Site(self._folder, self.store, self._git, job)
        self._sites[key] = site
        site.users += 1
        try:
            await site.prepare(job, self.executor, self.gate, tell)
            yield site
        finally:
            site.users -= 1

    def _is_gone(self, root: Path) -> bool:
        return all(site.root != root for site in list(self._sites.values()))

    def tidy_soon(self, max_disk: int) -> None:
        self._max_disk = max_disk
        if not self._tidying or self._tidying.done():
            self._tidying = asyncio.create_task(self._tidy())
            self._tidying.add_done_callback(forget)

    async def _tidy(self) -> None:
        """First goes what no site needs, then the sites that are not in use, the oldest first."""
        while (limit := self._max_disk) is not None:
            self._max_disk, started = None, time.monotonic()
            is_over = await in_thread(disk_use, self._folder) > limit
            rest = _MEASURING * (time.monotonic() - started)
            for key in ["", *self._sites] if is_over else ():
                async with self.gate.alone():
                    site = self._sites.pop(key) if key and not self._sites[key].users else None
                    await to_the_end(in_thread(self._collect, site))
                if await in_thread(disk_use, self._folder) <= limit:
                    break
            await asyncio.sleep(rest)

    def _collect(self, dropped: Site | None) -> None:
        if dropped:
            self._views.drop_idle(dropped.root)
            remove_tree(dropped.folder)
            for cache in self.store.caches.glob(f"{self.store.cache_of(dropped.root).name}*"):
                remove_tree(cache)
        self._views.evict()
        in_use = [tree for site in list(self._sites.values()) for tree in site.trees_in_use()]
        in_use += (*self._views.trees_in_use(), *self.gate.kept)
        collect(self.store, closed_before=0, promoted_before=0, in_use=in_use, dry_run=False)
