"""Files by their whole path: in our own folders, or only to look at."""

import contextlib
import ctypes
import fcntl
import os
import shutil
import stat
import sys
from collections.abc import Collection
from pathlib import Path
from typing import BinaryIO

assert sys.platform != "win32"

HAS_RUN_BITS = True
PRIVATE = 0o700
"""The mode for a new folder within a private one."""

_FICLONE = 0x40049409
_FEW = 64  # up to here, flushing each file is cheaper than flushing the file system

lstat = os.lstat
"""Whatever leads elsewhere is a link, and `st_ctime_ns` moves with every write."""


def read_link(path: Path | str) -> str:
    return os.readlink(path)


def is_folder(item: os.DirEntry[str]) -> bool:
    return item.is_dir(follow_symlinks=False)


def link(path: Path | str, target: Path | str) -> bool:
    """In a folder of ours. False if a copy had to stand in, which does not follow its original."""
    os.symlink(target, path)
    return True


def remove(path: Path | str) -> None:
    """A file or a link."""
    os.unlink(path)


def replace(source: str, target: str) -> None:
    os.replace(source, target)


def remove_tree(path: Path) -> None:
    """Deletes what is at a path of ours, if anything, also where parts of it deny access."""
    try:
        (shutil.rmtree if stat.S_ISDIR(os.lstat(path).st_mode) else os.unlink)(path)
    except FileNotFoundError:
        pass
    except PermissionError:
        os.chmod(path, stat.S_IRWXU)
        for folder, names, _ in os.walk(path):
            for name in names:
                if not os.path.islink(inner := os.path.join(folder, name)):
                    os.chmod(inner, stat.S_IRWXU)
        shutil.rmtree(path)


def make_private(folder: Path) -> None:
    """Closes it, and what is in it, to other users."""
    folder.chmod(0o700)


def creation_mode(folder: Path | str, mode: int, umask: int | None) -> int | None:
    """The mode of something new in a folder, under a umask. None leaves it to the system."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.getxattr(folder, "system.posix_acl_default")  # it takes the place of any umask
            return None
    return None if umask is None else mode & ~umask


def stamp(file: BinaryIO, mode: int, mtime: int) -> None:
    """Ends the writing of a file."""
    file.flush()
    os.fchmod(file.fileno(), mode)
    os.utime(file.fileno(), ns=(mtime, mtime))


def clone(source: Path, target: BinaryIO) -> bool:
    """Makes two files share their blocks, where the file system can."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError), open(source, "rb") as original:
            fcntl.ioctl(target, _FICLONE, original.fileno())
            return True
    return False


def wait_for_lock(descriptor: int) -> None:
    """Waits until the processes of an earlier daemon have let go of a file."""
    fcntl.flock(descriptor, fcntl.LOCK_EX)


def flush(paths: Collection[str]) -> None:
    """Makes the bytes and names of these, on one file system, survive a loss of power."""
    folders = {os.path.dirname(path) for path in paths}
    whole = sys.platform == "linux" and len(paths) > _FEW
    for path in [os.path.commonpath(list(folders))] if whole else (*paths, *folders):
        with contextlib.suppress(FileNotFoundError):
            descriptor = os.open(path, os.O_RDONLY)
            try:
                if not whole:
                    os.fsync(descriptor)
                elif ctypes.CDLL(None, use_errno=True).syncfs(descriptor) != 0:
                    raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
            finally:
                os.close(descriptor)
