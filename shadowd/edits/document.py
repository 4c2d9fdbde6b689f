"""A text file as lines, which keeps every byte that is not replaced."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

from shadowd.edits.match.indent import Style, guess_style
from shadowd.edits.match.index import LineIndex
from shadowd.edits.match.keys import plain
from shadowd.linediff import changed_spans
from shadowd.text import Encoding, decode

_BREAK = re.compile(r"(\r?\n)")


class Splice(NamedTuple):
    """Lines `start:end` give way to `lines`."""

    start: int
    end: int
    lines: list[str]


def _split(text: str) -> tuple[list[str], list[str]]:
    """Lines and their endings. A lone CR ends a line only in a file that has no LF."""
    if "\r" in text and "\n" in text:
        parts = _BREAK.split(text)
        return parts[0::2], parts[1::2]
    ending = "\r" if "\r" in text else "\n"
    lines = text.split(ending)
    return lines, [ending] * (len(lines) - 1)


class Document:
    def __init__(self, text: str, encoding: Encoding) -> None:
        self.encoding = encoding
        self.lines, self._endings = _split(text)
        self._fallback = self._endings[-1] if self._endings else "\n"
        self.final_newline = not self.lines[-1]
        if self.final_newline:
            self.lines.pop()
        else:
            self._endings.append(self._fallback)  # used only if a line is added below it
        self._index: LineIndex | None = None
        self.last_pair_end: int | None = None
        """Where the latest change ends, if a marker pair made it."""
        self.changed = False
        self.growth = 0
        """How many lines it has gained since it was read."""

    @classmethod
    def read(cls, data: bytes) -> Self | None:
        """None for a binary file."""
        decoded = decode(data)
        return cls(*decoded) if decoded else None

    @property
    def index(self) -> LineIndex:
        if self._index is None:
            self._index = LineIndex(self.lines)
        return self._index

    @cached_property
    def style(self) -> Style:
        return guess_style(self.lines)

    def splice(self, splices: Sequence[Splice]) -> None:
        """Takes splices that are in order and do not overlap."""
        if len(splices) > 64:  # rebuilding the index, if it is needed again, costs less
            self._index = None
        self.changed, self.last_pair_end = True, None
        for start, end, lines in reversed(splices):
            self.growth += len(lines) - (end - start)
            replaced = self._endings[start:end][: len(lines)]
            near = replaced[-1:] or self._endings[max(start - 1, 0) : start + 1] or [self._fallback]
            self._endings[start:end] = replaced + near[:1] * (len(lines) - len(replaced))
            self.lines[start:end] = lines
            if self._index and not self._index.splice(start, end, lines):
                self._index = None

    def differences(self, start: int, end: int, lines: Sequence[str]) -> list[Splice]:
        """The least splices that turn lines `start:end` into these. The rest keep their bytes."""
        old, new = self.lines[start:end], lines
        if self.encoding.unknown:  # an edit spells a legacy file's letters in Unicode
            old, new = ([t if t.isascii() else plain(t) for t in side] for side in (old, new))
        return [
            Splice(start + s.old_start, start + s.old_end, list(lines[s.new_start : s.new_end]))
            for s in changed_spans(old, new)
        ]

    def text(self) -> str:
        if not self.lines:
            return ""
        if len(set(self._endings)) == 1:
            body = self._endings[0].join(self.lines)
        else:
            body = "".join(map(str.__add__, self.lines[:-1], self._endings)) + self.lines[-1]
        return body + self._endings[-1] if self.final_newline else body
