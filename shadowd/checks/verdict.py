"""From how a command went on both trees to its part of the report."""

import functools
import itertools
import os
import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from shadowd.checks.reading import findings_in, parts_of, tail
from shadowd.checks.running import StepRun
from shadowd.checks.step import CheckStep
from shadowd.entries import Change, Digest, Entry
from shadowd.linediff import changed_spans
from shadowd.lint.compare import compare
from shadowd.lint.job import LintOptions
from shadowd.lint.project import Project
from shadowd.lint.report import Finding, LinterRun, Outcome, Report, Severity, Unchecked
from shadowd.lint.verdict import with_lines
from shadowd.paths import ROOT, RelPath, basename, is_within, join
from shadowd.system import with_slashes

FAILED = "failed"
REWRITTEN = "format"

_MAX_FINDINGS = 200


@dataclass(slots=True)
class StepResult:
    step: CheckStep
    outcome: Outcome = Outcome.OK
    detail: str = ""
    time: float = 0.0
    has_passed: bool = False
    introduced: list[Finding] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)
    notice: str = ""
    rewritten: dict[RelPath, Entry | None] = field(default_factory=dict)
    """The files that it finds fault with, as it would have them."""


@dataclass(frozen=True, slots=True)
class StepReader:
    project: Project
    step: CheckStep
    changes: Sequence[Change]
    """Those that the step reads."""

    def findings(self, tree: Digest, paths: Sequence[RelPath], ran: StepRun) -> list[Finding]:
        """A failure gives at least one."""
        job, file = self.project.job, self.project.job.store.trees.file
        changed = [p for p in paths if self.step.rewrites and file(tree, p) != file(ran.tree, p)]
        found = with_lines(job, tree, [self._rewrite(tree, path, ran) for path in changed])
        for name, text in parts_of(ran.text) if ran.status else ():
            if not (found and "files were modified by this hook" in text):
                read = findings_in(text, self.step.name, functools.partial(self._locate, tree))
                read = [each._replace(code=name or each.code) for each in read[:_MAX_FINDINGS]]
                found += with_lines(job, tree, read) or [self._failure(name, text, ran.status)]
        return found

    def judge(self, result: StepResult, after: list[Finding], before: list[Finding]) -> None:
        """A file that was not formatted before is not blamed."""
        job, old_paths = self.project.job, {c.path: c.old_path for c in self.changes}
        untidy = {each.path for each in before if each.code == REWRITTEN}
        old = [each for each in before if each.code != REWRITTEN]
        new = [
            f for f in after if f.code == REWRITTEN and old_paths.get(f.path, f.path) not in untidy
        ]
        rest = [each for each in after if each.code != REWRITTEN]
        unread = [each for each in old if each.code.startswith(FAILED)]
        rest = [each for each in rest if each.code not in {f.code for f in unread}]
        result.introduced = new + compare(job, _by_path(old), _by_path(rest)).introduced
        if result.introduced or not old:
            return
        why = f"{self.step.title} fails on the base too"
        result.detail = (
            f"{why}: {old[0].path}: {old[0].message}"
            if not unread
            else f"{why}: {unread[0].message}"
        )
        if self.step.stops_early or unread:
            reason = f"{why}, which may hide what this breaks"
            result.unchecked = [Unchecked(c.path, reason, True) for c in self.changes[:1]]
        result.notice = result.detail

    def _locate(self, tree: Digest, name: str) -> RelPath | None:
        """Without a sandbox, a view lies elsewhere."""
        project, name = self.project, with_slashes(name.strip())
        parts = name.split("/") if os.path.isabs(name) and project.workspace.name in name else []
        paths = [posixpath.normpath(join(top, name)) for top in (self.step.root, ROOT)]
        paths += (
            "/".join(parts[at + 1 :])
            for at, part in enumerate(parts)
            if part == project.workspace.name
        )
        trees, built = project.job.store.trees, project.job.rebuilt.values()
        found = (RelPath(p) for p in paths if p[:1] != "/" and trees.file(tree, p))
        return next(
            (p for p in found if not any(is_within(p, t) for ts in built for t in ts)), None
        )

    def _rewrite(self, tree: Digest, path: RelPath, ran: StepRun) -> Finding:
        job = self.project.job
        old, new = job.lines(tree, path), job.lines(ran.tree, path)
        spans = changed_spans(old, new)
        line = min(spans[0].old_start + 1, max(len(old), 1)) if spans else 1
        message = f"{self.step.name} would change this file: `check --fix` does that"
        for span in spans[:1]:
            message += "".join(
                f"\n+ {text[:200]}" for text in new[span.new_start : span.new_end][:5]
            )
        return Finding(path, line, 1, line, 1, Severity.ERROR, self.step.name, REWRITTEN, message)

    def _failure(self, name: str, text: str, status: int) -> Finding:
        """It stands at a changed file, and at one that the output names if there is any."""
        paths = [c.path for c in sorted(self.changes, key=lambda c: not c.new)]
        path = next(
            (p for p in paths if basename(p) in text), paths[0] if paths else self.step.root
        )
        message = f"{name or self.step.title} failed with status {status}\n{tail(text)}".strip()
        code = f"{FAILED} {name}".strip()
        return Finding(path, 1, 1, 1, 1, Severity.ERROR, self.step.name, code, message)


def _by_path(findings: list[Finding]) -> dict[RelPath, tuple[Finding, ...]]:
    ordered = sorted(findings, key=lambda each: each.path)
    return {path: tuple(some) for path, some in itertools.groupby(ordered, lambda each: each.path)}


def with_steps(report: Report, results: Sequence[StepResult], options: LintOptions) -> Report:
    """What a linter has said is not said again, but each command that failed is named."""
    said = {each[:2] for each in report.introduced if each.severity is Severity.ERROR}
    introduced = list(report.introduced)
    for result in results:
        unsaid = [f for f in result.introduced if f[:2] not in said or f.code == REWRITTEN]
        introduced += unsaid or result.introduced[:1]
    passed = [result.step for result in results if result.has_passed]
    unchecked = [
        file
        for file in (*report.unchecked, *(file for each in results for file in each.unchecked))
        if not (file.is_left_out and any(step.covers(file.path) for step in passed))
    ]
    own = (
        LinterRun(r.step.name, r.step.tool.version, r.outcome, r.time, r.detail, r.step.root)
        for r in results
    )
    runs = (*report.linters, *own)
    gaps = not options.allow_unchecked and any(file.is_source for file in unchecked)
    return replace(
        report,
        complete=not gaps and not any(run.outcome.failed for run in runs),
        introduced=tuple(sorted(introduced, key=lambda each: each[:3])),
        unchecked=tuple(unchecked),
        linters=runs,
        notices=(*report.notices, *dict.fromkeys(each.notice for each in results if each.notice)),
    )
