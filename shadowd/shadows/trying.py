"""`try`: open, apply, lint, perhaps promote, and close, as one call."""

import asyncio
from dataclasses import dataclass

from shadowd.errors import Code, ShadowError
from shadowd.lint.job import LintOptions
from shadowd.shadows.core import Core
from shadowd.shadows.editing import Applied, Edit
from shadowd.shadows.lifecycle import OpenOptions, close_shadows, open_shadow
from shadowd.shadows.linting import Linted, lint_revision
from shadowd.shadows.promoting import PromoteOptions, promote
from shadowd.shadows.repairing import apply_or_repair
from shadowd.shadows.running import decide
from shadowd.shadows.testing import Tested, Tests, run_tests
from shadowd.shadows.writing import WriteOptions, Written
from shadowd.workspace.scanner import Progress


@dataclass(frozen=True, slots=True)
class Trial:
    open: OpenOptions
    edit: Edit
    lint: LintOptions
    promote: bool = False
    keep: bool = False
    tests: Tests | None = None
    umask: int | None = None


@dataclass(frozen=True, slots=True)
class Tried:
    applied: Applied
    linted: Linted
    warnings: tuple[str, ...]
    promoted: Written | None
    held_back: ShadowError | None
    """Why a clean change was not promoted, other than a conflict."""
    tested: Tested | None


async def try_edit(core: Core, trial: Trial, cancel: asyncio.Event, progress: Progress) -> Tried:
    if trial.promote and trial.lint.quick:
        message = "A quick lint does not see what a change breaks elsewhere, so it cannot promote."
        raise ShadowError(Code.BAD_ARGUMENT, message, "Leave out one of the two.")
    opened = await core.thread(open_shadow, trial.open, progress)
    shadow_id = opened.shadow.id
    try:
        if trial.tests:  # a policy that cannot be had is refused before any work
            await decide(core, opened.shadow, trial.tests.command)
        applied = await apply_or_repair(core, shadow_id, trial.edit)
    except Exception:
        await core.thread(close_shadows, [shadow_id], purge=True)  # it holds no work
        raise
    try:
        shadow = applied.revised.shadow
        linted = await lint_revision(core, shadow, trial.lint, progress)
        promoted = held_back = tested = None
        if trial.tests:
            progress("Running the command", 0, 0)
            tested = await run_tests(core, shadow, trial.tests, cancel)
        passed = linted.report.clean and (tested is None or tested.ran.passed)
        if trial.promote and passed and not (held_back := _objection(applied, linted)):
            # The user may have saved meanwhile, so the merged result is judged too.
            options = PromoteOptions(
                WriteOptions(require_clean=True, lint=trial.lint, umask=trial.umask),
                shadow.revision,
            )
            promoted = await promote(core, shadow_id, options, progress)
            if promoted.linted and not promoted.linted.report.clean:
                linted, promoted = promoted.linted, None
        return Tried(applied, linted, opened.warnings, promoted, held_back, tested)
    finally:
        if not trial.keep:
            await core.thread(close_shadows, [shadow_id], purge=False)


def _objection(applied: Applied, linted: Linted) -> ShadowError | None:
    if applied.repaired_text:
        code, why = Code.REPAIRED, "a model repaired it"
    elif linted.report.suppressions:
        code, why = Code.SUPPRESSED, "part of it could hide findings"
    else:
        return None
    name = linted.subject.shadow_id
    hint = f"To review and promote it: shadowctl restore {name}, then diff and promote."
    return ShadowError(code, f"The change was not promoted, because {why}.", hint)
