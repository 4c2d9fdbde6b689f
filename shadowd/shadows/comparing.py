"""Best of N: lints a group's shadows and ranks them."""

import asyncio
import os
from dataclasses import dataclass

from shadowd.diff.patch import tree_patches
from shadowd.errors import Code, ShadowError
from shadowd.lint.job import LintOptions
from shadowd.lint.report import Severity
from shadowd.shadows.core import Core
from shadowd.shadows.linting import Linted, lint_revision
from shadowd.shadows.lookup import nearest
from shadowd.shadows.testing import Tested, Tests, run_tests
from shadowd.store.shadows import Shadow
from shadowd.workspace.scanner import Progress


@dataclass(frozen=True, slots=True)
class Candidate:
    shadow: Shadow
    linted: Linted
    added: int
    removed: int
    tested: Tested | None = None

    def count(self, severity: Severity) -> int:
        return sum(finding.severity is severity for finding in self.linted.report.introduced)

    @property
    def rank(self) -> tuple[int, ...]:
        """Less is better. The order is public: see docs/review.md."""
        report = self.linted.report
        return (
            self.linted.changed_files == 0,
            self.tested is not None and not self.tested.ran.passed,
            self.count(Severity.ERROR),
            not report.complete,
            len(report.suppressions),
            self.count(Severity.WARNING),
            self.added + self.removed,
        )


async def compare(
    core: Core,
    group: str,
    cwd: str,
    options: LintOptions,
    tests: Tests | None,
    jobs: int,
    cancel: asyncio.Event,
    progress: Progress,
) -> list[Candidate]:
    """Best first; equals stay in the order of their opening."""
    candidates = []
    members = await core.thread(_members, group, cwd)
    results = await _test_all(core, members, tests, jobs, cancel, progress) if tests else {}
    for shadow in members:
        linted = await lint_revision(core, shadow, options, progress)
        size = await core.thread(_size, shadow)
        candidates.append(Candidate(shadow, linted, *size, results.get(shadow.id)))
    return sorted(candidates, key=lambda candidate: candidate.rank)


async def _test_all(
    core: Core,
    members: list[Shadow],
    tests: Tests,
    jobs: int,
    cancel: asyncio.Event,
    progress: Progress,
) -> dict[str, Tested]:
    turns = asyncio.Semaphore(
        min(jobs or os.cpu_count() or 1, max(core.settings.limits.commands // 2, 1))
    )
    results: dict[str, Tested] = {}

    async def test(shadow: Shadow) -> None:
        with core.activity.using(shadow):
            async with turns:
                progress("Running the command", len(results), len(members))
                results[shadow.id] = await run_tests(core, shadow, tests, cancel)

    try:
        async with asyncio.TaskGroup() as group:
            for shadow in members:
                group.create_task(test(shadow))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return results


def _members(core: Core, group: str, cwd: str) -> list[Shadow]:
    members = nearest(core.store.shadows.in_group(group) if group.isprintable() else [], cwd)
    if not members:
        message = f"No open shadow is in a group {group[:100]!r}."
        raise ShadowError(Code.UNKNOWN_ID, message, "`shadowctl open --group G` puts one there.")
    if len(roots := sorted({str(member.workspace) for member in members})) > 1:
        message = f"Several workspaces have a group {group!r}: {', '.join(roots[:5])}."
        raise ShadowError(Code.AMBIGUOUS_ID, message, "Ask from inside the one that you mean.")
    return members


def _size(core: Core, shadow: Shadow) -> tuple[int, int]:
    patches = tree_patches(core.store, shadow.base, shadow.head)
    return sum(patch.added for patch in patches), sum(patch.removed for patch in patches)
