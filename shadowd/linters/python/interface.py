"""What other modules can learn from a Python module, as ty 1.5 reads it.

ty infers no return type, so a function's body counts only where it assigns to an attribute of its
first parameter or to a global, and in whether it yields or does anything at all.
"""

import ast
import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from shadowd.project.python_source import as_utf8, syntax_tree

ANY = "*"
"""Stands for every name of a module."""

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_WORD = re.compile(r"\w+")
_CLASS = re.compile(r"\bclass\s+(\w+)")
_YIELD = re.compile(r"\byield\b")
_BLOCKS = ("body", "handlers", "orelse", "finalbody")
_WHOLE_MODULE = frozenset({"__all__", "__getattr__", "__path__"})


class Definition(NamedTuple):
    """One statement at the top of a module, or one name of an import there."""

    text: str
    """All of it that can matter elsewhere."""
    names: frozenset[str]
    """Those whose type it can alter."""
    uses: frozenset[str]


def definitions(source: bytes, *, infers_returns: bool = False) -> list[Definition] | None:
    """None if this Python cannot parse it. With `infers_returns`, as pyright reads it."""
    try:
        data = as_utf8(source)
        module = syntax_tree(data.decode())
        reader = _Reader([line.decode() for line in data.splitlines()], module, infers_returns)
        return [each for statement in module.body for each in reader.definitions(statement)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def changed_names(old: Sequence[Definition], new: Sequence[Definition]) -> set[str]:
    """A definition that has moved has changed too."""
    steps = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    pieces = ((*old[a:b], *new[c:d]) for step, a, b, c, d in steps if step != "equal")
    return {name for piece in pieces for each in piece for name in each.names}


def depending_on(module: Sequence[Definition], words: Iterable[str]) -> set[str]:
    """The names that are defined in terms of these, at any remove."""
    found: set[str] = set()
    news = set(words)
    while news:
        news = {n for each in module if not news.isdisjoint(each.uses) for n in each.names} - found
        found |= news
    return found


def _inner(node: ast.AST) -> list[ast.stmt]:
    cases = (each for case in getattr(node, "cases", ()) for each in case.body)
    return [*(each for block in _BLOCKS for each in getattr(node, block, ())), *cases]


def _statements(node: ast.stmt, into: tuple[type, ...] = ()) -> Iterator[ast.stmt]:
    """Itself and those within it, but in a class or function only if `into` has its kind."""
    yield node
    if isinstance(node, into) or not isinstance(node, _Function | ast.ClassDef):
        for each in _inner(node):
            yield from _statements(each, into)


def _own_nodes(statement: ast.stmt) -> Iterator[ast.AST]:
    """But for those of the statements within it."""
    for field, value in ast.iter_fields(statement):
        for part in () if field in _BLOCKS else value if isinstance(value, list) else [value]:
            yield from ast.walk(part) if isinstance(part, ast.AST) else ()


def _is_filler(statement: ast.stmt) -> bool:
    is_constant = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_constant or isinstance(statement, ast.Pass)


def _bound_by(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, _Function | ast.ClassDef | ast.ExceptHandler):
        yield statement.name or ""
    for node in () if isinstance(statement, _Function | ast.ClassDef) else _own_nodes(statement):
        if isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.MatchAs | ast.MatchStar):
            yield node.name or ""
        elif isinstance(node, ast.MatchMapping):
            yield node.rest or ""


def _may_end_the_module(statement: ast.stmt) -> bool:
    """Then none of its names is defined."""
    is_call = isinstance(statement, ast.Expr) and not _is_filler(statement)
    return is_call or isinstance(statement, ast.Raise | ast.Assert | ast.While)


def _sets_attribute(statement: ast.stmt, receivers: set[str]) -> bool:
    targets = [*getattr(statement, "targets", ()), getattr(statement, "target", None)]
    targets += (item.optional_vars for item in getattr(statement, "items", ()))
    return any(
        isinstance(node, ast.Attribute)
        and isinstance(node.ctx, ast.Store)
        and getattr(node.value, "id", None) in receivers
        for target in targets
        if target and not isinstance(target, ast.Name)
        for node in ast.walk(target)
    )


class _Reader:
    def __init__(self, lines: list[str], module: ast.Module, infers_returns: bool) -> None:
        self._lines, self._infers_returns = lines, infers_returns
        self._globals: set[str] = set()
        self._classes = set(_CLASS.findall("\n".join(lines)) if infers_returns else ())
        """pyright takes `Class.name = 1` in a method for a member."""
        top = (each for statement in module.body for each in _statements(statement))
        assignments = (each for each in top if isinstance(each, ast.Assign | ast.AnnAssign))
        self._variables = {name for each in assignments for name in _bound_by(each)}

    def definitions(self, statement: ast.stmt) -> Iterator[Definition]:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            origin = ""
            if isinstance(statement, ast.ImportFrom):
                origin = "." * statement.level + (statement.module or "")
            for alias, name in zip(statement.names, _bound_by(statement), strict=True):
                text = f"{origin} {alias.name} {alias.asname or ''}"
                yield _definition(text, {name}, {alias.name})
        elif not _is_filler(statement):
            self._globals = set()
            text = "\n".join(self._text(statement))
            inside, uses = list(_statements(statement)), set(_WORD.findall(text))
            names = self._globals.union(*map(_bound_by, inside))
            if any(map(_may_end_the_module, inside)):
                names.add(ANY)
            elif not isinstance(statement, _Function | ast.ClassDef):
                names |= uses & self._variables  # a later use can settle an empty list's type
            yield _definition(text, names, set() if text.startswith("__all__") else uses)

    def _text(self, node: ast.stmt) -> Iterator[str]:
        """Its lines, without the bodies and docstrings that do not count."""
        at, end = _start(node), node.end_lineno
        if isinstance(node, _Function) and not self._body_counts(node):
            first = node.body[0]
            shares_a_line = self._lines[first.lineno - 1].encode()[: first.col_offset].strip()
            yield from _code(self._lines[at : first.lineno if shares_a_line else _start(first)])
            yield self._kind(node)
            return
        for each in () if isinstance(node, _Function) else _inner(node):
            if _inner(each):
                yield from _code(self._lines[at : _start(each)])
                yield from self._text(each)
                at = each.end_lineno or at
            elif _is_filler(each) and self._stands_alone(each):
                yield from _code(self._lines[at : each.lineno - 1])
                at = each.end_lineno or at
        yield from _code(self._lines[at:end])

    def _stands_alone(self, node: ast.stmt) -> bool:
        before = self._lines[node.lineno - 1].encode()[: node.col_offset]
        after = self._lines[(node.end_lineno or 1) - 1].encode()[node.end_col_offset :]
        return not (before + after).strip()

    def _body_counts(self, function: _Function) -> bool:
        inside = list(_statements(function, (ast.ClassDef, *_Function.__args__)))
        declared = {name for each in inside if isinstance(each, ast.Global) for name in each.names}
        self._globals |= declared
        first = [*function.args.posonlyargs, *function.args.args][:1]
        receivers = {each.arg for each in first} | self._classes if function.col_offset else set()
        sets = receivers and any(_sets_attribute(each, receivers) for each in inside)
        is_read = not function.returns or all(map(_is_filler, function.body))  # `pass` is not `...`
        return bool(declared or sets or (self._infers_returns and is_read))

    def _kind(self, function: _Function) -> str:
        """In a protocol, a method that does nothing or only raises is abstract."""
        work = [each for each in function.body if not _is_filler(each)]
        if all(isinstance(each, ast.Raise) for each in work):
            return "\n".join(self._lines[_start(work[0]) : function.end_lineno] if work else ())
        body = "\n".join(self._lines[function.lineno - 1 : function.end_lineno])
        return "yield" if _YIELD.search(body) and _yields(function) else "return"


def _yields(node: ast.AST) -> bool:
    own = (c for c in ast.iter_child_nodes(node) if not isinstance(c, _Function | ast.Lambda))
    return isinstance(node, ast.Yield | ast.YieldFrom) or any(map(_yields, own))


def _start(node: ast.stmt) -> int:
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))) - 1


def _code(lines: list[str]) -> Iterator[str]:
    """Without blank lines and comments, unless they may be part of a string."""
    if any('"""' in line or "'''" in line or line.endswith("\\") for line in lines):
        return iter(lines)
    return (line for line in lines if line.strip() and not line.lstrip().startswith("#"))


def _definition(text: str, names: set[str], uses: set[str]) -> Definition:
    is_wide = not _WHOLE_MODULE.isdisjoint(names) or text.startswith("__future__ ")
    return Definition(text, frozenset({ANY} if is_wide else names - {""}), frozenset(uses))
