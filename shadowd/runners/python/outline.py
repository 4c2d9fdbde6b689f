"""A Python file as functions, whose bodies run when called, and statements, which run at import."""

import ast
import functools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from shadowd.project.python_source import syntax_tree
from shadowd.runners.python.functions import Function, code_of, defaults, read_function
from shadowd.runners.python.names import Def, first_name, last_name, mentions, with_values

# These decorators leave no trace but in what they return.
_INERT = re.compile(
    r"(class|static|abstract)method|(cached_|abstract)?property|[gs]etter|deleter|(lru_)?cache"
    r"|(async)?contextmanager|dataclass|define|frozen|final|overload|override|wraps|total_ordering"
    r"|runtime_checkable|unique|deprecated|no_type_check|singledispatch\w*"
)
_NEVER_AT_IMPORT = re.compile(r"^[\w.]*TYPE_CHECKING$|^__name__ == '__main__'$")


class Use(Enum):
    VALUE = auto()
    """A call whose result is assigned."""
    BASE = auto()
    ACTION = auto()
    """A decorator, a call for its effect, or a store into an object."""


@dataclass(frozen=True, slots=True)
class Call:
    use: Use
    root: str
    """The first name in it, which tells whose code it is. Empty if that is unknown."""
    name: str = ""
    alters: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Statement:
    """Or a part of one: a definition has its decorators, its signature and its docstring."""

    binds: frozenset[str]
    mentions: frozenset[str] = frozenset()
    calls: tuple[Call, ...] = ()
    owner: str = ""
    """The function or class whose behaviour it is part of."""
    imports: str = ""
    """The module, and after a colon what is taken from it."""


@dataclass(frozen=True, slots=True)
class ModuleOutline:
    functions: dict[str, Function] = field(default_factory=dict)
    statements: tuple[Statement, ...] = ()


_Part = tuple[tuple[object, ...], Statement]


@dataclass
class Parsed:
    """A file's syntax, by which two versions are compared."""

    modules: set[str]
    """The names that `import` binds."""
    imported: set[str] = field(default_factory=set)
    """With those that `from` binds."""
    bodies: dict[str, list[Def]] = field(default_factory=dict)
    parts: list[_Part] = field(default_factory=list)
    _with_fields: set[str] = field(default_factory=set)

    @functools.cached_property
    def texts(self) -> list[str]:
        return [_dump(syntax) for syntax, _ in self.parts]

    @functools.cached_property
    def _code(self) -> dict[str, str]:
        return {name: _dump(list(map(code_of, nodes))) for name, nodes in self.bodies.items()}

    def changed_bodies(self, new: "Parsed") -> set[str]:
        return {name for name, code in self._code.items() if code != new._code.get(name)}

    def function(self, name: str) -> Function:
        return read_function(
            name.rpartition(".")[2], self.bodies[name], self.modules, self.imported
        )

    def outline(self) -> ModuleOutline:
        functions = {name: self.function(name) for name in self.bodies}
        return ModuleOutline(functions, tuple(statement for _, statement in self.parts))

    def add(self, nodes: Iterable[ast.stmt], owner: str, guards: tuple[ast.AST, ...]) -> None:
        """`owner` is the class around them, and `guards` are the conditions."""
        for node in nodes:
            for index, (syntax, part) in enumerate(self._parts(node, owner, guards)):
                # An override or an attribute alters a class for those who never spell its name.
                shapes = index == 0 if isinstance(node, Def) else not _is_text(node)
                binds = with_values(owner.split(".") if shapes else ())
                binds |= part.binds if not owner or not shapes else set()
                mentioned = part.mentions | mentions(guards)
                part = replace(part, binds=binds, mentions=mentioned, owner=part.owner or owner)
                self.parts.append(((owner, guards, syntax), part))

    def _parts(self, node: ast.stmt, owner: str, guards: tuple[ast.AST, ...]) -> Iterator[_Part]:
        if isinstance(node, Def):
            yield from self._definition(node, f"{owner}.{node.name}".lstrip("."))
        elif isinstance(node, ast.ClassDef):
            name, binds = f"{owner}.{node.name}".lstrip("."), with_values([node.name])
            header = [*node.bases, *(keyword.value for keyword in node.keywords)]
            bases = tuple(Call(Use.BASE, first_name(each), last_name(each)) for each in header)
            yield (name, header), Statement(binds, mentions(header), bases, name)
            yield (name, node.decorator_list), self._decorated(node, binds, name)
            self._with_fields |= {name} if header or node.decorator_list else set()
            self.add(node.body, name, guards)
        elif isinstance(node, ast.If):
            if not _NEVER_AT_IMPORT.search(ast.unparse(node.test)):
                self.add(node.body, owner, (*guards, node.test))
            self.add(node.orelse, owner, (*guards, ast.UnaryOp(ast.Not(), node.test)))
        elif isinstance(node, ast.Try):
            kinds = [handler.type or ast.Pass() for handler in node.handlers]
            blocks = node.body, *(each.body for each in node.handlers), node.orelse, node.finalbody
            for number, block in enumerate(blocks):
                self.add(block, owner, (*guards, ast.Constant(number), *kinds))
        elif isinstance(node, ast.Import | ast.ImportFrom):
            self.imported |= {(a.asname or a.name).partition(".")[0] for a in node.names}
            yield from _imports(node)
        elif _is_text(node):
            yield (node,), Statement(frozenset([f"&{owner.rpartition('.')[2]}"] if owner else []))
        else:
            yield from self._other(node, owner)

    def _definition(self, node: Def, name: str) -> Iterator[_Part]:
        self.bodies.setdefault(name, []).append(node)
        # A method is reached through its class, which is called by the constructor's signature.
        own = name.partition(".")[0] if node.name in (name, "__init__", "__new__") else ""
        decorated = self._decorated(node, with_values([own]), name)
        yield (name, type(node), node.decorator_list), decorated
        # `@app.route(...)` reads the signature and the docstring into `app`.
        holders = frozenset[str]().union(*(call.alters for call in decorated.calls))
        given = [node.args, *filter(None, [node.returns])] if holders else defaults(node)
        signature = Statement(
            with_values([own]) | holders, mentions(given, self.imported), owner=name
        )
        yield (name, node.args, node.returns), signature
        text = ast.get_docstring(node, clean=False)
        yield (name, text), Statement(holders | with_values([own]) - {own}, owner=name)

    def _decorated(self, node: Def | ast.ClassDef, binds: frozenset[str], name: str) -> Statement:
        acting = (each for each in node.decorator_list if not _INERT.fullmatch(last_name(each)))
        calls = tuple(self._call(each, Use.ACTION) for each in acting)
        return Statement(binds, mentions(node.decorator_list, self.imported), calls, name)

    def _call(self, node: ast.AST, use: Use, given: Iterable[ast.AST] = ()) -> Call:
        """It may alter the object whose method it is, and those that it is given."""
        function = node.func if isinstance(node, ast.Call) else node
        objects = [*([function.value] if isinstance(function, ast.Attribute) else []), *given]
        altered = {last_name(each) for each in objects if not isinstance(each, ast.Call)}
        return Call(use, first_name(node), last_name(node), with_values(altered - self.modules))

    def _other(self, node: ast.stmt, owner: str) -> Iterator[_Part]:
        inner, value = list(ast.walk(node)), getattr(node, "value", None)
        stored = [n for n in inner if isinstance(getattr(n, "ctx", None), ast.Store | ast.Del)]
        binds = with_values(map(last_name, stored))
        if "__all__" in binds and isinstance(value, ast.List | ast.Tuple):
            yield from (
                (("__all__", e), Statement(with_values([str(getattr(e, "value", ""))])))
                for e in value.elts
            )
            return
        calls = [self._call(each, Use.VALUE) for each in inner if isinstance(each, ast.Call)]
        for target in (each for each in stored if isinstance(each, ast.Attribute | ast.Subscript)):
            calls.append(
                Call(Use.ACTION, first_name(target), "", with_values([first_name(target)]))
            )
        if isinstance(node, ast.Expr) and isinstance(value, ast.Call):
            calls.append(self._call(value, Use.ACTION, value.args))
        elif not isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Delete):
            calls.append(Call(Use.ACTION, ""))
        # An annotation counts only as a field, which a decorator or a base class may act on.
        is_mere = isinstance(node, ast.AnnAssign) and owner not in self._with_fields
        used = [each for each in [value] if each] if is_mere else [node]
        yield (node,), Statement(binds, mentions(used, self.imported), tuple(calls))


def parse(source: bytes) -> Parsed | None:
    try:
        tree = syntax_tree(source)
        imports = (node for node in tree.body if isinstance(node, ast.Import))
        parsed = Parsed({(a.asname or a.name).partition(".")[0] for n in imports for a in n.names})
        parsed.add(tree.body, "", ())
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return parsed


def _is_text(node: ast.stmt) -> bool:
    is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_constant or isinstance(node, ast.Pass)


def _dump(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_dump, value))}]"
    return ast.dump(value) if isinstance(value, ast.AST) else repr(value)


def _imports(node: ast.Import | ast.ImportFrom) -> Iterator[_Part]:
    for alias in node.names:
        if isinstance(node, ast.Import):
            source, bound = f"{alias.name}:", alias.asname or alias.name.partition(".")[0]
        else:
            source = f"{'.' * node.level}{node.module or ''}:{alias.name}"
            bound = alias.asname or alias.name
        yield (source, bound), Statement(with_values([bound]), imports=source)
