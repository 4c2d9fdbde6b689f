"""The folders of a stage, and what surrounds its copy of the workspace.

    STAGE/ruff.toml      the rules for code that no config of the project governs
    STAGE/python/N/      a stand-in for each Python environment of the project
    STAGE/fs/PATH/       the copy, at the workspace's own absolute path

Above the copy stand links to the workspace's real neighbours, so that a workspace which is a
subfolder keeps its parents' config, and `../shared.toml` still arrives.
"""

import contextlib
import itertools
import os
import re
import weakref
from dataclasses import dataclass
from pathlib import Path

from shadowd.lint.place import Host
from shadowd.lint.project import Project
from shadowd.linters.python.config import CONFIG_FILES, configures
from shadowd.paths import ROOT, RelPath, is_within
from shadowd.project.python import PythonEnvironment
from shadowd.system import link, remove_tree
from shadowd.text import loosely
from shadowd.workspace.files import Signature, signature
from shadowd.workspace.ignore import is_tool_folder

_MAX_NEIGHBOURS = 500  # past this, as in /tmp, only TOML files are linked
_MAX_OUTSIDE = 5000
_IMPORTABLE = re.compile(r"\w+(\.pyi?)?")
_OUTER_PATH = re.compile(rb"""["'](\.\./[^"'\0\n]*[^"'\0\n./]|/[^"'\0\n]+\.toml)/?["']""")
_UPWARD = re.compile(rb"(?:\.\./)*\.\.(?=[/\"'])")


@dataclass(frozen=True, slots=True)
class Layout:
    """Equal layouts give equal findings; the stage is set up again when its layout changes."""

    folder: Path
    workspace: Path
    python: PythonEnvironment | None
    packages: tuple[tuple[RelPath, PythonEnvironment], ...]
    """The folders that have an environment of their own."""
    import_root: Path
    """The workspace, or the folder above it if the workspace is itself a package."""
    top: Path
    """The highest real folder that the project's config lives in or reaches."""
    outer_config: tuple[tuple[Path, Signature], ...]
    configured_outside: frozenset[str]
    """The linters that have a config above the workspace."""
    outside: int
    """Changes with the files outside the workspace that linters read, and get no events for."""

    @property
    def root(self) -> Path:
        return self.staged(self.workspace)

    @property
    def roots(self) -> list[RelPath]:
        return [ROOT, *(root for root, _ in self.packages)]

    def root_of(self, path: RelPath) -> RelPath:
        return max((root for root in self.roots if is_within(path, root)), key=len)

    def python_for(self, path: RelPath) -> PythonEnvironment | None:
        return dict(self.packages).get(self.root_of(path), self.python)

    def python_folder(self, root: RelPath) -> Path:
        return self.folder / "python" / str(self.roots.index(root))

    def staged(self, real: Path) -> Path:
        return self.folder / "fs" / real.relative_to(real.anchor)


_layouts: "weakref.WeakKeyDictionary[Project, Layout]" = weakref.WeakKeyDictionary()


def stage_name(host: Host) -> str:
    return "python-own" if host.own else "python"


def layout_of(project: Project) -> Layout:
    if project not in _layouts:
        _layouts[project] = _plan(project)
    return _layouts[project]


def _plan(project: Project) -> Layout:
    folder, workspace = project.folder / stage_name(project.host), project.workspace
    python, packages = project.python, project.packages
    import_root = workspace
    while os.path.isfile(import_root / "__init__.py") and import_root.parents:
        import_root = import_root.parent
    top, outer, tools = import_root, [], frozenset[str]()
    named: list[Path] = [import_root, *(python.editable_folders if python else ())]
    named += (path for found in packages.values() for path in found.editable_folders)
    for here in (workspace, *workspace.parents):
        for name in CONFIG_FILES:
            file = here / name
            try:
                if not file.is_file():
                    continue
                status, data = file.stat(), file.read_bytes()
            except OSError:
                continue
            steps = max((found.count(b"..") for found in _UPWARD.findall(data)), default=0)
            named += (here / loosely(found) for found in _OUTER_PATH.findall(data))
            reach = [here, *here.parents][: steps + 1][-1]
            top = min(top, reach, key=lambda path: len(path.parts))
            if here != workspace:
                outer.append((file, signature(status)))
                tools |= {tool for tool in ("ruff", "ty") if configures(tool, name, data)}
    around = import_root, top, tuple(outer), tools, _stamp(named, workspace)
    return Layout(folder, workspace, python, tuple(packages.items()), *around)


def _stamp(paths: list[Path], workspace: Path) -> int:
    """A hash of the status of these files, and of the Python files in these folders."""
    waiting = sorted({os.path.realpath(path) for path in paths})
    waiting = [path for path in waiting if not Path(path).is_relative_to(workspace)]
    stamps = []
    for path in itertools.islice(waiting, _MAX_OUTSIDE):  # it grows meanwhile
        with contextlib.suppress(OSError):
            if path.endswith((".py", ".pyi", ".toml")):
                stamps.append((path, signature(os.stat(path))))
            elif path != str(workspace) and not os.path.islink(path) and not is_tool_folder(path):
                names = sorted(n for n in os.listdir(path) if _IMPORTABLE.fullmatch(n))
                waiting += (os.path.join(path, name) for name in names)
    return hash(tuple(stamps))


def link_neighbours(layout: Layout) -> None:
    """Makes the links above the copy, and removes those of an earlier layout."""
    for above in layout.workspace.parents:
        staged = layout.staged(above)
        for old in staged.iterdir():
            if not layout.root.is_relative_to(old):
                remove_tree(old)
        if not above.is_relative_to(layout.top):
            continue
        try:
            names = os.listdir(above)
        except OSError:
            names = [name for name in CONFIG_FILES if os.path.isfile(above / name)]
        for name in names:
            real = above / name
            wanted = name.endswith(".toml") or (len(names) <= _MAX_NEIGHBOURS and name[0] != ".")
            ours = layout.workspace.is_relative_to(real) or layout.folder.is_relative_to(real)
            if wanted and not ours:
                link(staged / name, real)
