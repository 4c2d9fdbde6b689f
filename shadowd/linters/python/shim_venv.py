"""A stand-in for the project's environment, in which editable installs point at the stage.

With the real one, ty finds a renamed module in the real workspace and calls the rename clean.
Putting the stage first on the search path is not enough, as a deleted module would fall through.
So this environment links to every installed package, and has one `.pth` file of its own.
"""

import os
from pathlib import Path

from shadowd.linters.python.layout import Layout
from shadowd.paths import RelPath
from shadowd.project.python import PythonEnvironment
from shadowd.system import SITE_PACKAGES, link, remove_tree
from shadowd.workspace.repository import Repository

_NEWEST_PYTHON = "3.14"


def build_shim_venv(layout: Layout, root: RelPath) -> dict[Path, Path]:
    """Returns its links that lead into the stage."""
    python, folder = layout.python_for(root), layout.python_folder(root)
    version = (python and python.version) or _NEWEST_PYTHON
    site = folder / SITE_PACKAGES.format(version=version)
    remove_tree(folder)
    site.mkdir(parents=True)
    (folder / "pyvenv.cfg").write_text(f"home = {folder.anchor}\nversion = {version}\n")

    editables = python.editables if python else ()
    # An installed copy of the workspace itself would hide what the shadow breaks.
    stale = {
        name for e in editables for name, origin in e.copies if origin == layout.workspace / root
    }
    for real_site in python.site_folders if python else ():
        for name in set(os.listdir(real_site)) - stale:
            if not name.endswith(".pth") and not os.path.lexists(site / name):
                link(site / name, real_site / name)
    search_path = [
        p for e in editables for path in e.search_path for p in _redirect(layout, python, path)
    ]
    if layout.import_root != layout.workspace:
        search_path.append(layout.staged(layout.import_root))

    links = {}
    for module, real in (item for found in editables for item in found.modules):
        target = _redirect(layout, python, real.parent if real.name == "__init__.py" else real)[0]
        parts = tuple(module.split("."))
        if target.with_suffix("").parts[-len(parts) :] == parts:
            search_path.append(target.parents[len(parts) - 1])
        elif len(parts) == 1 and not os.path.lexists(site / module):
            link(site / module, target)
            links[site / module] = target
    text = "".join(f"{path}\n" for path in dict.fromkeys(search_path))
    (site / "shadowd.pth").write_bytes(os.fsencode(text))
    return links


def _redirect(layout: Layout, python: PythonEnvironment | None, path: Path) -> list[Path]:
    """The folders to search in place of a real one."""
    assert python
    real, workspace = Path(os.path.realpath(path)), layout.workspace
    real = _in_this_checkout(real, workspace)
    if real.is_relative_to(workspace):
        prefix = python.prefix.resolve()
        installed = real.is_relative_to(prefix) and workspace in prefix.parents
        return [real if installed else layout.staged(real)]
    return [layout.staged(real), real] if workspace.is_relative_to(real) else [real]


def _in_this_checkout(path: Path, workspace: Path) -> Path:
    """An environment borrowed from another worktree has that one's sources installed."""
    ours, theirs = Repository.around(workspace), Repository.around(path)
    if not ours or not theirs or ours.common != theirs.common or "site-packages" in path.parts:
        return path
    here = ours.top / path.relative_to(theirs.top)
    return here if here.exists() else path
