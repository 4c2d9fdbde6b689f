"""What every stage does. `tests/lint/test_stages.py` holds each to this contract."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from shadowd.entries import Digest
from shadowd.lint.job import Job
from shadowd.lint.linter import Linter
from shadowd.lint.place import Host, Place
from shadowd.store.store import Store
from shadowd.system import remove_tree
from shadowd.workspace.scanner import Progress
from shadowd.workspace.workspace import Workspace


class Refreshed(NamedTuple):
    trees: tuple[Digest, Digest]
    """The job's base and head, as they are to be shown."""
    outdates: Callable[[Linter], bool] = lambda _: False
    """Whether what a linter has found so far no longer holds."""


@dataclass(eq=False)
class Stage(ABC):
    """A private copy of a workspace, in which linters of one kind work.

    Nothing that they write reaches the workspace. Its methods block, and after an error it is in
    no known state, and must be cleared. One lint has it at a time.
    """

    folder: Path
    _cache: Path
    _workspace: Workspace
    _store: Store
    host: Host
    installed: object = None
    """Its `repr` changes with the installed dependencies, as `refresh` last saw them."""

    @abstractmethod
    def __post_init__(self) -> None:
        """It touches no file yet."""

    @abstractmethod
    def refresh(self, job: Job, linters: Sequence[Linter]) -> Refreshed:
        """Takes the ignored files as they are now. Call it before `show`."""

    def is_stale(self) -> bool:
        """Looks for what `refresh` saves time by not looking for. It may run beside a lint."""
        return False

    @abstractmethod
    def show(self, tree: Digest, progress: Progress) -> None:
        """Afterwards it holds that tree's files, and none of an earlier one's."""

    @abstractmethod
    def place(self, linter: Linter) -> Place:
        """Where that linter's processes are spawned."""

    @abstractmethod
    def trees_in_use(self) -> list[Digest]: ...

    def clear(self) -> None:
        """It serves no more."""
        with contextlib.suppress(OSError):  # what is left goes at the next start
            remove_tree(self.folder)
