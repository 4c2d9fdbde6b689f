"""Where a git repository keeps its files."""

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from shadowd.workspace.files import signature
from shadowd.workspace.git import Git, GitFailed


@dataclass(frozen=True, slots=True)
class Repository:
    top: Path
    own: Path
    """Holds HEAD and the index."""
    common: Path
    """Holds objects, refs and config. It differs from `own` in a linked worktree."""

    @classmethod
    def at(cls, top: Path) -> Self | None:
        own = top / ".git"
        try:
            if own.is_file():
                own = top / _line(own).removeprefix("gitdir: ")
            common = own / _line(own / "commondir") if (own / "commondir").exists() else own
            usable = (own / "HEAD").is_file() and (common / "objects").is_dir()
        except (OSError, ValueError):
            return None
        return cls(top, own.resolve(), common.resolve()) if usable else None

    @classmethod
    def around(cls, folder: Path) -> Self | None:
        top = next((up for up in (folder, *folder.parents) if os.path.lexists(up / ".git")), None)
        return cls.at(top) if top else None

    def exclude_files(self, git: Git) -> list[Path]:
        """Ignore rules from outside the work tree, the weaker first. They need not exist."""
        personal = _config_home() / "ignore"
        with contextlib.suppress(GitFailed):
            personal = self.top / git.run(self.top, "config", "--path", "core.excludesFile")
        return [personal, self.common / "info/exclude"]

    def head_state(self) -> object:
        """Equal while the same branch and commit are checked out. None if we cannot tell."""
        with contextlib.suppress(OSError):
            head = _line(self.own / "HEAD")
            if not head.startswith("ref: "):
                return head
            if (ref := self.common / head.removeprefix("ref: ")).is_file():
                return None if (commit := _line(ref)).startswith("ref: ") else (head, commit)
            if not (self.common / "reftable").exists():
                return head, signature((self.common / "packed-refs").stat())
        return None

    def config_files(self, git: Git) -> list[Path]:
        """With those that they include. They need not exist."""
        personal = os.environ.get("GIT_CONFIG_GLOBAL") or os.path.expanduser("~/.gitconfig")
        found = {self.common / "config", self.own / "config.worktree"}
        found |= {Path(personal), _config_home() / "config"}
        with contextlib.suppress(GitFailed):
            fields = git.run(self.top, "config", "-z", "--show-origin", "--list").split("\0")
            for origin, setting in zip(fields[::2], fields[1::2], strict=False):
                key, _, value = setting.partition("\n")
                found.add(file := self.top / origin.removeprefix("file:"))
                if key.startswith("include") and key.endswith(".path"):
                    found.add(file.parent / os.path.expanduser(value))
        return sorted(found)


def _config_home() -> Path:
    """As the git that we start will find it."""
    return Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git")


def _line(file: Path) -> str:
    return os.fsdecode(file.read_bytes()).rstrip("\r\n")
