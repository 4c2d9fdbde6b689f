"""Child processes, none of which outlives the daemon.

Every child joins the process group of a warden: a shell that waits on a pipe from the daemon and
kills its group when the pipe closes. The kernel closes it however the daemon ends, so this holds
after SIGKILL too, and for children that are stopped or hung. It needs no `preexec_fn`, which is
unsafe beside gRPC's threads.
"""

import asyncio
import contextlib
import os
import signal
import subprocess
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

# These would point git at some other repository than the workspace's.
GIT_LOCATIONS = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE"),
    *("GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"),
)


class Warden:
    def __init__(self) -> None:
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", "trap '' HUP INT TERM; read _; kill -s KILL 0", "shadowd-warden"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        self.group = self._shell.pid

    @property
    def alive(self) -> bool:
        return self._shell.poll() is None

    def kill_group(self) -> None:
        if self._shell.returncode is None:  # not reaped, so the group's id is still ours
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.group, signal.SIGKILL)
        self._shell.communicate()


class SharedWarden:
    """One warden for short commands, which would cost twice as much with one each."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._warden: Warden | None = None

    def group(self) -> int:
        with self._lock:
            if self._warden is None or not self._warden.alive:
                self._warden = Warden()
            return self._warden.group

    def close(self) -> None:
        with self._lock:
            if self._warden is not None:
                self._warden.kill_group()
                self._warden = None


class Child:
    """A long-lived child on three pipes. Killing it kills whatever it started."""

    def __init__(self, process: asyncio.subprocess.Process, warden: Warden) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._process = process
        self._warden = warden
        self.stdin, self.stdout, self.stderr = process.stdin, process.stdout, process.stderr

    @classmethod
    async def spawn(cls, command: Sequence[str], cwd: Path, environment: Mapping[str, str]) -> Self:
        warden = Warden()
        try:
            process = await asyncio.create_subprocess_exec(
                *command,
                cwd=cwd,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                process_group=warden.group,
                limit=1 << 20,
            )
        except BaseException:
            warden.kill_group()
            raise
        return cls(process, warden)

    async def wait(self) -> int:
        return await self._process.wait()

    async def kill(self) -> None:
        self._warden.kill_group()
        with contextlib.suppress(ProcessLookupError):
            self._process.kill()  # in case the warden died before it
        self.stdin.close()
        await self._process.wait()
