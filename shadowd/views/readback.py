"""Finds what a command changed in a view."""

import contextlib
import os
import stat
from collections.abc import Callable
from dataclasses import dataclass, field

from shadowd.entries import Digest, Entry, Kind
from shadowd.errors import ShadowError
from shadowd.paths import ROOT, RelPath, basename, is_git_name, join, parent, parse_path
from shadowd.store.store import Store
from shadowd.store.trees import EMPTY_TREE
from shadowd.system import at, lstat, open_folder, read_link
from shadowd.views.layer import Layer
from shadowd.views.marks import is_opaque
from shadowd.views.rules import Rules
from shadowd.workspace.files import MAX_FILE_BYTES, capture_in, kind_of


@dataclass(slots=True)
class ReadBack:
    updates: dict[RelPath, Entry | None] = field(default_factory=dict)
    statuses: dict[RelPath, os.stat_result] = field(default_factory=dict)
    """Of what was read, changed or not, and of the whiteouts that count as deletions."""
    folders: list[RelPath] = field(default_factory=list)
    """Those that were looked into."""
    ignored: list[RelPath] = field(default_factory=list)
    """The outermost ignored folders and files."""
    warnings: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Reader:
    layer: Layer
    store: Store
    tree: Digest
    """What the view showed."""
    rules: Rules
    whole: bool
    """Whether a file that is not in the layer is gone. An overlay marks that with a whiteout."""
    untouched: Callable[[RelPath, os.stat_result], bool] = lambda *_: False
    restore_link: Callable[[RelPath, str], str] = lambda _, target: target
    _found: ReadBack = field(default_factory=ReadBack)

    def read(self) -> ReadBack:
        os.chmod(self.layer.folder, stat.S_IRWXU | self.layer.folder.stat().st_mode)
        self._folder(ROOT, self.tree, whole=self.whole, ignored=False)
        return self._found

    def _folder(self, folder: RelPath, tree: Digest, *, whole: bool, ignored: bool) -> None:
        listing, real = self.store.trees.listing(tree), at(self.layer.folder, folder)
        self._found.folders.append(folder)
        names, whole = os.listdir(real), whole or is_opaque(real)
        for name in listing.keys() - names if whole else ():
            self._delete(join(folder, name), listing[name])
        for name in names:
            # A command that is still running may remove or replace it meanwhile.
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                self._entry(join(folder, name), listing.get(name), whole=whole, ignored=ignored)

    def _entry(self, path: RelPath, old: Entry | None, *, whole: bool, ignored: bool) -> None:
        status = lstat(at(self.layer.folder, path))
        if self.untouched(path, status):
            return
        kind = kind_of(status)
        if old and (not kind or (old.kind is Kind.FOLDER) != (kind is Kind.FOLDER)):
            self._delete(path, old)
            self._found.statuses |= {} if kind else {path: status}
            old = None
        if kind is Kind.FOLDER:
            tool = None if old else self.layer.folder
            skipped = ignored or self.rules.ignores(path, is_folder=True, view=tool)
            if old or (not skipped and self._can_be_kept(path)):
                self.layer.is_folder(path)  # opens it up, if the command locked it
                self._folder(path, old.digest if old else EMPTY_TREE, whole=whole, ignored=skipped)
            elif skipped:
                self._found.ignored.append(path)
        elif kind and not old and (ignored or self.rules.ignores(path, is_folder=False)):
            self._found.ignored.append(path)
        elif kind and (old or self._can_be_kept(path)):
            self._file(path, old, status)

    def _can_be_kept(self, path: RelPath) -> bool:
        if is_git_name(basename(path)):
            return False
        try:
            parse_path(path)
        except ShadowError as error:
            self._found.warnings.append(f"{error.message} It was not kept.")
            return False
        return True

    def _file(self, path: RelPath, old: Entry | None, status: os.stat_result) -> None:
        if status.st_size > MAX_FILE_BYTES:
            self._found.warnings.append(f"{path} has over 2 GB, and was not kept.")
            return
        real = at(self.layer.folder, path)
        if stat.S_ISLNK(status.st_mode):
            target = os.fsencode(self.restore_link(path, read_link(real)))
            entry = Entry(Kind.SYMLINK, self.store.blobs.put(target))
        else:
            if not status.st_mode & stat.S_IRUSR:
                os.chmod(real, status.st_mode | stat.S_IRUSR)
            with open_folder(self.layer.folder, parent(path)) as folder:
                captured = capture_in(folder, basename(path), self.store.blobs)
            if not captured:
                return
            entry, status = captured
        self._found.statuses[path] = status
        if entry != old:
            self._found.updates[path] = entry

    def _delete(self, path: RelPath, entry: Entry) -> None:
        self._found.updates |= {inner: None for inner, _ in self.store.trees.files_of(entry, path)}
