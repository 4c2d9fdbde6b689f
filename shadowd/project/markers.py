"""Finds the files that tell of a project, such as a manifest or a linter's config."""

import fnmatch
import functools
import re

from shadowd.entries import Digest
from shadowd.paths import RelPath, basename
from shadowd.project.importers import Importers
from shadowd.project.passed_over import PassedOver
from shadowd.project.search import Search, searcher
from shadowd.store.store import Store

_NOT_PROJECTS = frozenset({"node_modules", "vendor", "testdata", "fixtures", "__fixtures__"})


@functools.cache
def _expression(names: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, names)))


class Markers:
    def __init__(self, store: Store) -> None:
        self.passed_over = PassedOver(store)
        self.importers = Importers(store)
        self._trees = store.trees
        self._search_for = functools.lru_cache(64)(self._searcher)

    def _searcher(self, names: tuple[str, ...]) -> Search:
        matches = _expression(names).match
        return searcher(self._trees, lambda name, _: matches(name), _NOT_PROJECTS)

    def named(self, tree: Digest, names: tuple[str, ...], among: tuple[str, ...]) -> list[RelPath]:
        """Both are names with wildcards. One search for all of `among` serves many questions."""
        found = self._search_for(among)(tree)
        return [path for path in found if _expression(names).match(basename(path))]
