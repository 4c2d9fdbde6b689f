"""Cuts a report down to what an agent has not been told yet."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from shadowd.lint.report import Finding, LinterRun, Report, Severity, Unchecked

T = TypeVar("T")

_GAP = "gap "


def _error(found: Finding) -> str:
    """Without its line's number, which every edit above it changes."""
    return json.dumps(
        [found.path, found.source, found.code, found.summary, found.line_text.strip()]
    )


def _failure(run: LinterRun) -> str:
    return f"{_GAP}{run.name} {run.root} {run.outcome.name}"


def _left_out(file: Unchecked) -> str:
    return f"{_GAP}{file.reason}"


def news(report: Report, told: tuple[str, ...]) -> tuple[Report | None, tuple[str, ...]]:
    """The new errors and the gaps in the lint that are not in `told`, and the next `told`.

    Warnings wait for the end of the turn, since work that is half done is full of them. An error
    that was fixed is forgotten, so that it is news if it comes back.
    """
    known, gaps = Counter(told), {key for key in told if key.startswith(_GAP)}

    def is_news(error: Finding) -> bool:
        known[key := _error(error)] -= 1
        return known[key] < 0

    def untold(found: Iterable[T], key: Callable[[T], str]) -> tuple[T, ...]:
        new = tuple(each for each in found if key(each) not in gaps)
        gaps.update(map(key, new))
        return new

    errors = [found for found in report.introduced if found.severity is Severity.ERROR]
    # Two linters often find the same fault.
    fresh = {(e.path, e.cell, e.line, e.column): e for e in errors if is_news(e)}
    failed = [run for run in report.linters if run.outcome.failed]
    brief = replace(
        report,
        introduced=tuple(fresh.values()),
        linters=untold(failed, _failure),
        unchecked=untold((file for file in report.unchecked if file.is_source), _left_out),
        fixed=(),
        suppressions=(),
        notices=(),
    )
    standing = Counter(map(_error, errors))
    if failed:  # what it found last time may still be there
        standing |= Counter(key for key in told if key not in gaps)
    worth_words = brief.introduced or brief.linters or brief.unchecked
    return brief if worth_words else None, (*standing.elements(), *sorted(gaps))
