"""What finding a workspace's linters has to go on: its files, its tools and its settings."""

import functools
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from shadowd.entries import Digest, Kind
from shadowd.lint.job import Job
from shadowd.lint.place import Host
from shadowd.linters.python.layout import Layout
from shadowd.linters.python.passed_over import PassedOver
from shadowd.paths import RelPath, basename, join, parent
from shadowd.project.tools import Tool, from_node, on_path, search_path
from shadowd.store.store import Store

_MARKER = re.compile(
    r"[tj]sconfig\.json|package\.json|eslint\.config\.\w+|\.eslintrc(\.\w+)?|go\.mod|Cargo\.toml"
    r"|pyproject\.toml|setup\.(cfg|py)|\.?mypy\.ini|pyrightconfig\.json|.*\.(sh|bash)"
)
_NOT_PROJECTS = frozenset({"node_modules", "vendor", "testdata", "fixtures", "__fixtures__"})


class Markers:
    """Finds the files that tell of a project. What it has seen of a folder, it remembers."""

    def __init__(self, store: Store) -> None:
        self.passed_over = PassedOver(store)
        self._store = store
        self._in = functools.lru_cache(1 << 16)(self._search)

    def _search(self, tree: Digest) -> tuple[str, ...]:
        found: list[str] = []
        for name, entry in self._store.trees.listing(tree).items():
            if entry.kind is not Kind.FOLDER:
                found += [name] if _MARKER.fullmatch(name) else []
            elif name not in _NOT_PROJECTS:
                found += (join(name, path) for path in self._in(entry.digest))
        return tuple(found)

    def named(self, tree: Digest, pattern: str) -> list[RelPath]:
        return [RelPath(path) for path in self._in(tree) if re.fullmatch(pattern, basename(path))]


@dataclass(frozen=True, slots=True)
class Project:
    job: Job
    layout: Layout
    host: Host
    markers: Markers

    @property
    def workspace(self) -> Path:
        return self.layout.workspace

    def files(self, pattern: str) -> list[RelPath]:
        """Of the base or of the head."""
        return sorted({p for tree in self.job.originals for p in self.markers.named(tree, pattern)})

    def folders(self, pattern: str) -> list[RelPath]:
        return sorted(set(map(parent, self.files(pattern))))

    def read(self, path: str) -> bytes:
        """The head's, or else the base's."""
        return self.job.read(self.job.head, path) or self.job.read(self.job.base, path)

    def from_node(self, folder: RelPath, package: str, name: str) -> Tool:
        tool = from_node(self.workspace / folder, package, name)
        if tool.program and not shutil.which("node", path=search_path(self.host.environment)):
            return Tool(install="install Node.js, or start shadowd with `node` on its PATH")
        return tool

    def on_path(self, name: str, install: str, ask: str = "--version") -> Tool:
        return on_path(name, search_path(self.host.environment), self.workspace, install, ask)
