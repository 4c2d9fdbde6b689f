"""One linter's part in a job."""

from dataclasses import dataclass, field

from shadowd.lint.linter import Findings
from shadowd.lint.report import (
    LinterFailed,
    Outcome,
)
from shadowd.lint.session import Scope, Session


@dataclass(slots=True)
class Turn:
    session: Session
    timeout: float
    outcome: Outcome
    scopes: tuple[Scope, Scope] = (None, None)
    detail: str = ""
    time: float = 0.0
    findings: list[Findings] = field(default_factory=list)
    """Those of the base, then those of the head."""

    def fail(self, failure: LinterFailed) -> None:
        self.outcome, self.detail = failure.outcome, failure.detail
