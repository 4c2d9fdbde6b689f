"""Taking promotions back, and listing them."""

import contextlib
import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from shadowd.entries import Change, Digest
from shadowd.errors import Code, ShadowError
from shadowd.promote.merge import OnConflict
from shadowd.promote.planner import Planned, Transfer, reverse
from shadowd.shadows.core import Core
from shadowd.shadows.events import EventKind
from shadowd.shadows.lookup import check_revision, could_be_id, find, new_id
from shadowd.shadows.writing import WriteOptions, WriteRequest, Written, carry_out
from shadowd.store.promotions import Promotion
from shadowd.store.renames import with_renames
from shadowd.store.shadows import Shadow
from shadowd.workspace.scanner import Progress

log = logging.getLogger(__name__)


class Undoing:
    """The undoing of some promotions, newest first. Hold the workspace's promotion lock."""

    def __init__(
        self, core: Core, promotions: list[Promotion], locks: contextlib.ExitStack
    ) -> None:
        self.promotions = promotions
        self.transfers: list[Transfer] = []
        self.promoted: dict[str, Digest] = {}
        """The new promoted tree of each shadow that counted on one of them."""
        self._bases: dict[str, Digest] = {}
        self._core = core
        self._locks = locks
        self._shadows: dict[str, Shadow] = {}
        self._turned: dict[str, Promotion] = {}
        """Those that are undone or stand again, as they will be."""
        for promotion in promotions:
            plan = core.store.promotions.plan(promotion.id)
            changes = with_renames(reverse(plan), core.store.blobs)
            self.transfers.append(Transfer(changes, f"undo of {promotion.id}", plan))
            self._turn(promotion, undone=True)

    def _turn(self, promotion: Promotion, *, undone: bool) -> None:
        """Notes that it is undone or stands again, and the opposite of those that it undid."""
        core = self._core
        if undone == (self._turned.get(promotion.id, promotion).undone_at is not None):
            return
        self._turned[promotion.id] = replace(promotion, undone_at=core.clock() if undone else None)
        sides = promotion.promoted_before, promotion.promoted_after
        changes = list(core.store.trees.diff(*(reversed(sides) if undone else sides)))
        for shadow in self._counting_on(promotion):
            self._shadows[shadow.id] = shadow
            tree = self.promoted.get(shadow.id, shadow.promoted)
            sure = shadow.id == promotion.shadow_id or shadow.opened_at >= promotion.made_at
            self.promoted[shadow.id] = _merged(core, tree, changes, force=sure)
            if shadow.family != promotion.family:  # a sync has put it into the base
                base = self._bases.get(shadow.id, shadow.base)
                self._bases[shadow.id] = _merged(core, base, changes, force=True)
        for other in core.store.promotions.undone_by(promotion.id):
            self._turn(other, undone=not undone)

    def _counting_on(self, promotion: Promotion) -> Iterator[Shadow]:
        """Its shadow, and the forks that may count it as promoted."""
        records = self._core.store.shadows
        relatives = {shadow.id for shadow in records.of_family(promotion.family)}
        for shadow_id in sorted({promotion.shadow_id, *relatives}) if promotion.shadow_id else ():
            self._locks.enter_context(self._core.activity.lock(shadow_id))
            if shadow := records.get(shadow_id):
                yield shadow

    def warnings(self) -> tuple[str, ...]:
        again = (each for each in self._turned.values() if each.undone_at is None)
        return tuple(f"The promotion {each.id} stands again." for each in again)

    def record(self, undone_by: str) -> None:
        """`undone_by` is the promotion whose plan holds this undoing, if any does."""
        store, now = self._core.store, self._core.clock()
        for promotion in self.promotions:
            self._turned[promotion.id] = replace(self._turned[promotion.id], undone_by=undone_by)
        for promotion in self._turned.values():
            store.promotions.save_undone(promotion)
        for shadow_id, tree in self.promoted.items():
            shadow = replace(self._shadows[shadow_id], promoted=tree)
            if (base := self._bases.get(shadow_id, shadow.base)) == shadow.base:
                store.shadows.save_promoted(shadow)
            else:  # so that `diff` shows what a promotion would write again
                shadow = replace(shadow, base=base, revision=shadow.revision + 1)
                store.shadows.add_revision(shadow, "undo", now)

    def announce(self) -> None:
        for promotion, transfer in zip(self.promotions, self.transfers, strict=True):
            log.info("undid %s", promotion.id)
            about = self._shadows.get(promotion.shadow_id, promotion.workspace)
            paths = (change.path for change in transfer.changes)
            self._core.events.publish(EventKind.UNDONE, about, promotion.id, paths)


async def undo(
    core: Core,
    reference: str,
    cwd: str,
    options: WriteOptions,
    if_revision: int | None,
    progress: Progress,
) -> Written:
    root = (await core.thread(_find_promotion, reference, cwd)).workspace
    return await carry_out(
        core, root, lambda _: _order(core, reference, cwd, if_revision), options, progress
    )


@contextlib.contextmanager
def _order(core: Core, reference: str, cwd: str, if_revision: int | None) -> Iterator[WriteRequest]:
    root = _find_promotion(core, reference, cwd).workspace
    with core.activity.promotion_lock(root), contextlib.ExitStack() as locks:
        promotion = _find_promotion(core, reference, cwd)
        undoing = Undoing(core, [promotion], locks)
        if shadow := core.store.shadows.get(promotion.shadow_id):
            check_revision(shadow, if_revision)
            locks.enter_context(core.activity.using(shadow))
            promotion = replace(promotion, revision=shadow.revision)
        backup = replace(
            promotion,
            id=new_id(),
            shadow_id="",
            made_at=core.clock(),
            name=f"undo of {promotion.id}",
            group_name="",
        )

        def record(planned: Planned) -> None:
            if not planned.plan.steps:
                _require_same_branch(core, promotion)
            undoing.record(backup.id if planned.overwritten else "")
            if planned.overwritten:  # the user's side must stay within reach
                core.store.promotions.add(backup, planned.plan)

        yield WriteRequest(
            promotion,
            undoing.transfers,
            record,
            lambda _: undoing.announce(),
            False,
            backup_id=backup.id,
            warnings=undoing.warnings(),
        )


def _require_same_branch(core: Core, promotion: Promotion) -> None:
    """Otherwise it would count as undone, and still stand on its own branch."""
    if (branch := core.workspace(promotion.workspace).checkout()[0]) != promotion.branch:
        message = f"{promotion.id} was made on {promotion.branch}, and {branch} holds none of it."
        raise ShadowError(Code.BRANCH_CHANGED, message, "Switch back, then undo it.")


@dataclass(frozen=True, slots=True)
class Past:
    promotion: Promotion
    changes: list[Change]


def history(core: Core, root: Path | None) -> list[Past]:
    """Newest first. A promotion whose record is damaged is listed without its files."""
    records, found = core.store.promotions, []
    for promotion in reversed(records.of_workspace(root) if root else records.with_prefix("")):
        changes: list[Change] = []
        with contextlib.suppress(ShadowError):
            steps = sorted(records.plan(promotion.id).steps, key=lambda step: step.path)
            changes = with_renames((step.change for step in steps), core.store.blobs)
        found.append(Past(promotion, changes))
    return found


def _merged(core: Core, tree: Digest, changes: list[Change], *, force: bool) -> Digest:
    """Without `force`, a file that conflicts stays as it is."""
    trees, choice = core.store.trees, OnConflict.OVERWRITE if force else OnConflict.CANCEL
    merged = core.merger.merge(changes, lambda path: trees.file(tree, path), choice)
    return trees.update(tree, merged.updates)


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
        candidates = _by_name(core, reference, cwd)
    if standing := [promotion for promotion in candidates if promotion.undone_at is None]:
        return standing[-1]
    if candidates:
        message = f"The promotion {candidates[-1].id} has already been undone."
        hint = "If its shadow is still kept, promoting that writes those changes again."
        raise ShadowError(Code.NOTHING_TO_UNDO, message, hint)
    message = f"The shadow {reference!r} has no promotion to undo."
    raise ShadowError(Code.NOTHING_TO_UNDO, message, "The workspace holds nothing from it.")


def _by_name(core: Core, name: str, cwd: str) -> list[Promotion]:
    """A purged shadow of the workspace that one stands in comes before another's of that name."""
    records, here = core.store.promotions, Path(os.path.realpath(cwd.replace("\0", "") or "/"))
    own = [
        p for p in records.with_prefix("") if p.name == name and here.is_relative_to(p.workspace)
    ]
    with contextlib.suppress(ShadowError) if own else contextlib.nullcontext():
        shadow = find(core, name, cwd)
        if not own or here.is_relative_to(shadow.workspace):
            return records.of_shadow(shadow.id)
    return own
