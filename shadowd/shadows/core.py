"""The parts that use cases share, and the way calls are run."""

import asyncio
import concurrent.futures
import threading
import weakref
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from shadowd.errors import ShadowError, is_disk_full
from shadowd.lint.notebook_scripts import NotebookScripts
from shadowd.lint.place import Host
from shadowd.lint.pool import Stages
from shadowd.lint.project import Markers
from shadowd.lint.stage import Services
from shadowd.promote.merge import Merger
from shadowd.promote.unsaved import Unsaved
from shadowd.settings import Settings
from shadowd.shadows.activity import Activity
from shadowd.shadows.commands import Commands
from shadowd.shadows.events import Events
from shadowd.store.gate import Gate, Writing
from shadowd.store.store import Store
from shadowd.views.leases import remove_unleased
from shadowd.views.pool import Views
from shadowd.workspace.git import Git
from shadowd.workspace.workspace import Workspace

if TYPE_CHECKING:
    from shadowd.workspace.watcher import Watcher

P = ParamSpec("P")
T = TypeVar("T")

_WATCHED = 8  # a user has only 128 inotify descriptors for all programs
_THREADS = 64  # most of them wait, on git or on a workspace's lock


class Core:
    def __init__(
        self,
        state: Path,
        settings: Settings,
        clock: Callable[[], float],
        private: list[Path],
        config: Path | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.settings = settings
        self.clock = clock
        self.private = private
        """The daemon's own folders, which no workspace may overlap."""
        self.secret = [*private, *([config] if config else [])]
        """What sandboxes hide."""
        self.store = Store(state)
        self.git = Git(self.store.scratch)
        self.merger = Merger(self.store.blobs, self.git)
        self._environment = dict(environment or {})
        services = Services(self.store, self.git, Markers(self.store), state / "caches", self._host)
        self.stages = Stages(services, settings.max_warm_workspaces)
        self.views = Views(self.store, self.git)
        self.commands = Commands(settings.limits.commands)
        self.unsaved = Unsaved(state / "editors")
        self.scripted = NotebookScripts(self.store)
        self.activity = Activity(clock)
        self.events = Events(clock)
        self.watchers: dict[Path, Watcher | None] = {}
        """None for a workspace that cannot be watched."""
        self.gate = Gate()
        self.stopping = False
        self.writing = Writing()
        self.disk_bytes = 0
        """The state folder's, as last measured."""
        self.gc_wanted = False
        """Whether a call has failed that may have stored much."""
        self._mutex = threading.Lock()
        self._alive: weakref.WeakValueDictionary[Path, Workspace] = weakref.WeakValueDictionary()
        self._recent: dict[Path, Workspace] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        self._threads = concurrent.futures.ThreadPoolExecutor(_THREADS, "call")

    async def _host(self, root: Path) -> Host:
        bubblewrap = await self.views.bubblewrap(again=False)
        sandbox = "" if bubblewrap.problem else bubblewrap.program
        trusted = not sandbox and await asyncio.to_thread(self.store.trust.has, root)
        return Host(self._environment, self.secret, sandbox, trusted)

    def workspace(self, root: Path) -> Workspace:
        """The one object for this folder, so that its lock is the only one."""
        self.activity.touch_workspace(root)
        with self._mutex:
            found = self._alive.get(root) or Workspace(
                root, self.store, self.git, self.settings.limits
            )
            self._recent.pop(root, None)
            self._alive[root] = self._recent[root] = found
            if len(self._recent) > _WATCHED:
                list(self._recent.values())[-_WATCHED - 1].stop_watching()
            return found

    def workspaces(self) -> list[Workspace]:
        with self._mutex:
            return list(self._alive.values())

    def is_cold(self, root: Path) -> bool:
        return root not in self._recent

    def forget_workspace(self, root: Path) -> None:
        """Frees its scan cache, as soon as no call is using it."""
        with self._mutex:
            if workspace := self._recent.pop(root, None):
                workspace.stop_watching()

    async def thread(
        self, use_case: Callable[Concatenate["Core", P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Runs a blocking use case from within `perform`."""
        return await asyncio.wrap_future(self._threads.submit(use_case, self, *args, **kwargs))

    async def call(
        self, use_case: Callable[Concatenate["Core", P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self.perform(lambda: self.thread(use_case, *args, **kwargs))

    async def perform(self, work: Callable[[], Awaitable[T]], *, alone: bool = False) -> T:
        """Runs a call to its end even if its client leaves, so that none stops half-way."""

        async def gated() -> T:
            try:
                async with self.gate.alone() if alone else self.gate.shared():
                    return await work()
            except (ShadowError, OSError) as error:
                self.gc_wanted |= is_disk_full(error) and not alone
                raise

        task = asyncio.create_task(gated())
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return await asyncio.shield(task)

    def _reap(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            task.exception()  # marks it as seen, where no client is left to hear of it

    async def finish_writing(self) -> None:
        """Afterwards the process may end at any moment, and nothing is lost or left half done."""
        self.stopping = True
        await self.commands.stop()
        await asyncio.to_thread(self.writing.end)

    def save(self) -> None:
        self.store.figures.save()
        self.activity.save(self.store.shadows.save_activity)

    async def close(self) -> None:
        """Ends lints and scans. A promotion under way is finished first."""
        self.stopping = True
        await self.commands.stop()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await asyncio.to_thread(self._threads.shutdown)
        await self.stages.close()
        await asyncio.get_running_loop().shutdown_default_executor()
        for watcher in filter(None, self.watchers.values()):
            watcher.stop()
        remove_unleased(self.views.folder)
        self.git.close()
        self.save()
        self.store.close()
