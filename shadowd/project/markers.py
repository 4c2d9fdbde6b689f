"""Finds the files that tell of a project, such as a manifest or a linter's config."""

import fnmatch
import functools
import re

from shadowd.entries import Digest, Kind
from shadowd.paths import RelPath, basename, join
from shadowd.project.passed_over import PassedOver
from shadowd.store.store import Store

_NOT_PROJECTS = frozenset({"node_modules", "vendor", "testdata", "fixtures", "__fixtures__"})


@functools.cache
def _expression(names: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, names)))


class Markers:
    """What it has seen of a folder, it remembers."""

    def __init__(self, store: Store) -> None:
        self.passed_over = PassedOver(store)
        self._store = store
        self._in = functools.lru_cache(1 << 16)(self._search)

    def _search(self, tree: Digest, names: re.Pattern[str]) -> tuple[RelPath, ...]:
        found: list[RelPath] = []
        for name, entry in self._store.trees.listing(tree).items():
            if entry.kind is not Kind.FOLDER:
                found += [RelPath(name)] if names.match(name) else []
            elif name not in _NOT_PROJECTS:
                found += (join(name, path) for path in self._in(entry.digest, names))
        return tuple(found)

    def named(self, tree: Digest, names: tuple[str, ...], among: tuple[str, ...]) -> list[RelPath]:
        """Both are names with wildcards. One search for all of `among` serves many questions."""
        found = self._in(tree, _expression(among))
        return [path for path in found if _expression(names).match(basename(path))]
