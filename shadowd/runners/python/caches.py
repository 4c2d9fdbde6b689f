"""A cache that one test fills hands its result to later tests, which never run what made it."""

from collections import defaultdict
from dataclasses import dataclass, field

from shadowd.runners.python.functions import CACHING, Cache, Function
from shadowd.runners.python.outline import Use
from shadowd.runners.python.sources import Sources
from shadowd.testing.record import Record

_CONSTRUCTORS = ("__init__", "__new__", "__post_init__")
# Like `__eq__`, these are called on objects of all kinds, so only their class leads to a caller.
_OUTPUT = ("write", "writelines", "flush", "close")


@dataclass
class Caches:
    record: Record
    sources: Sources
    outside: set[str]
    """What was used outside any one test."""
    keepers: set[str] = field(default_factory=set)
    """The functions that may keep a result of what changed."""

    def served(self, changed: set[str]) -> set[str]:
        """The functions that may be handed such a result."""
        found, known = set[str](), -1
        while known < (known := len(self.keepers)):  # one cache may feed another
            found |= self._through_callers(changed | found)
        return found

    def _through_callers(self, changed: set[str]) -> set[str]:
        """A cache of it was filled in a test that ran it."""
        results = self.record.results.values()
        together = {word for word in self.outside if _own(word) in _CONSTRUCTORS}
        together.update(*(r.uses for r in results if not changed.isdisjoint(r.uses)))
        functions = {word: found for word in together if (found := self.sources.function(word))}
        wrappers = {c.name for w, f in functions.items() for c in f.caches if c.name == _own(w)}
        callers = defaultdict(list)
        for word, function in functions.items():
            for name in function.mentions:
                callers[name].append(word)
        reached = changed & functions.keys()
        waiting, names = list(reached), set[str]()
        while waiting:
            word = waiting.pop()
            is_general = _class(word) and (_own(word).startswith("__") or _own(word) in _OUTPUT)
            names.add(name := _class(word) if is_general else _own(word))
            waiting += (new := set(callers[name]) - reached)
            reached |= new

        served: set[str] = set()
        for word in (word for word in reached - self.keepers if not _own(word).startswith("test")):
            for cache in _caches(word, functions[word], wrappers):
                is_fed = word in changed or not cache.inputs.isdisjoint(names)
                if is_fed and (not cache.in_object or self._outlives_tests(_class(word))):
                    self.keepers.add(word)
                    users = self.sources.users(cache.name)
                    if not cache.is_called:  # it is read by this function, or by its callers
                        users = {word} | users & self.sources.users(_own(word))
                    served |= users
        for path in self.sources.spelling_any(names, CACHING):  # `fast = functools.cache(slow)`
            for statement in self.sources.outline(path).statements:
                wraps = any(CACHING.search(c.name) and c.use is Use.VALUE for c in statement.calls)
                for bound in statement.binds if wraps and names & statement.mentions else ():
                    self.keepers.add(f"{path}:{bound.lstrip('&')}")
                    served |= self.sources.users(bound)
        return served

    def _outlives_tests(self, name: str) -> bool:
        """Whether an object of a class may be made at import, by a wide fixture, or for a cache."""
        if name == "*" or any(_class(w) == name and _own(w) in _CONSTRUCTORS for w in self.outside):
            return True
        if any(
            call.name == name for _, each in self.sources.statements(name) for call in each.calls
        ):
            return True
        return any(
            any(name in cache.inputs and not cache.in_object for cache in function.caches)
            or (name in function.mentions and f"{path}:{own}" in self.outside)
            for path, own, function in self.sources.functions(name)
        )


def _caches(word: str, function: Function, wrappers: set[str]) -> list[Cache]:
    """With that of a decorator of the project's own."""
    wrapped = Cache(_own(word), function.mentions, in_object=False, is_called=True)
    return [*function.caches, *([wrapped] if function.decorators & wrappers else [])]


def _own(word: str) -> str:
    return word.rpartition(":")[2].rpartition(".")[2]


def _class(word: str) -> str:
    return word.rpartition(":")[2].rpartition(".")[0].rpartition(".")[2]
