"""Writes into a view while its command runs, as an editor would, following no link."""

import contextlib
import os
import secrets
import stat
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from shadowd.entries import Change, Digest, Entry, Kind
from shadowd.paths import RelPath, ancestors, basename, is_within_any, join, parent
from shadowd.store.store import Store
from shadowd.system import OpenFolder, at, lstat, open_folder
from shadowd.views.layer import bytecode_of
from shadowd.views.readback import ReadBack
from shadowd.workspace.files import HashOnly, capture_in, signature
from shadowd.workspace.surroundings import BYTECODE

_TICK = 50 * 10**6


def fingerprint(root: Path, folders: Iterable[RelPath]) -> object:
    """Stays equal only while nothing in these folders changes."""
    try:
        paths = (join(folder, name) for folder in folders for name in os.listdir(at(root, folder)))
        found = {path: signature(lstat(at(root, path))) for path in paths}
    except OSError:
        return object()
    # A second write within one tick of the file system's clock would leave no trace.
    recent = time.time_ns() - _TICK
    return object() if any(changed > recent for changed, *_ in found.values()) else found


def with_pushed(store: Store, found: ReadBack, shown: Digest, agreed: Digest) -> Digest:
    """The tree that a view holds. An ignored file that was pushed is not read back, but stays."""
    ignored = set(found.ignored)
    added = (change for change in store.trees.diff(shown, agreed) if not change.old)
    pushed = {c.path: c.new for c in added if is_within_any(c.path, ignored)}
    return store.trees.update(shown, found.updates | pushed)


@dataclass(frozen=True, slots=True)
class Pusher:
    root: Path
    """As the command sees it, so that a watcher of its files hears of the change."""
    store: Store
    ignored: Sequence[RelPath]
    link_target: Callable[[RelPath, str], str]
    is_open: Callable[[os.stat_result], bool]
    """For writing. Were such a file replaced, what the command writes next would be lost."""

    def push(self, old: Digest, new: Digest) -> Digest:
        """The tree that was reached. A file that the command is changing waits for a merge."""
        trees, done = self.store.trees, dict[RelPath, Entry | None]()
        for change in sorted(trees.diff(old, new), key=lambda change: bool(change.new)):
            with contextlib.suppress(OSError):  # something of the command's is in the way
                if self._write(change):
                    done[change.path] = change.new
                    self._tidy(change.path, new)
        return trees.update(old, done)

    def _write(self, change: Change) -> bool:
        name, temporary = basename(change.path), f".shadowd-{secrets.token_hex(4)}"
        with open_folder(self.root, parent(change.path), create=bool(change.new)) as folder:
            if not change.new:
                if unchanged := self._is_as_before(folder, change):
                    folder.remove(name)
                return unchanged
            try:
                self._create(folder, temporary, change.path, change.new)
                if unchanged := self._is_as_before(folder, change):
                    folder.rename(temporary, folder, name)
                return unchanged
            finally:
                with contextlib.suppress(FileNotFoundError):
                    folder.remove(temporary)

    def _is_as_before(self, folder: OpenFolder, change: Change) -> bool:
        found = capture_in(folder, basename(change.path), HashOnly())
        if found and self.is_open(found[1]):
            return False
        now, old = found[0] if found else None, change.old
        if now and old and now.kind is old.kind is Kind.SYMLINK:  # its target may be redirected
            return True
        return now == old or is_within_any(change.path, self.ignored)

    def _create(self, folder: OpenFolder, name: str, path: RelPath, entry: Entry) -> None:
        if entry.kind is Kind.SYMLINK:
            target = os.fsdecode(self.store.blobs.read(entry.digest))
            folder.make_link(name, self.link_target(path, target))
            return
        mode = 0o755 if entry.kind is Kind.EXECUTABLE else 0o644
        with contextlib.suppress(FileNotFoundError):
            old = folder.status(basename(path)).st_mode
            if stat.S_ISREG(old) and old & stat.S_IXUSR == mode & stat.S_IXUSR:
                mode = old & 0o777
        folder.create(name, self.store.blobs.chunks(entry.digest), mode, exact=True)

    def _tidy(self, path: RelPath, tree: Digest) -> None:
        for cached in bytecode_of(self.root, path):
            with open_folder(self.root, parent(cached)) as folder:
                folder.remove(basename(cached))
        for gone in (up for up in ancestors(path) if not self.store.trees.find(tree, up)):
            for empty in (join(gone, BYTECODE), gone):
                with (
                    contextlib.suppress(FileNotFoundError),
                    open_folder(self.root, parent(empty)) as above,
                ):
                    above.remove_folder(basename(empty))
