"""Reads what a command has changed in its view, and writes others' changes into it."""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import psutil

from shadowd.entries import Digest, Entry
from shadowd.executor.base import Action, Captured
from shadowd.executor.staging import Staged
from shadowd.paths import ROOT, RelPath
from shadowd.process.open_files import FileId, file_id, open_for_writing
from shadowd.store.installs import COMMITS
from shadowd.store.store import Store
from shadowd.views.git_commits import pack_commits
from shadowd.views.ignored import holds_dependencies, is_cache, written_since
from shadowd.views.leases import note_agreed
from shadowd.views.pushing import Pusher, fingerprint, with_pushed
from shadowd.views.readback import ReadBack
from shadowd.views.rules import Rules
from shadowd.workspace.files import HashOnly, Signature, capture, signature
from shadowd.workspace.git import GitFailed


class Changes:
    """It blocks, and is for one thread at a time."""

    def __init__(self, action: Action, staged: Staged, store: Store) -> None:
        self.staged = staged
        self._action = action
        self._store = store
        self._agreed: Digest | None = None
        self._found = ReadBack(folders=[ROOT])
        self._seen: object = None
        self._refs = [refs for _, refs in staged.refs]
        """As they were at the last exchange."""

    def so_far(self) -> Captured:
        return self._read(self.staged.view.changes)

    def at_the_end(self) -> Captured:
        return self._with_commits(self._read(self.staged.view.read_back))

    def exchange(self, merge: Callable[[Captured], Digest], launcher: int) -> None:
        view, agreed = self.staged.view, self._agreed or self._action.tree
        seen = fingerprint(view.written, self._found.folders)
        captured = Captured(agreed, agreed=agreed) if seen == self._seen else self.so_far()
        if unfinished := self._half_written(agreed, captured.tree, launcher):
            captured = replace(captured, tree=self._store.trees.update(captured.tree, unfinished))
        wanted = merge(self._with_commits(captured))
        self._seen = None if unfinished else seen
        self._agree(captured.tree)
        if wanted != captured.tree and (root := self._as_seen(launcher)):
            busy = open_for_writing(launcher)
            about = root, self._store, self._found.ignored, view.link_target
            pusher = Pusher(*about, lambda status: file_id(status) in busy)
            self._agree(pusher.push(captured.tree, wanted))

    def _half_written(self, agreed: Digest, read: Digest, launcher: int) -> dict[RelPath, Entry]:
        """Files that were read in the middle of a rewrite, each as it was before.

        They would seem to have lost their lines, and so conflict with any edit from outside.
        """
        size = self._store.blobs.size
        shrunk = [
            (change.path, change.old, change.new)
            for change in self._store.trees.diff(agreed, read)
            if change.old and change.new and size(change.new.digest) < size(change.old.digest)
        ]
        if not shrunk or not (root := self._as_seen(launcher)):
            return {}

        def look(path: RelPath) -> tuple[Entry, FileId, Signature] | None:
            with contextlib.suppress(OSError):
                if found := capture(root, path, HashOnly()):
                    return found[0], file_id(found[1]), signature(found[1])
            return None

        first = [look(path) for path, _, _ in shrunk]
        busy = open_for_writing(launcher)
        return {
            path: old
            for (path, old, new), seen in zip(shrunk, first, strict=True)
            if seen and (seen[0] != new or seen[1] in busy or seen != look(path))
        }

    def _agree(self, tree: Digest) -> None:
        if tree != self._agreed:
            note_agreed(self.staged.view, tree)
            self._agreed = tree

    def _as_seen(self, launcher: int) -> Path | None:
        """An overlay is mounted for the launcher's child alone, and not from its first moment."""
        if not (overlay := self.staged.launch.overlay):
            return self.staged.view.written
        with contextlib.suppress(psutil.Error):
            for child in psutil.Process(launcher).children():
                with contextlib.suppress(OSError):
                    root = Path(f"/proc/{child.pid}/root{overlay[0]}")
                    if root.stat().st_dev != overlay[0].stat().st_dev:
                        return root
        return None

    def _read(self, read: Callable[[Rules], ReadBack]) -> Captured:
        action, store, staged, view = self._action, self._store, self.staged, self.staged.view
        found = read(Rules(action.workspace, action.origin.base, store, action.command.outputs))
        updates = {path: entry for path, entry in found.updates.items() if path not in staged.lent}
        self._found = found = replace(found, updates=updates)
        lasting = (path for path in found.ignored if not is_cache(view.written / path))
        written = [path for path in lasting if written_since(view.written, path, staged.since)]
        places = view.written, action.workspace.root
        left = [path for path in written if any(holds_dependencies(at / path) for at in places)]
        view.installs |= dict.fromkeys(left, staged.since)
        if action.revision is not None or action.origin.is_shared:
            view.leftovers |= dict.fromkeys(written, staged.since)
        committed: list[RelPath] = [COMMITS for git, refs in staged.refs if git.refs() != refs]
        tree = with_pushed(store, found, action.tree, self._agreed or action.tree)
        about = tuple(found.warnings[:20]), (*left, *committed[:1])
        return Captured(tree, *about, agreed=self._agreed)

    def _with_commits(self, captured: Captured) -> Captured:
        action, before = self._action, self._refs
        self._refs = [folder.refs() for folder, _ in self.staged.refs]
        for (folder, _), old, new in zip(self.staged.refs, before, self._refs, strict=True):
            is_own = action.workspace.root.is_relative_to(folder.real.top)
            if is_own and new != old and action.revision is not None:
                about = folder.real, folder.private, new, action.origin.commit_id
                try:
                    made = pack_commits(action.workspace.git, self._store.blobs, *about)
                except GitFailed as error:
                    warning = f"Its commits could not be kept, only its files: {error}."
                    return replace(captured, warnings=(*captured.warnings, warning))
                return replace(captured, commits=made, left_behind=(*captured.left_behind, COMMITS))
        return captured
