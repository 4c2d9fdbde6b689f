"""A real folder that is made to show one tree after another, by writing only the difference."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from shadowd.entries import Digest, Entry, Kind
from shadowd.folders import open_folder
from shadowd.paths import RelPath, ancestors, basename, parent
from shadowd.store.store import Store
from shadowd.store.trees import EMPTY_TREE
from shadowd.workspace.scanner import Progress, no_progress

Render = Callable[[RelPath, Digest], Iterable[bytes]]
"""Gives the bytes to write for a stored file."""


class Mirror:
    """After an error the folder is in no known state, and must be thrown away."""

    def __init__(self, folder: Path, workspace: Path, store: Store, render: Render) -> None:
        self.folder = folder
        self.tree = EMPTY_TREE
        self.links: dict[RelPath, Path] = {}
        """The symlinks that it now holds, with the absolute paths they name."""
        self._workspace = workspace
        self._store = store
        self._render = render
        self._stamp = 0
        folder.mkdir(parents=True, exist_ok=True)

    def show(self, tree: Digest, progress: Progress = no_progress) -> None:
        changes = list(self._store.trees.diff(self.tree, tree))
        # ty takes a file with an unchanged mtime for unchanged, so no two writes share one.
        self._stamp = max(time.time_ns(), self._stamp + 1000)
        for change in changes:
            if change.old:
                self._remove(change.path, prune=change.new is None)
        for done, change in enumerate(changes):
            if change.new:
                self._write(change.path, change.new)
                progress("Staging files", done, len(changes))
        self.tree = tree

    def _remove(self, path: RelPath, *, prune: bool) -> None:
        self.links.pop(path, None)
        with open_folder(self.folder, parent(path)) as folder:
            os.unlink(basename(path), dir_fd=folder)
        # An empty folder would still import, as a namespace package.
        with contextlib.suppress(OSError):
            for above in ancestors(path) if prune else ():
                with open_folder(self.folder, parent(above)) as folder:
                    os.rmdir(basename(above), dir_fd=folder)

    def _write(self, path: RelPath, entry: Entry) -> None:
        with open_folder(self.folder, parent(path), create=True) as folder:
            if entry.kind is Kind.SYMLINK:
                self.links[path] = self._target(path, self._store.blobs.read(entry.digest))
                os.symlink(self.links[path], basename(path), dir_fd=folder)
                return
            mode = 0o700 if entry.kind is Kind.EXECUTABLE else 0o600
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            with open(os.open(basename(path), flags, mode, dir_fd=folder), "wb") as file:
                file.writelines(self._render(path, entry.digest))
                file.flush()
                os.utime(file.fileno(), ns=(self._stamp, self._stamp))

    def _target(self, path: RelPath, target: bytes) -> Path:
        """A link into the workspace stays inside the mirror; one that leaves it still arrives."""
        real = Path(os.path.normpath(self._workspace / parent(path) / os.fsdecode(target)))
        if real.is_relative_to(self._workspace):
            return self.folder / real.relative_to(self._workspace)
        return real
