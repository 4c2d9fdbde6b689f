"""Takes a command's commits out of its private git folder, and puts them into a new one."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from shadowd.store.blobs import Blobs
from shadowd.store.commits import Commits
from shadowd.workspace.git import Git, GitFailed
from shadowd.workspace.repository import Repository

_LISTING = (
    "for-each-ref",
    "--format=%(refname) %(objectname)",
    "refs/heads",
    "refs/tags",
    "refs/stash",
)


def pack_commits(
    git: Git, blobs: Blobs, real: Repository, private: Path, refs: dict[Path, bytes], parent: str
) -> Commits:
    """`refs` are the files that hold them. The command could write the folder's config, so git
    runs in another, which has the user's. Raises GitFailed.
    """
    theirs = set(git.run(real.top, *_LISTING).splitlines())
    with tempfile.TemporaryDirectory(dir=git.scratch) as name:
        for inner in ("refs", "objects"):
            (Path(name) / inner).mkdir()
        for file, data in refs.items():
            (copy := name / file.relative_to(private)).parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(data)
        for inner in ("config", "shallow"):
            with contextlib.suppress(FileNotFoundError):
                shutil.copy(real.common / inner, name)
        others = (f"{folder / 'objects'}\n" for folder in (real.common, private))
        (Path(name) / "objects/info").mkdir()
        (Path(name) / "objects/info/alternates").write_bytes(os.fsencode("".join(others)))

        def run(*arguments: str, data: bytes = b"") -> str:
            return git.run(real.top, *arguments, data=data, env={"GIT_DIR": name})

        own = dict(line.split() for line in run(*_LISTING).splitlines() if line not in theirs)
        own["HEAD"], branch = run("rev-parse", "HEAD", "--symbolic-full-name", "HEAD").split()
        known = {parent, *(line.split()[1] for line in theirs)} - {""}
        wanted = "".join(f"{line}\n" for line in (*own.values(), *(f"^{id_}" for id_ in known)))
        digest = run("pack-objects", "--revs", "--quiet", f"{name}/own", data=wanted.encode())
        with open(f"{name}/own-{digest}.pack", "rb") as pack:
            stored = blobs.put_chunks(iter(lambda: pack.read(1 << 20), b""))
    return Commits(parent, "" if branch == "HEAD" else branch, own, stored)


def restore_commits(git: Callable[..., str], blobs: Blobs, made: Commits, private: Path) -> None:
    """Into a folder in which no command has run yet. It is left alone if they cannot be read."""
    (private / "objects/pack").mkdir()
    (pack := private / "objects/pack/pack-restored.pack").write_bytes(blobs.read(made.pack))
    with contextlib.suppress(GitFailed):
        git("index-pack", str(pack))
        git("read-tree", "--reset", "-i", made.refs["HEAD"])
        for ref, commit in made.refs.items():
            git("update-ref", "--no-deref", "--create-reflog", ref, commit)
        if made.branch:
            git("update-ref", made.branch, made.refs["HEAD"])
            git("symbolic-ref", "HEAD", made.branch)
