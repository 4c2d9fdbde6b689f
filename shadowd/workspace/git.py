"""Every use of git.

Only commands that run no hook, filter or monitor and never refresh the index are used. GitPython
serves through its stateless `Git` wrapper: a `Repo` leaks children and is unsafe across threads.
"""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import git

from shadowd.errors import Code, ShadowError
from shadowd.processes import SharedWarden

_READ_ONLY = ("--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null")


class GitFailed(Exception):
    pass


class Git:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._warden = SharedWarden()

    def close(self) -> None:
        self._warden.close()

    def _start(self, folder: Path, *arguments: str) -> Callable[[], tuple[int, bytes, str]]:
        """Starts git. The function returned waits for its status, output and complaint."""
        try:
            handle = git.Git(folder).execute(
                ["git", "-C", str(folder), *_READ_ONLY, *arguments],
                as_process=True,
                process_group=self._warden.group(),
            )
        except git.GitCommandNotFound as error:
            raise GitFailed("git is not installed") from error

        def finish() -> tuple[int, bytes, str]:
            assert handle.proc
            output, errors = handle.proc.communicate()
            complaint = errors.decode(errors="replace").strip().partition("\n")[0]
            return handle.proc.returncode, output, complaint

        return finish

    def _start_output(self, folder: Path, *arguments: str) -> Callable[[], bytes]:
        finish = self._start(folder, *arguments)

        def output() -> bytes:
            status, data, complaint = finish()
            if status != 0:
                raise GitFailed(complaint)
            return data

        return output

    def version(self) -> str:
        return self._start_output(self._scratch, "version")().decode().split()[2]

    def start_listing(self, folder: Path) -> Callable[[], bytes]:
        """Starts listing the tracked and untracked files, each ended by a NUL."""
        arguments = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return self._start_output(folder, *arguments)

    def ignored(self, folder: Path) -> list[str]:
        """Ignored files, and wholly ignored folders with a slash at the end."""
        arguments = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        return os.fsdecode(self._start_output(folder, *arguments)()).split("\0")[:-1]

    def is_ignored(self, folder: Path, path: str) -> bool:
        # "./" keeps a leading colon from being read as pathspec magic.
        status, _, complaint = self._start(folder, "check-ignore", "-q", "--", f"./{path}")()
        if status > 1:
            raise GitFailed(complaint)
        return status == 0

    def branch(self, folder: Path) -> str:
        """The current branch, which is empty when HEAD is detached."""
        _, name, _ = self._start(folder, "symbolic-ref", "--quiet", "--short", "HEAD")()
        return os.fsdecode(name).strip()

    def merge_text(self, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
        """The three-way merge, or None if the two sides conflict."""
        with tempfile.TemporaryDirectory(dir=self._scratch) as name:
            folder = Path(name)
            for side, data in (("ours", ours), ("base", base), ("theirs", theirs)):
                (folder / side).write_bytes(data)
            try:
                finish = self._start(folder, "merge-file", "--stdout", "ours", "base", "theirs")
            except GitFailed as error:
                message = f"A file changed on both sides and needs merging, but {error}."
                raise ShadowError(Code.IO_ERROR, message, "Install git.") from error
            status, merged, complaint = finish()
        if not 0 <= status <= 127:  # otherwise it counts the conflicts
            raise ShadowError(Code.IO_ERROR, f"git merge-file failed: {complaint}", "Try again.")
        return None if status else merged
