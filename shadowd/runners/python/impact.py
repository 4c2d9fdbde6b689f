"""Which recorded tests a change to Python files, and to the files that they read, can affect.

A test is affected if it ran a function that changed, or one that mentions a name that changed.
docs/check.md has the rules.
"""

import difflib
import functools
import re
import sys
from collections import defaultdict
from collections.abc import Iterable

from shadowd.runners.python import uses
from shadowd.runners.python.caches import Caches
from shadowd.runners.python.names import ANY_IMPORT, ANY_NAME, LOOKERS, OWN_NAME
from shadowd.runners.python.outline import Call, Parsed, Statement, Use
from shadowd.runners.python.sources import Everything, Sources, module_name
from shadowd.testing.record import Key, Record


class Impact:
    def __init__(self, record: Record, sources: Sources, groups: dict[str, str]) -> None:
        """`groups` gives the group for the path of each test module."""
        self.record, self.sources, self.groups = record, sources, groups
        self.words: set[str] = set()
        """A test that has used one of these is affected."""
        self.stale_groups: set[str] = set()
        self.relisted: set[str] = set()
        """The groups that may have other tests now."""
        self.reloaded: set[str] = set()
        """The modules whose import may go differently."""
        self._outside = {w: used for w, used in record.shared.items() if not w.startswith("<")}
        self.caches = Caches(record, sources, set().union(*self._outside.values()))
        self._behind: set[str] = set()
        """Functions that matter to tests only: they run after any import that they could alter."""
        self._edited: set[str] = set()
        self._readers: set[str] = set()
        self._names: set[tuple[str, str]] = set()
        """Each with the file in which it has changed, or with nothing for all files."""
        self._waiting: list[tuple[str, str]] = []
        self._rerun: set[str] = set()

    def file_read(self, word: str) -> None:
        readers = self.record.shared.get(word, set())
        if uses.LIBRARY in readers:
            raise Everything(f"a library reads {word[1:]}, and may keep it")
        self.words.add(word)
        self._readers |= readers

    def module_changed(self, path: str, old: Parsed, new: Parsed) -> None:
        for name in old.changed_bodies(new):
            self.words |= uses.running(path, name)
            self._edited |= uses.running(path, name)
            # Tests in one file often share state.
            self.stale_groups.update([self.groups[path]] if path in self.groups else [])
            if name in new.bodies:
                # What it now writes, or no longer puts back, may reach tests that never call it.
                altered = new.function(name).writes ^ old.function(name).writes
                self._behind.update(*map(self.sources.users, altered - self.sources.modules))
        matcher = difflib.SequenceMatcher(None, old.texts, new.texts, autojunk=False)
        for _, *spans in (code for code in matcher.get_opcodes() if code[0] != "equal"):
            for parsed, span in ((old, spans[:2]), (new, spans[2:])):
                known = [statement for _, statement in parsed.parts]
                for statement in known[slice(*span)]:
                    self._statement(path, statement, known, edited=True)
        for module in set() if path in self.groups else self._imported(old) ^ self._imported(new):
            others = (
                s for p, s in self.sources.statements(module) if p != path and p not in self.groups
            )
            if module == "__future__" or not any(module in _parts(each.imports) for each in others):
                raise Everything(f"{path} has begun or ceased to import {module}")

    def tests(self) -> set[Key]:
        """Once all the changes have been told."""
        while self._waiting or self._run_outside_tests():
            if self._waiting:
                self._spread(*self._waiting.pop())
        words = self.words | self._behind
        words |= self.caches.served(words - uses.VAGUE | self._readers)
        return {key for key, r in self.record.results.items() if not words.isdisjoint(r.uses)}

    def _run_outside_tests(self) -> bool:
        """Whether something has run there that was not yet known to be affected."""
        before = len(self._rerun)
        # The bodies of modules and classes run at import too, but are judged by their statements.
        # A module's `__getattr__` runs there too, but only to say that a name is not there.
        both = {w for w in self.words & self.caches.outside if not w.endswith(":__getattr__")}
        both |= self._edited & self.caches.outside
        changed = {w for w in both if w[0] == "<" or w == uses.SPAWNS or self.sources.function(w)}
        for where in self._outside.keys() - self._rerun - {uses.FIXTURES}:
            if not (hit := self._outside[where] & changed):
                continue
            self._rerun.add(where)
            if where == uses.SESSION:
                what = max(hit).lstrip("<").replace(uses.SPAWNS, "a process")
                raise Everything(f"{what} is used outside any test")
            if where.startswith("["):
                self.stale_groups.add(where[1:])
            elif where in self.groups:
                self.stale_groups.add(self.groups[where])
                self._behind |= self._words_in(where, "")
            else:
                known = self.sources.outline(where).statements
                for statement in known:
                    ours = tuple(call for call in statement.calls if self._is_ours(call, known))
                    if ours or any(not call.root for call in statement.calls):
                        self._statement(where, statement, known)
                self._module(where)
        return len(self._rerun) > before

    def _statement(
        self, path: str, statement: Statement, known: Iterable[Statement], *, edited: bool = False
    ) -> None:
        """It is edited, or something that it mentions has changed. `known` are its file's."""
        is_test, owner = path in self.groups, statement.owner
        for call in statement.calls:
            if self._is_ours(call, known):
                self._change(call.alters | self._written_by(path, call))
                continue
            subclasses = edited and call.use is Use.BASE and not _is_standard(call, known)
            if (call.use is Use.ACTION or subclasses) and (not is_test or (edited and not owner)):
                raise Everything(f"{call.name or 'code'} may have any effect as {path} is imported")
        own = owner.rpartition(".")[2]
        is_case = is_test and owner.startswith("test") and "fixture" not in statement.mentions
        if is_case and not edited:
            self.words |= uses.running(path, owner)
            self.relisted.add(self.groups[path])
            return
        if is_test:
            self.stale_groups.add(self.groups[path])
        if owner:
            self.words |= uses.running(path, owner)
            # A test may look at a method, or expect a call of it to be refused.
            self._behind |= {
                w for w in self.sources.users(own) if w.rpartition(":")[0] in self.groups
            }
            if (holder := owner.partition(".")[0]) in statement.binds:
                self.words |= self._words_in(path, f"{holder}.")
        is_private = statement.imports and (
            _is_standard_module(statement.imports) or not path.endswith("__init__.py")
        )
        self._change(statement.binds, path if is_private or is_test else "")
        self._edited |= {f"%{module_name(path)}"}
        self._module(path)

    def _is_ours(self, call: Call, known: Iterable[Statement]) -> bool:
        sources = [each.imports for each in known if call.root in each.binds]
        return bool(sources) and all(
            not source
            or source[0] == "."
            or (_parts(source)[0] in self.sources.modules and not _is_standard_module(source))
            for source in sources
        )

    def _written_by(self, path: str, call: Call) -> set[str]:
        """What the function alters, or any that has run while this module was imported."""
        ran = filter(None, map(self.sources.function, self._outside.get(path, ())))
        named = self.sources.functions(call.name) if call.name else ()
        called = (f for _, own, f in named if re.fullmatch(rf"(.*\.)?{call.name}(\.__\w+)?", own))
        written = {name for function in (*ran, *called) for name in function.writes}
        return written - self.sources.modules

    def _module(self, path: str) -> None:
        """What its names stand for has changed."""
        if path in self.reloaded:
            return
        self.reloaded.add(path)
        name, is_late = module_name(path), uses.imported(path) in self._by_path[path]
        self.words |= {uses.ANY_NAME, *self._words_in(path, "<")}
        self._change([OWN_NAME], path)
        if path in self.groups:
            return
        if uses.LIBRARY in self._outside.get(path, ()):
            raise Everything(f"a library loads {path}, and may use any name in it")
        self._change([ANY_NAME])
        self._looked_into(name)
        importers = self.sources.finding(name, r"\b{}\s+import\s+\*")
        if is_late:  # only the first test that imports it is seen to do so
            self._behind |= self.sources.users(name) | self.sources.users(ANY_IMPORT)
            statements = self.sources.statements(name)
            importers |= {p: [] for p, each in statements if name in _parts(each.imports)}
        for importer in importers.keys() - self.groups.keys():
            self._module(importer)

    def _looked_into(self, module: str) -> None:
        """It may be used as a value, under its own name or another."""
        aliases = self.sources.finding(module, r"\b{}\s+as\s+(\w+)").values()
        names = {module, *(alias.decode() for found in aliases for alias in found)}
        self._edited |= {f"%{name}" for name in names if f"%{module}" in self._edited}
        self._change(f"%{name}" for name in names)

    def _change(self, names: Iterable[str], path: str = "") -> None:
        new = {(name, path) for name in names} - self._names
        self._names |= new
        self._waiting += new

    def _spread(self, name: str, home: str) -> None:
        """A name of one file's own is seen in others only where they name that module too."""
        module = module_name(home)
        # Code that looks through a whole package, or any module, is in many a start-up.
        is_vague = name == ANY_NAME or (name[0] == "%" and name not in self._edited)
        affected = self._behind if is_vague else self.words
        paths = [home] if name == OWN_NAME else self.sources.spelling(name)
        near = {home, *self.sources.spelling(module)} if home else set(paths)
        if home and name.lstrip("&") in sys.stdlib_module_names:  # others have their own import
            near &= {home, *self.groups}
        for path in filter(near.__contains__, paths):
            outline = self.sources.outline(path)
            needs = {name} if home in ("", path) else {name, module}
            for function, found in outline.functions.items():
                looks = not is_vague or path in self.groups or found.mentions & LOOKERS
                if looks and needs <= found.mentions:
                    affected |= uses.running(path, function)
            for statement in outline.statements:
                if needs <= statement.mentions:
                    self._statement(path, statement, outline.statements)
                elif name[0] == "%":
                    continue
                elif _takes_all(statement, module):
                    self._change([name], path)
                elif statement.imports and (not home or module in _parts(statement.imports)):
                    self._through_import(path, statement, name)

    def _through_import(self, path: str, statement: Statement, name: str) -> None:
        plain, source = name.lstrip("&"), statement.imports
        (bound,) = (each for each in statement.binds if each[0] != "&")
        if source.endswith(":*"):
            return
        if _parts(source)[-1] == plain and not source.startswith(f"{bound}."):
            is_package = path.endswith("__init__.py")
            self._change([name.replace(plain, bound)], "" if is_package else path)
            if is_package:
                self._looked_into(module_name(path))

    def _imported(self, parsed: Parsed) -> set[str]:
        """The last names of the modules, other than the standard library's."""
        sources = (statement.imports for _, statement in parsed.parts if statement.imports)
        found = set()
        for source in (each for each in sources if not _is_standard_module(each)):
            module, _, name = source.partition(":")
            found |= {module.rpartition(".")[2], *self.sources.modules.intersection([name])}
        return found - {""}

    def _words_in(self, path: str, prefix: str) -> set[str]:
        return {w for w in self._by_path[path] if w.startswith((f"{path}:{prefix}", f"{path}:*"))}

    @functools.cached_property
    def _by_path(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for word in set().union(*(result.uses for result in self.record.results.values())):
            if function := uses.function(word):
                found[function[0]].add(word)
        return found


def _takes_all(statement: Statement, module: str) -> bool:
    return statement.imports.endswith(":*") and _parts(statement.imports)[-1] == module


@functools.lru_cache(4096)
def _parts(imported: str) -> list[str]:
    return re.findall(r"\w+", imported) or [""]


def _is_standard_module(imported: str) -> bool:
    top = imported.partition(":")[0].partition(".")[0]
    return top in sys.stdlib_module_names and top != "__future__"


def _is_standard(call: Call, known: Iterable[Statement]) -> bool:
    """A name that its file does not bind is a built-in one."""
    return all(_is_standard_module(each.imports) for each in known if call.root in each.binds)
