"""mypy's command line, which stays to check again. It runs on the project's Python.

The first answer comes from mypy's usual build. After that, a module is checked again if it changed,
or if mypy's fine-grained dependencies lead to it from a definition that did. Unlike in dmypy, it is
checked whole and under the project's own options, so no finding is lost between runs.
"""

import contextlib
import gc
import io
import json
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Optional

from mypy import build, nodes, types
from mypy.errors import CompileError
from mypy.main import process_options
from mypy.modulefinder import BuildSource
from mypy.semanal_main import semantic_analysis_for_scc
from mypy.server import astdiff, astmerge, update
from mypy.server.deps import merge_dependencies
from mypy.server.trigger import WILDCARD_TAG, make_trigger
from mypy.typestate import type_state
from mypy.util import is_stdlib_file, module_prefix

# Within an import cycle, these depend on the order in which its modules are checked.
_OF_ORDER = ("[has-type]", "cyclic definition", "Cycle in inheritance")
_NOT_FOLLOWED = ("plugins", "num_workers", "report_dirs", "install_types", "output")
_REFERENCES = {types.Instance: "type", types.TypeAliasType: "alias"}
# mypy never forgets a dependency. Once one has caused such an error, an old one may do so again.
_WARY = "order-matters"
_MOST_ROUNDS, _CHECKS_PER_COLLECTION = 4, 50


class Unsure(Exception):
    """Only a new build can tell."""


def _stamp(path: str) -> object:
    status = os.stat(path)
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def _is_of_order(lines: list[str]) -> bool:
    return any(sign in line for line in lines for sign in _OF_ORDER)


def _imports(state: build.State) -> dict[str, int]:
    """With their priorities, and with those that were not found."""
    ranks = {name: state.priorities.get(name, 0) for name in state.dependencies + state.suppressed}
    return {name: rank for name, rank in ranks.items() if rank != build.PRI_INDIRECT}


def _closure(start: Iterable[str], step: Callable[[str], Iterable[str]]) -> set[str]:
    found = news = set(start)
    while news:
        news = {each for name in news for each in step(name)} - found
        found = found | news
    return found


def _definitions(prefix: str, table: nodes.SymbolTable) -> Iterator[tuple[str, Any]]:
    for name, symbol in table.items():
        node = symbol.node
        if node and node.fullname == f"{prefix}.{name}" and not isinstance(node, nodes.MypyFile):
            yield node.fullname, node
            if isinstance(node, nodes.TypeInfo):
                yield from _definitions(node.fullname, node.names)


def _as_cached(node: Any) -> object:
    if not isinstance(node, nodes.TypeInfo):
        return _without_places(node.serialize())
    members, node.names = node.names, nodes.SymbolTable()
    data, node.names = node.serialize(), members
    return _without_places(data), node.is_enum and node.enum_members


def _without_places(value: Any) -> Any:
    if isinstance(value, dict):
        return {k: _without_places(v) for k, v in value.items() if k not in ("line", "column")}
    return [_without_places(each) for each in value] if isinstance(value, list) else value


class Interface:
    """What other modules see. dmypy's snapshot lacks flags such as `frozen`; the cache has them."""

    def __init__(self, tree: nodes.MypyFile) -> None:
        self.snapshot = astdiff.snapshot_symbol_table(tree.fullname, tree.names)
        self.nodes = dict(_definitions(tree.fullname, tree.names))
        self.classes = [node for node in self.nodes.values() if isinstance(node, nodes.TypeInfo)]
        self.inferred: dict[str, Any] = {
            name: getattr(node, "var", node)
            for name, node in self.nodes.items()
            if isinstance(node, nodes.Decorator) or getattr(node, "is_inferred", False)
        }
        self._hidden = {f"{tree.fullname}.{n}" for n, it in tree.names.items() if it.module_hidden}
        self._cached = {name: _as_cached(node) for name, node in self.nodes.items()}

    def infers(self, target: str) -> bool:
        """False for a function that is known to define no attribute."""
        node = getattr(self.nodes.get(target), "func", self.nodes.get(target))
        if not node or not node.end_line:
            return True
        return any(node.line < each.line <= node.end_line for each in self.inferred.values())

    def altered_since(self, old: "Interface") -> set[str]:
        """With the members of each class that is."""
        names = self._cached.keys() | old._cached.keys()
        altered = {name for name in names if self._cached.get(name) != old._cached.get(name)}
        members = {name for name in names if name.rpartition(".")[0] in altered}
        return altered | members | (self._hidden ^ old._hidden)


class Program:
    """A finished build, whose modules can be replaced one at a time."""

    def __init__(self, built: build.BuildResult, roots: set[str], lines: dict[str, list[str]]):
        """It reads from the cache all that the build did not need, before anything is altered."""
        self._manager, self._graph = manager, graph = built.manager, built.graph
        self._roots, self._lines, self._checks = roots, lines, 0
        manager.cache_enabled = False
        build.process_fresh_modules(graph, [m for m in graph if m not in manager.modules], manager)
        merge_dependencies(manager.load_fine_grained_deps(build.FAKE_ROOT_MODULE), manager.fg_deps)
        self._interfaces: dict[str, Interface] = {}
        """Of the project's own modules."""
        for name, state in graph.items():
            path = os.path.abspath(state.xpath)
            if name in roots or not build.is_silent_import_module(manager, path):
                update.ensure_deps_loaded(name, manager.fg_deps, graph)
                self._interfaces[name] = Interface(manager.modules[name])
        self._imports = {name: _imports(state) for name, state in graph.items()}
        self._modules = _closure(roots, self._needs)
        self._sort()
        self._early_uses = set(self._uses_within_cycles())
        self._is_wary = os.path.exists(os.path.join(manager.options.cache_dir, _WARY))

    def update(self, changed: set[str]) -> Optional[list[str]]:
        """Gives the lines of a syntax error, which leaves it as it was."""
        self._manager.fscache.flush()
        waiting, rounds = set(changed), dict.fromkeys(self._graph, 0)
        while waiting:
            module = min(waiting, key=lambda m: (rounds[m], m not in changed, self._rank[m]))
            rounds[module] += 1
            if rounds[module] > _MOST_ROUNDS or module not in self._interfaces:
                raise Unsure(f"{module} does not settle, or is a library's")
            try:
                state = self._parse(module)
            except CompileError as error:
                if changed != {module} or error.module_with_blocker != module:
                    raise
                return error.messages
            waiting = (waiting | self._check(state)) - {module}
        known = {use for use in self._early_uses if not (self._is_wary and use[1] in changed)}
        self._early_uses = set(self._uses_within_cycles())
        for name, user, target, _ in self._early_uses - known:
            if user not in self._interfaces or self._interfaces[user].infers(target):
                raise Unsure(f"{target} may need the type of {name} before it is inferred")
        return None

    def _needs(self, module: str) -> list[str]:
        state = self._graph.get(module)
        return [*self._imports[module], *(state.ancestors or ())] if state else []

    def _visible_to(self, module: str) -> set[str]:
        return _closure([module], lambda name: self._imports.get(name, ()))

    def _sort(self) -> None:
        cycles = [each.mod_ids for each in build.sorted_components(self._graph)]
        self._cycle = {module: cycle for cycle in cycles for module in cycle}
        ordered = (module for cycle in cycles for module in build.order_ascc(self._graph, cycle))
        self._rank = {module: rank for rank, module in enumerate(ordered)}
        self._importers: dict[str, list[str]] = {}
        for module in self._graph:
            for name in self._needs(module):
                self._importers.setdefault(name, []).append(module)

    def _uses_within_cycles(self) -> Iterator[tuple[str, str, str, bool]]:
        """Those of inferred types, which a build may not have yet when it comes to them."""
        for module, interface in self._interfaces.items():
            for name in interface.inferred if len(self._cycle[module]) > 1 else ():
                for target in self._manager.fg_deps.get(make_trigger(name), ()):
                    user = module_prefix(self._graph, target)
                    if user and user != module and user in self._cycle[module]:
                        is_early = self._rank[user] < self._rank[module]
                        if is_early or name.rpartition(".")[0] != module:  # a method can wait
                            yield name, user, target, is_early

    def _parse(self, module: str) -> build.State:
        manager, old = self._manager, self._graph[module]
        is_core = module in update.SENSITIVE_INTERNAL_MODULES
        if is_core or is_stdlib_file(manager.options.abs_custom_typeshed_dir, old.xpath):
            raise Unsure(f"mypy relies on {module}")
        self._checks += 1
        gc.collect(0 if self._checks % _CHECKS_PER_COLLECTION else 2)
        manager.errors.reset()
        manager.ast_cache.clear()
        others = {name: state for name, state in self._graph.items() if name != module}
        tree = manager.modules[module]
        try:
            graph = build.load_graph([BuildSource(old.path, module)], manager, others)
        except CompileError:
            manager.modules[module] = tree
            raise
        if len(graph) != len(self._graph):
            raise Unsure(f"{module} imports a new module")
        state = graph[module]
        state.order, state.ignore_all = old.order, old.ignore_all
        state.fine_grained_deps_loaded = True
        return state

    def _check(self, state: build.State) -> set[str]:
        """Gives the modules that this may affect."""
        manager, module = self._manager, state.id
        old_tree, self._graph[module] = self._graph[module].tree, state
        assert old_tree and state.tree
        reached = self._follow_imports(module)
        self._clear_caches()
        semantic_analysis_for_scc(self._graph, [module], manager.errors)
        self._merge(old_tree, state.tree)
        manager.modules[module] = state.tree = old_tree
        self._clear_caches()
        self._check_types(state)
        manager.errors.flushed_files.clear()
        lines = [] if state.ignore_all else manager.errors.new_messages()
        before, self._lines[self._file(module)] = self._lines.get(self._file(module), []), lines
        old, new = self._interfaces[module], Interface(state.tree)
        self._interfaces[module], altered = new, new.altered_since(old)
        if len(self._cycle[module]) > 1:
            unused = [sum("[unused-ignore]" in line for line in each) for each in (before, lines)]
            has_alias = any(isinstance(new.nodes.get(name), nodes.TypeAlias) for name in altered)
            if _is_of_order(before + lines) or has_alias or unused[1] > unused[0]:
                raise Unsure(f"the order of the cycle may matter to {module}")
        snapshots = {module: old.snapshot}
        triggers = update.calculate_active_triggers(manager, snapshots, {module: state.tree})
        wildcards = {name.rpartition(".")[0] + WILDCARD_TAG for name in altered}
        if triggers := triggers.union(map(make_trigger, altered | wildcards)):
            reached |= self._users(triggers)
            # A message may suggest names, on which nothing is recorded to depend.
            faulty = (each for each in self._interfaces if self._lines.get(self._file(each)))
            reached |= {each for each in faulty if module in self._graph[each].dependencies}
        return reached & _closure([module], lambda name: self._importers.get(name, ()))

    def _file(self, module: str) -> str:
        return self._manager.errors.simplify_path(self._graph[module].xpath)

    def _users(self, triggers: set[str]) -> set[str]:
        def step(name: str) -> Iterable[str]:
            if name.startswith("<") and (module := module_prefix(self._graph, name[1:-1])):
                update.ensure_deps_loaded(module, self._manager.fg_deps, self._graph)
            return self._manager.fg_deps.get(name, ())

        targets = (name for name in _closure(triggers, step) if not name.startswith("<"))
        return set(filter(None, (module_prefix(self._graph, name) for name in targets)))

    def _follow_imports(self, module: str) -> set[str]:
        """`package.module` is an attribute only for those who import it, at some remove."""
        manager, reached = self._manager, set[str]()
        if (imports := _imports(self._graph[module])) != self._imports[module]:
            before, self._imports[module] = self._visible_to(module), imports
            if _closure(self._roots, self._needs) != self._modules:
                raise Unsure(f"{module} imports other modules")
            self._sort()
            for name in before ^ self._visible_to(module):
                users = self._users({make_trigger(name)})
                reached |= {user for user in users if name not in self._imports[user]}
        manager.semantic_analyzer.transitive_submodule_imports.clear()
        manager.import_map.update((name, set(each)) for name, each in self._imports.items())
        return reached

    def _clear_caches(self) -> None:
        type_state.reset_all_subtype_caches()
        getattr(type_state, "bind_self_cache", {}).clear()
        for interface in self._interfaces.values():
            for each in interface.classes:
                each.type_object_type = None

    def _merge(self, old: nodes.MypyFile, new: nodes.MypyFile) -> None:
        """The new definitions move into the old objects, to which other modules refer."""
        former = {id(node) for node in self._interfaces[old.fullname].nodes.values()}
        for name, node in _definitions(new.fullname, new.names):
            if id(node) in former or any(b.fullname == name for b in getattr(node, "mro", [])[1:]):
                raise Unsure(f"{name} is defined by itself")
        moved = astmerge.replacement_map_from_symbol_table(old.names, new.names, old.fullname)
        astmerge.merge_asts(old, old.names, new, new.names)
        # mypy misses some references, as in `Key[Class]()`. All are in the youngest generation.
        for each in gc.get_objects(0):
            if (field := _REFERENCES.get(type(each))) and getattr(each, field) in moved:
                setattr(each, field, moved[getattr(each, field)])
            if type(each) is types.Instance:
                each._hash = -1

    @contextlib.contextmanager
    def _as_early_as(self, module: str) -> Iterator[None]:
        """Hides what a build infers only after the first pass over a module of a cycle."""
        later = (m for m in self._cycle[module] if self._rank[m] > self._rank[module])
        interfaces = filter(None, map(self._interfaces.get, later))
        hidden = {v: (v.type, v.is_ready) for each in interfaces for v in each.inferred.values()}
        for variable in hidden:
            variable.type, variable.is_ready = None, False
        yield
        for variable, was in hidden.items():
            variable.type, variable.is_ready = was
        self._clear_caches()

    def _check_types(self, state: build.State) -> None:
        """In the same passes as a build. Newer versions leave the functions' bodies for last."""
        has_phases = hasattr(build, "process_stale_scc_full")
        cycle = (self._graph[module].options for module in self._cycle[state.id])
        if has_phases and all(options.local_partial_types for options in cycle):
            with self._as_early_as(state.id):
                state.type_check_first_pass(recurse_into_functions=False)
            while state.type_check_second_pass(recurse_into_functions=False):
                pass
            build.process_stale_scc_implementation(self._graph, [state.id], self._manager, [])
        else:
            with self._as_early_as(state.id):
                state.type_check_first_pass()
            while state.type_check_second_pass():
                pass
            state.detect_possibly_undefined_vars()
            state.finish_passes()
            state.generate_unused_ignore_notes()
            state.generate_ignore_without_code_notes()


def answers(arguments: list[str]) -> Iterator[list[str]]:
    """What mypy prints for the files as they are, each time that it is asked."""
    said, lines = io.StringIO(), dict[str, list[str]]()
    sources, options = process_options(arguments, stdout=said, stderr=said)
    is_odd = options.allow_redefinition and not options.local_partial_types
    if said.getvalue() or is_odd or any(getattr(options, o, None) for o in _NOT_FOLLOWED):
        raise Unsure("this config is left to the command")
    options.cache_fine_grained = True  # as a flag, it would turn on local partial types

    def take(file: Optional[str], news: list[str], is_serious: bool) -> None:
        lines.setdefault(file or "", []).extend(news)

    try:
        built = build.build(sources, options, None, take)
    except CompileError:
        yield [line for each in lines.values() for line in each]
        raise
    if any(map(_is_of_order, lines.values())):
        os.makedirs(os.path.join(options.cache_dir, _WARY), exist_ok=True)
    files = {name: s.xpath for name, s in built.graph.items() if os.path.isfile(s.xpath)}
    stamps, program, blocker = {name: _stamp(file) for name, file in files.items()}, None, None
    gc.disable()  # see `_merge`
    while True:
        yield blocker or [line for each in lines.values() for line in each]
        now, blocker = {name: _stamp(file) for name, file in files.items()}, None
        if changed := {name for name in files if now[name] != stamps[name]}:
            if not program:
                program = Program(built, {source.module for source in sources}, lines)
                gc.freeze()
            blocker = program.update(changed)
            stamps = stamps if blocker else now


def main() -> None:
    requests, replies, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    sys.setrecursionlimit(2**14)
    printed = answers(sys.argv[1:])
    while header := requests.readline():
        requests.readline()
        request, result = json.loads(requests.read(int(header.split()[1]))), None
        try:
            out = "\n".join(next(printed))
            result = {"status": int(": error: " in out), "out": out, "err": ""}
        except (Exception, SystemExit):
            traceback.print_exc()
        body = json.dumps({"id": request["id"], "result": result}).encode()
        replies.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        replies.flush()


if __name__ == "__main__":
    main()
