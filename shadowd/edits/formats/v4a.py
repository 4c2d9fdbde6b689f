"""V4A patches: `*** Begin Patch`, a section per file, `*** End Patch`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from shadowd.edits.formats.context import Context
from shadowd.edits.formats.marked import Header, parse_header, readings, without_blank_end
from shadowd.edits.operations import Add, Delete, Hunk, Insertion, Move, Operation, Patch
from shadowd.edits.result import cut_off, malformed

_START = re.compile(r"\s*\*\*\* ?(Begin Patch\s*$|(Add|Update|Delete) File:)", re.IGNORECASE)
_MARKER = re.compile(
    r"\*\*\* ?(?:(Begin Patch|End Patch|End of File)(?: ?\*\*\*)?"
    r"|((?:Add|Update|Delete) File|Move to):(.*))",
    re.IGNORECASE,
)
_END = re.compile(r"\*\*\* ?End Patch", re.IGNORECASE)
_END_OF_FILE = "\0"
_SECTIONS = "The sections are `*** Add File:`, `*** Update File:` and `*** Delete File:`."


@dataclass(slots=True)
class _FileSection:
    verb: str
    path: str
    move_to: str = ""
    body: list[str] = field(default_factory=list)


def starts_v4a(line: str) -> bool:
    return "***" in line and _START.match(line) is not None


def find_end(lines: Sequence[str], start: int) -> int | None:
    """The index of the End line. One with a space before it may be context, if another follows."""
    margin = len(lines[start]) - len(lines[start].lstrip())
    padded = None
    for at in range(start + 1, len(lines)):
        line = lines[at]
        if "***" not in line:
            continue
        flush = len(line) - len(line.lstrip()) <= margin
        if _END.match(line.lstrip()):
            if flush:
                return at
            padded = at if padded is None else padded
        elif padded is not None and flush and line.strip().lower() == "*** begin patch":
            break
    return padded


def parse_v4a(lines: Sequence[str], context: Context) -> Iterator[Operation]:
    """Takes a patch without its End line, which the caller knows to be whole."""
    context.saw("v4a")
    sections = _sections(_dedented(lines), context)
    if not sections:
        raise malformed("The V4A patch is empty.", _SECTIONS)
    for section in sections:
        path = context.path(section.path)
        body = without_blank_end(section.body)
        if section.verb == "add":
            yield Add(path, _new_text(body))
        elif section.verb == "delete":
            if any(line.strip() and not line.startswith(("-", "@@")) for line in body):
                raise malformed(f"Lines follow `*** Delete File: {path}`.", "Leave them out.")
            yield Delete(path, [line[1:] for line in body if line.startswith("-")])
        else:
            hunks = list(_hunks(body))
            if not hunks and not section.move_to:
                hint = "Give it a hunk: `@@`, then lines marked with a space, `-` or `+`."
                raise malformed(f"`*** Update File: {path}` changes nothing.", hint)
            if hunks:
                yield Patch(path, hunks)
            if section.move_to:
                yield Move(path, context.path(section.move_to))


def _dedented(lines: Sequence[str]) -> Sequence[str]:
    margin = lines[0][: len(lines[0]) - len(lines[0].lstrip())]
    if margin and all(line.startswith(margin) or not line.strip() for line in lines):
        return [line[len(margin) :] for line in lines]
    return lines


def _sections(lines: Sequence[str], context: Context) -> list[_FileSection]:
    sections: list[_FileSection] = []
    for line in lines:
        body = sections[-1].body if sections else None
        marker = _MARKER.fullmatch(line.strip()) if "***" in line else None
        # With a space before it, it is context if the file has it: that may be about patches.
        if marker and line[0] == " " and sections and context.has_line(sections[-1].path, line):
            marker = None
        if marker and (marker[1] or "").lower() == "end of file" and body is not None:
            body.append(_END_OF_FILE)
        elif marker:
            _take_marker(sections, (marker[1] or marker[2]).lower(), (marker[3] or "").strip())
        elif line.startswith("*** "):
            raise malformed(f"The V4A line {line[:100]!r} is unknown.", _SECTIONS)
        elif body is not None:
            body.append(line)
        elif line.strip():
            raise malformed(f"The V4A line {line[:100]!r} belongs to no file.", _SECTIONS)
    return sections


def _take_marker(sections: list[_FileSection], name: str, path: str) -> None:
    if len(path) > 2 and path[0] == path[-1] and path[0] in "`\"'":
        path = path[1:-1]
    if name.endswith(" file") and name != "end of file":
        sections.append(_FileSection(name.split()[0], path))
    elif name == "move to" and sections and sections[-1].verb == "update" and path:
        sections[-1].move_to = path
    elif name != "begin patch":
        raise malformed(f"`*** {name.capitalize()}` is out of place.", _SECTIONS)
    elif sections:
        raise cut_off("inside a V4A patch, where another begins")


def _new_text(body: Sequence[str]) -> str:
    lines = [line for line in body if line != _END_OF_FILE]
    if lines and re.fullmatch(r"@@[-+,\d\s]*(@@)?\s*", lines[0]):
        del lines[0]
    if bare_end := bool(lines) and lines[-1].startswith("\\ No newline"):
        del lines[-1]
    text = "".join(line.removeprefix("+") + "\n" for line in without_blank_end(lines))
    return text.removesuffix("\n") if bare_end else text


def _hunks(body: Sequence[str]) -> Iterator[Hunk]:
    headers: list[Header] = []
    raw: list[str] = []
    for line in (*body, "@@"):
        if not line.startswith("@@") and line != _END_OF_FILE:
            raw.append(line)
            continue
        if any(text.strip() for text in raw):
            tiers = readings([text for text in raw if not text.startswith("\\ No newline")])
            anchors = tuple(header.anchor for header in headers if header.anchor)
            last = headers[-1] if headers else Header()
            numbered = last.old_count == 0 and not anchors
            yield Hunk(
                tiers,
                anchors,
                last.line,
                at_end=line == _END_OF_FILE,
                insertion=Insertion.AFTER_LINE if numbered else Insertion.BELOW_ANCHOR,
            )
            headers = []
        raw = []
        if line != _END_OF_FILE:
            headers.append(parse_header(line))
