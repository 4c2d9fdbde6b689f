"""What promote and undo share: plan, judge the result if asked, and write it all or not at all."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from shadowd.entries import Change, Digest
from shadowd.errors import Code, ShadowError
from shadowd.lint.engine import Linted
from shadowd.lint.job import LintOptions
from shadowd.promote.commits import prepare_stash, require_stashable
from shadowd.promote.journal import require_settled, write_plan
from shadowd.promote.merge import Conflict, ConflictKind, Merger, OnConflict
from shadowd.promote.planner import Planned, Planner, Transfer
from shadowd.promote.survey import Survey
from shadowd.promote.unsaved import Unsaved
from shadowd.promote.writer import Raced
from shadowd.shadows.activity import Activity
from shadowd.store.gate import Gate, Writing
from shadowd.store.plans import Plan
from shadowd.store.promotions import Promotion
from shadowd.store.renames import with_renames
from shadowd.store.store import Store
from shadowd.tasks import in_thread
from shadowd.text import some
from shadowd.usecases.check.check import Check
from shadowd.usecases.check.judging import CheckOptions
from shadowd.workspace.files import require_workspace
from shadowd.workspace.git import Git, GitFailed
from shadowd.workspace.registry import Workspaces
from shadowd.workspace.scanner import Progress
from shadowd.workspace.spelling import folds_names

_ATTEMPTS = 3

Sides = tuple[Digest, Digest]
"""The workspace now, and as a plan would leave it."""


@dataclass(frozen=True, slots=True)
class WriteOptions:
    on_conflict: OnConflict = OnConflict.CANCEL
    dry_run: bool = False
    require_clean: bool = False
    lint: LintOptions = field(default_factory=LintOptions)
    umask: int | None = None
    check: CheckOptions | None = None


@dataclass(frozen=True, slots=True)
class WriteRequest:
    """What to write, worked out under the locks of the shadows concerned."""

    promotion: Promotion
    transfers: list[Transfer]
    record: Callable[[Planned], None]
    """Runs within the committing transaction."""
    announce: Callable[[Plan], None]
    undone: tuple[str, ...] = ()
    python_prefix: str = ""
    backup_id: str = ""
    """Only an undo has one: the id under which the user's side is kept, if it gives way."""
    warnings: tuple[str, ...] = ()


Prepare = Callable[[], contextlib.AbstractContextManager[WriteRequest]]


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


@dataclass(frozen=True, slots=True)
class WorkspaceWriter:
    store: Store
    workspaces: Workspaces
    merger: Merger
    git: Git
    check: Check
    gate: Gate
    activity: Activity
    unsaved: Unsaved
    writing: Writing

    async def carry_out(
        self, root: Path, prepare: Prepare, options: WriteOptions, progress: Progress
    ) -> Written:
        if options.dry_run:
            return (await self._judge(prepare, options, progress))[0]
        judging = self.activity.queue(root, "judging")
        writing = self.activity.queue(root, "writing")
        if not options.require_clean:
            async with writing:
                written = await self.gate.run(self._write, prepare, options, None)
            assert written
            return written
        if judging.locked():
            progress("Waiting for another promotion", 0, 0)
        # Each write outdates the verdicts under way, so those who need one take turns.
        async with judging, contextlib.AsyncExitStack() as others_wait:
            for attempt in range(_ATTEMPTS):
                if attempt == 1:
                    await others_wait.enter_async_context(writing)
                outcome, trees = await self._judge(prepare, options, progress)
                if outcome.refusal:
                    return outcome
                # What is written must be what was judged; the user may have saved during the lint.
                if written := await self.gate.run(self._write, prepare, options, trees):
                    return replace(written, linted=outcome.linted)
        message = "Nothing was written: the workspace kept changing while the result was checked."
        raise ShadowError(Code.NOT_CLEAN, message, "Try again when it is at rest.")

    async def _judge(
        self, prepare: Prepare, options: WriteOptions, progress: Progress
    ) -> tuple[Written, Sides]:
        async with self.gate.shared():
            request, planned, trees = await in_thread(self._preview, prepare, options)
            outcome = await in_thread(
                self._outcome, request, planned, dry_run=options.dry_run, written=False
            )
        if planned.blocked:
            return outcome, trees
        refused = replace(outcome, changes=(), undone=(), warnings=())
        if options.require_clean and (marked := [c for c in planned.conflicts if c.line]):
            unsettled = tuple(Conflict(conflict.path, conflict.kind) for conflict in marked)
            refusal = conflict_error(unsettled, "A file with conflict markers is never clean.")
            return replace(refused, conflicts=unsettled, refusal=refusal), trees
        promotion = request.promotion
        lint = replace(
            options.lint, python_prefix=options.lint.python_prefix or request.python_prefix
        )
        about = promotion.workspace, promotion.shadow_id
        linted = await self.check.result(*about, *trees, lint, options.check, progress)
        linted = replace(linted, shadow_id=promotion.shadow_id, revision=promotion.revision)
        if options.require_clean and not linted.report.clean:
            outcome = replace(refused, refusal=_not_clean(linted))
        return replace(outcome, linted=linted), trees

    def _plan(self, request: WriteRequest, options: WriteOptions) -> Planned:
        root, choice = request.promotion.workspace, options.on_conflict
        require_workspace(root)
        require_settled(self.store, root)
        unsaved = self.unsaved.within(root)
        survey = Survey(root, self.store.blobs, options.umask, folding=folds_names(root))
        planned = Planner(survey, self.merger, choice).plan(request.transfers, unsaved)
        require_workspace(root)  # or all in it seemed deleted
        survey.require_writable(planned.plan.paths)
        if choice is OnConflict.STASH:
            require_stashable(self.git, root, planned.overwritten)
        steps = planned.plan.steps
        self.workspaces.get(root).refuse_sparse(step.path for step in steps if not step.before)
        linked = survey.hard_linked(step.path for step in steps if step.after)
        return replace(planned, hard_linked=tuple(linked))

    def _trees(self, request: WriteRequest, plan: Plan) -> Sides:
        trees, steps = self.store.trees, [step.change for step in plan.steps]
        snapshot = self.workspaces.get(request.promotion.workspace).snapshot().tree
        now = trees.update(snapshot, {step.path: step.old for step in steps})  # ignored files too
        return now, trees.update(now, {step.path: step.new for step in steps})

    def _preview(
        self, prepare: Prepare, options: WriteOptions
    ) -> tuple[WriteRequest, Planned, Sides]:
        with prepare() as request, self.workspaces.get(request.promotion.workspace).lock:
            planned = self._plan(request, options)
            return request, planned, self._trees(request, planned.plan)

    def _write(
        self, prepare: Prepare, options: WriteOptions, judged: Sides | None
    ) -> Written | None:
        """None if the result is not the one judged. A save that gets in between is merged anew."""
        with prepare() as request, self.workspaces.get(request.promotion.workspace).lock:
            for _ in range(_ATTEMPTS):
                planned = self._plan(request, options)
                if planned.blocked:
                    return self._outcome(request, planned, dry_run=False, written=False)
                if judged and self._trees(request, planned.plan) != judged:
                    return None
                try:
                    with self.writing.outside():
                        warnings = self._commit(request, planned, options.on_conflict)
                except Raced as raced:
                    planned = Planned((Conflict(raced.path, ConflictKind.CONTENT),))
                else:
                    outcome = self._outcome(request, planned, dry_run=False, written=True)
                    return replace(outcome, warnings=outcome.warnings + warnings)
            return self._outcome(request, planned, dry_run=False, written=False)

    def _commit(
        self, request: WriteRequest, planned: Planned, choice: OnConflict
    ) -> tuple[str, ...]:
        store, root, plan = self.store, request.promotion.workspace, planned.plan
        stash = None
        if choice is OnConflict.STASH and planned.overwritten:
            message = f"shadowd: your side of the conflicts with {request.transfers[-1].label}"
            stash = prepare_stash(self.git, store.blobs, root, planned.overwritten, message)
        record = functools.partial(request.record, planned)
        if plan.steps:
            write_plan(store, root, plan, self.activity.clock(), record)
        else:
            with store.database.transaction():
                record()
        request.announce(planned.last)
        try:
            if stash:
                stash()
        except GitFailed as error:
            return (f"Your side is not on the stash list ({error}), but undo brings it back.",)
        return ()

    def _outcome(
        self, request: WriteRequest, planned: Planned, *, dry_run: bool, written: bool
    ) -> Written:
        promotion = request.promotion
        steps = sorted(planned.plan.steps, key=lambda step: step.path)
        exists = bool(request.backup_id) or (written and bool(planned.last.steps))
        return Written(
            promotion.id if exists else "",
            promotion.shadow_id,
            promotion.revision,
            tuple(with_renames((step.change for step in steps), self.store.blobs)),
            planned.conflicts,
            dry_run,
            () if planned.blocked else request.undone,
            refusal=conflict_error(planned.conflicts, _CHOICES) if planned.blocked else None,
            warnings=(*request.warnings, *_unlinked(planned)),
            backup_id=request.backup_id if written and needs_backup(promotion, planned) else "",
        )


def needs_backup(undone: Promotion, planned: Planned) -> bool:
    """The user's side must stay within reach. A checkpoint holds what they saved in its turn."""
    return bool(planned.overwritten or (undone.agent and planned.plan.steps))


def _not_clean(linted: Linted) -> ShadowError:
    why = "introduce findings" if linted.report.complete else "not be wholly checked"
    why = "break tests" if linted.report.tests and linted.report.tests.introduced else why
    message = f"Nothing was written: merged with the workspace as it is now, it would {why}."
    hint = "The report says why. If files saved since `open` are the cause, `shadowctl sync`."
    return ShadowError(Code.NOT_CLEAN, message, hint)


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
