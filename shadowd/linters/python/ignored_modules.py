"""Ignored files that the project's code imports, such as generated modules.

They are in no snapshot, so the stage shows them as they are now.
"""

import itertools
import os
from collections.abc import Iterator

from shadowd.entries import Digest, Entry, Kind
from shadowd.paths import RelPath, basename, join, suffix
from shadowd.project.python_source import PYTHON_SUFFIXES
from shadowd.store.store import Store
from shadowd.views.ignored import is_link
from shadowd.views.own_files import OwnFiles
from shadowd.workspace.ignore import is_tool_folder
from shadowd.workspace.scanner import Scanner
from shadowd.workspace.workspace import Workspace

_BUILD_OUTPUT = frozenset({"build", "dist", "target", "htmlcov", "_build"})
_MAX_NAMES_PER_FOLDER = 5000  # an ignored folder may be a data set


def own_modules(own: OwnFiles, store: Store) -> dict[RelPath, Entry]:
    """Those that a shadow's commands have generated."""
    paths = (path for path in own.others() if suffix(path) in PYTHON_SUFFIXES)
    files = {p: own.root / p for p in paths if _BUILD_OUTPUT.isdisjoint(p.split("/"))}
    plain = {path: file for path, file in files.items() if not is_link(file)}
    return {
        path: Entry(Kind.FILE, store.blobs.put(file.read_bytes())) for path, file in plain.items()
    }


class IgnoredModules:
    def __init__(self, workspace: Workspace, store: Store) -> None:
        self._workspace = workspace
        self._store = store
        self._scanner = Scanner(workspace.root, store, workspace.limits)
        self.paths: set[RelPath] | None = None
        """The files to show, from `find`."""

    @property
    def tree(self) -> Digest:
        return self._scanner.tree

    def find(self) -> set[RelPath]:
        paths: set[RelPath] = set()
        for path in self._workspace.ignored():
            below = itertools.islice(self._below(path), _MAX_NAMES_PER_FOLDER)
            paths |= {found for found in (path, *below) if suffix(found) in PYTHON_SUFFIXES}
        return paths

    def files(self) -> dict[RelPath, Entry]:
        tree, _ = self._scanner.scan(self.paths or set(), self._scanner.unchanged())
        return dict(self._store.trees.walk(tree))

    def _below(self, folder: RelPath) -> Iterator[RelPath]:
        real, name = self._workspace.root / folder, basename(folder)
        if not name.isidentifier() or name in _BUILD_OUTPUT or is_link(real):
            return
        try:
            names = [] if is_tool_folder(str(real)) else sorted(os.listdir(real))
        except OSError:
            return
        for inner in names:
            yield join(folder, inner)
            yield from self._below(join(folder, inner))
