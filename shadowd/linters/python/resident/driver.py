"""Runs a checker's command in a process that stays, and else as a plain command."""

import functools
import logging
import re
from collections.abc import Awaitable, Callable
from importlib import resources
from typing import TYPE_CHECKING, NamedTuple

from shadowd.entries import Change, Digest, Kind
from shadowd.lint.driver import CommandDriver
from shadowd.lint.linter import Checked
from shadowd.lint.lsp import Connection
from shadowd.lint.place import Completed, Environment, Place
from shadowd.lint.report import LinterFailed
from shadowd.paths import RelPath, ancestors
from shadowd.sandbox.base import Access
from shadowd.tasks import in_thread

if TYPE_CHECKING:
    from shadowd.linters.python.checkers import Checker

_IMPORTABLE = re.compile(r"(\.(py[iwcd]?|so|pth)|py\.typed)$")
_LEAST_PATIENCE = 0.5
log = logging.getLogger(__name__)


class Start(NamedTuple):
    words: list[str]
    environment: Environment
    access: Access | None
    """A process keeps the sandbox that it started in."""


Warm = Callable[[Start], Awaitable[Completed | None]]
"""Gives what the command would print, or None if the command must be run."""


@functools.cache
def script(name: str) -> str:
    """It is passed as text, since the sandbox may hide our files."""
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


class CheckerDriver(CommandDriver):
    """The process follows edits to files. For any other change it starts again, as it does when it
    answers null, and its first answer is the command's own."""

    linter: "Checker"

    def __init__(self, linter: "Checker", place: Place) -> None:
        super().__init__(linter, place)
        self._connection: Connection | None = None
        self._start: Start | None = None

    async def stop(self) -> str:
        await self._close()
        return await super().stop()

    async def _close(self) -> None:
        connection, self._connection, self._start = self._connection, None, None
        if connection and (said := "".join(await connection.close()).strip()):
            log.info("%s ended: %s", self.linter.name, said.splitlines()[-1])

    async def interrupt(self) -> None:
        """It must be at rest before the stage changes."""
        connection, patience = self._connection, max(self._slowest, _LEAST_PATIENCE)
        if not (connection and await connection.comes_to_rest(patience)):
            await self._close()

    async def _check(self, tree: Digest, paths: list[RelPath]) -> Checked:
        warm = functools.partial(self._warm, tree, paths)
        return await self.linter.check(self.place, tree, paths, warm)

    def hints(self, old: Digest, new: Digest, paths: list[RelPath]) -> dict[str, object]:
        """What the process is told of a change. It finds the edited files by itself. It blocks."""
        return {}

    async def _warm(self, tree: Digest, paths: list[RelPath], start: Start) -> Completed | None:
        """None leaves it to the command, until the next change that would restart it."""
        old = self.tree
        if old and start == self._start and await in_thread(self._can_follow, old, tree):
            if not self._connection:
                return None
            if completed := await self._ask_it(tree, await in_thread(self.hints, old, tree, paths)):
                return completed
        await self._close()
        child = await self.place.spawn(start.words, self.linter.root, start.environment)
        self._connection, self._start = Connection(child, {}), start
        if not (completed := await self._ask_it(tree, {})):
            await self._close()
            self._start = start
        return completed

    async def _ask_it(self, tree: Digest, hints: object) -> Completed | None:
        assert self._connection
        self.tree = tree
        try:
            reply = await self._connection.request("check", hints)
        except LinterFailed:
            return None
        return Completed(*reply) if reply else None

    def _can_follow(self, old: Digest, new: Digest) -> bool:
        linter, trees = self.linter, self.linter.store.trees

        def alters_imports(change: Change) -> bool:
            sides = change.old, change.new
            if any(side and side.kind is Kind.SYMLINK for side in sides):
                return True
            if all(sides):
                return change.path.endswith("py.typed")
            folders = (trees.find(tree, up) for up in ancestors(change.path) for tree in (old, new))
            return bool(_IMPORTABLE.search(change.path)) or not all(folders)

        return not any(
            alters_imports(change) or linter.needs_restart(change) or linter.may_extend(new, change)
            for change in trees.diff(old, new)
        )
