"""The names that Python code mentions.

They are taken as spelt and are not resolved, so two things of one name count as one. `&name` is
that name used as a value, such as a function that is handed over. `%name` is the same for a name
that is imported, and so may be a module that is looked into.
"""

import ast
import re
import sys
from collections.abc import Iterable, Set

ANY_NAME = "&*"
"""Mentioned by code that looks up computed names in modules that it computes too."""
OWN_NAME = "&."
"""The same, in its own module."""
ANY_IMPORT = "&+"
"""By code that imports a module whose name it computes."""

SPELLINGS = {
    ANY_NAME: rb"import_module|__import__|modules|entry_points|eval|exec|__subclasses__",
    OWN_NAME: rb"globals|__doc__|eval|exec",
    ANY_IMPORT: rb"import_module|__import__|entry_points",
}
"""Source that matches none of its expression cannot mention one of these."""

Def = ast.FunctionDef | ast.AsyncFunctionDef

_DOTTED = re.compile(r"[\w.:]{1,200}")
_IMPORTERS = frozenset({"import_module", "__import__", "entry_points"})
LOOKERS = frozenset(
    {"getattr", "vars", "dir", "__dict__", "getmembers", "eval", "exec", "__subclasses__"}
)


def with_values(names: Iterable[str]) -> frozenset[str]:
    return frozenset(each for name in names if name for each in (name, f"&{name}"))


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c[0]()`."""
    while isinstance(node, ast.Call | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(node, "attr", None) or getattr(node, "id", "")


def first_name(node: ast.AST) -> str:
    """`a` for the same."""
    while isinstance(node, ast.Call | ast.Subscript | ast.Attribute):
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(node, "id", "")


def mentions(trees: Iterable[ast.AST], imported: Set[str] = frozenset()) -> frozenset[str]:
    """Outside any function. There a name in a string needs a dot, as most words are mere data."""
    nodes = (node for tree in trees for node in ast.walk(tree))
    kept = [n for n in nodes if not isinstance(n, ast.Constant) or re.search("[.:]", repr(n.value))]
    return mentions_among(kept, frozenset(), imported)


def mentions_among(nodes: list[ast.AST], local: Set[str], imported: Set[str]) -> frozenset[str]:
    """Parents come before their children."""
    found: set[str] = set()
    used: set[int] = set()
    for node in nodes:
        name = ""
        if isinstance(node, ast.Name):
            name = "" if node.id in local or isinstance(node.ctx, ast.Store) else node.id
            found.update([OWN_NAME] if name in ("globals", "__doc__") else [])
        elif isinstance(node, ast.Attribute):
            name = node.attr
            used.update([] if name.startswith("__") else [id(node.value)])
        elif isinstance(node, ast.Call):
            used.add(id(node.func))
            if last_name(node) in ("eval", "exec"):  # it may be given the names that it is to see
                found.add(OWN_NAME if node.args[1:] else ANY_NAME)
        elif isinstance(node, ast.AugAssign):
            found.add(last_name(node.target))
        elif isinstance(node, ast.Constant):
            if isinstance(node.value, str) and _DOTTED.fullmatch(node.value):
                *holders, last = re.split("[.:]", node.value)
                found.update(holders, with_values([last]), [f"%{last}"] if holders else [])
        elif isinstance(node, ast.alias | ast.ImportFrom):
            found.update(
                re.findall(r"\w+", getattr(node, "name", "") or getattr(node, "module", "") or "")
            )
        if name:
            found.add(name)
            if id(node) not in used:
                found.update([f"&{name}"], [f"%{name}"] if first_name(node) in imported else [])
    imports = not found.isdisjoint(_IMPORTERS)
    looks = (imports or "modules" in found) and not found.isdisjoint(LOOKERS)
    found.update([ANY_IMPORT] if imports else [])
    found.update([ANY_NAME] if looks or "__subclasses__" in found else [])
    return frozenset(map(sys.intern, found))
