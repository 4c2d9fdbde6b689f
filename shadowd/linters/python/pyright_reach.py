"""The files in which pyright's findings can differ after some have been edited."""

import re
from collections.abc import Callable

from shadowd.entries import Digest
from shadowd.linters.python.interface import ANY, Definition, definitions
from shadowd.linters.python.reach import Interfaces, TooWide, Walk
from shadowd.linters.python.users import Users
from shadowd.paths import RelPath, basename
from shadowd.store.store import Store

_WORTH_PARSING = 3_000_000
_SIGNATURE_IN_A_COMMENT = re.compile(rb"#\s*type:\s*\(")
_SETTINGS = re.compile(rb"#\s*pyright:(?!\s*ignore).*")


def _definitions(source: bytes) -> list[Definition] | None:
    if _SIGNATURE_IN_A_COMMENT.search(source):
        return None
    found = definitions(source, infers_returns=True)
    settings = Definition(repr(_SETTINGS.findall(source)), frozenset({ANY}), frozenset())
    return None if found is None else [settings, *found]


class PyrightReach:
    """It holds only if no file outside the tree imports a changed one, which pyright knows."""

    def __init__(self, store: Store, is_python: Callable[[RelPath], bool]) -> None:
        self._store = store
        self.users = Users(store, is_python)
        self._interfaces = Interfaces(store, _definitions)

    def between(self, old: Digest, new: Digest) -> set[RelPath] | None:
        changes = list(self._store.trees.diff(old, new))
        # Importing from a submodule makes it an attribute of its package.
        if any(basename(change.path).startswith("__init__.py") for change in changes):
            return None
        self._interfaces.allowance = _WORTH_PARSING
        walk = Walk(self._store, self.users, self._interfaces, _is_imported_by_name, (old, new))
        try:
            return walk.reached_by(changes)
        except TooWide:
            return None


def _is_imported_by_name(module: RelPath) -> bool:
    return basename(module).strip("_") != "builtins"
