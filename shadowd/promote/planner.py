"""Works out, without writing, what merging some changes into the workspace would do."""

import functools
import os
import stat
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from shadowd.entries import Change, Entry, Kind
from shadowd.errors import from_os_error
from shadowd.folders import open_folder
from shadowd.paths import RelPath, ancestors, join
from shadowd.promote.merge import Conflict, ConflictKind, Merger
from shadowd.promote.spelling import Spelling
from shadowd.store.blobs import Blobs
from shadowd.store.plans import Folder, Plan, Step, Version
from shadowd.workspace.files import capture, kind_of, status_of


@dataclass(frozen=True, slots=True)
class Planned:
    plan: Plan
    conflicts: tuple[Conflict, ...]


def reverse(plan: Plan) -> list[Change]:
    """The changes that undo a plan."""
    changes = (step.change for step in plan.steps)
    return sorted((Change(c.path, c.new, c.old) for c in changes), key=lambda c: c.path)


class Planner:
    """Good for one plan: it reads each path of the workspace once."""

    def __init__(self, root: Path, blobs: Blobs, merger: Merger, *, folding: bool) -> None:
        self._root = root
        self._blobs = blobs
        self._merger = merger
        self._spelling = Spelling(root) if folding else None
        self._status = functools.cache(self._read_status)
        self._version = functools.cache(self._read_version)

    def plan(self, changes: Sequence[Change], undoing: Plan | None = None) -> Planned:
        """With `undoing`, permissions and folders go back to how that plan found them."""
        merged = self._merger.merge(changes, self._entry)
        deleted = {path for path, entry in merged.updates.items() if entry is None}
        written = {path: entry for path, entry in merged.updates.items() if entry}

        conflicts = {
            c.path: ConflictKind.FILE_FOLDER if self._is_folder(c.path) else c.kind
            for c in merged.conflicts
        }
        cleared: list[RelPath] = []
        for path in written:
            in_the_way = self._in_the_way(path, deleted)
            if in_the_way is None:
                conflicts[path] = ConflictKind.FILE_FOLDER
            cleared += in_the_way or ()
        if self._spelling:
            conflicts |= dict.fromkeys(
                self._spelling.collisions(written, deleted), ConflictKind.CASE
            )
        if conflicts:
            return Planned(Plan(), tuple(Conflict(*item) for item in sorted(conflicts.items())))

        sources = {change.path: change.old_path for change in changes}
        earlier = {step.path: step for step in undoing.steps} if undoing else {}
        steps = [Step(path, self._version(path), None) for path in sorted(deleted)]
        for path, entry in sorted(written.items()):
            mode = _mode(
                entry, self._version(path) or self._version(sources[path]), earlier.get(path)
            )
            steps.append(Step(path, self._version(path), Version(entry, mode)))

        needed = _folders_above(written)
        emptied = _folders_above(deleted) - needed - set(cleared)
        modes = {f.path: f.mode for f in (*undoing.cleared, *undoing.pruned)} if undoing else {}
        for path in written:  # a folder that is moved keeps its permissions
            for new, old in zip(ancestors(path), ancestors(sources[path]), strict=False):
                if old in emptied and (status := self._status(old)):
                    modes.setdefault(new, stat.S_IMODE(status.st_mode))
        if undoing:  # a folder that was there before, though empty, stays
            emptied &= {folder.path for folder in undoing.made}
        made = (Folder(f, modes.get(f)) for f in sorted(needed) if not self._is_folder(f))
        plan = Plan(tuple(steps), self._folders(cleared), tuple(made), self._folders(emptied))
        return Planned(plan, ())

    def _read_status(self, path: RelPath) -> os.stat_result | None:
        return None if self._spelling and self._spelling.twin(path) else status_of(self._root, path)

    def _read_version(self, path: RelPath) -> Version | None:
        try:
            captured = capture(self._root, path, self._blobs) if self._status(path) else None
        except OSError as error:
            raise from_os_error(error, f"merge {self._root / path}") from error
        return Version(captured[0], stat.S_IMODE(captured[1].st_mode)) if captured else None

    def _entry(self, path: RelPath) -> Entry | None:
        version = self._version(path)
        return version.entry if version else None

    def _is_folder(self, path: RelPath) -> bool:
        status = self._status(path)
        return status is not None and kind_of(status) is Kind.FOLDER

    def _folders(self, paths: Iterable[RelPath]) -> tuple[Folder, ...]:
        found = ((path, self._status(path)) for path in sorted(paths, reverse=True))
        return tuple(Folder(path, stat.S_IMODE(s.st_mode)) for path, s in found if s)

    def _in_the_way(self, path: RelPath, deleted: set[RelPath]) -> list[RelPath] | None:
        """The folders that must go for a file to be written, or None if it cannot be."""
        for above in ancestors(path):
            if self._status(above) and not self._is_folder(above) and above not in deleted:
                return None
        if not self._is_folder(path):
            return None if self._status(path) and not self._version(path) else []
        folders = [path]
        for folder in folders:
            with open_folder(self._root, folder) as descriptor:
                inside = [join(folder, name) for name in os.listdir(descriptor)]
            for inner in inside:
                if self._is_folder(inner):
                    folders.append(inner)
                elif inner not in deleted:
                    return None
        return folders


def _folders_above(paths: Iterable[RelPath]) -> set[RelPath]:
    return {above for path in paths for above in ancestors(path)}


def _mode(entry: Entry, current: Version | None, undone: Step | None) -> int | None:
    """A file keeps its permissions; only its run bit belongs to the shadow."""
    if undone and undone.before and (current is None or current == undone.after):
        current = undone.before
    if current is None or current.mode is None or Kind.SYMLINK in (entry.kind, current.entry.kind):
        return None
    if entry.kind is current.entry.kind:
        return current.mode
    if entry.kind is Kind.EXECUTABLE:
        return current.mode | stat.S_IXUSR | (current.mode & 0o044) >> 2
    return current.mode & ~0o111
