"""What finding a workspace's linters has to go on: its files, its tools and its settings."""

import functools
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from shadowd.entries import Digest
from shadowd.lint.job import Job
from shadowd.lint.place import Host
from shadowd.paths import ROOT, RelPath, ancestors, join, parent
from shadowd.project.markers import Markers
from shadowd.project.node import PACKAGE, Packages, parse_package
from shadowd.project.python import PythonEnvironment, environment_at, find_environment
from shadowd.project.tools import Tool, node_package, node_tool, on_path, search_path
from shadowd.settings import LinterSettings
from shadowd.views.links import Redirection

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
        self.disks = [self.host.own.root, workspace] if self.host.own else [workspace]
        """Where ignored files are, the shadow's own first."""
        self.node_packages = functools.cache(self._node_packages)
        self.python = self._python(ROOT, job.settings.python, job.options.python_prefix)
        self.packages = {
            root: found
            for root in self.folders(_PACKAGES)
            if root and (found := self._python(root, "", ""))
        }
        """The folders that have a Python environment of their own."""

    def _python(self, root: RelPath, setting: str, prefix: str) -> PythonEnvironment | None:
        """The shadow's, if its commands have changed the usual one or made one."""
        usual, own = find_environment(self.workspace / root, setting, prefix), self.host.own
        for top in own.tops if own else ():
            is_usual = usual and usual.prefix == self.workspace / top
            is_new = top == join(root, ".venv") or (not usual and top == join(root, "venv"))
            if own and (is_usual or (is_new and not setting)):
                return environment_at(own.root / top) or usual
        return usual

    def _node_packages(self, tree: Digest) -> Packages:
        paths = self.named(tree, (PACKAGE,))
        return {parent(path): parse_package(self.job.read(tree, path)) for path in paths}

    def on_disk(self, path: RelPath) -> Path:
        """Where an ignored file is."""
        own = self.host.own
        return (own.root if own and own.has(path) else self.workspace) / path

    def in_the_workspace(self, file: Path) -> str:
        """The way back from `on_disk`, as commands see it."""
        return Redirection(self.disks[0], self.workspace).text(str(file))

    def named(self, tree: Digest, names: tuple[str, ...]) -> list[RelPath]:
        is_usual = set(names).issubset(self._all_markers)
        return self.markers.named(tree, names, self._all_markers if is_usual else names)

    def folders(self, names: tuple[str, ...]) -> list[RelPath]:
        """Those that hold such a file, in the base or in the head."""
        return sorted({parent(p) for tree in self.job.originals for p in self.named(tree, names)})

    def read(self, path: str) -> bytes:
        """The head's, or else the base's."""
        return self.job.read(self.job.head, path) or self.job.read(self.job.base, path)

    def node_package(self, folder: RelPath, package: str) -> Path | None:
        inside = (join(up, f"node_modules/{package}") for up in (folder, *ancestors(folder), ROOT))
        found = (place for place in map(self.on_disk, inside) if (place / PACKAGE).is_file())
        return next(found, None) or node_package(self.workspace.parent, package)

    def from_node(self, folder: RelPath, package: str, name: str) -> Tool:
        tool = node_tool(self.node_package(folder, package), package, name)
        if tool.program and not shutil.which("node", path=search_path(self.host.environment)):
            return Tool(install="install Node.js, or start shadowd with `node` on its PATH")
        return tool

    def on_path(self, name: str, install: str, ask: str = "--version") -> Tool:
        return on_path(name, search_path(self.host.environment), self.workspace, install, ask)
