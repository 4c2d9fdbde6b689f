"""The Python files that a record's tests have loaded, searched by name."""

import functools
import posixpath
import re
from collections.abc import Iterable, Iterator

from shadowd.entries import Digest, Entry
from shadowd.project.sources import read_source
from shadowd.runners.python import uses
from shadowd.runners.python.functions import Function
from shadowd.runners.python.names import SPELLINGS
from shadowd.runners.python.outline import ModuleOutline, Statement, parse
from shadowd.store.store import Store

_MAX_OUTLINES = 3000
_AS_A_VALUE = (
    r"""(?<!import )(?<!as )\b{}(?:\.__|\s*(?:[,)\]}'":#]|\r?\n|$|\b(?:for|if|else|or)\b))"""
)
_WORD = re.compile(rb"\w+")
_outlines: dict[Digest, ModuleOutline] = {}
_words: dict[Entry | None, bytes] = {}


class Everything(Exception):
    """Any test may be affected. It says why."""


def module_name(path: str) -> str:
    folder, name = posixpath.split(path.removesuffix(".py"))
    return posixpath.basename(folder) if name == "__init__" else name


class Sources:
    def __init__(self, store: Store, tree: Digest, paths: Iterable[str]) -> None:
        self._store, self._tree = store, tree
        self.paths = sorted(path for path in paths if store.trees.file(tree, path))
        self.modules = {part for path in self.paths for part in path[:-3].split("/")}
        self._read = functools.cache(functools.partial(read_source, store, tree))
        self._words = functools.cache(self._words_in)
        self.spelling = functools.cache(self._spelling)
        """The files that may mention a name. Parsing the others would take most of the time."""

    def outline(self, path: str) -> ModuleOutline:
        if not (entry := self._store.trees.file(self._tree, path)) or not path.endswith(".py"):
            return ModuleOutline()
        if found := _outlines.get(entry.digest):
            return found
        if not (parsed := parse(self._read(path))):
            raise Everything(f"{path} has syntax that shadowd's own Python cannot read")
        if len(_outlines) >= _MAX_OUTLINES:
            _outlines.clear()
        _outlines[entry.digest] = found = parsed.outline()
        return found

    def _spelling(self, name: str) -> list[str]:
        if name in SPELLINGS:
            return [path for path in self.paths if re.search(SPELLINGS[name], self._read(path))]
        if not name.isascii():
            return self.paths
        if _WORD.fullmatch(word := name.lstrip("&").encode()):
            return [path for path in self.paths if b" %b " % word in self._words(path)]
        return list(self.finding(name.lstrip("&%"), _AS_A_VALUE if name[:1] == "%" else r"\b{}\b"))

    def spelling_any(self, names: set[str], also: re.Pattern[str]) -> Iterator[str]:
        """The files that may mention one of many names, and have a word that matches."""
        is_ascii = all(name.isascii() for name in names)
        for path in self.paths:
            words = self._words(path).decode()
            if not (is_ascii and names.isdisjoint(words.split())) and also.search(words):
                yield path

    def _words_in(self, path: str) -> bytes:
        """Each once, between spaces."""
        entry = self._store.trees.file(self._tree, path)
        if not (found := _words.get(entry)):
            if len(_words) >= _MAX_OUTLINES:
                _words.clear()
            words = set(_WORD.findall(self._read(path)))
            _words[entry] = found = b" %b " % b" ".join(words)
        return found

    def finding(self, name: str, form: str) -> dict[str, list[bytes]]:
        """By path, the matches of a regular expression in which `{}` stands for a whole word."""
        data, pattern = name.encode(), re.compile(form.replace("{}", re.escape(name)).encode())
        paths = self.spelling(name) if _WORD.fullmatch(data) else self.paths
        texts = ((path, self._read(path)) for path in paths)
        return {p: found for p, text in texts if data in text and (found := pattern.findall(text))}

    def statements(self, name: str) -> Iterator[tuple[str, Statement]]:
        """Those of the files that may mention a name."""
        return ((p, each) for p in self.spelling(name) for each in self.outline(p).statements)

    def functions(self, name: str) -> Iterator[tuple[str, str, Function]]:
        """The same, with each one's own name."""
        return (
            (p, *item) for p in self.spelling(name) for item in self.outline(p).functions.items()
        )

    def users(self, name: str) -> set[str]:
        """The functions that mention a name, as `uses` has them."""
        found = ((path, own) for path, own, each in self.functions(name) if name in each.mentions)
        return {word for path, own in found for word in uses.running(path, own)}

    def function(self, word: str) -> Function | None:
        path, name = uses.function(word) or ("", "")
        functions = self.outline(path).functions
        if name.startswith("*."):
            return next((f for own, f in functions.items() if f".{own}".endswith(name[1:])), None)
        return functions.get(name)
