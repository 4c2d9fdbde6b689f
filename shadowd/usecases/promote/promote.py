"""`promote`."""

import contextlib
import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from shadowd.errors import Code, ShadowError
from shadowd.promote.planner import Planned, Transfer
from shadowd.shadows.events import EventKind, Events
from shadowd.shadows.lookup import Lookup, new_id
from shadowd.shadows.reviewing import Reviews
from shadowd.shadows.standing import Standings
from shadowd.store.installs import COMMITS
from shadowd.store.plans import Plan
from shadowd.store.promotions import Promotion
from shadowd.store.renames import tree_changes
from shadowd.store.shadows import Shadow
from shadowd.store.store import Store
from shadowd.tasks import in_thread
from shadowd.usecases.promote.undoing import Undoings
from shadowd.usecases.promote.writing import WorkspaceWriter, WriteOptions, WriteRequest, Written
from shadowd.workspace.files import require_workspace
from shadowd.workspace.git import DETACHED
from shadowd.workspace.registry import Workspaces
from shadowd.workspace.scanner import Progress

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class PromoteOptions:
    write: WriteOptions = field(default_factory=WriteOptions)
    if_revision: int | None = None
    accepted_only: bool = False
    undo_rivals: bool = False
    ignore_branch: bool = False


@dataclass(frozen=True, slots=True)
class Promote:
    lookup: Lookup
    store: Store
    workspaces: Workspaces
    writer: WorkspaceWriter
    undoing: Undoings
    standings: Standings
    reviews: Reviews
    events: Events

    async def __call__(
        self, reference: str, options: PromoteOptions, progress: Progress
    ) -> Written:
        shadow = await in_thread(self.lookup.find_open, reference)
        with self.lookup.using(shadow):
            return await self.writer.carry_out(
                shadow.workspace, lambda: self._request(reference, options), options.write, progress
            )

    @contextlib.contextmanager
    def _request(self, reference: str, options: PromoteOptions) -> Iterator[WriteRequest]:
        found = self.lookup.find_open(reference)
        with (
            self.lookup.activity.promotion_lock(found.workspace),
            self.lookup.changing(found.id, options.if_revision) as shadow,
            contextlib.ExitStack() as locks,
        ):
            branch = self._branch(shadow, ignore=options.ignore_branch)
            on_disk = self.standings.of(shadow)
            shadow = replace(shadow, promoted=on_disk.tree)
            target = self.reviews.accepted_tree(shadow) if options.accepted_only else shadow.head
            rivals = self.undoing(self._rivals(shadow, undo=options.undo_rivals), locks)
            # A fork of a rival counts that rival's promotion as its own past, which is now undone.
            before = rivals.promoted.get(shadow.id, shadow.promoted)
            promotion = Promotion(
                id=new_id(),
                shadow_id=shadow.id,
                workspace=shadow.workspace,
                revision=shadow.revision,
                promoted_before=before,
                promoted_after=target,
                made_at=self.events.clock(),
                name=shadow.name,
                group_name=shadow.group_name,
                branch=branch,
                family=shadow.family,
            )

            def record(planned: Planned) -> None:
                rivals.record(promotion.id if planned.inseparable and planned.last.steps else "")
                self.store.shadows.save_promoted(replace(shadow, promoted=target))
                if planned.last.steps:
                    self.store.promotions.add(promotion, planned.last)

            def announce(plan: Plan) -> None:
                rivals.announce()
                if plan.steps:
                    log.info("promoted %s as %s", shadow.id, promotion.id)
                    self.events.publish(EventKind.PROMOTED, shadow, promotion.id, plan.paths)

            own = Transfer(
                tree_changes(self.store, before, target), f"shadow {shadow.name or shadow.id}"
            )
            undone = tuple(rival.id for rival in rivals.promotions)
            warnings = (*on_disk.warnings(), *self._built_on(shadow, rivals.promotions))
            request = WriteRequest(promotion, [*rivals.transfers, own], record, announce, undone)
            warnings += tuple(self._left_behind(shadow))
            yield replace(request, python_prefix=shadow.python_prefix, warnings=warnings)

    def _left_behind(self, shadow: Shadow) -> Iterator[str]:
        for folder in self.store.installs.of(shadow.id):
            if folder == COMMITS:
                yield "The commits made in the shadow are not promoted. `export --branch` has them."
            else:
                yield (
                    f"What was installed into {folder} stays behind in the shadow, as it is "
                    "ignored. Run the install again in the workspace."
                )

    def _built_on(self, shadow: Shadow, rivals: list[Promotion]) -> Iterator[str]:
        for rival in rivals:
            changes = self.store.trees.diff(rival.promoted_before, rival.promoted_after)
            if any(self.store.trees.file(shadow.base, c.path) != c.old for c in changes):
                yield (
                    f"This shadow's base may hold changes of {rival.id}, which are undone. "
                    "--dry-run says whether it needs them."
                )

    def _branch(self, shadow: Shadow, *, ignore: bool) -> str:
        require_workspace(shadow.workspace)
        branch, _ = self.workspaces.get(shadow.workspace).checkout()
        if shadow.branch and branch != shadow.branch and not ignore:
            was, now = (
                {DETACHED: "a detached HEAD", "": "no branch"}.get(b, b)
                for b in (shadow.branch, branch)
            )
            raise ShadowError(
                Code.BRANCH_CHANGED,
                f"The shadow was taken on {was}, but the workspace is now on {now}.",
                "Switch back, `shadowctl sync` the shadow onto this branch, "
                "or pass --ignore-branch.",
            )
        return branch

    def _rivals(self, shadow: Shadow, *, undo: bool) -> list[Promotion]:
        """Newest first. A group's name may be used again once its shadows are closed."""
        if not shadow.group_name:
            return []

        def contemporary(promotion: Promotion) -> bool:
            other = self.store.shadows.get(promotion.shadow_id)
            ended = (other.closed_at or math.inf) if other else promotion.made_at
            return ended >= shadow.opened_at

        rivals = [
            promotion
            for promotion in reversed(self.store.promotions.of_workspace(shadow.workspace))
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
            rivals += (
                p for p in reversed(self.store.promotions.undone_by(rival.id)) if p.undone_at
            )
        return rivals
