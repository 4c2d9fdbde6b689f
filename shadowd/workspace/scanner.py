"""Keeps a tree in step with a set of real files, reading only those whose status changed."""

import errno
import os
import stat
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path

from shadowd.entries import Digest, Entry
from shadowd.errors import from_os_error
from shadowd.paths import RelPath, basename, is_git_name, is_too_long, parent
from shadowd.settings import Limits
from shadowd.store.store import Store
from shadowd.store.trees import EMPTY_TREE
from shadowd.system import at, lstat, open_folder
from shadowd.workspace.files import Signature, capture_in, signature
from shadowd.workspace.limits import left_out, require_few

Progress = Callable[[str, int, int], None]
"""Takes what is being done, how much of it is done and how much there is (0 if unknown)."""

_SECOND = 10**9
_OUR_FAULT = (errno.EMFILE, errno.ENFILE, errno.ENOMEM)


def no_progress(activity: str, done: int, total: int) -> None:
    pass


def _settled(status: os.stat_result, read_after: int) -> bool:
    """Whether a later write must change the times. Within one clock tick it need not."""
    changed = max(status.st_ctime_ns, min(status.st_mtime_ns, read_after))
    tick = 2 * _SECOND if status.st_ctime_ns % _SECOND == 0 else _SECOND // 20
    return changed + tick < read_after


def same_status(
    root: Path, paths: Iterable[RelPath], known: Mapping[RelPath, Signature]
) -> set[RelPath]:
    same = set()
    with open_folder(root, RelPath("")) as folder:
        for path in paths:
            try:
                if signature(folder.status(path)) == known[path]:
                    same.add(path)
            except OSError:
                continue
    return same


class Scanner:
    """Not for two threads at once. Its memory is a cache: a new one reads every file again."""

    def __init__(self, root: Path, store: Store, limits: Limits) -> None:
        self._limits = limits
        self._bytes = 0
        self._root = root
        self._store = store
        self._unsettled: set[RelPath] = set()
        """Those whose status cannot vouch for them yet."""
        self.seen: dict[RelPath, Signature] = {}
        """The files in `tree`."""
        self.linked: set[RelPath] = set()
        """Those with a second name, through which they can change without an event here."""
        self.changed: set[RelPath] = set()
        """Those whose status the last scan found changed."""
        self.left_out: dict[RelPath, str] = {}
        """The files that are beyond a limit, each with why."""
        self.unreadable: dict[RelPath, str] = {}
        self.tree = EMPTY_TREE

    def unchanged(self, among: Collection[RelPath] | None = None) -> set[RelPath]:
        """The files of the last scan that need not be read again."""
        paths = self.seen if among is None else among
        return same_status(self._root, paths, self.seen) - self._unsettled

    def folders_among(self, paths: Collection[RelPath]) -> list[RelPath]:
        folders = []
        for path in paths:
            try:
                if stat.S_ISDIR(lstat(at(self._root, path)).st_mode):
                    folders.append(path)
            except OSError:
                continue
        return folders

    def scan(
        self, paths: set[RelPath], unchanged: set[RelPath], progress: Progress = no_progress
    ) -> tuple[Digest, list[str]]:
        """The tree of those paths that are files or links, and a warning for each unreadable."""
        wanted = paths - unchanged
        # New paths may include a link that has taken a folder's place, and hides what lay in it.
        if links := tuple(f"{p}/" for p in wanted - self.seen.keys() if self._was_folder(p)):
            wanted |= {path for path in paths if path.startswith(links)}
        return self.update(wanted, (self.seen.keys() | self.left_out.keys()) - paths, progress)

    def update(
        self, wanted: set[RelPath], dropped: set[RelPath], progress: Progress = no_progress
    ) -> tuple[Digest, list[str]]:
        """Reads some paths again and drops others. The rest stay as they were."""
        started = time.time_ns()
        by_folder: dict[RelPath, list[RelPath]] = defaultdict(list)
        touched = dropped | wanted
        kept = self._bytes - sum(self.seen[path][2] for path in touched if path in self.seen)
        require_few(
            self._root,
            len(self.seen) - sum(p in self.seen for p in touched) + len(wanted),
            self._limits,
        )
        beyond = left_out(self._root, wanted, kept, self._limits)
        for path in wanted - beyond.keys():
            if not any(map(is_git_name, path.split("/"))):
                by_folder[parent(path)].append(path)

        updates: dict[RelPath, Entry | None] = dict.fromkeys(
            path for path in touched if path in self.seen or not is_too_long(path)
        )
        seen: dict[RelPath, Signature] = {}
        unsettled, linked = set(), set()
        warnings: list[str] = []
        unreadable: dict[RelPath, str] = {}
        for folder, members in by_folder.items():
            for path, entry, status in self._read(folder, members, warnings, unreadable):
                updates[path] = entry
                seen[path] = signature(status)
                unsettled |= set() if _settled(status, started) else {path}
                linked |= {path} if status.st_nlink > 1 else set()
            progress("Reading the workspace", len(seen), len(wanted))

        self.tree = self._store.trees.update(self.tree, updates)
        self.changed = {path for path in updates if self.seen.pop(path, None) != seen.get(path)}
        self.seen |= seen
        self._bytes = kept + sum(status[2] for status in seen.values())
        self.left_out = {p: why for p, why in self.left_out.items() if p not in touched} | beyond
        self.unreadable = unreadable  # after any, the next update is a whole scan
        for marked, now in ((self._unsettled, unsettled), (self.linked, linked)):
            marked.difference_update(updates)
            marked |= now
        return self.tree, warnings

    def _was_folder(self, path: RelPath) -> bool:
        return self._store.trees.find(self.tree, path) is not None

    def _read(
        self,
        folder: RelPath,
        paths: list[RelPath],
        warnings: list[str],
        unreadable: dict[RelPath, str],
    ) -> list[tuple[RelPath, Entry, os.stat_result]]:
        found = []
        try:
            with open_folder(self._root, folder) as opened:
                for path in paths:
                    try:
                        if captured := capture_in(opened, basename(path), self._store.blobs):
                            found.append((path, *captured))
                    except OSError as error:
                        if error.filename != basename(path) or error.errno in _OUR_FAULT:
                            raise from_os_error(error, f"store {path}") from error
                        warnings.append(f"{path} was left out: {error.strerror}.")
                        unreadable[path] = "it cannot be read"
        except (FileNotFoundError, NotADirectoryError):
            pass
        except PermissionError as error:
            warnings.append(f"{folder}/ was left out: {error.strerror}.")
            unreadable |= dict.fromkeys(paths, "its folder cannot be read")
        return found
