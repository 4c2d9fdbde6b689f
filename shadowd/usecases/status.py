"""`status`: what there is to say of a shadow."""

import contextlib
from dataclasses import dataclass

from shadowd.errors import ShadowError
from shadowd.shadows.activity import Activity
from shadowd.shadows.standing import Standings
from shadowd.store.shadows import Shadow, State


@dataclass(frozen=True, slots=True)
class Described:
    shadow: Shadow
    changed_files: int = 0
    unpromoted_files: int = 0


def describe(activity: Activity, standings: Standings, shadow: Shadow) -> Described:
    described, trees = Described(activity.current(shadow)), standings.store.trees
    with contextlib.suppress(ShadowError):  # a damaged shadow must still be listed, and closed
        promoted = standings.tree_of(shadow) if shadow.state is State.OPEN else shadow.promoted
        changed, unpromoted = (
            {change.path for change in trees.diff(old, shadow.head)}
            for old in (shadow.base, promoted)
        )
        return Described(described.shadow, len(changed | unpromoted), len(unpromoted))
    return described
