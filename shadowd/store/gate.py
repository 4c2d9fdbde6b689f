"""Lets calls run side by side, garbage collection run alone, and stopping wait for writes."""

import asyncio
import contextlib
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import ParamSpec, TypeVar

from shadowd.entries import Digest
from shadowd.errors import Code, ShadowError, is_disk_full
from shadowd.tasks import in_thread, to_the_end

P = ParamSpec("P")
T = TypeVar("T")

_HOLD_BACK = 0.2


class Gate:
    def __init__(self) -> None:
        self._entry = asyncio.Lock()
        self._empty = asyncio.Event()
        self._empty.set()
        self._inside = 0
        self.kept: list[Digest] = []
        self.gc_wanted = False
        """Whether a call has failed that may have stored much."""

    @property
    def quiet(self) -> bool:
        return self._inside == 0

    async def finish(self, work: Awaitable[T]) -> T:
        """Carries a write to its end, even if the caller is cancelled first."""

        async def gated() -> T:
            async with self.shared():
                return await work

        return await to_the_end(gated())

    async def run(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """The same for work that blocks."""
        return await self.finish(in_thread(work, *args, **kwargs))

    @contextlib.contextmanager
    def keeping(self, *trees: Digest) -> Iterator[None]:
        """Spares trees that no record may name, while a command runs and the gate is not held."""
        self.kept += trees
        try:
            yield
        finally:
            for tree in trees:
                self.kept.remove(tree)

    @contextlib.asynccontextmanager
    async def shared(self) -> AsyncIterator[None]:
        """Never hold it while a command runs."""
        async with self._entry:
            self._inside += 1
            self._empty.clear()
        try:
            yield
        except (ShadowError, OSError) as error:
            self.gc_wanted |= is_disk_full(error)
            raise
        finally:
            self._inside -= 1
            if self._inside == 0:
                self._empty.set()

    @contextlib.asynccontextmanager
    async def alone(self) -> AsyncIterator[None]:
        """Holds new calls back only for moments, so that one slow call does not stall them all."""
        while True:
            async with self._entry:
                if await self._empties_within(_HOLD_BACK):
                    yield
                    return
            await self._empties_within(10 * _HOLD_BACK)

    async def _empties_within(self, seconds: float) -> bool:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._empty.wait(), seconds)
        return self.quiet


class Writing:
    """Counts the threads that are writing outside the store."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._writers = 0
        self._ended = False

    @contextlib.contextmanager
    def outside(self) -> Iterator[None]:
        with self._changed:
            if self._ended:
                raise ShadowError(Code.IO_ERROR, "shadowd is stopping.", "Try again.")
            self._writers += 1
        try:
            yield
        finally:
            with self._changed:
                self._writers -= 1
                self._changed.notify_all()

    def end(self) -> None:
        """Waits for those under way, and lets no other begin."""
        with self._changed:
            self._ended = True
            self._changed.wait_for(lambda: self._writers == 0)
