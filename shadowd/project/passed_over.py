"""Finds the Python source that ty passes over: scripts with no `.py`, and modules with a stub."""

import functools
import re

from shadowd.entries import Digest, Kind
from shadowd.paths import RelPath, join
from shadowd.store.store import Store

_SHEBANG = re.compile(rb"#![^\n]*[/ ](?:(?:python|pypy)(?!2)[\d.]*|uv +run)(?: [^\n]*)?\r?\n")


class PassedOver:
    """What it has seen of a folder, it remembers."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.of = functools.lru_cache(1 << 16)(self._search)
        self._is_script = functools.lru_cache(1 << 16)(self._starts_python)

    def _search(self, tree: Digest) -> tuple[RelPath, ...]:
        found: list[RelPath] = []
        for name, entry in (listing := self._store.trees.listing(tree)).items():
            if entry.kind is Kind.FOLDER:
                found += (join(name, path) for path in self.of(entry.digest))
                continue
            has_stub = name.endswith(".py") and f"{name}i" in listing
            may_run = "." not in name or name.endswith((".cgi", ".wsgi"))
            if has_stub or (may_run and self._is_script(entry.digest)):
                found.append(RelPath(name))
        return tuple(found)

    def _starts_python(self, digest: Digest) -> bool:
        return _SHEBANG.match(next(self._store.blobs.chunks(digest), b"")) is not None
