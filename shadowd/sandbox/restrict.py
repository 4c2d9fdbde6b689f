"""A program of its own: gives up its rights by Landlock and seccomp, then becomes the command.

It runs for every command, so it imports little: nothing of shadowd, nor landlockpy, which would
double the time that a command takes to start.
"""

import _signal as signal  # type: ignore[import-not-found]
import _socket as socket
import ctypes
import os
import sys

assert sys.platform == "linux"

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PATH, _PORT = 1, 2
_NO_NEW_PRIVILEGES = 38
_CAPABILITIES_V3 = 0x20080522
_SET_FILTER, _NEW_LISTENER = 1, 8

_libc = ctypes.CDLL(None, use_errno=True)


class _Filter(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("program", ctypes.c_char_p))


def _check(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _pack(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(8, sys.byteorder) for number in numbers)


def _landlock(handled: list[int], rules: list[str]) -> None:
    """The kernel refuses a right that it does not know."""
    given = _pack(*handled)
    ruleset = _check(_libc.syscall(_CREATE_RULESET, given, ctypes.c_size_t(len(given)), 0))
    for rights, _, subject in (rule.partition(" ") for rule in rules):
        if subject.isdigit():
            _check(_libc.syscall(_ADD_RULE, ruleset, _PORT, _pack(int(rights), int(subject)), 0))
            continue
        try:
            path = os.open(subject, os.O_PATH)
        except OSError:  # it is gone, or out of reach anyway
            continue
        rule = _pack(int(rights)) + path.to_bytes(4, sys.byteorder)
        _check(_libc.syscall(_ADD_RULE, ruleset, _PATH, rule, 0))
        os.close(path)
    _check(_libc.prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0))))
    _check(_libc.syscall(_RESTRICT_SELF, ruleset, 0))


def _seccomp(call: int, program: bytes, channel: int) -> None:
    given, flags = _Filter(len(program) // 8, program), _NEW_LISTENER if channel >= 0 else 0
    listener = _check(_libc.syscall(call, _SET_FILTER, flags, ctypes.byref(given)))
    if flags:
        rights = socket.SOL_SOCKET, socket.SCM_RIGHTS, listener.to_bytes(4, sys.byteorder)
        (daemon := socket.socket(fileno=channel)).sendmsg([b"."], [rights])
        daemon.close()
        os.close(listener)


def start() -> None:
    """The arguments: a folder for `sys.path`, where to complain, numbers, the filter, the rules."""
    _, _, report, numbers, program, *rest = sys.argv
    call, channel, *handled = map(int, numbers.split())
    rules, command = rest[: rest.index("--")], rest[rest.index("--") + 1 :]
    with open("/proc/self/environ", "rb") as file:  # Python may have added a locale
        variables = dict(pair.split(b"=", 1) for pair in file.read().split(b"\0") if b"=" in pair)
    doing = "the sandbox could not be set up: "
    try:
        _landlock(handled, rules)
        # With no new privileges, not even root gets these back.
        _check(_libc.capset((ctypes.c_uint32 * 2)(_CAPABILITIES_V3), (ctypes.c_uint32 * 6)()))
        _seccomp(call, bytes.fromhex(program), channel)
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.set_inheritable(int(report), report == "2")
        doing = ""
        os.execvpe(command[0], command, variables)
    except OSError as error:
        lead = f"landlock: execvp {command[0]}: " if report == "2" else "!"
        os.write(int(report), os.fsencode(f"{lead}{doing}{error.strerror}\n"))
    os._exit(125)
