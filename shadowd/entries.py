"""What a snapshot holds at a path, and how two snapshots differ."""

import hashlib
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple, NewType

from shadowd.paths import RelPath

Digest = NewType("Digest", bytes)
"""The SHA-256 of a blob, or of a folder's encoded listing."""


def git_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def git_ids(data: bytes) -> set[str]:
    """The ids that git may give these working bytes, as it may turn CRLF into LF."""
    return {git_id(form) for form in {data, data.replace(b"\r\n", b"\n")}}


class Kind(Enum):
    """The values are stored."""

    FILE = "f"
    EXECUTABLE = "x"
    SYMLINK = "l"
    FOLDER = "d"


GIT_KINDS = {"100644": Kind.FILE, "100755": Kind.EXECUTABLE, "120000": Kind.SYMLINK}


class Entry(NamedTuple):
    """A symlink's bytes are its target."""

    kind: Kind
    digest: Digest


@dataclass(frozen=True, slots=True)
class Content:
    """An entry together with its bytes."""

    kind: Kind
    data: bytes


class ChangeKind(Enum):
    ADDED = "added"
    MODIFIED = "modified"
    DELETED = "deleted"
    RENAMED = "renamed"


@dataclass(frozen=True, slots=True)
class Change:
    path: RelPath
    old: Entry | None
    new: Entry | None
    renamed_from: RelPath | None = None

    @property
    def old_path(self) -> RelPath:
        return self.renamed_from or self.path

    @property
    def has_link(self) -> bool:
        return any(side and side.kind is Kind.SYMLINK for side in (self.old, self.new))

    @property
    def kind(self) -> ChangeKind:
        if self.renamed_from:
            return ChangeKind.RENAMED
        if self.old is None:
            return ChangeKind.ADDED
        return ChangeKind.DELETED if self.new is None else ChangeKind.MODIFIED
