"""Exit statuses, and the one place where an error becomes one."""

from enum import IntEnum
from typing import TYPE_CHECKING

from shadowd_client.errors import NeedsAttention, Refused, ShadowdError

if TYPE_CHECKING:
    from shadowd_client.results import Report


class Exit(IntEnum):
    OK = 0
    FINDINGS = 1
    USAGE = 2
    REFUSED = 3
    NO_ANSWER = 4
    NEEDS_ATTENTION = 5
    CANNOT_RUN = 125


class UsageError(ShadowdError):
    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__("usage", message, hint)


def for_error(error: ShadowdError) -> Exit:
    kinds = {UsageError: Exit.USAGE, Refused: Exit.REFUSED, NeedsAttention: Exit.NEEDS_ATTENTION}
    return kinds.get(type(error), Exit.NO_ANSWER)


def for_report(report: "Report") -> Exit:
    serious = any(finding.severity != "information" for finding in report.introduced)
    if serious or (report.tests and report.tests.introduced):
        return Exit.FINDINGS
    return Exit.OK if report.complete else Exit.NO_ANSWER
