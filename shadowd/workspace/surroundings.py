"""What lies in a workspace beside its snapshot: ignored files, and folders with nothing else."""

import contextlib
import functools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from shadowd.entries import Digest, Kind
from shadowd.paths import ROOT, RelPath, basename, folders_above, is_git_name, join
from shadowd.store.trees import Trees
from shadowd.system import at, is_folder

BYTECODE = "__pycache__"


class Surroundings:
    def __init__(self, by_folder: dict[RelPath, dict[RelPath, bool]]) -> None:
        self.by_folder = by_folder

    @functools.cached_property
    def paths(self) -> dict[RelPath, bool]:
        """The outermost ones, and whether each is a folder."""
        return {path: kind for found in self.by_folder.values() for path, kind in found.items()}

    @functools.cached_property
    def bytecode(self) -> list[RelPath]:
        return [
            path for path, folder in self.paths.items() if folder and basename(path) == BYTECODE
        ]

    @functools.cached_property
    def others(self) -> set[RelPath]:
        return self.paths.keys() - self.bytecode

    @functools.cached_property
    def holders(self) -> set[RelPath]:
        """The folders that have one of the others in them, at any depth."""
        return {ROOT, *folders_above(self.others)}

    def updated(
        self, root: Path, trees: Trees, tree: Digest, folders: Iterable[RelPath] | None
    ) -> "Surroundings":
        """Looks into these folders again, or into all."""
        by_folder = {} if folders is None else dict(self.by_folder)
        for folder in folders_of(trees, tree) if folders is None else folders:
            by_folder.pop(folder, None)
            entry = trees.find(tree, folder)
            if not entry or entry.kind is not Kind.FOLDER:
                continue
            listed = trees.listing(entry.digest)
            with contextlib.suppress(OSError), os.scandir(at(root, folder)) as scan:
                if found := {
                    join(folder, item.name): is_folder(item)
                    for item in scan
                    if item.name not in listed and not is_git_name(item.name)
                }:
                    by_folder[folder] = found
        return self if by_folder == self.by_folder else Surroundings(by_folder)


def folders_of(trees: Trees, tree: Digest, prefix: RelPath = ROOT) -> Iterator[RelPath]:
    yield prefix
    for name, entry in trees.listing(tree).items():
        if entry.kind is Kind.FOLDER:
            yield from folders_of(trees, entry.digest, join(prefix, name))
