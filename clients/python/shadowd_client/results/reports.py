"""What linting finds."""

from dataclasses import dataclass
from typing import Literal

from shadowd_client.results.commands import CommandResult

Severity = Literal["error", "warning", "information"]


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
class Candidate:
    id: str
    name: str
    revision: int
    clean: bool
    complete: bool
    errors: int
    warnings: int
    suppressions: int
    changed_files: int
    added: int
    removed: int
    run: CommandResult | None


@dataclass(frozen=True)
class Comparison:
    group: str
    ranking: list[Candidate]
