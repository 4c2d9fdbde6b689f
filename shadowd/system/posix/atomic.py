"""Renames within one folder that can destroy nothing, whatever the user saves meanwhile."""

import contextlib
import ctypes
import errno
import fcntl
import os
import signal
import sys
import time

assert sys.platform != "win32"

_NO_REPLACE, _EXCHANGE = 1, 2
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)
_WRITER_PATIENCE = 0.5

_renameat2 = getattr(ctypes.CDLL(None, use_errno=True), "renameat2", None)


def _rename(source_folder: int, source: str, folder: int, name: str, flag: int) -> bool:
    """False where the system or the file system lacks this kind of rename."""
    if _renameat2 is None:
        return False
    if _renameat2(source_folder, os.fsencode(source), folder, os.fsencode(name), flag) == 0:
        return True
    if (code := ctypes.get_errno()) in _UNSUPPORTED:
        return False
    raise OSError(code, os.strerror(code), name)


def rename_if_free(source_folder: int, source: str, folder: int, name: str) -> None:
    if _rename(source_folder, source, folder, name, _NO_REPLACE):
        return
    try:
        os.link(source, name, src_dir_fd=source_folder, dst_dir_fd=folder, follow_symlinks=False)
    except OSError as error:
        if error.errno not in (errno.EPERM, *_UNSUPPORTED):
            raise
        with contextlib.suppress(FileNotFoundError):  # no hard links either, as on FAT
            os.lstat(name, dir_fd=folder)
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), name) from None
        os.rename(source, name, src_dir_fd=source_folder, dst_dir_fd=folder)
    else:
        os.unlink(source, dir_fd=source_folder)


def exchange(folder: int, temporary: str, name: str) -> bool:
    # In this order watchers hear `name` go and come back. VS Code takes the reverse for no change.
    return _rename(folder, name, folder, temporary, _EXCHANGE)


def writers_are_done(folder: int, name: str) -> bool:
    """Linux refuses a read lease while there is one."""
    if sys.platform != "linux":
        return True
    try:
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    except OSError:
        return True
    try:
        # A broken lease sends SIGIO, which would end the daemon. SIGURG is ignored by default.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        deadline = time.monotonic() + _WRITER_PATIENCE
        while time.monotonic() < deadline:
            try:
                fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            except BlockingIOError:
                time.sleep(0.002)
            except OSError:  # not ours, or a file system without leases
                return True
            else:
                return True
        return _is_remote(descriptor)
    finally:
        os.close(descriptor)


def _is_remote(descriptor: int) -> bool:
    """NFS and SMB refuse a lease for reasons of their own, with the same error."""
    device = os.fstat(descriptor).st_dev
    wanted = f"{os.major(device)}:{os.minor(device)}"
    with contextlib.suppress(OSError), open("/proc/self/mountinfo", errors="replace") as mounts:
        for line in mounts:
            if line.split()[2] == wanted:
                return line.partition(" - ")[2].startswith(("nfs", "cifs", "smb"))
    return False
