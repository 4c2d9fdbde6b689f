"""Promoting a shadow into its workspace, and undoing that."""

import functools
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from shadowd.entries import Change, Digest
from shadowd.errors import Code, ShadowError
from shadowd.promote.journal import require_settled, write_plan
from shadowd.promote.merge import Conflict, ConflictKind
from shadowd.promote.planner import Planned, Planner, reverse
from shadowd.promote.spelling import folds_names
from shadowd.promote.writer import Raced
from shadowd.shadows.core import Core
from shadowd.shadows.lookup import changing, check_revision, could_be_id, find, new_id
from shadowd.store.plans import Plan
from shadowd.store.promotions import Promotion
from shadowd.store.renames import with_renames
from shadowd.store.shadows import Shadow
from shadowd.workspace.files import require_workspace

log = logging.getLogger(__name__)

_ATTEMPTS = 3


@dataclass(frozen=True, slots=True)
class Outcome:
    """Of a promote or an undo. With conflicts, nothing was written."""

    promotion_id: str
    shadow_id: str
    revision: int
    changes: tuple[Change, ...]
    conflicts: tuple[Conflict, ...]
    dry_run: bool


def promote(core: Core, reference: str, *, dry_run: bool, if_revision: int | None) -> Outcome:
    store = core.store
    with changing(core, reference, if_revision) as shadow:
        promotion = Promotion(
            id=new_id(),
            shadow_id=shadow.id,
            workspace=shadow.workspace,
            revision=shadow.revision,
            promoted_before=shadow.promoted,
            promoted_after=shadow.head,
            made_at=core.clock(),
        )

        def record(plan: Plan) -> None:
            store.shadows.save_promoted(replace(shadow, promoted=shadow.head))
            if plan.steps:
                store.promotions.add(promotion, plan)

        changes = with_renames(store.trees.diff(shadow.promoted, shadow.head), store.blobs)
        planned = _merge_into(core, shadow.workspace, changes, None, None if dry_run else record)
        outcome = _outcome(core, promotion, planned, dry_run)
        if dry_run or not planned.plan.steps:
            return replace(outcome, promotion_id="")
        log.info("promoted %s as %s", shadow.id, promotion.id)
        return outcome


def undo(
    core: Core, reference: str, cwd: str, *, dry_run: bool, if_revision: int | None
) -> Outcome:
    store = core.store
    shadow_id = _find_promotion(core, reference, cwd).shadow_id
    with core.activity.lock(shadow_id):
        promotion = _find_promotion(core, reference, cwd)
        shadow = store.shadows.get(shadow_id)
        if shadow:
            check_revision(shadow, if_revision)

        def record(plan: Plan) -> None:
            store.promotions.mark_undone(promotion.id, core.clock())
            if shadow and promoted:
                store.shadows.save_promoted(replace(shadow, promoted=promoted))
                store.shadows.save_activity({shadow.id: core.clock()})

        undoing = store.promotions.plan(promotion.id)
        changes = with_renames(reverse(undoing), store.blobs)
        promoted = _taken_back(core, shadow.promoted, promotion) if shadow else None
        planned = _merge_into(
            core, promotion.workspace, changes, undoing, None if dry_run else record
        )
        if not dry_run and not planned.conflicts:
            log.info("undid %s", promotion.id)
        outcome = _outcome(core, promotion, planned, dry_run)
        return replace(outcome, revision=shadow.revision) if shadow else outcome


def preview(core: Core, shadow: Shadow) -> tuple[Digest, Digest] | None:
    """The workspace now, and as promoting would leave it. None if that conflicts."""
    store, workspace = core.store, core.workspace(shadow.workspace)
    with workspace.lock:
        snapshot = workspace.snapshot().tree
        changes = with_renames(store.trees.diff(shadow.promoted, shadow.head), store.blobs)
        planned = _merge_into(core, shadow.workspace, changes, None, None)
    if planned.conflicts:
        return None
    steps = [step.change for step in planned.plan.steps]
    now = store.trees.update(snapshot, {step.path: step.old for step in steps})  # ignored ones too
    return now, store.trees.update(now, {step.path: step.new for step in steps})


def _merge_into(
    core: Core,
    root: Path,
    changes: Sequence[Change],
    undoing: Plan | None,
    record: Callable[[Plan], None] | None,
) -> Planned:
    """Without `record` this only plans. A save that gets in between is merged on the next try."""
    store = core.store
    with core.workspace(root).lock:
        require_workspace(root)
        require_settled(store, root)
        for _ in range(_ATTEMPTS):
            planner = Planner(root, store.blobs, core.merger, folding=folds_names(root))
            planned = planner.plan(changes, undoing)
            if planned.conflicts or record is None:
                return planned
            plan = planned.plan
            try:
                if plan.steps:
                    write_plan(store, root, plan, core.clock(), functools.partial(record, plan))
                else:
                    with store.database.transaction():
                        record(plan)
            except Raced as raced:
                restless = raced.path
            else:
                return planned
    return Planned(Plan(), (Conflict(restless, ConflictKind.CONTENT),))


def _outcome(core: Core, promotion: Promotion, planned: Planned, dry_run: bool) -> Outcome:
    steps = sorted(planned.plan.steps, key=lambda step: step.path)
    changes = tuple(with_renames((step.change for step in steps), core.store.blobs))
    identity = promotion.id, promotion.shadow_id, promotion.revision
    return Outcome(*identity, changes, planned.conflicts, dry_run)


def _taken_back(core: Core, promoted: Digest, promotion: Promotion) -> Digest:
    """A shadow's promoted tree without one promotion, and with any that came after it."""
    trees = core.store.trees
    changes = list(trees.diff(promotion.promoted_after, promotion.promoted_before))
    merged = core.merger.merge(changes, lambda path: trees.file(promoted, path))
    before = {c.path: trees.file(promotion.promoted_before, c.path) for c in merged.conflicts}
    return trees.update(promoted, merged.updates | before)


def _find_promotion(core: Core, reference: str, cwd: str) -> Promotion:
    """Takes a promotion's id, or a shadow's for the last of its promotions that still stands."""
    records = core.store.promotions
    if could_be_id(reference):
        own, of_shadows = records.with_prefix(reference), records.of_shadow(reference)
        shadows = {shadow.id for shadow in core.store.shadows.with_prefix(reference)}
        meanings = len(own) + len(shadows | {promotion.shadow_id for promotion in of_shadows})
        if meanings > 1:
            message = f"{reference!r} could mean {meanings} promotions or shadows."
            raise ShadowError(Code.AMBIGUOUS_ID, message, "Give the full id.")
        if meanings == 0:
            message = f"There is no promotion or shadow {reference!r}."
            hint = "`promote` prints the id. A promotion is kept for the time in keep_promotions."
            raise ShadowError(Code.UNKNOWN_ID, message, hint)
        candidates = own or of_shadows
    else:
        candidates = records.of_shadow(find(core, reference, cwd).id)
    if standing := [promotion for promotion in candidates if promotion.undone_at is None]:
        return standing[-1]
    if candidates:
        message = f"The promotion {candidates[-1].id} has already been undone."
        hint = f"`shadowctl promote {candidates[-1].shadow_id}` writes those changes again."
        raise ShadowError(Code.NOTHING_TO_UNDO, message, hint)
    message = f"The shadow {reference!r} has no promotion to undo."
    raise ShadowError(Code.NOTHING_TO_UNDO, message, "The workspace holds nothing from it.")
