"""One linter's part in a job: whether it runs, on what, and what came of that."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field

from shadowd.lint.compare import Comparison
from shadowd.lint.job import Job
from shadowd.lint.linter import Findings, Linter, ServerLinter
from shadowd.lint.project import Project
from shadowd.lint.reach import Scope
from shadowd.lint.report import LinterFailed, Outcome, Unchecked
from shadowd.paths import RelPath


@dataclass(slots=True, eq=False)
class LinterTask:
    linter: Linter
    timeout: float
    outcome: Outcome
    scopes: tuple[Scope, Scope] = (None, None)
    detail: str = ""
    may_narrow: bool = False
    """Whether only the files that the change reaches need checking, where those can be told."""
    time: float = 0.0
    findings: list[Findings] = field(default_factory=list)
    """Those of the base, then those of the head."""
    covered: set[RelPath] = field(default_factory=set)
    """The changed files that it is known to have checked."""
    looked_at: Callable[[RelPath], bool] = lambda _: False
    """The same for any file of the head, as far as its answer tells."""
    compared: Comparison = field(default_factory=Comparison)
    unchecked: list[Unchecked] = field(default_factory=list)
    given: list[Findings] = field(default_factory=list)
    """Those of the base, if they come from another stage."""
    witnesses: Findings = field(default_factory=dict)
    """Those of the base in other files, as far as they bear on how the new ones are judged."""
    base_is_unusable: bool = False
    """Its config there is broken, and the change may mend it. Every finding is then new."""

    @property
    def runs(self) -> bool:
        return self.outcome is Outcome.OK

    def fail(self, failure: LinterFailed) -> None:
        self.outcome, self.detail = failure.outcome, failure.detail


def plan_task(linter: Linter, project: Project) -> LinterTask:
    job, host = project.job, project.host
    options, settings = job.options, job.settings.linter(linter.name)
    task = functools.partial(LinterTask, linter, settings.timeout)
    if settings.enabled is False:
        return task(Outcome.DISABLED)
    asked = frozenset(lines.path for lines in options.ranges if linter.checks(lines.path))
    wanted = options.include_existing or bool(asked)
    reached = set() if options.quick else set(filter(linter.checks, linter.reach(project)))
    affected = wanted or reached or any(map(linter.is_affected_by, job.changes))
    affected = affected or (host.own is not None and linter.crosses_files)
    files = (path for tree in (job.head, job.base) for path, _ in job.store.trees.walk(tree))
    # An unchanged shadow is checked all the same, which is the way to warm the linters.
    if (job.changes and not affected) or not any(map(linter.checks, files)):
        return task(Outcome.SKIPPED)
    if obstacle := host.obstacle(linter.tool):
        if not wanted and not any(map(linter.depends_on, job.changes)):
            return task(Outcome.SKIPPED)
        essential = not linter.definition.optional or settings.enabled
        return task(obstacle.outcome if essential else Outcome.SKIPPED, detail=obstacle.detail)
    wide = linter.crosses_files or options.include_existing
    if not options.quick and (wide or any(map(linter.changes_config, job.changes))):
        is_plain = not options.include_existing and host.own is None
        return task(Outcome.OK, may_narrow=is_plain and bool(job.changes))
    old, new = _changed(linter, job)
    unchanged = frozenset(p for p in (asked | reached) - new if job.store.trees.file(job.head, p))
    return task(Outcome.OK, (old | unchanged, new | unchanged))


def for_the_changed_files(tasks: list[LinterTask], job: Job) -> list[LinterTask]:
    """Of those that can answer for a few files sooner, and then need not do so again."""
    return [
        LinterTask(linter, task.timeout, Outcome.OK, _changed(linter, job))
        for task in tasks
        if isinstance(linter := task.linter, ServerLinter)
        and not (task.given or linter.is_supplement or linter.watches_disk)
    ]


def _changed(linter: Linter, job: Job) -> tuple[frozenset[RelPath], frozenset[RelPath]]:
    old = frozenset(c.old_path for c in job.changes if c.old and linter.checks(c.old_path))
    return old, frozenset(c.path for c in job.changes if c.new and linter.checks(c.path))
