"""Work in a folder, following no link.

Python reaches no file by its folder's handle here. So each folder on the way is checked, and held
open so that it cannot be swapped for a link.
"""

import contextlib
import errno
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

assert sys.platform == "win32"

import win32con
import win32file

from shadowd.system.windows import files
from shadowd.system.windows.handles import open_to_read, os_errors, patiently
from shadowd.system.windows.names import at
from shadowd.system.windows.security import copy_access

_KEPT = stat.FILE_ATTRIBUTE_HIDDEN | stat.FILE_ATTRIBUTE_SYSTEM
_LIST, _THE_LINK_ITSELF = 1, 0x00200000


class OpenFolder:
    is_locked = False

    def __init__(self, path: str) -> None:
        self._path = path

    @contextlib.contextmanager
    def _at(self, name: str) -> Iterator[str]:
        with os_errors(name):
            yield at(self._path, name)

    def names(self) -> list[str]:
        return os.listdir(self._path)

    def status(self, name: str) -> os.stat_result:
        with self._at(name) as path:
            return files.lstat(path)

    def open(self, name: str) -> int:
        with self._at(name) as path:
            return patiently(lambda: open_to_read(path))

    def read_link(self, name: str) -> str:
        with self._at(name) as path:
            return files.read_link(path)

    def create(
        self, name: str, chunks: Iterable[bytes], mode: int, *, exact: bool, replaces: str = ""
    ) -> None:
        with open(path := at(self._path, name), "xb") as file:
            if replaces:  # first, as the list may keep others from reading it
                with contextlib.suppress(OSError), self._at(replaces) as old:
                    copy_access(old, path)
                    if kept := os.lstat(old).st_file_attributes & _KEPT:
                        win32file.SetFileAttributesW(path, kept)
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        if not mode & stat.S_IWRITE:
            os.chmod(path, mode)

    def make_link(self, name: str, target: str) -> None:
        if not files.true_link(at(self._path, name), target):
            raise OSError(errno.EPERM, "it is a symlink, which takes Developer Mode to make", name)

    def make_folder(self, name: str, mode: int | None = None) -> None:
        with self._at(name) as path:
            os.mkdir(path)

    def remove_folder(self, name: str) -> None:
        with self._at(name) as path:
            if stat.S_ISLNK(files.lstat(path).st_mode):  # rmdir would take a junction
                raise NotADirectoryError(errno.ENOTDIR, "Not a directory")
            patiently(lambda: os.rmdir(path))

    def remove(self, name: str) -> None:
        with self._at(name) as path:
            files.remove(path)

    def rename(self, name: str, to: "OpenFolder", new_name: str) -> None:
        with self._at(name) as path:
            files.replace(path, at(to._path, new_name))

    def rename_if_free(self, name: str, to: "OpenFolder", new_name: str) -> None:
        with self._at(name) as path:
            patiently(lambda: os.rename(path, at(to._path, new_name)))

    def exchange(self, temporary: str, name: str) -> bool:
        return False

    def writers_are_done(self, name: str) -> bool:
        try:
            os.close(patiently(lambda: open_to_read(at(self._path, name), beside_writers=False)))
        except OSError as error:
            return error.errno != errno.EBUSY
        return True

    def flush(self) -> None:
        pass

    def unlock_within(self, stack: contextlib.ExitStack) -> None:
        pass


@contextlib.contextmanager
def open_folder(
    root: Path | OpenFolder, path: str, *, create: bool = False
) -> Iterator[OpenFolder]:
    here = root._path if isinstance(root, OpenFolder) else at(root, "")
    with contextlib.ExitStack() as held:
        held.callback(_hold(here).Close)
        for name in path.split("/") if path else ():
            here = at(here, name)
            if create:
                with contextlib.suppress(FileExistsError):
                    os.mkdir(here)
            held.callback(_hold(here).Close)
            if not stat.S_ISDIR(files.lstat(here).st_mode):
                raise NotADirectoryError(errno.ENOTDIR, "Not a directory", name)
        yield OpenFolder(here)


def _hold(path: str) -> Any:
    share = win32con.FILE_SHARE_READ | win32con.FILE_SHARE_WRITE
    flags = win32con.FILE_FLAG_BACKUP_SEMANTICS | _THE_LINK_ITSELF
    with os_errors(path):
        return win32file.CreateFile(path, _LIST, share, None, win32con.OPEN_EXISTING, flags, None)
