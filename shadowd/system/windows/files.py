"""Files by their whole path: in our own folders, or only to look at."""

import _winapi
import contextlib
import os
import shutil
import stat
import sys
from collections.abc import Collection
from pathlib import Path
from typing import BinaryIO

assert sys.platform == "win32"

from shadowd.system.windows.handles import os_errors, patiently
from shadowd.system.windows.names import literal, ordinary
from shadowd.system.windows.security import close_to_others

HAS_RUN_BITS = False
PRIVATE = 0o777  # it inherits; 0o700 would give what an elevated daemon makes to administrators

_LINK_TAGS = (stat.IO_REPARSE_TAG_SYMLINK, stat.IO_REPARSE_TAG_MOUNT_POINT)


def lstat(path: Path | str) -> os.stat_result:
    """Python takes a junction for a folder, a .bat for executable, and creation for change."""
    status = os.lstat(literal(path))
    mode = status.st_mode if stat.S_ISDIR(status.st_mode) else status.st_mode & ~0o111
    if status.st_reparse_tag in _LINK_TAGS:
        mode = stat.S_IFLNK | 0o777
    changed = max(status.st_ctime_ns, status.st_mtime_ns)
    times = {"st_mtime_ns": status.st_mtime_ns, "st_ctime_ns": changed}
    return os.stat_result((mode, *status[1:10]), times)


def read_link(path: Path | str) -> str:
    return ordinary(os.readlink(literal(path)))


def is_folder(item: os.DirEntry[str]) -> bool:
    status = item.stat(follow_symlinks=False)
    return stat.S_ISDIR(status.st_mode) and status.st_reparse_tag not in _LINK_TAGS


def true_link(path: str, target: str) -> bool:
    """A symlink takes a privilege. A junction does not, but leads only to a folder that exists."""
    real = os.path.join(os.path.dirname(ordinary(path)), target)
    to_folder = os.path.isdir(literal(real))
    with contextlib.suppress(OSError):
        os.symlink(target.replace("/", "\\"), path, target_is_directory=to_folder)
    if not os.path.lexists(path) and to_folder and os.path.isabs(target):
        try:
            _winapi.CreateJunction(target, path)
        except FileExistsError:
            raise
        except OSError:
            with contextlib.suppress(OSError):
                os.rmdir(path)
    return os.path.lexists(path)


def link(path: Path | str, target: Path | str) -> bool:
    path, real = literal(path), os.path.normpath(Path(ordinary(str(path))).parent / target)
    if true_link(path, real):
        return True
    if os.path.isfile(source := literal(real)):
        shutil.copy2(source, path)
    elif os.path.isdir(source) and not Path(path).is_relative_to(source):
        shutil.copytree(source, path)
    else:  # as git writes a link that it cannot make
        Path(path).write_bytes(os.fsencode(target))
    return False


def remove(path: Path | str) -> None:
    def unlink() -> None:
        status = os.lstat(name := literal(path))
        if not status.st_mode & stat.S_IWRITE and not status.st_reparse_tag:
            os.chmod(name, stat.S_IWRITE)
        os.unlink(name)

    patiently(unlink)


def replace(source: str, target: str) -> None:
    patiently(lambda: os.replace(source, target))


def remove_tree(path: Path | str) -> None:
    """It enters no reparse point of any kind."""
    with contextlib.suppress(FileNotFoundError):
        if not stat.S_ISDIR(lstat(folder := literal(path)).st_mode):
            remove(folder)
            return
        for item in list(os.scandir(folder)):
            attributes = item.stat(follow_symlinks=False).st_file_attributes
            if not attributes & stat.FILE_ATTRIBUTE_DIRECTORY:
                remove(item.path)
            elif attributes & stat.FILE_ATTRIBUTE_REPARSE_POINT:
                os.rmdir(item.path)
            else:
                remove_tree(item.path)
        os.chmod(folder, stat.S_IWRITE)
        patiently(lambda: os.rmdir(folder), emptying=True)


def make_private(folder: Path) -> None:
    with os_errors(str(folder)):
        close_to_others(folder)


def creation_mode(folder: Path | str, mode: int, umask: int | None) -> int | None:
    return None


def stamp(file: BinaryIO, mode: int, mtime: int) -> None:
    file.close()
    os.utime(file.name, ns=(mtime, mtime))
    os.chmod(file.name, mode)


def clone(source: Path, target: BinaryIO) -> bool:
    return False


def wait_for_lock(descriptor: int) -> None:
    """They died with its job."""


def flush(paths: Collection[str]) -> None:
    """NTFS journals names by itself, and a folder cannot be flushed."""
    for path in filter(os.path.isfile, paths):
        with contextlib.suppress(FileNotFoundError), open(path, "r+b") as file:
            os.fsync(file.fileno())
