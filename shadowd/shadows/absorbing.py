"""What a command changed becomes a revision of its shadow, or else a fork."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from shadowd.entries import Change
from shadowd.errors import ShadowError, is_disk_full
from shadowd.shadows.core import Core
from shadowd.shadows.draft import Draft
from shadowd.shadows.lifecycle import add_fork
from shadowd.store.renames import tree_changes
from shadowd.store.shadows import Shadow
from shadowd.store.trees import Updates
from shadowd.views.leases import abandoned, read_abandoned, remove_unleased
from shadowd.views.pool import UnrecordedWork
from shadowd.views.rules import Rules

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Absorbed:
    revision: int
    changes: tuple[Change, ...] = ()
    fork_id: str = ""
    warnings: tuple[str, ...] = ()


def absorb(core: Core, started: Shadow, updates: Updates, action: str) -> Absorbed:
    """`started` is the shadow as the command saw it. It may have been closed since."""
    store, trees = core.store, core.store.trees
    after = trees.update(started.head, updates)
    changes = tree_changes(store, started.head, after)
    with core.activity.lock(started.id):
        if not (shadow := store.shadows.get(started.id)) or not changes:
            return Absorbed((shadow or started).revision)
        merged = core.merger.merge(changes, lambda path: trees.file(shadow.head, path))
        clashes = [path for path, _ in trees.clashes(shadow.head, merged.updates)]
        if conflicts := [conflict.path for conflict in merged.conflicts] + clashes:
            fork = add_fork(core, replace(started, head=after))
            warning = (
                f"The command's changes conflict with an edit made meanwhile, in {conflicts[0]}. "
                f"They are kept as the shadow {fork.id}."
            )
            return Absorbed(shadow.revision, (), fork.id, (warning,))
        revised = Draft(core, shadow).become(trees.update(shadow.head, merged.updates), action)
        return Absorbed(revised.shadow.revision, revised.changes)


def recover_commands(core: Core) -> None:
    """Saves the work of the commands that a crash or a full disk cut off, and removes the views."""
    store = core.store
    for file, lease in abandoned(core.views.folder):
        try:
            if shadow := store.shadows.get(lease.shadow_id):
                then = store.shadows.revisions(shadow.id)[lease.revision]
                rules = Rules(core.workspace(shadow.workspace), then.base, store, core.git)
                found = read_abandoned(file, lease, shadow.workspace, store, rules)
                started = replace(shadow, revision=then.number, base=then.base, head=then.head)
                absorb(core, started, found.updates, f"{lease.action}, cut off")
        except (ShadowError, OSError) as error:
            log.exception("the work of a command in %s could not be read back", lease.shadow_id)
            core.gc_wanted |= is_disk_full(error)
            why = str(error).removesuffix(".")
            core.views.keep_unrecorded(
                UnrecordedWork(lease.shadow_id, file.parent, Path(lease.written), why)
            )
        else:
            file.unlink()
    remove_unleased(core.views.folder)
