"""What a command changed becomes a revision of its shadow, or else a fork."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from shadowd.entries import Change, Digest
from shadowd.errors import ShadowError, is_disk_full
from shadowd.executor.base import Action, Captured
from shadowd.paths import RelPath
from shadowd.promote.merge import Merger, OnConflict
from shadowd.shadows.draft import Drafts
from shadowd.shadows.lifecycle import Lifecycle
from shadowd.store.gate import Gate
from shadowd.store.installs import COMMITS
from shadowd.store.renames import tree_changes
from shadowd.store.shadows import Shadow
from shadowd.store.store import Store
from shadowd.text import some
from shadowd.views.leases import abandoned, agreed_tree, read_abandoned, remove_unleased
from shadowd.views.pool import UnrecordedWork, Views
from shadowd.views.pushing import with_pushed
from shadowd.views.rules import Rules
from shadowd.workspace.spelling import composed, twins

log = logging.getLogger(__name__)

_PRIVATE_COMMITS = (
    "The command's commits are in a private copy of the repository. `promote` writes only its "
    "files, and `export --branch` gives the commits."
)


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

    def record_changes(
        self, started: Shadow, after: Digest, action: str, *, wins: bool = False
    ) -> Recorded:
        """`started` is the shadow as the command saw it. It may have been closed since.

        A command that goes on `wins` a conflict, since a fork would leave it behind.
        """
        store, trees = self.store, self.store.trees
        changes = tree_changes(store, started.head, after)
        with self.drafts.lookup.activity.lock(started.id):
            if not (shadow := store.shadows.get(started.id)) or not changes:
                return Recorded((shadow or started).revision)
            choice = OnConflict.OVERWRITE if wins else OnConflict.CANCEL
            merged = self.merger.merge(changes, lambda path: trees.file(shadow.head, path), choice)
            clashes = list(trees.clashes(shadow.head, merged.updates))
            conflicts = [conflict.path for conflict in merged.conflicts]
            conflicts += (path for path, _ in clashes)
            if conflicts and not wins:
                fork = self.lifecycle.fork(replace(started, head=after))
                warning = (
                    f"The command's changes conflict with an edit made meanwhile, in "
                    f"{conflicts[0]}. They are kept as the shadow {fork.id}."
                )
                return Recorded(shadow.revision, (), fork.id, (warning,))
            head = trees.update(shadow.head, {other: None for _, other in clashes})
            revised = self.drafts.of(shadow).become(trees.update(head, merged.updates), action)
            new = (c.path for c in revised.changes if not c.old and not c.path.isascii())
            alike = twins(trees, revised.shadow.head, new, composed)
            warnings = [f"{a!a} and {b!a} differ only in their Unicode form." for a, b in alike]
            if conflicts:
                warnings.append(
                    f"The command's change to {some(conflicts)} has replaced an edit made "
                    f"meanwhile, which revision {shadow.revision} still holds."
                )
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
                    agreed = agreed_tree(file) or then.head
                    started = replace(shadow, revision=then.number, base=then.base, head=agreed)
                    after = with_pushed(store, found, then.head, agreed)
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


class Recording:
    """Of one command. It blocks."""

    def __init__(self, recorder: Recorder, shadow: Shadow, action: Action) -> None:
        self.notices: list[str] = []
        self._recorder, self._store = recorder, recorder.store
        self._shadow, self._action = shadow, action
        self._paths: set[RelPath] = set()
        """Those that it has changed while it ran."""

    def meanwhile(self, captured: Captured) -> Digest:
        """The tree that the command is to see."""
        recorded = self._record(captured, wins=True)
        self._paths.update(path for c in recorded.changes for path in (c.path, c.old_path))
        self.notices += recorded.warnings
        shadow = self._store.shadows.get(self._shadow.id)
        return shadow.head if shadow else captured.tree

    def at_the_end(self, captured: Captured) -> Recorded:
        action, warnings = self._action, captured.warnings
        if action.revision is None:
            changes = tuple(tree_changes(self._store, action.tree, captured.tree))
            self._note(set(captured.left_behind) - {COMMITS})
            return Recorded(self._shadow.revision, changes, "", warnings)
        recorded = self._record(captured, wins=action.command.live)
        if self._paths:
            own = self._paths.union(change.path for change in recorded.changes)
            whole = tree_changes(self._store, action.tree, captured.tree)
            recorded = replace(recorded, changes=tuple(c for c in whole if c.path in own))
        warnings = (_PRIVATE_COMMITS, *warnings) if COMMITS in captured.left_behind else warnings
        return replace(recorded, warnings=(*recorded.warnings, *warnings))

    def _record(self, captured: Captured, *, wins: bool) -> Recorded:
        started = replace(self._shadow, head=captured.agreed or self._shadow.head)
        about = started, captured.tree, self._action.command.action
        recorded = self._recorder.record_changes(*about, wins=wins)
        if captured.commits:
            self._store.commits.save(recorded.fork_id or started.id, captured.commits)
        self._note(set(captured.left_behind))
        return recorded

    def _note(self, left_behind: set[RelPath]) -> None:
        for path in left_behind:
            self._store.installs.add(self._shadow.id, path)
