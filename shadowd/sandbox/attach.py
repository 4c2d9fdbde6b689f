"""Runs inside bubblewrap: opens the holes and takes the terminal, then becomes the command.

A socket keeps the network that it was made in, so the daemon can serve those that it is sent.
Were bubblewrap itself on the terminal, Ctrl-C would end it, and with it the command.
"""

import _signal as signal  # type: ignore[import-not-found]
import _socket as socket
import fcntl
import os
import sys
import termios

assert sys.platform != "win32"

_LOOPBACKS = (socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")


def _send(channel: socket.socket, made: list[socket.socket]) -> None:
    numbers = b"".join(each.fileno().to_bytes(4, sys.byteorder) for each in made)
    channel.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, numbers)] if made else [])
    for each in made:
        each.close()


def _on_loopback(port: int, *, listen: bool) -> list[socket.socket]:
    """A listener on each address, or a connection to the first that answers."""
    made: list[socket.socket] = []
    for family, address in _LOOPBACKS:
        try:
            one = socket.socket(family)
            if listen:
                one.bind((address, port))
                one.listen(128)
            elif not made:
                one.connect((address, port))
            else:
                break
            made.append(one)
        except OSError:
            continue
    return made


def _open_holes(channel: socket.socket, ports: list[int], publishes: bool) -> None:
    _send(channel, [made for port in ports for made in _on_loopback(port, listen=True)])
    if publishes and not os.fork():
        try:
            if not os.fork():  # so that the command does not have it for a child
                os.closerange(0, 3)
                while asked := channel.recv(2):
                    _send(channel, _on_loopback(int.from_bytes(asked), listen=False))
        finally:
            os._exit(0)
    elif publishes:
        os.wait()
    channel.close()


def main(terminal: bool, channel: int, ports: list[int], publishes: bool) -> None:
    if channel >= 0:
        _open_holes(socket.socket(fileno=channel), ports, publishes)
    if terminal:
        os.setsid()
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(sys.argv[2], sys.argv[2:])
    except OSError as error:
        sys.stderr.write(f"bwrap: execvp {sys.argv[2]}: {error.strerror}\n")
        sys.exit(125)


if __name__ == "__main__":
    terminal, channel, publishes, *ports = map(int, sys.argv[1].split())
    main(bool(terminal), channel, ports, bool(publishes))
