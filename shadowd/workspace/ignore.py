"""Ignore rules for folders that git does not manage."""

import codecs
import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from shadowd.paths import RelPath
from shadowd.text import loosely

TOOL_FOLDERS = frozenset(
    {"__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".tox", ".nox", ".venv"}
    | {"node_modules", ".hg", ".jj", ".svn"}
)
TOOL_MARKERS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")


def is_tool_folder(folder: str) -> bool:
    """Whether a folder holds installed dependencies, a cache or another tool's history."""
    return os.path.basename(folder) in TOOL_FOLDERS or any(
        os.access(f"{folder}/{marker}", os.F_OK) for marker in TOOL_MARKERS
    )


def parse_rules(data: bytes, spelt: Callable[[str], str] = str) -> GitIgnoreSpec:
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16", "replace") if wide else loosely(data).removeprefix("\ufeff")
    patterns: list[GitIgnoreSpecPattern] = []
    for line in spelt(text).splitlines():
        with contextlib.suppress(ValueError):  # git passes over a malformed pattern too
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return GitIgnoreSpec(patterns)


def read_rules(file: Path) -> bytes:
    try:
        return file.read_bytes() if file.is_file() else b""
    except OSError:
        return b""


@dataclass(frozen=True, slots=True)
class IgnoreRules:
    """The `.gitignore` files in force in one folder, innermost first."""

    root: Path
    specs: tuple[tuple[RelPath, GitIgnoreSpec], ...] = ()

    def entering(self, folder: RelPath) -> Self:
        return self.adding(folder, read_rules(self.root / folder / ".gitignore"))

    def adding(self, folder: RelPath, data: bytes) -> Self:
        return replace(self, specs=((folder, parse_rules(data)), *self.specs)) if data else self

    def ignores(self, path: RelPath, *, is_folder: bool) -> bool:
        verdict = self.verdict(path, is_folder=is_folder)
        return is_folder and is_tool_folder(f"{self.root}/{path}") if verdict is None else verdict

    def verdict(self, path: RelPath, *, is_folder: bool) -> bool | None:
        """None if no rule speaks of the path."""
        for folder, spec in self.specs:
            relative = path[len(folder) + 1 :] if folder else path
            verdict = spec.check_file(relative + "/" if is_folder else relative).include
            if verdict is not None:
                return verdict
        return None
