"""Linting a shadow."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from shadowd.entries import Digest
from shadowd.errors import Code, ShadowError
from shadowd.lint.job import Job, LintOptions
from shadowd.lint.report import Report, Severity
from shadowd.lint.run import run_lint
from shadowd.paths import RelPath, ancestors, parse_path
from shadowd.settings import workspace_settings
from shadowd.shadows.core import Core
from shadowd.shadows.events import EventKind
from shadowd.shadows.lookup import find_open
from shadowd.store.renames import tree_changes
from shadowd.store.shadows import Shadow
from shadowd.workspace.files import require_workspace
from shadowd.workspace.scanner import Progress


@dataclass(frozen=True, slots=True)
class Subject:
    """Two trees to compare, and the shadow that they come from, which need not exist any more."""

    workspace: Path
    shadow_id: str
    revision: int
    base: Digest
    head: Digest

    @classmethod
    def of(cls, shadow: Shadow) -> "Subject":
        return cls(shadow.workspace, shadow.id, shadow.revision, shadow.base, shadow.head)


@dataclass(frozen=True, slots=True)
class Linted:
    subject: Subject
    report: Report
    changed_files: int
    time: float
    quick: bool


async def lint(core: Core, reference: str, options: LintOptions, progress: Progress) -> Linted:
    """Speaks of the revision that the shadow has now, whatever edits arrive meanwhile."""
    return await lint_revision(core, await core.thread(find_open, reference), options, progress)


async def lint_revision(
    core: Core, shadow: Shadow, options: LintOptions, progress: Progress
) -> Linted:
    options = replace(options, python_prefix=options.python_prefix or shadow.python_prefix)
    ranges = (r._replace(path=parse_path(r.path, shadow.workspace)) for r in options.ranges)
    options = replace(options, ranges=tuple(ranges))
    with core.activity.using(shadow):
        linted = await lint_trees(core, Subject.of(shadow), options, progress)
    core.events.publish(EventKind.LINTED, shadow, _verdict(linted.report))
    return linted


async def lint_trees(
    core: Core, subject: Subject, options: LintOptions, progress: Progress
) -> Linted:
    started = time.perf_counter()
    job = await core.thread(make_job, subject, options)
    async with core.stages.turn(core.workspace(subject.workspace), job, progress) as stage:
        report = await run_lint(stage, job, progress)
    report, changed = await core.thread(_finish, subject, report)
    return Linted(subject, report, changed, time.perf_counter() - started, options.quick)


def _verdict(report: Report) -> str:
    if any(finding.severity is not Severity.INFORMATION for finding in report.introduced):
        return "findings"
    return "clean" if report.complete else "incomplete"


def make_job(core: Core, subject: Subject, options: LintOptions) -> Job:
    require_workspace(subject.workspace)
    settings = workspace_settings(core.settings, subject.workspace)
    for lines in options.ranges:
        if not core.store.trees.file(subject.head, lines.path):
            message = f"The shadow has no file {lines.path}."
            raise ShadowError(Code.FILE_NOT_FOUND, message, "Paths start at the workspace's root.")
    trees, sides = core.store.trees, (subject.base, subject.head)
    # CI sees all of a repository, whatever a sparse checkout leaves out.
    sparse, absent = core.workspace(subject.workspace).unseen()

    def is_free(path: RelPath) -> bool:
        blocked = (trees.file(tree, up) for tree in sides for up in ancestors(path))
        return not any(trees.find(tree, path) for tree in sides) and not any(blocked)

    rest = {path: entry for path, entry in trees.walk(sparse) if is_free(path)}
    base, head = (trees.update(tree, rest) for tree in sides)
    absent = {path: why for path, why in absent.items() if is_free(path)}
    scripted = core.scripted.tree(base), core.scripted.tree(head)
    return Job(core.store, *scripted, options, settings, (base, head), absent)


def _finish(core: Core, subject: Subject, report: Report) -> tuple[Report, int]:
    changes = tree_changes(core.store, subject.base, subject.head)
    return core.scripted.by_cell(report, subject.base, subject.head), len(changes)
