"""What promote and undo share: plan, judge the result if asked, and write it all or not at all."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from shadowd.entries import Change, Digest
from shadowd.errors import Code, ShadowError
from shadowd.lint.job import LintOptions
from shadowd.promote.commits import prepare_stash, require_stashable
from shadowd.promote.journal import require_settled, write_plan
from shadowd.promote.merge import Conflict, ConflictKind, OnConflict
from shadowd.promote.planner import Planned, Planner, Transfer
from shadowd.promote.survey import Survey
from shadowd.promote.writer import Raced
from shadowd.shadows.core import Core
from shadowd.shadows.linting import Linted, Subject, lint_trees
from shadowd.store.plans import Plan
from shadowd.store.promotions import Promotion
from shadowd.store.renames import with_renames
from shadowd.text import some
from shadowd.workspace.files import require_workspace
from shadowd.workspace.git import GitFailed
from shadowd.workspace.scanner import Progress
from shadowd.workspace.spelling import folds_names

_ATTEMPTS = 3

Trees = tuple[Digest, Digest]
"""The workspace now, and as a plan would leave it."""


@dataclass(frozen=True, slots=True)
class WriteOptions:
    on_conflict: OnConflict = OnConflict.CANCEL
    dry_run: bool = False
    require_clean: bool = False
    lint: LintOptions = field(default_factory=LintOptions)
    umask: int | None = None


@dataclass(frozen=True, slots=True)
class WriteRequest:
    """What to write, worked out under the locks of the shadows concerned."""

    promotion: Promotion
    transfers: list[Transfer]
    record: Callable[[Planned], None]
    """Runs within the committing transaction."""
    announce: Callable[[Plan], None]
    is_new: bool
    """Whether the promotion comes about by this, rather than being undone."""
    undone: tuple[str, ...] = ()
    python_prefix: str = ""
    backup_id: str = ""
    warnings: tuple[str, ...] = ()


Prepare = Callable[[Core], contextlib.AbstractContextManager[WriteRequest]]


@dataclass(frozen=True, slots=True)
class Written:
    """With a refusal, nothing was written."""

    promotion_id: str
    shadow_id: str
    revision: int
    changes: tuple[Change, ...]
    conflicts: tuple[Conflict, ...]
    dry_run: bool
    undone: tuple[str, ...] = ()
    linted: Linted | None = None
    refusal: ShadowError | None = None
    warnings: tuple[str, ...] = ()
    backup_id: str = ""


async def carry_out(
    core: Core, root: Path, prepare: Prepare, options: WriteOptions, progress: Progress
) -> Written:
    if options.dry_run:
        return (await _judge(core, prepare, options, progress))[0]
    judging, writing = core.activity.queue(root, "judging"), core.activity.queue(root, "writing")
    if not options.require_clean:
        async with writing:
            written = await core.thread(_write, prepare, options, None)
        assert written
        return written
    if judging.locked():
        progress("Waiting for another promotion", 0, 0)
    # Each write outdates the verdicts under way, so those who need one take turns.
    async with judging, contextlib.AsyncExitStack() as others_wait:
        for attempt in range(_ATTEMPTS):
            if attempt == 1:
                await others_wait.enter_async_context(writing)
            outcome, trees = await _judge(core, prepare, options, progress)
            if outcome.refusal:
                return outcome
            # What is written must be what was judged; the user may have saved during the lint.
            if written := await core.thread(_write, prepare, options, trees):
                return replace(written, linted=outcome.linted)
    message = "Nothing was written: the workspace kept changing while the result was checked."
    raise ShadowError(Code.NOT_CLEAN, message, "Try again when it is at rest.")


async def _judge(
    core: Core, prepare: Prepare, options: WriteOptions, progress: Progress
) -> tuple[Written, Trees]:
    order, planned, trees = await core.thread(_preview, prepare, options)
    outcome = await core.thread(_outcome, order, planned, dry_run=options.dry_run, written=False)
    if planned.blocked:
        return outcome, trees
    refused = replace(outcome, changes=(), undone=(), warnings=())
    if options.require_clean and (marked := [c for c in planned.conflicts if c.line]):
        unsettled = tuple(Conflict(conflict.path, conflict.kind) for conflict in marked)
        refusal = conflict_error(unsettled, "A file with conflict markers is never clean.")
        return replace(refused, conflicts=unsettled, refusal=refusal), trees
    promotion = order.promotion
    lint = replace(options.lint, python_prefix=options.lint.python_prefix or order.python_prefix)
    subject = Subject(promotion.workspace, promotion.shadow_id, promotion.revision, *trees)
    linted = await lint_trees(core, subject, lint, progress)
    if options.require_clean and not linted.report.clean:
        outcome = replace(refused, refusal=_not_clean(linted))
    return replace(outcome, linted=linted), trees


def _not_clean(linted: Linted) -> ShadowError:
    why = "introduce findings" if linted.report.complete else "not be wholly checked"
    message = f"Nothing was written: merged with the workspace as it is now, it would {why}."
    hint = "The report says why. If files saved since `open` are the cause, `shadowctl sync`."
    return ShadowError(Code.NOT_CLEAN, message, hint)


def _plan(core: Core, order: WriteRequest, options: WriteOptions) -> Planned:
    root, choice = order.promotion.workspace, options.on_conflict
    require_workspace(root)
    require_settled(core.store, root)
    unsaved = core.unsaved.within(root)
    survey = Survey(root, core.store.blobs, options.umask, folding=folds_names(root))
    planned = Planner(survey, core.merger, choice).plan(order.transfers, unsaved)
    require_workspace(root)  # or all in it seemed deleted
    survey.require_writable(planned.plan.paths)
    if choice is OnConflict.STASH:
        require_stashable(core.git, root, planned.overwritten)
    steps = planned.plan.steps
    core.workspace(root).refuse_sparse(step.path for step in steps if not step.before)
    linked = survey.hard_linked(step.path for step in steps if step.after)
    return replace(planned, hard_linked=tuple(linked))


def _trees(core: Core, order: WriteRequest, plan: Plan) -> Trees:
    trees, steps = core.store.trees, [step.change for step in plan.steps]
    snapshot = core.workspace(order.promotion.workspace).snapshot().tree
    now = trees.update(snapshot, {step.path: step.old for step in steps})  # ignored files too
    return now, trees.update(now, {step.path: step.new for step in steps})


def _preview(
    core: Core, prepare: Prepare, options: WriteOptions
) -> tuple[WriteRequest, Planned, Trees]:
    with prepare(core) as order, core.workspace(order.promotion.workspace).lock:
        planned = _plan(core, order, options)
        return order, planned, _trees(core, order, planned.plan)


def _write(
    core: Core, prepare: Prepare, options: WriteOptions, judged: Trees | None
) -> Written | None:
    """None if the result is not the one judged. A save that gets in between is merged anew."""
    with prepare(core) as order, core.workspace(order.promotion.workspace).lock:
        for _ in range(_ATTEMPTS):
            planned = _plan(core, order, options)
            if planned.blocked:
                return _outcome(core, order, planned, dry_run=False, written=False)
            if judged and _trees(core, order, planned.plan) != judged:
                return None
            try:
                with core.writing.outside():
                    warnings = _commit(core, order, planned, options.on_conflict)
            except Raced as raced:
                planned = Planned((Conflict(raced.path, ConflictKind.CONTENT),))
            else:
                outcome = _outcome(core, order, planned, dry_run=False, written=True)
                return replace(outcome, warnings=outcome.warnings + warnings)
        return _outcome(core, order, planned, dry_run=False, written=False)


def _commit(
    core: Core, order: WriteRequest, planned: Planned, choice: OnConflict
) -> tuple[str, ...]:
    store, root, plan = core.store, order.promotion.workspace, planned.plan
    stash = None
    if choice is OnConflict.STASH and planned.overwritten:
        message = f"shadowd: your side of the conflicts with {order.transfers[-1].label}"
        stash = prepare_stash(core.git, store.blobs, root, planned.overwritten, message)
    record = functools.partial(order.record, planned)
    if plan.steps:
        write_plan(store, root, plan, core.clock(), record)
    else:
        with store.database.transaction():
            record()
    order.announce(planned.last)
    try:
        if stash:
            stash()
    except GitFailed as error:
        return (f"Your side is not on the stash list ({error}), but undo brings it back.",)
    return ()


def _outcome(
    core: Core, order: WriteRequest, planned: Planned, *, dry_run: bool, written: bool
) -> Written:
    promotion = order.promotion
    steps = sorted(planned.plan.steps, key=lambda step: step.path)
    exists = not order.is_new or (written and bool(planned.last.steps))
    return Written(
        promotion.id if exists else "",
        promotion.shadow_id,
        promotion.revision,
        tuple(with_renames((step.change for step in steps), core.store.blobs)),
        planned.conflicts,
        dry_run,
        () if planned.blocked else order.undone,
        refusal=conflict_error(planned.conflicts, _CHOICES) if planned.blocked else None,
        warnings=(*order.warnings, *_unlinked(planned)),
        backup_id=order.backup_id if written and planned.overwritten else "",
    )


def _unlinked(planned: Planned) -> Iterator[str]:
    if planned.hard_linked:
        yield (
            f"Writing {some(planned.hard_linked)} breaks a hard link: the file's other names keep "
            "the old content. `ln -f` links them again."
        )


_CHOICES = (
    "Settle those files in the workspace, or choose with --on-conflict: markers (for text that "
    "both sides have), overwrite or stash."
)


def conflict_error(conflicts: Sequence[Conflict], hint: str) -> ShadowError:
    left = [conflict for conflict in conflicts if not conflict.resolved]
    named = some([f"{conflict.path} ({conflict.kind})" for conflict in left])
    message = f"Nothing was changed: the workspace has conflicting changes in {named}."
    if any(conflict.kind is ConflictKind.UNSAVED for conflict in left):
        hint = "An editor holds changes to the unsaved ones. Save or revert them, then try again."
    return ShadowError(Code.CONFLICT, message, hint)
