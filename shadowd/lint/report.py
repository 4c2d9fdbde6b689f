"""What a lint returns."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from shadowd.paths import RelPath
from shadowd.testing.report import TestReport


class Severity(Enum):
    ERROR = auto()
    WARNING = auto()
    INFORMATION = auto()


class TextEdit(NamedTuple):
    path: RelPath
    line: int
    column: int
    end_line: int
    end_column: int
    text: str


class Fix(NamedTuple):
    title: str
    safe: bool
    """Whether its linter vouches that it keeps the meaning."""
    edits: tuple[TextEdit, ...]


class Finding(NamedTuple):
    """Positions count from 1, in Unicode code points."""

    path: RelPath
    line: int
    column: int
    end_line: int
    end_column: int
    severity: Severity
    source: str
    code: str
    message: str
    line_text: str = ""
    cell: int = 0
    """In a notebook: from 1, and lines then count within it."""
    fixes: tuple[Fix, ...] = ()

    @property
    def summary(self) -> str:
        return self.message.partition("\n")[0]


class Outcome(Enum):
    OK = auto()
    SKIPPED = auto()
    """Nothing that it reads has changed."""
    DISABLED = auto()
    MISSING = auto()
    BAD_CONFIG = auto()
    TIMED_OUT = auto()
    CRASHED = auto()
    UNTRUSTED = auto()

    @property
    def failed(self) -> bool:
        return self not in (Outcome.OK, Outcome.SKIPPED, Outcome.DISABLED)


class LinterFailed(Exception):
    def __init__(self, outcome: Outcome, detail: str) -> None:
        super().__init__(detail)
        self.outcome = outcome
        self.detail = detail


@dataclass(frozen=True, slots=True)
class LinterRun:
    name: str
    version: str
    outcome: Outcome
    time: float
    detail: str = ""
    root: str = ""


@dataclass(frozen=True, slots=True)
class Unchecked:
    path: RelPath
    reason: str
    is_source: bool
    is_left_out: bool = False
    """Whether all that is wrong is that no linter takes it."""


@dataclass(frozen=True, slots=True)
class Suppression:
    path: RelPath
    line: int
    """0 where the whole file is meant."""
    kind: str
    text: str
    cell: int = 0


@dataclass(frozen=True, slots=True)
class Report:
    complete: bool
    introduced: tuple[Finding, ...]
    fixed: tuple[Finding, ...]
    existing: tuple[Finding, ...]
    unchecked: tuple[Unchecked, ...]
    suppressions: tuple[Suppression, ...]
    linters: tuple[LinterRun, ...]
    notices: tuple[str, ...]
    python: str
    tests: TestReport | None = None
    """Only `check` runs them."""

    @property
    def has_findings(self) -> bool:
        serious = any(f.severity is not Severity.INFORMATION for f in self.introduced)
        return serious or bool(self.tests and self.tests.introduced)

    @property
    def clean(self) -> bool:
        return self.complete and not self.has_findings

    @property
    def verdict(self) -> str:
        return "findings" if self.has_findings else "clean" if self.complete else "incomplete"
