"""The tracked files that a sparse checkout keeps off the disk."""

import os
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from shadowd.entries import GIT_KINDS, Digest, Entry, Kind
from shadowd.paths import RelPath, relative
from shadowd.store.store import Store
from shadowd.store.trees import EMPTY_TREE
from shadowd.workspace.change_feed import signatures
from shadowd.workspace.git import Git, GitFailed
from shadowd.workspace.repository import Repository

_MAX_FILES, _MAX_BYTES, _MAX_FILE_BYTES = 20_000, 200 << 20, 4 << 20


@dataclass(frozen=True, slots=True)
class _Tracked:
    repository: Repository
    kind: Kind
    object_id: str


class Sparse:
    """Safe from any thread. It asks git again only when an index has changed."""

    def __init__(self, root: Path, store: Store, git: Git) -> None:
        self._root = root
        self._store = store
        self._git = git
        self._lock = threading.RLock()
        self._indexes: object = None
        self._files: dict[RelPath, _Tracked] = {}
        self._unread: list[RelPath] | None = None
        self.tree = EMPTY_TREE
        """What `read` gave last."""

    def paths(self, repositories: Sequence[Repository]) -> dict[RelPath, _Tracked]:
        sparse = [each for each in repositories if (each.own / "info/sparse-checkout").exists()]
        indexes = sparse, signatures(each.own / "index" for each in sparse)
        with self._lock:
            if indexes != self._indexes:
                self._files = dict(found for each in sparse for found in self._list(each))
                self._indexes, self._unread, self.tree = indexes, None, EMPTY_TREE
            return self._files

    def _list(self, repository: Repository) -> Iterator[tuple[RelPath, _Tracked]]:
        folder = max(repository.top, self._root)
        try:
            listed = self._git.run(folder, "ls-files", "-z", "-t", "--stage")
        except GitFailed:  # the folder is then read as a plain one
            return
        for record in listed.split("\0"):
            facts, _, name = record.partition("\t")
            if facts.startswith("S ") and not os.path.lexists(folder / name):
                _, mode, object_id, _ = facts.split()
                if kind := GIT_KINDS.get(mode):
                    path = RelPath(relative(folder / name, self._root))
                    yield path, _Tracked(repository, kind, object_id)

    def read(self, repositories: Sequence[Repository]) -> tuple[Digest, list[RelPath]]:
        """A tree of them as git holds them, and those that are not in it."""
        with self._lock:
            files = self.paths(repositories)
            if self._unread is None:
                found: dict[RelPath, Entry] = {}
                for repository in repositories if 0 < len(files) <= _MAX_FILES else ():
                    own = {p: file for p, file in files.items() if file.repository == repository}
                    found |= self._read(repository, own)
                self.tree = self._store.trees.update(EMPTY_TREE, found)
                self._unread = sorted(files.keys() - found.keys())
            return self.tree, self._unread

    def _read(self, repository: Repository, files: dict[RelPath, _Tracked]) -> dict[RelPath, Entry]:
        # In a partial clone, git would fetch what it lacks into the user's repository.
        if not files or any((repository.common / "objects/pack").glob("*.promisor")):
            return {}
        try:
            sizes = self._git.object_sizes(repository.top, {f.object_id for f in files.values()})
            small = {name: size for name, size in sizes.items() if size <= _MAX_FILE_BYTES}
            if sum(small.values()) > _MAX_BYTES:
                return {}
            objects = self._git.objects(repository.top, small)
            digests = {name: self._store.blobs.put(data) for name, data in objects}
        except GitFailed:
            return {}
        known = ((path, file) for path, file in files.items() if file.object_id in digests)
        return {path: Entry(file.kind, digests[file.object_id]) for path, file in known}
