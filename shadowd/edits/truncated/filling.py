"""Places the pieces between a block's placeholders, and turns each into splices."""

import bisect
import itertools
import re
from dataclasses import dataclass, field

from shadowd.edits.document import Document, Splice
from shadowd.edits.match import explain
from shadowd.edits.match.keys import indent_of, plain
from shadowd.edits.placeholders import is_placeholder
from shadowd.edits.result import refusal
from shadowd.edits.truncated.edges import Edge, Edges
from shadowd.edits.truncated.outline import Outline, is_closer, name_of, same_statement
from shadowd.errors import Code, ShadowError

_SECTION = re.compile(r"\[.*\]")
_ADVICE = "Start and end each piece with lines that the file has unchanged, or send a diff."


@dataclass(slots=True)
class _Piece:
    number: int
    start: int
    end: int
    """Its solid lines in the block."""
    above: str | None
    """The placeholder above it. With none, it runs from the start of the file."""
    below: str | None
    core: range = range(0)
    """What is left without the new statements at its edges."""
    top: Edge = field(default_factory=lambda: Edge([], 0))
    bottom: Edge = field(default_factory=lambda: Edge([], 0))


def fill(document: Document, path: str, lines: list[str]) -> list[Splice]:
    return _Filler(document, path, lines).splices()


class _Filler:
    def __init__(self, document: Document, path: str, lines: list[str]) -> None:
        self._document = document
        self._path = path
        self._lines = lines
        self._rows: list[int] = []
        """The index in `lines` of each solid line."""
        self._pieces: list[_Piece] = []
        above, start = None, 0
        for row, line in enumerate([*lines, None]):
            if line is None or is_placeholder(line, path, document):
                if len(self._rows) > start:
                    self._pieces.append(
                        _Piece(len(self._pieces) + 1, start, len(self._rows), above, line)
                    )
                above, start = line, len(self._rows)
            elif plain(line):
                self._rows.append(row)
        gaps = {p.start: len(indent_of(p.above)) for p in self._pieces if p.above is not None}
        self._edges = Edges(document, Outline([plain(lines[row]) for row in self._rows], gaps))
        self._block, self._file = self._edges.block, self._edges.file

    def splices(self) -> list[Splice]:
        for piece in self._pieces:
            self._find_edges(piece)
        anchored = [piece for piece in self._pieces if piece.core]
        ranges = dict(
            zip((piece.number for piece in anchored), self._in_order(anchored), strict=True)
        )
        splices: list[Splice] = []
        for piece in self._pieces:
            if not piece.core:
                splices.append(self._at_an_end(piece))
            elif found := ranges[piece.number]:
                splices += self._replacing(piece, *found)
        return splices

    def _refusal(self, piece: _Piece, cause: str) -> ShadowError:
        return refusal(Code.NO_MATCH, self._path, cause, _ADVICE, piece.number)

    def _find_edges(self, piece: _Piece) -> None:
        edges, start, end = self._edges, piece.start, piece.end
        size = len(self._file.lines)
        whole_below = not indent_of(piece.below or "")  # an indented placeholder is part of a body
        cut = edges.top_cut(start, end)
        goes_first = piece.above is None and whole_below and not edges.ends_known(start, end)
        if cut == end and (goes_first or piece.below is None):
            return
        if piece.above is not None:
            if cut is None or cut == end:
                raise self._unknown(piece, start)
            start = cut
        piece.top = Edge([0], 0) if piece.above is None else edges.top(start, end)
        if not piece.top.places:
            raise self._unknown(piece, start)
        if piece.below is not None and whole_below:
            if (cut := edges.bottom_cut(start, end, piece.top.places)) is None or cut <= start:
                cause = "its last statement has a new name, but may be one of the file's, renamed."
                raise self._refusal(piece, cause)
            end = cut
        piece.core = range(start, end)
        if piece.below is None:
            piece.bottom = Edge([size - 1], 0)
        elif piece.top.length == end - start:
            piece.bottom = Edge([at + end - start - 1 for at in piece.top.places], end - start)
        elif not (bottom := edges.bottom(start, end, piece.top.places)).places:
            raise self._unknown(piece, end - 1)
        else:
            piece.bottom = bottom

    def _unknown(self, piece: _Piece, at: int) -> ShadowError:
        closest = explain.no_match(
            self._document, self._path, 0, self._block.lines[piece.start : piece.end]
        )
        text = self._block.lines[at].strip()[:80]
        cause = f"{text!r} stands beside a placeholder, but is not the file's line there."
        hint = (
            f"{closest.hint.removesuffix('Copy it exactly.')}{_ADVICE}"
            if "|" in closest.hint
            else _ADVICE
        )
        return refusal(Code.NO_MATCH, self._path, cause, hint, piece.number)

    def _in_order(self, pieces: list[_Piece]) -> list[tuple[int, int] | None]:
        """Each piece's first and last line in the file. None where that makes no difference."""
        earliest, latest, floor, ceiling = [], [], 0, len(self._file.lines)
        for piece in pieces:
            first = _first_from(piece.top.places, floor)
            reach = max(piece.top.length, piece.bottom.length, 1) - 1
            last = _first_from(piece.bottom.places, first + reach) if first is not None else None
            if first is None or last is None:
                raise self._refusal(piece, "the pieces are not in the order of the file.")
            earliest.append((first, last))
            floor = last + 1
        for piece in reversed(pieces):
            last = piece.bottom.places[bisect.bisect_left(piece.bottom.places, ceiling) - 1]
            reach = max(piece.top.length, piece.bottom.length, 1) - 1
            ceiling = piece.top.places[bisect.bisect_right(piece.top.places, last - reach) - 1]
            latest.append((ceiling, last))
        ranges: list[tuple[int, int] | None] = []
        for piece, one, other in zip(pieces, earliest, reversed(latest), strict=True):
            if one == other:
                ranges.append(one)
            elif piece.below is not None and all(
                self._is_unchanged(piece, *r) for r in (one, other)
            ):
                ranges.append(None)
            else:
                differing = (one[0], other[0]) if one[0] != other[0] else (one[1], other[1])
                lines = [self._document.index.line(at) for at in differing]
                raise explain.ambiguous(self._path, piece.number, lines, _ADVICE)
        return ranges

    def _is_unchanged(self, piece: _Piece, first: int, last: int) -> bool:
        index = self._document.index
        theirs = self._document.lines[index.line(first) : index.line(last) + 1]
        return list(map(plain, theirs)) == list(map(plain, self._text(piece.start, piece.end)))

    def _text(self, start: int, end: int) -> list[str]:
        return self._lines[self._rows[start] : self._rows[end - 1] + 1]

    def _blanks(self, solid: int, step: int) -> list[str]:
        """The block's blank lines just above or below one of its solid lines."""
        row = self._rows[solid]
        beside = (
            self._lines[row + 1 : row + 20]
            if step > 0
            else self._lines[max(row - 20, 0) : row][::-1]
        )
        return ["" for _ in itertools.takewhile(lambda line: not plain(line), beside)]

    def _at_an_end(self, piece: _Piece) -> Splice:
        lines, text = self._document.lines, self._text(piece.start, piece.end)
        if piece.above is None:
            at = int(lines[0].startswith("#!"))
            touching = at < len(lines) and plain(lines[at])
            return Splice(at, at, text + (self._blanks(piece.end - 1, 1) if touching else []))
        return Splice(
            len(lines),
            len(lines),
            (self._blanks(piece.start, -1) if plain(lines[-1]) else []) + text,
        )

    def _replacing(self, piece: _Piece, first: int, last: int) -> list[Splice]:
        self._check_ends(piece, first, last)
        document, index = self._document, self._document.index
        start, end = index.line(first), index.line(last) + 1
        row, core = self._rows[piece.start], piece.core
        text = self._text(piece.start, piece.end)
        # Lines that only served to place the piece stay as the file has them.
        for count in range(piece.top.length):
            text[self._rows[core[count]] - row] = document.lines[index.line(first + count)]
        for count in range(piece.bottom.length):
            text[self._rows[core[-1 - count]] - row] = document.lines[index.line(last - count)]
        if core.start > piece.start:
            if not self._file.is_between_statements(first):
                raise self._unknown(piece, piece.start)
            if start and plain(document.lines[start - 1]):
                text = self._blanks(piece.start, -1) + text
        if core.stop < piece.end:
            if not self._file.is_between_statements(last + 1):
                raise self._unknown(piece, piece.end - 1)
            if end < len(document.lines) and plain(document.lines[end]):
                text += self._blanks(piece.end - 1, 1)
        if piece.above is None:
            start, text = 0, self._lines[:row] + text
        if piece.below is None:
            end, text = len(document.lines), text + self._lines[self._rows[piece.end - 1] + 1 :]
        splices = document.differences(start, end, text)
        self._check_edges(piece, first, last, splices)
        return splices

    def _check_edges(self, piece: _Piece, first: int, last: int, splices: list[Splice]) -> None:
        """A new block that starts or ends as one of the file's does must not replace that one."""
        block, file, core = self._block, self._file, piece.core
        ours, theirs = core.start + piece.top.length, first + piece.top.length
        decorated = 0 < piece.top.length < len(core) and all(
            line.lstrip().startswith(("@", "#[", "/**")) for line in block.lines[core.start : ours]
        )
        if (
            decorated
            and theirs <= last
            and not same_statement(block.lines[ours], file.lines[theirs])
        ):
            raise self._unknown(piece, ours)
        if piece.below is None or not splices:
            return
        gone = [
            line
            for line in self._document.lines[splices[-1].start : splices[-1].end]
            if plain(line)
        ]
        shrinks = len(gone) > sum(1 for line in splices[-1].lines if plain(line))
        ours, theirs = block.header(core[-1]), file.header(last)
        if (
            ours > core.start
            and theirs >= first
            and not same_statement(block.lines[ours], file.lines[theirs])
        ):
            if shrinks or piece.bottom.length < core[-1] - ours:
                raise self._unknown(piece, ours)
        elif piece.bottom.length == 1 and any(_SECTION.fullmatch(line) for line in gone):
            raise self._unknown(piece, core[-1])
        grown = tuple(f"{line}," for line in file.lines[last + 1 : last + 2])
        if any(line.startswith(grown) for line in block.lines[core.stop : piece.end]):
            raise self._unknown(piece, core.stop)  # an import that has grown is not a new one

    def _check_ends(self, piece: _Piece, first: int, last: int) -> None:
        """With no placeholder beyond it, a piece runs to that end. That must lose nothing."""
        ours = range(piece.start, piece.end)
        theirs = range(first, last + 1)
        for placeholder, side, step in ((piece.above, "start", 1), (piece.below, "end", -1)):
            if placeholder is not None:
                continue
            outer, file_outer = ours[::step][0], theirs[::step][0]
            text = self._block.lines[outer]
            closes_new = is_closer(text) and self._edges.is_new(
                self._block.openers.get(outer, outer)
            )
            in_new = step < 0 and self._edges.new_at_bottom(piece.start, piece.end) < piece.end
            if (
                text != self._file.lines[file_outer]
                and not closes_new
                and not in_new
                and self._edges.find(outer, outer + 1)
            ):
                shown = repr(text.strip()[:80])
                cause = (
                    f"no placeholder stands at the {side}, but {shown} is not the file's {side}."
                )
                raise self._refusal(piece, cause)
            if lost := self._lost(ours[::step], theirs[::step]):
                cause = f"no placeholder stands at the {side}, so {lost[:80]!r} would be lost."
                raise self._refusal(piece, cause)

    def _lost(self, ours: range, theirs: range) -> str:
        """A statement of the file that lies beyond the piece's outermost known line."""
        kept = self._block.names()
        solid = (at for at in ours if not is_closer(self._block.lines[at]))
        outermost = next(
            (self._block.lines[at] for at in solid if self._edges.find(at, at + 1)), None
        )
        # A line that the file has more than once does not show how far the piece reaches.
        unique = sum(self._file.lines[at] == outermost for at in theirs) == 1
        for at in theirs:
            line = self._file.lines[at]
            if self._file.is_start(at):
                return "" if name_of(line) in kept else line
            if unique and line == outermost:
                return ""
        return ""


def _first_from(places: list[int], floor: int) -> int | None:
    at = bisect.bisect_left(places, floor)
    return places[at] if at < len(places) else None
