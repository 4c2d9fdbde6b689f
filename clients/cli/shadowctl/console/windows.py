"""Windows."""

import contextlib
import errno
import io
import os
import signal
import sys

assert sys.platform == "win32"

__all__ = ["ENDING", "RESIZING", "prepare", "raw", "read_input", "terminal_size", "write"]

ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
RESIZING = ()

_ESCAPE_SEQUENCES = 4

raw = contextlib.nullcontext


def prepare() -> None:
    """Otherwise a pipe would get CRLF, in the ANSI code page."""
    for stream in (sys.stdout, sys.stderr):
        if stream.isatty():
            _allow_colours(stream.fileno())
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", newline="\n")


def _allow_colours(descriptor: int) -> None:
    import ctypes
    import msvcrt

    kernel, mode = ctypes.windll.kernel32, ctypes.c_uint32()
    handle = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))
    known = kernel.GetConsoleMode(handle, ctypes.byref(mode))
    if known and not kernel.SetConsoleMode(handle, mode.value | _ESCAPE_SEQUENCES):
        os.environ["TERM"] = "dumb"


def terminal_size() -> tuple[int, int] | None:
    return None


def read_input() -> bytes:
    return os.read(0, 1 << 16)


def write(descriptor: int, data: bytes) -> None:
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    except OSError as error:
        raise (BrokenPipeError() if error.errno == errno.EINVAL else error) from None
