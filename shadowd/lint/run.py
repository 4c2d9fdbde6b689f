"""Lints one job on a stage: both trees through each linter, then the report."""

import asyncio
import time
from dataclasses import dataclass, field
from pathlib import Path

from shadowd.entries import Change, Digest
from shadowd.lint.compare import Comparison, compare
from shadowd.lint.coverage import is_source
from shadowd.lint.job import MAX_SOURCE_BYTES, Job
from shadowd.lint.linter import Findings
from shadowd.lint.python.environment import NO_ENVIRONMENT
from shadowd.lint.report import (
    Finding,
    LinterFailed,
    LinterRun,
    Outcome,
    Report,
    Severity,
    Unchecked,
)
from shadowd.lint.session import Scope, Session
from shadowd.lint.stage import Stage
from shadowd.lint.suppressions import find_suppressions
from shadowd.paths import basename, suffix
from shadowd.workspace.scanner import Progress

_MAX_LINE_TEXT = 400
_BASE = 0


@dataclass(slots=True)
class _Turn:
    """One linter's part in a job."""

    session: Session
    timeout: float
    outcome: Outcome
    scopes: tuple[Scope, Scope] = (None, None)
    detail: str = ""
    time: float = 0.0
    findings: list[Findings] = field(default_factory=list)

    def fail(self, failure: LinterFailed) -> None:
        self.outcome, self.detail = failure.outcome, failure.detail


async def run_lint(stage: Stage, job: Job, progress: Progress) -> Report:
    await stage.prepare(job)
    first = stage.extras.paths is None
    if first:
        stage.extras.paths = await asyncio.to_thread(stage.extras.find)
    if first or job.options.quick:
        return await _run(stage, job, progress)
    # Listing ignored files again takes as long as a small lint, and rarely finds news.
    listing = asyncio.ensure_future(asyncio.to_thread(stage.extras.find))
    try:
        report = await _run(stage, job, progress)
    finally:
        paths = await listing
    if paths == stage.extras.paths:
        return report
    stage.extras.paths = paths
    return await _run(stage, job, progress)


async def _run(stage: Stage, job: Job, progress: Progress) -> Report:
    turns = await asyncio.to_thread(lambda: [_plan(session, job) for session in stage.sessions])
    if any(turn.outcome is Outcome.OK for turn in turns):
        for side, tree in enumerate(await asyncio.to_thread(stage.staged_trees, job)):
            await _check_side(stage, turns, side, tree, progress)
    unchecked = [found for change in job.changes if (found := await _gap(job, turns, change))]
    notices = [notice for turn in turns if (notice := await _exclusions(job, turn))]
    return await asyncio.to_thread(_report, stage, job, turns, unchecked, notices)


def _plan(session: Session, job: Job) -> _Turn:
    linter, options = session.linter, job.options
    settings = job.settings.linter(linter.name)
    if not settings.enabled:
        return _Turn(session, settings.timeout, Outcome.DISABLED)
    # An unchanged shadow is checked all the same, which is the way to warm the linters.
    wanted = options.include_existing or not job.changes
    if not wanted and not any(map(linter.is_affected_by, job.changes)):
        return _Turn(session, settings.timeout, Outcome.SKIPPED)
    wide = linter.crosses_files or options.include_existing
    if not options.quick and (wide or any(map(linter.changes_config, job.changes))):
        return _Turn(session, settings.timeout, Outcome.OK)
    old = frozenset(c.old_path for c in job.changes if c.old and linter.checks(c.old_path))
    new = frozenset(c.path for c in job.changes if c.new and linter.checks(c.path))
    return _Turn(session, settings.timeout, Outcome.OK, (old, new))


async def _check_side(
    stage: Stage, turns: list[_Turn], side: int, tree: Digest, progress: Progress
) -> None:
    pending = []
    for turn in turns:
        if turn.outcome is not Outcome.OK:
            continue
        scope = turn.scopes[side]
        nothing = side == _BASE and scope is not None and not scope
        if (known := {} if nothing else turn.session.recall(tree, scope)) is None:
            pending.append(turn)
        else:
            turn.findings.append(known)
    if not pending:
        return
    links = await stage.show(tree, progress)
    names = " and ".join(turn.session.linter.name for turn in pending)
    progress(f"Checking the {('base', 'change')[side]} with {names}", 0, 0)
    checks = [_check(turn, side, tree, links) for turn in pending]
    for result in await asyncio.gather(*checks, return_exceptions=True):
        if result is not None:
            raise result


async def _check(turn: _Turn, side: int, tree: Digest, links: dict[Path, Path]) -> None:
    started = time.perf_counter()
    try:
        turn.findings.append(await turn.session.check(tree, turn.scopes[side], links, turn.timeout))
    except LinterFailed as failure:
        turn.fail(failure)
    turn.time += time.perf_counter() - started


async def _gap(job: Job, turns: list[_Turn], change: Change) -> Unchecked | None:
    """Why no linter covered a changed file, if none did."""
    path = change.path
    able = [turn for turn in turns if turn.session.linter.checks(path)]
    if not able:
        kind = suffix(path) or basename(path)
        source = await asyncio.to_thread(is_source, job, change)
        return Unchecked(path, f"no linter checks {kind} files", source)
    if change.new and job.store.blobs.size(change.new.digest) > MAX_SOURCE_BYTES:
        return Unchecked(path, f"it is larger than {MAX_SOURCE_BYTES >> 20} MB", True)
    if fault := await asyncio.to_thread(able[0].session.linter.unreadable, job, change):
        return Unchecked(path, fault, True)
    for turn in able:
        try:
            if turn.outcome is Outcome.OK and (
                not change.new or await turn.session.covers(path, turn.timeout)
            ):
                return None
        except LinterFailed as failure:
            turn.fail(failure)
    states = {Outcome.OK: "excludes it", Outcome.DISABLED: "is disabled"}
    reasons = [f"{t.session.linter.name} {states.get(t.outcome, 'failed')}" for t in able]
    return Unchecked(path, ", ".join(reasons), True)


async def _exclusions(job: Job, turn: _Turn) -> str:
    """Another linter may cover a file, but only one that crosses files sees what it breaks."""
    linter = turn.session.linter
    if turn.outcome is not Outcome.OK or not await asyncio.to_thread(linter.is_narrowed, job.head):
        return ""
    paths = [change.path for change in job.changes if change.new and linter.checks(change.path)]
    try:
        left_out = [p for p in paths[:50] if not await turn.session.covers(p, turn.timeout)]
    except LinterFailed as failure:
        turn.fail(failure)
        return ""
    named = ", ".join(left_out[:5]) + (" and more" if left_out[5:] else "")
    return named and (
        f"{linter.name}'s config leaves out {named}. "
        "A broken import or call in a file that it leaves out is not reported."
    )


def _report(
    stage: Stage, job: Job, turns: list[_Turn], unchecked: list[Unchecked], notices: list[str]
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
        total.introduced += _finish(job, turn, job.head, found.introduced)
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
    job: Job, turn: _Turn, pairs: list[tuple[Finding, Finding]]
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


def _finish(job: Job, turn: _Turn, tree: Digest, findings: list[Finding]) -> list[Finding]:
    return _judged(job, turn, tree, [f for f in findings if _counts(job, tree, f)])


def _counts(job: Job, tree: Digest, finding: Finding) -> bool:
    """Not if the settings ignore its code, or it lies in an ignored file."""
    ignored = finding.code in job.settings.linter(finding.source).ignore
    return not ignored and job.store.trees.file(tree, finding.path) is not None


def _judged(job: Job, turn: _Turn, tree: Digest, findings: list[Finding]) -> list[Finding]:
    shown = [
        f._replace(line_text=job.line(tree, f.path, f.line)[:_MAX_LINE_TEXT]) for f in findings
    ]
    return turn.session.linter.judge(job, tree, shown)


def _in_order(findings: list[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda f: (f.path, f.line, f.column, f.source, f.code)))
