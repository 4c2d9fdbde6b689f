"""Ignore rules for folders that git does not manage."""

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from shadowd.paths import RelPath, basename

TOOL_FOLDERS = frozenset(
    {"__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".tox", ".nox", ".venv"}
    | {"node_modules", ".hg", ".jj", ".svn"}
)
_TOOL_MARKERS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")


def is_tool_folder(folder: str) -> bool:
    """Whether a folder holds installed dependencies, a cache or another tool's history."""
    return basename(folder) in TOOL_FOLDERS or any(
        os.access(f"{folder}/{marker}", os.F_OK) for marker in _TOOL_MARKERS
    )


@dataclass(frozen=True, slots=True)
class IgnoreRules:
    """The `.gitignore` files in force in one folder, innermost first."""

    root: Path
    specs: tuple[tuple[RelPath, GitIgnoreSpec], ...] = ()

    def entering(self, folder: RelPath) -> Self:
        file = os.path.join(self.root, folder, ".gitignore")
        if not os.path.isfile(file):
            return self
        try:
            lines = os.fsdecode(Path(file).read_bytes()).removeprefix("\ufeff").splitlines()
        except OSError:
            return self
        patterns: list[GitIgnoreSpecPattern] = []
        for line in lines:
            with contextlib.suppress(ValueError):  # git passes over a malformed pattern too
                patterns += GitIgnoreSpec.from_lines([line]).patterns
        return type(self)(self.root, ((folder, GitIgnoreSpec(patterns)), *self.specs))

    def ignores(self, path: RelPath, *, is_folder: bool) -> bool:
        for folder, spec in self.specs:
            relative = path[len(folder) + 1 :] if folder else path
            verdict = spec.check_file(relative + "/" if is_folder else relative).include
            if verdict is not None:
                return verdict
        return is_folder and is_tool_folder(f"{self.root}/{path}")
