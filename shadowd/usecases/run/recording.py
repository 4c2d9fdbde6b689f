"""What a command changed becomes a revision of its shadow, or else a fork."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from shadowd.entries import Change, Digest
from shadowd.errors import ShadowError, is_disk_full
from shadowd.promote.merge import Merger
from shadowd.shadows.draft import Drafts
from shadowd.shadows.lifecycle import Lifecycle
from shadowd.store.gate import Gate
from shadowd.store.renames import tree_changes
from shadowd.store.shadows import Shadow
from shadowd.store.store import Store
from shadowd.views.leases import abandoned, read_abandoned, remove_unleased
from shadowd.views.pool import UnrecordedWork, Views
from shadowd.views.rules import Rules
from shadowd.workspace.spelling import composed, twins

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Recorded:
    revision: int
    changes: tuple[Change, ...] = ()
    fork_id: str = ""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Recorder:
    store: Store
    drafts: Drafts
    lifecycle: Lifecycle
    merger: Merger

    def record_changes(self, started: Shadow, after: Digest, action: str) -> Recorded:
        """`started` is the shadow as the command saw it. It may have been closed since."""
        store, trees = self.store, self.store.trees
        changes = tree_changes(store, started.head, after)
        with self.drafts.lookup.activity.lock(started.id):
            if not (shadow := store.shadows.get(started.id)) or not changes:
                return Recorded((shadow or started).revision)
            merged = self.merger.merge(changes, lambda path: trees.file(shadow.head, path))
            clashes = [path for path, _ in trees.clashes(shadow.head, merged.updates)]
            if conflicts := [conflict.path for conflict in merged.conflicts] + clashes:
                fork = self.lifecycle.fork(replace(started, head=after))
                warning = (
                    f"The command's changes conflict with an edit made meanwhile, in "
                    f"{conflicts[0]}. They are kept as the shadow {fork.id}."
                )
                return Recorded(shadow.revision, (), fork.id, (warning,))
            revised = self.drafts.of(shadow).become(
                trees.update(shadow.head, merged.updates), action
            )
            new = (c.path for c in revised.changes if not c.old and not c.path.isascii())
            alike = twins(trees, revised.shadow.head, new, composed)
            warnings = (f"{a!a} and {b!a} differ only in their Unicode form." for a, b in alike)
            return Recorded(revised.shadow.revision, revised.changes, "", tuple(warnings))

    def recover(self, views: Views, gate: Gate) -> None:
        """Saves the work of commands that a crash or a full disk cut off, and removes the views."""
        store = self.store
        for file, lease in abandoned(views.folder):
            try:
                if shadow := store.shadows.get(lease.shadow_id):
                    then = store.shadows.revisions(shadow.id)[lease.revision]
                    rules = Rules(self.drafts.workspaces.get(shadow.workspace), then.base, store)
                    found = read_abandoned(file, lease, shadow.workspace, store, rules)
                    started = replace(shadow, revision=then.number, base=then.base, head=then.head)
                    after = store.trees.update(then.head, found.updates)
                    self.record_changes(started, after, f"{lease.action}, cut off")
            except (ShadowError, OSError) as error:
                log.exception("the work of a command in %s could not be read back", lease.shadow_id)
                gate.gc_wanted |= is_disk_full(error)
                why = str(error).removesuffix(".")
                views.keep_unrecorded(
                    UnrecordedWork(lease.shadow_id, file.parent, Path(lease.written), why)
                )
            else:
                file.unlink()
        remove_unleased(views.folder)
