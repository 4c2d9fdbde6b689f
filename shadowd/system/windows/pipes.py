"""The named pipe, and the file that tells of it."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path

assert sys.platform == "win32"

from asyncio.windows_utils import PipeHandle

import win32con
import win32file
import win32pipe

from shadowd.system.windows.files import remove
from shadowd.system.windows.handles import os_errors, patiently
from shadowd.system.windows.security import only_this_user

_FIRST_INSTANCE, _REJECT_REMOTE_CLIENTS = 0x80000, 0x8
_BUFFER = 1 << 16


def new_pipe(name: str, *, first: bool) -> PipeHandle:
    mode = (
        win32pipe.PIPE_ACCESS_DUPLEX
        | win32con.FILE_FLAG_OVERLAPPED
        | (_FIRST_INSTANCE if first else 0)
    )
    limit = win32pipe.PIPE_UNLIMITED_INSTANCES
    with os_errors(name):
        pipe = win32pipe.CreateNamedPipe(
            name, mode, _REJECT_REMOTE_CLIENTS, limit, _BUFFER, _BUFFER, 0, only_this_user()
        )
    return PipeHandle(int(pipe.Detach()))


@contextlib.contextmanager
def published(file: Path, data: bytes) -> Iterator[None]:
    """Only this user can read it, and nobody can write it for as long as we live."""

    def create() -> None:
        how = win32con.GENERIC_WRITE, win32con.FILE_SHARE_READ, only_this_user()
        with os_errors(str(file)):
            file.unlink(missing_ok=True)
            handle = win32file.CreateFile(str(file), *how, win32con.CREATE_NEW, 0, None)
            stack.callback(handle.Close)
            win32file.WriteFile(handle.handle, data)

    try:
        with contextlib.ExitStack() as stack:
            patiently(create)
            yield
    finally:
        with contextlib.suppress(OSError):
            remove(file)
