"""From what the linters said of both trees to the report."""

from shadowd.entries import Digest
from shadowd.lint.compare import Comparison, compare
from shadowd.lint.job import Job
from shadowd.lint.linter import Findings
from shadowd.lint.python.environment import NO_ENVIRONMENT
from shadowd.lint.report import (
    Finding,
    LinterRun,
    Report,
    Severity,
    Unchecked,
)
from shadowd.lint.stage import Stage
from shadowd.lint.suppressions import find_suppressions
from shadowd.lint.turn import Turn

_MAX_LINE_TEXT = 400


def build_report(
    stage: Stage, job: Job, turns: list[Turn], unchecked: list[Unchecked], notices: list[str]
) -> Report:
    total = Comparison()
    for turn in turns:
        if len(turn.findings) < 2:
            continue
        linter = turn.session.linter
        before, after = turn.findings
        if failure := linter.complaint(job, before, after):
            turn.fail(failure)
        unchecked += linter.blind_spots(job, before)
        found = compare(job, before, after)
        total.introduced += _finish(job, turn, job.head, found.introduced, before)
        total.fixed += _finish(job, turn, job.base, found.fixed)
        worse, same = _split_altered(job, turn, found.altered)
        total.introduced += worse
        if job.options.include_existing:
            total.existing += same + _finish(job, turn, job.head, found.existing)

    assert stage.layout
    python = stage.layout.python
    ran = any(turn.findings and turn.session.linter.crosses_files for turn in turns)
    gaps = not job.options.allow_unchecked and any(file.is_source for file in unchecked)
    return Report(
        complete=not gaps and not any(turn.outcome.failed for turn in turns),
        introduced=_in_order(total.introduced),
        fixed=_in_order(total.fixed),
        existing=_in_order(total.existing),
        unchecked=tuple(unchecked),
        suppressions=tuple(find_suppressions(job, [turn.session.linter for turn in turns])),
        linters=tuple(
            LinterRun(
                t.session.linter.name, t.session.linter.version(), t.outcome, t.time, t.detail
            )
            for t in turns
        ),
        notices=(*notices, NO_ENVIRONMENT) if ran and python is None else tuple(notices),
        python=str(python.interpreter) if python else "",
    )


def _split_altered(
    job: Job, turn: Turn, pairs: list[tuple[Finding, Finding]]
) -> tuple[list[Finding], list[Finding]]:
    """A note that has become an error is news, as when an import loses its `try`."""
    pairs = [pair for pair in pairs if _counts(job, job.head, pair[1])]
    olds = _judged(job, turn, job.base, [old for old, _ in pairs])
    news = _judged(job, turn, job.head, [new for _, new in pairs])
    worse: list[Finding] = []
    same: list[Finding] = []
    for old, new in zip(olds, news, strict=True):
        grew = old.severity is Severity.INFORMATION and new.severity is not old.severity
        (worse if grew else same).append(new)
    return worse, same


def _finish(
    job: Job, turn: Turn, tree: Digest, findings: list[Finding], before: Findings | None = None
) -> list[Finding]:
    return _judged(job, turn, tree, [f for f in findings if _counts(job, tree, f)], before)


def _counts(job: Job, tree: Digest, finding: Finding) -> bool:
    """Not if the settings ignore its code, or it lies in an ignored file."""
    ignored = finding.code in job.settings.linter(finding.source).ignore
    return not ignored and job.store.trees.file(tree, finding.path) is not None


def _judged(
    job: Job, turn: Turn, tree: Digest, findings: list[Finding], before: Findings | None = None
) -> list[Finding]:
    shown = [
        f._replace(line_text=job.line(tree, f.path, f.line)[:_MAX_LINE_TEXT]) for f in findings
    ]
    return turn.session.linter.judge(job, tree, shown, before)


def _in_order(findings: list[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda f: (f.path, f.line, f.column, f.source, f.code)))
