"""An inotify descriptor of our own.

The kernel queues an event before the call that caused it returns, so draining the descriptor is a
barrier. watchdog's queue is none, as a thread stands in between.
"""

import contextlib
import ctypes
import errno
import functools
import os
import struct
import sys
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from shadowd.paths import RelPath, join

_MODIFY, _ATTRIB, _CLOSE_WRITE, _MOVED, _CREATE, _DELETE = 0x2, 0x4, 0x8, 0xC0, 0x100, 0x200
_UNMOUNT, _OVERFLOW, _WATCH_ENDED = 0x2000, 0x4000, 0x8000
_ONLY_FOLDER, _NO_FOLLOW, _IS_FOLDER = 1 << 24, 1 << 25, 1 << 30
# A write through mmap raises nothing until the file is closed, hence _CLOSE_WRITE.
_WANTED = _MODIFY | _ATTRIB | _CLOSE_WRITE | _MOVED | _CREATE | _DELETE
_HEADER = struct.Struct("iIII")


class EventsLost(Exception):
    pass


class Notice(NamedTuple):
    path: RelPath
    is_folder: bool


class Inotify:
    """Its descriptor is closed when it is dropped."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._descriptor = _open()
        self._folders: dict[int, RelPath] = {}
        self.ended: set[RelPath] = set()
        """The folders whose removal the last `drain` told of. Each file had its own event."""
        weakref.finalize(self, os.close, self._descriptor)

    def watch(self, folder: RelPath) -> None:
        name, mask = os.fsencode(f"{self._root}/{folder}"), _WANTED | _ONLY_FOLDER | _NO_FOLLOW
        self._folders[_checked(_libc().inotify_add_watch(self._descriptor, name, mask))] = folder

    def drain(self) -> set[Notice]:
        """Everything that happened before this call."""
        notices, self.ended = set(), set()
        for watch, mask, name in self._events():
            if mask & (_OVERFLOW | _UNMOUNT):
                raise EventsLost
            if mask & _WATCH_ENDED:
                self.ended.add(self._folders.pop(watch))
            elif name:
                notices.add(Notice(join(self._folders[watch], name), bool(mask & _IS_FOLDER)))
        return notices

    def _events(self) -> Iterator[tuple[int, int, str]]:
        data, at = b"", 0
        # One read takes the kernel's whole queue, so a busy writer cannot keep us here.
        size = _queued_bytes(self._descriptor)
        with contextlib.suppress(BlockingIOError):
            data = os.read(self._descriptor, size + 4096)
        while at < len(data):
            watch, mask, _, length = _HEADER.unpack_from(data, at)
            at += _HEADER.size + length
            yield watch, mask, os.fsdecode(data[at - length : at].rstrip(b"\0"))


@functools.cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


if sys.platform == "linux":
    import fcntl
    import termios

    def _open() -> int:
        return _checked(_libc().inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))

    def _queued_bytes(descriptor: int) -> int:
        return int(struct.unpack("i", fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4)))[0])

else:

    def _open() -> int:
        raise OSError("there is inotify on Linux only")

    def _queued_bytes(descriptor: int) -> int:
        return _open()


def _checked(result: int) -> int:
    if result < 0:
        code = ctypes.get_errno() or errno.EIO
        raise OSError(code, os.strerror(code))
    return result
