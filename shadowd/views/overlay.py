"""A view as an overlayfs mount. From the top:

upper/      what commands write; between commands, only ignored files
own/        what the shadow has that the layers below do not, and whiteouts
the frozen layer, then the workspace
"""

import stat
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from shadowd.entries import Digest, Entry
from shadowd.paths import ROOT, RelPath, ancestors, parent
from shadowd.store.store import Store
from shadowd.system import remove_tree
from shadowd.views.frozen import Frozen, FrozenLayers
from shadowd.views.ignored import changed_since
from shadowd.views.layer import Layer, Stamp, bytecode_of
from shadowd.views.readback import ReadBack, Reader
from shadowd.views.rules import Rules
from shadowd.views.view import Mounting, View, ViewContents, ViewKind
from shadowd.workspace.workspace import Workspace

_TICK = 20 * 10**6  # file times may lag the clock by this much

_WHITEOUT, _MOUNT_POINT = "whiteout", "mount point"
_Item = tuple[Entry, Stamp] | str


class OverlayView(View):
    kind = ViewKind.OVERLAY

    def __init__(
        self, folder: Path, workspace: Workspace, store: Store, layers: FrozenLayers
    ) -> None:
        super().__init__(folder, workspace, store, bound=True)
        self._layers = layers
        self._frozen: Frozen | None = None
        self._stamps: dict[RelPath, Stamp] = {}
        """The files with a time of their own. One stays here, as its time must never go back."""
        self._placed: dict[RelPath, _Item] = {}
        self._shown_at = 0
        for name in ("upper", "own", "mount"):
            (folder / name).mkdir(parents=True)

    @property
    def written(self) -> Path:
        return self.folder / "upper"

    def show(self, contents: ViewContents, repositories: list[RelPath]) -> Mounting:
        frozen = self._frozen = self._layers.take(contents)
        trees, upper = self._store.trees, Layer(self.written, self._store.blobs)
        edited = [c.path for c in trees.diff(self.tree, contents.tree)] if self._shown_at else []
        unlike = {change.path for change in trees.diff(frozen.tree, contents.tree)}
        unlike |= frozen.behind.paths
        # A build of the user's shows through, and must not look newer than the shadow's sources.
        root, since = self._workspace.root, self._shown_at - _TICK
        if self._stamps and changed_since(root, contents.surroundings.others, since):
            self._stamps = {path: self._stamp(path) for path in self._stamps}
        for path in {*edited, *(unlike - self._stamps.keys())}:
            self._stamps[path] = self._stamp(path)
        for path in edited:
            self._uncover(upper, path, contents.tree)
        for path in contents.absent:
            upper.remove(path)

        entries = ((path, trees.file(contents.tree, path)) for path in self._stamps)
        files: dict[RelPath, _Item] = {p: (e, self._stamps[p]) for p, e in entries if e}
        self._stamps = {path: self._stamps[path] for path in files}
        gone = {*(unlike - files.keys()), *contents.absent}
        gone |= {pyc for p in files for at in (frozen.folder, root) for pyc in bytecode_of(at, p)}
        whiteouts = dict.fromkeys(self._whiteouts(gone, contents, frozen), _WHITEOUT)
        self._place(whiteouts | files | dict.fromkeys(repositories, _MOUNT_POINT))
        self.tree, self._shown_at = contents.tree, time.time_ns()

        remove_tree(work := self.folder / "work")  # a volatile mount leaves a mark there
        work.mkdir()
        mount = self.folder / "mount"
        return Mounting(
            mount, (mount, work, self.written, self.folder / "own", frozen.folder, root)
        )

    def _uncover(self, upper: Layer, path: RelPath, tree: Digest) -> None:
        """What a command left in the upper layer must not hide an edit."""
        if self._store.trees.file(tree, path):
            for above in ancestors(path):
                upper.set_opaque(above, False)
                if not upper.is_folder(above):
                    upper.remove(above)
        upper.remove(path)
        upper.drop_bytecode(path)
        if not self._store.trees.find(tree, parent(path)):
            upper.prune(parent(path))

    def _whiteouts(
        self, gone: Iterable[RelPath], contents: ViewContents, frozen: Frozen
    ) -> Iterator[RelPath]:
        trees, below = self._store.trees, Layer(frozen.folder, self._store.blobs)
        surroundings = contents.surroundings
        for path in gone:
            line = [path, *ancestors(path)]
            if not trees.is_free(path, contents.tree):
                continue
            if not any(each in surroundings.paths for each in line):
                # A folder goes with its last file, unless it holds something ignored.
                line = [each for each in line if each not in surroundings.holders]
                line = [each for each in line if not trees.find(contents.tree, each)] or [path]
                path = line[-1]
            # A whiteout with nothing under it can show up in a listing.
            holder = next(filter(below.is_folder, ancestors(path)), ROOT)
            if below.status(path) or holder in frozen.holders:
                yield path

    def _place(self, wanted: dict[RelPath, _Item]) -> None:
        own = Layer(self.folder / "own", self._store.blobs)
        wanted = {
            path: item
            for path, item in wanted.items()
            if not any(above in wanted for above in ancestors(path))
        }
        for path in self._placed.keys() - wanted.keys():
            own.remove(path)
            own.prune(parent(path))
        for path, item in wanted.items():
            if self._placed.get(path) == item and own.status(path):
                continue
            if isinstance(item, tuple):
                own.write(path, *item)
            elif item == _WHITEOUT:
                own.white_out(path)
            else:
                own.make_folder(path)
        self._placed = wanted

    def changes(self, rules: Rules) -> ReadBack:
        upper = Layer(self.written, self._store.blobs)
        return Reader(upper, self._store, self.tree, rules, whole=False).read()

    def read_back(self, rules: Rules) -> ReadBack:
        upper, found = Layer(self.written, self._store.blobs), self.changes(rules)
        self.tree = self._store.trees.update(self.tree, found.updates)
        for path, status in found.statuses.items():
            if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                self._stamps[path] = Stamp(status.st_mtime_ns, status.st_mode)
            upper.remove(path)
            upper.drop_bytecode(path)
        for folder in found.folders:
            upper.set_opaque(folder, False)
        return found

    def release(self) -> None:
        if self._frozen:
            self._layers.give_back(self._frozen)
        self._frozen = None
