"""A shadow's past."""

import itertools

from shadowd.entries import Digest
from shadowd.store.shadows import Revision
from shadowd.store.trees import Trees


def on_base(trees: Trees, revisions: list[Revision]) -> Digest:
    """The first of these, with the ignored files that the later ones have added to the base."""
    joined = {
        change.path: change.new
        for before, after in itertools.pairwise(revisions)
        if after.action not in ("sync", "undo")
        for change in trees.diff(before.base, after.base)
    }
    return trees.update(revisions[0].head, joined)
