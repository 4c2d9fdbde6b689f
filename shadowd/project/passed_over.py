"""The Python source that a type checker passes over: scripts, and modules that have a stub."""

import functools
import re

from shadowd.entries import Digest, Entry, Kind
from shadowd.paths import RelPath
from shadowd.project.search import searcher
from shadowd.project.sources import source_bytes
from shadowd.store.store import Store

_SHEBANG = re.compile(rb"#![^\n]*[/ ](?:(?:python|pypy)(?!2)[\d.]*|uv +run)(?: [^\n]*)?\r?\n")
_MAKES_NAMES = re.compile(
    rb"(?<!set\()(?<!list\()(?<!sorted\()(?<!\*)(?<! in )\bglobals\(\)(?!\.(?:keys|get|items)\b)"
    rb"|\bsys\.modules\b"
)


class PassedOver:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._in = searcher(store.trees, self._is_script_or_stub)
        self._is_plain = functools.lru_cache(1 << 16)(self._makes_no_names)

    def scripts(self, tree: Digest) -> list[RelPath]:
        return [path for path in self._in(tree) if not path.endswith(".pyi")]

    def stubs(self, tree: Digest) -> list[RelPath]:
        """Those whose module is in the tree too, and says more than they do."""
        stubs = (path for path in self._in(tree) if path.endswith(".pyi"))
        return [stub for stub in stubs if self._is_plain(self._module(tree, stub))]

    def _module(self, tree: Digest, stub: RelPath) -> Entry | None:
        """A stub lies beside it, or in a folder of stubs."""
        path = stub[:-1].replace("-stubs/", "/")
        paths = (top + rest for rest in (path, path.partition("/")[2]) for top in ("", "src/"))
        found = (self._store.trees.file(tree, each) for each in paths if each.endswith(".py"))
        return next(filter(None, found), None)

    def _makes_no_names(self, module: Entry | None) -> bool:
        return module is not None and not _MAKES_NAMES.search(source_bytes(self._store, module))

    def _is_script_or_stub(self, name: str, entry: Entry) -> bool:
        if name.endswith(".pyi"):
            return True
        may_run = "." not in name or entry.kind is Kind.EXECUTABLE
        if not may_run or re.search(r"\.pyw?\b", name):
            return False
        return _SHEBANG.match(next(self._store.blobs.chunks(entry.digest), b"")) is not None
