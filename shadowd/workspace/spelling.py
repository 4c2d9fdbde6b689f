"""Names on a file system that folds letter case or Unicode forms, as on macOS and Windows."""

import functools
import os
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

from shadowd.entries import Digest, Kind
from shadowd.paths import ROOT, RelPath, ancestors, basename, join, parent
from shadowd.store.trees import Trees
from shadowd.system import open_folder


def composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def fold(name: str) -> str:
    return composed(name).casefold()


def in_existing_form(trees: Trees, tree: Digest, path: RelPath) -> RelPath:
    """Each name that the tree has only in another Unicode form is given that form."""
    if path.isascii():
        return path
    found = ROOT
    for name in path.split("/"):
        folder = trees.find(tree, found)
        names = trees.listing(folder.digest) if folder and folder.kind is Kind.FOLDER else {}
        alike = (other for other in names if composed(other) == composed(name))
        found = join(found, name if name in names else next(alike, name))
    return found


def folds_names(root: Path) -> bool:
    """Tells by looking an existing name up in the other case, since we may write no probe."""
    with os.scandir(root) as items:
        name = next((i.name for i in items if i.name.isascii() and i.name != i.name.swapcase()), "")
    probe = root / name if name else root
    other = probe.with_name(probe.name.swapcase())
    try:
        return other.name != probe.name and os.path.samestat(probe.lstat(), other.lstat())
    except OSError:
        return False


def twins(
    trees: Trees, tree: Digest, paths: Iterable[RelPath], key: Callable[[str], str] = fold
) -> Iterator[tuple[str, str]]:
    """The pairs of names on the way to these files that such a file system takes for one."""
    for step in {step for path in paths for step in (path, *ancestors(path))}:
        folder, name = trees.find(tree, parent(step)), basename(step)
        for other in trees.listing(folder.digest) if folder and folder.kind is Kind.FOLDER else ():
            if other != name and key(other) == key(name):
                yield step, join(parent(step), other)


class Spelling:
    """For a workspace whose file system folds names."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._names = functools.cache(self._list)

    def _list(self, folder: RelPath) -> dict[str, str]:
        try:
            with open_folder(self._root, folder) as opened:
                return {fold(name): name for name in opened.names()}
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return {}

    def twin(self, path: RelPath) -> RelPath | None:
        """What is there under another spelling of the path, or of a folder above it."""
        for step in reversed([path, *ancestors(path)]):
            name = self._names(parent(step)).get(fold(basename(step)))
            if name not in (None, basename(step)):
                return join(parent(step), name)
        return None

    def as_on_disk(self, path: RelPath) -> RelPath:
        """git goes on listing a name as it was spelt when it was added."""
        found = ROOT
        for name in path.split("/"):
            found = join(found, self._names(found).get(fold(name), name))
        return found

    def is_exact(self, path: RelPath) -> bool:
        """Whether that is its own name, and no other spelling or short name that leads there."""
        steps = (path, *ancestors(path))
        return all(basename(step) in self._names(parent(step)).values() for step in steps)

    def collisions(self, written: Iterable[RelPath], deleted: Collection[RelPath]) -> list[RelPath]:
        spellings: dict[str, RelPath] = {}
        colliding = []
        for path in written:
            twin = self.twin(path)
            steps = (path, *ancestors(path))
            rival = any(spellings.setdefault(fold(step), step) != step for step in steps)
            if rival or (twin and twin not in deleted):
                colliding.append(path)
        return colliding
