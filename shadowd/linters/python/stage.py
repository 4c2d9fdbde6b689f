"""The stage in which ruff and ty work. `layout.py` describes its folders."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

from shadowd.entries import Content, Digest, Kind
from shadowd.lint.job import Job
from shadowd.lint.linter import Linter
from shadowd.lint.place import Place
from shadowd.lint.stage import Refreshed, Stage
from shadowd.linters.python.config import CONFIG_FILES
from shadowd.linters.python.ignored_modules import IgnoredModules, own_modules
from shadowd.linters.python.layout import Layout, link_neighbours, stage_name
from shadowd.linters.python.shim_venv import build_shim_venv
from shadowd.paths import RelPath, basename, suffix
from shadowd.project.python_source import PYTHON_SUFFIXES, as_utf8
from shadowd.project.sources import MAX_SOURCE_BYTES
from shadowd.sandbox.base import Access, Mount
from shadowd.system import path_pattern, remove_tree
from shadowd.views.mirror import Mirror
from shadowd.workspace.scanner import Progress

if TYPE_CHECKING:
    from shadowd.linters.python.server import PythonServer

# ruff's own defaults fault correct code for its style. Syntax too new for the project is left to
# ty, which knows its Python version.
_DEFAULT_RULES = 'target-version = "py314"\nlint.select = ["F"]\n'
# Neither linter reads such a file, and they are most of some projects.
_DATA = re.compile(r"\.(po|mo|html|css|[jt]sx?|json|xml|txt|rst|md|csv|svg|png|jpe?g|gif|woff2?)$")


def _ours(linter: Linter) -> "PythonServer":
    return cast("PythonServer", linter)


class PythonStage(Stage):
    def __post_init__(self) -> None:
        self.folder = self.folder.with_name(stage_name(self.host))
        self._ignored = IgnoredModules(self._workspace, self._store)
        self._layout: Layout | None = None
        self._links: dict[Path, Path] = {}
        """Through which its files are seen too."""
        self._mirror: Mirror | None = None
        self._set_up_for: Layout | None = None
        self._python_links: dict[Path, Path] = {}
        self._just_listed = False

    def trees_in_use(self) -> list[Digest]:
        return [self._ignored.tree, *([self._mirror.tree] if self._mirror else [])]

    def place(self, linter: Linter) -> Place:
        layout, access = _ours(linter).layout, None
        if linter.tool.supplied and self.host.confines:
            pythons = filter(None, map(layout.python_for, layout.roots))
            needed = [layout.top, *(site for python in pythons for site in python.site_folders)]
            mounts = [Mount(own.root, own.root)] if (own := self.host.own) else []
            access = Access(
                layout.folder, layout.folder, mounts, secret=self.host.secret, needed=needed
            )
        return Place(layout.workspace, layout.root, self.host, self._cache, access, self._links)

    def is_stale(self) -> bool:
        """Listing ignored files again can take as long as a small lint, and rarely finds news."""
        if self._just_listed:
            return False
        known, self._ignored.paths = self._ignored.paths, self._ignored.find()
        return known != self._ignored.paths

    def refresh(self, job: Job, linters: Sequence[Linter]) -> Refreshed:
        """The trees get the ignored modules, and the files that linters need."""
        self._layout, self._just_listed = _ours(linters[0]).layout, self._ignored.paths is None
        self.installed = self._layout.python, self._layout.packages
        if self._just_listed:
            self._ignored.paths = self._ignored.find()
        trees, extras = self._store.trees, self._ignored.files()
        if own := self.host.own:
            extras = {path: entry for path, entry in extras.items() if not own.has(path)}
            extras |= own_modules(own, self._store)
        shared = {path: e for path, e in extras.items() if trees.is_free(path, job.base, job.head)}

        def staged(tree: Digest) -> Digest:
            helpers = {
                path: self._store.blobs.store(Content(Kind.FILE, data))
                for linter in linters
                for path, data in _ours(linter).helper_files(tree).items()
            }
            return trees.update(tree, shared | helpers)

        return Refreshed((staged(job.base), staged(job.head)))

    def show(self, tree: Digest, progress: Progress) -> None:
        layout = self._layout
        assert layout
        if self._mirror is None:
            remove_tree(self.folder)
            real = self._workspace.root
            self._mirror = Mirror(layout.root, real, self._store, self._render, _DATA)
        self._mirror.show(tree, progress)
        if self._set_up_for != layout:
            (self.folder / "ruff.toml").write_text(_DEFAULT_RULES)
            link_neighbours(layout)
            shims = (build_shim_venv(layout, root) for root in layout.roots)
            self._python_links = {link: to for links in shims for link, to in links.items()}
            self._set_up_for = layout
        self._links.clear()
        self._links |= {layout.root / path: target for path, target in self._mirror.links.items()}
        self._links |= self._python_links

    def _render(self, path: RelPath, digest: Digest) -> Iterable[bytes]:
        blobs = self._store.blobs
        if blobs.size(digest) > MAX_SOURCE_BYTES:
            return ()
        if suffix(path) in PYTHON_SUFFIXES:
            return (as_utf8(blobs.read(digest)),)
        if basename(path) in CONFIG_FILES:  # an absolute path in it would lead to the real files
            assert self._layout
            real = os.fsencode(path_pattern(self._workspace.root))
            staged = os.fsencode(self._layout.root.as_posix())
            return (
                re.sub(rb"(?<=[\"'])%b(?=[/\\\"'])" % real, lambda _: staged, blobs.read(digest)),
            )
        return blobs.chunks(digest)
