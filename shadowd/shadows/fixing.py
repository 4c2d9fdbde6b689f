"""`lint --fix`: the safe fixes for what a shadow introduces, as one revision."""

import contextlib
from collections import Counter
from dataclasses import replace

from shadowd.entries import Digest
from shadowd.errors import ShadowError
from shadowd.lint.job import LintOptions
from shadowd.lint.report import Report, Severity, TextEdit
from shadowd.shadows.core import Core
from shadowd.shadows.draft import Revised
from shadowd.shadows.linting import Linted, Subject, lint_revision, lint_trees
from shadowd.shadows.lookup import check_revision, find_open
from shadowd.shadows.rewriting import commit_tree, rewritten
from shadowd.store.shadows import Shadow
from shadowd.workspace.scanner import Progress

_ROUNDS = 5  # fixes that overlap take one each, and one fix may call for another


async def fix(
    core: Core, reference: str, options: LintOptions, if_revision: int | None, progress: Progress
) -> tuple[Revised, Linted]:
    shadow = await core.thread(find_open, reference)
    check_revision(shadow, if_revision)
    prefix = options.python_prefix or shadow.python_prefix
    asking = LintOptions(options.quick, python_prefix=prefix, fixes=True)
    subject = Subject.of(shadow)
    with core.activity.using(shadow):
        report = (await lint_trees(core, subject, asking, progress)).report
        spared: set[str] = set()
        for _ in range(_ROUNDS):
            tree = await core.thread(_fixed, shadow, subject.head, report, spared)
            if tree == subject.head:
                break
            after = (await lint_trees(core, replace(subject, head=tree), asking, progress)).report
            # A safe fix can still break code that another target or another file needs.
            if broken := {path for path, _ in _errors(after) - _errors(report)}:
                changed = {change.path for change in core.store.trees.diff(subject.head, tree)}
                spared |= broken & changed or changed
            else:
                subject, report = replace(subject, head=tree), after
        revised = await core.thread(commit_tree, shadow, subject.head, "fix")
    return revised, await lint_revision(core, revised.shadow, options, progress)


def _fixed(core: Core, shadow: Shadow, tree: Digest, report: Report, spared: set[str]) -> Digest:
    by_path: dict[str, list[TextEdit]] = {}
    for finding in report.introduced:
        safe = next((fix for fix in finding.fixes if fix.safe), None)
        if safe and finding.path not in spared and finding.severity is not Severity.INFORMATION:
            taken = by_path.setdefault(finding.path, [])
            own = all(edit.path == finding.path for edit in safe.edits)
            if own and not any(_touch(one, other) for one in safe.edits for other in taken):
                taken += safe.edits
    for edits in by_path.values():
        with contextlib.suppress(ShadowError):  # its findings are then still in the report
            tree = rewritten(core, shadow, tree, edits)
    return tree


def _errors(report: Report) -> Counter[tuple[str, str]]:
    return Counter((f.path, f.code) for f in report.introduced if f.severity is Severity.ERROR)


def _touch(one: TextEdit, other: TextEdit) -> bool:
    return one[1:3] <= other[3:5] and other[1:3] <= one[3:5]
