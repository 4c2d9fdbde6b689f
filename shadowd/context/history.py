"""What a repository's recent commits say of its files."""

from typing import NamedTuple

from shadowd.paths import RelPath
from shadowd.workspace.git import GitFailed
from shadowd.workspace.workspace import Workspace

_COMMITS = 3000
_MOST_FILES = 20  # a larger commit is about none of them


class Commit(NamedTuple):
    subject: str
    paths: list[RelPath]


def history(workspace: Workspace) -> list[Commit]:
    """Newest first, and empty outside git. It only ranks files: none of it is sent."""
    words = ["log", "-z", f"-{_COMMITS}", "--no-merges", "--no-renames", "--no-show-signature"]
    words += "--relative", "--name-only", "--format=%x01%s"
    try:
        log = workspace.git.run(workspace.root, *words, env={"GIT_NO_LAZY_FETCH": "1"})
    except GitFailed:
        return []
    return parse(log)


def parse(log: str) -> list[Commit]:
    entries = (entry.split("\0") for entry in log.split("\x01"))
    found = (Commit(e[0], [RelPath(p.lstrip("\n")) for p in e[1:] if p]) for e in entries)
    return [commit for commit in found if 0 < len(commit.paths) <= _MOST_FILES]
