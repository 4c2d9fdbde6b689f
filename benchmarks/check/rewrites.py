"""The small changes that can be made to a Python module, by kind."""

import ast
import copy
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

_OPPOSITES: dict[type[ast.AST], type[ast.AST]] = {
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
    ast.Lt: ast.GtE,
    ast.LtE: ast.Gt,
    ast.Gt: ast.LtE,
    ast.GtE: ast.Lt,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
}
_Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Rewrite:
    kind: str
    node: ast.expr | ast.stmt
    text: str

    def apply(self, source: bytes) -> bytes:
        lines, node = source.splitlines(keepends=True), self.node
        before = b"".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
        after = b"".join(lines[(node.end_lineno or 0) - 1 :])[node.end_col_offset :]
        return before + self.text.encode() + after


def rewrites(module: ast.Module, classes: Mapping[str, ast.ClassDef]) -> Iterator[Rewrite]:
    """`classes` are the project's own, by name."""
    yield from _at_import(module.body, "module constant")
    for node in ast.walk(module):
        if isinstance(node, ast.ClassDef):
            yield from _at_import(node.body, "class attribute")
            yield from _overrides(node, classes)
    for function in _functions(module):
        decorators = [ast.unparse(decorator) for decorator in function.decorator_list]
        if any(name.endswith("overload") for name in decorators):
            continue
        for decorator in function.decorator_list:
            yield Rewrite("decorator", decorator, "(lambda function: function)")
        for default in filter(None, (*function.args.defaults, *function.args.kw_defaults)):
            yield from _values("default argument", default)
        cached = any("cache" in name for name in decorators)
        for statement in function.body:
            for kind, node, text in _in_body(statement):
                yield Rewrite("cached function" if cached else kind, node, text)


def _functions(scope: ast.Module | ast.ClassDef) -> Iterator[_Function]:
    for node in scope.body:
        if isinstance(node, _Function):
            yield node
        elif isinstance(node, ast.ClassDef):
            yield from _functions(node)


def _at_import(body: list[ast.stmt], kind: str) -> Iterator[Rewrite]:
    for node in body:
        match node:
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                if "TypeVar" not in ast.unparse(value):
                    yield from _values(kind, value)
            case ast.If(test=test) if "TYPE_CHECKING" not in ast.unparse(test):
                yield Rewrite("run at import", test, f"not ({ast.unparse(test)})")
            case ast.Expr(value=ast.Call()) | ast.ImportFrom(level=1):
                yield Rewrite("run at import", node, "pass")


def _values(kind: str, value: ast.expr) -> Iterator[Rewrite]:
    if isinstance(value, ast.Name | ast.Attribute):
        yield Rewrite(kind, value, "None")
    for node in _walk(value):
        match node:
            case ast.Constant(value=bool() | None as old):
                yield Rewrite(kind, node, repr(not old))
            case ast.Constant(value=int() as old):
                yield Rewrite(kind, node, repr(old + 1))
            case ast.Constant(value=str() as old):
                yield Rewrite(kind, node, repr(f"{old}x"))


def _overrides(subclass: ast.ClassDef, classes: Mapping[str, ast.ClassDef]) -> Iterator[Rewrite]:
    own = {function.name for function in _functions(subclass)}
    last = subclass.body[-1]
    if last.lineno == subclass.lineno:
        return
    # An empty place after the last statement.
    end = ast.Pass(
        lineno=last.end_lineno,
        col_offset=last.end_col_offset,
        end_lineno=last.end_lineno,
        end_col_offset=last.end_col_offset,
    )
    indent = " " * last.col_offset
    for base in filter(None, (classes.get(ast.unparse(name)) for name in subclass.bases)):
        for function in _functions(base):
            if function.name not in own and not function.decorator_list:
                head = f"def {function.name}(self, *args, **kwargs):"
                yield Rewrite("new override", end, f"\n\n{indent}{head}\n{indent}    return None")


def _in_body(statement: ast.stmt) -> Iterator[tuple[str, ast.expr | ast.stmt, str]]:
    for node in _walk(statement):
        match node:
            case ast.Compare(ops=[op]) | ast.BoolOp(op=op) | ast.BinOp(op=op):
                if opposite := _OPPOSITES.get(type(op)):
                    changed = copy.copy(node)
                    changed.op, changed.ops = opposite(), [opposite()]
                    yield "operator", node, f"({ast.unparse(changed)})"
            case ast.If(test=test) | ast.IfExp(test=test):
                yield "condition", test, f"(not ({ast.unparse(test)}))"
            case ast.Return(value=ast.expr() as value) if ast.unparse(value) != "None":
                yield "return value", value, "None"
            case ast.Expr(value=ast.Call()) | ast.Assign() | ast.AugAssign() | ast.Raise():
                yield "deleted statement", node, "pass"


def _walk(node: ast.AST) -> Iterator[ast.AST]:
    """Leaves out f-strings, where positions are not reliable before Python 3.12."""
    if not isinstance(node, ast.JoinedStr):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _walk(child)
