"""Connects this process's standard streams, terminal and signals to a running command."""

import contextlib
import os
import queue
import select
import signal
import termios
import threading
import tty
from collections.abc import Iterator
from typing import TYPE_CHECKING

from shadowd_client.errors import ShadowdError

if TYPE_CHECKING:
    from shadowd_client import Process

_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def terminal_size() -> tuple[int, int] | None:
    """Rows and columns, if a person is at both ends."""
    if not (os.isatty(0) and os.isatty(1)) or _in_background():
        return None
    columns, rows = os.get_terminal_size(1)
    return rows or 24, columns or 80


def _in_background() -> bool:
    """Reading the terminal would then stop this process."""
    with contextlib.suppress(OSError):
        return os.tcgetpgrp(0) != os.getpgrp()
    return False


def relay(process: "Process", *, on_terminal: bool) -> int:
    """Returns the signal that made it cancel the command, or 0."""
    signals: queue.SimpleQueue[int] = queue.SimpleQueue()
    received: list[int] = []

    def note(number: int, _: object) -> None:
        received.extend([number] * (number in _ENDING))
        if received[1:]:
            raise KeyboardInterrupt
        signals.put(number)  # a handler may interrupt gRPC, so another thread makes the call

    def act() -> None:
        with contextlib.suppress(ShadowdError):
            while signals.get() == signal.SIGWINCH:
                process.resize(*terminal_size() or (24, 80))
            process.cancel()

    for number in (*_ENDING, *[signal.SIGWINCH] * on_terminal):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, note)
    with _raw() if on_terminal else contextlib.nullcontext():
        for work in (act, lambda: _feed(process)):
            threading.Thread(target=work, daemon=True).start()
        for output in process:
            _write(1, output.stdout)
            _write(2, output.stderr)
    return received[0] if received else 0


@contextlib.contextmanager
def _raw() -> Iterator[None]:
    """Keys, Ctrl-C among them, then go to the command's own terminal as they are."""
    before = termios.tcgetattr(0)
    tty.setraw(0, termios.TCSANOW)
    try:
        yield
    finally:
        with contextlib.suppress(termios.error):
            termios.tcsetattr(0, termios.TCSADRAIN, before)


def _feed(process: "Process") -> None:
    with contextlib.suppress(OSError):
        while not _in_background() and select.select([0], [], []) and (data := os.read(0, 1 << 16)):
            process.write(data)
    process.end_input()


def _write(descriptor: int, data: bytes) -> None:
    while data:
        try:
            data = data[os.write(descriptor, data) :]
        except BlockingIOError:
            select.select([], [descriptor], [])
