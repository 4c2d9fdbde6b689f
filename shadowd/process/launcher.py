"""A program of its own, which runs one command and ends every process that this starts.

It reads its launch from a socket, and ends the command when that has more to say or closes, as it
does however the daemon ends. It also does what needs `preexec_fn`, which is unsafe beside gRPC.
It runs for every command, so it imports little, and nothing of shadowd.
"""

import _signal as signal  # type: ignore[import-not-found]
import ctypes
import fcntl
import marshal
import os
import resource
import select
import sys
import termios
import time

assert sys.platform != "win32"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PR_SET_CHILD_SUBREAPER = 36
_NEW_MOUNTS, _NEW_USERS = 0x00020000, 0x10000000
_O_PATH = getattr(os, "O_PATH", 0)
_GRACE = 1.0

_libc = ctypes.CDLL(None, use_errno=True)


def _check(result: int, doing: str) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), f"{doing}: {os.strerror(ctypes.get_errno())}")


def _unshare() -> None:
    user, group = os.getuid(), os.getgid()
    _check(_libc.unshare(_NEW_USERS | _NEW_MOUNTS), "making a user namespace")
    maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in maps.items():
        with open(f"/proc/self/{name}", "wb") as file:
            file.write(text.encode())


def _mount_overlay(target: bytes, *folders: bytes) -> None:
    # By descriptor, so that no comma or colon in a path needs escaping.
    work, upper, *lower = (f"/proc/self/fd/{os.open(f, _O_PATH)}" for f in folders)
    options = f"userxattr,volatile,workdir={work},upperdir={upper},lowerdir={':'.join(lower)}"
    _check(_libc.mount(b"overlay", target, b"overlay", 0, options.encode()), "mounting overlayfs")


def _become(launch: "dict[str, Any]", complaints: int) -> None:
    try:
        os.setsid()
        if launch["take_terminal"]:
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        if launch["overlay"]:
            _unshare()
            _mount_overlay(*launch["overlay"])
        for cache in launch["caches"]:
            try:  # noqa: SIM105
                _mount_overlay(*cache)
            except OSError:
                pass
        for name, most in launch["limits"].items():
            kind = getattr(resource, name)
            soft = resource.getrlimit(kind)[0]
            resource.setrlimit(kind, (most if soft < 0 else min(soft, most),) * 2)
        for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
            signal.signal(number, signal.SIG_DFL)
        os.chdir(launch["cwd"])
        if launch["umask"] is not None:
            os.umask(launch["umask"])
        command = launch["command"]
        if None in command:
            os.set_inheritable(complaints, True)
            command = [b"%d" % complaints if word is None else word for word in command]
        os.execvpe(command[0], command, launch["environment"])
    except OSError as error:
        os.write(complaints, f"!{error.strerror}\n".encode(errors="replace"))
    finally:
        os._exit(125)


def _descendants() -> dict[int, bytes]:
    """With their names."""
    children: dict[int, list[tuple[int, bytes]]] = {}
    for pid in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):
        try:
            with open(f"/proc/{pid}/stat", "rb") as file:
                name, _, rest = file.read().partition(b"(")[2].rpartition(b")")
            children.setdefault(int(rest.split()[1]), []).append((int(pid), name))
        except (OSError, IndexError):
            continue
    found = list(children.get(os.getpid(), []))
    for inner, _ in found:
        found += children.get(inner, [])
    return dict(found)


def _signal_all(child: int, numbers: list[int], spared: bytes = b"") -> None:
    pids = [pid for pid, name in _descendants().items() if name != spared]
    # A fork loop outruns single signals, but not one to its group.
    group = [-child] if sys.platform != "linux" or (signal.SIGKILL in numbers and pids) else []
    for pid in group + pids:
        for number in numbers:
            try:  # noqa: SIM105
                os.kill(pid, number)
            except OSError:
                pass


def _reap(statuses: dict[int, int]) -> bool:
    """Whether any child is left."""
    try:
        while (found := os.waitpid(-1, os.WNOHANG))[0]:
            statuses[found[0]] = found[1]
    except ChildProcessError:
        return False
    return True


def _supervise(control: int, child: int, wake: int, wrapper: bytes, *, terminal: bool) -> int:
    statuses: dict[int, int] = {}
    deadline = None

    def wait(descriptors: list[int], seconds: float | None) -> list[int]:
        ready = select.select([wake, *descriptors], [], [], seconds)[0]
        if wake in ready:
            os.read(wake, 4096)
        return ready

    while _reap(statuses) and child not in statuses:
        left = deadline and deadline - time.monotonic()
        if left is not None and left <= 0:
            break
        if control in wait([control], left):
            if os.read(control, 1) != b"!":
                break
            # When a wrapper ends, it kills what is in it, so it gets no polite request.
            polite = [signal.SIGTERM, *([signal.SIGHUP] if terminal else []), signal.SIGCONT]
            _signal_all(child, polite, wrapper)
            deadline = deadline or time.monotonic() + _GRACE
    if _reap(statuses):
        wait([], 0.002)  # a wrapper's own processes are about to go
    give_up = time.monotonic() + 10  # one that has become another user's cannot be killed
    while _reap(statuses) and time.monotonic() < give_up:
        _signal_all(child, [signal.SIGKILL])
        wait([], 0.05)
    if sys.platform != "linux":
        _signal_all(child, [signal.SIGKILL])
    code = os.waitstatus_to_exitcode(statuses.get(child, signal.SIGKILL))
    return code if code >= 0 else 128 - code


def main(control: int) -> None:
    os.set_inheritable(control, False)
    if sys.platform == "linux":  # orphans then come to us, also those that leave their session
        _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    size, data = int.from_bytes(os.read(control, 4)), b""
    while len(data) < size and (part := os.read(control, size - len(data))):
        data += part
    if not size or len(data) < size:
        return
    launch = marshal.loads(data)
    if launch["lock"]:  # after a crash, the next daemon waits for this
        fcntl.flock(os.open(launch["lock"], os.O_RDONLY), fcntl.LOCK_EX)
    (wake, waker), (heard, complaints) = os.pipe(), os.pipe()
    for descriptor in (waker, heard):
        os.set_blocking(descriptor, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    terminal = os.isatty(0)
    if not (child := os.fork()):
        _become(launch, complaints)
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nothing, descriptor)
    os.write(complaints, b"\n")
    code = _supervise(control, child, wake, launch["wrapper"], terminal=terminal)
    os.write(control, b"%d\n%b" % (code, os.read(heard, 4096)))


def start() -> None:
    """Imported rather than run as a script, so that its bytecode is cached."""
    sys.path.pop()
    try:
        main(int(sys.argv[1]))
    finally:
        os._exit(0)
