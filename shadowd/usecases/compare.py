"""`compare`: lints a group's shadows and ranks them."""

import asyncio
import os
from dataclasses import dataclass

from shadowd.diff.patch import tree_patches
from shadowd.errors import Code, ShadowError
from shadowd.lint.engine import Linted
from shadowd.lint.job import LintOptions
from shadowd.lint.report import Severity
from shadowd.shadows.lookup import Lookup, nearest
from shadowd.store.gate import Gate
from shadowd.store.shadows import Shadow
from shadowd.store.store import Store
from shadowd.tasks import in_thread, side_by_side
from shadowd.usecases.check.check import Check
from shadowd.usecases.check.judging import CheckOptions
from shadowd.usecases.run.judging import RunTests, Tested, Tests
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
            bool(report.tests and report.tests.introduced),
            self.count(Severity.ERROR),
            len(report.tests.introduced) if report.tests else 0,
            not report.complete,
            len(report.suppressions),
            self.count(Severity.WARNING),
            self.added + self.removed,
        )


def candidate(
    store: Store, shadow: Shadow, linted: Linted, tested: Tested | None = None
) -> Candidate:
    """It blocks."""
    patches = tree_patches(store, shadow.base, shadow.head)
    size = sum(p.added for p in patches), sum(p.removed for p in patches)
    return Candidate(shadow, linted, *size, tested)


@dataclass(frozen=True, slots=True)
class Compare:
    check: Check
    run_tests: RunTests
    lookup: Lookup
    store: Store
    gate: Gate
    most_jobs: int

    async def __call__(
        self,
        group: str,
        cwd: str,
        options: LintOptions,
        check: CheckOptions | None,
        tests: Tests | None,
        jobs: int,
        progress: Progress,
    ) -> list[Candidate]:
        """Best first; equals stay in the order of their opening."""
        async with self.gate.shared():
            members = await in_thread(_members, self.store, group, cwd)
        is_spread = check and check.command.remote
        turns = asyncio.Semaphore(min(jobs or len(members), self.most_jobs) if is_spread else 1)

        async def judge(shadow: Shadow) -> Candidate:
            async with turns:
                linted = await self.check.revision(shadow, options, check, progress)
            return await self.gate.run(
                candidate, self.store, shadow, linted, results.get(shadow.id)
            )

        with self.gate.keeping(*(tree for each in members for tree in (each.base, each.head))):
            results = await self._test_all(members, tests, jobs, progress) if tests else {}
            candidates = await side_by_side(map(judge, members))
        return sorted(candidates, key=lambda each: each.rank)

    async def _test_all(
        self, members: list[Shadow], tests: Tests, jobs: int, progress: Progress
    ) -> dict[str, Tested]:
        usual = len(members) if tests.command.remote else os.cpu_count() or 1
        turns = asyncio.Semaphore(min(jobs or usual, self.most_jobs))
        results: dict[str, Tested] = {}

        async def test(shadow: Shadow) -> None:
            with self.lookup.using(shadow):
                async with turns:
                    progress("Running the command", len(results), len(members))
                    results[shadow.id] = await self.run_tests(shadow, tests)

        await side_by_side(map(test, members))
        return results


def _members(store: Store, group: str, cwd: str) -> list[Shadow]:
    members = nearest(store.shadows.in_group(group) if group.isprintable() else [], cwd)
    if not members:
        message = f"No open shadow is in a group {group[:100]!r}."
        raise ShadowError(Code.UNKNOWN_ID, message, "`shadowctl open --group G` puts one there.")
    if len(roots := sorted({str(member.workspace) for member in members})) > 1:
        message = f"Several workspaces have a group {group!r}: {', '.join(roots[:5])}."
        raise ShadowError(Code.AMBIGUOUS_ID, message, "Ask from inside the one that you mean.")
    return members
