"""A commit as a checkout of it would be, made from a snapshot and what differs from it.

git's blobs are not the working bytes. Line endings and encodings are converted here. A filter, such
as Git LFS, is the repository's own program: none runs, and the files that have one are only named.
"""

import contextlib
import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from shadowd.entries import GIT_KINDS, Digest, Entry, Kind
from shadowd.errors import Code, ShadowError
from shadowd.paths import RelPath, relative
from shadowd.store.store import Store
from shadowd.store.trees import EMPTY_TREE
from shadowd.workspace.files import capture
from shadowd.workspace.git import GitFailed
from shadowd.workspace.repository import Repository
from shadowd.workspace.workspace import Snapshot, Workspace

_ATTEMPTS = 3


class Blob(NamedTuple):
    top: Path
    """Of its repository."""
    name: str
    """From there."""
    mode: str
    object_id: str

    @property
    def kind(self) -> Kind:
        return GIT_KINDS[self.mode]


@dataclass(frozen=True, slots=True)
class Committed:
    now: Snapshot
    tree: Digest
    filtered: dict[RelPath, Blob]
    """In `tree`, these are still as they are now."""


def committed(workspace: Workspace, store: Store, since: str) -> Committed:
    """Of HEAD, or of its merge base with `since`."""
    with workspace.lock:
        for _ in range(_ATTEMPTS):
            now = workspace.snapshot()
            if not (repositories := workspace.repositories()) or not now.branch:
                message = f"{workspace.root} is in no git repository, so it has no commit."
                hint = "Run `git init` and commit, or check a shadow: shadowctl check ID."
                raise ShadowError(Code.BAD_WORKSPACE, message, hint)
            commit = _merge_base(workspace, since) if since else now.commit
            if not commit:
                return Committed(now, EMPTY_TREE, {})
            found = _Difference(workspace, store, now.tree)
            try:
                found.of_all(repositories, commit)
            except GitFailed as error:
                message = f"The commit {commit[:12]} cannot be read: {error}."
                raise ShadowError(Code.GIT_FAILED, message, "`git fetch` may bring it.") from None
            if workspace.snapshot() == now:
                return Committed(now, store.trees.update(now.tree, found.updates), found.filtered)
    message = "The workspace kept changing while it was compared with the commit."
    raise ShadowError(Code.IO_ERROR, message, "Try again when it is at rest.")


def _merge_base(workspace: Workspace, since: str) -> str:
    try:
        words = "merge-base", "--end-of-options", "HEAD", since.replace("\0", "")
        return workspace.git.run(workspace.root, *words)
    except GitFailed as error:
        message = f"HEAD has no merge base with {since[:200]!r}{str(error) and f': {error}'}."
        hint = "Name a branch or a commit. A shallow clone needs `git fetch --unshallow`."
        raise ShadowError(Code.GIT_FAILED, message, hint) from None


@dataclass
class _Difference:
    workspace: Workspace
    store: Store
    now: Digest
    updates: dict[RelPath, Entry | None] = field(default_factory=dict)
    filtered: dict[RelPath, Blob] = field(default_factory=dict)

    def of_all(self, repositories: list[Repository], commit: str) -> None:
        """A repository inside that the commit does not name is left as it is."""
        git, commits = self.workspace.git, {repositories[0].top: commit}
        for top in sorted(repository.top for repository in repositories[1:]):
            outer = max(each for each in commits if each in top.parents)
            with contextlib.suppress(GitFailed):
                commits[top] = git.run(
                    outer, "rev-parse", f"{commits[outer]}:{relative(top, outer)}"
                )
        for top, own in commits.items():
            self._of(top, own)

    def _of(self, top: Path, commit: str) -> None:
        root, folder = self.workspace.root, max(top, self.workspace.root)
        named = self.workspace.git.run(folder, "config", "-z", "--list", "--name-only").split("\0")
        drivers = {key.rpartition(".")[0] for key in named if key.startswith("filter.")}
        off = [f"{d}.{key}" for d in drivers for key in ("clean", "smudge", "process", "required")]
        env = {"GIT_CONFIG_COUNT": str(len(off)), "GIT_NO_LAZY_FETCH": "1"}
        for number, key in enumerate(off):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": ""}

        def git(*words: str, at: Path = top, given: str = "", index: str = "") -> str:
            more = {"GIT_INDEX_FILE": index} if index else {}
            return self.workspace.git.run(at, *words, data=os.fsencode(given), env=env | more)

        def path_of(name: str) -> RelPath:
            return RelPath(relative(top / name, root))

        others = git("ls-files", "-z", "--others", "--exclude-standard", "--full-name", at=folder)
        self.updates |= {path_of(name): None for name in others.split("\0")[:-1]}
        options = "-z", "--no-renames", "--ignore-submodules=all"
        fields = git("diff-index", *options, commit, "--", ".", at=folder).split("\0")
        blobs, sparse = {}, self.workspace.sparse_paths()
        for facts, name in zip(fields[::2], fields[1::2], strict=False):
            mode, new_mode, object_id, _, _ = facts[1:].split()
            if mode not in GIT_KINDS:
                self.updates[path_of(name)] = None
            elif path_of(name) not in sparse:
                blobs[path_of(name)] = Blob(top, name, mode, object_id), mode == new_mode

        # Most are only saved again, or have other line endings than git would give them.
        files = ((p, b) for p, (b, same) in blobs.items() if same and b.kind is not Kind.SYMLINK)
        alike = {
            p: b for p, b in files if self.store.trees.file(self.now, p) and b.name.isprintable()
        }
        names = "".join(f"./{blob.name}\n" for blob in alike.values())
        ids = dict(
            zip(alike, git("hash-object", "--stdin-paths", given=names).split(), strict=True)
        )
        same = {path for path, blob in alike.items() if ids[path] == blob.object_id}
        changed = {path: blob for path, (blob, _) in blobs.items() if path not in same}
        self.updates = {path: entry for path, entry in self.updates.items() if path not in same}

        names = "".join(f"{blob.name}\0" for blob in changed.values())
        said = git("check-attr", "-z", "--stdin", "filter", given=names).split("\0")
        with_filter = {
            n for n, d in zip(said[::3], said[2::3], strict=False) if f"filter.{d}" in drivers
        }
        self.filtered |= {path: blob for path, blob in changed.items() if blob.name in with_filter}
        plain = {path: blob for path, blob in changed.items() if blob.name not in with_filter}
        with tempfile.TemporaryDirectory(dir=self.store.scratch) as scratch:
            index = os.path.join(scratch, "index")
            entries = "".join(f"{b.mode} {b.object_id}\t{b.name}\0" for b in plain.values())
            alone = "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"
            git(*alone, "update-index", "-z", "--index-info", given=entries, index=index)
            prefix = f"--prefix={Path(scratch).as_posix()}/files/"
            git(*alone, "checkout-index", "--all", prefix, index=index)
            for path, blob in plain.items():
                if found := capture(Path(scratch, "files"), RelPath(blob.name), self.store.blobs):
                    self.updates[path] = found[0]
