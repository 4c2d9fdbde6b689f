"""Connects this process's standard streams, terminal and signals to a running command."""

import contextlib
import queue
import signal
import threading
from typing import TYPE_CHECKING

from shadowctl import console
from shadowd_client.errors import ShadowdError

if TYPE_CHECKING:
    from shadowd_client import Process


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
    with console.raw() if on_terminal else contextlib.nullcontext():
        for work in (act, lambda: _feed(process)):
            threading.Thread(target=work, daemon=True).start()
        for output in process:
            console.write(1, output.stdout)
            console.write(2, output.stderr)
    return received[0] if received else 0


def _feed(process: "Process") -> None:
    with contextlib.suppress(OSError):
        while data := console.read_input():
            process.write(data)
    process.end_input()
