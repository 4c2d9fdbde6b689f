"""The three-way merge of a set of changes into another side's files."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum

from shadowd.entries import Change, Digest, Entry, Kind
from shadowd.paths import RelPath
from shadowd.store.blobs import Blobs
from shadowd.text import decode
from shadowd.workspace.git import Git

_MAX_MERGE_BYTES = 64 << 20


class ConflictKind(StrEnum):
    """Public, as spelt here."""

    CONTENT = "content"
    BINARY = "binary"
    ADD_ADD = "add/add"
    MODIFY_DELETE = "modify/delete"
    FILE_FOLDER = "file/folder"
    CASE = "case"


@dataclass(frozen=True, slots=True)
class Conflict:
    path: RelPath
    kind: ConflictKind


@dataclass(slots=True)
class Merged:
    updates: dict[RelPath, Entry | None] = field(default_factory=dict)
    conflicts: list[Conflict] = field(default_factory=list)


class Merger:
    def __init__(self, blobs: Blobs, git: Git) -> None:
        self._blobs = blobs
        self._git = git

    def merge(self, changes: Iterable[Change], ours: Callable[[RelPath], Entry | None]) -> Merged:
        """`changes` lead from the base to their side; `ours` reads our side."""
        merged = Merged()
        for change in changes:
            mine = ours(change.path)
            if change.renamed_from:
                result = self._rename(change, ours(change.renamed_from), mine)
            else:
                result = self._entry(change.old, mine, change.new)
            if isinstance(result, ConflictKind):
                path = change.path if result is ConflictKind.ADD_ADD else change.old_path
                merged.conflicts.append(Conflict(path, result))
                continue
            if result != mine:
                merged.updates[change.path] = result
            if change.renamed_from and ours(change.renamed_from):
                merged.updates[change.renamed_from] = None
        return merged

    def _rename(
        self, change: Change, at_source: Entry | None, at_target: Entry | None
    ) -> Entry | ConflictKind | None:
        """Our edits to a renamed file follow it."""
        if at_source is None:
            if at_target is None:
                return ConflictKind.MODIFY_DELETE
            return at_target if at_target == change.new else ConflictKind.ADD_ADD
        result = self._entry(change.old, at_source, change.new)
        taken = at_target is not None and at_target != result
        return ConflictKind.ADD_ADD if taken else result

    def _entry(
        self, base: Entry | None, ours: Entry | None, theirs: Entry | None
    ) -> Entry | ConflictKind | None:
        if ours == base:
            return theirs
        if theirs in (base, ours):
            return ours
        if base is None:
            return ConflictKind.ADD_ADD
        if ours is None or theirs is None:
            return ConflictKind.MODIFY_DELETE
        if Kind.SYMLINK in (base.kind, ours.kind, theirs.kind):
            return ConflictKind.CONTENT
        digest = self._bytes(base.digest, ours.digest, theirs.digest)
        if isinstance(digest, ConflictKind):
            return digest
        return Entry(theirs.kind if ours.kind is base.kind else ours.kind, digest)

    def _bytes(self, base: Digest, ours: Digest, theirs: Digest) -> Digest | ConflictKind:
        if ours == base:
            return theirs
        if theirs in (base, ours):
            return ours
        if any(self._blobs.size(side) > _MAX_MERGE_BYTES for side in (base, ours, theirs)):
            return ConflictKind.BINARY
        sides = [self._blobs.read(side) for side in (base, ours, theirs)]
        texts = [decoded for side in sides if (decoded := decode(side))]
        if len(texts) < 3:
            return ConflictKind.BINARY
        encoding = texts[1][1]
        if wide := any(found.wide for _, found in texts):  # git would take UTF-16 for binary
            if any(found != encoding for _, found in texts):
                return ConflictKind.CONTENT
            sides = [text.encode() for text, _ in texts]
        data = self._git.merge_text(*sides)
        if data is None:
            return ConflictKind.CONTENT
        return self._blobs.put(encoding.encode(data.decode()) if wide else data)
