"""Finds text that need not be whole lines."""

from collections.abc import Sequence

from shadowd.edits.document import Document
from shadowd.edits.match.keys import loose

Place = tuple[int, int]
"""A line and a column, from 0."""


def line_at(document: Document, at: int) -> str | None:
    """After a final newline there is one more, empty line."""
    lines = document.lines
    if at < len(lines):
        return lines[at]
    return "" if at == len(lines) and document.final_newline else None


def occurrences(document: Document, parts: Sequence[str]) -> list[Place]:
    """Where a text starts, given as its lines. Overlapping ones count."""
    found = []
    for line in _starting_lines(document, parts):
        text = document.lines[line]
        if len(parts) > 1:
            last = line_at(document, line + len(parts) - 1)
            ends = last is not None and last.startswith(parts[-1]) and text.endswith(parts[0])
            if ends and document.lines[line + 1 : line + len(parts) - 1] == parts[1:-1]:
                found.append((line, len(text) - len(parts[0])))
            continue
        column = text.find(parts[0])
        while column >= 0:
            found.append((line, column))
            column = text.find(parts[0], column + 1)
    return found


def _starting_lines(document: Document, parts: Sequence[str]) -> Sequence[int]:
    index = document.index
    middle = [(at, key) for at, part in enumerate(parts[1:-1], 1) if (key := loose(part))]
    if middle:
        offset, solid = middle[0][0], index.find([key for _, key in middle])
    else:
        offset = 0 if len(parts[0].strip()) >= len(parts[-1].strip()) else len(parts) - 1
        if not (key := loose(parts[offset])):
            index.spend(len(document.lines))
            return range(len(document.lines))
        solid = index.containing(key)
    return [line for at in solid if (line := index.line(at) - offset) >= 0]
