"""Long-lived child processes."""

import asyncio
import contextlib
import functools
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from shadowd.system import ProcessGroup, command_line

# These would point git at some other repository than the workspace's.
GIT_LOCATIONS = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE"),
    *("GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"),
)


class Child:
    """A long-lived child on three pipes. Killing it kills whatever it started."""

    def __init__(self, process: asyncio.subprocess.Process, group: ProcessGroup) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._process = process
        self._group = group
        self.pid = process.pid
        self.stdin, self.stdout, self.stderr = process.stdin, process.stdout, process.stderr

    @classmethod
    async def spawn(cls, command: Sequence[str], cwd: Path, environment: Mapping[str, str]) -> Self:
        group = ProcessGroup()
        try:
            line = command_line(command, cwd, environment)
            start = (
                functools.partial(asyncio.create_subprocess_shell, line)
                if isinstance(line, str)
                else functools.partial(asyncio.create_subprocess_exec, *line)
            )
            process = await start(
                cwd=cwd,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                limit=1 << 20,
                **group.options,
            )
            group.adopt(process.pid)
        except BaseException:
            group.kill_all()
            raise
        return cls(process, group)

    async def wait(self) -> int:
        return await self._process.wait()

    async def exited(self) -> int:
        """Unlike `wait`, it does not wait for the pipes, which an orphan may hold open."""
        while self._process.returncode is None:
            await asyncio.sleep(0.01)
        return self._process.returncode

    def kill_all(self) -> None:
        self._group.kill_all()

    async def kill(self) -> None:
        self.kill_all()
        with contextlib.suppress(ProcessLookupError):
            self._process.kill()  # in case the group's leader died before it
        self.stdin.close()
        await self._process.wait()
