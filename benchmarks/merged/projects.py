"""The projects that are replayed: the last commits up to a pinned one, and how each installs."""

import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.check.projects import Project


@dataclass(frozen=True)
class Installer:
    command: tuple[str, ...]
    lock: str
    manifest: str
    home: Callable[[], Path]
    """Where it keeps its downloads, which an install in a shadow may write."""


@dataclass(frozen=True)
class History:
    project: Project
    commits: int
    installer: Installer


def _uv_cache() -> Path:
    return Path(subprocess.check_output(["uv", "cache", "dir"], text=True).strip())


def _pnpm_home() -> Path:
    """It holds the store."""
    data = Path(os.environ.get("XDG_DATA_HOME", Path.home() / ".local/share"))
    return Path(os.environ.get("PNPM_HOME", data / "pnpm"))


def _uv(*options: str) -> Installer:
    command = ("uv", "sync", "--frozen", *options)
    return Installer(command, "uv.lock", "pyproject.toml", _uv_cache)


# One pnpm serves every commit, in place of the version that each names.
_ONE_PNPM = "--config.manage-package-manager-versions=false"
_PNPM = Installer(
    ("pnpm", "install", "--frozen-lockfile", "--config.confirmModulesPurge=false", _ONE_PNPM),
    "pnpm-lock.yaml",
    "package.json",
    _pnpm_home,
)


def _history(repository: str, last: str, commits: int, installer: Installer) -> History:
    name, url = repository.partition("/")[2], f"https://github.com/{repository}"
    runner = "vitest" if installer is _PNPM else "pytest"
    project = Project(name, url, last, runner, packages=(), source="", core="", regressions=0)
    return History(project, commits, installer)


_HISTORIES = (
    # Their default groups hold the test, typing and lint tools.
    _history("pallets/flask", "2ac89889f4cc330eabd50f295dcef02828522c69", 31, _uv()),
    _history("pallets/click", "2c8cd3ac958a7eb316d67f2d316c27086c4c0369", 17, _uv()),
    _history(
        "pydantic/pydantic-settings",
        "d26fc0c3944fe68cf169f86386988bb83e3df2d8",
        10,
        _uv("--all-extras", "--all-groups"),
    ),
    _history("unjs/ufo", "11308c0bb5cb4a4bc3bfcbdc5c03177b097423e6", 22, _PNPM),
    _history("unjs/pathe", "2a558aee716f6820a199cdf5b075ef4aafb69399", 20, _PNPM),
    _history("unjs/defu", "80c0146afb11ebd86183a579ec469f3abd976695", 13, _PNPM),
)
HISTORIES = {history.project.name: history for history in _HISTORIES}
