"""Linting a shadow."""

import time
from dataclasses import dataclass, replace

from shadowd.lint.job import Job, LintOptions
from shadowd.lint.report import Report
from shadowd.settings import workspace_settings
from shadowd.shadows.core import Core
from shadowd.shadows.lookup import find_open
from shadowd.store.renames import with_renames
from shadowd.store.shadows import Shadow
from shadowd.workspace.files import require_workspace
from shadowd.workspace.scanner import Progress


@dataclass(frozen=True, slots=True)
class Linted:
    shadow: Shadow
    report: Report
    changed_files: int
    time: float


async def lint(core: Core, reference: str, options: LintOptions, progress: Progress) -> Linted:
    """Speaks of the revision that the shadow has now, whatever edits arrive meanwhile."""
    return await lint_revision(core, await core.thread(find_open, reference), options, progress)


async def lint_revision(
    core: Core, shadow: Shadow, options: LintOptions, progress: Progress
) -> Linted:
    started = time.perf_counter()
    with core.activity.using(shadow):
        job = await core.thread(_job, shadow, options)
        report = await core.stages.lint(core.workspace(shadow.workspace), job, progress)
        report, changed = await core.thread(_finish, shadow, report)
    return Linted(shadow, report, changed, time.perf_counter() - started)


def _job(core: Core, shadow: Shadow, options: LintOptions) -> Job:
    require_workspace(shadow.workspace)
    options = replace(options, python_prefix=options.python_prefix or shadow.python_prefix)
    settings = workspace_settings(core.settings, shadow.workspace)
    base, head = core.scripted.tree(shadow.base), core.scripted.tree(shadow.head)
    return Job(core.store, base, head, options, settings)


def _finish(core: Core, shadow: Shadow, report: Report) -> tuple[Report, int]:
    changes = with_renames(core.store.trees.diff(shadow.base, shadow.head), core.store.blobs)
    return core.scripted.by_cell(report, shadow.base, shadow.head), len(changes)
