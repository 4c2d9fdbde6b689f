"""The daemon's start and end."""

import contextlib
import os
import signal
import socket
import sys
from collections.abc import Callable

assert sys.platform != "win32"

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


def begin(*, detach: bool) -> Callable[[], None]:
    """To detach, it goes on as a child.

    The parent exits once the child calls the function returned, or as the child did.
    Until then the child writes to the parent's standard error, so a failure to start is seen.
    Call this before any thread exists.
    """
    if not detach:
        return lambda: None
    reader, writer = os.pipe()
    if child := os.fork():
        os.close(writer)
        if os.read(reader, 1):
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        os._exit(status if status > 0 else 1)
    os.close(reader)
    os.setsid()
    pipe = [writer]

    def ready() -> None:
        if pipe:
            nowhere = os.open(os.devnull, os.O_RDWR)
            for standard in (0, 1, 2):
                os.dup2(nowhere, standard)
            os.close(nowhere)
            with contextlib.suppress(BrokenPipeError):
                os.write(writer, b"!")
            os.close(pipe.pop())

    return ready


def notify_systemd(address: str, state: str) -> None:
    """sd_notify(3): one datagram, such as READY=1."""
    if address:
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as out:
            out.sendto(state.encode(), "\0" + address[1:] if address[0] == "@" else address)
