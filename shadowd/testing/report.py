"""What running the tests returns."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from shadowd.sandbox.base import SandboxInfo
from shadowd.sandbox.policy import Policy


class RunnerOutcome(Enum):
    OK = auto()
    """It gave an answer, which may be that tests fail."""
    SKIPPED = auto()
    """The change can affect none of its tests."""
    DISABLED = auto()
    MISSING = auto()
    NO_TESTS = auto()
    TIMED_OUT = auto()
    CRASHED = auto()
    STOPPED = auto()
    """At the first broken test, as asked."""

    @property
    def failed(self) -> bool:
        return self not in (RunnerOutcome.OK, RunnerOutcome.SKIPPED, RunnerOutcome.DISABLED)


class RunnerFailed(Exception):
    def __init__(self, outcome: RunnerOutcome, detail: str) -> None:
        super().__init__(detail)
        self.outcome = outcome
        self.detail = detail


class Case(NamedTuple):
    """A test, or a file of them that does not load."""

    id: str
    path: str
    line: int
    message: str
    runner: str


class Part(NamedTuple):
    worker: str
    tests: int
    """On the change, and repeats included."""
    base_tests: int


@dataclass(frozen=True, slots=True)
class RunnerRun:
    name: str
    root: str
    version: str
    outcome: RunnerOutcome
    reason: str = ""
    """Why these tests were chosen."""
    detail: str = ""
    """What went wrong."""
    time: float = 0.0
    ran: int = 0
    total: int = 0
    parts: tuple[Part, ...] = ()
    """Empty on this machine."""


@dataclass(frozen=True, slots=True)
class Difference:
    introduced: tuple[Case, ...] = ()
    fixed: tuple[Case, ...] = ()
    already_failing: tuple[Case, ...] = ()
    flaky: tuple[Case, ...] = ()
    dropped: tuple[Case, ...] = ()
    """Removed, or newly skipped."""


@dataclass(frozen=True, slots=True)
class TestReport(Difference):
    complete: bool = False
    runners: tuple[RunnerRun, ...] = ()
    notices: tuple[str, ...] = ()
    policy: Policy | None = None
    sandbox: SandboxInfo | None = None

    @property
    def ran(self) -> int:
        return sum(run.ran for run in self.runners)

    @property
    def total(self) -> int:
        return sum(run.total for run in self.runners)
