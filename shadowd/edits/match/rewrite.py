"""Turns a match into splices. Context lines stay exactly as the file has them."""

import bisect
from collections import defaultdict

from shadowd.edits.document import Document, Splice
from shadowd.edits.match.indent import find_transform, guess_style
from shadowd.edits.match.keys import indent_of, loose
from shadowd.edits.match.ladder import INDENTATION, Match
from shadowd.edits.operations import ADDED, CONTEXT, REMOVED, Line


class Unindentable(Exception):
    """An added line has an indent for which the file shows no counterpart."""


def splices_for(document: Document, match: Match) -> list[Splice]:
    lines = match.pattern.reading.lines
    pairing = _pair(document, match)
    if match.level >= INDENTATION:
        lines = _reindented(document, lines, pairing)
    splices: list[Splice] = []
    cursor, last_solid_mark = match.start, ""

    def change(start: int, end: int, new: list[str]) -> None:
        if splices and splices[-1].end == start:
            splices[-1].lines.extend(new)
            splices[-1] = splices[-1]._replace(end=end)
        else:
            splices.append(Splice(start, end, new))

    pending: list[str] = []
    for at, (mark, text) in enumerate(lines):
        if mark == ADDED:
            pending.append(text)
        elif (line := pairing.get(at)) is not None:
            if pending:
                change(cursor, cursor, pending)
                pending = []
            if line > cursor and mark == last_solid_mark == REMOVED:
                change(cursor, line, [])  # blank lines between removed lines go with them
            if mark == REMOVED:
                change(line, line + 1, [])
            cursor = line + 1
            last_solid_mark = mark if loose(text) else last_solid_mark
    if pending:
        change(cursor, cursor, pending)
    return splices


def _pair(document: Document, match: Match) -> dict[int, int]:
    """The file's line for each old line of the hunk. A blank one may have none."""
    pairing, line = {}, match.start
    pattern = match.pattern
    old = [at for at, (mark, _) in enumerate(pattern.reading.lines) if mark != ADDED]
    # Blank lines at the top pair upwards from the first solid line.
    present = 0
    while present < pattern.leading_blanks and not loose(document.lines[line + present]):
        present += 1
    skipped = pattern.leading_blanks - present
    for at, key in zip(old[skipped:], pattern.all_keys[skipped:], strict=True):
        while key and not loose(document.lines[line]):
            line += 1
        if key or (line < match.end and not loose(document.lines[line])):
            pairing[at] = line
            line += 1
    return pairing


def _reindented(
    document: Document, lines: tuple[Line, ...], pairing: dict[int, int]
) -> tuple[Line, ...]:
    pairs = {
        at: (indent_of(lines[at][1]), indent_of(document.lines[line]))
        for at, line in pairing.items()
        if loose(lines[at][1])
    }
    if all(ours == theirs for ours, theirs in pairs.values()):
        return lines
    style = guess_style(text for _, text in lines)
    transform = find_transform(list(pairs.values()), style, document.style)
    alike: dict[str, list[int]] = defaultdict(list)
    for at, (ours, _) in pairs.items():
        alike[ours].append(at)

    def nearest(at: int, indent: str) -> str | None:
        after = bisect.bisect(alike[indent], at)
        near = alike[indent][max(after - 1, 0) : after + 1]
        best = min(near, key=lambda n: (abs(n - at), lines[n][0] == CONTEXT), default=None)
        return None if best is None else pairs[best][1]

    def moved(at: int, text: str) -> str:
        indent = indent_of(text)
        wanted = transform(indent) if transform else nearest(at, indent)
        if wanted is None:
            raise Unindentable(text.strip())
        return wanted + text[len(indent) :]

    return tuple(
        (mark, moved(at, text) if mark == ADDED and text.strip() else text)
        for at, (mark, text) in enumerate(lines)
    )
