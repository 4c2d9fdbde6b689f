"""The daemon's start and end."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable

assert sys.platform == "win32"

import win32api
import win32job

from shadowd.system.windows.processes import new_job

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGBREAK)

_MARK = "SHADOWD_DETACHED"
_READY = b"\0\n"


def begin(*, detach: bool) -> Callable[[], None]:
    if detach and not os.environ.pop(_MARK, ""):
        os._exit(_start_another())
    win32job.AssignProcessToJobObject(job := new_job(), win32api.GetCurrentProcess())
    job.Detach()  # closing it would end this process too
    # GitPython would set and unset this around each call, which races between threads.
    os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    pending = [detach]

    def ready() -> None:
        if pending and pending.pop():
            os.write(2, _READY)
            with open(os.devnull, "r+b") as nowhere:
                for standard in (0, 1, 2):
                    os.dup2(nowhere.fileno(), standard)

    return ready


def _start_another() -> int:
    """It gets a console without a window, which its children inherit rather than open one."""

    def start(flags: int) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "shadowd", "--detach"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env={**os.environ, _MARK: "1"},
            creationflags=subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP | flags,
        )

    try:
        child = start(subprocess.CREATE_BREAKAWAY_FROM_JOB)
    except PermissionError:  # our job lets nothing go, so the daemon ends with it
        child = start(0)
    for line in child.stderr or ():
        if line.endswith(_READY):
            return 0
        os.write(2, line)
    return child.wait() or 1


def notify_systemd(address: str, state: str) -> None:
    pass
