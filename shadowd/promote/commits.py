"""Stashes and branches in the user's repository, made without touching its index or checkout."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from shadowd.entries import Change, Entry, Kind
from shadowd.errors import Code, ShadowError
from shadowd.paths import RelPath, relative
from shadowd.store.blobs import Blobs
from shadowd.store.commits import Commits
from shadowd.workspace.git import DETACHED, Git, GitFailed

Files = Mapping[RelPath, Entry | None]

_MODES = {Kind.FILE: "100644", Kind.EXECUTABLE: "100755", Kind.SYMLINK: "120000"}
_STAND_IN = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "shadowd"), ("EMAIL", "shadowd@localhost"))
}


def repository_of(root: Path, path: str = "") -> Path | None:
    """The innermost repository that holds a path of the workspace."""
    folder = (root / path).parent if path else root
    return next((up for up in (folder, *folder.parents) if os.path.lexists(up / ".git")), None)


def _unseen_modes(git: Git, repository: Path) -> list[str]:
    """Those that git keeps though the checkout cannot show them, as on Windows."""
    ask = ("config", "--type=bool", "--default=true")
    settings = {"core.fileMode": Kind.EXECUTABLE, "core.symlinks": Kind.SYMLINK}
    return [_MODES[k] for key, k in settings.items() if git.run(repository, *ask, key) == "false"]


def _tree(
    git: Git, blobs: Blobs, repository: Path, parent: str, files: Mapping[str, Entry | None]
) -> str:
    """Bytes are converted as `git add` would, by the repository's line-ending rules and filters."""
    unseen = _unseen_modes(git, repository)
    with tempfile.TemporaryDirectory(dir=git.scratch) as folder:

        def run(*arguments: str, data: bytes = b"") -> str:
            env = {"GIT_INDEX_FILE": f"{folder}/index"}
            options = ("-c", "core.splitIndex=false", "--literal-pathspecs")
            return git.run(repository, *options, *arguments, data=data, env=env)

        run("read-tree", parent or "--empty")
        removals, additions = b"", b""
        for path, entry in files.items():
            if entry:
                old = run("ls-files", "--stage", "--eol", "--", path)
                keeps_mode = entry.kind is Kind.FILE and old[:6] in unseen
                mode = old[:6] if keeps_mode else _MODES[entry.kind]
                hashing = _hashing(path, old, is_link=mode == _MODES[Kind.SYMLINK])
                blob = git.run(repository, *hashing, data=blobs.read(entry.digest))
                additions += os.fsencode(f"{mode} {blob}\t{path}\0")
            elif parent:
                removals += os.fsencode(f"0 {'0' * len(parent)}\t{path}\0")
        run("update-index", "-z", "--index-info", data=removals + additions)
        return run("write-tree")


def _hashing(path: str, old: str, *, is_link: bool) -> tuple[str, ...]:
    """`old` is from `ls-files --stage --eol`.

    Automatic conversion spares a file that was committed with CRLF, but `hash-object` does not
    look at what was committed.
    """
    command, facts = ("hash-object", "-w", "--stdin"), old.rpartition("\t")[0]
    had_crlf = "i/crlf" in facts or "i/mixed" in facts
    if is_link or (had_crlf and "attr/text=auto" in facts):
        return *command, "--no-filters"
    return *(("-c", "core.autocrlf=false") if had_crlf else ()), *command, f"--path={path}"


def _commit(git: Git, repository: Path, tree: str, parents: list[str], message: str) -> str:
    arguments = ("commit-tree", tree, *(word for parent in parents for word in ("-p", parent)))
    data = f"{message}\n".encode(errors="replace")
    try:
        return git.run(repository, *arguments, data=data)
    except GitFailed:  # the user has told git no name
        return git.run(repository, *arguments, data=data, env=_STAND_IN)


def _cannot_stash(why: object) -> ShadowError:
    hint = "Nothing was changed. With `overwrite`, undo brings your side back."
    return ShadowError(Code.GIT_FAILED, f"Your side cannot be stashed: {why}.", hint)


def require_stashable(git: Git, root: Path, files: Files) -> None:
    try:
        for repository in {repository_of(root, path) for path in files}:
            if repository is None or not git.checkout(repository)[1]:
                raise GitFailed("the files are not in a git repository that has a commit")
    except GitFailed as error:
        raise _cannot_stash(error) from None


def prepare_stash(
    git: Git, blobs: Blobs, root: Path, files: Files, message: str
) -> Callable[[], None]:
    """Writes a stash's objects, in each repository concerned. The function puts it on the list."""
    by_repository: dict[Path, dict[str, Entry | None]] = defaultdict(dict)
    for path, entry in files.items():
        repository = repository_of(root, path) or root
        by_repository[repository][relative(root / path, repository)] = entry
    stashes = []
    try:
        for repository, inside in by_repository.items():
            _, head = git.checkout(repository)
            index = _commit(git, repository, f"{head}^{{tree}}", [head], f"index: {message}")
            tree = _tree(git, blobs, repository, head, inside)
            stashes.append((repository, _commit(git, repository, tree, [head, index], message)))
    except GitFailed as error:
        raise _cannot_stash(error) from None

    def store() -> None:
        for repository, commit in stashes:
            git.run(repository, "stash", "store", "--message", message, commit)

    return store


def create_branch(
    git: Git,
    blobs: Blobs,
    root: Path,
    parent: str,
    changes: Sequence[Change],
    branch: str,
    message: str,
    tip: str,
) -> tuple[list[str], list[str]]:
    """The new commits, and their files that also hold uncommitted work of the user's.

    `parent` is empty in a repository that has no commit yet. `tip` is that, or the last of the
    shadow's own commits, which another follows only if they do not hold all the changes.
    """
    repository = repository_of(root)
    before: Files = {change.old_path: change.old for change in changes if change.old}
    after: Files = dict.fromkeys(before) | {change.path: change.new for change in changes}
    try:
        if repository is None:
            raise GitFailed(f"{root} is not in a git repository")
        if nested := [path for path in after if repository_of(root, path) != repository]:
            raise GitFailed(f"{nested[0]} belongs to a submodule or a nested repository")
        _require_new(git, repository, branch)

        def tree(start: str, files: Files) -> str:
            inside = {relative(root / p, repository): entry for p, entry in files.items()}
            return _tree(git, blobs, repository, start, inside)

        listing = ("diff-tree", "-r", "-z", "--name-only", "--no-renames")
        known = {path: old for path, old in before.items() if old and blobs.is_sound(old.digest)}
        mixed = git.run(repository, *listing, tree(parent, {}), tree(parent, known))
        commit, final = tip, tree(tip, after)
        if tip == parent or final != tree(tip, {}):
            commit = _commit(git, repository, final, [tip] if tip else [], message)
        made = git.run(
            repository, "rev-list", "--reverse", commit, "--not", *filter(None, [parent])
        )
        git.run(
            repository, "update-ref", "-m", "shadowd export", f"refs/heads/{branch}", commit, ""
        )
    except GitFailed as error:
        hint = "Choose another branch, or export to a folder with --dir."
        raise ShadowError(Code.GIT_FAILED, f"No branch was made: {error}.", hint) from None
    return made.split() or [commit], mixed.split("\0")[:-1]


def unpack_commits(git: Git, blobs: Blobs, root: Path, made: Commits) -> list[RelPath]:
    """Puts their objects into the repository, and gives the workspace's files that they change."""
    git.run(root, "index-pack", "--stdin", "--strict", data=blobs.read(made.pack))
    start = made.parent or git.run(root, "mktree")
    listing = "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--relative"
    names = git.run(root, *listing, "--ignore-submodules", start, made.refs["HEAD"])
    return list(map(RelPath, names.split("\0")[:-1]))


def _require_new(git: Git, repository: Path, branch: str) -> None:
    try:
        if "\0" in branch or branch.startswith("-") or branch in (DETACHED, "@"):
            raise GitFailed
        git.run(repository, "check-ref-format", f"refs/heads/{branch}")
    except GitFailed:
        raise GitFailed(f"{branch[:100]!r} is not a valid name for one") from None
    # The checked-out branch may have no commit yet, and giving it one would change the checkout.
    current, _ = git.checkout(repository)
    if branch == current or git.run(repository, "branch", "--list", branch):
        raise GitFailed(f"{branch} already exists")
    if branch.startswith(f"{current}/") or current.startswith(f"{branch}/"):
        raise GitFailed(f"git cannot have both {branch} and {current}")
