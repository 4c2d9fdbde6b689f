"""Which files may import a file, in JavaScript, HTML, CSS and C. It goes by names, and errs on
the side of too many."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from shadowd.entries import Digest, Entry
from shadowd.paths import RelPath, basename, parent
from shadowd.project.sources import source_bytes
from shadowd.store.store import Store
from shadowd.text import readable

QUOTED_IMPORT = re.compile(
    r"""(?:\bfrom|\bimport|\brequire|\bURL|\burl|\bsrc\s*=|\bhref\s*=|#\s*include\w*)"""
    r"""[\s(]*["'<(]([^"'<>()\n?]{1,300})"""
)


def _stem(name: str) -> str:
    last = basename(name.rstrip("/"))
    return last.lstrip(".").partition(".")[0] or "index"


class Importers:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._stems_in = functools.lru_cache(1 << 16)(self._read)

    def _read(self, entry: Entry) -> tuple[str, ...]:
        names = QUOTED_IMPORT.findall(readable(source_bytes(self._store, entry)))
        return tuple(set(map(_stem, names)))

    def of(
        self,
        tree: Digest,
        paths: Iterable[RelPath],
        among: Callable[[RelPath], bool],
        *,
        transitive: bool = False,
        package_of: Callable[[RelPath], str] = lambda _: "",
    ) -> set[RelPath]:
        """The paths need not be in the tree. A file is also reached by its package's name."""
        if not (waiting := list(paths)):
            return set()
        by_stem: dict[str, list[RelPath]] = defaultdict(list)
        for path, entry in self._store.trees.walk(tree):
            for stem in self._stems_in(entry) if among(path) else ():
                by_stem[stem].append(path)
        found: set[RelPath] = set()
        for path in waiting:
            names = path, package_of(path), parent(path) if _stem(path) == "index" else ""
            users = {user for name in names if name for user in by_stem.pop(_stem(name), ())}
            waiting += users - found if transitive else ()
            found |= users
        return found
