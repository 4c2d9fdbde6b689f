"""The lower layer of overlays: a copy of a snapshot, with the real times.

The workspace itself cannot serve, since a mount shows a mix of old and new once the user saves.
Folders that hold nothing ignored are opaque, so that it shows through only where it must.
"""

import contextlib
import os
import secrets
import threading
from pathlib import Path

from shadowd.paths import ROOT, RelPath, folders_above, parent
from shadowd.store.store import Store
from shadowd.store.trees import EMPTY_TREE
from shadowd.system import remove_tree
from shadowd.views.carried import Carried
from shadowd.views.ignored import walk
from shadowd.views.layer import Layer, Stamp
from shadowd.views.view import ViewContents
from shadowd.workspace.workspace import Workspace

_MAX_BEHIND = 500


class Frozen:
    def __init__(self, folder: Path, workspace: Workspace, store: Store) -> None:
        self.folder = folder
        self.tree = EMPTY_TREE
        self.holders: set[RelPath] = {ROOT}
        """The folders that are not opaque."""
        self.behind = workspace.follow()
        self.users = 0
        self._workspace = workspace
        self._store = store
        self._bytecode = Carried(workspace.root, lambda _, target: target)
        self._bytecode_times: dict[RelPath, int] = {}
        folder.mkdir(parents=True)

    def catch_up(self, contents: ViewContents) -> None:
        layer, trees = Layer(self.folder, self._store.blobs), self._store.trees
        paths = self.behind.paths | {change.path for change in trees.diff(self.tree, contents.live)}
        entries = {path: trees.file(contents.live, path) for path in sorted(paths)}
        for path in (path for path, entry in entries.items() if not entry):
            layer.remove(path)
            layer.prune(parent(path))
        for path, entry in entries.items():
            if entry and (status := self._workspace.status(path)):
                layer.write(path, entry, Stamp(status[1], status[4]))
        holders = contents.surroundings.holders
        for folder in folders_above(paths) | (holders ^ self.holders):
            layer.set_opaque(folder, folder not in holders)
        self._copy_bytecode(layer, contents.surroundings.bytecode)
        self.tree, self.holders = contents.live, holders
        self.behind.paths.clear()

    def _copy_bytecode(self, layer: Layer, folders: list[RelPath]) -> None:
        """Python replaces these files, so their folder's time tells of every change."""
        root, times = self._workspace.root, {}
        for folder in folders:
            with contextlib.suppress(OSError):
                times[folder] = os.lstat(f"{root}/{folder}").st_ctime_ns
        for folder, _ in dict(times.items() ^ self._bytecode_times.items()).items():
            self._bytecode.sync(layer, folder, dict(walk(root, folder)) if folder in times else {})
        self._bytecode_times = times


class FrozenLayers:
    """One workspace's. A layer is shared by its shadows, and never changes while it is mounted."""

    def __init__(self, folder: Path, workspace: Workspace, store: Store) -> None:
        self.layers: list[Frozen] = []
        self._folder = folder
        self._workspace = workspace
        self._store = store
        self._mutex = threading.Lock()

    def take(self, contents: ViewContents) -> Frozen:
        """Hold the workspace's lock."""
        with self._mutex:
            free = [layer for layer in self.layers if not layer.users]
            close_enough = [
                layer
                for layer in self.layers
                if layer.holders == contents.surroundings.holders
                and len(layer.behind.paths) <= _MAX_BEHIND
            ]
            if not free and not close_enough:
                free = [Frozen(self._folder / secrets.token_hex(4), self._workspace, self._store)]
                self.layers += free
            chosen = (free or close_enough)[-1]
            chosen.users += 1
        try:
            if free:
                chosen.catch_up(contents)
        except BaseException:
            self._drop(chosen)
            raise
        for surplus in free[:-1]:
            self._drop(surplus)
        return chosen

    def give_back(self, layer: Frozen) -> None:
        with self._mutex:
            layer.users -= 1

    def _drop(self, layer: Frozen) -> None:
        with self._mutex:
            self.layers.remove(layer)
        remove_tree(layer.folder)
