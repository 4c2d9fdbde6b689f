"""The three-way merge of a set of changes into another side's files."""

import codecs
import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto

from shadowd.entries import Change, Digest, Entry, Kind
from shadowd.paths import RelPath
from shadowd.store.blobs import MAX_IN_MEMORY, Blobs
from shadowd.text import Encoding, decode
from shadowd.workspace.git import Git

_MARKED_UTF8 = Encoding(mark=codecs.BOM_UTF8)


class ConflictKind(StrEnum):
    """Public, as spelt here."""

    CONTENT = "content"
    BINARY = "binary"
    ADD_ADD = "add/add"
    MODIFY_DELETE = "modify/delete"
    FILE_FOLDER = "file/folder"
    CASE = "case"
    UNSAVED = "unsaved"


class OnConflict(Enum):
    CANCEL = auto()
    MARKERS = auto()
    OVERWRITE = auto()
    STASH = auto()

    @property
    def overwrites(self) -> bool:
        return self in (OnConflict.OVERWRITE, OnConflict.STASH)


@dataclass(frozen=True, slots=True)
class Conflict:
    path: RelPath
    kind: ConflictKind
    resolved: bool = False
    """By markers, or by taking their side."""
    line: int = 0
    """Of the first marker."""


@dataclass(slots=True)
class Merged:
    updates: dict[RelPath, Entry | None] = field(default_factory=dict)
    conflicts: list[Conflict] = field(default_factory=list)


class Merger:
    def __init__(self, blobs: Blobs, git: Git) -> None:
        self._blobs = blobs
        self._git = git

    def merge(
        self,
        changes: Iterable[Change],
        ours: Callable[[RelPath], Entry | None],
        choice: OnConflict = OnConflict.CANCEL,
        label: str = "",
    ) -> Merged:
        """`changes` lead from the base to their side, which `label` names. `ours` reads ours."""
        merged = Merged()
        for change in changes:
            result = self._change(change, ours)
            if isinstance(result, ConflictKind):
                path = change.path if result is ConflictKind.ADD_ADD else change.old_path
                marked = self._marked(change, ours, label) if choice is OnConflict.MARKERS else None
                if marked:
                    merged.conflicts.append(Conflict(change.path, result, True, marked[1]))
                else:
                    merged.conflicts.append(Conflict(path, result, choice.overwrites))
                if not merged.conflicts[-1].resolved:
                    continue
                result = marked[0] if marked else self._theirs(change, ours)
            if result != ours(change.path):
                merged.updates[change.path] = result
            if change.renamed_from and ours(change.renamed_from):
                merged.updates[change.renamed_from] = None
        return merged

    def _change(
        self, change: Change, ours: Callable[[RelPath], Entry | None]
    ) -> Entry | ConflictKind | None:
        """Our edits to a renamed file follow it."""
        at_target = ours(change.path)
        if not change.renamed_from:
            return self._entry(change.old, at_target, change.new)
        if (at_source := ours(change.renamed_from)) is None:
            if at_target is None:
                return ConflictKind.MODIFY_DELETE
            both = self._entry(change.old, at_target, change.new)  # we may have renamed it alike
            return ConflictKind.ADD_ADD if isinstance(both, ConflictKind) else both
        result = self._entry(change.old, at_source, change.new)
        taken = at_target is not None and at_target != result
        return ConflictKind.ADD_ADD if taken else result

    def _theirs(self, change: Change, ours: Callable[[RelPath], Entry | None]) -> Entry | None:
        """Their side wherever the two conflict. Our other edits to the file stay."""
        mine = ours(change.old_path) or ours(change.path)
        result = self._entry(change.old, mine, change.new, theirs_win=True) if mine else change.new
        return change.new if isinstance(result, ConflictKind) else result

    def into(self, ours: Entry | None, change: Change) -> Entry | None:
        """One file with a change merged in, or as it is if they conflict."""
        result = self._entry(change.old, ours, change.new)
        return ours if isinstance(result, ConflictKind) else result

    def _marked(
        self, change: Change, ours: Callable[[RelPath], Entry | None], label: str
    ) -> tuple[Entry, int] | None:
        """The file with both sides between markers. None unless it is one text file on each."""
        base, mine, theirs = change.old, ours(change.old_path), change.new
        if not mine or not theirs or (change.renamed_from and ours(change.path)):
            return None
        if any(side and side.kind is Kind.SYMLINK for side in (base, mine, theirs)):
            return None
        texts = self._texts(base.digest if base else None, mine.digest, theirs.digest)
        if isinstance(texts, ConflictKind):
            return None
        # The file may hold markers of its own, so ours are found by a label that it cannot hold.
        token = secrets.token_hex(16)
        data, _ = self._git.merge_text(*texts[0], labels=(token, label))
        line = data.partition(token.encode())[0].count(b"\n") + 1
        digest = self._store(data.replace(token.encode(), b"workspace"), texts[1])
        return Entry(_kind(base, mine, theirs), digest), line

    def _entry(
        self,
        base: Entry | None,
        ours: Entry | None,
        theirs: Entry | None,
        *,
        theirs_win: bool = False,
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
        digest = self._bytes(base.digest, ours.digest, theirs.digest, theirs_win)
        return (
            digest if isinstance(digest, ConflictKind) else Entry(_kind(base, ours, theirs), digest)
        )

    def _bytes(
        self, base: Digest, ours: Digest, theirs: Digest, theirs_win: bool
    ) -> Digest | ConflictKind:
        if ours == base:
            return theirs
        if theirs in (base, ours):
            return ours
        texts = self._texts(base, ours, theirs)
        if isinstance(texts, ConflictKind):
            return texts
        data, clean = self._git.merge_text(*texts[0], theirs_win=theirs_win)
        return self._store(data, texts[1]) if clean else ConflictKind.CONTENT

    def _texts(self, *digests: Digest | None) -> tuple[list[bytes], Encoding | None] | ConflictKind:
        """The sides as git can merge them, and the encoding to go back to if they were recoded."""
        if any(side and self._blobs.size(side) > MAX_IN_MEMORY for side in digests):
            return ConflictKind.BINARY
        sides = [self._blobs.read(side) if side else b"" for side in digests]
        texts = [decoded for side in sides if (decoded := decode(side))]
        if len(texts) < len(sides):
            return ConflictKind.BINARY
        encodings = {encoding for (_, encoding), side in zip(texts, sides, strict=True) if side}
        if not any(encoding.wide for encoding in encodings):
            if any(not encoding.mark for encoding in encodings):
                return sides, None
            return [side.removeprefix(codecs.BOM_UTF8) for side in sides], _MARKED_UTF8
        if len(encodings) > 1:
            return ConflictKind.CONTENT
        return [text.encode() for text, _ in texts], encodings.pop()  # git takes UTF-16 for binary

    def _store(self, data: bytes, encoding: Encoding | None) -> Digest:
        return self._blobs.put(
            encoding.encode(data.decode(errors="surrogateescape")) if encoding else data
        )


def _kind(base: Entry | None, ours: Entry, theirs: Entry) -> Kind:
    return theirs.kind if base is None or ours.kind is base.kind else ours.kind
