"""Which shadows are in use, and when each last was. Safe from any thread."""

import asyncio
import contextlib
import threading
import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from shadowd.store.shadows import Shadow


class Activity:
    """Times are kept here and saved in batches, so that a read costs no write to disk."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self.clock = clock
        self._mutex = threading.Lock()
        self._locks: weakref.WeakValueDictionary[str, threading.RLock] = (
            weakref.WeakValueDictionary()
        )
        self._queues: weakref.WeakValueDictionary[tuple[Path, str], asyncio.Lock] = (
            weakref.WeakValueDictionary()
        )
        self._users: Counter[str] = Counter()
        self._unsaved: dict[str, float] = {}
        self._workspaces: dict[Path, float] = {}
        self._expiring: set[tuple[str, float]] = set()

    def lock(self, shadow_id: str) -> threading.RLock:
        """Held by whatever changes a shadow. Take it before a workspace's lock, never after."""
        with self._mutex:
            return self._locks.setdefault(shadow_id, threading.RLock())

    def promotion_lock(self, root: Path) -> threading.RLock:
        """Taken first by a promotion or an undo, as those may hold several shadows' locks."""
        return self.lock(str(root))

    def queue(self, root: Path, purpose: str) -> asyncio.Lock:
        """First come, first served. For the event loop only, and taken before any other lock."""
        return self._queues.setdefault((root, purpose), asyncio.Lock())

    @contextlib.contextmanager
    def using(self, shadow: Shadow) -> Iterator[None]:
        with self._mutex:
            self._users[shadow.id] += 1
        self.touch_workspace(shadow.workspace)
        try:
            yield
        finally:
            self.touch_workspace(shadow.workspace)
            with self._mutex:
                self._unsaved[shadow.id] = self.clock()
                self._users -= Counter([shadow.id])

    def current(self, shadow: Shadow) -> Shadow:
        """The record with its true time of last activity."""
        with self._mutex:
            latest = self.clock() if self._users[shadow.id] else self._unsaved.get(shadow.id, 0)
        return replace(shadow, active_at=latest) if latest > shadow.active_at else shadow

    def save(self, write: Callable[[dict[str, float]], None]) -> None:
        with self._mutex:
            times = self._unsaved | dict.fromkeys(self._users, self.clock())
        if times:
            write(times)
        with self._mutex:
            self._unsaved = {k: v for k, v in self._unsaved.items() if times.get(k) != v}

    def newly_expiring(self, shadows: list[Shadow]) -> list[Shadow]:
        """Those that were not passed in last time, or have been used since."""
        with self._mutex:
            told, self._expiring = self._expiring, {(s.id, s.active_at) for s in shadows}
        return [shadow for shadow in shadows if (shadow.id, shadow.active_at) not in told]

    def touch_workspace(self, root: Path) -> None:
        with self._mutex:
            self._workspaces[root] = self.clock()

    def last_used(self, root: Path | None = None) -> float:
        """Of a workspace, or of any."""
        with self._mutex:
            return (
                self._workspaces.get(root, 0) if root else max(self._workspaces.values(), default=0)
            )

    def take_idle_workspaces(self, before: float) -> set[Path]:
        with self._mutex:
            idle = {root for root, time in self._workspaces.items() if time <= before}
            for root in idle:
                del self._workspaces[root]
        return idle
