"""What calls return. Attributes are named as in the proto, which explains them, and the JSON."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Severity = Literal["error", "warning", "information"]
ChangeKind = Literal["added", "modified", "deleted", "renamed"]


@dataclass(frozen=True)
class Progress:
    activity: str
    done: int
    total: int


@dataclass(frozen=True)
class Info:
    version: str
    capabilities: list[str]
    pid: int
    log_path: str
    socket_path: str
    idle_timeout_seconds: float


@dataclass(frozen=True)
class ShadowInfo:
    id: str
    name: str
    workspace: str
    state: Literal["open", "closed", "expired"]
    revision: int
    changed_files: int
    branch: str
    idle_timeout_seconds: float
    opened_at: datetime
    active_at: datetime
    closed_at: datetime | None


@dataclass(frozen=True)
class Status(Info):
    shadows: list[ShadowInfo]
    warnings: list[str]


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
class Prompt:
    shadow_id: str
    revision: int
    text: str
    format: str
    paths: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class CellDiff:
    number: int
    id: str
    change: ChangeKind
    language: str
    patch: str


@dataclass(frozen=True)
class FileDiff(FileChange):
    added: int
    removed: int
    binary: bool
    cells: list[CellDiff]


@dataclass(frozen=True)
class Diff:
    shadow_id: str
    revision: int
    files: list[FileDiff]
    patch: bytes


@dataclass(frozen=True)
class Finding:
    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    severity: Severity
    source: str
    code: str
    message: str
    line_text: str
    cell: int


@dataclass(frozen=True)
class Unchecked:
    path: str
    reason: str
    is_source: bool


@dataclass(frozen=True)
class Suppression:
    path: str
    line: int
    kind: str
    text: str
    cell: int


@dataclass(frozen=True)
class LinterRun:
    name: str
    version: str
    outcome: Literal["ok", "skipped", "disabled", "missing", "bad_config", "timed_out", "crashed"]
    time: float
    detail: str

    @property
    def failed(self) -> bool:
        return self.outcome not in ("ok", "skipped", "disabled")


@dataclass(frozen=True)
class Report:
    shadow_id: str
    revision: int
    clean: bool
    complete: bool
    introduced: list[Finding]
    fixed: list[Finding]
    existing: list[Finding]
    unchecked: list[Unchecked]
    suppressions: list[Suppression]
    linters: list[LinterRun]
    notices: list[str]
    python: str
    changed_files: int
    time: float
    quick: bool


@dataclass(frozen=True)
class Conflict:
    path: str
    kind: str


@dataclass(frozen=True)
class Refusal:
    code: str
    message: str
    hint: str


@dataclass(frozen=True)
class Promotion:
    promotion_id: str
    shadow_id: str
    revision: int
    files: list[FileChange]
    conflicts: list[Conflict]
    dry_run: bool
    refusal: Refusal | None

    @property
    def id(self) -> str:
        """Empty if nothing was written."""
        return self.promotion_id


@dataclass(frozen=True)
class Trial:
    """What `try_edit` found. `promotion` is set if one was asked for and the report is clean."""

    result: Revision
    report: Report
    promotion: Promotion | None


@dataclass(frozen=True)
class Collected:
    shadows: int
    promotions: int
    blobs: int
    bytes_freed: int
    dry_run: bool


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str
    hint: str
