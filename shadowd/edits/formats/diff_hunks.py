"""From the lines under an `@@` to a hunk: spacing, prose after it, and `\\ No newline`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from shadowd.edits.formats.marked import Header, readings, without_blank_end
from shadowd.edits.operations import ADDED, REMOVED, CrlfLine, Hunk, Insertion, Literal, Reading

_NO_NEWLINE = re.compile(r" ?\\ No newline", re.IGNORECASE)
_BULLET_OR_RULE = re.compile(r"- \S|-{2,} ?$")


@dataclass(slots=True)
class RawHunk:
    header: Header
    lines: list[str] = field(default_factory=list)
    own_endings: bool = True
    """False if its header ended in CRLF, so that its lines' endings are not the file's."""

    def exact_lines(self) -> list[tuple[str, bytes]] | None:
        """Each line's mark and bytes, if it is as a program writes it."""
        lines = self.lines[: _counted_end(self.header, self.lines)]
        if not self.own_endings or not counts_met(self.header, lines):
            return None
        found: list[tuple[str, bytes]] = []
        for line in lines:
            if found and _NO_NEWLINE.match(line):
                found[-1] = found[-1][0], found[-1][1].removesuffix(b"\n")
            else:
                ending = b"\r\n" if isinstance(line, CrlfLine) else b"\n"
                found.append((line[:1], line[1:].encode(errors="surrogateescape") + ending))
        return found

    def uncounted(self) -> tuple[int, int]:
        start = (self.header.line or 1) - 1
        return start + _counts(self.lines)[0], start + (self.header.old_count or 0)

    def stops_short(self, mark: str) -> bool:
        """Whether it ends on a line with that mark, short of the new lines that it counts."""
        lines = without_blank_end(self.lines)
        if not lines or not lines[-1].startswith(mark) or self.header.new_count is None:
            return False
        return (
            _prose_start(self.header, lines) is None and _counts(lines)[1] < self.header.new_count
        )


def literal_bytes(hunks: Sequence[RawHunk]) -> Literal:
    """Only a diff that holds a CR or a byte-order mark says more than its text does."""
    lines = (line for hunk in hunks for line in hunk.lines)
    if not any(isinstance(line, CrlfLine) or line[1:2] == "\ufeff" for line in lines):
        return Literal()
    exact, converts = [], False
    for hunk in hunks:
        if (marked := hunk.exact_lines()) is None:
            return Literal()
        old, new = (b"".join(d for m, d in marked if m != other) for other in (ADDED, REMOVED))
        exact.append((max((hunk.header.line or 0) - (1 if old else 0), 0), old, new))
        removed = {data for mark, data in marked if mark == REMOVED}
        added = {data for mark, data in marked if mark == ADDED}
        converts |= any(
            data.replace(b"\r\n", b"\n") in other - own
            for own, other in ((removed, added), (added, removed))
            for data in own - other
        )
    return Literal(exact, converts)


def _counts(lines: Sequence[str]) -> tuple[int, int]:
    marks = [line[:1] for line in lines if not _NO_NEWLINE.match(line)]
    return len(marks) - marks.count(ADDED), len(marks) - marks.count(REMOVED)


def counts_met(header: Header, lines: Sequence[str]) -> bool:
    return _counts(lines) == (header.old_count, header.new_count)


def _counted_end(header: Header, lines: Sequence[str]) -> int | None:
    """Where the hunk ends if its header's counts are right."""
    old = new = 0
    for at, line in enumerate(lines):
        if _NO_NEWLINE.match(line):
            continue
        if (old, new) == (header.old_count, header.new_count):
            return at
        old += line[:1] != ADDED
        new += line[:1] != REMOVED
    return None


def _prose_start(header: Header, lines: Sequence[str]) -> int | None:
    """Where the text after a bare hunk may begin. No line that could be a change lies in it."""
    counted = _counted_end(header, lines)
    if counted is not None and lines[counted] == "-- ":  # the signature of `git format-patch`
        return counted
    after = lines[counted : counted + 2] if counted is not None else []
    if len(after) == 2 and not after[0] and re.fullmatch(r"[A-Z*#].*[:.*]", after[1]):
        rest = lines[counted:]
        if all(line[:1] not in ("+", "-") or re.match(r"[-+] \S", line) for line in rest):
            return counted
    start = None
    for at in range(len(lines) - 1, 0, -1):
        line = lines[at]
        if line[:1] == ADDED or (line[:1] == REMOVED and not _BULLET_OR_RULE.match(line)):
            break
        if not line or line[0] not in " -\\":
            start = at
    if start is None:
        return None
    # A blank line ends the hunk. Context that has lost its space may come before that.
    gap = next((at for at in range(start, len(lines)) if not lines[at]), None)
    marked = all(line[:1] in " +-\\" for line in lines[:start])
    if gap is None or (marked and counted == start):
        return start if marked else None
    while gap + 1 < len(lines) and lines[gap + 1][:1] == " ":
        gap = next((at for at in range(gap + 1, len(lines)) if not lines[at]), len(lines))
    return gap if gap < len(lines) else None


def _single_spaced(lines: Sequence[str], *, fenced: bool) -> Sequence[str]:
    pairs = 0
    while 2 * pairs + 1 < len(lines) and not lines[2 * pairs]:
        pairs += 1
    rest = lines[2 * pairs :]
    # Lines that follow each other without a gap must be prose, and so must the one before them.
    prose = all(line[:1] not in (ADDED, REMOVED, " ") for line in lines[: 2 * pairs][-1:])
    prose = prose and not fenced and not any(line[:1] == ADDED for line in rest)
    whole = not any(rest) or prose
    if pairs < 2 or not whole or sum(line[:1] in ("+", "-") for line in lines[: 2 * pairs]) < 1:
        return lines
    return [*lines[1 : 2 * pairs : 2], *rest]


def build_hunk(raw: RawHunk, *, fenced: bool) -> Hunk | None:
    header = raw.header
    lines = raw.lines
    if not counts_met(header, without_blank_end(lines)):
        lines = list(_single_spaced(lines, fenced=fenced))
    lines = list(without_blank_end(lines))
    if not any(line.strip() for line in lines):
        return None
    prose = None if fenced or counts_met(header, lines) else _prose_start(header, lines)
    own = lines[:prose]
    ends = {own[at - 1][:1] for at, line in enumerate(own) if at and _NO_NEWLINE.match(line)}
    final_newline = False if ADDED in ends else True if ends == {REMOVED} else None

    tiers = readings(_unmarked(own))
    if any(text.strip() for text in tiers[0][0].old) and prose is not None:
        tiers = readings(_unmarked(lines))[:1] + tiers
    numbered = header.old_count == 0
    reading = tiers[0][0]
    only_adds = not "".join(reading.old).strip() and all(m != REMOVED for m, _ in reading.lines)
    # Blank context is taken at its word only where the header counts it.
    if only_adds and not (header.old_count and counts_met(header, own)):
        tiers = ((Reading(tuple((ADDED, text) for _, text in _trimmed(reading))),),)
    return Hunk(
        tiers,
        (header.anchor,) if header.anchor else (),
        header.line if numbered or tiers[0][0].old else None,
        at_end=bool(ends),
        final_newline=final_newline,
        insertion=Insertion.AFTER_LINE if numbered else Insertion.NOWHERE,
    )


def _unmarked(lines: Sequence[str]) -> list[str]:
    return [line for line in lines if not _NO_NEWLINE.match(line)]


def _trimmed(reading: Reading) -> Sequence[tuple[str, str]]:
    """Without the blank context at either end."""
    added = [at for at, (mark, _) in enumerate(reading.lines) if mark == ADDED]
    return reading.lines[added[0] : added[-1] + 1] if added else ()
