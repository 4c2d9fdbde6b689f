"""`log`."""

import itertools

from shadowd.entries import Change
from shadowd.shadows.lookup import Lookup
from shadowd.shadows.revisions import on_base
from shadowd.store.renames import tree_changes
from shadowd.store.shadows import Revision, Shadow
from shadowd.store.store import Store

Logged = tuple[Revision, list[Change]]


def log(lookup: Lookup, store: Store, reference: str) -> tuple[Shadow, list[Logged]]:
    """For a sync, the changes are those that came in from the workspace."""
    shadow = lookup.find(reference)
    revisions = store.shadows.revisions(shadow.id)
    logged: list[Logged] = [(revisions[0], [])]
    with lookup.using(shadow):
        for before, after in itertools.pairwise(revisions):
            start = on_base(store.trees, [before, after])
            logged.append((after, tree_changes(store, start, after.head)))
    return shadow, logged
