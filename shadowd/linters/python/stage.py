"""The half of the stage in which ruff and ty work. `layout.py` describes its folders."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from shadowd.entries import Content, Digest, Entry, Kind
from shadowd.lint.job import MAX_SOURCE_BYTES, Job
from shadowd.lint.linter import Linter
from shadowd.linters.python.config import CONFIG_FILES
from shadowd.linters.python.ignored_modules import IgnoredModules
from shadowd.linters.python.layout import Layout, link_neighbours
from shadowd.linters.python.ruff import DEFAULT_RULES
from shadowd.linters.python.shim_venv import build_shim_venv
from shadowd.paths import RelPath, ancestors, basename, suffix
from shadowd.project.python_source import PYTHON_SUFFIXES, as_utf8
from shadowd.store.store import Store
from shadowd.system import path_pattern, remove_tree
from shadowd.views.mirror import Mirror
from shadowd.workspace.scanner import Progress
from shadowd.workspace.workspace import Workspace


class PythonStage:
    def __init__(self, folder: Path, workspace: Workspace, store: Store) -> None:
        self.extras = IgnoredModules(workspace, store)
        self.layout: Layout | None = None
        self.links: dict[Path, Path] = {}
        """Through which its files are seen too."""
        self.folder = folder
        self._workspace = workspace.root
        self._store = store
        self._mirror: Mirror | None = None
        self._set_up_for: Layout | None = None
        self._python_links: dict[Path, Path] = {}

    def trees_in_use(self) -> list[Digest]:
        return [self.extras.tree, *([self._mirror.tree] if self._mirror else [])]

    def staged_trees(self, job: Job, linters: list[Linter]) -> tuple[Digest, Digest]:
        """The job's base and head, with the ignored files and those that linters need."""
        trees = self._store.trees
        extras = self.extras.files()

        def free(path: RelPath) -> bool:
            return not any(
                trees.find(tree, path) or any(trees.file(tree, above) for above in ancestors(path))
                for tree in (job.base, job.head)
            )

        shared: dict[RelPath, Entry] = {path: e for path, e in extras.items() if free(path)}

        def staged(tree: Digest) -> Digest:
            helpers = {
                path: self._store.blobs.store(Content(Kind.FILE, data))
                for linter in linters
                for path, data in linter.helper_files(tree).items()
            }
            return trees.update(tree, shared | helpers)

        return staged(job.base), staged(job.head)

    def show(self, tree: Digest, progress: Progress) -> None:
        layout = self.layout
        assert layout
        if self._mirror is None:
            remove_tree(self.folder)
            self._mirror = Mirror(layout.root, self._workspace, self._store, self._render)
        self._mirror.show(tree, progress)
        if self._set_up_for != layout:
            (self.folder / "ruff.toml").write_text(DEFAULT_RULES)
            link_neighbours(layout)
            shims = (build_shim_venv(layout, root) for root in layout.roots)
            self._python_links = {link: to for links in shims for link, to in links.items()}
            self._set_up_for = layout
        self.links.clear()
        self.links |= {layout.root / path: target for path, target in self._mirror.links.items()}
        self.links |= self._python_links

    def _render(self, path: RelPath, digest: Digest) -> Iterable[bytes]:
        blobs = self._store.blobs
        if blobs.size(digest) > MAX_SOURCE_BYTES:
            return ()
        if suffix(path) in PYTHON_SUFFIXES:
            return (as_utf8(blobs.read(digest)),)
        if basename(path) in CONFIG_FILES:  # an absolute path in it would lead to the real files
            assert self.layout
            real = os.fsencode(path_pattern(self._workspace))
            staged = os.fsencode(self.layout.root.as_posix())
            return (
                re.sub(rb"(?<=[\"'])%b(?=[/\\\"'])" % real, lambda _: staged, blobs.read(digest)),
            )
        return blobs.chunks(digest)
