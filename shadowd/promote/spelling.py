"""Names on a file system that folds letter case or Unicode forms, as macOS's does."""

import functools
import os
import unicodedata
from collections.abc import Collection, Iterable
from pathlib import Path

from shadowd.folders import open_folder
from shadowd.paths import RelPath, ancestors, basename, join, parent


def fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def folds_names(root: Path) -> bool:
    """Tells by looking an existing name up in the other case, since we may write no probe."""
    with os.scandir(root) as items:
        name = next((i.name for i in items if i.name.isascii() and i.name != i.name.swapcase()), "")
    probe = root / name if name else root
    other = probe.with_name(probe.name.swapcase())
    try:
        return other != probe and os.path.samestat(probe.lstat(), other.lstat())
    except OSError:
        return False


class Spelling:
    """For a workspace whose file system folds names."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._names = functools.cache(self._list)

    def _list(self, folder: RelPath) -> dict[str, str]:
        try:
            with open_folder(self._root, folder) as descriptor:
                return {fold(name): name for name in os.listdir(descriptor)}
        except (FileNotFoundError, NotADirectoryError):
            return {}

    def twin(self, path: RelPath) -> RelPath | None:
        """What is there under another spelling of the path, or of a folder above it."""
        for step in reversed([path, *ancestors(path)]):
            name = self._names(parent(step)).get(fold(basename(step)))
            if name not in (None, basename(step)):
                return join(parent(step), name)
        return None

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
