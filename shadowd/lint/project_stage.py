"""The usual stage, for linters that need the project's dependencies too.

It is a copy view. Where the sandbox can mount, it is seen at the workspace's own path, so that
links between packages and editable installs lead to the staged files.
"""

import os
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from shadowd.entries import Digest, Entry
from shadowd.lint.job import Job
from shadowd.lint.linter import Linter
from shadowd.lint.place import Place
from shadowd.lint.stage import Refreshed, Stage
from shadowd.paths import ROOT, RelPath, relative, suffix
from shadowd.project.python_source import PYTHON_SUFFIXES
from shadowd.sandbox.base import Access, Mount
from shadowd.store.trees import EMPTY_TREE
from shadowd.views.carried import Statuses
from shadowd.views.copy import CopyView
from shadowd.views.ignored import CACHES, holds_dependencies, install_stamp
from shadowd.views.layer import Layer, Stamp
from shadowd.views.own_files import OwnFiles
from shadowd.views.rules import Rules
from shadowd.views.view import ViewContents
from shadowd.workspace.scanner import Progress
from shadowd.workspace.surroundings import Surroundings


class _View(CopyView):
    own: OwnFiles | None = None

    def source(self, path: RelPath) -> Path:
        return self.own.root if self.own and path in self.own.tops else self._workspace.root

    def _small(self, top: RelPath, contents: ViewContents) -> Statuses | None:
        return None if self.own and top in self.own.tops else super()._small(top, contents)

    def _to_share(self, layer: Layer, top: RelPath, contents: ViewContents) -> list[RelPath]:
        is_own = self.own and top in self.own.tops
        return [top] if is_own else super()._to_share(layer, top, contents)

    def _stamp_for(self, path: RelPath, entry: Entry) -> Stamp:
        """The linters' caches outlast the stage, so no file may look as old as they are."""
        if suffix(path) in PYTHON_SUFFIXES:  # mypy goes by size and whole seconds
            return Stamp(int.from_bytes(entry.digest[:4]) // 4 * 10**9)
        return Stamp(time.time_ns())


class ProjectStage(Stage):
    def __post_init__(self) -> None:
        root, bound = self._workspace.root, self.host.mounts
        self.view = _View(self.folder, self._workspace, self._store, root.name, bound=bound)
        self.view.own = self.host.own
        self._place = Place(root, root if bound else self.view.written, self.host, self._cache)
        self._contents: ViewContents | None = None

    def place(self, linter: Linter) -> Place:
        return self._place

    def trees_in_use(self) -> list[Digest]:
        return [self.view.tree]

    def refresh(self, job: Job, linters: Sequence[Linter]) -> Refreshed:
        workspace, root = self._workspace, self._workspace.root
        self._place.cache_folder.mkdir(parents=True, exist_ok=True)
        os.utime(self._place.cache_folder)
        with workspace.lock:
            live, found = workspace.snapshot().tree, workspace.surroundings()
        paths = {path: kind for path, kind in found.paths.items() if not _is_cache(root / path)}
        paths |= (
            {top: (own.root / top).is_dir() for top in own.tops} if (own := self.host.own) else {}
        )
        for path in (path for outputs in job.rebuilt.values() for path in outputs):
            paths.pop(path, None)
        dependencies = [path for path in paths if holds_dependencies(root / path)]
        others = {path: kind for path, kind in paths.items() if path not in dependencies}
        hidden = frozenset(workspace.hidden().on_disk(others))
        self._contents = ViewContents(self.view.tree, live, Surroundings({ROOT: paths}), hidden)
        if self._place.access or self.view.tree != EMPTY_TREE:
            self._show(self.view.tree)
        stamps = [install_stamp(root / path) for path in sorted(dependencies)]
        installed, self.installed = self.installed, (stamps, sorted(hidden))
        news, self.view.news = self.view.news, []
        reinstalled = installed != self.installed
        return Refreshed(job.shown, lambda it: reinstalled or any(map(it.is_outdated_by, news)))

    def show(self, tree: Digest, progress: Progress) -> None:
        progress("Staging files", 0, 0)
        hidden = self._workspace.hidden().files(tree)
        self._show(self._store.trees.update(tree, dict.fromkeys(hidden)))

    def _show(self, tree: Digest) -> None:
        assert self._contents
        place, view = self._place, self.view
        if place.written:  # showing a tree then takes back what a linter changed
            view.read_back(Rules(self._workspace, view.tree, self._store))
            place.written = False
        first = view.tree == EMPTY_TREE
        with self._workspace.lock:
            mounting = view.show(replace(self._contents, tree=tree), [])
        view.news = [] if first else view.news
        if self.host.confines:
            links = (place.workspace / path for path in self._contents.surroundings.paths)
            needed = [link.resolve() for link in links if holds_dependencies(link)]
            needed += _enclosing(place.workspace)
            tops = (RelPath(relative(path, place.workspace)) for path in mounting.shared)
            # A linter may write into the copy of the shadow's outputs, as into the stage.
            sources = ((place.workspace / top, view.source(top) / top) for top in tops)
            shared = [
                Mount(at, real, at != real and not holds_dependencies(real)) for at, real in sources
            ]
            hidden = (*self._workspace.hidden().files(self._contents.live), *self._contents.absent)
            shared += [Mount(o.root, o.root) for o in [self.host.own] if o and not view.bound]
            access = Access(place.workspace, mounting.root, shared, (), self.host.secret, needed)
            place.access = replace(access, hidden=[place.workspace / path for path in hidden])


def _is_cache(path: Path) -> bool:
    tagged = path.name in CACHES or os.access(path / "CACHEDIR.TAG", os.F_OK)
    return tagged and not holds_dependencies(path)


def _enclosing(workspace: Path) -> list[Path]:
    """A project above the workspace, which may hold its config and dependencies."""
    return [up for up in workspace.parents if os.path.lexists(up / ".git")][:1]
