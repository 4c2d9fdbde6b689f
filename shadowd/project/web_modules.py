"""What a JavaScript, TypeScript, component, HTML or CSS file imports and exports."""

import functools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from shadowd.paths import suffix

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query

JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs")
TYPESCRIPT = (".ts", ".tsx", ".mts", ".cts")
COMPONENTS = (".vue", ".svelte", ".astro")
CODE = (*JAVASCRIPT, *TYPESCRIPT, *COMPONENTS)
IMPORTING = (*CODE, ".html", ".css")

_SCRIPT = re.compile(rb"""(?s)<script\b(?:[^>"]|"[^"]*")*>(.*?)</script>|\A---(.*?)\n---""")
_LINKED = re.compile(
    rb"""(?s)<!--.*?-->|<(?:script|link|img|source|video|style)\b[^<>]*?\s(?:src|href)=["']([^"']+)"""
)
_STYLED = re.compile(rb"""(?s)/\*.*?\*/|(?:@import\s*["']|\burl\(\s*["']?)([^"')\s]+)""")
# The module has exports that its own statements do not name.
_OPEN_ENDED = re.compile(rb"\bexports\b|\bexport\s*(?:type\s*)?[*=]|\bdeclare\s+module\b")
_MAY_LOAD = re.compile(rb"require|URL|import\s*[(/]")
_LOADS = """
(call_expression function: (_) @callee arguments: (arguments . (string) @name)
  (#any-of? @callee "require" "import"))
(new_expression constructor: (identifier) @class
  arguments: (arguments . (string) @name (member_expression object: (meta_property)))
  (#eq? @class "URL"))
"""
_ELEMENTS = "(jsx_element (jsx_opening_element) @open (jsx_closing_element) @close)"


class Mention(NamedTuple):
    text: str
    offset: int
    """In bytes."""


class Import(NamedTuple):
    source: Mention
    is_static: bool = False
    """Whether it is a statement, which fails before any code runs."""
    names: tuple[Mention, ...] = ()


@dataclass(slots=True)
class WebModule:
    imports: list[Import] = field(default_factory=list)
    exports: set[str] | None = None
    """None if they are not all known."""
    fault: Mention | None = None
    """The first syntax error."""


def read_module(path: str, data: bytes) -> WebModule:
    """Takes UTF-8."""
    kind = suffix(path)
    if kind in (*JAVASCRIPT, *TYPESCRIPT):
        return _parse(kind, data)
    marks = (_STYLED if kind == ".css" else _LINKED).finditer(data)
    imports = [Import(Mention(m[1].decode(), m.start(1))) for m in marks if m[1]]
    for script in _SCRIPT.finditer(data) if kind in COMPONENTS else ():
        start, end = script.span(script.lastindex or 0)
        imports += _parse(".ts", b" " * start + data[start:end]).imports
    return WebModule(imports)


@functools.cache
def _language(kind: str) -> "Language":
    import tree_sitter_javascript
    import tree_sitter_typescript
    from tree_sitter import Language

    if kind in JAVASCRIPT:
        return Language(tree_sitter_javascript.language())
    if kind == ".tsx":
        return Language(tree_sitter_typescript.language_tsx())
    return Language(tree_sitter_typescript.language_typescript())


@functools.cache
def _query(kind: str, text: str) -> "Query":
    from tree_sitter import Query

    return Query(_language(kind), text)


def _parse(kind: str, data: bytes) -> WebModule:
    from tree_sitter import Parser, QueryCursor

    def mention(node: "Node") -> Mention:
        return Mention(data[node.start_byte : node.end_byte].decode().strip("\"'"), node.start_byte)

    # The grammars stumble over a plain & in JSX text. Wherever else it may stand, so may |.
    root = Parser(_language(kind)).parse(data.replace(b"&", b"|")).root_node
    module, exports = WebModule(), set[str]()
    for statement in root.children:
        if statement.type not in ("import_statement", "export_statement"):
            continue
        if source := statement.child_by_field_name("source"):
            names = tuple(_imported(statement, mention))
            module.imports.append(Import(mention(source), True, names))
        if statement.type == "export_statement":
            exports.update(mention(node).text for node in _exported(statement))
    if _MAY_LOAD.search(data):
        loaded = QueryCursor(_query(kind, _LOADS)).captures(root).get("name", ())
        module.imports += (Import(mention(node)) for node in loaded)
    if root.has_error:
        node = root
        while not node.is_error and (inner := [n for n in node.children if n.has_error]):
            node = inner[0]
        said = f"`{node.type}` is missing" if node.is_missing else "this does not parse"
        module.fault = Mention(said, node.start_byte)
    elif kind in (*JAVASCRIPT, ".tsx"):
        for _, tags in QueryCursor(_query(kind, _ELEMENTS)).matches(root):
            ends = (tags[end][0].child_by_field_name("name") for end in ("open", "close"))
            opened, closed = (mention(name).text if name else "" for name in ends)
            if opened != closed and not module.fault:
                said = f"</{closed}> does not close <{opened}>"
                module.fault = Mention(said, tags["close"][0].start_byte)
    module.exports = None if module.fault or _OPEN_ENDED.search(data) else exports
    return module


def _imported(node: "Node", mention: Callable[["Node"], Mention]) -> Iterator[Mention]:
    for child in node.named_children:
        if child.type == "identifier":
            yield Mention("default", child.start_byte)
        elif child.type in ("import_specifier", "export_specifier"):
            yield mention(child.child_by_field_name("name") or child.children[0])
        elif child.type in ("import_clause", "named_imports", "export_clause"):
            yield from _imported(child, mention)


def _exported(node: "Node") -> Iterator["Node"]:
    """The names that a statement, a declaration or a pattern binds."""
    if node.type.endswith(("identifier", "identifier_pattern")):
        yield node
    elif node.type == "export_specifier":
        yield node.children[-1]
    elif default := next((child for child in node.children if child.type == "default"), None):
        yield default
    else:
        fields = ("name", "left", *(["value"] if node.type == "pair_pattern" else []))
        bound = [inner for inner in map(node.child_by_field_name, fields) if inner]
        for child in bound or node.named_children:
            yield from _exported(child)
