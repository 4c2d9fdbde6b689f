"""A workspace's stage: the private copy that its warm linters are rooted in."""

import asyncio
import contextlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

from shadowd.entries import Content, Digest, Entry, Kind
from shadowd.folders import remove_tree
from shadowd.lint.extras import Extras
from shadowd.lint.job import MAX_SOURCE_BYTES, Job
from shadowd.lint.layout import Layout, link_neighbours, plan_layout
from shadowd.lint.linters import LINTERS
from shadowd.lint.python.config import CONFIG_FILES
from shadowd.lint.python.environment import find_environment
from shadowd.lint.python.ruff import DEFAULT_RULES
from shadowd.lint.python.source import PYTHON_SUFFIXES, as_utf8
from shadowd.lint.python.standin import build_standin
from shadowd.lint.session import Session
from shadowd.paths import RelPath, ancestors, basename, suffix
from shadowd.store.store import Store
from shadowd.views.mirror import Mirror
from shadowd.workspace.scanner import Progress
from shadowd.workspace.workspace import Workspace


class Stage:
    """Shadows take turns on it: hold `lock` for every call."""

    def __init__(self, folder: Path, workspace: Workspace, store: Store) -> None:
        self.lock = asyncio.Lock()
        self.extras = Extras(workspace, store)
        self.sessions: list[Session] = []
        self.layout: Layout | None = None
        self.folder = folder
        self._workspace = workspace.root
        self._store = store
        self._mirror: Mirror | None = None
        self._furnished = False
        self._python_links: dict[Path, Path] = {}

    def trees_in_use(self) -> list[Digest]:
        trees = [self.extras.tree, *(session.tree for session in self.sessions if session.tree)]
        return [*trees, self._mirror.tree] if self._mirror else trees

    async def prepare(self, job: Job) -> None:
        """Starts afresh if the installed packages or the config around the workspace changed."""
        layout = await asyncio.to_thread(self._plan, job)
        if layout != self.layout:
            await self._stop_servers()
            self.sessions = [Session(linter(self._store, layout)) for linter in LINTERS]
            self.layout = layout
            self._furnished = False
        for session in self.sessions:
            if session.dead:
                await session.stop()

    def _plan(self, job: Job) -> Layout:
        python = find_environment(self._workspace, job.settings.python, job.options.python_prefix)
        return plan_layout(self.folder, self._workspace, python)

    def staged_trees(self, job: Job) -> tuple[Digest, Digest]:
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
                for session in self.sessions
                for path, data in session.linter.helper_files(tree).items()
            }
            return trees.update(tree, shared | helpers)

        return staged(job.base), staged(job.head)

    async def show(self, tree: Digest, progress: Progress) -> dict[Path, Path]:
        """Puts a tree on the stage, and returns the links through which its files are seen."""
        try:
            return await asyncio.to_thread(self._show, tree, progress)
        except Exception:
            await self.clear()
            raise

    def _show(self, tree: Digest, progress: Progress) -> dict[Path, Path]:
        layout = self.layout
        assert layout
        if self._mirror is None:
            remove_tree(self.folder)
            self._mirror = Mirror(layout.root, self._workspace, self._store, self._render)
        self._mirror.show(tree, progress)
        if not self._furnished:
            (self.folder / "ruff.toml").write_text(DEFAULT_RULES)
            link_neighbours(layout)
            self._python_links = build_standin(layout)
            self._furnished = True
        links = {layout.root / path: target for path, target in self._mirror.links.items()}
        return links | self._python_links

    def _render(self, path: RelPath, digest: Digest) -> Iterable[bytes]:
        blobs = self._store.blobs
        if blobs.size(digest) > MAX_SOURCE_BYTES:
            return ()
        if suffix(path) in PYTHON_SUFFIXES:
            return (as_utf8(blobs.read(digest)),)
        if basename(path) in CONFIG_FILES:  # an absolute path in it would lead to the real files
            assert self.layout
            real = re.escape(os.fsencode(self._workspace))
            staged = os.fsencode(self.layout.root)
            return (
                re.sub(rb"(?<=[\"'])%b(?=[/\"'])" % real, lambda _: staged, blobs.read(digest)),
            )
        return blobs.chunks(digest)

    async def _stop_servers(self) -> None:
        await asyncio.gather(*(session.stop() for session in self.sessions))

    async def clear(self) -> None:
        """Stops the linters and removes the folder. The next lint makes both again."""
        await self._stop_servers()
        self._mirror, self.layout = None, None
        with contextlib.suppress(OSError):  # what is left goes at the next start
            await asyncio.to_thread(remove_tree, self.folder)
