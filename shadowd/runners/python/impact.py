"""Which recorded tests a change to Python files, and to the files that they read, can affect.

A test is affected if it ran a function that changed, or one that mentions a name that changed.
docs/check.md has the rules.
"""

import difflib
import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set

from shadowd.runners.python import uses
from shadowd.runners.python.outline import (
    ANY_MODULE,
    OWN_MODULE,
    Function,
    Parsed,
    Statement,
    is_standard,
)
from shadowd.runners.python.sources import Sources, module_name
from shadowd.testing.record import Key, Record

_CLASS_HOOK = re.compile(r"__init_subclass__|__set_name__|Meta\w*\.__(new|init)__")
_CONSTRUCTORS = ("__init__", "__new__", "__post_init__")


class Everything(Exception):
    """Any test may be affected. It says why."""


class Impact:
    def __init__(self, record: Record, sources: Sources, groups: dict[str, str]) -> None:
        """`groups` gives the group for the path of each test file."""
        self.record, self.sources, self.groups = record, sources, groups
        self.words: set[str] = set()
        """A test that has used one of these is affected."""
        self.stale_groups: set[str] = set()
        self.reloaded: set[str] = set()
        """The modules whose import may go differently."""
        self._modules = set(map(module_name, sources.paths))
        self._names: set[str] = set()
        self._waiting: list[str] = []
        self._served: set[str] = set()
        """The functions that may be handed a kept result of what changed."""
        self._kept: set[str] = set()

    def file_read(self, word: str) -> None:
        readers = self.record.shared.get(word, set())
        if uses.LIBRARY in readers:
            raise Everything(f"a library reads {word[1:]}, and may keep it")
        self.words.add(word)
        self._keep_results_of(readers, {word})

    def module_changed(self, path: str, old: Parsed, new: Parsed) -> None:
        names = {name for name in old.bodies if old.body(name) != new.body(name)}
        for name in names:
            self._function(path, name)
        for name in names & new.bodies.keys():
            # What it has begun to write may reach tests that never call it.
            self._use_of(new.function(name).keeps - old.function(name).keeps)
        matcher = difflib.SequenceMatcher(None, old.texts(), new.texts(), autojunk=False)
        for _, *spans in (code for code in matcher.get_opcodes() if code[0] != "equal"):
            changed = old.statements[slice(*spans[:2])] + new.statements[slice(*spans[2:])]
            for _, statement in changed:
                self._statement(path, statement, acts=statement.acts_on is not None)
        if path not in self.groups and self._imported(old) != self._imported(new):
            raise Everything(f"{path} imports other modules")

    def tests(self) -> set[Key]:
        """Once all the changes have been told."""
        while self._waiting:
            self._spread(self._waiting.pop())
        # The bodies of modules and classes run at import too, but are judged by their statements.
        changed = {w for w in self.words & self._shared_words if w[0] == "<" or self._outlined(w)}
        for where, used in self.record.shared.items():
            if where != uses.FIXTURES and where[:1] != "<" and (hit := used & changed):
                self._ran_outside(where, min(hit))
        known = -1
        while known < (known := len(words := self.words | self._served)):
            self._keep_results_of(words, words)
        return self._using(words)

    def _using(self, words: set[str]) -> set[Key]:
        return {key for key, r in self.record.results.items() if not words.isdisjoint(r.uses)}

    def _ran_outside(self, where: str, word: str) -> None:
        what = f"{word[1:]} is read" if word[0] == "<" else f"{word.rpartition(':')[2]} runs"
        if where.startswith("["):
            self.stale_groups.add(where[1:])
        elif where in self.groups:
            if self.groups[where] not in self.stale_groups:
                self.stale_groups.add(self.groups[where])
                self.words |= self._words_in(where, "") - {uses.imported(where)}
        else:
            when = f"when {where} is imported" if where else "outside any test"
            raise Everything(f"{what} {when}")

    def _function(self, path: str, name: str) -> None:
        self.words |= uses.running(path, name)

    def _words_in(self, path: str, prefix: str) -> set[str]:
        return {w for w in self._by_path[path] if w.startswith((f"{path}:{prefix}", f"{path}:*"))}

    def _change(self, names: Iterable[str]) -> None:
        new = set(names) - self._names
        self._names |= new
        self._waiting += new

    def _statement(self, path: str, statement: Statement, *, acts: bool) -> None:
        """It has changed, or something that it mentions has."""
        is_test, owner = path in self.groups, statement.owner
        hooked = any(map(_CLASS_HOOK.search, self.record.shared.get(path, ())))
        is_alone = is_test and (statement.binds or owner)
        if (acts or (hooked and owner and not self._is_function(path, owner))) and not is_alone:
            raise Everything(f"code changed that runs when {path} is imported")
        if is_test:
            self.stale_groups.add(self.groups[path])
        if owner:
            self._function(path, owner)
            shaped = (each for each in owner.split(".")[:1] if each in statement.binds)
            self.words |= {w for name in shaped for w in self._words_in(path, f"{name}.")}
        self._change(statement.binds)
        self._module(path)

    def _is_function(self, path: str, name: str) -> bool:
        return bool((outline := self.sources.outline(path)) and name in outline.functions)

    def _module(self, path: str) -> None:
        """What its names stand for has changed."""
        if path in self.reloaded:
            return
        self.reloaded.add(path)
        self.words |= {uses.ANY_NAME, *self._words_in(path, "<")} - {uses.imported(path)}
        name, outline = module_name(path), self.sources.outline(path)
        for function, found in outline.functions.items() if outline else ():
            if OWN_MODULE in found.mentions:
                self._function(path, function)
        if path not in self.groups:
            importers = [(p, s) for p, s in self._statements(name) if name in _parts(s.imports)]
            if not importers:
                raise Everything(f"{path} is loaded by name, so its readers are unknown")
            self._change([f"&{name}", ANY_MODULE])
            for importer, statement in importers:
                if statement.imports.endswith(":*") and importer not in self.groups:
                    self._module(importer)

    def _statements(self, name: str) -> Iterator[tuple[str, Statement]]:
        for path in self.sources.spelling(name):
            outline = self.sources.outline(path)
            yield from ((path, each) for each in (outline.statements if outline else ()))

    def _spread(self, name: str) -> None:
        mark, plain = name[: name.startswith("&")], name.lstrip("&")
        for path in self.sources.spelling(name):
            if not (outline := self.sources.outline(path)):
                raise Everything(f"{path} may use {plain}, and its syntax is too new to read")
            for function, found in outline.functions.items():
                if name in found.mentions:
                    self._function(path, function)
            for statement in outline.statements:
                if name in statement.mentions:
                    self._statement(path, statement, acts=name in (statement.acts_on or ()))
                elif _parts(statement.imports)[-1:] == [plain]:
                    bound = {mark + each for each in statement.binds if each[0] != "&"}
                    is_module = statement.imports.endswith(":")
                    if not is_module or not statement.imports.startswith(
                        f"{min(bound).lstrip('&')}."
                    ):
                        self._change(bound)
                    if path.endswith("__init__.py"):
                        self._change([f"&{module_name(path)}"])

    def _imported(self, parsed: Parsed) -> set[str]:
        """Importing a module can have any effect, unless it is of the standard library."""
        modules = self._modules
        named = (statement.imports for _, statement in parsed.statements if statement.imports)
        found = (each.partition(":") for each in named if not is_standard(each))
        return {
            m + (f":{name}" if name in modules or m == "__future__" else "") for m, _, name in found
        }

    def _keep_results_of(self, changed: set[str], words: set[str]) -> None:
        """A cache, filled in a test that used `words`, hands the result to tests that do not."""
        affected = (self.record.results[key].uses for key in self._using(words - _VAGUE))
        functions = {w: f for w in set().union(*affected) if (f := self._outlined(w))}
        callers = defaultdict(list)
        for word, function in functions.items():
            for name in function.mentions:
                callers[name].append(word)
        wrappers = {_short(w) for w, f in functions.items() if _short(w) in f.keeps}
        waiting = list(seen := changed & functions.keys())
        while waiting:
            function = functions[word := waiting.pop()]
            kept = set(function.keeps) | (
                {_short(word)} if function.decorators & wrappers else set()
            )
            if function.attributes and self._outlives_tests(_class(word)):
                kept |= function.attributes
            is_test = word.rpartition(":")[0] in self.groups and _short(word).startswith("test")
            if (kept := kept - self._modules) and not is_test:
                self._served.add(word)
                self._use_of(kept)
            name = _class(word) if _short(word).startswith("__") else _short(word)
            waiting += (new := set(callers[name]) - seen)
            seen |= new

    def _use_of(self, names: Set[str]) -> None:
        new, self._kept = names - self._kept, self._kept | names
        for name, path in ((n, p) for n in new for p in self.sources.spelling(n)):
            outline = self.sources.outline(path)
            for function, found in outline.functions.items() if outline else ():
                self._served |= uses.running(path, function) if name in found.mentions else set()

    def _outlined(self, word: str) -> Function | None:
        path, name = uses.function(word) or ("", "")
        functions = outline.functions if path and (outline := self.sources.outline(path)) else {}
        if name.startswith("*."):
            return next((f for n, f in functions.items() if _short(n) == name[2:]), None)
        return functions.get(name)

    def _outlives_tests(self, name: str) -> bool:
        """Whether an object of a class may be made at import, by a wide fixture, or for a cache."""
        shared = self._shared_words
        if name == "*" or any(
            _class(word) == name and _short(word) in _CONSTRUCTORS for word in shared
        ):
            return True
        for path in self.sources.spelling(name):
            outline = self.sources.outline(path)
            if not outline or any(s.calls and name in s.mentions for s in outline.statements):
                return True
            makers = ((n, f) for n, f in outline.functions.items() if name in f.mentions)
            if any(f.keeps or f"{path}:{n}" in shared for n, f in makers):
                return True
        return False

    @functools.cached_property
    def _shared_words(self) -> set[str]:
        return set().union(
            *(used for where, used in self.record.shared.items() if where[:1] != "<")
        )

    @functools.cached_property
    def _by_path(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for word in set().union(*(result.uses for result in self.record.results.values())):
            if function := uses.function(word):
                found[function[0]].add(word)
        return found


_VAGUE = {uses.SPAWNS, uses.SPAWNS_TOOL, uses.ANY_NAME}


def _parts(imported: str) -> list[str]:
    return re.findall(r"\w+", imported)


def _short(word: str) -> str:
    return word.rpartition(":")[2].rpartition(".")[2]


def _class(word: str) -> str:
    return word.rpartition(":")[2].rpartition(".")[0].rpartition(".")[2]
