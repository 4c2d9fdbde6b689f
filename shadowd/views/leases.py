"""A note beside a view while a command runs in it, from which its work is saved after a crash."""

import contextlib
import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from shadowd.entries import Digest
from shadowd.paths import RelPath, is_within_any
from shadowd.store.store import Store
from shadowd.system import lstat, remove_tree, wait_for_lock
from shadowd.views.copy import require_intact
from shadowd.views.layer import Layer
from shadowd.views.links import Redirection
from shadowd.views.readback import ReadBack, Reader
from shadowd.views.rules import Rules
from shadowd.views.view import View, ViewKind

_NAME = "lease.json"
_AGREED = "agreed"


@dataclass(frozen=True, slots=True)
class Lease:
    shadow_id: str
    revision: int
    action: str
    tree: str
    written: str
    whole: bool
    bound: bool
    foreign: list[RelPath]


def note_lease(view: View, shadow_id: str, revision: int, action: str) -> Path:
    """The file is also the lock that the command's launcher holds."""
    about = (view.tree.hex(), str(view.written), view.kind is ViewKind.COPY, view.bound)
    lease = Lease(shadow_id, revision, action, *about, view.foreign())
    (view.folder / _AGREED).unlink(missing_ok=True)
    (file := view.folder / _NAME).write_text(json.dumps(asdict(lease)))
    return file


def note_agreed(view: View, tree: Digest) -> None:
    """For a command whose changes have been recorded up to this tree."""
    (new := view.folder / f"{_AGREED}.new").write_bytes(tree)
    new.replace(view.folder / _AGREED)


def agreed_tree(file: Path) -> Digest | None:
    with contextlib.suppress(FileNotFoundError):
        return Digest(file.with_name(_AGREED).read_bytes()) or None
    return None


def end_lease(view: View) -> None:
    (view.folder / _NAME).unlink(missing_ok=True)


def remove_unleased(folder: Path) -> None:
    """A view that still has its note holds work that has not been read back."""
    for inner in folder.glob("*"):
        with contextlib.suppress(OSError, RecursionError):  # it must not keep the daemon down
            if not (inner / _NAME).exists():
                remove_tree(inner)


def abandoned(folder: Path) -> Iterator[tuple[Path, Lease]]:
    """Each comes once its launcher has ended the command."""
    for file in folder.glob(f"*/{_NAME}"):
        try:
            with open(file) as text:
                wait_for_lock(text.fileno())
                lease = Lease(**json.load(text))
        except (ValueError, TypeError):  # cut short, so its command never started
            file.unlink()
        else:
            yield file, lease


def leased_trees(folder: Path) -> Iterator[Digest]:
    """Work cannot be read back without the tree that its command started on."""
    for file in folder.glob(f"*/{_NAME}"):
        with contextlib.suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            yield Digest(bytes.fromhex(json.loads(file.read_bytes())["tree"]))
            yield from filter(None, [agreed_tree(file)])


def read_abandoned(
    file: Path, lease: Lease, workspace: Path, store: Store, rules: Rules
) -> ReadBack:
    root, tree = Path(lease.written), Digest(bytes.fromhex(lease.tree))
    since, foreign = lstat(file).st_ctime_ns, set(lease.foreign)
    redirection = Redirection(workspace, root)

    def untouched(path: RelPath, status: os.stat_result) -> bool:
        placed = is_within_any(path, foreign)
        return placed and status.st_ctime_ns <= since and not store.trees.find(tree, path)

    def restore(path: RelPath, target: str) -> str:
        return target if lease.bound else redirection.restore(path, target, store, tree)

    require_intact(file.parent, root)
    layer = Layer(root, store.blobs)
    return Reader(layer, store, tree, rules, lease.whole, untouched, restore).read()
