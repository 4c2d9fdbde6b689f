"""What every kind of view does. `tests/run` holds the contract that they all pass."""

import abc
import time
from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path
from typing import ClassVar

from shadowd.entries import Digest
from shadowd.paths import RelPath
from shadowd.store.store import Store
from shadowd.store.trees import EMPTY_TREE
from shadowd.views.layer import Stamp
from shadowd.views.readback import ReadBack
from shadowd.views.rules import Rules
from shadowd.workspace.surroundings import Surroundings
from shadowd.workspace.workspace import Workspace


class ViewKind(StrEnum):
    OVERLAY = auto()
    COPY = auto()


@dataclass(frozen=True, slots=True)
class ViewContents:
    """What a command is to see."""

    tree: Digest
    live: Digest
    """The workspace's snapshot of this moment."""
    surroundings: Surroundings
    absent: frozenset[RelPath]
    """Those in or below the surroundings that must not show: hidden, or deleted by the shadow."""


@dataclass(frozen=True, slots=True)
class Mounting:
    """How a command gets to see a view."""

    root: Path
    overlay: tuple[Path, ...] = ()
    """If set, first mount these: at `root`, with a work folder, then the layers from the top."""
    shared: tuple[Path, ...] = ()
    """The workspace's own folders that are to be bound over it, read-only."""


class View(abc.ABC):
    """Serves one shadow, and one command at a time: `show`, the command, then `read_back`.

    The command sees the contents's tree, and the workspace's ignored files as they are now. Nothing
    that it writes reaches the workspace. The ignored files that it writes stay for the next
    command, and no build tool may take an output for fresh that was made from other sources.
    After an error a view is in no known state, and must be thrown away.
    """

    kind: ClassVar[ViewKind]

    def __init__(self, folder: Path, workspace: Workspace, store: Store, *, bound: bool) -> None:
        self.folder = folder
        self.bound = bound
        """Whether commands see it at the workspace's own path."""
        self.tree = EMPTY_TREE
        self.installs: dict[RelPath, int] = {}
        """The dependency folders that commands have written, and when."""
        self.leftovers: dict[RelPath, int] = {}
        """Likewise all ignored files and folders, other than caches."""
        self.files = folder / "files"
        """For what a command is handed beside the tree."""
        self.temporary = folder / "tmp"
        """For one command, where /tmp cannot be replaced."""
        self._workspace = workspace
        self._store = store

    @property
    @abc.abstractmethod
    def written(self) -> Path:
        """The folder in which a command's writes end up."""

    @abc.abstractmethod
    def show(self, contents: ViewContents, repositories: list[RelPath]) -> Mounting:
        """Hold the workspace's lock. If bound, each `.git` named becomes a folder to mount on."""

    @abc.abstractmethod
    def changes(self, rules: Rules) -> ReadBack:
        """What the command has changed so far. It may still be running."""

    @abc.abstractmethod
    def read_back(self, rules: Rules) -> ReadBack:
        """The same, once it has ended. `tree` then includes it."""

    def link_target(self, path: RelPath, target: str) -> str:
        """What a link of the tree leads to in the view."""
        return target

    def foreign(self) -> list[RelPath]:
        """What `written` holds of the workspace's surroundings."""
        return []

    def release(self) -> None:  # noqa: B027
        """The command is over, or never started."""

    def _stamp(self, path: RelPath, *, real_time: bool = False) -> Stamp:
        """With the permissions of the workspace's file, if there is one."""
        status = self._workspace.status(path)
        mtime = status[1] if status and real_time else time.time_ns()
        return Stamp(mtime, status[4] if status else None)
