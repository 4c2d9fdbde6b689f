"""Anchors: lines named above a hunk, which say under what it belongs."""

import bisect
from collections.abc import Sequence

from shadowd.edits.document import Document
from shadowd.edits.match.keys import indent_of, loose
from shadowd.edits.match.ladder import Match, strict_matches
from shadowd.edits.operations import Reading

Anchor = str | tuple[Reading, ...]
"""A line's text or its start, or the readings of a hunk that has only context."""


class Anchors:
    """Good while the document does not change."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._known: dict[tuple[Anchor, bool], list[int]] = {}

    def _lines(self, anchor: Anchor, *, by_start: bool) -> list[int]:
        if (anchor, by_start) not in self._known:
            index = self._document.index
            if isinstance(anchor, str):
                key = loose(anchor)
                solid = index.starting_with(key) if by_start else index.find([key])
                lines = list(map(index.line, solid))
            else:
                lines = [match.end - 1 for match in strict_matches(self._document, anchor)]
            self._known[anchor, by_start] = lines
        return self._known[anchor, by_start]

    def occurrences(self, anchor: Anchor, floor: int) -> tuple[list[int], int]:
        """The lines that an anchor could mean, and the first of them at or below `floor`."""
        lines = self._lines(anchor, by_start=False)
        if not lines or lines[-1] < floor:
            lines = self._lines(anchor, by_start=True)
        return lines, bisect.bisect_left(lines, floor)

    def _narrowed(self, line: int, anchors: Sequence[Anchor]) -> int | None:
        for anchor in anchors:
            lines, at = self.occurrences(anchor, line + 1)
            if at == len(lines):
                return None
            line = lines[at]
        return line

    def lines_meant(self, anchors: Sequence[Anchor], floor: int) -> list[int]:
        """Up to two of the lines that stacked anchors lead to."""
        lines, first = self.occurrences(anchors[0], floor)
        meant: dict[int, None] = {}
        for at in range(first, len(lines)):
            self._document.index.spend(1)
            if len(meant) == 2 or (line := self._narrowed(lines[at], anchors[1:])) is None:
                break
            meant[line] = None
        return list(meant)

    def pick(self, anchors: Sequence[Anchor], floor: int, matches: list[Match]) -> Match | None:
        """The first match at or below the anchors, if every place they could mean agrees."""
        lines, first = self.occurrences(anchors[0], floor)
        picked = None
        for at in range(first, len(lines)):
            self._document.index.spend(1)
            if (line := self._narrowed(lines[at], anchors[1:])) is None:
                break
            below = bisect.bisect_right(matches, line, key=lambda match: match.end)
            if below == len(matches):
                break
            if picked not in (None, below):
                return None
            picked = below
        return None if picked is None else matches[picked]

    def missing(self, anchors: Sequence[Anchor]) -> str:
        """The text of the first anchor that is nowhere in the file."""
        lost = next((anchor for anchor in anchors if not self.occurrences(anchor, 0)[0]), "")
        return lost if isinstance(lost, str) else " ".join(map(loose, lost[0].old))

    def only_below(self, anchors: Sequence[Anchor], match: Match) -> int | None:
        """The line of an anchor that occurs once in the file, if the match is wholly above it."""
        for anchor in anchors:
            lines = self._lines(anchor, by_start=False) or self._lines(anchor, by_start=True)
            # Git shortens a long anchor, which may then equal some other line.
            shortened = isinstance(anchor, str) and len(anchor) >= 78
            if len(lines) == 1 and lines[0] >= match.end and not shortened:
                return lines[0]
        return None

    def encloses(self, anchor: Anchor, match: Match) -> bool:
        """False if the match is clearly under something else than its anchor."""
        if not isinstance(anchor, str):
            return True
        lines = self._lines(anchor, by_start=True)
        above = bisect.bisect_left(lines, match.end) - 1
        if above < 0:
            return not lines
        text = self._document.lines[lines[above]]
        sibling = indent_of(text) + text.split()[0] + " "
        between = self._document.lines[lines[above] + 1 : match.start][-200:]
        return not any(line.startswith(sibling) for line in between)
