"""From what the linters said of both trees to the report."""

from shadowd.entries import Digest
from shadowd.lint.compare import Comparison, compare
from shadowd.lint.job import Job
from shadowd.lint.linter import Findings, Linter
from shadowd.lint.python.bundled import BundledLinter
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
from shadowd.paths import RelPath

_MAX_LINE_TEXT = 400


def build_report(
    stage: Stage, job: Job, turns: list[Turn], unchecked: list[Unchecked], notices: list[str]
) -> Report:
    total = Comparison()
    for turn in turns:
        if len(turn.findings) < 2:
            continue
        linter = turn.session.linter
        before, after = (
            {p: f for p, f in side.items() if _is_its_own(linter, p)} for side in turn.findings
        )
        notices += linter.notices()
        if failure := linter.complaint(job, before, after):
            turn.fail(failure)
        unchecked += linter.blind_spots(job, before)
        found = compare(job, before, after)
        unchecked += _hidden_by_old_errors(
            job, linter, [*found.existing, *(new for _, new in found.altered)]
        )
        worse, same = _split_altered(job, turn, found.altered)
        old = _finish(job, turn, job.head, [f for f in found.existing if _is_wanted(job, f)])
        for gathered, findings in (
            (total.introduced, _finish(job, turn, job.head, found.introduced, before) + worse),
            (total.fixed, _finish(job, turn, job.base, found.fixed)),
            (total.existing, [f for f in same if _is_wanted(job, f)] + old),
        ):
            gathered += _supplementing(gathered, findings) if linter.is_supplement else findings

    assert stage.python.layout
    python, hidden = stage.python.layout.python, stage.workspace.hidden()

    def in_order(findings: list[Finding]) -> tuple[Finding, ...]:
        """Two projects that share a file may report the same thing."""
        shown = (f._replace(line_text="") if hidden.covers(f.path) else f for f in findings)
        kept = (f if job.options.fixes else f._replace(fixes=()) for f in shown)
        return tuple(sorted(dict.fromkeys(kept), key=lambda f: (*f[:3], f.source, f.code)))

    gaps = not job.options.allow_unchecked and any(file.is_source for file in unchecked)
    return Report(
        complete=not gaps and not any(turn.outcome.failed for turn in turns),
        introduced=in_order(total.introduced),
        fixed=in_order(total.fixed),
        existing=in_order(total.existing),
        unchecked=tuple(dict.fromkeys(unchecked)),
        suppressions=tuple(find_suppressions(job, [turn.session.linter for turn in turns])),
        linters=tuple(_run_of(turn) for turn in turns if _is_listed(turn, turns)),
        notices=tuple(dict.fromkeys(notices)),
        python=str(python.interpreter) if python else "",
    )


def _supplementing(known: list[Finding], more: list[Finding]) -> list[Finding]:
    """Its errors, but for those at a place where the linter that it supplements has one too."""
    places = {(*f[:3], f.source) for f in known if f.severity is not Severity.INFORMATION}
    return [f for f in more if f.severity is Severity.ERROR and (*f[:3], f.source) not in places]


def _is_listed(turn: Turn, turns: list[Turn]) -> bool:
    """A supplement is listed only for a failure that is its own."""
    linter = turn.session.linter
    failed = [t for t in turns if t.outcome.failed and t.session.linter.name == linter.name]
    return not linter.is_supplement or failed[:1] == [turn]


def _run_of(turn: Turn) -> LinterRun:
    linter = turn.session.linter
    return LinterRun(
        linter.name, linter.tool.version, turn.outcome, turn.time, turn.detail, linter.root
    )


def _is_its_own(linter: Linter, path: RelPath) -> bool:
    """ty also reports on packages below its root, which have another environment."""
    return not isinstance(linter, BundledLinter) or linter.layout.root_of(path) == linter.root


def _is_wanted(job: Job, old: Finding) -> bool:
    return job.options.include_existing or any(
        path == old.path and first <= old.end_line and old.line <= last
        for path, first, last in job.options.ranges
    )


def _hidden_by_old_errors(job: Job, linter: Linter, old: list[Finding]) -> list[Unchecked]:
    if job.options.quick or not (stop := next((f for f in old if linter.stops_at(job, f)), None)):
        return []
    reason = f"an old error in {stop.path} keeps {linter.name} from checking all that uses this"
    return [Unchecked(c.path, reason, True) for c in job.changes if linter.reads(c.path)]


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
