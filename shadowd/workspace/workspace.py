"""One workspace: its snapshots, and its ignored files as they are now."""

import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from shadowd.entries import Digest, Entry
from shadowd.paths import ROOT, RelPath, ancestors, is_git_name
from shadowd.store.store import Store
from shadowd.workspace.files import capture, require_workspace, status_of
from shadowd.workspace.git import Git, GitFailed
from shadowd.workspace.listing import Lister
from shadowd.workspace.scanner import Progress, Scanner, no_progress


@dataclass(frozen=True, slots=True)
class Snapshot:
    tree: Digest
    branch: str
    commit: str
    warnings: tuple[str, ...]


class Workspace:
    def __init__(self, root: Path, store: Store, git: Git) -> None:
        self.root = root
        self.lock = threading.RLock()
        """Held while scanning and while promoting, so that no snapshot sees half a promotion."""
        self._store = store
        self._git = git
        self._lister = Lister(root, git)
        self._scanner = Scanner(root, store)
        self._nested: list[RelPath] = []

    @property
    def busy(self) -> bool:
        if free := self.lock.acquire(blocking=False):
            self.lock.release()
        return not free

    @property
    def last_tree(self) -> Digest:
        """The tree that the next snapshot is built on."""
        return self._scanner.tree

    def snapshot(self, progress: Progress = no_progress) -> Snapshot:
        with self.lock:
            require_workspace(self.root)
            listing = self._lister.start()
            try:
                unchanged = self._scanner.unchanged()  # while git lists
            finally:
                found = listing()
            paths, nested = set(found.paths), []
            waiting = self._repositories(paths, unchanged)
            while waiting:
                nested.append(waiting.pop())
                inner = self._lister.start(nested[-1])()
                fresh = set(inner.paths) - {nested[-1]}
                paths |= fresh
                found.warnings += inner.warnings
                waiting += self._repositories(fresh, unchanged)
            tree, warnings = self._scanner.scan(paths.difference(nested), unchanged, progress)
            self._nested = nested
            return Snapshot(tree, *self.checkout(), (*found.warnings, *warnings))

    def _repositories(self, paths: set[RelPath], unchanged: set[RelPath]) -> list[RelPath]:
        """The submodules and nested repositories in a listing, which git names but does not enter.

        A tracked file that has become a folder is none: git has listed what is in it.
        """
        folders = self._scanner.folders_among(paths - unchanged)
        entered = {above for path in paths for above in ancestors(path)} if folders else set()
        return [f for f in folders if f not in entered and not any(map(is_git_name, f.split("/")))]

    def checkout(self) -> tuple[str, str]:
        """As `Git.checkout`; both are empty outside git."""
        try:
            return self._git.checkout(self.root) if self._lister.in_git() else ("", "")
        except GitFailed:
            return "", ""

    def not_ignored(self, paths: Sequence[RelPath]) -> list[RelPath]:
        ignored = self._lister.which_ignored(paths)
        return [path for path in paths if path not in ignored]

    def ignored(self) -> list[RelPath]:
        """The ignored files, and the outermost folders that are wholly ignored."""
        return [path for folder in (ROOT, *self._nested) for path in self._lister.ignored(folder)]

    def ignored_file(self, path: RelPath) -> Entry | None:
        """Stores the file at a path, if there is one and it is ignored."""
        if not os.path.lexists(self.root / path) or status_of(self.root, path) is None:
            return None
        if not self._lister.which_ignored([path]):
            return None
        captured = capture(self.root, path, self._store.blobs)
        return captured[0] if captured else None
