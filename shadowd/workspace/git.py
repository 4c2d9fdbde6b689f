"""Running git, and what is asked of it without writing.

These commands run no hook, filter or monitor and never refresh the index. GitPython serves through
its stateless `Git` wrapper: a `Repo` leaks children and is unsafe across threads.
"""

import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import git

from shadowd.errors import Code, ShadowError
from shadowd.system import SharedProcessGroup
from shadowd.text import loosely

_READ_ONLY = ("--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null")
_LONG_PATHS = ("-c", "core.longpaths=true")  # for Git for Windows

DETACHED = "HEAD"


class GitFailed(Exception):
    pass


def _finish(handle: Any, data: bytes = b"") -> tuple[int, bytes, str]:
    """Its status, output and complaint."""
    output, errors = handle.proc.communicate(data)
    complaint = errors.decode(errors="replace").strip().partition("\n")[0]
    return handle.proc.returncode, output, complaint


class Git:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self._group = SharedProcessGroup()

    def close(self) -> None:
        self._group.close()

    def _spawn(self, folder: Path, *arguments: str, env: Mapping[str, str] | None = None) -> Any:
        """Keep what this returns: when it is dropped, git is killed."""
        try:
            return git.Git(folder).execute(
                ["git", "-C", str(folder), *_READ_ONLY, *_LONG_PATHS, *arguments],
                as_process=True,
                istream=subprocess.PIPE,
                env=env,
                **self._group.options(),
            )
        except git.GitCommandNotFound as error:
            raise GitFailed("git is not installed") from error

    def run(
        self, folder: Path, *arguments: str, data: bytes = b"", env: Mapping[str, str] | None = None
    ) -> str:
        status, output, complaint = _finish(self._spawn(folder, *arguments, env=env), data)
        if status != 0:
            raise GitFailed(complaint.removeprefix("fatal: ").removesuffix("."))
        return loosely(output).removesuffix("\n")

    def version(self) -> str:
        return self.run(self.scratch, "version").split()[2]

    def start_listing(self, folder: Path, most: int) -> Callable[[], bytes]:
        """Starts listing up to about `most` tracked and untracked files, each ended by a NUL."""
        handle = self._spawn(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")

        def output() -> bytes:
            data, count = bytearray(), 0
            while count < most and (part := os.read(handle.proc.stdout.fileno(), 1 << 20)):
                data += part
                count += part.count(0)
            if count >= most:
                handle.proc.kill()
            status, _, complaint = _finish(handle)
            if status != 0 and count < most:
                raise GitFailed(complaint)
            return bytes(data)

        return output

    def ignored(self, folder: Path) -> list[str]:
        """Ignored files, and wholly ignored folders with a slash at the end."""
        arguments = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        return self.run(folder, *arguments).split("\0")[:-1]

    def exceptions(self, folder: Path, repositories: Iterable[str]) -> object:
        """All that the index adds to the ignore rules in deciding what is listed: the ignored
        files that it tracks, its submodules, and the inner repositories whose files it tracks."""
        ignored = self.run(folder, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
        entries = "\0" + self.run(folder, "ls-files", "-z", "--stage")
        entered = {inner for inner in repositories if f"\t{inner}/" in entries}
        return ignored, re.findall(r"\x00160000 [^\t]*\t([^\0]*)", entries), entered

    def which_ignored(self, folder: Path, paths: Iterable[str]) -> set[str]:
        # "./" keeps a leading colon from being read as pathspec magic.
        data = b"".join(os.fsencode(f"./{path}\0") for path in paths)
        status, found, complaint = _finish(
            self._spawn(folder, "check-ignore", "-z", "--stdin"), data
        )
        if status > 1:
            raise GitFailed(complaint)
        return {name.removeprefix("./") for name in os.fsdecode(found).split("\0")[:-1]}

    def object_sizes(self, folder: Path, names: Iterable[str]) -> dict[str, int]:
        """Of those that exist."""
        data = "".join(f"{name}\n" for name in names).encode()
        lines = self.run(folder, "cat-file", "--batch-check", data=data).splitlines()
        return {words[0]: int(words[2]) for words in map(str.split, lines) if len(words) == 3}

    def objects(self, folder: Path, sizes: Mapping[str, int]) -> Iterator[tuple[str, bytes]]:
        data = "".join(f"{name}\n" for name in sizes).encode()
        status, output, complaint = _finish(self._spawn(folder, "cat-file", "--batch=-"), data)
        if status != 0:
            raise GitFailed(complaint)
        at = 0
        for name, size in sizes.items():  # each is "-", a line break, its bytes and another
            yield name, output[at + 2 : at + 2 + size]
            at += size + 3

    def checkout(self, folder: Path) -> tuple[str, str]:
        """The branch, which is DETACHED if there is none, and its commit, if it has one yet."""
        try:
            lines = self.run(folder, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--")
            commit, branch, *_ = lines.split("\n")
        except GitFailed:
            commit, branch = "", self.run(folder, "symbolic-ref", "--quiet", "HEAD")
        return branch.removeprefix("refs/heads/"), commit

    def merge_text(
        self,
        base: bytes,
        ours: bytes,
        theirs: bytes,
        *,
        labels: tuple[str, str] = ("ours", "theirs"),
        theirs_win: bool = False,
    ) -> tuple[bytes, bool]:
        """The three-way merge, and whether it is clean. If not, it holds markers."""
        # The user's merge.conflictStyle must not decide what counts as a conflict.
        command = ["-c", "merge.conflictStyle=merge", "merge-file", "--stdout"]
        if theirs_win:
            command.append("--theirs")
        named = ("-L", labels[0], "-L", "base", "-L", labels[1], "ours", "base", "theirs")
        with tempfile.TemporaryDirectory(dir=self.scratch) as name:
            folder = Path(name)
            for side, data in (("ours", ours), ("base", base), ("theirs", theirs)):
                (folder / side).write_bytes(data)
            try:
                handle = self._spawn(folder, *command, *named)
            except GitFailed as error:
                message = f"A file changed on both sides and needs merging, but {error}."
                raise ShadowError(Code.IO_ERROR, message, "Install git.") from error
            status, merged, complaint = _finish(handle)
        if not 0 <= status <= 127:  # otherwise it counts the conflicts
            raise ShadowError(Code.IO_ERROR, f"git merge-file failed: {complaint}", "Try again.")
        return merged, status == 0
