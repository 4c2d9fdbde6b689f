"""What finding a workspace's linters has to go on: its files, its tools and its settings."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from shadowd.entries import Digest
from shadowd.lint.job import Job
from shadowd.lint.place import Host
from shadowd.paths import RelPath, parent
from shadowd.project.markers import Markers
from shadowd.project.python import find_environment
from shadowd.project.tools import Tool, from_node, on_path, search_path
from shadowd.settings import LinterSettings

_PACKAGES = ("pyproject.toml", "setup.py", "setup.cfg")


@dataclass(eq=False)
class Project:
    workspace: Path
    folder: Path
    """Where its stages are."""
    job: Job
    host: Host
    markers: Markers
    definitions: Mapping[str, LinterSettings]
    """Of every linter that is known, whether or not the project has a use for it."""

    def __post_init__(self) -> None:
        workspace, job = self.workspace, self.job
        names = (name for each in self.definitions.values() for name in each.markers)
        self._all_markers = tuple(dict.fromkeys((*_PACKAGES, "package.json", *names)))
        self.python = find_environment(workspace, job.settings.python, job.options.python_prefix)
        self.packages = {
            root: found
            for root in self.folders(_PACKAGES)
            if root and (found := find_environment(workspace / root, "", ""))
        }
        """The folders that have a Python environment of their own."""

    def named(self, tree: Digest, names: tuple[str, ...]) -> list[RelPath]:
        return self.markers.named(tree, names, self._all_markers)

    def folders(self, names: tuple[str, ...]) -> list[RelPath]:
        """Those that hold such a file, in the base or in the head."""
        return sorted({parent(p) for tree in self.job.originals for p in self.named(tree, names)})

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
