"""Matches findings before and after a change one to one, so that only real news is reported."""

import bisect
import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

from shadowd.entries import Change
from shadowd.linediff import Span
from shadowd.lint.job import Job
from shadowd.lint.linter import Findings
from shadowd.lint.report import Finding

_QUOTED = re.compile(r"""`[^`]*`|'[^']*'|"[^"]*\"""")

Key = Callable[[Finding], Hashable | None]
"""Findings with equal keys match. None matches nothing."""


@dataclass(slots=True)
class Comparison:
    introduced: list[Finding] = field(default_factory=list)
    fixed: list[Finding] = field(default_factory=list)
    existing: list[Finding] = field(default_factory=list)
    altered: list[tuple[Finding, Finding]] = field(default_factory=list)
    """Matched pairs, old and new, whose wording or file changed. The new may count for more."""


def compare(job: Job, before: Findings, after: Findings) -> Comparison:
    result = Comparison()
    changes = {change.path: change for change in job.changes if change.new}
    moved = {change.renamed_from for change in job.changes}
    for path in sorted((before.keys() | after.keys() | changes.keys()) - moved):
        change = changes.get(path)
        old, new = before.get(change.old_path if change else path, ()), after.get(path, ())
        if change is None and old == new:
            result.existing += new
        elif not old or not new:
            result.introduced += new
            result.fixed += old
        else:
            fixed, introduced, pairs = _match(job, change, old, new)
            result.fixed += fixed
            result.introduced += introduced
            for was, now in pairs:
                if change or was.summary != now.summary:
                    result.altered.append((was, now))
                else:
                    result.existing.append(now)
    return result


class _Lines:
    """Places the lines of one side of a diff."""

    def __init__(self, spans: Sequence[tuple[int, int, int]]) -> None:
        """Each span is its start and end on this side, and its end on the other."""
        self._spans = spans
        self._starts = [start for start, _, _ in spans]

    def span(self, line: int) -> int | None:
        """The number of the changed span that holds a line."""
        index = bisect.bisect_right(self._starts, line - 1) - 1
        return index if index >= 0 and line - 1 < self._spans[index][1] else None

    def mapped(self, line: int) -> int | None:
        """Where an unchanged line is on the other side."""
        if self.span(line) is not None:
            return None
        index = bisect.bisect_right(self._starts, line - 1) - 1
        return line if index < 0 else line + self._spans[index][2] - self._spans[index][1]


def _match(
    job: Job, change: Change | None, old: Sequence[Finding], new: Sequence[Finding]
) -> tuple[Sequence[Finding], Sequence[Finding], list[tuple[Finding, Finding]]]:
    """The old and the new findings that are left over, and the pairs."""
    spans: list[Span] = job.spans(change) if change else []
    left = _Lines([(span.old_start, span.old_end, span.new_end) for span in spans])
    right = _Lines([(span.new_start, span.new_end, span.old_end) for span in spans])

    def by_line(detail: Key) -> tuple[Key, Key]:
        return (
            lambda f: (line, detail(f)) if (line := left.mapped(f.line)) else None,
            lambda f: (f.line, detail(f)),
        )

    def on_changed_lines(detail: Callable[[Finding, int], Hashable]) -> tuple[Key, Key]:
        return (
            lambda f: None if (span := left.span(f.line)) is None else detail(f, span),
            lambda f: None if (span := right.span(f.line)) is None else detail(f, span),
        )

    passes: list[tuple[Key, Key]] = [
        by_line(lambda f: (f.summary, f.column)),
        by_line(lambda f: f.summary),
        (
            lambda f: (f.summary, job.line(job.base, f.path, f.line).strip()),
            lambda f: (f.summary, job.line(job.head, f.path, f.line).strip()),
        ),
        on_changed_lines(lambda f, span: (f.summary, span)),
        on_changed_lines(lambda f, span: f.summary),
        # A rename rewords old findings. It is the same finding if it marks the same text,
        # or, on a line that the rename touched, still has the same last quoted name as its subject.
        by_line(lambda f: (f.column, f.end_column)),
        on_changed_lines(lambda f, span: (span, (_QUOTED.findall(f.summary) or [f.summary])[-1])),
    ]
    pairs: list[tuple[Finding, Finding]] = []
    for old_key, new_key in passes:
        if old and new:
            old, new = _take_pairs(old, new, old_key, new_key, pairs)
    return old, new, pairs


def _take_pairs(
    old: Sequence[Finding],
    new: Sequence[Finding],
    old_key: Key,
    new_key: Key,
    pairs: list[tuple[Finding, Finding]],
) -> tuple[list[Finding], list[Finding]]:
    waiting: dict[Hashable, deque[int]] = defaultdict(deque)
    for index, finding in enumerate(old):
        if (key := old_key(finding)) is not None:
            waiting[finding.code, key].append(index)
    matched, left_over = set(), []
    for finding in new:
        if twins := waiting.get((finding.code, new_key(finding))):
            matched.add(twins[0])
            pairs.append((old[twins.popleft()], finding))
        else:
            left_over.append(finding)
    return [finding for index, finding in enumerate(old) if index not in matched], left_over
