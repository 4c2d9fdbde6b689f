"""A change as hunks: the parts that are shown, accepted and rejected one by one."""

import hashlib
import io
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum, auto

from shadowd.entries import Change, Entry
from shadowd.linediff import Span
from shadowd.paths import RelPath
from shadowd.store.blobs import Blobs

_CONTEXT = 3


class HunkKind(StrEnum):
    TEXT = auto()
    FILE = auto()
    """The whole of a new, deleted or binary file, a symlink or a notebook."""
    RENAME = auto()
    MODE = auto()


@dataclass(frozen=True, slots=True)
class ReviewHunk:
    id: str
    kind: HunkKind
    change: Change
    patch: bytes
    old_start: int = 0
    new_start: int = 0
    edits: tuple[tuple[int, int, bytes], ...] = ()
    """For text: ranges of the base's lines, and what takes their place."""

    def overlaps(self, other: "ReviewHunk") -> bool:
        """Whether two hunks of the same base cannot both be applied."""
        mine, theirs = self.change, other.change
        if mine.old_path != theirs.old_path:
            return mine.path == theirs.path
        if self.edits and other.edits:
            return self.edits[0][0] <= other.edits[-1][1] and other.edits[0][0] <= self.edits[-1][1]
        return self.kind is other.kind or HunkKind.FILE in (self.kind, other.kind)


def _id(change: Change, *parts: object) -> str:
    """By the base's path, so that rejecting a rename leaves the file's other hunks as they are."""
    return hashlib.sha256(repr((os.fsencode(change.old_path), *parts)).encode()).hexdigest()[:10]


def whole_hunk(change: Change, kind: HunkKind, patch: bytes) -> ReviewHunk:
    old, new = ((e.kind.value, e.digest) if e else (None, None) for e in (change.old, change.new))
    target = os.fsencode(change.path)
    identity = {HunkKind.RENAME: target, HunkKind.MODE: new[0]}.get(kind, (target, old, new))
    return ReviewHunk(_id(change, kind.value, identity), kind, change, patch)


def text_hunks(
    change: Change, spans: list[Span], left: list[bytes], right: list[bytes]
) -> list[ReviewHunk]:
    hunks = []
    for group in _groups(spans):
        edits = tuple(
            (s.old_start, s.old_end, b"".join(right[s.new_start : s.new_end])) for s in group
        )
        removed = [b"".join(left[start:end]) for start, end, _ in edits]
        patch = b"".join(_hunk(group, left, right))
        starts = group[0].old_start + 1, group[0].new_start + 1
        hunks.append(
            ReviewHunk(_id(change, edits, removed), HunkKind.TEXT, change, patch, *starts, edits)
        )
    return hunks


def applied(hunks: Iterable[ReviewHunk], blobs: Blobs) -> dict[RelPath, Entry | None]:
    """The updates that give the base these hunks and no others."""
    by_file: dict[RelPath, list[ReviewHunk]] = defaultdict(list)
    for hunk in hunks:
        by_file[hunk.change.old_path].append(hunk)
    updates: dict[RelPath, Entry | None] = dict.fromkeys(by_file)
    for path, own in by_file.items():
        entry = own[0].change.old
        for hunk in own:
            if hunk.kind is HunkKind.FILE:
                path, entry = hunk.change.path, hunk.change.new
            elif hunk.kind is HunkKind.RENAME:
                path = hunk.change.path
            elif hunk.kind is HunkKind.MODE and entry and hunk.change.new:
                entry = entry._replace(kind=hunk.change.new.kind)
        if entry and (edits := sorted(edit for hunk in own for edit in hunk.edits)):
            lines = io.BytesIO(blobs.read(entry.digest)).readlines()
            for start, end, text in reversed(edits):
                lines[start:end] = [text]
            entry = entry._replace(digest=blobs.put(b"".join(lines)))
        updates[path] = entry
    return updates


def unified_hunks(spans: list[Span], left: list[bytes], right: list[bytes]) -> bytes:
    """The lines come with their endings."""
    return b"".join(line for group in _groups(spans) for line in _hunk(group, left, right))


def _groups(spans: list[Span]) -> Iterator[list[Span]]:
    group: list[Span] = []
    for span in spans:
        if group and span.old_start - group[-1].old_end > 2 * _CONTEXT:
            yield group
            group = []
        group.append(span)
    if group:
        yield group


def _hunk(group: list[Span], left: list[bytes], right: list[bytes]) -> Iterator[bytes]:
    first, last = group[0], group[-1]
    above, below = min(_CONTEXT, first.old_start), min(_CONTEXT, len(left) - last.old_end)
    yield b"@@ -%b +%b @@\n" % (
        _range(first.old_start - above, last.old_end + below),
        _range(first.new_start - above, last.new_end + below),
    )
    position = first.old_start - above
    for span in group:
        yield from _marked(b" ", left[position : span.old_start])
        yield from _marked(b"-", left[span.old_start : span.old_end])
        yield from _marked(b"+", right[span.new_start : span.new_end])
        position = span.old_end
    yield from _marked(b" ", left[position : position + below])


def _range(start: int, end: int) -> bytes:
    count = end - start
    return b"%d" % (start + 1) if count == 1 else b"%d,%d" % (start + 1 if count else start, count)


def _marked(mark: bytes, lines: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield mark + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")
