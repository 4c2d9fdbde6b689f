"""Tools count columns in three ways. Past this module, a column is a code point."""

import functools
import itertools
import re
from collections.abc import Callable
from enum import StrEnum

from shadowd.entries import Digest
from shadowd.lint.report import Finding, TextEdit
from shadowd.paths import RelPath, suffix
from shadowd.project.python_source import PYTHON_SUFFIXES, as_utf8
from shadowd.project.sources import source_bytes
from shadowd.store.store import Store
from shadowd.text import readable, source_lines


class Unit(StrEnum):
    """As the Language Server Protocol names them."""

    CODE_POINTS = "utf-32"
    UTF16 = "utf-16"
    BYTES = "utf-8"

    def length(self, text: str) -> int:
        if self is Unit.CODE_POINTS or text.isascii():
            return len(text)
        return len(text.encode()) if self is Unit.BYTES else len(text.encode("utf-16-le")) // 2

    def to_code_points(self, text: str, count: int) -> int:
        if self is Unit.CODE_POINTS or text.isascii():
            return count
        ends = itertools.accumulate(map(self.length, text))
        return sum(end <= count for end in ends) + max(count - self.length(text), 0)


class Texts:
    """The files of one tree, as linters read them."""

    def __init__(self, store: Store, tree: Digest) -> None:
        self._store = store
        self._tree = tree
        self.lines: Callable[[RelPath], list[str]] = functools.lru_cache(16)(self._lines)

    def _bytes(self, path: RelPath) -> bytes:
        data = source_bytes(self._store, self._store.trees.file(self._tree, path))
        return as_utf8(data) if suffix(path) in PYTHON_SUFFIXES else data

    def text(self, path: RelPath) -> str:
        return readable(self._bytes(path))

    def _lines(self, path: RelPath) -> list[str]:
        return source_lines(self._bytes(path))

    def line(self, path: RelPath, number: int) -> str:
        return "".join(self.lines(path)[number - 1 : number])

    def column(self, path: RelPath, line: int, column: int, unit: Unit) -> int:
        """Both count from 1."""
        if unit is Unit.CODE_POINTS or column <= 1:
            return max(column, 1)
        return unit.to_code_points(self.line(path, line), column - 1) + 1

    def place_of(self, path: RelPath, offset: int, unit: Unit) -> tuple[int, int]:
        """The line and the column, still in that unit, of an offset into the file."""
        text = self.text(path)
        lines = re.split(r"\r\n|\r|\n", text[: unit.to_code_points(text, offset)])
        return len(lines), unit.length(lines[-1]) + 1

    def edit(self, edit: TextEdit, unit: Unit) -> TextEdit:
        return edit._replace(
            column=self.column(edit.path, edit.line, edit.column, unit),
            end_column=self.column(edit.path, edit.end_line, edit.end_column, unit),
        )

    def finding(self, found: Finding, unit: Unit) -> Finding:
        fixes = (f._replace(edits=tuple(self.edit(e, unit) for e in f.edits)) for f in found.fixes)
        return found._replace(
            column=self.column(found.path, found.line, found.column, unit),
            end_column=self.column(found.path, found.end_line, found.end_column, unit),
            fixes=tuple(fixes),
        )
