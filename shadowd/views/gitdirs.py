"""Private git folders, in which `status`, `diff` and `log` describe a shadow.

Each has its own HEAD, index, refs and config, no hooks, and borrows the real repository's objects.
"""

import contextlib
import os
import shutil
import threading
from dataclasses import dataclass
from pathlib import Path

from shadowd.paths import RelPath
from shadowd.store.shadows import Shadow
from shadowd.system import remove_tree
from shadowd.workspace.git import DETACHED, Git, GitFailed
from shadowd.workspace.repository import Repository

BORROWED = "borrowed-objects"

_COMMON = ("refs", "packed-refs", "reftable", "shallow", "info", "config")
# A copy has other inodes and change times, and would be hashed whole at every `git status`.
_CONFIG = """
[core]
bare = false
checkStat = minimal
trustCtime = false
fsmonitor = false
untrackedCache = false
worktree = "{top}"
[gc]
auto = 0
[maintenance]
auto = false
[extensions]
worktreeConfig = false
"""


def _quoted(text: str) -> str:
    return text.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")


@dataclass(frozen=True, slots=True)
class GitFolder:
    real: Repository
    private: Path


class GitFolders:
    """One shadow's. Commits made in them stay for its next command, until a sync."""

    def __init__(self, folder: Path, git: Git) -> None:
        self._folder = folder
        self._git = git
        self._lock = threading.Lock()
        self._made: dict[object, GitFolder] = {}

    def get(
        self,
        real: Repository,
        shadow: Shadow,
        checkout: tuple[str, str],
        hidden: tuple[RelPath, ...],
        top: Path | None,
    ) -> GitFolder:
        """`checkout` is the workspace's now. `top` is the work tree, if not at its real path."""
        key = real, shadow.family, hidden, top
        with self._lock:
            if key not in self._made:
                made = GitFolder(real, self._folder / str(len(self._made)))
                remove_tree(made.private)
                self._copy(made, top)
                if real.top in shadow.workspace.parents and (real.own / "modules").is_dir():
                    (made.private / "modules").mkdir()  # for submodules beside the workspace
                self._adjust(made, shadow, checkout, hidden, whole=top is None)
                self._made[key] = made
            return self._made[key]

    def _copy(self, made: GitFolder, top: Path | None) -> None:
        real, private = made.real, made.private
        for folder in ("objects/info", "refs"):
            (private / folder).mkdir(parents=True)
        own = [real.own / "HEAD", real.own / "index", *real.own.glob("sharedindex.*")]
        for source in (*(real.common / name for name in _COMMON), *own):
            with contextlib.suppress(FileNotFoundError, shutil.Error):  # git may be at work there
                if source.is_dir():
                    skip = shutil.ignore_patterns("*.lock")
                    shutil.copytree(source, private / source.name, ignore=skip, dirs_exist_ok=True)
                else:
                    shutil.copy2(source, private / source.name)
        objects = (real.common / "objects").as_posix() if top else f"../{BORROWED}"
        (private / "objects/info/alternates").write_bytes(os.fsencode(f'"{_quoted(objects)}"\n'))
        if not top:
            (private / BORROWED).mkdir()
        with open(private / "config", "ab") as config:
            config.write(os.fsencode(_CONFIG.format(top=_quoted(str(top or real.top)))))

    def _adjust(
        self,
        made: GitFolder,
        shadow: Shadow,
        checkout: tuple[str, str],
        hidden: tuple[RelPath, ...],
        *,
        whole: bool,
    ) -> None:
        real, index = made.real, made.private / "index"
        seconds = index.stat().st_mtime // 1 if index.exists() else 0

        def git(*arguments: str, data: bytes = b"") -> str:
            env = {"GIT_DIR": str(made.private), "GIT_WORK_TREE": str(real.top)}
            env["GIT_OBJECT_DIRECTORY"] = str(real.common / "objects")
            return self._git.run(real.top, *arguments, data=data, env=env)

        with contextlib.suppress(GitFailed):  # its commit may have been pruned since
            if shadow.workspace.is_relative_to(real.top) and shadow.commit_id:
                moved = checkout != (shadow.branch, shadow.commit_id)
                if moved or (index.exists() and index.stat().st_mtime > shadow.opened_at):
                    git("read-tree", "--reset", "-i", shadow.commit_id)
                if moved or real.own != real.common:
                    if shadow.branch != DETACHED:
                        git("symbolic-ref", "HEAD", f"refs/heads/{shadow.branch}")
                    how = ["--no-deref"] * (shadow.branch == DETACHED)
                    git("update-ref", *how, "HEAD", shadow.commit_id)
            # What the view lacks on purpose must not count as deleted.
            outside = not whole and real.top in shadow.workspace.parents
            if hidden or outside:
                unseen, inside = {shadow.workspace / path for path in hidden}, shadow.workspace
                tracked = ((real.top / n, n) for n in git("ls-files", "-z").split("\0")[:-1])
                names = (
                    n for f, n in tracked if f in unseen or (outside and inside not in f.parents)
                )
                data = b"".join(os.fsencode(f"{name}\0") for name in names)
                git("update-index", "-z", "--skip-worktree", "--stdin", data=data)
        if index.exists():  # git then reads every file that was saved in that second
            os.utime(index, (seconds, seconds))
