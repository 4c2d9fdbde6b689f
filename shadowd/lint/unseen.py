"""What no linter has looked at: changed files, and files that may use them."""

import functools
import re
from collections.abc import Iterator

from shadowd.entries import Change
from shadowd.lint.job import Job
from shadowd.lint.linter import Linter
from shadowd.lint.report import Outcome, Unchecked
from shadowd.lint.task import LinterTask
from shadowd.paths import RelPath, basename, parent, suffix
from shadowd.project.file_types import is_source
from shadowd.project.sources import MAX_SOURCE_BYTES
from shadowd.text import readable, some

_DECLARED = re.compile(
    r"^(?:(?:export|default|declare|abstract|async|unsafe|pub(?:\(\w+\))?) +)*"
    r"(?:def|class|function\*?|const|let|var|interface|type|enum|struct|trait|static|fn|func)"
    r" +(?:\([^)]*\) +)?([\w$]+)",
    re.MULTILINE,
)
_STATES = {
    Outcome.OK: "excludes it",
    Outcome.DISABLED: "is disabled",
    **dict.fromkeys((Outcome.SKIPPED, Outcome.UNTRUSTED, Outcome.MISSING), "did not run"),
}
_STANDS_FOR_ITS_FOLDER = ("index", "mod", "lib", "__init__")


def unchecked_files(job: Job, tasks: list[LinterTask]) -> list[Unchecked]:
    gaps = (_gap(job, tasks, change) for change in job.changes)
    return [*filter(None, gaps), *_unseen_users(job, tasks)]


def _gap(job: Job, tasks: list[LinterTask], change: Change) -> Unchecked | None:
    """Why no linter covered a changed file, if none did."""
    path = change.path
    if not (able := [task for task in tasks if task.linter.checks(path)]):
        if any(t.runs and t.linter.reads(path) and not t.linter.is_source(path) for t in tasks):
            return None
        kind = f"{suffix(path)} files" if suffix(path) else "such a file"
        return Unchecked(path, f"no linter checks {kind}", is_source(job.store, change))
    if change.new and job.store.blobs.size(change.new.digest) > MAX_SOURCE_BYTES:
        return Unchecked(path, f"it is larger than {MAX_SOURCE_BYTES >> 20} MB", True)
    if fault := able[0].linter.unreadable(job, change):
        return Unchecked(path, fault, True)
    if any(task.runs and (not change.new or path in task.covered) for task in able):
        return None
    reasons = [f"{task.linter.name} {_STATES.get(task.outcome, 'failed')}" for task in able]
    return Unchecked(path, ", ".join(dict.fromkeys(reasons)), True)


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


def _unseen_users(job: Job, tasks: list[LinterTask]) -> list[Unchecked]:
    """The text is all there is to go by, so this makes a report incomplete, and finds nothing."""
    wide = [t for t in tasks if t.runs and t.linter.crosses_files]
    found: dict[RelPath, str] = {}
    for task in () if job.options.quick else wide:
        linter = task.linter
        left_out = functools.cache(functools.partial(_left_out, job, linter, wide))
        absent = next((path for path in job.absent if linter.checks(path)), None)
        for change in (c for c in job.changes if c.old and _is_its_source(linter, c.old_path)):
            if absent:
                reason = f"{absent} may use it, but was not checked: {job.absent[absent]}"
                found.setdefault(change.path, reason)
            elif names := _removed_names(job, change):
                for user, name in _mentions(job, change, names, left_out()):
                    reason = f"{user} mentions `{name}`, which is gone, but {linter.name} skips it"
                    found.setdefault(change.path, reason)
                    break
    return [Unchecked(path, reason, True) for path, reason in found.items()]


def _is_its_source(linter: Linter, path: RelPath) -> bool:
    """Of its own project or of another."""
    return linter.is_source(path) or linter.checks(path)


def _left_out(job: Job, linter: Linter, tasks: list[LinterTask]) -> list[RelPath]:
    files = job.store.trees.walk(job.head)
    return [
        path
        for path, entry in files
        if _is_its_source(linter, path)
        and not any(task.looked_at(path) for task in tasks)
        and job.store.blobs.size(entry.digest) <= MAX_SOURCE_BYTES
    ]


def _removed_names(job: Job, change: Change) -> set[str]:
    old = set(_DECLARED.findall(readable(job.read(job.base, change.old_path))))
    return old - set(_DECLARED.findall(readable(job.read(job.head, change.old_path))))


def _mentions(
    job: Job, change: Change, names: set[str], files: list[RelPath]
) -> Iterator[tuple[RelPath, str]]:
    """The files that name both the changed module and something that it no longer has."""
    path, by_folder = change.old_path, change.old_path.endswith(".go")
    module = basename(path).partition(".")[0]
    if by_folder or module in _STANDS_FOR_ITS_FOLDER:
        module = basename(parent(path))
    if by_folder:  # a name may have moved to another file of the package
        beside = (c.path for c in job.changes if parent(c.path) == parent(path))
        names = names.difference(
            *(_DECLARED.findall(readable(job.read(job.head, p))) for p in beside)
        )
    for file in files:
        words = set(re.findall(r"[\w$]+", text := readable(job.read(job.head, file))))
        reaches = parent(file) == parent(path) if by_folder else False
        reaches |= re.search(rf"(?:[/.]|::|import |from ){re.escape(module)}\b", text) is not None
        if (
            file != change.path
            and reaches
            and (used := names & words - set(_DECLARED.findall(text)))
        ):
            yield file, min(used)
