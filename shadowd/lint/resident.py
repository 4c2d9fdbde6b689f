"""A command that stays loaded between lints. It says what the command would, so the command itself
can always take its place."""

import asyncio
import functools
import logging
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from shadowd.entries import Change, Digest, Kind
from shadowd.lint.driver import CommandDriver
from shadowd.lint.linter import Checked, CommandLinter
from shadowd.lint.lsp import Connection
from shadowd.lint.place import Completed, Environment, Place
from shadowd.lint.report import LinterFailed
from shadowd.paths import RelPath
from shadowd.tasks import in_thread

log = logging.getLogger(__name__)


class Start(NamedTuple):
    """How its process is started. Another start needs another process."""

    words: Sequence[str]
    folder: RelPath
    environment: Environment
    reads: Sequence[Path] = ()


Resident = Callable[[Start, Sequence[str]], Awaitable[Completed | None]]
"""Gives what the command would print for these arguments, or None if it must be run."""


def is_edit(change: Change) -> bool:
    """Whether every name leads where it did."""
    return all(side and side.kind is not Kind.SYMLINK for side in (change.old, change.new))


class ResidentDriver(CommandDriver):
    """A process that answers null is replaced. If a fresh one cannot answer either, the command
    runs until a change that would restart it."""

    linter: "ResidentLinter"

    def __init__(self, linter: "ResidentLinter", place: Place) -> None:
        super().__init__(linter, place)
        self._connection: Connection | None = None
        self._started: object = None
        self._is_able = True
        self._turn = asyncio.Lock()

    def hints(self, old: Digest, new: Digest, paths: list[RelPath]) -> Mapping[str, object]:
        """What else a running process is told of a change. It blocks."""
        return {}

    async def _check(self, tree: Digest, paths: list[RelPath]) -> Checked:
        resident = functools.partial(self._run, tree, paths)
        return await self.linter.check(self.place, tree, paths, resident)

    async def _run(
        self, tree: Digest, paths: list[RelPath], start: Start, words: Sequence[str]
    ) -> Completed | None:
        async with self._turn:
            linter, old = self.linter, self.tree or tree
            changes = await in_thread(lambda: list(linter.store.trees.diff(old, tree)))
            started = start, self.place.access  # a sandbox cannot be changed
            if started != self._started or not await in_thread(linter.follows, old, tree, changes):
                await self._close()
                self._started, self._is_able = started, True
            self._is_able |= any(map(linter.needs_restart, changes))
            said, request = None, {"words": words, "changes": ()}
            if self._connection:
                told = [{"path": change.path, "isEdit": is_edit(change)} for change in changes]
                hints = await in_thread(self.hints, old, tree, paths)
                said = await self._request(tree, {**request, "changes": told, **hints})
            if not said and self._is_able:
                child = await self.place.spawn(*start[:3], reads=start.reads)
                self._connection = Connection(child, {})
                said = await self._request(tree, request)
                self._is_able = said is not None
            self.tree = tree
            return said

    async def _request(self, tree: Digest, request: object) -> Completed | None:
        assert self._connection
        self.tree = tree
        try:
            if reply := await self._connection.request("run", request):
                return Completed(**reply)
        except LinterFailed as failure:
            log.info("%s cannot stay loaded: %s", self.linter.name, failure.detail)
        await self._close()
        return None

    async def _close(self) -> None:
        connection, self._connection = self._connection, None
        if connection and (said := "".join(await connection.close()).strip()):
            log.info("%s ended: %s", self.linter.name, said.splitlines()[-1])

    async def interrupt(self) -> None:
        """It must be at rest before the stage changes."""
        if self._connection and not await self._connection.comes_to_rest(self.patience):
            await self._close()

    async def stop(self) -> str:
        self._started = None
        await self._close()
        return await super().stop()


class ResidentLinter(CommandLinter):
    driver_type = ResidentDriver

    @abstractmethod
    async def check(
        self, place: Place, tree: Digest, paths: list[RelPath], resident: Resident | None = None
    ) -> Checked: ...

    def follows(self, old: Digest, new: Digest, changes: list[Change]) -> bool:
        """Whether a running process can take in these changes. It blocks."""
        return True
