"""From what the linters said of both trees to the report."""

import re
from collections.abc import Iterator

from shadowd.entries import Digest
from shadowd.lint.compare import Comparison, compare
from shadowd.lint.examiner import Examined, not_said_by
from shadowd.lint.job import Job
from shadowd.lint.linter import Findings, Linter
from shadowd.lint.project import Project
from shadowd.lint.report import Finding, LinterRun, Outcome, Report, Severity, Unchecked
from shadowd.lint.suppressions import find_suppressions
from shadowd.lint.task import LinterTask
from shadowd.lint.unseen import exclusions, unchecked_files
from shadowd.paths import basename
from shadowd.workspace.hidden import Hidden

_MAX_LINE_TEXT = 400


def judge(job: Job, task: LinterTask) -> None:
    """Compares what one linter said of the two trees."""
    if len(task.findings) < 2:
        return
    linter = task.linter
    before, after = ({p: f for p, f in side.items() if linter.owns(p)} for side in task.findings)
    if failure := linter.complaint(job, before, after):
        task.fail(failure)
    found = compare(job, before, after)
    before = {p: f for p, f in task.witnesses.items() if linter.owns(p)} | before
    old = [*found.existing, *(new for _, new in found.altered)]
    task.unchecked = linter.blind_spots(job, before) + _hidden_by_old_errors(job, linter, old)
    worse, same = _split_altered(job, task, found.altered)
    wanted = _finish(job, task, job.head, [f for f in found.existing if _is_wanted(job, f)])
    task.compared = Comparison(
        _finish(job, task, job.head, found.introduced, before) + worse,
        _finish(job, task, job.base, found.fixed),
        [finding for finding in same if _is_wanted(job, finding)] + wanted,
    )


def build_report(
    project: Project, tasks: list[LinterTask], examined: list[Examined], hidden: Hidden
) -> Report:
    job, python, total = project.job, project.python, Comparison()
    unchecked = unchecked_files(job, tasks, set().union(*(each.covered for each in examined)))
    notices = [notice for task in tasks if (notice := exclusions(job, task))]
    for task in (task for task in tasks if len(task.findings) == 2):
        notices += task.linter.notices()
        unchecked += task.unchecked
        for gathered, findings in (
            (total.introduced, task.compared.introduced),
            (total.fixed, task.compared.fixed),
            (total.existing, task.compared.existing),
        ):
            gathered += (
                _supplementing(gathered, findings) if task.linter.is_supplement else findings
            )
    runs = [_run_of(task) for task in tasks if _is_listed(task, tasks)]
    for each in examined:
        new = with_lines(job, job.head, not_said_by(tasks, each.introduced))
        total.introduced += (f for f in new if f.code not in job.settings.linter(f.source).ignore)
        total.fixed += with_lines(job, job.base, not_said_by(tasks, each.fixed))
        unchecked += each.unchecked
        runs += [LinterRun(each.name, "", Outcome.OK, 0.0)] if new else []
    faulty = {f.path for f in total.introduced if f.severity is Severity.ERROR}
    configs = (finding for task in tasks for finding in _broken_config(job, task))
    total.introduced += with_lines(job, job.head, [f for f in configs if f.path not in faulty])

    gaps = not job.options.allow_unchecked and any(file.is_source for file in unchecked)
    return Report(
        complete=not gaps and not any(task.outcome.failed for task in tasks),
        introduced=as_shown(job, hidden, total.introduced),
        fixed=as_shown(job, hidden, total.fixed),
        existing=as_shown(job, hidden, total.existing),
        unchecked=tuple(dict.fromkeys(unchecked)),
        suppressions=tuple(find_suppressions(project, [task.linter for task in tasks])),
        linters=tuple(runs),
        notices=tuple(dict.fromkeys(notices)),
        python=project.in_the_workspace(python.interpreter) if python else "",
    )


def as_shown(job: Job, hidden: Hidden, findings: list[Finding]) -> tuple[Finding, ...]:
    """Two projects that share a file may report the same thing."""
    shown = (f._replace(line_text="") if hidden.covers(f.path) else f for f in findings)
    kept = (f if job.options.fixes else f._replace(fixes=()) for f in shown)
    return tuple(sorted(dict.fromkeys(kept), key=lambda f: (*f[:3], f.source, f.code)))


def _broken_config(job: Job, task: LinterTask) -> Iterator[Finding]:
    """For a config that served on the base."""
    linter, served = task.linter, task.findings and not task.base_is_unusable
    if task.outcome is not Outcome.BAD_CONFIG or not served or linter.is_supplement:
        return
    changed = [c for c in job.changes if c.new or linter.changes_config(c)]
    named = [c for c in changed if linter.needs_restart(c) or basename(c.path) in task.detail]
    for change in sorted(named, key=lambda c: basename(c.path) not in task.detail)[:1]:
        place = re.search(rf"{re.escape(basename(change.path))}[(:](\d+)[,:](\d+)", task.detail)
        start = (int(place[1]), int(place[2])) if place else (1, 1)
        message = f"{linter.name} cannot use its config any more: {task.detail}"
        yield Finding(change.path, *start, *start, Severity.ERROR, linter.name, "config", message)


def with_lines(job: Job, tree: Digest, found: list[Finding]) -> list[Finding]:
    return [f._replace(line_text=job.line(tree, f.path, f.line)[:_MAX_LINE_TEXT]) for f in found]


def _supplementing(known: list[Finding], more: list[Finding]) -> list[Finding]:
    """Its errors, but for those at a place where the linter that it supplements has one too."""
    places = {(*f[:3], f.source) for f in known if f.severity is not Severity.INFORMATION}
    return [f for f in more if f.severity is Severity.ERROR and (*f[:3], f.source) not in places]


def _is_listed(task: LinterTask, tasks: list[LinterTask]) -> bool:
    """A supplement is listed only for a failure that is its own."""
    linter = task.linter
    failed = [t for t in tasks if t.outcome.failed and t.linter.name == linter.name]
    return not linter.is_supplement or failed[:1] == [task]


def _run_of(task: LinterTask) -> LinterRun:
    linter = task.linter
    return LinterRun(
        linter.name, linter.tool.version, task.outcome, task.time, task.detail, linter.root
    )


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
    job: Job, task: LinterTask, pairs: list[tuple[Finding, Finding]]
) -> tuple[list[Finding], list[Finding]]:
    """A note that has become an error is news, as when an import loses its `try`."""
    pairs = [pair for pair in pairs if _counts(job, task, job.head, pair[1])]
    olds = _judged(job, task, job.base, [old for old, _ in pairs])
    news = _judged(job, task, job.head, [new for _, new in pairs])
    worse: list[Finding] = []
    same: list[Finding] = []
    for old, new in zip(olds, news, strict=True):
        grew = old.severity is Severity.INFORMATION and new.severity is not old.severity
        (worse if grew else same).append(new)
    return worse, same


def _finish(
    job: Job, task: LinterTask, tree: Digest, found: list[Finding], before: Findings | None = None
) -> list[Finding]:
    return _judged(job, task, tree, [f for f in found if _counts(job, task, tree, f)], before)


def _counts(job: Job, task: LinterTask, tree: Digest, finding: Finding) -> bool:
    """Not if the settings ignore its code, or it lies in an ignored file."""
    ignored = finding.code in job.settings.linter(finding.source).ignore
    tracked = job.store.trees.file(tree, finding.path) is not None
    return tracked and not ignored and task.linter.counts(finding)


def _judged(
    job: Job, task: LinterTask, tree: Digest, found: list[Finding], before: Findings | None = None
) -> list[Finding]:
    return task.linter.judge(job, tree, with_lines(job, tree, found), before)
