"""The one `Workspace` object for each folder, so that its lock is the only one."""

import os
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from shadowd.entries import Digest
from shadowd.errors import Code, ShadowError
from shadowd.paths import is_git_name
from shadowd.workspace.workspace import Workspace

_WATCHED = 8  # a user has only 128 inotify descriptors for all programs


@dataclass
class Workspaces:
    _make: Callable[[Path], Workspace]
    private: list[Path]
    """The daemon's own folders, which no workspace may overlap."""
    _touch: Callable[[Path], None]

    def __post_init__(self) -> None:
        self._mutex = threading.Lock()
        self._alive: weakref.WeakValueDictionary[Path, Workspace] = weakref.WeakValueDictionary()
        self._recent: dict[Path, Workspace] = {}

    def get(self, root: Path) -> Workspace:
        self._touch(root)
        with self._mutex:
            found = self._alive.get(root) or self._make(root)
            self._recent.pop(root, None)
            self._alive[root] = self._recent[root] = found
            if len(self._recent) > _WATCHED:
                list(self._recent.values())[-_WATCHED - 1].stop_watching()
            return found

    def trees_in_use(self) -> list[Digest]:
        with self._mutex:
            return [tree for each in list(self._alive.values()) for tree in each.trees_in_use()]

    def sweep(self) -> None:
        for workspace in list(self._recent.values()):
            workspace.sweep()

    def is_cold(self, root: Path) -> bool:
        return root not in self._recent

    def forget(self, root: Path) -> None:
        """Frees its scan cache, as soon as no call is using it."""
        with self._mutex:
            if workspace := self._recent.pop(root, None):
                workspace.stop_watching()

    def root_of(self, folder: str) -> Path:
        """The real path of a folder that can serve as a workspace."""

        def refuse(fault: str, hint: str = "Give the folder of your project.") -> ShadowError:
            return ShadowError(Code.BAD_WORKSPACE, f"The workspace {folder[:500]!r} {fault}.", hint)

        if not os.path.isabs(folder) or "\0" in folder:
            raise refuse("is not an absolute path")
        root = Path(os.path.realpath(folder))
        if not os.path.isdir(root):
            raise refuse("is not a folder" if os.path.exists(root) else "does not exist")
        if not os.access(root, os.R_OK | os.X_OK):
            raise refuse("cannot be read", "Check its permissions.")
        if any(map(is_git_name, root.parts)):
            raise refuse("lies inside a .git folder")
        for private in self.private:
            if private.is_relative_to(root):
                hint = "Open a project folder below it, or point SHADOWD_HOME somewhere else."
                raise refuse(f"contains shadowd's own state ({private})", hint)
            if root.is_relative_to(private):
                raise refuse("lies inside shadowd's own state")
        return root
