"""File system access that follows no link, and flushing to disk."""

import contextlib
import ctypes
import errno
import os
import shutil
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

from shadowd.paths import RelPath

_FOLDER = os.O_RDONLY | os.O_DIRECTORY


@contextlib.contextmanager
def open_folder(root: Path, path: RelPath, *, create: bool = False) -> Iterator[int]:
    """A descriptor of `root/path`. A file or link on the way raises NotADirectoryError."""
    descriptor = os.open(root, _FOLDER)
    try:
        for name in path.split("/") if path else ():
            if create:
                with contextlib.suppress(FileExistsError):
                    os.mkdir(name, dir_fd=descriptor)
            try:
                inner = os.open(name, _FOLDER | os.O_NOFOLLOW, dir_fd=descriptor)
            except OSError as error:
                if error.errno == errno.ELOOP:
                    raise NotADirectoryError(errno.ENOTDIR, "Not a directory", name) from None
                raise
            os.close(descriptor)
            descriptor = inner
        yield descriptor
    finally:
        os.close(descriptor)


def remove_tree(path: Path) -> None:
    """Deletes a folder of ours, if it exists, also where parts of it deny access."""
    try:
        shutil.rmtree(path)
    except FileNotFoundError:
        pass
    except PermissionError:
        os.chmod(path, stat.S_IRWXU)
        for folder, names, _ in os.walk(path):
            for name in names:
                if not os.path.islink(inner := os.path.join(folder, name)):
                    os.chmod(inner, stat.S_IRWXU)
        shutil.rmtree(path)


def flush(path: Path | str) -> None:
    """Makes a file's bytes, or a folder's names, survive a loss of power."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def flush_file_system(path: Path) -> None:
    """Flushes everything on the file system of `path`: far cheaper than thousands of fsyncs."""
    if sys.platform == "linux":
        with open_folder(path, RelPath("")) as descriptor:
            if ctypes.CDLL(None, use_errno=True).syncfs(descriptor) != 0:
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    else:
        os.sync()
