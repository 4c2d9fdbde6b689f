"""`try`: open, apply, lint, perhaps promote, and close, as one call."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from shadowd.errors import Code, ShadowError
from shadowd.lint.engine import Linted
from shadowd.lint.job import LintOptions
from shadowd.lint.report import Report
from shadowd.shadows.lifecycle import Lifecycle
from shadowd.store.gate import Gate
from shadowd.store.shadows import Shadow
from shadowd.tasks import in_thread, to_the_end
from shadowd.usecases.check.check import Check
from shadowd.usecases.check.judging import CheckOptions
from shadowd.usecases.edit.apply import NOT_THE_EDITS_FAULT, Applied, Apply, Edit
from shadowd.usecases.open import Open, Opened, OpenOptions
from shadowd.usecases.promote.promote import Promote, PromoteOptions
from shadowd.usecases.promote.writing import WriteOptions, Written
from shadowd.usecases.run.judging import RunTests, Tested, Tests
from shadowd.workspace.scanner import Progress

_KEPT, _MOST_FAILURES = 20_000, 8


@dataclass(frozen=True, slots=True)
class Trial:
    open: OpenOptions
    edit: Edit
    lint: LintOptions
    promote: bool = False
    keep: bool = False
    tests: Tests | None = None
    umask: int | None = None
    check: CheckOptions | None = None


@dataclass(frozen=True, slots=True)
class Tried:
    applied: Applied
    linted: Linted
    warnings: tuple[str, ...]
    promoted: Written | None
    held_back: ShadowError | None
    """Why a clean change was not promoted, other than a conflict."""
    tested: Tested | None


@dataclass(frozen=True, slots=True)
class Failure:
    reply: str
    found: Report | ShadowError
    variables: Mapping[str, str]
    """Those that its tests had."""
    output: str | None
    """Of its command, if that failed."""


@dataclass(frozen=True, slots=True)
class Try:
    open: Open
    apply: Apply
    check: Check
    run_tests: RunTests
    promote: Promote
    lifecycle: Lifecycle
    gate: Gate
    failures: dict[Path, Failure] = field(default_factory=dict)
    """Of each workspace's last try, if that failed, for `prompt --follow-up`."""

    async def __call__(self, trial: Trial, progress: Progress) -> Tried:
        if trial.promote and trial.lint.quick:
            message = (
                "A quick lint does not see what a change breaks elsewhere, so it cannot promote."
            )
            raise ShadowError(Code.BAD_ARGUMENT, message, "Leave out one of the two.")
        async with contextlib.AsyncExitStack() as ending:
            opened, applied = await to_the_end(self._begin(trial, ending, progress))
            shadow, tested, promoted, held_back = applied.revised.shadow, None, None, None
            ending.enter_context(self.lifecycle.lookup.using(shadow))
            ending.enter_context(self.gate.keeping(shadow.base, shadow.head))
            linted = await self.check.revision(shadow, trial.lint, trial.check, progress)
            if trial.tests:
                progress("Running the command", 0, 0)
                tested = await self.run_tests(shadow, trial.tests)
            passed = linted.report.clean and (tested is None or tested.ran.passed)
            report, fails = linted.report, tested and not tested.ran.passed
            is_worth_words = report.has_findings or report.suppressions or fails
            output = tested.ran.tail.decode(errors="replace") if tested and fails else None
            self._note(trial, shadow, report if is_worth_words else None, output)
            if trial.promote and passed and not (held_back := _objection(applied, linted)):
                # The user may have saved meanwhile, so the merged result is judged too.
                write = WriteOptions(
                    require_clean=True, lint=trial.lint, umask=trial.umask, check=trial.check
                )
                options = PromoteOptions(write, shadow.revision)
                promoted = await self.promote(shadow.id, options, progress)
                if promoted.linted and not promoted.linted.report.clean:
                    linted, promoted = promoted.linted, None
            return Tried(applied, linted, opened.warnings, promoted, held_back, tested)

    async def _begin(
        self, trial: Trial, ending: contextlib.AsyncExitStack, progress: Progress
    ) -> tuple[Opened, Applied]:
        async with self.gate.shared():
            opened = await in_thread(self.open, trial.open, progress)
            try:
                if trial.tests:  # a policy that cannot be had is refused before any work
                    await self.run_tests.admit(opened.shadow, trial.tests)
                applied = await self.apply(opened.shadow.id, trial.edit)
            except Exception as error:
                if isinstance(error, ShadowError) and error.code not in NOT_THE_EDITS_FAULT:
                    self._note(trial, opened.shadow, error.with_traceback(None))
                await in_thread(self.lifecycle.close, [opened.shadow], purge=True)  # no work in it
                raise
        if not trial.keep:
            ending.push_async_callback(
                self.gate.run, self.lifecycle.close, [opened.shadow], purge=False
            )
        return opened, applied

    def _note(
        self,
        trial: Trial,
        shadow: Shadow,
        found: Report | ShadowError | None,
        output: str | None = None,
    ) -> None:
        if trial.open.fork_of:  # as from an agent in a shadow
            return
        self.failures.pop(shadow.workspace, None)
        if found:
            tests = trial.check or trial.tests
            variables = tests.command.environment if tests else {}
            reply = trial.edit.text[-_KEPT:]
            self.failures[shadow.workspace] = Failure(reply, found, variables, output)
        for oldest in list(self.failures)[:-_MOST_FAILURES]:
            del self.failures[oldest]


def _objection(applied: Applied, linted: Linted) -> ShadowError | None:
    if applied.repaired_text:
        code, why = Code.REPAIRED, "a model repaired it"
    elif linted.report.suppressions:
        code, why = Code.SUPPRESSED, "part of it could hide findings"
    else:
        return None
    name = linted.shadow_id
    hint = f"To review and promote it: shadowctl restore {name}, then diff and promote."
    return ShadowError(code, f"The change was not promoted, because {why}.", hint)
