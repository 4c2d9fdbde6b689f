"""How a linter that crosses files says which of them a change can affect."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Protocol

from shadowd.entries import Digest
from shadowd.lint.job import Job
from shadowd.lint.place import Place
from shadowd.lint.report import Finding
from shadowd.paths import RelPath

Scope = frozenset[RelPath] | None
"""The files to check; None is the whole project."""


class Reach(Protocol):
    """It lasts as long as its linter's driver. `between` and `witnesses` block."""

    async def serves(self, tree: Digest, staged: Callable[[], Awaitable[Place]]) -> bool:
        """False if only an answer for the whole project says all. `staged` shows the tree."""

    def between(self, old: Digest, new: Digest, *, is_warm: bool) -> Scope:
        """Every file whose findings can differ. A warm linter is worth less effort."""

    def witnesses(self, job: Job, tree: Digest, news: Iterable[Finding]) -> Scope:
        """The files of the base, here `tree`, whose findings bear on how these are judged."""

    def trees_in_use(self) -> list[Digest]: ...
