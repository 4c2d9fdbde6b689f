"""Workspaces are watched only while someone follows their events."""

import asyncio
import contextlib
import threading
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path

from shadowd.shadows.core import Core
from shadowd.shadows.events import Event, EventKind

_adjusting = threading.Lock()


@contextlib.asynccontextmanager
async def following(
    core: Core, workspace: Path | None, after: int | None, *, saves: bool
) -> AsyncIterator[AsyncIterator[Event]]:
    """Its first event comes once the watches are in place, so no later save is missed."""
    start = core.events.last if after is None else after
    wish = Counter([workspace] if saves else [])
    core.events.readers += 1
    core.events.watching += wish
    try:
        await asyncio.shield(core.call(adjust_watches))
        events = core.events.follow(workspace, start)
        yield (e async for e in events if saves or e.kind is not EventKind.WORKSPACE_CHANGED)
    finally:
        core.events.readers -= 1
        core.events.watching -= wish


def adjust_watches(core: Core) -> None:
    readers = set(core.events.watching)
    if not readers and not core.watchers:
        return
    from shadowd.workspace.watcher import Watcher

    with _adjusting:
        wanted = {root for root in readers if root}
        wanted |= {s.workspace for s in core.store.shadows.open()} if None in readers else set()
        for root in core.watchers.keys() - wanted:
            if watcher := core.watchers.pop(root):
                watcher.stop()
        for root in wanted - core.watchers.keys():
            try:
                core.watchers[root] = Watcher(root)
            except OSError as error:
                core.watchers[root] = None
                core.events.publish(EventKind.LOST, root, f"saves are not watched: {error}")


def report_saves(core: Core) -> None:
    adjust_watches(core)
    for root, watcher in list(core.watchers.items()):
        paths, more = watcher.take() if watcher else ([], False)
        if (paths := core.workspace(root).not_ignored(paths) if paths else []) or more:
            core.events.publish(
                EventKind.WORKSPACE_CHANGED, root, "and more" if more else "", paths
            )
