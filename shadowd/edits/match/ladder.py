"""The ladder: the places where a hunk fits, at the strictest pass that finds any."""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rapidfuzz.distance import Levenshtein

from shadowd.edits.document import Document
from shadowd.edits.match.index import knuth_morris_pratt
from shadowd.edits.match.keys import indent_of, loose, plain
from shadowd.edits.operations import ADDED, CONTEXT, REMOVED, Reading

EXACT, INDENTATION, BLANK_LINES, ESCAPES, TYPOS = 1, 4, 5, 6, 7
LOOSENESS = {
    2: "ignoring trailing whitespace",
    3: "treating look-alike characters as equal",
    INDENTATION: "ignoring indentation",
    BLANK_LINES: "ignoring blank lines",
    ESCAPES: "decoding backslash escapes",
    TYPOS: "allowing for typos in its context",
}

_TYPOS_PER_LINE = 0.34
_ESCAPE = re.compile(r"""\\([tn"'\\])""")
_ESCAPED = {"t": "\t", "n": "\n"}


def unescape(text: str) -> str:
    return _ESCAPE.sub(lambda found: _ESCAPED.get(found[1], found[1]), text)


class Pattern:
    """A reading's old side, prepared for searching."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.all_keys = [loose(text) for text in reading.old]
        self.keys = list(filter(None, self.all_keys))
        solid = [at for at, key in enumerate(self.all_keys) if key]
        self.leading_blanks = solid[0] if solid else 0
        self.trailing_blanks = len(self.all_keys) - solid[-1] - 1 if solid else 0
        changed = [at for at, (mark, _) in enumerate(reading.lines) if mark != CONTEXT]
        self.context_above = changed[0] if changed else 0
        self.context_below = len(reading.lines) - changed[-1] - 1 if changed else 0

    @functools.cached_property
    def stripped(self) -> list[str]:
        return [text.rstrip() for text in self.reading.old]

    @functools.cached_property
    def plain(self) -> list[str]:
        return list(map(plain, self.reading.old))


@dataclass(frozen=True, slots=True)
class Match:
    """The old side pairs with the file's lines `start:end`."""

    start: int
    end: int
    level: int
    pattern: Pattern

    @property
    def change_start(self) -> int:
        """About where its changes begin; exactly so unless blank lines were ignored."""
        return min(self.start + self.pattern.context_above, self.end)

    @property
    def change_end(self) -> int:
        return max(self.end - self.pattern.context_below, self.change_start)


def strict_matches(document: Document, readings: Sequence[Reading]) -> list[Match]:
    """Passes 1 to 6, in the order of the file."""
    if matches := _unaltered(document, readings):
        return matches
    decoded = [_decoded(reading) for reading in readings if any("\\" in t for t in reading.old)]
    return [Match(m.start, m.end, ESCAPES, m.pattern) for m in _unaltered(document, decoded)]


def exact_match_at(document: Document, reading: Reading, start: int) -> Match | None:
    end = start + len(reading.old)
    fits = start >= 0 and reading.old and document.lines[start:end] == reading.old
    return Match(start, end, EXACT, Pattern(reading)) if fits else None


def _decoded(reading: Reading) -> Reading:
    lines = ((mark, part) for mark, text in reading.lines for part in unescape(text).split("\n"))
    return replace(reading, lines=tuple(lines))


def _unaltered(document: Document, readings: Sequence[Reading]) -> list[Match]:
    patterns = [Pattern(reading) for reading in readings if reading.old]
    matches = [
        m for pattern in patterns if not pattern.keys for m in _blank_matches(document, pattern)
    ]
    runs = {tuple(pattern.keys) for pattern in patterns if pattern.keys}
    places = {run: document.index.find(list(run)) for run in runs}
    found = [(pattern, places[tuple(pattern.keys)]) for pattern in patterns if pattern.keys]
    matches += (m for pattern, solids in found for m in _exact(document, pattern, solids))
    if not any(match.level == EXACT for match in matches):
        for pattern, solids in found:
            document.index.spend(len(solids) * (2 + len(pattern.keys) // 4))
            matches += (_graded(document, pattern, solid) for solid in solids)
    return _strictest(document, matches)


def _exact(document: Document, pattern: Pattern, solids: list[int]) -> list[Match]:
    old, lines = pattern.reading.old, document.lines
    document.index.spend(len(solids))
    if len(solids) * len(old) > 16 * len(lines):
        document.index.spend(len(lines))
        starts = list(knuth_morris_pratt(lines, old))
    else:
        near = (document.index.line(solid) - pattern.leading_blanks for solid in solids)
        starts = [start for start in near if start >= 0 and lines[start : start + len(old)] == old]
    return [Match(start, start + len(old), EXACT, pattern) for start in starts]


def _strictest(document: Document, matches: list[Match]) -> list[Match]:
    """Where several readings fit in one place, the most evenly indented stands, else the first."""
    matches = [m for m in matches if m.level < BLANK_LINES or not m.pattern.reading.needs_blanks]
    level = min((match.level for match in matches), default=0)
    by_place: dict[int, Match] = {}
    for match in matches:
        if match.level == level:
            solid = bool(match.pattern.keys)
            place = document.index.line(document.index.solid(match.start)) if solid else match.start
            rival = by_place.setdefault(place, match)
            if rival is not match and _shifts(document, match) < _shifts(document, rival):
                by_place[place] = match
    return [by_place[place] for place in sorted(by_place)]


def _shifts(document: Document, match: Match) -> int:
    """By how many different amounts its lines are indented otherwise than the file's."""
    ours = (text for text in match.pattern.reading.old if loose(text))
    theirs = (text for text in document.lines[match.start : match.end] if loose(text))
    return len({len(indent_of(b)) - len(indent_of(a)) for a, b in zip(ours, theirs, strict=True)})


def _graded(document: Document, pattern: Pattern, solid: int) -> Match:
    old = pattern.reading.old
    start = document.index.line(solid) - pattern.leading_blanks
    lines = document.lines[start : start + len(old)] if start >= 0 else []
    if list(map(loose, lines)) != pattern.all_keys:
        return _spanning(document, pattern, solid, BLANK_LINES)
    if [line.rstrip() for line in lines] == pattern.stripped:
        level = 2
    else:
        level = 3 if list(map(plain, lines)) == pattern.plain else INDENTATION
    return Match(start, start + len(old), level, pattern)


def _spanning(document: Document, pattern: Pattern, solid: int, level: int) -> Match:
    """The match over some solid lines, with as many of its blank edges as the file has."""
    lines = document.lines
    start = first = document.index.line(solid)
    end = last = document.index.line(solid + len(pattern.keys) - 1) + 1
    while start > max(first - pattern.leading_blanks, 0) and not loose(lines[start - 1]):
        start -= 1
    while end < min(last + pattern.trailing_blanks, len(lines)) and not loose(lines[end]):
        end += 1
    return Match(start, end, level, pattern)


def _blank_matches(document: Document, pattern: Pattern) -> Iterator[Match]:
    old, blanks = pattern.reading.old, 0
    document.index.spend(len(document.lines))
    for at, line in enumerate(document.lines):
        blanks = 0 if line.strip() else blanks + 1
        if blanks >= len(old):
            start = at + 1 - len(old)
            document.index.spend(len(old) // 64)
            yield Match(
                start, at + 1, EXACT if document.lines[start : at + 1] == old else 2, pattern
            )


def typo_matches(document: Document, readings: Sequence[Reading]) -> list[Match]:
    """Pass 7."""
    matches = [
        _spanning(document, pattern, solid, TYPOS)
        for pattern in map(Pattern, readings)
        for solid in _with_typos(document, pattern)
    ]
    return _strictest(document, matches)


def _with_typos(document: Document, pattern: Pattern) -> Iterator[int]:
    index, keys = document.index, pattern.keys
    if not (allowance := int(_TYPOS_PER_LINE * len(keys))):
        return
    marks = [mark for mark, text in pattern.reading.lines if mark != ADDED and loose(text)]
    rarest = sorted(range(len(keys)), key=lambda at: index.count(keys[at]))
    # Removed lines must be exact. So must one of any `allowance + 1` lines.
    seeds = [at for at in rarest if marks[at] == REMOVED][:1] or rarest[: allowance + 1]
    starts = {solid - at for at in seeds for solid in index.find([keys[at]])}
    for start in sorted(s for s in starts if 0 <= s <= len(index.keys) - len(keys)):
        left = allowance
        for at, key in enumerate(keys):
            if key != (found := index.keys[start + at]):
                exact = marks[at] == REMOVED
                left -= left + 1 if exact else Levenshtein.distance(key, found, score_cutoff=left)
                if left < 0:
                    break
        index.spend(at + 1)
        if left >= 0:
            yield start
