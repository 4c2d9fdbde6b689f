"""Finds files in trees. What it has seen of a folder it remembers, so a change costs little."""

import functools
from collections.abc import Callable, Container

from shadowd.entries import Digest, Entry, Kind
from shadowd.paths import RelPath, join
from shadowd.store.trees import Trees

Search = Callable[[Digest], tuple[RelPath, ...]]


def searcher(
    trees: Trees, wanted: Callable[[str, Entry], object], skipped: Container[str] = ()
) -> Search:
    """`wanted` is asked with a file's name. No folder of a `skipped` name is entered."""

    @functools.lru_cache(1 << 16)
    def search(tree: Digest) -> tuple[RelPath, ...]:
        found: list[RelPath] = []
        for name, entry in trees.listing(tree).items():
            if entry.kind is not Kind.FOLDER:
                found += [RelPath(name)] if wanted(name, entry) else []
            elif name not in skipped:
                found += (join(name, path) for path in search(entry.digest))
        return tuple(found)

    return search
