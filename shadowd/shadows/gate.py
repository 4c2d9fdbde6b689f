"""Lets calls run side by side, and garbage collection run alone."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

_HOLD_BACK = 0.2


class Gate:
    def __init__(self) -> None:
        self._entry = asyncio.Lock()
        self._empty = asyncio.Event()
        self._empty.set()
        self._inside = 0

    @property
    def quiet(self) -> bool:
        return self._inside == 0

    @contextlib.asynccontextmanager
    async def shared(self) -> AsyncIterator[None]:
        async with self._entry:
            self._inside += 1
            self._empty.clear()
        try:
            yield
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
