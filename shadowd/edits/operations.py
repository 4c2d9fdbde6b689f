"""What every format is parsed into."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from shadowd.entries import Kind
from shadowd.linediff import changed_spans
from shadowd.paths import RelPath

CONTEXT, REMOVED, ADDED = " ", "-", "+"

Line = tuple[str, str]
"""A mark and a line's text."""


@dataclass(frozen=True)
class Reading:
    """One way to understand a hunk's lines."""

    lines: tuple[Line, ...]
    warning: str = ""
    needs_blanks: bool = False
    """It holds only where the file has its blank lines."""
    unsure_indent: bool = False
    """Where it matches, its added lines may or may not lack one space."""

    @cached_property
    def old(self) -> list[str]:
        return [text for mark, text in self.lines if mark != ADDED]

    @cached_property
    def new(self) -> list[str]:
        return [text for mark, text in self.lines if mark != REMOVED]

    @cached_property
    def changes(self) -> bool:
        return any(mark != CONTEXT for mark, _ in self.lines)


class Insertion(Enum):
    """Where a hunk with no old side goes, in a file that has content."""

    BELOW_ANCHOR = auto()
    """Or at the end, if it has no anchor."""
    AFTER_LINE = auto()
    NOWHERE = auto()


@dataclass(frozen=True, slots=True)
class Hunk:
    tiers: tuple[tuple[Reading, ...], ...]
    """The readings of one tier compete. The next tier is tried only if none of them fits."""
    anchors: tuple[str, ...] = ()
    line: int | None = None
    """Where it says that its old side starts, from 1; with no old side, the line above it."""
    at_end: bool = False
    final_newline: bool | None = None
    """What it says of the file's last line ending, should it reach that far."""
    insertion: Insertion = Insertion.NOWHERE

    @property
    def reading(self) -> Reading:
        """The most literal one."""
        return self.tiers[0][0]


class CrlfLine(str):
    """A line that ended in CRLF, in edit text whose other lines did not all do so."""


@dataclass(frozen=True, slots=True)
class Literal:
    """What a diff says of a file's bytes, beyond the text of its lines."""

    hunks: Sequence[tuple[int, bytes, bytes]] = ()
    """Each one's first line from 0, old bytes and new bytes. Empty if they say nothing more."""
    converts: bool = False
    """Whether some line changes in its ending alone."""
    ids: tuple[str, str] | None = None
    """From git's `index` line."""
    ends_text: bool = False
    """Whether nothing follows it, so that it may have been cut off."""
    ends_in_line: bool = False
    """Whether the text ends in one of its added lines, with no line break."""
    uncounted: tuple[int, int] = (0, 0)
    """The old lines, from 0, that its last hunk counts and does not have."""


@dataclass(frozen=True, slots=True)
class Add:
    path: RelPath
    text: str
    kind: Kind = Kind.FILE
    literal: Literal | None = None


@dataclass(frozen=True, slots=True)
class Delete:
    path: RelPath
    listed: Sequence[str] = ()
    """The file's lines, if the edit gives them."""


@dataclass(frozen=True, slots=True)
class Move:
    path: RelPath
    target: RelPath
    keep_source: bool = False


@dataclass(frozen=True, slots=True)
class SetMode:
    path: RelPath
    kind: Kind


@dataclass(frozen=True, slots=True)
class Patch:
    """Hunks that all speak of the file as it was before the first of them."""

    path: RelPath
    hunks: Sequence[Hunk]
    may_create: bool = False
    literal: Literal | None = None


@dataclass(frozen=True, slots=True)
class Replace:
    """A marker pair. It has several parts where placeholders split it."""

    path: RelPath
    parts: Sequence[Hunk]
    above: Sequence[str] = ()
    """The lines just outside its markers, which may say where it belongs."""
    below: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Substitute:
    """A tool call's old and new text, which need not be whole lines."""

    path: RelPath
    old: str
    new: str
    count: int | None = 1
    """How many matches there must be. None is any number."""


@dataclass(frozen=True, slots=True)
class Rewrite:
    """A whole file, perhaps with placeholders for what stays."""

    path: RelPath
    text: str
    may_be_fragment: bool = True
    said: str = ""
    """The prose just above it."""


@dataclass(frozen=True, slots=True)
class Insert:
    """Text at a cursor. Both numbers count from 1, in characters."""

    path: RelPath
    row: int
    column: int
    text: str


@dataclass(frozen=True, slots=True)
class EditCell:
    """One cell of a notebook, by its id. An insertion goes below that cell, or with none on top."""

    path: RelPath
    mode: str
    """One of replace, insert and delete."""
    cell_id: str
    text: str
    cell_type: str
    """Empty keeps the type that the cell has."""


TextOperation = Patch | Replace | Substitute | Rewrite | Insert
Operation = Add | Delete | Move | SetMode | EditCell | TextOperation


def compare_sides(old: Sequence[str], new: Sequence[str]) -> Reading:
    """The lines that both sides share are context."""
    lines: list[Line] = []
    at = 0
    for span in changed_spans(old, new):
        lines += ((CONTEXT, text) for text in old[at : span.old_start])
        lines += ((REMOVED, text) for text in old[span.old_start : span.old_end])
        lines += ((ADDED, text) for text in new[span.new_start : span.new_end])
        at = span.old_end
    return Reading((*lines, *((CONTEXT, text) for text in old[at:])))
