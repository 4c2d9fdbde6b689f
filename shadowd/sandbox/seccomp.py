"""What Landlock leaves open of the network, closed by seccomp.

Landlock tells ports apart, but not addresses. So where a policy has holes, the daemon makes the
command's TCP sockets for it, tied to the loopback device. Undoing that takes a privilege.
"""

import asyncio
import contextlib
import errno
import fcntl
import functools
import os
import select
import socket
import struct
import sys
import tempfile
from typing import Any

assert sys.platform == "linux"

REFUSAL = errno.ENETDOWN
"""Little else gives it, so a command's message shows who refused."""

_INTERNET = socket.AF_INET, socket.AF_INET6
_TYPE = 0xF
_FLAGS_AT = {"sendto": 3, "sendmsg": 2, "sendmmsg": 3}
_RECEIVE, _ANSWER, _ADD_FD = 0xC0502100, 0xC0182101, 0x40182103
_AND_ANSWER = 2
_NOTIFICATION = struct.Struct("=Q24x3Q24x")


@functools.cache
def library() -> Any:
    """It needs the system's libseccomp."""
    import pyseccomp

    return pyseccomp


def call_number() -> int:
    return int(library().resolve_syscall(library().Arch.NATIVE, "seccomp"))


@functools.cache
def program(*, network: bool, holes: bool, unix: bool) -> bytes:
    """`unix` is whether Landlock can keep the command from other programs' Unix sockets."""
    lib = library()
    rules, refuse = lib.SyscallFilter(lib.ALLOW), lib.ERRNO(REFUSAL)

    def low(index: int, value: int, mask: int = 0xFFFFFFFF) -> Any:
        """The kernel ignores the upper half of these arguments."""
        return lib.Arg(index, lib.MASKED_EQ, mask, value)

    rules.add_rule(lib.ERRNO(errno.ENOSYS), "io_uring_setup")
    if not unix:
        rules.add_rule(refuse, "socket", low(0, socket.AF_UNIX))
        for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):  # such a pair can send to any path
            rules.add_rule(refuse, "socketpair", low(1, kind, _TYPE))
    if not network:
        # Netlink only lists the interfaces.
        for family in set(range(socket.AF_NETLINK)) - {socket.AF_UNIX}:
            action = lib.NOTIFY if holes and family in _INTERNET else refuse
            rules.add_rule(action, "socket", lib.Arg(0, lib.EQ, family))
        rules.add_rule(refuse, "socket", lib.Arg(0, lib.GT, socket.AF_NETLINK))
        for name, index in _FLAGS_AT.items():  # this connects without asking Landlock
            rules.add_rule(refuse, name, low(index, socket.MSG_FASTOPEN, socket.MSG_FASTOPEN))
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()


async def make_sockets(listener: int) -> None:
    """Answers the command's calls of `socket`, until none of its processes is left."""
    loop, poll = asyncio.get_running_loop(), select.poll()
    poll.register(listener, select.POLLIN)
    over = loop.create_future()

    def answer() -> None:
        events = sum(event for _, event in poll.poll(0))
        if events & select.POLLIN:
            with contextlib.suppress(OSError):  # the caller is gone
                _answer(listener)
        elif events and not over.done():
            over.set_result(None)

    loop.add_reader(listener, answer)
    try:
        await over
    finally:
        loop.remove_reader(listener)
        os.close(listener)


def _answer(listener: int) -> None:
    asked = fcntl.ioctl(listener, _RECEIVE, bytes(_NOTIFICATION.size))
    key, family, kind, protocol = _NOTIFICATION.unpack(asked)
    try:
        if kind & _TYPE != socket.SOCK_STREAM or protocol not in (0, socket.IPPROTO_TCP):
            raise OSError(REFUSAL, "")
        with socket.socket(family, socket.SOCK_STREAM) as made:
            made.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
            made.setblocking(not kind & socket.SOCK_NONBLOCK)
            given = key, _AND_ANSWER, made.fileno(), 0, kind & socket.SOCK_CLOEXEC
            fcntl.ioctl(listener, _ADD_FD, struct.pack("=Q4I", *given))
    except OSError as error:
        fcntl.ioctl(listener, _ANSWER, struct.pack("=QqiI", key, 0, -(error.errno or REFUSAL), 0))
