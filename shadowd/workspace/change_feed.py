"""Knows which files changed since the last scan, or that it cannot know."""

import os
from collections.abc import Iterable
from pathlib import Path

from shadowd.mounts import file_systems
from shadowd.paths import ROOT, RelPath, basename, is_git_name, is_too_long, join
from shadowd.workspace.files import Signature, signature
from shadowd.workspace.git import GitFailed
from shadowd.workspace.ignore import TOOL_FOLDERS, TOOL_MARKERS
from shadowd.workspace.inotify import EventsLost, Inotify, Notice
from shadowd.workspace.listing import Lister

# Others, such as NFS, FUSE and the shares of virtual machines, can change without an event.
_LOCAL = {"ext2", "ext3", "ext4", "xfs", "btrfs", "f2fs", "zfs", "bcachefs", "tmpfs", "overlay"}
_RULE_NAMES = {".gitignore", *TOOL_MARKERS}
_MAX_FOLDERS = 50_000  # the user's other programs need watches too


def can_watch(root: Path) -> bool:
    kinds = file_systems(root)
    return len(kinds) == 1 and kinds[0] in _LOCAL


class ChangeFeed:
    """Watches every folder that is not ignored. Raises OSError if it cannot."""

    def __init__(self, root: Path, lister: Lister, known: set[RelPath], rules: list[Path]) -> None:
        """`known` are folders that are not ignored, and `rules` files that decide what is."""
        self.folders: set[RelPath] = set()
        self.repositories: set[RelPath] = set()
        """The folders among them that hold a `.git`."""
        self._root = root
        self._lister = lister
        self._rules: list[Path] = []
        self._rule_states: list[Signature | bool] = []
        self._note_rules(rules)
        self._circumstances = self._look_around()
        self._inotify = Inotify(root)
        self._descend([ROOT], known, set())

    def _descend(self, waiting: list[RelPath], known: set[RelPath], seen: set[Notice]) -> None:
        """Adds the files that it finds to `seen`."""
        lister, root = self._lister, self._root
        while waiting:
            unknown: list[RelPath] = []
            while waiting:
                for inner in self._enter(waiting.pop(), seen):
                    (waiting if inner in known else unknown).append(inner)
            ignored = lister.which_ignored(unknown, strict=not known)
            waiting = list(set(unknown) - ignored)
            if ignored and not lister.in_git():
                marked = (root / path for path in ignored if basename(path) not in TOOL_FOLDERS)
                self._note_rules([folder / name for folder in marked for name in TOOL_MARKERS])

    def _note_rules(self, files: list[Path]) -> None:
        """Files that decide what is ignored, and may change without an event."""
        self._rules += files
        self._rule_states += signatures(files)

    def _enter(self, folder: RelPath, seen: set[Notice]) -> list[RelPath]:
        if len(self.folders) > _MAX_FOLDERS:
            raise OSError("there are too many folders to watch")
        self.folders.add(folder)
        try:
            self._inotify.watch(folder)
            with os.scandir(f"{self._root}/{folder}") as scan:
                items = list(scan)
        except (FileNotFoundError, NotADirectoryError):  # its parent has an event for that
            return []
        self._note_rules([Path(i) for i in items if i.name == ".gitignore" and i.is_symlink()])
        names = {item.name for item in items if item.is_dir(follow_symlinks=False)}
        seen.update(Notice(join(folder, i.name), False) for i in items if i.name not in names)
        if any(is_git_name(item.name) for item in items):
            self.repositories.add(folder)
        inner = (join(folder, name) for name in names if not is_git_name(name))
        return [path for path in inner if not is_too_long(path)]

    def _look_around(self) -> object:
        status = os.stat(self._root)
        return status.st_dev, status.st_ino, can_watch(self._root)

    def changes(self) -> set[Notice] | None:
        """None if this feed is of no more use, as when a folder has moved or rules have changed."""
        try:
            notices, repositories = self._inotify.drain(), len(self.repositories)
            self.folders -= self._inotify.ended
            folders = {notice.path for notice in notices if notice.is_folder}
            if ROOT not in self.folders or folders & self.folders:
                return None
            made = {folder for folder in folders if os.path.lexists(self._root / folder)}
            made -= self._lister.which_ignored(made, strict=True)
            self._descend(list(made), set(), notices)
        except (EventsLost, GitFailed, OSError):
            return None
        names = {basename(notice.path) for notice in notices}
        is_nested = len(self.repositories) > repositories or any(map(is_git_name, names))
        if is_nested or names & _RULE_NAMES:
            return None
        same_rules = signatures(self._rules) == self._rule_states
        return notices if same_rules and self._look_around() == self._circumstances else None


def signatures(files: Iterable[Path]) -> list[Signature | bool]:
    """Of a folder, only that it is there."""
    found: list[Signature | bool] = []
    for file in files:
        try:
            found.append(file.is_dir() or signature(file.stat()))
        except OSError:
            found.append(False)
    return found
