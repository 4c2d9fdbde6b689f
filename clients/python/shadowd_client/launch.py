"""Starts the daemon when it is needed, and waits for it to go when it is stopped."""

import os
import sys
import time

from shadowd_client import system
from shadowd_client.errors import Unavailable
from shadowd_client.places import Places
from shadowd_client.system.address import Address

ALREADY_RUNNING = 3
"""The exit status of a daemon that found another."""
DISK_FULL = 4
"""And of one that had no room to start."""

_START_TIMEOUT = 30.0
_STOP_TIMEOUT = 60.0


def is_listening(places: Places) -> bool:
    return places.locate() is not None


def ensure_running(places: Places, *, start: bool) -> Address:
    """Safe for many clients at once: the daemons that they start agree by a lock who stays."""
    places.check()
    if address := places.locate():
        return address
    if not start:
        message = f"No shadowd is running at {places.socket}."
        raise Unavailable("no_daemon", message, "`shadowctl start` starts it.")
    deadline = time.monotonic() + _START_TIMEOUT
    while time.monotonic() < deadline:
        complaint = _launch(places)
        # Another daemon holds the lock. It is about to listen, or about to exit.
        retry_at = time.monotonic() + 1
        while time.monotonic() < retry_at:
            if address := places.locate():
                return address
            time.sleep(0.01)
    message = f"Nothing answers at {places.socket}, though: {complaint}"
    raise Unavailable("no_daemon", message, f"Its log is {places.log}.")


def _launch(places: Places) -> str:
    import subprocess

    environment = dict(os.environ)
    environment.pop("NOTIFY_SOCKET", None)  # if the caller is a service, that is the caller's
    if places.home:
        environment["SHADOWD_HOME"] = os.fspath(places.home)
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", "shadowd", "--detach"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment,
            cwd=os.path.abspath("/"),
            timeout=10 * _START_TIMEOUT,
            check=False,
            **system.quiet_start(),
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unavailable("no_daemon", f"shadowd could not be started: {error}.") from None
    complaint: str = done.stderr.decode(errors="replace").strip().removeprefix("shadowd: ")
    if done.returncode not in (0, ALREADY_RUNNING):
        message, _, hint = complaint.partition("\n")
        code = "disk_full" if done.returncode == DISK_FULL else "no_daemon"
        raise Unavailable(code, f"shadowd could not start. {message}", hint)
    return complaint


def wait_until_gone(pid: int) -> None:
    import psutil

    deadline = time.monotonic() + _STOP_TIMEOUT
    try:
        process = psutil.Process(pid)
        # A zombie counts as gone: in a container there may be nothing to reap it. Its threads
        # can outlast it for an instant, and hold its lock.
        while process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        ):
            if time.monotonic() > deadline:
                message = f"shadowd (pid {pid}) has not stopped after {_STOP_TIMEOUT:g} s."
                raise Unavailable("no_answer", message, "Killing it loses no work.")
            time.sleep(0.005)
    except psutil.NoSuchProcess:
        pass
