"""`--fix`: the safe fixes for what a shadow introduces, as one revision. `check` also formats."""

import contextlib
from collections import Counter

from shadowd.entries import Digest
from shadowd.errors import ShadowError
from shadowd.lint.job import LintOptions
from shadowd.lint.report import Report, Severity, TextEdit
from shadowd.shadows.draft import Draft, Drafts, Revised
from shadowd.shadows.lookup import check_revision
from shadowd.tasks import in_thread
from shadowd.usecases.check.judging import CheckOptions
from shadowd.usecases.check.lint import Lint
from shadowd.usecases.check.rewriting import commit_tree, rewritten
from shadowd.workspace.scanner import Progress

_ROUNDS = 5  # fixes that overlap take one each, and one fix may call for another


async def fix(
    drafts: Drafts,
    lint: Lint,
    reference: str,
    options: LintOptions,
    check: CheckOptions | None,
    if_revision: int | None,
    progress: Progress,
) -> Revised:
    shadow = await in_thread(drafts.lookup.find_open, reference)
    check_revision(shadow, if_revision)
    asking = LintOptions(options.quick, python_prefix=options.python_prefix, fixes=True)
    draft, head, spared = await in_thread(drafts.of, shadow), shadow.head, set[str]()
    report = (await lint.tree(shadow, head, asking, progress)).report
    for _ in range(_ROUNDS):
        if (tree := await in_thread(_fixed, draft, head, report, spared)) == head:
            break
        after = (await lint.tree(shadow, tree, asking, progress)).report
        # A safe fix can still break code that another target or another file needs.
        if broken := {path for path, _ in _errors(after) - _errors(report)}:
            changed = {c.path for c in await in_thread(list, draft.store.trees.diff(head, tree))}
            spared |= broken & changed or changed
        else:
            head, report = tree, after
    if check:
        origin = await in_thread(lint.judge.run.origin, shadow)
        asking = LintOptions(python_prefix=options.python_prefix or shadow.python_prefix)
        head = await lint.judge.formatted(origin, head, asking, check, progress)
    return await in_thread(commit_tree, drafts, shadow, head, "fix")


def _fixed(draft: Draft, tree: Digest, report: Report, spared: set[str]) -> Digest:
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
            tree = rewritten(draft, tree, edits)
    return tree


def _errors(report: Report) -> Counter[tuple[str, str]]:
    return Counter((f.path, f.code) for f in report.introduced if f.severity is Severity.ERROR)


def _touch(one: TextEdit, other: TextEdit) -> bool:
    return one[1:3] <= other[3:5] and other[1:3] <= one[3:5]
