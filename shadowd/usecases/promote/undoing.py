"""What undoing promotions changes: in the workspace, in their records and in shadows."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from shadowd.entries import Change, Digest
from shadowd.promote.merge import Merger, OnConflict
from shadowd.promote.planner import Transfer, reverse
from shadowd.shadows.activity import Activity
from shadowd.shadows.events import EventKind, Events
from shadowd.store.promotions import Promotion
from shadowd.store.renames import with_renames
from shadowd.store.shadows import Shadow
from shadowd.store.store import Store

log = logging.getLogger(__name__)


@dataclass
class Undoing:
    """The undoing of some promotions, newest first. Hold the workspace's promotion lock."""

    _store: Store
    _merger: Merger
    _activity: Activity
    _events: Events
    promotions: list[Promotion]
    _locks: contextlib.ExitStack

    def __post_init__(self) -> None:
        self.transfers: list[Transfer] = []
        self.promoted: dict[str, Digest] = {}
        """The new promoted tree of each shadow that counted on one of them."""
        self._bases: dict[str, Digest] = {}
        self._shadows: dict[str, Shadow] = {}
        self._turned: dict[str, Promotion] = {}
        """Those that are undone or stand again, as they will be."""
        for promotion in self.promotions:
            plan = self._store.promotions.plan(promotion.id)
            changes = with_renames(reverse(plan), self._store.blobs)
            self.transfers.append(Transfer(changes, f"undo of {promotion.id}", plan))
            self._turn(promotion, undone=True)

    def _turn(self, promotion: Promotion, *, undone: bool) -> None:
        """Notes that it is undone or stands again, and the opposite of those that it undid."""
        if undone == (self._turned.get(promotion.id, promotion).undone_at is not None):
            return
        undone_at = self._events.clock() if undone else None
        self._turned[promotion.id] = replace(promotion, undone_at=undone_at)
        sides = promotion.promoted_before, promotion.promoted_after
        changes = list(self._store.trees.diff(*(reversed(sides) if undone else sides)))
        for shadow in self._counting_on(promotion):
            self._shadows[shadow.id] = shadow
            tree = self.promoted.get(shadow.id, shadow.promoted)
            sure = shadow.id == promotion.shadow_id or shadow.opened_at >= promotion.made_at
            self.promoted[shadow.id] = self._merged(tree, changes, force=sure)
            if shadow.family != promotion.family:  # a sync has put it into the base
                base = self._bases.get(shadow.id, shadow.base)
                self._bases[shadow.id] = self._merged(base, changes, force=True)
        for other in self._store.promotions.undone_by(promotion.id):
            self._turn(other, undone=not undone)

    def _merged(self, tree: Digest, changes: list[Change], *, force: bool) -> Digest:
        """Without `force`, a file that conflicts stays as it is."""
        trees, choice = self._store.trees, OnConflict.OVERWRITE if force else OnConflict.CANCEL
        merged = self._merger.merge(changes, lambda path: trees.file(tree, path), choice)
        return trees.update(tree, merged.updates)

    def _counting_on(self, promotion: Promotion) -> Iterator[Shadow]:
        """Its shadow, and the forks that may count it as promoted."""
        records = self._store.shadows
        relatives = {shadow.id for shadow in records.of_family(promotion.family)}
        for shadow_id in sorted({promotion.shadow_id, *relatives}) if promotion.shadow_id else ():
            self._locks.enter_context(self._activity.lock(shadow_id))
            if shadow := records.get(shadow_id):
                yield shadow

    def warnings(self) -> tuple[str, ...]:
        again = (each for each in self._turned.values() if each.undone_at is None)
        return tuple(f"The promotion {each.id} stands again." for each in again)

    def record(self, undone_by: str) -> None:
        """`undone_by` is the promotion whose plan holds this undoing, if any does."""
        store, now = self._store, self._events.clock()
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
            self._events.publish(EventKind.UNDONE, about, promotion.id, paths)


Undoings = Callable[[list[Promotion], contextlib.ExitStack], Undoing]
