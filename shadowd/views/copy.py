"""A view as a real folder, which works everywhere. It is reused by writing only the difference.

Ignored files are copied too, up to a size. A larger folder of build outputs starts empty, and any
other is shared: bound read-only, or linked where nothing can be mounted.
"""

import os
import stat
from pathlib import Path

from shadowd.entries import Entry, Kind
from shadowd.errors import Code, ShadowError
from shadowd.paths import (
    ROOT,
    RelPath,
    ancestors,
    basename,
    folders_above,
    is_within,
    is_within_any,
    parent,
)
from shadowd.store.store import Store
from shadowd.store.trees import EMPTY_TREE
from shadowd.system import at, lstat, read_link
from shadowd.views.carried import Carried, Statuses
from shadowd.views.ignored import (
    holds_dependencies,
    holds_outputs,
    is_link,
    is_python_environment,
    walk,
)
from shadowd.views.layer import Layer, Stamp
from shadowd.views.links import Redirection
from shadowd.views.readback import ReadBack, Reader
from shadowd.views.rules import Rules
from shadowd.views.view import Mounting, View, ViewContents, ViewKind
from shadowd.workspace.files import Signature, signature
from shadowd.workspace.surroundings import BYTECODE
from shadowd.workspace.workspace import Workspace

# In files and in bytes, for each ignored folder.
_COPIED_OUTPUTS = 20_000, 1 << 30
_COPIED_OTHERS = 2_000, 50 << 20
_MAX_NEWS = 20_000


class CopyView(View):
    kind = ViewKind.COPY

    def __init__(
        self, folder: Path, workspace: Workspace, store: Store, place: str, *, bound: bool
    ) -> None:
        """`place` is the workspace's path from the folder above its repository."""
        super().__init__(folder, workspace, store, bound=bound)
        self._root = folder / "copy" / place
        self._redirection = Redirection(workspace.root, self._root)
        self._statuses: dict[RelPath, Signature] = {}
        self._carried = Carried(workspace.root, self.link_target)
        self._saved = workspace.follow()
        self._unlike: set[RelPath] = set()
        """The files that have at some time differed from the workspace's."""
        self._large: set[RelPath] = set()
        self._shared: dict[RelPath, tuple[list[Path], object]] = {}
        """With the real folders that its links were made from, and their status."""
        self.news: list[RelPath] = []
        """Ignored files that have changed in it, for whoever cares to empty the list."""
        self._root.mkdir(parents=True)

    @property
    def written(self) -> Path:
        return self._root

    def foreign(self) -> list[RelPath]:
        return [*self._carried.tops, *self._shared]

    def source(self, path: RelPath) -> Path:
        """The folder from which an ignored path is shared."""
        return self._workspace.root

    def link_target(self, path: RelPath, target: str) -> str:
        return target if self.bound else self._redirection.target(path, target)

    def show(self, contents: ViewContents, repositories: list[RelPath]) -> Mounting:
        trees, layer = self._store.trees, Layer(self._root, self._store.blobs)
        first, changes = self.tree == EMPTY_TREE, list(trees.diff(self.tree, contents.tree))
        unlike = {change.path for change in trees.diff(contents.live, contents.tree)}
        self._unlike |= unlike | self._saved.paths | {c.path for c in changes if not first}
        for change in (change for change in changes if not change.new):
            self._statuses.pop(change.path, None)
            layer.remove(change.path)
            layer.prune(parent(change.path))
        # Links go last, as Windows needs to know what they lead to.
        for change in sorted(changes, key=lambda c: bool(c.new and c.new.kind is Kind.SYMLINK)):
            if change.new:
                self._write(layer, change.path, change.new)
        self.tree = contents.tree
        built, bytecode = self._surround(layer, contents)
        # Outputs that came from the user's build must not look newer than the shadow's sources.
        for path in self._unlike if built else ():
            if entry := trees.file(contents.tree, path):
                self._write(layer, path, entry)
        for path in self._unlike if bytecode else (c.path for c in changes if not first):
            layer.drop_bytecode(path)
        for path in repositories if self.bound else ():
            layer.make_folder(path)
        shared = (self._workspace.root / path for path in self._shared if self.bound)
        return Mounting(self._root, shared=tuple(path for path in shared if not path.is_symlink()))

    def _write(self, layer: Layer, path: RelPath, entry: Entry) -> None:
        if entry.kind is Kind.SYMLINK:
            layer.link(
                path, self.link_target(path, os.fsdecode(self._store.blobs.read(entry.digest)))
            )
        else:
            layer.write(path, entry, self._stamp_for(path, entry))
        self._statuses[path] = signature(lstat(at(self._root, path)))

    def _stamp_for(self, path: RelPath, entry: Entry) -> Stamp:
        return self._stamp(path, real_time=path not in self._unlike)

    def _surround(self, layer: Layer, contents: ViewContents) -> tuple[bool, bool]:
        """Whether it copied anything that may be a build's output, and any bytecode."""
        trees, copied = self._store.trees, set()
        tops = {
            top
            for top in contents.surroundings.paths.keys() - contents.absent
            if not any(trees.file(contents.tree, each) for each in (top, *ancestors(top)))
            and (basename(top) != BYTECODE or trees.find(contents.tree, parent(top)))
        }
        for top in self._carried.tops - tops:
            self.news += self._carried.sync(layer, top, {})
        shared: list[RelPath] = []
        for top in tops:
            if (listed := self._small(top, contents)) is None:
                shared += self._to_share(layer, top, contents)
            elif news := self._carried.sync(layer, top, listed):
                self.news = (self.news + news)[-_MAX_NEWS:]
                copied.add(basename(top) == BYTECODE)
        self._share(layer, shared)
        for path in contents.absent:
            layer.remove(path)
        return False in copied, True in copied

    def _small(self, top: RelPath, contents: ViewContents) -> Statuses | None:
        real = self._workspace.root / top
        if top in self._large or (not self.bound and is_python_environment(real)):
            return None
        files, size = _COPIED_OUTPUTS if holds_outputs(real) else _COPIED_OTHERS
        listed = {}
        for path, status in walk(self._workspace.root, top):
            files, size = files - 1, size - status.st_size
            if files < 0 or size < 0:
                self._large.add(top)
                return None
            absent = contents.absent and is_within_any(path, contents.absent)
            if not absent and not self._store.trees.file(contents.tree, path):
                listed[path] = status
        return listed

    def _to_share(self, layer: Layer, top: RelPath, contents: ViewContents) -> list[RelPath]:
        """A folder with something hidden or edited in it is shared part by part."""
        real = self._workspace.root / top
        taken = self._store.trees.file(contents.tree, top) or layer.is_blocked(top)
        is_output = holds_outputs(real) and not holds_dependencies(real)  # uv tags its own
        private = is_output or top in self._carried.tops
        if taken or top in contents.absent or (private and top in contents.surroundings.paths):
            return []
        inside = any(is_within(path, top) for path in contents.absent)
        if not inside and not self._store.trees.find(contents.tree, top):
            return [top]
        self._unshare(layer, top)
        layer.make_folder(top)
        parts = (RelPath(f"{top}/{name}") for name in os.listdir(real))
        return [found for part in parts for found in self._to_share(layer, part, contents)]

    def _unshare(self, layer: Layer, path: RelPath) -> None:
        if self._shared.pop(path, None) and not self._store.trees.find(self.tree, path):
            layer.remove(path)

    def _share(self, layer: Layer, wanted: list[RelPath]) -> None:
        for path in self._shared.keys() - wanted:
            self._unshare(layer, path)
        for path in wanted:
            real, (listed, status) = self.source(path) / path, self._shared.get(path, ([], None))
            if status == _folder_times(listed) and (layer.status(path) or not self.bound):
                continue
            layer.remove(path)
            listed = []
            if is_link(real):
                layer.link(path, self.link_target(path, read_link(real)))
            elif self.bound and real.is_dir():
                layer.make_folder(path)
            elif self.bound:
                layer.put(path, b"", self._stamp(path))
            elif holds_dependencies(real):
                listed = Redirection(self.source(path), self._root).link_packages(layer, path)
            else:
                layer.link(path, real)
            self._shared[path] = listed, _folder_times(listed)

    def changes(self, rules: Rules) -> ReadBack:
        layer = Layer(self._root, self._store.blobs)

        def untouched(path: RelPath, status: os.stat_result) -> bool:
            known = self._statuses.get(path) or self._carried.copies.get(path)
            return signature(status) == known or path in self._shared

        require_intact(self.folder, self._root)
        found = Reader(layer, self._store, self.tree, rules, True, untouched, self._restore).read()
        found.ignored += self._shared
        return found

    def read_back(self, rules: Rules) -> ReadBack:
        layer, found = Layer(self._root, self._store.blobs), self.changes(rules)
        self.tree = self._store.trees.update(self.tree, found.updates)
        for path in found.updates:
            self._statuses.pop(path, None)
            self._unlike.add(path)
            layer.drop_bytecode(path)
        self._statuses |= {path: signature(status) for path, status in found.statuses.items()}
        return found

    def wipe(self) -> None:
        """Removes what commands have left, so that it can serve another shadow."""
        layer = Layer(self._root, self._store.blobs)
        self._carried.forget_changed(layer)
        kept = {*self._statuses, *self._carried.copies}
        kept |= folders_above(kept)
        for path, status in walk(self._root, ROOT):
            if path and path not in kept:
                layer.remove(path)
            elif stat.S_ISDIR(status.st_mode):
                layer.is_folder(path)  # opens it up, if a command locked it
        self._shared.clear()
        self.installs.clear()

    def _restore(self, path: RelPath, target: str) -> str:
        if self.bound:
            return target
        return self._redirection.restore(path, target, self._store, self.tree)


def require_intact(folder: Path, root: Path) -> None:
    """Without a sandbox a command can remove its own view, or put a link in its place."""
    if not root.is_dir() or root.resolve() != folder.resolve() / root.relative_to(folder):
        message = "The command removed the folder that it ran in, so nothing was read back."
        raise ShadowError(Code.IO_ERROR, message, "The shadow is as it was.")


def _folder_times(folders: list[Path]) -> object:
    return [
        os.path.exists(folder) and lstat(os.path.realpath(folder)).st_ctime_ns for folder in folders
    ]
