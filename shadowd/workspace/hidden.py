"""The paths that `.shadowignore` and `.cursorignore` keep from agents."""

import contextlib
import functools
import os
from collections.abc import Iterator
from pathlib import Path

from shadowd import system
from shadowd.entries import Digest, Kind
from shadowd.errors import Code, ShadowError, from_os_error
from shadowd.paths import ROOT, RelPath, ancestors, is_git_name, join
from shadowd.store.trees import Trees
from shadowd.workspace.files import Signature, signature
from shadowd.workspace.ignore import parse_rules
from shadowd.workspace.spelling import fold

IGNORE_FILES = (".shadowignore", ".cursorignore")

_CACHED_FOLDERS = 50_000


def read_patterns(root: Path) -> tuple[bytes, ...]:
    """From the real workspace. A file that cannot be read must not count as empty."""
    files = (root / name for name in IGNORE_FILES)
    try:
        return tuple(file.read_bytes() for file in files if os.path.isfile(file))
    except OSError as error:
        raise from_os_error(error, f"read {error.filename}") from error


class Hidden:
    def __init__(
        self, root: Path, trees: Trees, patterns: tuple[bytes, ...], folding: bool = False
    ) -> None:
        self.patterns = patterns
        self._spelt = fold if folding else str
        self._root = root
        self._trees = trees
        self._specs = [s for data in patterns if (s := parse_rules(data, self._spelt)).patterns]
        self._in_tree = functools.lru_cache(_CACHED_FOLDERS)(self._search_tree)
        self._on_disk = functools.lru_cache(_CACHED_FOLDERS)(self._search_folder)

    def __bool__(self) -> bool:
        return bool(self._specs)

    def _matches(self, path: RelPath, is_folder: bool) -> bool:
        name = self._spelt(f"{path}/" if is_folder else path)
        return any(spec.match_file(name) for spec in self._specs)

    def covers(self, path: RelPath, *, is_folder: bool = False) -> bool:
        return bool(self) and (
            self._matches(path, is_folder) or any(self._matches(up, True) for up in ancestors(path))
        )

    def refuse(self, path: RelPath, *, is_folder: bool = False) -> None:
        if path and self.covers(path, is_folder=is_folder):
            message = f"{path} is hidden by the workspace's {' or '.join(IGNORE_FILES)}."
            raise ShadowError(Code.HIDDEN, message, "Only a change to that file can allow it.")

    def files(self, tree: Digest) -> tuple[RelPath, ...]:
        return self._in_tree(tree, ROOT) if self else ()

    def _search_tree(self, tree: Digest, folder: RelPath) -> tuple[RelPath, ...]:
        found: list[RelPath] = []
        for name, entry in self._trees.listing(tree).items():
            path, is_folder = join(folder, name), entry.kind is Kind.FOLDER
            if self._matches(path, is_folder):
                found += (inner for inner, _ in self._trees.files_of(entry, path))
            elif is_folder:
                found += self._in_tree(entry.digest, path)
        return tuple(found)

    def on_disk(self, paths: dict[RelPath, bool]) -> Iterator[RelPath]:
        """The outermost hidden paths among these files and folders, and in those."""
        for path, is_folder in paths.items() if self else ():
            if self.covers(path, is_folder=is_folder):
                yield path
            elif is_folder:
                yield from self._below(path)

    def _below(self, top: RelPath) -> Iterator[RelPath]:
        waiting = [top]
        while waiting:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                folder = waiting.pop()
                hidden, inner = self._on_disk(folder, signature(system.lstat(self._root / folder)))
                waiting += inner
                yield from hidden

    def _search_folder(self, folder: RelPath, _: Signature) -> tuple[list[RelPath], list[RelPath]]:
        hidden, inner = [], []
        with os.scandir(system.at(self._root, folder)) as scan:
            for item in scan:
                path, is_folder = join(folder, item.name), system.is_folder(item)
                if self._matches(path, is_folder):
                    hidden.append(path)
                elif is_folder and not is_git_name(item.name):
                    inner.append(path)
        return hidden, inner
