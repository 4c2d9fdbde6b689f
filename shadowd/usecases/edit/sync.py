"""`sync`: moves a shadow onto the workspace as it is now."""

import contextlib
from dataclasses import dataclass, replace

from shadowd.entries import Entry
from shadowd.errors import ShadowError
from shadowd.paths import RelPath
from shadowd.promote.journal import require_settled
from shadowd.promote.merge import Conflict, ConflictKind, Merger
from shadowd.shadows.draft import Revised
from shadowd.shadows.events import EventKind, Events
from shadowd.shadows.lookup import Lookup, new_id
from shadowd.shadows.reviewing import Reviews
from shadowd.store.installs import COMMITS
from shadowd.store.renames import tree_changes
from shadowd.store.shadows import Shadow
from shadowd.store.store import Store
from shadowd.text import some
from shadowd.workspace.registry import Workspaces


@dataclass(frozen=True, slots=True)
class Sync:
    lookup: Lookup
    store: Store
    workspaces: Workspaces
    merger: Merger
    reviews: Reviews
    events: Events

    def __call__(self, reference: str, if_revision: int | None) -> tuple[Revised, list[Conflict]]:
        """With conflicts, nothing has changed."""
        store, trees = self.store, self.store.trees
        with self.lookup.changing(reference, if_revision) as shadow:
            workspace = self.workspaces.get(shadow.workspace)
            ignored: dict[RelPath, Entry | None] = {}
            with workspace.lock:
                require_settled(store, shadow.workspace)
                snapshot, on_disk = workspace.snapshot(), self.reviews.standings.of(shadow)

                def now(path: RelPath) -> Entry | None:
                    if (entry := trees.file(snapshot.tree, path)) is None and path not in ignored:
                        ignored[path] = workspace.ignored_file(path)
                    return entry or ignored[path]

                for change in trees.diff(shadow.promoted, snapshot.tree):
                    with contextlib.suppress(ShadowError):  # unless it has grown too large,
                        now(change.path)  # an ignored file that has joined the base stays in it
                merged = self.merger.merge(tree_changes(store, on_disk.tree, shadow.head), now)
            base = trees.update(snapshot.tree, ignored)
            clashes = (
                Conflict(p, ConflictKind.FILE_FOLDER)
                for p, _ in trees.clashes(base, merged.updates)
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
            store.shadows.add_revision(synced, "sync", self.events.clock())
            changes = tuple(tree_changes(store, shadow.head, head))
            self.events.publish(
                EventKind.CHANGED, synced, "sync", [change.path for change in changes]
            )
            warnings = self._pending_again(shadow, synced)
            if shadow.commit_id != synced.commit_id and COMMITS in store.installs.of(shadow.id):
                warnings += (
                    "The commits made in the shadow are gone, as HEAD has moved. Its files stay.",
                )
            if on_disk.altered:
                warnings += (
                    f"What was promoted to {some(on_disk.altered)} has been changed in the "
                    f"workspace, and now in the shadow too. Revision {shadow.revision} has it.",
                )
            return Revised(synced, changes, warnings), []

    def _pending_again(self, before: Shadow, after: Shadow) -> tuple[str, ...]:
        if not self.store.reviews.of(before.id):
            return ()
        was, now = (self.reviews.state(shadow) for shadow in (before, after))
        moved = {
            h.change.path for h in was.hunks if h.id in was.accepted - {n.id for n in now.hunks}
        }
        again = sorted(moved & {hunk.change.path for hunk in now.hunks})
        return tuple(
            f"Accepted hunks of {path} have moved, and are pending again." for path in again
        )
