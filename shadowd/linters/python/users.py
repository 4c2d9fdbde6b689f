"""Which Python files import a module, and which words they hold. It errs on the side of too many.

It parses nothing, as parsing a file in Python takes longer than ty takes to check it.
"""

import functools
import itertools
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from shadowd.entries import Digest, Entry
from shadowd.paths import RelPath, basename, is_within, parent
from shadowd.project.python_source import as_utf8
from shadowd.project.sources import source_bytes
from shadowd.store.store import Store
from shadowd.store.trees import EMPTY_TREE

_FROM = re.compile(r"from(?=[ \t.\\])((?:[\w. \t]|\\\r?\n)+?)\bimport\b(?:[ \t]|\\\r?\n)*(\*?)")
_IMPORT = re.compile(r"import(?=[ \t\\])((?:[\w., \t]|\\\r?\n)+)")
_NOT_THE_NAME = re.compile(r"(?<=\w)[\s\\]+as[\s\\].*|[\s\\]", re.DOTALL)
_AFTER_A_DOT = re.compile(rb"\.[\s\\]+")
_TO_SPACES = bytes(c if c > 127 or chr(c).isalnum() or chr(c) in "_." else 32 for c in range(256))
_EXTENSION = re.compile(r"(?:(?:^|/)__init__)?\.py[iw]?$|-stubs(?=/)")


class Way(Enum):
    MODULE = auto()
    """`import a.b` gives `a` and `a.b` themselves."""
    NAMES = auto()
    STAR = auto()


class _Text(NamedTuple):
    words: bytes
    """Each between spaces. One that follows a dot keeps it."""
    imports: tuple[tuple[Way, str], ...]


@functools.lru_cache(1 << 15)
def _read(store: Store, entry: Entry) -> _Text:
    data = as_utf8(source_bytes(store, entry))
    words = _AFTER_A_DOT.sub(b".", data).translate(_TO_SPACES).replace(b".", b" .").split()
    parts = _FROM.split(data.decode())
    imports = {
        (Way.STAR if star else Way.NAMES, _NOT_THE_NAME.sub("", name))
        for name, star in zip(parts[1::3], parts[2::3], strict=True)
    }
    for names in _IMPORT.findall("\n".join(parts[::3])):
        for name in names.split(","):
            steps = _NOT_THE_NAME.sub("", name).split(".")
            imports |= {(Way.MODULE, each) for each in itertools.accumulate(steps, "{}.{}".format)}
    return _Text(b" %b " % b" ".join(set(words)), tuple(map(_shared, imports)))


@functools.lru_cache(1 << 14)
def _shared(value: tuple[Way, str]) -> tuple[Way, str]:
    """Most files import the same modules."""
    return value


def module_of(path: RelPath) -> RelPath:
    """Its path without an extension, or that of its package."""
    return RelPath(_EXTENSION.sub("", path))


def _key(importer: RelPath, name: str) -> str:
    """A relative import gives a whole path, after a slash. Any other gives the end of one."""
    rest = name.lstrip(".").replace(".", "/")
    if dots := len(name) - len(rest):
        path = f"/{importer.replace('-stubs/', '/')}/{'../' * dots}{rest}"
        return posixpath.normpath(path)
    return rest


def _keys(module: RelPath) -> Iterator[str]:
    yield f"/{module}"
    steps = module.split("/")
    yield from ("/".join(steps[at:]) for at in range(len(steps)))


class Users:
    """Of one tree at a time. Moving to another costs the difference."""

    def __init__(self, store: Store, is_python: Callable[[RelPath], bool]) -> None:
        self._store, self.is_python = store, is_python
        self.tree = EMPTY_TREE
        self.files: dict[RelPath, _Text] = {}
        self._by_import: dict[tuple[Way, str], set[RelPath]] = defaultdict(set)

    def move_to(self, tree: Digest) -> None:
        for change in list(self._store.trees.diff(self.tree, tree)):
            path = change.path
            for way, name in self.files.pop(path).imports if path in self.files else ():
                self._by_import[way, _key(path, name)].discard(path)
            if change.new and self.is_python(path):
                self.files[path] = _read(self._store, change.new)
                for way, name in self.files[path].imports:
                    self._by_import[way, _key(path, name)].add(path)
        self.tree = tree

    def with_attribute(self, name: str, among: Iterable[RelPath]) -> set[RelPath]:
        wanted, files = os.fsencode(f" .{name} "), self.files
        return {path for path in among if wanted in files[path].words}

    def with_word(self, name: str, among: Iterable[RelPath]) -> set[RelPath]:
        end, files = os.fsencode(f"{name} "), self.files
        likely = ((path, words) for path in among if end in (words := files[path].words))
        return {path for path, words in likely if b" " + end in words or b"." + end in words}

    def naming(self, dotted: str, way: Way) -> set[RelPath]:
        return self._by_import.get((way, dotted.replace(".", "/")), set())

    def importing(self, module: RelPath, way: Way) -> set[RelPath]:
        return set().union(*(self._by_import.get((way, key), ()) for key in _keys(module)))

    def holding(self, module: RelPath) -> set[RelPath]:
        """Those that may have a name for the module itself."""
        siblings = self.importing(parent(module), Way.NAMES)
        siblings |= self.importing(parent(module), Way.STAR)
        return self.importing(module, Way.MODULE) | self.with_word(basename(module), siblings)

    def of(self, module: RelPath) -> set[RelPath]:
        """Those that ty can take from their own text to the module."""
        found = self.holding(module).union(*(self.importing(module, way) for way in Way))
        if basename(module) == "conftest":
            found |= {path for path in self.files if is_within(path, parent(module))}
        return found
