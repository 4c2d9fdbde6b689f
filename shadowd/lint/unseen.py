"""Changed files that may be used by code which their linter has not looked at."""

import functools
import re
from collections.abc import Iterator

from shadowd.entries import Change
from shadowd.lint.job import MAX_SOURCE_BYTES, Job
from shadowd.lint.linter import Linter
from shadowd.lint.report import Outcome, Unchecked
from shadowd.lint.task import LinterTask
from shadowd.paths import RelPath, basename, parent, suffix
from shadowd.text import readable

_DECLARED = re.compile(
    r"^(?:(?:export|default|declare|abstract|async|unsafe|pub(?:\(\w+\))?) +)*"
    r"(?:def|class|function\*?|const|let|var|interface|type|enum|struct|trait|static|fn|func)"
    r" +(?:\([^)]*\) +)?([\w$]+)",
    re.MULTILINE,
)
_STANDS_FOR_ITS_FOLDER = ("index", "mod", "lib", "__init__")


def unseen_users(job: Job, tasks: list[LinterTask]) -> list[Unchecked]:
    """The text is all there is to go by, so this makes a report incomplete, and finds nothing."""
    wide = [t for t in tasks if t.outcome is Outcome.OK and t.driver.linter.crosses_files]
    found: dict[RelPath, str] = {}
    for task in () if job.options.quick else wide:
        linter = task.driver.linter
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
    return suffix(path) in linter.suffixes or linter.checks(path)


def _left_out(job: Job, linter: Linter, tasks: list[LinterTask]) -> list[RelPath]:
    files = job.store.trees.walk(job.head)
    return [
        path
        for path, entry in files
        if _is_its_source(linter, path)
        and not any(task.driver.looked_at(task.trees[1], path) for task in tasks)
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
