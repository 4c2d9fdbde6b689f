"""The commands that are running."""

import asyncio
import contextlib
import secrets
from collections.abc import Iterator
from typing import Any, NamedTuple

from shadowd.errors import Code, ShadowError
from shadowd.executor.base import Command, Execution
from shadowd.tasks import forget


class Running(NamedTuple):
    shadow_id: str
    """Closing it ends the command. Empty for a check without a shadow."""
    execution: Execution
    task: asyncio.Task[Any]
    command: Command | None = None
    """If it is a user's own, and no part of a check."""


class Commands:
    """For the event loop only."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.running: dict[str, Running] = {}
        self._starting = 0
        self._stopping = False

    @contextlib.contextmanager
    def admitting(self) -> Iterator[None]:
        """Holds a place for one that is being started."""
        if self._stopping:
            raise ShadowError(Code.IO_ERROR, "shadowd is stopping.", "Try again.")
        if len(self.running) + self._starting >= self.limit:
            message = f"{self.limit} commands are running, which is the limit."
            hint = "Wait for one to end, or raise limits.commands in config.toml."
            raise ShadowError(Code.TOO_LARGE, message, hint)
        self._starting += 1
        try:
            yield
        finally:
            self._starting -= 1

    def add(self, running: Running) -> str:
        self.running[run_id := secrets.token_hex(6)] = running
        running.task.add_done_callback(lambda _: self.running.pop(run_id))
        running.task.add_done_callback(forget)
        return run_id

    async def stop(self) -> None:
        """Ends them all, and waits until their work is read back."""
        self._stopping = True
        for running in self.running.values():
            running.execution.cancel()
        await asyncio.gather(*(each.task for each in self.running.values()), return_exceptions=True)
