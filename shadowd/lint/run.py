"""Lints one job on a stage: both trees through each linter, then the report."""

import asyncio
import time
from pathlib import Path

from shadowd.entries import Change, Digest
from shadowd.lint.coverage import is_source
from shadowd.lint.job import MAX_SOURCE_BYTES, Job
from shadowd.lint.report import (
    LinterFailed,
    Outcome,
    Report,
    Unchecked,
)
from shadowd.lint.session import Session
from shadowd.lint.stage import Stage
from shadowd.lint.turn import Turn
from shadowd.lint.verdict import build_report
from shadowd.paths import basename, suffix
from shadowd.workspace.scanner import Progress

_BASE = 0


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
    return await asyncio.to_thread(build_report, stage, job, turns, unchecked, notices)


def _plan(session: Session, job: Job) -> Turn:
    linter, options = session.linter, job.options
    settings = job.settings.linter(linter.name)
    if not settings.enabled:
        return Turn(session, settings.timeout, Outcome.DISABLED)
    # An unchanged shadow is checked all the same, which is the way to warm the linters.
    wanted = options.include_existing or not job.changes
    if not wanted and not any(map(linter.is_affected_by, job.changes)):
        return Turn(session, settings.timeout, Outcome.SKIPPED)
    wide = linter.crosses_files or options.include_existing
    if not options.quick and (wide or any(map(linter.changes_config, job.changes))):
        return Turn(session, settings.timeout, Outcome.OK)
    old = frozenset(c.old_path for c in job.changes if c.old and linter.checks(c.old_path))
    new = frozenset(c.path for c in job.changes if c.new and linter.checks(c.path))
    return Turn(session, settings.timeout, Outcome.OK, (old, new))


async def _check_side(
    stage: Stage, turns: list[Turn], side: int, tree: Digest, progress: Progress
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


async def _check(turn: Turn, side: int, tree: Digest, links: dict[Path, Path]) -> None:
    started = time.perf_counter()
    try:
        turn.findings.append(await turn.session.check(tree, turn.scopes[side], links, turn.timeout))
    except LinterFailed as failure:
        turn.fail(failure)
    turn.time += time.perf_counter() - started


async def _gap(job: Job, turns: list[Turn], change: Change) -> Unchecked | None:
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


async def _exclusions(job: Job, turn: Turn) -> str:
    """Another linter may cover a file, but only one that crosses files sees what it breaks."""
    linter = turn.session.linter
    if turn.outcome is Outcome.DISABLED and linter.crosses_files:
        return f"{linter.name} is disabled, so imports and calls across files went unchecked."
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
