"""Judges a tree against its origin: by the linters, or also by the project's commands and tests."""

import contextlib
import time
from collections.abc import Coroutine
from dataclasses import dataclass, replace
from typing import Any, cast

from shadowd.checks.engine import CheckEngine, CheckPlan
from shadowd.checks.verdict import StepResult, with_steps
from shadowd.entries import Digest
from shadowd.executor.base import Action, Command
from shadowd.lint.engine import Linted, LintEngine
from shadowd.lint.job import LintOptions, Proposal
from shadowd.lint.report import Report, Suppression
from shadowd.paths import RelPath
from shadowd.project.node import PACKAGE
from shadowd.store.gate import Gate
from shadowd.tasks import in_thread, side_by_side
from shadowd.testing.engine import TestEngine, TestOptions
from shadowd.testing.report import TestReport
from shadowd.usecases.run.run import Run
from shadowd.views.gitdirs import Origin
from shadowd.workspace.scanner import Progress


@dataclass(frozen=True, slots=True)
class CheckOptions:
    command: Command
    """The caller's variables and wishes. Its words do not count."""
    all_tests: bool = False
    fail_fast: bool = False


@dataclass(frozen=True, slots=True)
class Judge:
    """It takes the gate by itself, and not while commands run."""

    linting: LintEngine
    checking: CheckEngine
    testing: TestEngine
    run: Run
    gate: Gate

    async def __call__(
        self,
        origin: Origin,
        head: Digest,
        lint: LintOptions,
        options: CheckOptions | None,
        progress: Progress,
    ) -> Linted:
        """Without `options` it only lints."""
        started, lint = time.perf_counter(), replace(lint, tests_run=options is not None)
        await self.admit(origin, options)
        change, has_packages = await self.gate.run(self._proposal, origin, head, lint)
        plan, results, tests = None, list[StepResult](), None
        with contextlib.ExitStack() as kept:
            if options or (has_packages and not lint.quick):
                plan = await self._plan(origin, change, options, progress, kept)
                rebuilt, results = await plan.rebuild()
                change = replace(change, rebuilt=rebuilt)
                kept.enter_context(self.gate.keeping(*change.shown))
            if plan and options:
                testing = self._test(origin, change, options, plan.judges, progress)
                works: list[Coroutine[Any, Any, Any]] = [
                    self._lint(change, progress),
                    plan.run(plan.steps, change.rebuilt),
                    testing,
                ]
                linted, more, tests = await side_by_side(works)
                results += more
            else:
                linted = await self._lint(change, progress)
        report = with_steps(linted.report, results, lint) if results else linted.report
        report = _with_tests(report, tests) if tests else report
        return replace(cast(Linted, linted), report=report, time=time.perf_counter() - started)

    async def formatted(
        self,
        origin: Origin,
        head: Digest,
        lint: LintOptions,
        options: CheckOptions,
        progress: Progress,
    ) -> Digest:
        """The head, as the project's formatters and hooks would have the files that it spoils."""
        done: set[str] = set()
        with contextlib.ExitStack() as kept:
            while True:
                change, _ = await self.gate.run(self._proposal, origin, head, lint)
                plan = await self._plan(origin, change, options, progress, kept)
                if not (left := [s for s in plan.steps if s.rewrites and s.title not in done]):
                    return head
                done.add(left[0].title)
                for result in await plan.run(left[:1]):
                    head = await self.gate.run(self.run.store.trees.update, head, result.rewritten)

    async def admit(self, origin: Origin, options: CheckOptions | None) -> None:
        """A cluster that cannot serve is told of before anything else is done."""
        if options and options.command.remote:
            action = await in_thread(self.action, origin, origin.base, options, for_tests=True)
            await self.run.executor.admit(action)

    def action(
        self, origin: Origin, tree: Digest, options: CheckOptions | None, *, for_tests: bool = False
    ) -> Action:
        """It blocks. Only the tests go to a remote."""
        given = options.command if options else Command(())
        remote = given.remote if for_tests else None
        command = replace(given, words=("check",), default_limits=True, remote=remote)
        return self.run.action_at(origin, command, tree)

    def _proposal(self, origin: Origin, head: Digest, lint: LintOptions) -> tuple[Proposal, bool]:
        """And whether it has Node packages that could import each other."""
        workspace = self.run.workspaces.get(origin.workspace)
        own = None if origin.is_shared else self.run.executor.own_files(origin.owner, workspace)
        packages = self.linting.markers.named(head, (PACKAGE,), (PACKAGE,))
        return Proposal(workspace, origin.base, head, lint, own), len(packages) > 1

    async def _plan(
        self,
        origin: Origin,
        change: Proposal,
        options: CheckOptions | None,
        progress: Progress,
        kept: contextlib.ExitStack,
    ) -> CheckPlan:
        async with self.gate.shared(), self.linting.survey(change) as surveyed:
            job = surveyed.project.job
            kept.enter_context(self.gate.keeping(job.base, job.head, *job.originals, change.head))
            action = await in_thread(self.action, origin, change.head, options)
            about = surveyed.project, surveyed.linters, action, progress
            return await in_thread(self.checking.plan, *about, with_steps=bool(options))

    async def _lint(self, change: Proposal, progress: Progress) -> Linted:
        async with self.gate.shared():
            return await self.linting.lint(change, progress)

    async def _test(
        self,
        origin: Origin,
        change: Proposal,
        options: CheckOptions,
        has_commands: bool,
        progress: Progress,
    ) -> TestReport:
        lint, (base, head) = change.options, change.shown
        origin, variables = replace(origin, base=base), dict(options.command.environment)
        action = await in_thread(self.action, origin, head, options, for_tests=True)
        if action.command.remote:
            variables.pop("PYTHONPATH", None)  # a runner would add it to its own
        action = replace(action, without=change.rebuilt.tops if change.rebuilt else frozenset())
        switches = options.all_tests, options.fail_fast, lint.allow_unchecked or has_commands
        chosen = TestOptions(*switches, lint.python_prefix, variables)
        return await self.testing.test(action, chosen, progress)


def _with_tests(report: Report, tests: TestReport) -> Report:
    dropped = (
        Suppression(RelPath(case.path), case.line, "test", f"{case.id}: {case.message}")
        for case in tests.dropped
    )
    return replace(
        report,
        complete=report.complete and tests.complete,
        suppressions=(*report.suppressions, *dropped),
        notices=(*report.notices, *tests.notices),
        tests=tests,
    )
