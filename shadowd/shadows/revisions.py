"""A shadow's past, and moving it: log, rewind and sync."""

import contextlib
import itertools
from dataclasses import dataclass, replace

from shadowd.entries import Change, Digest, Entry
from shadowd.errors import Code, ShadowError
from shadowd.paths import RelPath
from shadowd.promote.journal import require_settled
from shadowd.promote.merge import Conflict, ConflictKind, OnConflict
from shadowd.shadows.core import Core
from shadowd.shadows.draft import Draft, Revised
from shadowd.shadows.events import EventKind
from shadowd.shadows.lookup import changing, find, new_id
from shadowd.shadows.reviewing import review_state
from shadowd.shadows.standing import standing
from shadowd.store.installs import COMMITS
from shadowd.store.renames import tree_changes
from shadowd.store.shadows import Revision, Shadow
from shadowd.text import some


@dataclass(frozen=True, slots=True)
class Logged:
    revision: Revision
    changes: list[Change]


def _on_base(core: Core, revisions: list[Revision]) -> Digest:
    """The first of these, with the ignored files that the later ones have added to the base."""
    trees = core.store.trees
    joined = {
        change.path: change.new
        for before, after in itertools.pairwise(revisions)
        if after.action not in ("sync", "undo")
        for change in trees.diff(before.base, after.base)
    }
    return trees.update(revisions[0].head, joined)


def log(core: Core, reference: str) -> tuple[Shadow, list[Logged]]:
    """For a sync, the changes are those that came in from the workspace."""
    shadow = find(core, reference)
    revisions = core.store.shadows.revisions(shadow.id)
    logged = [Logged(revisions[0], [])]
    with core.activity.using(shadow):
        for before, after in itertools.pairwise(revisions):
            start = _on_base(core, [before, after])
            logged.append(Logged(after, tree_changes(core.store, start, after.head)))
    return shadow, logged


def rewind(core: Core, reference: str, number: int, if_revision: int | None) -> Revised:
    with changing(core, reference, if_revision) as shadow:
        revisions = core.store.shadows.revisions(shadow.id)
        if not 0 <= number <= shadow.revision:
            hint = f"It can go back to revisions 0 to {shadow.revision}."
            message = f"Revision {number} of {shadow.id} does not exist."
            raise ShadowError(Code.BAD_ARGUMENT, message, hint)
        if any(later.action == "sync" for later in revisions[number + 1 :]):
            head, warnings = _rebased(core, revisions[number], shadow.base)
        else:
            head, warnings = _on_base(core, revisions[number:]), ()
        return replace(Draft(core, shadow).become(head, f"rewind to {number}"), warnings=warnings)


def _rebased(core: Core, past: Revision, base: Digest) -> tuple[Digest, tuple[str, ...]]:
    """A revision's changes on a later base, and warnings."""
    trees, changes = core.store.trees, tree_changes(core.store, past.base, past.head)
    merged = core.merger.merge(changes, lambda path: trees.file(base, path), OnConflict.OVERWRITE)
    paths = [conflict.path for conflict in merged.conflicts]
    paths += (other for _, other in trees.clashes(base, merged.updates))
    warning = f"This replaces changes to {some(paths)} that a sync brought in. `diff` shows how."
    return trees.update(base, merged.updates), (warning,) if paths else ()


def sync(core: Core, reference: str, if_revision: int | None) -> tuple[Revised, list[Conflict]]:
    """With conflicts, nothing has changed."""
    store, trees = core.store, core.store.trees
    with changing(core, reference, if_revision) as shadow:
        workspace = core.workspace(shadow.workspace)
        ignored: dict[RelPath, Entry | None] = {}
        with workspace.lock:
            require_settled(store, shadow.workspace)
            snapshot, on_disk = workspace.snapshot(), standing(core, shadow)

            def now(path: RelPath) -> Entry | None:
                if (entry := trees.file(snapshot.tree, path)) is None and path not in ignored:
                    ignored[path] = workspace.ignored_file(path)
                return entry or ignored[path]

            for change in trees.diff(shadow.promoted, snapshot.tree):
                with contextlib.suppress(ShadowError):  # unless it has grown too large,
                    now(change.path)  # an ignored file that has joined the base stays in it
            merged = core.merger.merge(tree_changes(store, on_disk.tree, shadow.head), now)
        base = trees.update(snapshot.tree, ignored)
        clashes = (
            Conflict(p, ConflictKind.FILE_FOLDER) for p, _ in trees.clashes(base, merged.updates)
        )
        if conflicts := [*merged.conflicts, *clashes]:
            return Revised(shadow, ()), conflicts
        head = trees.update(base, merged.updates)
        synced = replace(
            shadow,
            base=base,
            promoted=base,
            head=head,
            branch=snapshot.branch,
            commit_id=snapshot.commit,
        )
        if synced == shadow:
            return Revised(shadow, ()), []
        synced = replace(synced, revision=shadow.revision + 1, parent="", family=new_id())
        store.shadows.add_revision(synced, "sync", core.clock())
        changes = tuple(tree_changes(store, shadow.head, head))
        core.events.publish(EventKind.CHANGED, synced, "sync", [change.path for change in changes])
        warnings = _pending_again(core, shadow, synced)
        if COMMITS in store.installs.of(shadow.id):
            warnings += ("The commits made in the shadow are gone from its view. Its files stay.",)
        if on_disk.altered:
            warnings += (
                f"What was promoted to {some(on_disk.altered)} has been changed in the workspace, "
                f"and now in the shadow too. Revision {shadow.revision} has it as it was.",
            )
        return Revised(synced, changes, warnings), []


def _pending_again(core: Core, before: Shadow, after: Shadow) -> tuple[str, ...]:
    if not core.store.reviews.of(before.id):
        return ()
    was, now = (review_state(core, shadow) for shadow in (before, after))
    moved = {h.change.path for h in was.hunks if h.id in was.accepted - {n.id for n in now.hunks}}
    again = sorted(moved & {hunk.change.path for hunk in now.hunks})
    return tuple(f"Accepted hunks of {path} have moved, and are pending again." for path in again)
