"""Promoting a shadow into its workspace."""

import contextlib
import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from shadowd.errors import Code, ShadowError
from shadowd.promote.planner import Planned, Transfer
from shadowd.shadows.core import Core
from shadowd.shadows.events import EventKind
from shadowd.shadows.lookup import changing, find_open, new_id
from shadowd.shadows.reviewing import accepted_tree
from shadowd.shadows.standing import standing
from shadowd.shadows.undoing import Undoing
from shadowd.shadows.writing import WriteOptions, WriteRequest, Written, carry_out
from shadowd.store.installs import COMMITS
from shadowd.store.plans import Plan
from shadowd.store.promotions import Promotion
from shadowd.store.renames import tree_changes
from shadowd.store.shadows import Shadow
from shadowd.workspace.files import require_workspace
from shadowd.workspace.git import DETACHED
from shadowd.workspace.scanner import Progress

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class PromoteOptions:
    write: WriteOptions = field(default_factory=WriteOptions)
    if_revision: int | None = None
    accepted_only: bool = False
    undo_rivals: bool = False
    ignore_branch: bool = False


async def promote(
    core: Core, reference: str, options: PromoteOptions, progress: Progress
) -> Written:
    root = (await core.thread(find_open, reference)).workspace
    return await carry_out(
        core, root, lambda _: _order(core, reference, options), options.write, progress
    )


@contextlib.contextmanager
def _order(core: Core, reference: str, options: PromoteOptions) -> Iterator[WriteRequest]:
    found = find_open(core, reference)
    with (
        core.activity.promotion_lock(found.workspace),
        changing(core, found.id, options.if_revision) as shadow,
        contextlib.ExitStack() as locks,
    ):
        branch = _branch(core, shadow, ignore=options.ignore_branch)
        on_disk = standing(core, shadow)
        shadow = replace(shadow, promoted=on_disk.tree)
        target = accepted_tree(core, shadow) if options.accepted_only else shadow.head
        rivals = Undoing(core, _rivals(core, shadow, undo=options.undo_rivals), locks)
        # A fork of a rival counts that rival's promotion as its own past, which is now undone.
        before = rivals.promoted.get(shadow.id, shadow.promoted)
        promotion = Promotion(
            id=new_id(),
            shadow_id=shadow.id,
            workspace=shadow.workspace,
            revision=shadow.revision,
            promoted_before=before,
            promoted_after=target,
            made_at=core.clock(),
            name=shadow.name,
            group_name=shadow.group_name,
            branch=branch,
            family=shadow.family,
        )

        def record(planned: Planned) -> None:
            rivals.record(promotion.id if planned.inseparable and planned.last.steps else "")
            core.store.shadows.save_promoted(replace(shadow, promoted=target))
            if planned.last.steps:
                core.store.promotions.add(promotion, planned.last)

        def announce(plan: Plan) -> None:
            rivals.announce()
            if plan.steps:
                log.info("promoted %s as %s", shadow.id, promotion.id)
                core.events.publish(EventKind.PROMOTED, shadow, promotion.id, plan.paths)

        own = Transfer(
            tree_changes(core.store, before, target), f"shadow {shadow.name or shadow.id}"
        )
        undone = tuple(rival.id for rival in rivals.promotions)
        yield WriteRequest(
            promotion,
            [*rivals.transfers, own],
            record,
            announce,
            True,
            undone,
            shadow.python_prefix,
            warnings=(
                *on_disk.warnings(),
                *_built_on(core, shadow, rivals.promotions),
                *_left_behind(core, shadow),
            ),
        )


def _left_behind(core: Core, shadow: Shadow) -> Iterator[str]:
    for folder in core.store.installs.of(shadow.id):
        if folder == COMMITS:
            yield "The commits made in the shadow are not promoted, only its files."
        else:
            yield (
                f"What was installed into {folder} stays behind in the shadow, as it is ignored. "
                "Run the install again in the workspace."
            )


def _built_on(core: Core, shadow: Shadow, rivals: list[Promotion]) -> Iterator[str]:
    for rival in rivals:
        changes = core.store.trees.diff(rival.promoted_before, rival.promoted_after)
        if any(core.store.trees.file(shadow.base, c.path) != c.old for c in changes):
            yield (
                f"This shadow's base may hold changes of {rival.id}, which are undone. "
                "--dry-run says whether it needs them."
            )


def _branch(core: Core, shadow: Shadow, *, ignore: bool) -> str:
    require_workspace(shadow.workspace)
    branch, _ = core.workspace(shadow.workspace).checkout()
    if shadow.branch and branch != shadow.branch and not ignore:
        was, now = (
            {DETACHED: "a detached HEAD", "": "no branch"}.get(b, b)
            for b in (shadow.branch, branch)
        )
        raise ShadowError(
            Code.BRANCH_CHANGED,
            f"The shadow was taken on {was}, but the workspace is now on {now}.",
            "Switch back, `shadowctl sync` the shadow onto this branch, or pass --ignore-branch.",
        )
    return branch


def _rivals(core: Core, shadow: Shadow, *, undo: bool) -> list[Promotion]:
    """Newest first. A group's name may be used again once its shadows are closed."""
    if not shadow.group_name:
        return []

    def contemporary(promotion: Promotion) -> bool:
        other = core.store.shadows.get(promotion.shadow_id)
        return ((other.closed_at or math.inf) if other else promotion.made_at) >= shadow.opened_at

    rivals = [
        promotion
        for promotion in reversed(core.store.promotions.of_workspace(shadow.workspace))
        if promotion.group_name == shadow.group_name
        and promotion.shadow_id != shadow.id
        and promotion.undone_at is None
        and contemporary(promotion)
    ]
    if rivals and not undo:
        rival = rivals[0]
        raise ShadowError(
            Code.RIVAL_PROMOTED,
            f"Its rival {rival.name or rival.shadow_id} in the group {shadow.group_name!r} "
            f"has been promoted, as {rival.id}.",
            "--undo-rivals undoes that and promotes this one, as one step.",
        )
    for rival in rivals:  # it grows, as undoing one may bring back those that it replaced
        rivals += (p for p in reversed(core.store.promotions.undone_by(rival.id)) if p.undone_at)
    return rivals
