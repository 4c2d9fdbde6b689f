"""The environment variables of a command."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from shadowd.paths import ROOT, RelPath, ancestors
from shadowd.process.child import GIT_LOCATIONS
from shadowd.project.python import PythonEnvironment
from shadowd.project.tools import OWN_PROGRAMS
from shadowd.views.links import Redirection


def command_environment(
    client: Mapping[str, str],
    workspace: Path,
    cwd: RelPath,
    python: PythonEnvironment | None,
    shadow_id: str,
) -> dict[str, str]:
    env = {key: value for key, value in client.items() if key not in GIT_LOCATIONS}
    folders = [workspace / up for up in dict.fromkeys((cwd, *ancestors(cwd), ROOT))]
    first = [up / name for up in folders for name in OWN_PROGRAMS]
    first += [python.interpreter.parent] if python else []
    env["PATH"] = os.pathsep.join([*map(str, dict.fromkeys(first)), env.get("PATH", os.defpath)])
    if venv := next((p.parent for p in first if os.path.isfile(p.parent / "pyvenv.cfg")), None):
        env["VIRTUAL_ENV"] = str(venv)
    return env | {"PWD": str(workspace / cwd), "SHADOWD_SHADOW": shadow_id}


def redirected(
    env: Mapping[str, str], redirection: Redirection, python: PythonEnvironment | None, top: Path
) -> dict[str, str]:
    """For a view that is seen at its own path. `top` is the folder that holds the view."""
    env = {key: redirection.text(value) for key, value in env.items()}
    # Python would write its bytecode through the links, into the real environment.
    env |= {"PYTHONDONTWRITEBYTECODE": "1", "GIT_CEILING_DIRECTORIES": str(top)}
    if roots := [redirection.text(str(root)) for root in _editable(python, redirection.workspace)]:
        env["PYTHONPATH"] = os.pathsep.join(filter(None, (env.get("PYTHONPATH"), *roots)))
    return env


def _editable(python: PythonEnvironment | None, workspace: Path) -> Iterator[Path]:
    """An environment outside the workspace has no copy, and uv's launchers name the real one."""
    outside = python and not python.interpreter.is_relative_to(workspace)
    if python and (outside or python.interpreter.suffix == ".exe"):
        for found in python.editables:
            modules = (p.parent if p.name == "__init__.py" else p for _, p in found.modules)
            roots = (*found.search_path, *(module.parent for module in modules))
            yield from (root for root in roots if root.is_relative_to(workspace))
