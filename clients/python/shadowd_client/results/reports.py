"""What linting finds."""

from dataclasses import dataclass
from typing import Any, Literal

from shadowd_client.results.commands import CommandResult, Policy, SandboxInfo
from shadowd_client.results.files import Revision

Severity = Literal["error", "warning", "information"]


@dataclass(frozen=True)
class TextEdit:
    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    text: str


@dataclass(frozen=True)
class Fix:
    title: str
    safe: bool
    edits: list[TextEdit]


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
    fixes: list[Fix]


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
    outcome: Literal[
        "ok", "skipped", "disabled", "missing", "bad_config", "timed_out", "crashed", "untrusted"
    ]
    time: float
    detail: str
    root: str

    @property
    def failed(self) -> bool:
        return self.outcome not in ("ok", "skipped", "disabled")


@dataclass(frozen=True)
class FailedTest:
    id: str
    path: str
    line: int
    message: str
    runner: str


@dataclass(frozen=True)
class TestPart:
    worker: str
    tests: int
    base_tests: int


@dataclass(frozen=True)
class RunnerRun:
    name: str
    root: str
    version: str
    outcome: Literal[
        "ok", "skipped", "disabled", "missing", "no_tests", "timed_out", "crashed", "stopped"
    ]
    reason: str
    detail: str
    time: float
    ran: int
    total: int
    parts: list[TestPart]

    @property
    def failed(self) -> bool:
        return self.outcome not in ("ok", "skipped", "disabled")


@dataclass(frozen=True)
class TestReport:
    ran: int
    total: int
    introduced: list[FailedTest]
    fixed: list[FailedTest]
    already_failing: list[FailedTest]
    flaky: list[FailedTest]
    runners: list[RunnerRun]
    policy: Policy
    sandbox: SandboxInfo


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
    tests: TestReport | None = None

    def sarif(self) -> dict[str, Any]:
        """As a SARIF 2.1.0 log, ready for `json.dump`."""
        from shadowd_client.sarif import to_sarif

        return to_sarif(self)


@dataclass(frozen=True)
class Fixed:
    """What the fixes changed, and the report afterwards."""

    result: Revision
    report: Report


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
    tests: TestReport | None = None


@dataclass(frozen=True)
class Comparison:
    group: str
    ranking: list[Candidate]
