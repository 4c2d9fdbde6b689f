"""One workspace: its snapshots, and its ignored files as they are now."""

import contextlib
import functools
import itertools
import logging
import os
import re
import stat
import threading
import time
import weakref
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from shadowd.entries import Digest, Entry
from shadowd.errors import Code, ShadowError
from shadowd.paths import ROOT, RelPath, ancestors, folders_above, is_git_name, parent
from shadowd.settings import Limits
from shadowd.store.store import Store
from shadowd.system import PRIVATE, at
from shadowd.workspace.change_feed import ChangeFeed, can_watch, signatures
from shadowd.workspace.files import Signature, capture, require_workspace, status_of
from shadowd.workspace.git import Git, GitFailed
from shadowd.workspace.hidden import Hidden, read_patterns
from shadowd.workspace.inotify import Notice
from shadowd.workspace.listing import Lister
from shadowd.workspace.repository import Repository
from shadowd.workspace.scanner import Progress, Scanner, no_progress, same_status
from shadowd.workspace.sparse import Sparse
from shadowd.workspace.spelling import Spelling, folds_names
from shadowd.workspace.surroundings import Surroundings, folders_of

log = logging.getLogger(__name__)

_SWEEP = 300.0  # bounds what no event tells of, such as a file that stays mapped for writing
_MAX_NEW = 200
_MAX_WARNINGS = 20
_GLOB = re.compile(r"[*?[\\]")


def _has_second_name(file: Path) -> bool:
    try:
        status = file.lstat()
    except OSError:
        return False
    return status.st_nlink > 1 and not stat.S_ISDIR(status.st_mode)


class Follower:
    """Gathers the files whose status changes from now on. Read it under the workspace's lock."""

    def __init__(self) -> None:
        self.paths: set[RelPath] = set()


@dataclass(frozen=True, slots=True)
class Snapshot:
    tree: Digest
    branch: str
    commit: str
    warnings: tuple[str, ...]


class Workspace:
    def __init__(self, root: Path, store: Store, git: Git, limits: Limits) -> None:
        self.root = root
        self.limits = limits
        self.lock = threading.RLock()
        """Held while scanning and while promoting, so that no snapshot sees half a promotion."""
        self._store = store
        self.git = git
        self._lister = Lister(root, git, limits)
        self._scanner = Scanner(root, store, limits)
        self._sparse = Sparse(root, store, git)
        self._damage = store.damage
        self._warnings: tuple[str, ...] = ()
        self._scanned_at = 0.0
        self._feed: ChangeFeed | None = None
        """Posted at the second snapshot, so that a workspace used once costs no watches."""
        self._watchable = True
        self._has_listed = False
        self._awaiting: list[RelPath] = []
        """The folders in which a tracked file is missing. Ignored or not, it may come back."""
        self._watched: list[Repository] = []
        self._index_state: list[object] = []
        self._index_effect: object = None
        self._swept_at = 0.0
        self._unannounced: set[Notice] = set()
        self._checkout: tuple[object, tuple[str, str]] = None, ("", "")
        self._followers: weakref.WeakSet[Follower] = weakref.WeakSet()
        self._surroundings = Surroundings({})
        self._changed_folders: set[RelPath] | None = None
        """The folders in which the surroundings may have changed; None is all."""
        self._hidden = Hidden(root, store.trees, ())
        self._all_read = store.cache_of(root).with_suffix(".all-read")
        """It exists if the last snapshot had all files and no inner repository, which may be
        sparse. That spares the first lint after a restart a scan."""

    @property
    def busy(self) -> bool:
        if free := self.lock.acquire(blocking=False):
            self.lock.release()
        return not free

    @functools.cached_property
    def folds_names(self) -> bool:
        return os.path.isdir(self.root) and folds_names(self.root)

    def trees_in_use(self) -> list[Digest]:
        return [self._scanner.tree, self._sparse.tree]

    def snapshot(self, progress: Progress = no_progress) -> Snapshot:
        with self.lock:
            folder = require_workspace(self.root)
            if self._damage != (damage := self._store.damage):  # reading every file again mends it
                self._damage, self._feed = damage, None
                self._scanner = Scanner(self.root, self._store, self.limits)
            feed, self._feed = self._feed, None  # an error would lose what was drained
            notices = feed.changes() if feed else None
            feed = None if notices is None else feed
            swept, self._unannounced = self._unannounced, set()
            if not feed or notices is None or not self._catch_up(notices | swept, feed):
                feed = feed or (self._start_feed() if self._scanned_at else None)
                self._index_state = self._indexes()
                self._index_effect = feed and self._effect_of_the_index(feed)
                self._scan(progress)
                whole = feed and feed.folders >= self._folders()
                feed = feed if whole and self._watched == self.repositories() else None
            for follower in self._followers:
                follower.paths |= self._scanner.changed
            if not os.path.samestat(folder, require_workspace(self.root)):  # or it lacks files
                message = f"The workspace {self.root} was replaced while it was read."
                raise ShadowError(Code.WORKSPACE_GONE, message, "Try again.")
            self._note_what_was_read()
            self._feed = feed
            return Snapshot(self._scanner.tree, *self.checkout(), self._all_warnings())

    def _note_what_was_read(self) -> None:
        if self._scanner.left_out or self._scanner.unreadable or self._lister.nested:
            self._all_read.unlink(missing_ok=True)
        elif not self._all_read.exists():
            with contextlib.suppress(OSError):
                self._all_read.parent.mkdir(PRIVATE, exist_ok=True)
                self._all_read.touch()

    def sweep(self) -> None:
        """Now and then looks for changes that had no event, for the next snapshot to read."""
        if not self._feed or time.monotonic() - max(self._scanned_at, self._swept_at) < _SWEEP:
            return
        self._swept_at, known = time.monotonic(), self._scanner.seen.copy()
        with contextlib.suppress(OSError):
            changed = known.keys() - same_status(self.root, known, known)
            with self.lock:
                self._unannounced |= {Notice(path, False) for path in changed}

    def _all_warnings(self) -> tuple[str, ...]:
        beyond = itertools.islice(self._scanner.left_out.items(), _MAX_WARNINGS)
        return (*self._warnings, *(f"{path[:300]} was left out: {why}." for path, why in beyond))

    def _catch_up(self, notices: set[Notice], feed: ChangeFeed) -> bool:
        """Reads only the files that events name. False where a full scan is called for."""
        scanner = self._scanner
        files = {notice.path for notice in notices if not notice.is_folder}
        new = {p for p in files if p not in scanner.seen and os.path.lexists(self.root / p)}
        if self._warnings or len(new) > _MAX_NEW or not self._index_lists_the_same(feed):
            return False
        # A new second name makes the first changeable too, and no event says which that is.
        if any(path not in scanner.linked and _has_second_name(self.root / path) for path in files):
            return False
        wanted = {path for path in files if path in scanner.seen or path in scanner.left_out}
        try:
            wanted |= new - self._lister.which_ignored(new, strict=True)
        except GitFailed:
            return False
        if any(_GLOB.search(path) for path in new):  # git matches those against its index
            return False
        wanted |= scanner.linked - scanner.unchanged(scanner.linked)
        self._warnings = tuple(scanner.update(wanted, set())[1])
        if self._changed_folders is not None:
            self._changed_folders |= {up for path, _ in notices for up in (ROOT, *ancestors(path))}
        return True

    def _scan(self, progress: Progress) -> None:
        listing = self._lister.start()
        try:
            unchanged = self._scanner.unchanged()  # while git lists
        finally:
            found = listing()
        paths, nested = set(found.paths), []
        waiting = self._repositories(paths, unchanged)
        while waiting:
            nested.append(waiting.pop())
            inner = self._lister.start(nested[-1])()
            fresh = set(inner.paths) - {nested[-1]}
            paths |= fresh
            found.warnings += inner.warnings
            waiting += self._repositories(fresh, unchanged)
        if self.folds_names and self._lister.in_git():
            paths = set(map(Spelling(self.root).as_on_disk, paths))
        _, warnings = self._scanner.scan(paths.difference(nested), unchanged, progress)
        absent = paths.difference(nested, self._scanner.seen)
        self._awaiting = self._scanner.folders_among(folders_above(absent))
        self._scanned_at = time.monotonic()
        self._lister.nested, self._changed_folders = nested, None
        self._warnings = (*found.warnings, *warnings)

    def _folders(self) -> set[RelPath]:
        return {*folders_of(self._store.trees, self._scanner.tree), *self._awaiting}

    def _indexes(self) -> list[object]:
        return [*signatures(repository.own / "index" for repository in self._watched)]

    def _index_lists_the_same(self, feed: ChangeFeed) -> bool:
        was, self._index_state = self._index_state, self._indexes()
        if was == self._index_state:
            return True
        is_own = was[1:] == self._index_state[1:] and not self.folds_names
        effect = self._index_effect
        return is_own and effect is not None and effect == self._effect_of_the_index(feed)

    def _effect_of_the_index(self, feed: ChangeFeed) -> object:
        try:
            inner = feed.repositories - {ROOT}
            return self.git.exceptions(self.root, inner) if self._lister.in_git() else None
        except GitFailed:
            return None

    def _start_feed(self) -> ChangeFeed | None:
        if not self._watchable or not can_watch(self.root):
            return None
        self._watched = self.repositories()
        rules = [up / name for up in self.root.parents for name in (".git", ".gitignore")]
        for repository in self._watched:
            rules += (*repository.exclude_files(self.git), *repository.config_files(self.git))
        try:
            return ChangeFeed(self.root, self._lister, self._folders(), rules)
        except OSError as error:
            log.info("%r is scanned at every open: %s", str(self.root), error)
            self._watchable = False
            return None

    def stop_watching(self) -> None:
        self._feed = None

    def follow(self) -> Follower:
        with self.lock:
            self._followers.add(follower := Follower())
            return follower

    def status(self, path: RelPath) -> Signature | None:
        """Of a file of the last snapshot."""
        return self._scanner.seen.get(path)

    def surroundings(self) -> Surroundings:
        """Those of the last snapshot."""
        with self.lock:
            self._surroundings = self._surroundings.updated(
                self.root, self._store.trees, self._scanner.tree, self._changed_folders
            )
            self._changed_folders = set()
            return self._surroundings

    def hidden(self) -> Hidden:
        if (patterns := read_patterns(self.root)) != self._hidden.patterns:
            self._hidden = Hidden(self.root, self._store.trees, patterns, self.folds_names)
        return self._hidden

    def repositories(self) -> list[Repository]:
        """Its own first, then those that the last snapshot found inside it."""
        return self._checkouts(own=self._lister.in_git())

    def _checkouts(self, *, own: bool = True) -> list[Repository]:
        """Without asking git whether the outer one ignores the workspace."""
        inner = (Repository.at(self.root / folder) for folder in self._lister.nested or ())
        return list(filter(None, (Repository.around(self.root) if own else None, *inner)))

    def sparse_paths(self) -> Collection[RelPath]:
        return self._sparse.paths(self._checkouts())

    def committed(self, since: float) -> dict[RelPath, set[str]]:
        """The ids of the versions of each file that some branch has been given since a time."""
        found: dict[RelPath, set[str]] = defaultdict(set)
        words = ["log", "--branches", f"--since={int(since)} +0000", "--format=", "--relative"]
        with contextlib.suppress(GitFailed):
            fields = self.git.run(
                self.root, *words, "--raw", "-z", "--no-abbrev", "--no-renames"
            ).split("\0")
            for facts, name in zip(fields[::2], fields[1::2], strict=False):
                found[RelPath(name)].add(facts.split()[3])
        return found

    def refuse_sparse(self, paths: Iterable[RelPath]) -> None:
        """A new file must not take the place of one that the user cannot see."""
        if not (absent := self.sparse_paths()):
            return
        folders = folders_above(absent)
        for path in paths:
            taken = next((p for p in (path, *ancestors(path)) if p in absent), None)
            if taken or path in folders:
                message = f"git already tracks {taken or path}, outside the sparse checkout."
                folder = parent(taken) if taken else path
                hint = f"`git sparse-checkout add {folder}` brings it in; then `sync` the shadow."
                raise ShadowError(Code.FILE_EXISTS, message, hint)

    def unseen(self) -> tuple[Digest, dict[RelPath, str]]:
        """The project's files that no snapshot holds: a tree of some, and the others with why."""
        if not self._scanned_at and not self._all_read.exists():
            self.snapshot()
        tree, unread = self._sparse.read(self._checkouts())
        others = self._scanner.left_out | self._scanner.unreadable
        return tree, dict.fromkeys(unread, "it is outside the sparse checkout") | others

    def _repositories(self, paths: set[RelPath], unchanged: set[RelPath]) -> list[RelPath]:
        """The submodules and nested repositories in a listing, which git names but does not enter.

        A tracked file that has become a folder is none: git has listed what is in it.
        """
        folders = self._scanner.folders_among(paths - unchanged)
        entered = folders_above(paths) if folders else set()
        return [f for f in folders if f not in entered and not any(map(is_git_name, f.split("/")))]

    def checkout(self) -> tuple[str, str]:
        """As `Git.checkout`; both are empty outside git."""
        if not self._lister.in_git():
            return "", ""
        repository = Repository.around(self.root)
        state, (known, answer) = repository and repository.head_state(), self._checkout
        if state is None or state != known:  # starting git is a third of a warm open
            try:
                answer = self.git.checkout(self.root)
            except GitFailed:
                return "", ""
            if repository and repository.head_state() == state:
                self._checkout = state, answer
        return answer

    def not_ignored(self, paths: Sequence[RelPath]) -> list[RelPath]:
        ignored = self._lister.which_ignored(paths)
        return [path for path in paths if path not in ignored]

    def ignored(self) -> list[RelPath]:
        """The ignored files, and the outermost folders that are wholly ignored."""
        is_repeated, self._has_listed = self._has_listed, True
        if self._feed or (is_repeated and self._watchable and can_watch(self.root)):
            with self.lock:
                self.snapshot()
                unseen = self._scanner.left_out.keys() | self._scanner.unreadable.keys()
                return list(self.surroundings().paths.keys() - unseen)
        folders = (ROOT, *(self._lister.nested or ()))
        return [path for folder in folders for path in self._lister.ignored(folder)]

    def ignored_file(self, path: RelPath) -> Entry | None:
        """Stores the file at a path, if it is ignored or too large for snapshots."""
        if not os.path.lexists(at(self.root, path)) or status_of(self.root, path) is None:
            return None
        if self.folds_names and not Spelling(self.root).is_exact(path):
            return None
        if path not in self._scanner.left_out and not self._lister.which_ignored([path]):
            return None
        captured = capture(self.root, path, self._store.blobs)
        return captured[0] if captured else None
