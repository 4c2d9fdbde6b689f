"""Opening files so that others may go on renaming them, and waiting for those who do not."""

import contextlib
import errno
import msvcrt
import os
import sys
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

assert sys.platform == "win32"

import pywintypes
import win32con
import win32file

T = TypeVar("T")

_PATIENCE = 1.0
_ACCESS_DENIED, _SHARING_VIOLATION, _LOCK_VIOLATION, _NOT_EMPTY = 5, 32, 33, 145


@contextlib.contextmanager
def os_errors(name: str | None = None) -> Iterator[None]:
    """pywin32 has an error type of its own."""
    try:
        yield
    except pywintypes.error as error:
        raise OSError(0, error.strerror, name, error.winerror) from None
    except OSError as error:
        error.filename = name or error.filename
        raise


def patiently(step: Callable[[], T], *, emptying: bool = False) -> T:
    """Virus scanners and indexers hold a file for a moment after each change."""
    passing = (
        _ACCESS_DENIED,
        _SHARING_VIOLATION,
        _LOCK_VIOLATION,
        *([_NOT_EMPTY] if emptying else []),
    )
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            return step()
        except OSError as error:
            if error.winerror not in passing:
                raise
            if time.monotonic() > deadline:
                if error.winerror in (_SHARING_VIOLATION, _LOCK_VIOLATION):
                    raise PermissionError(errno.EBUSY, "another program has it open") from error
                raise
        time.sleep(0.02)


def open_to_read(path: str, *, beside_writers: bool = True) -> int:
    share = win32con.FILE_SHARE_READ | win32con.FILE_SHARE_DELETE
    share |= win32con.FILE_SHARE_WRITE if beside_writers else 0
    with os_errors(path):
        handle = win32file.CreateFile(
            path, win32con.GENERIC_READ, share, None, win32con.OPEN_EXISTING, 0, None
        )
    return msvcrt.open_osfhandle(int(handle.Detach()), os.O_RDONLY | os.O_NOINHERIT)
