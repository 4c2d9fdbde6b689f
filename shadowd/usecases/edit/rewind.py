"""`rewind`."""

from dataclasses import replace

from shadowd.entries import Digest
from shadowd.errors import Code, ShadowError
from shadowd.promote.merge import Merger, OnConflict
from shadowd.shadows.draft import Drafts, Revised
from shadowd.shadows.revisions import on_base
from shadowd.store.renames import tree_changes
from shadowd.store.shadows import Revision
from shadowd.store.store import Store
from shadowd.text import some


def rewind(
    drafts: Drafts, merger: Merger, reference: str, number: int, if_revision: int | None
) -> Revised:
    with drafts.changing(reference, if_revision) as draft:
        shadow, store = draft.shadow, draft.store
        revisions = store.shadows.revisions(shadow.id)
        if not 0 <= number <= shadow.revision:
            hint = f"It can go back to revisions 0 to {shadow.revision}."
            message = f"Revision {number} of {shadow.id} does not exist."
            raise ShadowError(Code.BAD_ARGUMENT, message, hint)
        if any(later.action == "sync" for later in revisions[number + 1 :]):
            head, warnings = _rebased(store, merger, revisions[number], shadow.base)
        else:
            head, warnings = on_base(store.trees, revisions[number:]), ()
        return replace(draft.become(head, f"rewind to {number}"), warnings=warnings)


def _rebased(
    store: Store, merger: Merger, past: Revision, base: Digest
) -> tuple[Digest, tuple[str, ...]]:
    """A revision's changes on a later base, and warnings."""
    trees, changes = store.trees, tree_changes(store, past.base, past.head)
    merged = merger.merge(changes, lambda path: trees.file(base, path), OnConflict.OVERWRITE)
    paths = [conflict.path for conflict in merged.conflicts]
    paths += (other for _, other in trees.clashes(base, merged.updates))
    warning = f"This replaces changes to {some(paths)} that a sync brought in. `diff` shows how."
    return trees.update(base, merged.updates), (warning,) if paths else ()
