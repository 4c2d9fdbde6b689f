"""The commands that are running."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from shadowd.errors import Code, ShadowError


@dataclass(slots=True)
class Handle:
    shadow_id: str
    cancelled: asyncio.Event = field(default_factory=asyncio.Event)
    task: asyncio.Task[Any] | None = None


class Commands:
    """For the event loop only."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.running: dict[str, Handle] = {}
        self._stopping = False

    def admit(self, run_id: str, shadow_id: str) -> Handle:
        if self._stopping:
            raise ShadowError(Code.IO_ERROR, "shadowd is stopping.", "Try again.")
        if len(self.running) >= self._limit:
            message = f"{self._limit} commands are running, which is the limit."
            raise ShadowError(
                Code.TOO_LARGE,
                message,
                "Wait for one to end, or raise limits.commands in config.toml.",
            )
        return self.running.setdefault(run_id, Handle(shadow_id))

    async def stop(self) -> None:
        """Ends them all, and waits until their work is read back."""
        self._stopping = True
        for handle in self.running.values():
            handle.cancelled.set()
        tasks = [handle.task for handle in self.running.values() if handle.task]
        await asyncio.gather(*tasks, return_exceptions=True)
