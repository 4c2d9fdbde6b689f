"""The views of open shadows. Each is leased to one command at a time."""

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from shadowd.entries import Digest
from shadowd.paths import RelPath
from shadowd.store.shadows import State
from shadowd.store.store import Store
from shadowd.system import remove_tree
from shadowd.views.copy import CopyView
from shadowd.views.frozen import FrozenLayers
from shadowd.views.gitdirs import GitFolders, shared_owner
from shadowd.views.leases import leased_trees
from shadowd.views.overlay import OverlayView
from shadowd.views.own_files import OwnCopy, OwnFiles
from shadowd.views.view import View, ViewKind
from shadowd.workspace.git import Git
from shadowd.workspace.workspace import Workspace


@dataclass(slots=True)
class ViewSet:
    """What one shadow's commands leave for the next."""

    folder: Path
    workspace: Path
    git: GitFolders
    own: OwnCopy
    views: list[View] = field(default_factory=list)
    """The first one that is free serves, as its caches are likely the warmest."""
    leased: set[View] = field(default_factory=set)

    @property
    def cache(self) -> Path:
        return self.folder / "cache"


class UnrecordedWork(NamedTuple):
    """A command's work that could not be read back. Its view stays while its shadow does."""

    shadow_id: str
    folder: Path
    written: Path
    why: str


class Views:
    def __init__(self, store: Store, git: Git, is_cold: Callable[[Path], bool]) -> None:
        self.folder = store.folder / "views"
        self._store = store
        self._git = git
        self._mutex = threading.Lock()
        self._view_sets: dict[str, ViewSet] = {}
        self._layers: dict[Path, tuple[Path, FrozenLayers]] = {}
        self._is_cold = is_cold
        self._spare: dict[Path, CopyView] = {}
        """A closed shadow's, since making a copy costs as much as a checkout."""
        self._unrecorded: set[UnrecordedWork] = set()

    def lease(
        self, shadow_id: str, workspace: Workspace, kind: ViewKind, *, bound: bool
    ) -> tuple[ViewSet, View]:
        if kind is ViewKind.COPY and shadow_id not in self._view_sets:
            self.evict()  # a shadow that was just closed may leave its copy to this one
        with self._mutex:
            if shadow_id not in self._view_sets:
                folder = self.folder / secrets.token_hex(4)
                git = GitFolders(folder / "git", self._git, self._store)
                (folder / "cache").mkdir(parents=True)
                own = OwnCopy(folder / "own", self._store.blobs)
                self._view_sets[shadow_id] = ViewSet(folder, workspace.root, git, own)
            view_set = self._view_sets[shadow_id]
            free = (v for v in view_set.views if v not in view_set.leased)
            view = next((v for v in free if (v.kind, v.bound) == (kind, bound)), None)
            view = view or self._make(workspace, kind, bound=bound)
            view_set.views += [] if view in view_set.views else [view]
            view_set.leased.add(view)
            return view_set, view

    def _make(self, workspace: Workspace, kind: ViewKind, *, bound: bool) -> View:
        folder, root = self.folder / secrets.token_hex(4), workspace.root
        if kind is ViewKind.COPY:
            if root in self._spare and self._spare[root].bound == bound:
                return self._spare.pop(root)
            top = min([root, *(repository.top for repository in workspace.repositories())])
            place = root.relative_to(top.parent).as_posix()
            return CopyView(folder, workspace, self._store, place, bound=bound)
        if root not in self._layers:
            shared = self.folder / secrets.token_hex(4)
            self._layers[root] = shared, FrozenLayers(shared, workspace, self._store)
        return OverlayView(folder, workspace, self._store, self._layers[root][1])

    def release(self, view_set: ViewSet, view: View, *, sound: bool, keep: bool = False) -> None:
        """One that is not sound serves no more. With `keep`, its folder stays all the same."""
        view.release()
        if not sound and not keep:
            remove_tree(view.folder)
        with self._mutex:
            view_set.leased.discard(view)
            if not sound:
                view_set.views.remove(view)

    def of(self, owner: str) -> list[View]:
        with self._mutex:
            return list(self._view_sets[owner].views) if owner in self._view_sets else []

    def leftovers(self, owner: str) -> dict[RelPath, int]:
        return {p: time for view in self.of(owner) for p, time in list(view.leftovers.items())}

    def own_files(self, owner: str, workspace: Workspace) -> OwnFiles | None:
        found = self._view_sets.get(owner)
        return found.own.update(workspace, self.of(owner)) if found else None

    def keep_unrecorded(self, work: UnrecordedWork) -> None:
        with self._mutex:
            self._unrecorded.add(work)

    def unrecorded(self) -> list[UnrecordedWork]:
        with self._mutex:
            return sorted(self._unrecorded)

    def evict(self) -> None:
        """Removes idle workspaces' layers, and the views of closed shadows."""
        records = self._store.shadows
        for work in (work for work in self.unrecorded() if not records.get(work.shadow_id)):
            remove_tree(work.folder)
            with self._mutex:
                self._unrecorded.discard(work)
        owners = {
            key: records.get(key)
            for key, each in list(self._view_sets.items())
            if key != shared_owner(each.workspace) or self._is_cold(each.workspace)
        }
        closed = {
            key for key, found in owners.items() if not found or found.state is not State.OPEN
        }
        with self._mutex:
            gone = [k for k, found in self._view_sets.items() if k in closed and not found.leased]
            left = [self._view_sets.pop(shadow_id) for shadow_id in gone]
            folders = [view_set.folder for view_set in left]
            in_use = {view_set.workspace for view_set in self._view_sets.values()}
            for root in filter(self._is_cold, {*self._layers, *self._spare} - in_use):
                folders += [self._spare.pop(root).folder] if root in self._spare else []
                folders += [self._layers.pop(root)[0]] if root in self._layers else []
        folders += (v.folder for s in left for v in s.views if not self._keep(s.workspace, v))
        for folder in folders:
            remove_tree(folder)

    def workspaces(self) -> set[Path]:
        with self._mutex:
            return {*self._layers, *self._spare, *(s.workspace for s in self._view_sets.values())}

    def drop_idle(self, workspace: Path) -> bool:
        """Removes the views in which nothing runs, with their ignored files. Whether any went."""
        folders: list[Path] = []
        with self._mutex:
            own = [s for s in self._view_sets.values() if s.workspace == workspace]
            for view_set in (each for each in own if each.views and not each.leased):
                folders += (view.folder for view in view_set.views)
                view_set.views.clear()
                view_set.cache.rename(old := self.folder / secrets.token_hex(4))
                view_set.cache.mkdir()
                folders += old, view_set.own.folder
                view_set.own = OwnCopy(view_set.folder / secrets.token_hex(4), self._store.blobs)
            folders += [self._spare.pop(workspace).folder] if workspace in self._spare else []
            if workspace in self._layers and not any(view_set.leased for view_set in own):
                folders.append(self._layers.pop(workspace)[0])
        for folder in folders:
            remove_tree(folder)
        return bool(folders)

    def _keep(self, workspace: Path, view: View) -> bool:
        if not isinstance(view, CopyView) or workspace in self._spare:
            return False
        try:
            view.wipe()
        except OSError:
            return False
        with self._mutex:
            return self._spare.setdefault(workspace, view) is view

    def folders(self, workspace: Path) -> list[Path]:
        with self._mutex:
            view_set = [s for s in self._view_sets.values() if s.workspace == workspace]
            own = [*(s.folder for s in view_set), *(v.folder for s in view_set for v in s.views)]
            own += [self._spare[workspace].folder] if workspace in self._spare else []
            return [*own, *([self._layers[workspace][0]] if workspace in self._layers else [])]

    def trees_in_use(self) -> list[Digest]:
        with self._mutex:
            views = (view for view_set in self._view_sets.values() for view in view_set.views)
            frozen = (layer for _, layers in self._layers.values() for layer in layers.layers)
            spare = (view.tree for view in self._spare.values())
            held = [*(view.tree for view in views), *(layer.tree for layer in frozen), *spare]
        return [*held, *leased_trees(self.folder)]
