"""Writes into a folder that commands have had their hands on, following no link.

Nothing may run in the folder meanwhile. Make a new `Layer` for each round of changes, as it
remembers which folders it has found to be real.
"""

import contextlib
import os
import shutil
import stat
from pathlib import Path
from typing import BinaryIO, NamedTuple

from shadowd import system
from shadowd.entries import Entry, Kind
from shadowd.paths import ROOT, RelPath, ancestors, basename, join, parent
from shadowd.store.blobs import Blobs
from shadowd.views import marks
from shadowd.workspace.surroundings import BYTECODE

_WORTH_CLONING = 1 << 16


class Stamp(NamedTuple):
    """What a file has besides its bytes."""

    mtime: int
    mode: int | None = None


class Layer:
    def __init__(self, folder: Path, blobs: Blobs) -> None:
        self.folder = folder
        self._blobs = blobs
        self._real = {ROOT}

    def _at(self, path: RelPath) -> str:
        return system.at(self.folder, path)

    def status(self, path: RelPath) -> os.stat_result | None:
        try:
            return system.lstat(self._at(path)) if self.is_folder(parent(path)) else None
        except FileNotFoundError:
            return None

    def is_folder(self, path: RelPath) -> bool:
        if path not in self._real:
            if not (status := self.status(path)) or not stat.S_ISDIR(status.st_mode):
                return False
            if status.st_mode & stat.S_IRWXU != stat.S_IRWXU:
                os.chmod(self._at(path), status.st_mode | stat.S_IRWXU)
            self._real.add(path)
        return True

    def is_blocked(self, path: RelPath) -> bool:
        """Whether something other than a folder stands above a path."""
        return any(not self.is_folder(up) and self.status(up) for up in ancestors(path))

    def make_folder(self, path: RelPath) -> None:
        if not self.is_folder(path):
            os.mkdir(self._clear(path))
            self._real.add(path)

    def _clear(self, path: RelPath) -> str:
        self.make_folder(parent(path))
        self.remove(path)
        return self._at(path)

    def remove(self, path: RelPath) -> None:
        if not (status := self.status(path)):
            return
        if stat.S_ISDIR(status.st_mode):
            self._real = {ROOT}
            system.remove_tree(Path(self._at(path)))
        else:
            system.remove(self._at(path))

    def prune(self, folder: RelPath) -> None:
        """Removes a folder that holds only bytecode, and so on up: it would still import."""
        while folder and (self.is_folder(folder) or not self.status(folder)):
            if self.is_folder(folder) and set(os.listdir(self._at(folder))) - {BYTECODE}:
                return
            self.remove(folder)
            folder = parent(folder)

    def write(self, path: RelPath, entry: Entry, stamp: Stamp) -> None:
        if entry.kind is Kind.SYMLINK:
            self.link(path, os.fsdecode(self._blobs.read(entry.digest)))
            return
        default = 0o755 if entry.kind is Kind.EXECUTABLE else 0o644
        fits = stamp.mode is not None and stamp.mode & stat.S_IXUSR == default & stat.S_IXUSR
        with open(self._clear(path), "xb") as file:
            large = self._blobs.size(entry.digest) > _WORTH_CLONING
            if not (large and system.clone(self._blobs.file(entry.digest), file)):
                file.writelines(self._blobs.chunks(entry.digest))
            _finish(file, Stamp(stamp.mtime, stamp.mode if fits else default))

    def put(self, path: RelPath, data: bytes, stamp: Stamp) -> None:
        with open(self._clear(path), "xb") as file:
            file.write(data)
            _finish(file, stamp)

    def copy(self, path: RelPath, source: Path, status: os.stat_result) -> None:
        with (
            open(system.at(source.parent, source.name), "rb") as original,
            open(self._clear(path), "xb") as file,
        ):
            if not (status.st_size > _WORTH_CLONING and system.clone(source, file)):
                shutil.copyfileobj(original, file)
            _finish(file, Stamp(status.st_mtime_ns, status.st_mode))

    def link(self, path: RelPath, target: str | Path) -> None:
        system.link(self._clear(path), target)

    def white_out(self, path: RelPath) -> None:
        marks.white_out(self._clear(path))

    def set_opaque(self, folder: RelPath, opaque: bool) -> None:
        if self.is_folder(folder):
            marks.set_opaque(self._at(folder), opaque)

    def drop_bytecode(self, path: RelPath) -> None:
        if self.is_folder(join(parent(path), BYTECODE)):
            for cached in bytecode_of(self.folder, path):
                self.remove(cached)


def bytecode_of(root: Path, path: RelPath) -> list[RelPath]:
    """Python trusts these by size and whole seconds, and would miss a quick edit."""
    if not path.endswith(".py"):
        return []
    folder, start = join(parent(path), BYTECODE), basename(path).removesuffix("py")
    with contextlib.suppress(OSError):
        return [join(folder, name) for name in os.listdir(root / folder) if name.startswith(start)]
    return []


def _finish(file: BinaryIO, stamp: Stamp) -> None:
    system.stamp(file, (stamp.mode or 0o644) & 0o777, stamp.mtime)
