"""`status`: what there is to say of a shadow."""

import functools
from dataclasses import dataclass

from shadowd.entries import Digest
from shadowd.errors import ShadowError
from shadowd.paths import RelPath
from shadowd.shadows.activity import Activity
from shadowd.shadows.standing import Standings
from shadowd.store.shadows import Shadow, State


@dataclass(frozen=True, slots=True)
class Described:
    shadow: Shadow
    changed_files: int = 0
    unpromoted_files: int = 0


def describe(activity: Activity, standings: Standings, shadows: list[Shadow]) -> list[Described]:
    trees, makers = standings.store.trees, standings.store.promotions.makers()

    @functools.lru_cache(2)  # the base is usually what is promoted
    def changes(old: Digest, new: Digest) -> set[RelPath]:
        return {change.path for change in trees.diff(old, new)}

    def counts(shadow: Shadow) -> tuple[int, int]:
        promoted = shadow.promoted
        has_past = promoted != shadow.base or shadow.id in makers or shadow.family in makers
        try:
            if has_past and shadow.state is State.OPEN:
                promoted = standings.tree_of(shadow)
            unpromoted = changes(promoted, shadow.head)
            return len(changes(shadow.base, shadow.head) | unpromoted), len(unpromoted)
        except ShadowError:  # a damaged shadow must still be listed, and closed
            return 0, 0

    return [Described(activity.current(shadow), *counts(shadow)) for shadow in shadows]
