"""`diff`."""

from shadowd.diff.patch import FilePatch, tree_patches
from shadowd.errors import Code, ShadowError
from shadowd.shadows.lookup import Lookup, could_be_id
from shadowd.shadows.reviewing import Reviewed, Reviews
from shadowd.store.promotions import Promotion
from shadowd.store.store import Store
from shadowd.store.trees import EMPTY_TREE


def diff(lookup: Lookup, reviews: Reviews, reference: str) -> Reviewed:
    with lookup.reading(reference) as shadow:
        return reviews.state(shadow)


def promotion_diff(store: Store, reference: str) -> tuple[Promotion, list[FilePatch]]:
    found = store.promotions.with_prefix(reference) if could_be_id(reference) else []
    if len(found) != 1:
        message = f"{reference!r} is the id of {len(found) or 'no'} promotions."
        code = Code.AMBIGUOUS_ID if found else Code.UNKNOWN_ID
        raise ShadowError(code, message, "`shadowctl history` lists them.")
    changes = [step.change for step in store.promotions.plan(found[0].id).steps]
    before = store.trees.update(EMPTY_TREE, {c.path: c.old for c in changes if c.old})
    after = store.trees.update(EMPTY_TREE, {c.path: c.new for c in changes if c.new})
    return found[0], tree_patches(store, before, after)
