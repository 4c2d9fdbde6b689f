"""A Python file as functions, whose bodies run when called, and statements, which run at import.

Names are taken as spelt and are not resolved, so two things of one name count as one. `&name` is
that name used as a value, such as a function that is handed over or a module that is looked into.
"""

import ast
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

ANY_MODULE = "&*"
OWN_MODULE = "&."

_Def = ast.FunctionDef | ast.AsyncFunctionDef
_DOTTED = re.compile(r"[\w.:]{1,200}")
_CACHING = re.compile(r"(?i)cache|memo|once|lazy|singleton|reify")
# These leave no trace but in what they return.
_INERT = re.compile(
    r"(class|static|abstract)method|(cached_|abstract)?property|[gs]etter|deleter|(lru_)?cache"
    r"|(async)?contextmanager|dataclass|define|frozen|final|overload|override|wraps|total_ordering"
    r"|runtime_checkable|unique|deprecated|fixture|parametrize|skip\w*|xfail|usefixtures|field|auto"
    r"|(frozen)?set|dict|list|tuple|range|object|str|int|float|bytes|len|min|max|sum|sorted|type"
    r"|compile|escape|getLogger|Type(Var|AliasType)|NewType|ParamSpec|namedtuple|cast|partial|join"
    r"|split|format|startswith|dedent|Path|Decimal|timedelta|defaultdict|ContextVar|R?Lock|get"
)
_PLAIN_BASES = re.compile(
    r"object|dict|list|tuple|str|int|set|\w*(Exception|Error|Warning)|(Int|Str)?(Enum|Flag)"
    r"|Protocol|Generic|NamedTuple|TypedDict|ABC|TestCase"
)
_MUTATORS = frozenset({"setdefault", "append", "add", "update", "extend", "insert", "pop", "clear"})
_FINDERS = frozenset({"import_module", "__import__", "modules", "entry_points", "iter_modules"})
_LOOKERS = frozenset({"getattr", "vars", "dir", "__dict__", "getmembers"})


@dataclass(frozen=True, slots=True)
class Function:
    mentions: frozenset[str]
    keeps: frozenset[str]
    """The names under which what it computes may outlive the call."""
    attributes: frozenset[str]
    """The same, if its object outlives the test."""
    decorators: frozenset[str]


@dataclass(frozen=True, slots=True)
class Statement:
    binds: frozenset[str]
    mentions: frozenset[str] = frozenset()
    acts_on: frozenset[str] | None = None
    """None if it does nothing but bind. Otherwise, those of its mentions that it may hand on."""
    owner: str = ""
    """The function or class whose behaviour it is part of."""
    imports: str = ""
    """The module, with what is taken from it after a colon."""
    calls: bool = False


@dataclass(slots=True)
class Outline:
    functions: dict[str, Function] = field(default_factory=dict)
    statements: list[Statement] = field(default_factory=list)


@dataclass(slots=True)
class Parsed:
    """An outline, with the text by which two versions are compared."""

    modules: set[str]
    """The names that `import` binds."""
    bodies: dict[str, list[_Def]] = field(default_factory=dict)
    statements: list[tuple[tuple[object, ...], Statement]] = field(default_factory=list)

    def texts(self) -> list[str]:
        return [_dump(parts) for parts, _ in self.statements]

    def body(self, name: str) -> str:
        return _dump([_code(node) for node in self.bodies.get(name, ())])

    def function(self, name: str) -> Function:
        return _function(name, self.bodies[name])

    def outline(self) -> Outline:
        functions = {name: self.function(name) for name in self.bodies}
        return Outline(functions, [statement for _, statement in self.statements])

    def add(self, nodes: Iterable[ast.stmt], owner: str, guards: tuple[ast.AST, ...]) -> None:
        for node in nodes:
            for parts, statement in self._statements(node, owner, guards):
                around = _mentions(guards)
                whole = Statement(
                    statement.binds
                    | _with_values(owner.split(".") if _shapes(node, parts) else ()),
                    statement.mentions | around,
                    statement.acts_on if statement.acts_on is None else statement.acts_on | around,
                    statement.owner or owner,
                    statement.imports,
                    statement.calls,
                )
                self.statements.append(((owner, guards, parts), whole))

    def _statements(
        self, node: ast.stmt, owner: str, guards: tuple[ast.AST, ...]
    ) -> Iterator[tuple[tuple[object, ...], Statement]]:
        if isinstance(node, _Def):
            yield from self._definition(node, f"{owner}.{node.name}".lstrip("."))
        elif isinstance(node, ast.ClassDef):
            name, header = f"{owner}.{node.name}".lstrip("."), (node.bases, node.keywords)
            inherits = any(not _PLAIN_BASES.fullmatch(_last(base)) for base in node.bases)
            mentions, acts = _mentions([*node.bases, *node.keywords]), frozenset[str]()
            binds = _with_values([node.name])
            yield (name, header), Statement(binds, mentions, acts if inherits else None, name)
            yield (name, node.decorator_list), _decorated(node, binds, name)
            self.add(node.body, name, guards)
        elif isinstance(node, ast.If):
            if not re.search(r"TYPE_CHECKING$|^__name__ == '__main__'$", ast.unparse(node.test)):
                self.add(node.body, owner, (*guards, node.test))
            self.add(node.orelse, owner, (*guards, ast.UnaryOp(ast.Not(), node.test)))
        elif isinstance(node, ast.Try):
            kinds = [handler.type or ast.Pass() for handler in node.handlers]
            blocks = node.body, *(each.body for each in node.handlers), node.orelse, node.finalbody
            for number, block in enumerate(blocks):
                self.add(block, owner, (*guards, ast.Constant(number), *kinds))
        elif isinstance(node, ast.Import | ast.ImportFrom):
            yield from _imports(node)
        elif isinstance(node, ast.Pass | ast.Expr) and _is_text(node):
            yield (node,), Statement(frozenset([f"&{owner.rpartition('.')[2]}"] if owner else []))
        else:
            yield from _assignment(node, self.modules)

    def _definition(self, node: _Def, name: str) -> Iterator[tuple[tuple[object, ...], Statement]]:
        self.bodies.setdefault(name, []).append(node)
        own = name.split(".")[-2 if node.name.startswith("__") and "." in name else -1]
        yield (
            ("def", name, type(node), node.decorator_list),
            _decorated(node, _with_values([own]), name),
        )
        # `@app.route(...)` reads the signature and the docstring into `app`.
        acting = [each for each in node.decorator_list if not _is_inert(each)]
        holders = _with_values(filter(None, (_receiver(each, self.modules) for each in acting)))
        given = [node.args, *filter(None, [node.returns])] if acting else _defaults(node)
        signature = Statement(_with_values([own]) | holders, _mentions(given), owner=name)
        yield (name, node.args, node.returns), signature
        text = Statement(holders | {f"&{own}"}, owner=name)
        yield (name, ast.get_docstring(node, clean=False)), text


def parse(source: bytes) -> Parsed | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
        imports = (node for node in tree.body if isinstance(node, ast.Import))
        parsed = Parsed({(a.asname or a.name).partition(".")[0] for n in imports for a in n.names})
        parsed.add(tree.body, "", ())
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return parsed


def is_standard(module: str) -> bool:
    top = module.partition(":")[0].partition(".")[0]
    return top in sys.stdlib_module_names and top != "__future__"


def _shapes(node: ast.stmt, parts: tuple[object, ...]) -> bool:
    """Whether it alters a class for those who never spell its own name, as an override does."""
    return parts[0] == "def" if isinstance(node, _Def) else not _is_text(node)


def _is_text(node: ast.stmt) -> bool:
    is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_constant or isinstance(node, ast.Pass)


def _code(node: _Def) -> list[ast.stmt]:
    return node.body[1:] if ast.get_docstring(node) is not None else node.body


def _dump(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_dump, value))}]"
    return ast.dump(value) if isinstance(value, ast.AST) else repr(value)


def _with_values(names: Iterable[str]) -> frozenset[str]:
    return frozenset(each for name in names if name for each in (name, f"&{name}"))


def _last(node: ast.AST) -> str:
    while isinstance(node, ast.Call | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(node, "attr", None) or getattr(node, "id", "")


def _root(node: ast.AST) -> str:
    while isinstance(node, ast.Call | ast.Subscript | ast.Attribute):
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(node, "id", "")


def _receiver(call: ast.AST, modules: set[str]) -> str:
    """The object whose method it calls."""
    function = call.func if isinstance(call, ast.Call) else call
    name = _last(function.value) if isinstance(function, ast.Attribute) else ""
    return "" if name in modules else name


def _is_inert(call: ast.AST) -> bool:
    return bool(_INERT.fullmatch(_last(call))) or _receiver(call, set()) == "mark"


def _defaults(node: _Def) -> list[ast.expr]:
    return [*node.args.defaults, *filter(None, node.args.kw_defaults)]


def _decorated(node: _Def | ast.ClassDef, binds: frozenset[str], name: str) -> Statement:
    acting = [each for each in node.decorator_list if not _is_inert(each)]
    acts_on = _mentions(acting) if acting else None
    return Statement(binds, _mentions(node.decorator_list), acts_on, name)


def _imports(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[tuple[object, ...], Statement]]:
    for alias in node.names:
        if isinstance(node, ast.Import):
            source, bound = f"{alias.name}:", alias.asname or alias.name.partition(".")[0]
        else:
            source = f"{'.' * node.level}{node.module or ''}:{alias.name}"
            bound = alias.asname or alias.name
        yield (source, bound), Statement(_with_values([bound]), imports=source)


def _assignment(
    node: ast.stmt, modules: set[str]
) -> Iterator[tuple[tuple[object, ...], Statement]]:
    inner = list(ast.walk(node))
    stored = [each for each in inner if isinstance(getattr(each, "ctx", None), ast.Store | ast.Del)]
    binds, value = _with_values(map(_last, stored)), getattr(node, "value", None)
    if "__all__" in binds and isinstance(value, ast.List | ast.Tuple):
        for item in value.elts:
            yield ("__all__", item), Statement(_mentions([item]) | binds)
        return
    mentions = _mentions([node])
    is_plain = isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign)
    calls = [each for each in inner if isinstance(each, ast.Call) and not _is_inert(each)]
    acts_on = None
    if not is_plain or not all(isinstance(each, ast.Name | ast.Tuple) for each in stored):
        acts_on = mentions
    elif calls:
        acts_on = _mentions(part for call in calls for part in (*call.args, *call.keywords))
        binds |= _with_values(_receiver(call, modules) for call in calls)
    yield (node,), Statement(binds, mentions, acts_on, calls=bool(calls))


def _mentions(nodes: Iterable[ast.AST], local: frozenset[str] = frozenset()) -> frozenset[str]:
    return _mentions_among([each for node in nodes for each in ast.walk(node)], local)


def _mentions_among(nodes: list[ast.AST], local: frozenset[str]) -> frozenset[str]:
    """Parents come before their children."""
    found: set[str] = set()
    used: set[int] = set()
    for node in nodes:
        name = ""
        if isinstance(node, ast.Name):
            name = "" if node.id in local else node.id
            found.update([OWN_MODULE] if name in ("globals", "__doc__") else [])
        elif isinstance(node, ast.Attribute):
            name = node.attr
            used.update([] if name.startswith("__") else [id(node.value)])
        elif isinstance(node, ast.Call):
            used.add(id(node.func))
        elif isinstance(node, ast.Constant):
            if isinstance(node.value, str) and _DOTTED.fullmatch(node.value):
                *holders, last = re.split("[.:]", node.value)
                found.update(holders, _with_values([last]))
        elif isinstance(node, ast.alias):
            found.update(node.name.split("."))
        if name:
            found.update([name] if id(node) in used else [name, f"&{name}"])
    if (found & _FINDERS and found & _LOOKERS) or found & {"eval", "exec", "__subclasses__"}:
        found.add(ANY_MODULE)
    return frozenset(map(sys.intern, found))


def _function(name: str, definitions: list[_Def]) -> Function:
    nodes = [each for node in definitions for line in _code(node) for each in ast.walk(line)]
    declared = {each for node in nodes if isinstance(node, ast.Global) for each in node.names}
    signatures = (each for node in definitions for each in ast.walk(node.args))
    local = {node.arg for node in (*nodes, *signatures) if isinstance(node, ast.arg)}
    local |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    mentions = _mentions_among(nodes, frozenset(local - declared))
    decorators = frozenset(_last(each) for node in definitions for each in node.decorator_list)
    own, keeps, attributes = name.rpartition(".")[2], declared, set[str]()
    has_closure = any(isinstance(node, _Def | ast.Lambda) for node in nodes)
    containers = (d for node in definitions for d in _defaults(node))
    has_store = has_closure or any(isinstance(d, ast.Dict | ast.List) for d in containers)
    for target in filter(None, map(_written, nodes)):
        if (root := _root(target)) == "self" and "__class__" not in ast.unparse(target):
            attributes.update([] if own == "__init__" else [_last(target)])
        elif root not in local or root in ("cls", "self"):
            keeps.add(_last(target))
        elif has_store and isinstance(target, ast.Subscript) and _last(target) == root:
            keeps.add(own)
    if any(isinstance(node, ast.Nonlocal) for node in nodes) and not own.startswith("test"):
        keeps.add(own)
    for decorator in filter(_CACHING.search, decorators):
        (attributes if "property" in decorator else keeps).add(own)
    return Function(mentions, frozenset(keeps), frozenset(attributes), decorators)


def _written(node: ast.AST) -> ast.AST | None:
    """The item or attribute that it stores, or the container that it alters."""
    if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
        return node
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return node.func.value if node.func.attr in _MUTATORS else None
    return None
