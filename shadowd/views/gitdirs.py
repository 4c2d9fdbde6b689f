"""Private git folders, in which `status`, `diff` and `log` describe a shadow.

Each has its own HEAD, index, refs and config, no hooks, and borrows the real repository's objects.
"""

import contextlib
import itertools
import os
import re
import shutil
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from shadowd.entries import Digest
from shadowd.paths import ROOT, RelPath
from shadowd.store.blobs import digest_of
from shadowd.store.store import Store
from shadowd.system import remove_tree
from shadowd.views.git_commits import restore_commits
from shadowd.views.ignored import walk
from shadowd.workspace.git import DETACHED, Git, GitFailed
from shadowd.workspace.repository import Repository

LFS = "lfs"

_BORROWED = "borrowed"  # Git LFS looks for its own objects beside those that git borrows
_COMMON = ("refs", "packed-refs", "reftable", "shallow", "info", "config")
_UNDER_WAY = re.compile(r"(?!FETCH|ORIG)\w+_HEAD|MERGE_\w+|AUTO_MERGE|rebase-\w+|sequencer")
# Any other folder is some tool's, such as git-crypt's, whose filter may need it.
_NOT_OF_TOOLS = {*_COMMON, LFS, _BORROWED, "objects", "hooks", "logs", "worktrees", "modules"}
_MAX_COPIED_FILES, _MAX_COPIED_BYTES = 200, 5 << 20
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


def shared_owner(workspace: Path) -> str:
    """The owner of the views in which all of a workspace's checks run, so that caches stay warm."""
    return f"check-{digest_of(os.fsencode(workspace)).hex()[:12]}"


@dataclass(frozen=True, slots=True)
class Origin:
    """The snapshot that a tree goes back to."""

    owner: str
    """Whose views are used. What a command leaves in them stays for the owner's next."""
    workspace: Path
    base: Digest
    branch: str
    commit_id: str
    time: float
    family: str
    """Commits made in a view last as long as this stays the same."""
    lender: str = ""
    """The shadow whose installs and builds its views get a copy of."""

    @property
    def is_shared(self) -> bool:
        return self.owner.startswith(shared_owner(self.workspace))

    def for_checks(self, *, with_own_files: bool = False) -> "Origin":
        """Views with a shadow's files are removed as soon as nothing runs in them."""
        lender = self.owner if with_own_files else ""
        owner = shared_owner(self.workspace) + lender
        return replace(self, owner=owner, family=self.base.hex(), lender=lender)


@dataclass(frozen=True, slots=True)
class Since:
    """How the workspace has moved on since that snapshot."""

    checkout: tuple[str, str]
    """Its branch and commit now."""
    saved: set[Path]


@dataclass(frozen=True, slots=True)
class GitFolder:
    real: Repository
    private: Path
    seen_at: Path
    """Where it is mounted, if the view is at the workspace's own path."""
    shared: dict[str, Path] = field(default_factory=dict)
    """The real folders to mount in it, read-only."""

    def refs(self) -> dict[Path, bytes]:
        """Changes with every commit, branch, tag and stash."""
        files = [self.private / "HEAD", self.private / "packed-refs"]
        files += (f for name in ("refs", "reftable") for f in (self.private / name).rglob("*"))
        found = {}
        for file in files:
            with contextlib.suppress(FileNotFoundError):  # git may be at work there
                if file.is_file() and not file.is_symlink() and file.suffix != ".lock":
                    found[file] = file.read_bytes()
        return found


def _copy(source: Path, target: Path) -> None:
    with contextlib.suppress(FileNotFoundError, shutil.Error):  # git may be at work there
        if source.is_dir():
            skip = shutil.ignore_patterns("*.lock")
            shutil.copytree(source, target, ignore=skip, dirs_exist_ok=True)
        else:
            shutil.copy2(source, target)


def _is_small(folder: Path) -> bool:
    sizes = [s.st_size for _, s in itertools.islice(walk(folder, ROOT), _MAX_COPIED_FILES)]
    return len(sizes) < _MAX_COPIED_FILES and sum(sizes) < _MAX_COPIED_BYTES


def _begun_before(file: Path, time: float) -> bool:
    with contextlib.suppress(OSError):
        return file.stat().st_mtime <= time
    return False


class GitFolders:
    """One shadow's. Commits made in them stay for its next command."""

    def __init__(self, folder: Path, git: Git, store: Store) -> None:
        self._folder = folder
        self._store = store
        self._git = git
        self._lock = threading.Lock()
        self._made: dict[object, GitFolder] = {}

    def get(
        self,
        real: Repository,
        origin: Origin,
        since: Callable[[], Since],
        hidden: tuple[RelPath, ...],
        top: Path | None,
    ) -> GitFolder:
        """`top` is the work tree, if not at its real path."""
        key = real, origin.family, hidden, top
        with self._lock:
            if key not in self._made:
                # The `.git` of a repository above the workspace may be a file, which names `own`.
                above = real.top in origin.workspace.parents
                private = self._folder / str(len(self._made))
                made = GitFolder(real, private, real.own if above else real.top / ".git")
                if above and (real.own / "modules").is_dir():  # submodules beside the workspace
                    made.shared["modules"] = real.own / "modules"
                remove_tree(private)
                self._fill(made, top)
                self._adjust(made, origin, since(), hidden, whole=top is None)
                self._made[key] = made
            return self._made[key]

    def _fill(self, made: GitFolder, top: Path | None) -> None:
        real, private = made.real, made.private
        for folder in ("objects/info", "refs", LFS):
            (private / folder).mkdir(parents=True)
        own = [real.own / name for name in ("HEAD", "index", "info", "config.worktree")]
        own += real.own.glob("sharedindex.*")
        for source in (*(real.common / name for name in _COMMON), *own):
            _copy(source, private / source.name)
        for source in (s for top in dict.fromkeys((real.common, real.own)) for s in top.iterdir()):
            name = source.name
            if source.is_dir() and name not in _NOT_OF_TOOLS and not _UNDER_WAY.fullmatch(name):
                if _is_small(source):
                    _copy(source, private / name)
                else:
                    made.shared[name] = source
        for name in ("objects", LFS):
            if (real.common / name).is_dir():
                made.shared[f"{_BORROWED}/{name}"] = real.common / name
        for name in () if top else made.shared:
            (private / name).mkdir(parents=True, exist_ok=True)
        objects = ((real.common if top else made.seen_at / _BORROWED) / "objects").as_posix()
        (private / "objects/info/alternates").write_bytes(os.fsencode(f'"{_quoted(objects)}"\n'))
        with open(private / "config", "ab") as config:
            with contextlib.suppress(FileNotFoundError):  # as for a sparse checkout
                config.write(b"\n" + (private / "config.worktree").read_bytes())
            config.write(os.fsencode(_CONFIG.format(top=_quoted(str(top or real.top)))))

    def _adjust(
        self,
        made: GitFolder,
        origin: Origin,
        since: Since,
        hidden: tuple[RelPath, ...],
        *,
        whole: bool,
    ) -> None:
        real, index = made.real, made.private / "index"
        seconds = index.stat().st_mtime // 1 if index.exists() else 0

        def git(*arguments: str, data: bytes = b"") -> str:
            env = {"GIT_DIR": str(made.private), "GIT_WORK_TREE": str(real.top)}
            env["GIT_OBJECT_DIRECTORY"] = str(real.common / "objects")
            env["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = f'"{_quoted(str(made.private / "objects"))}"'
            return self._git.run(real.top, *arguments, data=data, env=env)

        own = origin.workspace.is_relative_to(real.top) and bool(origin.commit_id)
        moved = own and since.checkout != (origin.branch, origin.commit_id)
        under_way = [file for file in real.own.iterdir() if _UNDER_WAY.fullmatch(file.name)]
        as_then = not moved and all(_begun_before(file, origin.time) for file in under_way)
        for file in under_way if as_then or not own else ():
            _copy(file, made.private / file.name)
        with contextlib.suppress(GitFailed):  # its commit may have been pruned since
            if own:
                if not as_then:
                    git("read-tree", "--reset", "-i", origin.commit_id)
                elif since.saved and not _begun_before(index, origin.time):
                    staged = git("diff-index", "--cached", "-z", "--no-renames", origin.commit_id)
                    git("update-index", "-z", "--index-info", data=_unstaged(staged, real, since))
                if moved or real.own != real.common:
                    if origin.branch != DETACHED:
                        git("symbolic-ref", "HEAD", f"refs/heads/{origin.branch}")
                    how = ["--no-deref"] if origin.branch == DETACHED else []
                    git("update-ref", *how, "HEAD", origin.commit_id)
            holds_workspace = origin.workspace.is_relative_to(real.top)
            if holds_workspace and (kept := self._store.commits.of(origin.owner, origin.commit_id)):
                restore_commits(git, self._store.blobs, kept, made.private)
            # What the view lacks on purpose must not count as deleted.
            outside = not whole and real.top in origin.workspace.parents
            if hidden or outside:
                unseen, inside = {origin.workspace / path for path in hidden}, origin.workspace
                tracked = ((real.top / n, n) for n in git("ls-files", "-z").split("\0")[:-1])
                names = (
                    n for f, n in tracked if f in unseen or (outside and inside not in f.parents)
                )
                data = b"".join(os.fsencode(f"{name}\0") for name in names)
                git("update-index", "-z", "--skip-worktree", "--stdin", data=data)
        if index.exists():  # git then reads every file that was saved in that second
            os.utime(index, (seconds, seconds))


def _unstaged(staged: str, real: Repository, since: Since) -> bytes:
    """From `diff-index` to the entries that take back what was saved and staged since."""
    fields, entries = staged.split("\0"), []
    for facts, name in zip(fields[::2], fields[1::2], strict=False):
        mode, _, object_id, _, status = facts[1:].split()
        if status != "U" and real.top / name in since.saved:
            entries.append(os.fsencode(f"{mode} {object_id}\t{name}\0"))
    return b"".join(entries)
