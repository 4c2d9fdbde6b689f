"""The body of a V4A or diff hunk: lines marked with a space, `-` or `+`, often sloppily."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from shadowd.edits.match.keys import indent_of
from shadowd.edits.operations import ADDED, CONTEXT, REMOVED, Line, Reading

_HEADER = re.compile(
    r"@@+\s*-(\d{1,9})(?:,(\d{1,9}))?(?:\s+\+(\d{1,9})(?:,(\d{1,9}))?)?\s*(?:@@+|$)"
)
_NO_NUMBERS = re.compile(r"@@+(?:[-+,.\s\dxXNnMm…?]*@@+)?")
_LOST_PLUS = "a line without a mark, between added lines, was taken as added"

Tiers = tuple[tuple[Reading, ...], ...]


@dataclass(frozen=True, slots=True)
class Header:
    """What an `@@` line says."""

    anchor: str = ""
    line: int | None = None
    old_count: int | None = None
    new_count: int | None = None


def parse_header(text: str) -> Header:
    if not (found := _HEADER.match(text)):
        marker = _NO_NUMBERS.match(text)
        anchor = text[marker.end() if marker else 0 :].strip().removesuffix("@@").strip()
        return Header("" if anchor in ("...", "…") else anchor)
    anchor = text[found.end() :].strip()
    old, new = (int(count or 1) for count in (found[2], found[4]))
    if (found[1], old, found[3], new) == ("0", 0, "0", 0):
        return Header(anchor)
    return Header(anchor, int(found[1]), old, new if found[3] else None)


def without_blank_end(raw: Sequence[str]) -> Sequence[str]:
    end = len(raw)
    while end and not raw[end - 1]:
        end -= 1
    return raw[:end]


def readings(raw: Sequence[str]) -> Tiers:
    """The ways to understand a hunk's body, the most literal first."""
    raw = list(without_blank_end(raw))
    strays = _between_added(raw)
    blank_strays = {at for at in strays if not raw[at]}
    if raw[:1] != [""] and all(line[:1] == ADDED or not line for line in raw):
        return ((Reading(tuple((ADDED, line[1:]) for line in raw)),),)
    first = _columns(raw, set(), "")
    if blank_strays:
        # As context a blank line fits anywhere once blank lines are ignored, and would be lost.
        first = tuple(replace(reading, needs_blanks=True) for reading in first)
        first += _columns(raw, blank_strays, _LOST_PLUS)
    return (first, _columns(raw, strays, _LOST_PLUS)) if strays - blank_strays else (first,)


def _between_added(raw: Sequence[str]) -> set[int]:
    strays: set[int] = set()
    run: list[int] | None = None
    for at, line in enumerate(raw):
        if line[:1] == ADDED:
            strays.update(run or ())
            run = []
        elif line[:1] in (REMOVED, CONTEXT):
            run = None
        elif run is not None:
            run.append(at)
    return strays


def _columns(raw: Sequence[str], added: set[int], warning: str) -> tuple[Reading, ...]:
    """With and without a marker column on the context, the likelier first."""

    def read(column: bool) -> Reading:
        lines: list[Line] = []
        for at, line in enumerate(raw):
            if line[:1] in (ADDED, REMOVED):
                mark, text = line[0], line[1:]
            else:
                mark = ADDED if at in added else CONTEXT
                text = line.removeprefix(" ") if column else line
            lines.append((mark, text.removeprefix("\ufeff")))
        return Reading(tuple(lines), warning)

    with_column, without = read(True), read(False)
    if with_column == without:
        return (with_column,)
    context = [text for mark, text in without.lines if mark == CONTEXT and text.strip()]
    changed = [text for mark, text in without.lines if mark != CONTEXT and text.strip()]
    if changed and len(context) == sum(bool(text.strip()) for text in without.old):
        # Only context places it. If that is indented by one space, as in a block comment, the
        # space may have served as its marker too, and the added lines then lack it.
        lead, shallow = changed[0][:2], [text for text in context if indent_of(text) == " "]
        if shallow and all(text[0] == " " for text in context):
            if any(text[1:3] == lead for text in shallow):
                return (with_column,)
            without = replace(without, unsure_indent=all(text[:2] != lead for text in shallow))
    # Indents are nearly always even, so an even count of spaces has no marker in it.
    lost = all(indent_of(text).count(" ") % 2 == 0 for text in context + changed)
    return (without, with_column) if context and lost else (with_column, without)
