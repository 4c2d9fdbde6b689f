"""The workspace as one plan sees it: each path is read once."""

import functools
import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from shadowd.entries import Kind
from shadowd.errors import Code, ShadowError, from_os_error
from shadowd.paths import ROOT, RelPath, ancestors, join
from shadowd.store.blobs import Blobs
from shadowd.store.plans import Folder, Version
from shadowd.system import at, creation_mode, open_folder
from shadowd.workspace.files import capture, kind_of, status_of
from shadowd.workspace.spelling import Spelling


class Survey:
    def __init__(self, root: Path, blobs: Blobs, umask: int | None, *, folding: bool) -> None:
        self.spelling = Spelling(root) if folding else None
        self.status = functools.cache(self._status)
        self.version = functools.cache(self._version)
        self._root = root
        self._blobs = blobs
        self._umask = umask

    def _status(self, path: RelPath) -> os.stat_result | None:
        return None if self.spelling and self.spelling.twin(path) else status_of(self._root, path)

    def _version(self, path: RelPath) -> Version | None:
        try:
            captured = capture(self._root, path, self._blobs) if self.status(path) else None
            if captured and not self._blobs.is_sound(captured[0].digest):  # undo will need it
                captured = capture(self._root, path, self._blobs)
        except OSError as error:
            raise from_os_error(error, f"merge {self._root / path}") from error
        return Version(captured[0], stat.S_IMODE(captured[1].st_mode)) if captured else None

    def is_folder(self, path: RelPath) -> bool:
        status = self.status(path)
        return status is not None and kind_of(status) is Kind.FOLDER

    def folder(self, path: RelPath) -> Folder:
        status = self.status(path)
        return Folder(path, stat.S_IMODE(status.st_mode) if status else None)

    def new_mode(self, path: RelPath, kind: Kind) -> int | None:
        """The permissions that something new would get if the client made it."""
        if kind is Kind.SYMLINK:
            return None
        folder = at(self._root, self._nearest_folder(path))
        return creation_mode(folder, 0o666 if kind is Kind.FILE else 0o777, self._umask)

    def _nearest_folder(self, path: RelPath) -> RelPath:
        return next(filter(self.is_folder, ancestors(path)), ROOT)

    def hard_linked(self, paths: Iterable[RelPath]) -> list[RelPath]:
        statuses = ((path, self.status(path)) for path in paths)
        return [p for p, s in statuses if s and stat.S_ISREG(s.st_mode) and s.st_nlink > 1]

    def require_writable(self, paths: Iterable[RelPath]) -> None:
        """Refuses early, so that a dry run tells of it too."""
        for folder in set(map(self._nearest_folder, paths)):
            if not os.access(at(self._root, folder), os.W_OK):
                message = f"The folder {self._root / folder} is read-only, so nothing was changed."
                raise ShadowError(Code.IO_ERROR, message, "Make it writable, then try again.")

    def below(self, folder: RelPath) -> Iterator[RelPath]:
        """Everything in a folder, at any depth."""
        with open_folder(self._root, folder) as opened:
            inside = [join(folder, name) for name in opened.names()]
        for path in inside:
            yield path
            if self.is_folder(path):
                yield from self.below(path)
