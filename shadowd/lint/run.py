"""Lints one job on a stage: both trees through each linter, then the report."""

import asyncio
import functools
import time

from shadowd.entries import Change
from shadowd.lint.driver import Driver
from shadowd.lint.fixes import with_fixes
from shadowd.lint.job import MAX_SOURCE_BYTES, Job
from shadowd.lint.report import (
    LinterFailed,
    Outcome,
    Report,
    Unchecked,
)
from shadowd.lint.stage import Stage
from shadowd.lint.task import LinterTask
from shadowd.lint.unseen import unseen_users
from shadowd.lint.verdict import build_report
from shadowd.linters.python.server import PythonServer
from shadowd.paths import suffix
from shadowd.project.file_types import is_source
from shadowd.workspace.scanner import Progress

_BASE, _HEAD = 0, 1
_AT_ONCE = 8


async def run_lint(stage: Stage, job: Job, progress: Progress) -> Report:
    extras = stage.python.extras
    tasks = await asyncio.to_thread(_plan, stage, job)
    python = (t for t in tasks if isinstance(t.driver.linter, PythonServer))
    if not any(task.outcome is Outcome.OK for task in python):
        return await _run(stage, job, tasks, progress)
    first = extras.paths is None
    if first:
        extras.paths = await asyncio.to_thread(extras.find)
    if first or job.options.quick:
        return await _run(stage, job, tasks, progress)
    # Listing ignored files again takes as long as a small lint, and rarely finds news.
    listing = asyncio.ensure_future(asyncio.to_thread(extras.find))
    try:
        report = await _run(stage, job, tasks, progress)
    finally:
        paths = await listing
    if paths == extras.paths:
        return report
    extras.paths = paths
    return await _run(stage, job, await asyncio.to_thread(_plan, stage, job), progress)


async def _run(stage: Stage, job: Job, tasks: list[LinterTask], progress: Progress) -> Report:
    active = [task for task in tasks if task.outcome is Outcome.OK]
    for task, trees in zip(
        active, await stage.trees_for(job, [t.driver for t in active]), strict=True
    ):
        task.trees = trees
    for side in (_BASE, _HEAD):
        await _check_side(stage, job, active, side, progress)
    unchecked = [found for change in job.changes if (found := await _gap(job, tasks, change))]
    unchecked += await asyncio.to_thread(unseen_users, job, tasks)
    notices = [notice for task in tasks if (notice := await _exclusions(job, task))]
    report = await asyncio.to_thread(build_report, stage, job, tasks, unchecked, notices)
    return await with_fixes(stage, active, report, progress) if job.options.fixes else report


def _plan(stage: Stage, job: Job) -> list[LinterTask]:
    return [_task(driver, job) for driver in stage.drivers if driver.linter.lints]


def _task(driver: Driver, job: Job) -> LinterTask:
    linter, options = driver.linter, job.options
    settings = job.settings.linter(linter.name)
    task = functools.partial(LinterTask, driver, settings.timeout)
    if settings.enabled is False:
        return task(Outcome.DISABLED)
    asked = frozenset(lines.path for lines in options.ranges if linter.checks(lines.path))
    affected = any(map(linter.is_affected_by, job.changes))
    needed = options.include_existing or bool(asked) or affected
    files = (path for tree in (job.head, job.base) for path, _ in job.store.trees.walk(tree))
    # An unchanged shadow is checked all the same, which is the way to warm the linters.
    if (job.changes and not needed) or not any(map(linter.checks, files)):
        return task(Outcome.SKIPPED)
    if obstacle := driver.obstacle():
        needed = (
            options.include_existing
            or bool(asked)
            or any(linter.depends_on(c) for c in job.changes)
        )
        essential = needed and (not linter.optional or settings.enabled)
        return task(
            obstacle.outcome if essential else Outcome.SKIPPED,
            detail=obstacle.detail if needed else "",
        )
    wide = linter.crosses_files or options.include_existing
    if not options.quick and (wide or any(map(linter.changes_config, job.changes))):
        return task(Outcome.OK)
    old = frozenset(c.old_path for c in job.changes if c.old and linter.checks(c.old_path))
    new = frozenset(c.path for c in job.changes if c.new and linter.checks(c.path))
    unchanged = frozenset(p for p in asked - new if job.store.trees.file(job.head, p))
    return task(Outcome.OK, (old | unchanged, new | unchanged))


async def _check_side(
    stage: Stage, job: Job, tasks: list[LinterTask], side: int, progress: Progress
) -> None:
    pending = []
    for task in tasks:
        if task.outcome is not Outcome.OK:
            continue
        scope = task.scopes[side]
        nothing = side == _BASE and scope is not None and not scope
        nothing |= not task.driver.linter.store.trees.find(
            task.trees[side], task.driver.linter.root
        )
        if (known := {} if nothing else task.driver.recall(task.trees[side], scope)) is None:
            pending.append(task)
        else:
            task.findings.append(known)
    # A stage shows one tree at a time, and some are shown a tree that lacks a few files.
    apart = [task for task in pending if task.driver.linter.hidden_files(job)]
    for together in (apart, [task for task in pending if task not in apart]):
        if together:
            await _check_together(stage, together, side, progress)


async def _check_together(
    stage: Stage, pending: list[LinterTask], side: int, progress: Progress
) -> None:
    await stage.show(((task.driver, task.trees[side]) for task in pending), progress)
    names = " and ".join(dict.fromkeys(task.driver.linter.name for task in pending))
    progress(f"Checking the {('base', 'change')[side]} with {names}", 0, 0)
    at_once = asyncio.Semaphore(_AT_ONCE)
    checks = [_check(task, side, at_once) for task in pending]
    for result in await asyncio.gather(*checks, return_exceptions=True):
        if result is not None:
            raise result


async def _check(task: LinterTask, side: int, at_once: asyncio.Semaphore) -> None:
    async with at_once:
        started = time.perf_counter()
        try:
            found = await task.driver.check(task.trees[side], task.scopes[side], task.timeout)
            task.findings.append(found)
        except LinterFailed as failure:
            task.fail(failure)
        task.time += time.perf_counter() - started


async def _gap(job: Job, tasks: list[LinterTask], change: Change) -> Unchecked | None:
    """Why no linter covered a changed file, if none did."""
    path = change.path
    able = [task for task in tasks if task.driver.linter.checks(path)]
    if not able:
        ran = (task.driver.linter for task in tasks if task.outcome is Outcome.OK)
        if any(linter.reads(path) and suffix(path) not in linter.suffixes for linter in ran):
            return None
        kind = f"{suffix(path)} files" if suffix(path) else "such a file"
        source = await asyncio.to_thread(is_source, job, change)
        return Unchecked(path, f"no linter checks {kind}", source)
    if change.new and job.store.blobs.size(change.new.digest) > MAX_SOURCE_BYTES:
        return Unchecked(path, f"it is larger than {MAX_SOURCE_BYTES >> 20} MB", True)
    if fault := await asyncio.to_thread(able[0].driver.linter.unreadable, job, change):
        return Unchecked(path, fault, True)
    for task in able:
        try:
            if task.outcome is Outcome.OK and (not change.new or await task.covers(path)):
                return None
        except LinterFailed as failure:
            task.fail(failure)
    states = {
        Outcome.OK: "excludes it",
        Outcome.DISABLED: "is disabled",
        **dict.fromkeys((Outcome.SKIPPED, Outcome.UNTRUSTED, Outcome.MISSING), "did not run"),
    }
    reasons = [f"{t.driver.linter.name} {states.get(t.outcome, 'failed')}" for t in able]
    return Unchecked(path, ", ".join(dict.fromkeys(reasons)), True)


async def _exclusions(job: Job, task: LinterTask) -> str:
    """Another linter may cover a file, but only one that crosses files sees what it breaks."""
    linter = task.driver.linter
    if task.outcome is Outcome.SKIPPED and task.detail:
        return f"{linter.name} did not run: {task.detail}."
    if task.outcome is Outcome.DISABLED and linter.crosses_files:
        if linter.optional or (job.changes and not any(map(linter.is_affected_by, job.changes))):
            return ""
        return f"{linter.name} is disabled, so imports and calls across files went unchecked."
    if task.outcome is not Outcome.OK or not await asyncio.to_thread(linter.is_narrowed, job.head):
        return ""
    paths = [change.path for change in job.changes if change.new and linter.checks(change.path)]
    try:
        left_out = [p for p in paths[:50] if not await task.covers(p)]
    except LinterFailed as failure:
        task.fail(failure)
        return ""
    named = ", ".join(left_out[:5]) + (" and more" if left_out[5:] else "")
    return named and (
        f"{linter.name}'s config leaves out {named}. "
        "A broken import or call in a file that it leaves out is not reported."
    )
