"""Finds a linter's program, without running anything that the workspace supplies."""

import contextlib
import functools
import json
import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from shadowd.project.python import PythonEnvironment
from shadowd.system import SCRIPTS

OWN_PROGRAMS = (f".venv/{SCRIPTS}", "node_modules/.bin")
# A daemon that systemd started has few of these on its PATH. From the home folder.
_USUAL_FOLDERS = (".cargo/bin", "go/bin", "/usr/local/go/bin", ".local/bin")
# Version managers: the variable that moves each, its usual places, and its default's folder there.
_MANAGERS = (
    ("VOLTA_HOME", [".volta"], "bin"),
    (
        "FNM_DIR",
        [".local/share/fnm", ".fnm", "Library/Application Support/fnm"],
        "aliases/default/bin",
    ),
    ("ASDF_DATA_DIR", [".asdf"], "shims"),
    ("MISE_DATA_DIR", [".local/share/mise"], "shims"),
    ("NODENV_ROOT", [".nodenv"], "shims"),
)


@dataclass(frozen=True, slots=True)
class Tool:
    program: str = ""
    """Empty if it is not installed."""
    version: str = ""
    supplied: bool = False
    """Whether it comes from the workspace, or runs the workspace's code."""
    install: str = ""
    """How to get it."""

    @property
    def numbers(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self.version)[:3]))


def search_path(environment: Mapping[str, str]) -> str:
    """No relative folder: it would find a program in the shadow."""
    home = Path(environment.get("HOME") or os.path.expanduser("~"))

    def tops(variable: str, usual: list[str]) -> list[Path]:
        given = environment.get(variable)
        return [home / name for name in ([given] if given else usual)]

    managed = [top / rest for name, usual, rest in _MANAGERS for top in tops(name, usual)]
    managed += (found for top in tops("NVM_DIR", [".nvm", ".config/nvm"]) for found in _nvm(top))
    usual = [*(home / name for name in _USUAL_FOLDERS), *filter(os.path.isdir, managed)]
    folders = (*environment.get("PATH", os.defpath).split(os.pathsep), *map(str, usual))
    return os.pathsep.join(folder for folder in dict.fromkeys(folders) if os.path.isabs(folder))


def _nvm(top: Path) -> list[Path]:
    """The folder of its default version, or else of its newest. Aliases name each other."""
    wanted = "default"
    with contextlib.suppress(OSError, ValueError):
        for _ in range(8):
            wanted = (top / "alias" / wanted).read_text().strip()
    versions = sorted(top.glob("versions/node/v*"), key=lambda v: Tool(version=v.name).numbers)
    chosen = [v for v in versions if f"{v.name}.".startswith(f"v{wanted.removeprefix('v')}.")]
    return [version / "bin" for version in (chosen or versions)[-1:]]


def on_path(name: str, path: str, workspace: Path, install: str, ask: str = "--version") -> Tool:
    if not (program := shutil.which(name, path=path)):
        return Tool(install=install)
    if Path(program).is_relative_to(workspace):
        return Tool(program, "", True, install)
    version = _version(program, ask, path, os.stat(program).st_ctime_ns) if ask else ""
    return Tool(program, version, False, install)


@functools.lru_cache(64)
def _version(program: str, ask: str, path: str, stamp: int) -> str:
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        options = {"cwd": "/", "env": {**os.environ, "PATH": path}, "stdin": subprocess.DEVNULL}
        done = subprocess.run(
            [program, ask], capture_output=True, timeout=10, check=False, **options
        )  # type: ignore[call-overload]
        if found := re.search(rb"\d+\.\d+(?:\.\d+)?", done.stdout):
            return found[0].decode()
    return ""


def node_package(folder: Path, package: str) -> Path | None:
    places = (up / "node_modules" / package for up in (folder, *folder.parents))
    return next((place for place in places if os.path.isfile(place / "package.json")), None)


def from_node(folder: Path, package: str, name: str) -> Tool:
    """As Node would find it from a folder."""
    return node_tool(node_package(folder, package), package, name)


def node_tool(place: Path | None, package: str, name: str) -> Tool:
    install = f"npm install --save-dev {package}"
    if place:
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            about = json.loads((place / "package.json").read_bytes())
            script = about["bin"] if isinstance(about["bin"], str) else about["bin"][name]
            return Tool(os.path.normpath(place / script), str(about["version"]), True, install)
    return Tool(install=install)


def from_python(python: PythonEnvironment | None, name: str) -> Tool:
    install = f"pip install {name}"
    folders = (python.interpreter.parent, python.prefix / SCRIPTS) if python else ()
    files = (folder / f"{name}{ending}" for folder in folders for ending in ("", ".exe"))
    if not python or not (program := next(filter(os.path.isfile, files), None)):
        return Tool(install=install)
    found = (info.stem for site in python.site_folders for info in site.glob(f"{name}-*.dist-info"))
    return Tool(str(program), next(found, "").partition("-")[2], True, install)
