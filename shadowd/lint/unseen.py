"""The changed files that no linter has covered, each with why."""

from shadowd.entries import Change
from shadowd.lint.job import Job
from shadowd.lint.report import Outcome, Unchecked
from shadowd.lint.task import LinterTask
from shadowd.lint.unseen_users import unseen_users
from shadowd.paths import RelPath, suffix
from shadowd.project.file_types import is_source
from shadowd.project.sources import MAX_SOURCE_BYTES
from shadowd.text import some

_STATES = {
    Outcome.OK: "excludes it",
    Outcome.DISABLED: "is disabled",
    **dict.fromkeys((Outcome.SKIPPED, Outcome.UNTRUSTED, Outcome.MISSING), "did not run"),
}


def unchecked_files(job: Job, tasks: list[LinterTask], covered: set[RelPath]) -> list[Unchecked]:
    gaps = (_gap(job, tasks, change) for change in job.changes if change.path not in covered)
    explained = {file.path for task in tasks for file in task.unchecked}
    used = (file for file in unseen_users(job, tasks) if file.path not in explained)
    return [*filter(None, gaps), *used]


def _gap(job: Job, tasks: list[LinterTask], change: Change) -> Unchecked | None:
    """Why no linter covered a changed file, if none did."""
    path = change.path
    if not (able := [task for task in tasks if task.linter.checks(path)]):
        if any(t.runs and t.linter.reads(path) and not t.linter.is_source(path) for t in tasks):
            return None
        kind = f"{suffix(path)} files" if suffix(path) else "such a file"
        return Unchecked(path, f"no linter checks {kind}", is_source(job.store, change), True)
    if change.new and job.store.blobs.size(change.new.digest) > MAX_SOURCE_BYTES:
        return Unchecked(path, f"it is larger than {MAX_SOURCE_BYTES >> 20} MB", True)
    if fault := able[0].linter.unreadable(job, change):
        return Unchecked(path, fault, True)
    if any(task.runs and (not change.new or path in task.covered) for task in able):
        return None
    reasons = [f"{task.linter.name} {_STATES.get(task.outcome, 'failed')}" for task in able]
    matters = is_source(job.store, change) or not all(t.linter.definition.is_built_in for t in able)
    return Unchecked(path, ", ".join(dict.fromkeys(reasons)), matters, True)


def exclusions(job: Job, task: LinterTask) -> str:
    """Another linter may cover a file, but only one that crosses files sees what it breaks."""
    linter = task.linter
    if task.outcome is Outcome.SKIPPED and task.detail:
        return f"{linter.name} did not run: {task.detail}."
    if task.outcome is Outcome.DISABLED and linter.crosses_files:
        affected = not job.changes or any(map(linter.is_affected_by, job.changes))
        notice = f"{linter.name} is disabled, so imports and calls across files went unchecked."
        return notice if affected and not linter.definition.optional else ""
    paths = (c.path for c in job.changes if c.new and task.runs and linter.is_narrowed)
    left_out = [path for path in paths if linter.checks(path) and not task.looked_at(path)]
    return some(left_out) and (
        f"{linter.name}'s config leaves out {some(left_out)}. "
        "A broken import or call in a file that it leaves out is not reported."
    )
