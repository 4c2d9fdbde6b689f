"""The Python files that a record's tests have loaded, searched by name."""

import contextlib
import functools
import posixpath
import re
from collections.abc import Iterable, Iterator

from shadowd.entries import Digest
from shadowd.project.sources import read_source
from shadowd.runners.python.outline import ANY_MODULE, OWN_MODULE, Outline, parse
from shadowd.store.store import Store

_SPELT = {
    ANY_MODULE: rb"import_module|__import__|modules|entry_points|eval|exec|__subclasses__",
    OWN_MODULE: rb"globals|__doc__",
}
_outlines: dict[Digest, Outline | None] = {}
_MAX_OUTLINES = 3000


def module_name(path: str) -> str:
    folder, name = posixpath.split(path.removesuffix(".py"))
    return posixpath.basename(folder) if name == "__init__" else name


class Sources:
    def __init__(self, store: Store, tree: Digest, paths: Iterable[str]) -> None:
        self._store, self._tree = store, tree
        self.paths = sorted(path for path in paths if store.trees.file(tree, path))
        self._read = functools.cache(functools.partial(read_source, store, tree))

    def outline(self, path: str) -> Outline | None:
        """None if it is no Python that this interpreter can read."""
        if not (entry := self._store.trees.file(self._tree, path)):
            return Outline()
        with contextlib.suppress(KeyError):
            return _outlines[entry.digest]
        if len(_outlines) >= _MAX_OUTLINES:
            _outlines.clear()
        parsed = parse(self._read(path))
        return _outlines.setdefault(entry.digest, parsed.outline() if parsed else None)

    def spelling(self, name: str) -> Iterator[str]:
        """The files that may mention a name. Parsing the others would take most of the time."""
        if name in _SPELT:
            return (path for path in self.paths if re.search(_SPELT[name], self._read(path)))
        data = name.lstrip("&").encode()
        return (path for path in self.paths if not name.isascii() or data in self._read(path))
