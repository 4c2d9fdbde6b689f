"""Runs one of a runner's commands, and watches for tests that hang or die."""

import asyncio
import collections
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from shadowd.executor.base import Command, Execution
from shadowd.testing.events import MARK, Began, Event, Finished, Idle, Listed, OutputReader
from shadowd.testing.launcher import Launcher, cancelled
from shadowd.testing.record import Key, Result
from shadowd.testing.report import RunnerFailed, RunnerOutcome

NOBODY = "\0", ""
"""The key for the time in which no test runs."""

_TICK = 0.2
_TO_EXIT = 30.0
_MAX_LINE, _TAIL_LINES = 16 << 20, 12


@dataclass(slots=True)
class Attempt:
    reader: OutputReader
    hear: Callable[[Event], None]
    patience: Callable[[Key], float]
    """How long a test, or a group between its tests, may stay silent."""
    running: dict[str, list[Began]] = field(default_factory=dict)
    """By group, the one that started last at the end."""
    hung: dict[str, float] = field(default_factory=dict)
    """The groups that stayed silent, and for how long."""
    finished: bool = False
    status: int = 0
    worker: str = ""
    remedies: list[str] = field(default_factory=list)
    limit: str = ""
    """Says which one ended it."""
    slowest: float = 0.0
    """The longest that a running group was silent, before it went on."""
    _heard: dict[str, float] = field(default_factory=dict)
    _active_at: float = field(default_factory=time.monotonic)
    _tail: collections.deque[str] = field(
        default_factory=lambda: collections.deque(maxlen=_TAIL_LINES)
    )

    @property
    def tail(self) -> str:
        """The end of what it printed for people."""
        return "\n".join(self._tail)

    async def run(self, launcher: Launcher, command: Command) -> None:
        async with launcher.start(command) as (execution, end):
            self._active_at = time.monotonic()
            watching = asyncio.create_task(self._watch(execution))
            try:
                await self._read(execution)
                ended, captured = await end
            finally:
                watching.cancel()
            complaint, remedies = execution.trouble()
        self.status, self.worker = ended.status, execution.worker
        if ended.cancelled and not self.hung:
            raise cancelled()
        if complaint and not ended.cancelled:
            message = f"{command.words[0][:200]!r} could not be run: {complaint}."
            raise RunnerFailed(RunnerOutcome.MISSING, message)
        self._tail += remedies
        self.remedies, self.limit = remedies, remedies[0] if ended.limit else ""
        if ended.timed_out:
            message = f"It was ended after {launcher.action.command.timeout:g} s, as asked."
            raise RunnerFailed(RunnerOutcome.TIMED_OUT, message)
        if seconds := self.hung.get(NOBODY[0]):
            what = "did not exit after its last test" if self.finished else "gave no result"
            message = f"It {what} for {seconds:.0f} s. `timeout` under [tests] allows more."
            raise RunnerFailed(RunnerOutcome.TIMED_OUT, f"{message}\n{self.tail}")
        if not self.hung:
            self._take(self.reader.end(captured.files))

    async def _read(self, execution: Execution) -> None:
        rests = [b"", b""]
        async for data, is_error in execution.output():
            *lines, rest = self.reader.separator.split(rests[is_error] + data)
            rests[is_error] = rest[:_MAX_LINE]
            for line in lines:
                self._line(line, is_error)
        for is_error in (False, True):
            self._line(rests[is_error], is_error)

    def _line(self, data: bytes, is_error: bool) -> None:
        if (text := data.decode(errors="replace")).strip():
            self._tail += [] if MARK in text else [text[:300]]
            self._take(() if self.hung else self.reader.line(text, is_error=is_error))

    def _take(self, events: Iterable[Event]) -> None:
        for event in events:
            self._active_at = time.monotonic()
            if (group := getattr(event, "group", NOBODY[0])) in self.running:
                self.slowest = max(self.slowest, self._active_at - self._heard[group])
            if isinstance(event, Listed):
                self.running.pop(event.group, None)
            elif isinstance(event, Began | Idle | Result):
                started = [e for e in self.running.pop(event.group, ()) if e.id != event.id]
                started += [event] if isinstance(event, Began) else []
                self.running |= {event.group: started} if started else {}
                self._heard[event.group] = self._active_at
            self.finished |= isinstance(event, Finished)
            self.hear(event)

    async def _watch(self, execution: Execution) -> None:
        while not self.hung:
            await asyncio.sleep(_TICK)
            now = time.monotonic()
            for group, started in self.running.items():
                if now - self._heard[group] > (limit := self.patience((group, started[-1].id))):
                    self.hung[group] = limit
            limit = _TO_EXIT if self.finished else self.patience(NOBODY)
            if not self.running and now - self._active_at > limit:
                self.hung[NOBODY[0]] = limit
        execution.cancel()
