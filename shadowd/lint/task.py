"""One linter's part in a job."""

from dataclasses import dataclass, field

from shadowd.entries import Digest
from shadowd.lint.driver import Driver, Scope
from shadowd.lint.linter import Findings
from shadowd.lint.report import (
    LinterFailed,
    Outcome,
)
from shadowd.paths import RelPath
from shadowd.store.trees import EMPTY_TREE


@dataclass(slots=True, eq=False)
class LinterTask:
    driver: Driver
    timeout: float
    outcome: Outcome
    scopes: tuple[Scope, Scope] = (None, None)
    detail: str = ""
    trees: tuple[Digest, Digest] = (EMPTY_TREE, EMPTY_TREE)
    """The base and the head, as it is shown them."""
    time: float = 0.0
    findings: list[Findings] = field(default_factory=list)
    """Those of the base, then those of the head."""

    async def covers(self, path: RelPath) -> bool:
        return await self.driver.covers(self.trees[1], path, self.timeout)

    def fail(self, failure: LinterFailed) -> None:
        self.outcome, self.detail = failure.outcome, failure.detail
