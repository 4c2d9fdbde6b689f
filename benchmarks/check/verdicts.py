"""What `check` said of a case, and how that differs from the truth."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from benchmarks.check.truths import Truth
from shadowd_client import Shadow, ShadowdError


@dataclass(frozen=True)
class Verdict:
    time: float
    ran: int = 0
    total: int = 0
    blamed: list[str] = field(default_factory=list)
    complete: bool = False
    error: str = ""
    details: dict[str, Any] = field(default_factory=dict)


def ask(shadow: Shadow, *, fail_fast: bool = False) -> Verdict:
    started = time.perf_counter()
    try:
        report = shadow.check(fail_fast=fail_fast)
    except ShadowdError as error:
        return Verdict(time.perf_counter() - started, error=repr(error))
    seconds, tests = time.perf_counter() - started, report.tests
    details = {
        "clean": report.clean,
        "messages": [f"{test.path}:{test.line} {test.message}" for test in tests.introduced[:5]],
        "flaky": [test.id for test in tests.flaky],
        "already_failing": [test.id for test in tests.already_failing],
        "suppressions": len(report.suppressions),
        "runners": [
            {key: getattr(runner, key) for key in ("name", "outcome", "reason", "detail", "time")}
            for runner in tests.runners
        ],
    }
    blamed = sorted(test.id for test in tests.introduced)
    return Verdict(seconds, tests.ran, tests.total, blamed, report.complete, details=details)


def misses_case(verdict: Verdict, truth: Truth) -> bool:
    """Where the suite itself names no test, as after a crash, "incomplete" is a right answer."""
    warned = not (truth.broken or verdict.complete or verdict.error)
    return truth.caught and not verdict.blamed and not warned


def missed_tests(blamed: Iterable[str], truth: Truth) -> list[str]:
    # A conftest.py that does not load hides from the suite which tests below it are broken.
    named = set(blamed)
    return [
        test
        for test in truth.broken
        if test not in named and not any(_covers(id, test) or _covers(test, id) for id in named)
    ]


def false_blames(blamed: Iterable[str], truth: Truth) -> list[str]:
    """None are known if the suite did not end."""
    unlisted = [] if truth.trouble else sorted(set(blamed) - set(truth.broken))
    return [id for id in unlisted if not any(_covers(test, id) for test in truth.broken)]


def _covers(file: str, test: str) -> bool:
    if file == "conftest.py" or file.endswith("/conftest.py"):
        return test.startswith(file.removesuffix("conftest.py"))
    return test.startswith((f"{file}::", f"{file} > "))
