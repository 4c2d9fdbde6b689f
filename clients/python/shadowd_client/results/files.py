"""A shadow's files and changes."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

ChangeKind = Literal["added", "modified", "deleted", "renamed"]


@dataclass(frozen=True)
class FileChange:
    path: str
    change: ChangeKind
    old_path: str


@dataclass(frozen=True)
class HunkMatch:
    path: str
    number: int
    line: int
    match_pass: int


@dataclass(frozen=True)
class Revision:
    shadow_id: str
    revision: int
    files: list[FileChange]
    formats: list[str]
    hunks: list[HunkMatch]
    warnings: list[str]
    repaired: bool
    repaired_text: str


@dataclass(frozen=True)
class FileInfo:
    path: str
    kind: Literal["file", "executable", "symlink"]
    size: int


@dataclass(frozen=True)
class Listing:
    shadow_id: str
    revision: int
    files: list[FileInfo]


@dataclass(frozen=True)
class SentFile:
    path: str
    tokens: int
    outline: bool


@dataclass(frozen=True)
class Prompt:
    shadow_id: str
    revision: int
    text: str
    format: str
    paths: list[str]
    warnings: list[str]
    files: list[SentFile] = field(default_factory=list)
    tokens: int = 0


@dataclass(frozen=True)
class CellDiff:
    number: int
    id: str
    change: ChangeKind
    language: str
    patch: str


@dataclass(frozen=True)
class Hunk:
    id: str
    path: str
    kind: str
    state: Literal["pending", "accepted", "rejected"]
    old_start: int
    new_start: int
    patch: bytes
    cut: bool


@dataclass(frozen=True)
class FileDiff(FileChange):
    added: int
    removed: int
    binary: bool
    cells: list[CellDiff]
    hunks: list[Hunk]
    omitted: str = ""
    """Why its content is not in the patch, if it is not."""


@dataclass(frozen=True)
class Diff:
    shadow_id: str
    revision: int
    files: list[FileDiff]
    patch: bytes


@dataclass(frozen=True)
class Review:
    shadow_id: str
    revision: int
    files: list[FileDiff]
    rejected: list[Hunk]

    @property
    def hunks(self) -> list[Hunk]:
        """The pending and the accepted ones."""
        return [hunk for file in self.files for hunk in file.hunks]


@dataclass(frozen=True)
class LogEntry:
    revision: int
    action: str
    made_at: datetime
    files: list[FileChange]
    changed_files: int


@dataclass(frozen=True)
class Log:
    shadow_id: str
    revision: int
    revisions: list[LogEntry]


@dataclass(frozen=True)
class Location:
    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    line_text: str
    name: str
    kind: str
    container: str


@dataclass(frozen=True)
class Locations:
    shadow_id: str
    revision: int
    locations: list[Location]
    text: str
    truncated: bool
