"""A real folder that is made to show one tree after another, by writing only the difference."""

import contextlib
import os
import re
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from shadowd import system
from shadowd.entries import Digest, Entry, Kind
from shadowd.paths import RelPath, basename, folders_above, parent
from shadowd.store.store import Store
from shadowd.store.trees import EMPTY_TREE
from shadowd.workspace.scanner import Progress, no_progress

Render = Callable[[RelPath, Digest], Iterable[bytes]]
"""Gives the bytes to write for a stored file."""


class Mirror:
    """After an error the folder is in no known state, and must be thrown away."""

    def __init__(
        self, folder: Path, workspace: Path, store: Store, render: Render, unwanted: re.Pattern[str]
    ) -> None:
        """Of a plain file whose path matches `unwanted`, only the folder is made."""
        self.folder = folder
        self.tree = EMPTY_TREE
        self.links: dict[RelPath, Path] = {}
        """The symlinks that it now holds, with the absolute paths they name."""
        self._workspace = workspace
        self._store = store
        self._render, self._unwanted = render, unwanted
        self._stamp = 0
        self._copies: set[RelPath] = set()
        """The links for which a copy stands in, which is made again each time."""
        folder.mkdir(parents=True, exist_ok=True)

    def show(self, tree: Digest, progress: Progress = no_progress) -> None:
        changes = list(self._store.trees.diff(self.tree, tree))
        # ty takes a file with an unchanged mtime for unchanged, so no two writes share one.
        self._stamp = max(time.time_ns(), self._stamp + 1000)
        for path in self._copies:
            system.remove_tree(self.folder / path)
        for change in changes:
            if change.old and self._holds(change.path, change.old):
                self._remove(change.path)
        for above in sorted(folders_above(c.path for c in changes if not c.new))[::-1]:
            self._prune(above, tree)
        for folder in {parent(change.path) for change in changes if change.new}:
            with system.open_folder(self.folder, folder, create=True):
                pass
        links, self._copies = self._copies & self.links.keys(), set()
        for done, change in enumerate(changes):
            if change.new and change.new.kind is Kind.SYMLINK:
                target = self._store.blobs.read(change.new.digest)
                self.links[change.path] = self._target(change.path, target)
                links.add(change.path)
            elif change.new and self._holds(change.path, change.new):
                self._write(change.path, change.new)
                progress("Staging files", done, len(changes))
        self._copies = {
            path
            for path in links
            if not system.link(system.at(self.folder, path), self.links[path])
        }
        self.tree = tree

    def _holds(self, path: RelPath, entry: Entry) -> bool:
        return entry.kind is not Kind.FILE or not self._unwanted.search(path)

    def _remove(self, path: RelPath) -> None:
        self.links.pop(path, None)
        if path not in self._copies:
            system.remove(system.at(self.folder, path))

    def _prune(self, path: RelPath, tree: Digest) -> None:
        """An empty folder would still import, as a namespace package."""
        entry = self._store.trees.find(tree, path)
        if not entry or entry.kind is not Kind.FOLDER:
            with contextlib.suppress(OSError), system.open_folder(self.folder, parent(path)) as up:
                up.remove_folder(basename(path))

    def _write(self, path: RelPath, entry: Entry) -> None:
        with open(system.at(self.folder, path), "xb") as file:
            file.writelines(self._render(path, entry.digest))
            system.stamp(file, 0o700 if entry.kind is Kind.EXECUTABLE else 0o600, self._stamp)

    def _target(self, path: RelPath, target: bytes) -> Path:
        """A link into the workspace stays inside the mirror; one that leaves it still arrives."""
        real = Path(os.path.normpath(self._workspace / parent(path) / os.fsdecode(target)))
        if real.is_relative_to(self._workspace):
            return self.folder / real.relative_to(self._workspace)
        return real
