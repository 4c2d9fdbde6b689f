"""Linux and macOS. Every command imports this, so it imports its modules late."""

import contextlib
import os
import signal
import sys
from collections.abc import Iterator

assert sys.platform != "win32"

__all__ = ["ENDING", "RESIZING", "prepare", "raw", "read_input", "terminal_size", "write"]

ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
RESIZING = (signal.SIGWINCH,)


def prepare() -> None:
    """Makes the streams write lines and colours as they are given."""


def terminal_size() -> tuple[int, int] | None:
    """Rows and columns, if a person is at both ends and a command can have a terminal."""
    if not (os.isatty(0) and os.isatty(1)) or _in_background():
        return None
    columns, rows = os.get_terminal_size(1)
    return rows or 24, columns or 80


def _in_background() -> bool:
    """Reading the terminal would then stop this process."""
    with contextlib.suppress(OSError):
        return os.tcgetpgrp(0) != os.getpgrp()
    return False


@contextlib.contextmanager
def raw() -> Iterator[None]:
    """Keys, Ctrl-C among them, then go to the command's own terminal as they are."""
    import termios
    import tty

    before = termios.tcgetattr(0)
    tty.setraw(0, termios.TCSANOW)
    try:
        yield
    finally:
        with contextlib.suppress(termios.error):
            termios.tcsetattr(0, termios.TCSADRAIN, before)


def read_input() -> bytes:
    """Waits for some. Empty at the end."""
    import select

    return os.read(0, 1 << 16) if not _in_background() and select.select([0], [], []) else b""


def write(descriptor: int, data: bytes) -> None:
    import select

    while data:
        try:
            data = data[os.write(descriptor, data) :]
        except BlockingIOError:
            select.select([], [descriptor], [])
