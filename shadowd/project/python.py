"""Finds the project's Python environment, without running any of it."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from shadowd.errors import Code, ShadowError
from shadowd.project.editables import Editables, read_editables
from shadowd.project.toml import lookup, parse_toml
from shadowd.system import PYTHON_PROGRAMS
from shadowd.text import loosely

NO_ENVIRONMENT = (
    "No Python environment was found, so calls into third-party packages went unchecked. "
    "Create .venv in the workspace, activate an environment, or set `python` in .shadowd.toml."
)

TY_TABLES = (("ty.toml", ()), ("pyproject.toml", ("tool", "ty")))
"""They may name the environment, for commands as much as for linters."""

_SITE_FOLDERS = (
    "lib/python3*/site-packages",
    "lib64/python3*/site-packages",
    "lib/pypy3*/site-packages",
    "local/lib/python3*/dist-packages",
    "lib/python3/dist-packages",
    "Lib/site-packages",
)
_VERSION = re.compile(r"(?:python|pypy)(3\.\d+)")


@dataclass(frozen=True, slots=True)
class PythonEnvironment:
    prefix: Path
    interpreter: Path
    version: str
    """Such as "3.12"; empty if unknown."""
    site_folders: tuple[Path, ...]
    stamps: tuple[int, ...]
    """The site folders' modification times, which change with every install or removal."""

    @property
    def editables(self) -> list[Editables]:
        return list(map(read_editables, self.site_folders, self.stamps))

    @property
    def editable_folders(self) -> list[Path]:
        return [
            path for e in self.editables for path in (*e.search_path, *dict(e.modules).values())
        ]


def find_environment(workspace: Path, setting: str, client_prefix: str) -> PythonEnvironment | None:
    if setting:
        if found := environment_at(workspace / os.path.expanduser(setting)):
            return found
        message = f"The setting python = {setting!r} names no Python environment for {workspace}."
        hint = "Give the path of an environment's folder or of its interpreter."
        raise ShadowError(Code.BAD_CONFIG, message, hint)
    for candidate in (_named_by_ty(workspace), ".venv", client_prefix, "venv"):
        if candidate and (found := environment_at(workspace / candidate)):
            return found
    return None


def _named_by_ty(workspace: Path) -> str:
    for name, keys in TY_TABLES:
        if os.path.isfile(file := workspace / name) and os.access(file, os.R_OK):
            value = lookup(parse_toml(file.read_bytes()), *keys, "environment", "python")
            return value if isinstance(value, str) and "\0" not in value else ""
    return ""


def environment_at(path: Path) -> PythonEnvironment | None:
    """Takes an environment's folder or its interpreter."""
    path = Path(os.path.normpath(path))
    if os.path.isdir(path):
        programs = [path / program for program in PYTHON_PROGRAMS]
        prefix, interpreter = path, next(filter(os.path.lexists, programs), programs[0])
    elif os.path.isfile(path):
        prefix, interpreter = path.parent.parent, path
        if not (prefix / "pyvenv.cfg").is_file():
            folder = path.resolve().parent
            prefix = folder if _site_folders(folder, "") else folder.parent
    else:
        return None
    named = _VERSION.match(Path(os.path.realpath(interpreter)).name)
    version = named[1] if named else ""
    sites = _site_folders(prefix, version)
    if not sites:
        return None
    if not version and (named := _VERSION.match(sites[0].parent.name)):
        version = named[1]
    venv = _venv_settings(prefix)
    version = version or _recorded_version(prefix, venv)
    if venv.get("include-system-site-packages") == "true" and "home" in venv:
        home = Path(venv["home"])
        sites += _site_folders(home, version) or _site_folders(home.parent, version)
    stamps = tuple(site.stat().st_mtime_ns for site in sites)
    return PythonEnvironment(prefix, interpreter, version, tuple(sites), stamps)


def _recorded_version(prefix: Path, venv: dict[str, str]) -> str:
    """On Windows no folder's name tells it."""
    records = [f"python{venv.get('version') or venv.get('version_info')}"]
    records += (f"python3.{file.stem[7:]}" for file in prefix.glob("python3?*.dll"))
    return next((found[1] for found in map(_VERSION.match, records) if found), "")


def _site_folders(prefix: Path, version: str) -> list[Path]:
    found = [site for pattern in _SITE_FOLDERS for site in sorted(prefix.glob(pattern))]
    own = [s for s in found if not (v := _VERSION.match(s.parent.name)) or v[1] == version]
    return list(dict.fromkeys(site.resolve() for site in (own if version and own else found)))


def _venv_settings(prefix: Path) -> dict[str, str]:
    try:
        lines = loosely((prefix / "pyvenv.cfg").read_bytes()).splitlines()
    except OSError:
        return {}
    return {key.strip(): value.strip() for key, _, value in (line.partition("=") for line in lines)}
