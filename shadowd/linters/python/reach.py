"""The files in which ty's findings can differ between two trees.

A name at the top of a module is altered if its definition changed, or mentions an altered name. A
class counts as one definition, so an instance is followed wherever it is passed. A file is reached
if it mentions an altered name that it can have come by.
"""

import functools
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable

from shadowd.entries import Change, Digest, Entry
from shadowd.linters.python.interface import (
    ANY,
    Definition,
    changed_names,
    definitions,
    depending_on,
)
from shadowd.linters.python.users import Users, Way, module_of
from shadowd.paths import RelPath, ancestors, basename, folders_above, is_within, parent
from shadowd.project.sources import source_bytes
from shadowd.store.store import Store

MOST_FILES = 300
_REMEMBERED = 1024


class TooWide(Exception):
    """The reach has no known bound, or asking about every file costs less than finding it."""


class Interfaces:
    """Parses a file once. `allowance` is how many more bytes are worth parsing."""

    def __init__(
        self, store: Store, read: Callable[[bytes], list[Definition] | None] = definitions
    ) -> None:
        self._store, self._read = store, read
        self._known: OrderedDict[Entry, list[Definition] | None] = OrderedDict()
        self.allowance = 0

    def of(self, entry: Entry) -> list[Definition] | None:
        if entry not in self._known:
            self.allowance -= len(source := source_bytes(self._store, entry))
            if self.allowance < 0:
                raise TooWide
            self._known[entry] = self._read(source)
        self._known.move_to_end(entry)
        if len(self._known) > _REMEMBERED:
            self._known.popitem(last=False)
        return self._known[entry]


class Walk:
    """One question. Only the old tree's imports are needed: a new one is a changed definition."""

    def __init__(
        self,
        store: Store,
        users: Users,
        interfaces: Interfaces,
        is_private: Callable[[RelPath], bool],
        trees: tuple[Digest, Digest],
    ) -> None:
        """A module is private if no file outside the tree imports it."""
        self._trees, self._index, self._interfaces = store.trees, users, interfaces
        self._is_private, (self._old, self._new) = is_private, trees
        self._reached: set[RelPath] = set()
        self._altered: dict[RelPath, set[str]] = defaultdict(set)
        self._waiting: deque[tuple[RelPath, set[str]]] = deque()
        self._users_of = functools.cache(lambda module: self._users.of(module))

    @property
    def _users(self) -> Users:
        """An edit within a function's body never needs it."""
        self._index.move_to(self._old)
        return self._index

    def reached_by(self, changes: list[Change]) -> set[RelPath]:
        sources = [change for change in changes if self._index.is_python(change.path)]
        self._add(change.path for change in sources)
        one_sided = (change.path for change in changes if not (change.old and change.new))
        for folder in folders_above(one_sided):
            if not all(self._trees.find(tree, folder) for tree in (self._old, self._new)):
                self._appears_or_goes(folder)  # any folder can be imported
        for change in sources:
            self._start(change)
        while self._waiting:
            self._follow(*self._waiting.popleft())
        return self._reached

    def _start(self, change: Change) -> None:
        module = module_of(change.path)
        if not change.old or not change.new:
            self._appears_or_goes(module)
            if basename(change.path).startswith("__init__."):  # imports below it start elsewhere
                inside = [p for p in self._users.files if is_within(p, parent(change.path))]
                self._add(inside)
                for path in inside:
                    self._alter(module_of(path), {ANY})
        elif not self._index.files or self._is_used(module):
            old, new = self._interfaces.of(change.old), self._interfaces.of(change.new)
            names = {ANY} if old is None or new is None else changed_names(old, new)
            self._alter(module, names | depending_on(old or (), names))

    def _appears_or_goes(self, module: RelPath) -> None:
        self._alter(module, {ANY})
        for package in ancestors(module):  # ty has a word for `package.module`, even unimported
            self._add(self._users.with_attribute(basename(module), self._users.holding(package)))

    def _is_used(self, module: RelPath) -> bool:
        return bool(self._users_of(module)) or not self._is_private(module)

    def _alter(self, module: RelPath, names: set[str]) -> None:
        if (news := names - self._altered[module]) and ANY not in self._altered[module]:
            if not self._is_private(module):
                raise TooWide
            self._altered[module] |= news
            self._waiting.append((module, news))

    def _follow(self, module: RelPath, names: set[str]) -> None:
        users, everyone = self._users, self._all_users_of(module)
        if ANY in names:
            self._add(everyone)
            if not all(self._is_private(module_of(path)) for path in everyone):
                raise TooWide
            return
        self._add(users.holding(module))  # a module can be passed where a protocol is expected
        mentions: dict[RelPath, set[str]] = defaultdict(set)
        for name in names:
            found = users.with_word(name, self._users_of(module))
            found |= users.with_attribute(name, everyone)
            self._add(found)
            for path in found:
                mentions[path].add(name)
        for path in users.importing(module, Way.STAR):
            self._add([path])
            self._alter(module_of(path), names)
        for path, words in mentions.items():
            if self._is_used(module_of(path)) and (entry := self._trees.file(self._old, path)):
                found_in = self._interfaces.of(entry)
                self._alter(
                    module_of(path), {ANY} if found_in is None else depending_on(found_in, words)
                )

    def _add(self, paths: Iterable[RelPath]) -> None:
        self._reached.update(paths)
        if len(self._reached) > MOST_FILES:
            raise TooWide

    def _all_users_of(self, module: RelPath) -> Iterable[RelPath]:
        """At any remove. If they are many, every file."""
        found: set[RelPath] = set()
        waiting = [module]
        for each in waiting:
            news = self._users_of(each) - found
            found |= news
            waiting += map(module_of, news)
            if len(found) > MOST_FILES:
                return self._users.files.keys()
        return found
