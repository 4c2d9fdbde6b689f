"""What was written outside the store."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from shadowd_client.results.commands import CommandResult
from shadowd_client.results.files import FileChange, Revision
from shadowd_client.results.reports import Report

OnConflict = Literal["cancel", "markers", "overwrite", "stash"]


@dataclass(frozen=True)
class Conflict:
    path: str
    kind: str
    resolved: bool
    line: int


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
    report: Report | None
    undone: list[str]
    warnings: list[str]
    backup_id: str

    @property
    def id(self) -> str:
        """Empty if nothing was written."""
        return self.promotion_id

    @property
    def marked(self) -> list[Conflict]:
        """The conflicts that were written with markers, and need a person."""
        return [conflict for conflict in self.conflicts if conflict.line]


@dataclass(frozen=True)
class Trial:
    """What `try_edit` found. `promotion` is set if one was asked for and the report is clean."""

    result: Revision
    report: Report
    promotion: Promotion | None
    run: CommandResult | None


@dataclass(frozen=True)
class PastPromotion:
    id: str
    shadow_id: str
    name: str
    group: str
    workspace: str
    revision: int
    files: list[FileChange]
    changed_files: int
    made_at: datetime
    undone_at: datetime | None
    agent: str = ""


@dataclass(frozen=True)
class Export:
    shadow_id: str
    revision: int
    file_count: int
    dir: str
    branch: str
    commit: str
    message: str
    warnings: list[str]
    damaged: list[str] = field(default_factory=list)
    """The files that were left out."""
    commits: list[str] = field(default_factory=list)
