"""What a function's body mentions, alters, and may keep for later calls."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass

from shadowd.runners.python.names import Def, first_name, last_name, mentions, mentions_among

CACHING = re.compile(r"(?i)cache|memo|once|lazy|singleton|reify")
_MUTATORS = frozenset({"setdefault", "append", "add", "update", "extend", "insert", "pop", "clear"})


@dataclass(frozen=True, slots=True)
class Cache:
    name: str
    """Under which the result is kept."""
    inputs: frozenset[str]
    """What its computation mentions."""
    in_object: bool
    """Whether it lives only as long as `self`."""
    is_called: bool = False
    """Whether it stands in for a function, rather than being looked into by one."""


@dataclass(frozen=True, slots=True)
class Function:
    mentions: frozenset[str]
    writes: frozenset[str]
    """The names outside it and its object that it alters."""
    caches: tuple[Cache, ...]
    decorators: frozenset[str]


def code_of(node: Def) -> list[ast.stmt]:
    return node.body[1:] if ast.get_docstring(node) is not None else node.body


def defaults(node: Def) -> list[ast.expr]:
    return [*node.args.defaults, *filter(None, node.args.kw_defaults)]


def read_function(
    own: str, definitions: list[Def], modules: Set[str], imported: Set[str]
) -> Function:
    """One name can have several definitions, as a property has."""
    nodes = [each for node in definitions for line in code_of(node) for each in ast.walk(line)]
    declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    closed = {name for node in nodes if isinstance(node, ast.Nonlocal) for name in node.names}
    signatures = (each for node in definitions for each in ast.walk(node.args))
    local = {node.arg for node in (*nodes, *signatures) if isinstance(node, ast.arg)}
    local |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    local -= declared
    inner = {(n.asname or n.name).partition(".")[0] for n in nodes if isinstance(n, ast.alias)}
    mentioned = mentions_among(nodes, local, imported | inner)
    decorators = frozenset(last_name(each) for node in definitions for each in node.decorator_list)
    caches = [Cache(own, mentioned, "property" in d, True) for d in decorators if CACHING.search(d)]

    has_closure = any(isinstance(node, Def) for node in nodes)
    has_store = any(isinstance(d, ast.Dict | ast.List) for n in definitions for d in defaults(n))
    stores, writes = [pair for node in nodes for pair in _stores(node)], set(declared)
    asked = _asked(nodes) if stores else frozenset()
    for target, value in stores:
        root, name = first_name(target), last_name(target)
        if isinstance(target, ast.Name) and name in local - closed and not isinstance(value, _Into):
            continue
        in_object = root == "self" and "__class__" not in ast.unparse(target)
        is_outer = not in_object and (root not in local or root in ("cls", "self"))
        writes.update([name] if is_outer else [])
        if isinstance(value, ast.Call) and CACHING.search(last_name(value)) and name not in local:
            caches.append(Cache(name, mentions([value]), in_object, True))
        is_private = root == name and (has_closure or has_store)
        lasts = root not in modules and (
            is_outer or is_private or (in_object and own != "__init__")
        )
        if lasts and (name in declared or name in asked):
            caches.append(
                Cache(name if is_outer or in_object else own, _inputs(value, stores), in_object)
            )
    return Function(mentioned, frozenset(writes), tuple(caches), decorators)


class _Into(ast.Tuple):
    """The arguments of a call that alters a container."""


def _stores(node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
    """Each target that it assigns or alters, with the value."""
    if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.NamedExpr | ast.Delete):
        value = getattr(node, "value", None) or ast.Pass()
        for target in getattr(node, "targets", None) or [getattr(node, "target")]:  # noqa: B009
            yield from ((each, value) for each in getattr(target, "elts", [target]))
    elif isinstance(node, ast.For | ast.comprehension):
        yield from ((each, node.iter) for each in getattr(node.target, "elts", [node.target]))
    elif isinstance(node, ast.withitem) and node.optional_vars:
        yield node.optional_vars, node.context_expr
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        yield from [(node.func.value, _Into(node.args))] if node.func.attr in _MUTATORS else []


def _inputs(value: ast.AST, stores: list[tuple[ast.AST, ast.AST]]) -> frozenset[str]:
    """Also by way of local variables."""
    given = defaultdict[str, list[ast.AST]](list)
    for target, each in stores:
        given[first_name(target)] += [] if first_name(target) == "self" else [each]
    found, waiting = set[str](), [value]
    while waiting:
        new = mentions([waiting.pop()]) - found
        found |= new
        waiting += (each for name in new for each in given.get(name, ()))
    return frozenset(found)


def _asked(nodes: list[ast.AST]) -> frozenset[str]:
    inner = [each for node in nodes for part in _questions(node) for each in ast.walk(part)]
    return mentions_among(inner, frozenset(), frozenset())


def _questions(node: ast.AST) -> list[ast.AST]:
    """Where a function may look for a result before it computes one."""
    if isinstance(node, ast.If | ast.IfExp | ast.While):
        return [node.test]
    if isinstance(node, ast.Try):
        return list(node.body[:1]) if node.handlers else []
    if isinstance(node, ast.With) and last_name(node.items[0].context_expr) == "suppress":
        return list(node.body[:1])
    if isinstance(node, ast.Assign) and isinstance(node.value, ast.Attribute):
        return [node.value]
    is_lookup = isinstance(node, ast.Call) and last_name(node) in ("get", "getattr", "setdefault")
    return [node] if is_lookup or isinstance(node, ast.BoolOp) else []
