"""Child processes, none of which outlives the daemon."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

assert sys.platform != "win32"

SCRIPTS = "bin"
SITE_PACKAGES = "lib/python{version}/site-packages"
PYTHON_PROGRAMS = ("bin/python",)
"""These three are within a Python environment."""


def basic_environment(config_folder: Path | None = None) -> dict[str, str]:
    """What any program needs. With a folder, it seeks its user's config there."""
    if config_folder:
        return {"PATH": os.defpath, "XDG_CONFIG_HOME": str(config_folder)}
    return {name: os.environ[name] for name in ("PATH", "HOME", "LANG") if name in os.environ}


def variable_name(name: str) -> str:
    """The one spelling of an environment variable's name."""
    return name


def command_line(
    words: Sequence[str], cwd: Path, environment: Mapping[str, str]
) -> list[str] | str:
    """The words that start a program, sought on that environment's PATH, or a shell's script."""
    return list(words)


class ProcessGroup:
    """Ends the processes in its charge, and all that they start, when told to or when we end.

    It is a shell that waits on a pipe from the daemon, and kills its process group when the pipe
    closes. The kernel closes it however the daemon ends, so this holds after SIGKILL too. It needs
    no `preexec_fn`, which is unsafe beside gRPC's threads.
    """

    def __init__(self) -> None:
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", "trap '' HUP INT TERM; read _; kill -s KILL 0", "shadowd-group"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        self.options: dict[str, Any] = {"process_group": self._shell.pid}
        """For starting a process. Then `adopt` it."""

    def adopt(self, pid: int) -> None:
        pass

    def kill_all(self) -> None:
        if self._shell.returncode is None:  # not reaped, so the group's id is still ours
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._shell.pid, signal.SIGKILL)
        self._shell.communicate()


class SharedProcessGroup:
    """One group for short commands, which would cost twice as much with one each."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._group: ProcessGroup | None = None

    def options(self) -> dict[str, Any]:
        with self._lock:
            if self._group is None or self._group._shell.poll() is not None:
                self._group = ProcessGroup()
            return self._group.options

    def close(self) -> None:
        with self._lock:
            if self._group is not None:
                self._group.kill_all()
                self._group = None
