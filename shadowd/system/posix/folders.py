"""Work in a folder that the user or a command may change meanwhile, following no link."""

import contextlib
import errno
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from shadowd.system.posix import atomic

assert sys.platform != "win32"

_FOLDER = os.O_RDONLY | os.O_DIRECTORY


class OpenFolder:
    """An error's `filename` is the name that was given."""

    def __init__(self, descriptor: int) -> None:
        self._fd = descriptor

    def names(self) -> list[str]:
        return os.listdir(self._fd)

    def status(self, name: str) -> os.stat_result:
        return os.lstat(name, dir_fd=self._fd)

    def open(self, name: str) -> int:
        """For reading."""
        return os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=self._fd)

    def read_link(self, name: str) -> str:
        return os.readlink(name, dir_fd=self._fd)

    def create(
        self, name: str, chunks: Iterable[bytes], mode: int, *, exact: bool, replaces: str = ""
    ) -> None:
        """A new file, flushed. Unless `exact`, the umask applies to its mode.

        It gets the owner and the attributes of the file `replaces`, as far as we may set them.
        """
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        descriptor = os.open(name, flags, 0o600 if exact else mode, dir_fd=self._fd)
        with open(descriptor, "wb") as file:
            file.writelines(chunks)
            file.flush()
            if replaces:
                self._copy_attributes(replaces, descriptor)
            if exact:
                with contextlib.suppress(PermissionError):  # FAT has no permissions
                    os.fchmod(descriptor, mode)
            os.fsync(descriptor)

    def _copy_attributes(self, name: str, target: int) -> None:
        source = self.open(name)
        try:
            status = os.fstat(source)
            with contextlib.suppress(OSError):
                os.fchown(target, status.st_uid, status.st_gid)
            if sys.platform == "linux":
                with contextlib.suppress(OSError):
                    for key in os.listxattr(source):
                        os.setxattr(target, key, os.getxattr(source, key))
        finally:
            os.close(source)

    def make_link(self, name: str, target: str) -> None:
        os.symlink(target, name, dir_fd=self._fd)

    def make_folder(self, name: str, mode: int | None = None) -> None:
        """The umask does not apply to a mode that is given."""
        os.mkdir(name, 0o777 if mode is None else mode | stat.S_IRUSR, dir_fd=self._fd)
        if mode is not None:
            # FAT has no permissions.
            with contextlib.suppress(PermissionError), open_folder(self, name) as made:
                os.fchmod(made._fd, mode | os.fstat(made._fd).st_mode & stat.S_ISGID)

    def remove_folder(self, name: str) -> None:
        os.rmdir(name, dir_fd=self._fd)

    def remove(self, name: str) -> None:
        os.unlink(name, dir_fd=self._fd)

    def rename(self, name: str, to: "OpenFolder", new_name: str) -> None:
        os.rename(name, new_name, src_dir_fd=self._fd, dst_dir_fd=to._fd)

    def rename_if_free(self, name: str, to: "OpenFolder", new_name: str) -> None:
        """Raises FileExistsError rather than replace anything."""
        atomic.rename_if_free(self._fd, name, to._fd, new_name)

    def exchange(self, temporary: str, name: str) -> bool:
        """Swaps two names in one step. False, with nothing done, where that is not possible."""
        return atomic.exchange(self._fd, temporary, name)

    def writers_are_done(self, name: str) -> bool:
        """Waits a moment for programs that have a file open for writing. Yes if we cannot tell."""
        return atomic.writers_are_done(self._fd, name)

    def flush(self) -> None:
        os.fsync(self._fd)

    @property
    def is_locked(self) -> bool:
        return not os.fstat(self._fd).st_mode & stat.S_IWUSR

    def unlock_within(self, stack: contextlib.ExitStack) -> None:
        """Makes it writable until the stack closes."""
        if self.is_locked:
            mode = stat.S_IMODE(os.fstat(self._fd).st_mode)
            os.fchmod(self._fd, mode | stat.S_IWUSR)
            stack.callback(os.close, kept := os.dup(self._fd))
            stack.callback(os.fchmod, kept, mode)


@contextlib.contextmanager
def open_folder(
    root: Path | OpenFolder, path: str, *, create: bool = False
) -> Iterator[OpenFolder]:
    """The folder `root/path`. A file or link on the way raises NotADirectoryError."""
    descriptor = os.dup(root._fd) if isinstance(root, OpenFolder) else os.open(root, _FOLDER)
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
        yield OpenFolder(descriptor)
    finally:
        os.close(descriptor)
