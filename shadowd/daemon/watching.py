"""Workspaces are watched only while someone follows their events."""

import contextlib
import threading
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from shadowd.shadows.events import Event, EventKind, Events
from shadowd.store.gate import Gate
from shadowd.store.store import Store
from shadowd.workspace.registry import Workspaces

if TYPE_CHECKING:
    from shadowd.workspace.watcher import Watcher


@dataclass(frozen=True, slots=True)
class Watches:
    store: Store
    workspaces: Workspaces
    events: Events
    gate: Gate
    _watchers: "dict[Path, Watcher | None]" = field(default_factory=dict)
    """None for a workspace that cannot be watched."""
    _adjusting: threading.Lock = field(default_factory=threading.Lock)

    @contextlib.asynccontextmanager
    async def following(
        self, workspace: Path | None, after: int | None, *, saves: bool
    ) -> AsyncIterator[AsyncIterator[Event]]:
        """Its first event comes once the watches are in place, so no later save is missed."""
        start = self.events.last if after is None else after
        wish = Counter([workspace] if saves else [])
        self.events.readers += 1
        self.events.watching += wish
        try:
            await self.gate.run(self._adjust)
            events = self.events.follow(workspace, start)
            yield (e async for e in events if saves or e.kind is not EventKind.WORKSPACE_CHANGED)
        finally:
            self.events.readers -= 1
            self.events.watching -= wish

    def _adjust(self) -> None:
        readers = set(self.events.watching)
        if not readers and not self._watchers:
            return
        from shadowd.workspace.watcher import Watcher

        with self._adjusting:
            wanted = {root for root in readers if root}
            wanted |= self.store.shadows.open_workspaces() if None in readers else set()
            for root in self._watchers.keys() - wanted:
                if watcher := self._watchers.pop(root):
                    watcher.stop()
            for root in wanted - self._watchers.keys():
                try:
                    self._watchers[root] = Watcher(root)
                except OSError as error:
                    self._watchers[root] = None
                    self.events.publish(EventKind.LOST, root, f"saves are not watched: {error}")

    def report_saves(self) -> None:
        self._adjust()
        for root, watcher in list(self._watchers.items()):
            paths, more = watcher.take() if watcher else ([], False)
            if (paths := self.workspaces.get(root).not_ignored(paths) if paths else []) or more:
                self.events.publish(
                    EventKind.WORKSPACE_CHANGED, root, "and more" if more else "", paths
                )

    def close(self) -> None:
        for watcher in filter(None, self._watchers.values()):
            watcher.stop()
