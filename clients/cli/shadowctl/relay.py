"""Connects this process's standard streams, terminal and signals to a running command."""

import contextlib
import queue
import re
import signal
import threading
from typing import TYPE_CHECKING

from shadowctl import console
from shadowd_client.errors import ShadowdError

if TYPE_CHECKING:
    from shadowd_client import Process

_MODES = re.compile(rb"\x1b\[\?([\d;]+)([hl])")
# The other screen, the mouse, focus and paste reports, and the cursor, as a shell expects them.
_USUAL = dict.fromkeys(b"47 1047 1049 1000 1002 1003 1004 1006 2004 2031".split(), b"l")
_USUAL[b"25"] = b"h"
_PLAIN_KEYS = b"\x1b[<u\x1b[>4m"


class _Modes:
    """Puts back what a command has left set, as one does that is killed."""

    def __init__(self) -> None:
        self._now, self._tail = dict(_USUAL), b""

    def follow(self, output: bytes) -> None:
        for numbers, state in _MODES.findall(text := self._tail + output):
            self._now |= dict.fromkeys(numbers.split(b";"), state)
        self._tail = text[-64:]  # a sequence may come in two parts

    def restore(self) -> None:
        if left := [b"\x1b[?" + n + usual for n, usual in _USUAL.items() if self._now[n] != usual]:
            with contextlib.suppress(OSError):
                console.write(1, b"".join((_PLAIN_KEYS, *left)))


def relay(process: "Process", *, on_terminal: bool) -> int:
    """Returns the signal that made it cancel the command, or 0."""
    signals: queue.SimpleQueue[int] = queue.SimpleQueue()
    received: list[int] = []

    def note(number: int, _: object) -> None:
        if number in console.ENDING:
            received.append(number)
        if received[1:]:
            raise KeyboardInterrupt
        signals.put(number)  # a handler may interrupt gRPC, so another thread makes the call

    def act() -> None:
        with contextlib.suppress(ShadowdError):
            while signals.get() in console.RESIZING:
                process.resize(*console.terminal_size() or (24, 80))
            process.cancel()

    for number in (*console.ENDING, *(console.RESIZING if on_terminal else ())):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, note)
    with contextlib.ExitStack() as stack:
        if modes := _Modes() if on_terminal else None:
            stack.enter_context(console.raw())
            stack.callback(modes.restore)
        for work in (act, lambda: _feed(process)):
            threading.Thread(target=work, daemon=True).start()
        for output in process:
            if modes:
                modes.follow(output.stdout)
            console.write(1, output.stdout)
            console.write(2, output.stderr)
    return received[0] if received else 0


def _feed(process: "Process") -> None:
    with contextlib.suppress(OSError):
        while data := console.read_input():
            process.write(data)
    process.end_input()
