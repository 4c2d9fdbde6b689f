"""What happens, as a stream. Publishers never wait: a reader that falls behind is told so."""

import asyncio
import collections
import itertools
import threading
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from shadowd.store.shadows import Shadow

HISTORY = 2000
_MAX_PATHS = 100


class EventKind(Enum):
    OPENED = auto()
    CHANGED = auto()
    LINTED = auto()
    PROMOTED = auto()
    UNDONE = auto()
    EXPIRING = auto()
    CLOSED = auto()
    WORKSPACE_CHANGED = auto()
    COMMAND = auto()
    CHECKPOINT = auto()
    LOST = auto()
    SUBSCRIBED = auto()


@dataclass(frozen=True, slots=True)
class Event:
    sequence: int
    kind: EventKind
    time: float
    workspace: Path | None = None
    shadow_id: str = ""
    revision: int = 0
    detail: str = ""
    paths: tuple[str, ...] = ()


class Events:
    """`publish` is safe from any thread. Make this inside the event loop."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self.readers = 0
        self.watching: Counter[Path | None] = Counter()
        """The readers who want saves, by workspace; None is all."""
        self.clock = clock
        self._loop = asyncio.get_running_loop()
        self._lock = threading.Lock()
        self._history: collections.deque[Event] = collections.deque(maxlen=HISTORY)
        # Numbered from the clock, so that an earlier daemon's numbers count as lost history.
        self.last = int(clock() * 1000) * 1000
        self._news = asyncio.Event()
        self._closed = False

    def publish(
        self, kind: EventKind, about: Shadow | Path, detail: str = "", paths: Iterable[str] = ()
    ) -> None:
        subject = (
            (about, "", 0)
            if isinstance(about, Path)
            else (about.workspace, about.id, about.revision)
        )
        listed = tuple(itertools.islice(paths, _MAX_PATHS))
        with self._lock:
            self.last += 1
            self._history.append(Event(self.last, kind, self.clock(), *subject, detail, listed))
        if self.readers:
            self._loop.call_soon_threadsafe(self._wake)

    def _wake(self) -> None:
        self._news.set()
        self._news = asyncio.Event()

    def close(self) -> None:
        self._closed = True
        self._wake()

    async def follow(self, workspace: Path | None, after: int) -> AsyncIterator[Event]:
        """The events after a number. The caller counts itself among `readers`."""
        yield Event(after, EventKind.SUBSCRIBED, self.clock(), workspace)
        while not self._closed:
            news = self._news
            with self._lock:
                before_first = self.last - len(self._history)
                after = after or before_first
                lost = not before_first <= after <= self.last
                after = before_first if lost else after
                batch = list(itertools.islice(self._history, after - before_first, None))
            if lost:
                yield Event(after, EventKind.LOST, self.clock(), workspace)
            for event in batch:
                after = event.sequence
                if workspace in (None, event.workspace):
                    yield event
            if not batch:
                await news.wait()
