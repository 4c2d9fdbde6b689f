"""Garbage collection. Nothing else may use the store while it runs."""

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass

from shadowd.entries import Digest, Kind
from shadowd.errors import Code, ShadowError
from shadowd.store.promotions import JournalState
from shadowd.store.store import Store


@dataclass(frozen=True, slots=True)
class Collected:
    shadows: int
    promotions: int
    blobs: int
    bytes_freed: int


def collect(
    store: Store,
    *,
    closed_before: float,
    promoted_before: float,
    in_use: Iterable[Digest],
    dry_run: bool,
) -> Collected:
    """Drops the records that are past keeping, then the trees and blobs that nothing needs."""
    records = store.promotions
    shadows = {s.id for s in store.shadows.closed() if (s.closed_at or 0) <= closed_before}
    roots = {tree for shadow, tree in store.shadows.trees() if shadow not in shadows} | set(in_use)
    roots.update(store.sessions.trees(promoted_before))
    blobs = store.orphans.digests()
    blobs |= {pack for shadow, pack in store.commits.packs() if shadow not in shadows}
    promotions, journals = [], []
    for promotion in records.with_prefix(""):
        if promotion.made_at <= promoted_before:
            promotions.append(promotion.id)
            continue
        roots |= {promotion.promoted_before, promotion.promoted_after}
        with contextlib.suppress(ShadowError):  # a damaged record must not stop all collection
            blobs |= records.plan(promotion.id).blobs()
    for journal in records.journals():
        if journal.state is JournalState.PARTIAL and journal.made_at <= promoted_before:
            journals.append(journal.id)
        else:
            blobs |= records.journal_plan(journal.id).blobs()

    trees = reach(store, roots, blobs)
    dead_trees = {tree: size for tree, size in store.trees.sizes() if tree not in trees}
    dead_blobs = {blob: size for blob, size in store.blobs.sizes() if blob not in blobs}
    if not dry_run:
        with store.reserve.lent():
            with store.database.transaction():
                for shadow_id in shadows:
                    store.shadows.remove(shadow_id)
                for promotion_id in promotions:
                    records.remove(promotion_id)
                for journal_id in journals:
                    records.end_journal(journal_id)
                store.sessions.remove(promoted_before)
            for blob in dead_blobs:  # before the trees, whose removal takes room
                store.blobs.remove(blob)
            store.trees.remove(dead_trees)
            store.database.compact()
    freed = sum(dead_trees.values()) + sum(dead_blobs.values())
    return Collected(len(shadows), len(promotions), len(dead_blobs), freed)


def reach(store: Store, roots: set[Digest], blobs: set[Digest]) -> set[Digest]:
    """The trees below the roots. Their files are added to `blobs`."""
    trees, waiting = set(roots), list(roots)
    while waiting:
        try:
            listing = store.trees.listing(waiting.pop())
        except ShadowError as error:
            if error.code is not Code.DAMAGED:
                raise
            continue  # what lay below it cannot be reached any more
        for entry in listing.values():
            if entry.kind is not Kind.FOLDER:
                blobs.add(entry.digest)
            elif entry.digest not in trees:
                trees.add(entry.digest)
                waiting.append(entry.digest)
    return trees
