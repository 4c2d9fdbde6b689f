"""Adds to a JSON file, and takes that out again. Its comments and all other bytes stay."""

import codecs
import contextlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyjson5
import tree_sitter
import tree_sitter_javascript
from tree_sitter import Node

_PARSER = tree_sitter.Parser(tree_sitter.Language(tree_sitter_javascript.language()))
_OPEN, _CLOSE = b"(", b"\n)"  # or an object would be read as a block of statements
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


def read(data: bytes | None) -> Any:
    """Raises ValueError."""
    text = (data or b"{}").decode("utf-8-sig", "replace")
    with contextlib.suppress(ValueError):
        return json.loads(text)  # unlike pyjson5, it takes half an emoji, as in a cut-off prompt
    try:
        return pyjson5.decode(text)
    except pyjson5.Json5Exception as error:
        raise ValueError(f"it is not JSON ({error.message})") from None


def liberties(data: bytes) -> Iterator[str]:
    """What a file that `read` takes has beyond plain JSON."""
    if data.startswith(codecs.BOM_UTF8):
        yield "a byte-order mark"
    text = data.decode("utf-8-sig", "replace")
    bare = _STRING_OR_COMMENT.sub(lambda found: found[1] or " ", text)
    if bare != text:
        yield "comments"
    try:
        json.loads(bare)
    except ValueError:
        yield "a trailing comma or other JSON5"


def _members(container: Node) -> list[Node]:
    return [child for child in container.named_children if child.type != "comment"]


def _value(member: Node) -> Node:
    return member.child_by_field_name("value") or member


def _key(pair: Node) -> str:
    text = pair.children[0].text or b""
    return str(read(text)) if pair.children[0].type == "string" else text.decode()


def _follow(text: bytes, path: Sequence[str]) -> list[Node]:
    """The outermost object, and as many of the path's values as there are."""
    read(text[len(_OPEN) : -len(_CLOSE)])
    root = _PARSER.parse(text).root_node
    found = _members(_members(_members(root)[0])[0])[:1]
    for key in path:
        if found[-1].type != "object":
            raise ValueError(f"it has no object in which {key!r} could stand")
        if not (named := [pair for pair in _members(found[-1]) if _key(pair) == key]):
            break
        found.append(_value(named[-1]))
    return found


def add(data: bytes | None, path: Sequence[str], value: object, *, append: bool) -> bytes:
    """Sets a key that is not there, or appends to the list at it. Raises ValueError."""
    if not data:
        made = _nested(path, [value] if append else value)
        return json.dumps(made, indent=2).encode() + b"\n"
    text = _OPEN + data + _CLOSE
    *above, container = _follow(text, path)
    if rest := path[len(above) :]:
        value = _nested(rest[1:], [value] if append else value)
    elif container.type != "array":
        raise ValueError(f"its {path[-1]!r} is not a list")
    newline = b"\r\n" if b"\r\n" in data else b"\n"
    step = indented[1] if (indented := re.search(rb'\n([ \t]+)"', data)) else b"  "
    line = newline + step * (len(above) + 1)
    new = json.dumps(value, indent=step.decode()).encode().replace(b"\n", line)
    new = json.dumps(rest[0]).encode() + b": " + new if rest else new
    if not (members := _members(container)):
        # On the bracket's own line, by which `remove` knows that the container was there before.
        at = container.start_byte + 1
        return (text[:at] + new + text[at:])[len(_OPEN) : -len(_CLOSE)]
    last = end = members[-1]
    while end.next_sibling and end.next_sibling.type == "comment":
        end = end.next_sibling
    at = len(text[: end.end_byte].rstrip())
    parts = text[: last.end_byte], b",", text[last.end_byte : at], line, new, text[at:]
    return b"".join(parts)[len(_OPEN) : -len(_CLOSE)]


def _nested(path: Sequence[str], value: object) -> object:
    return {path[0]: _nested(path[1:], value)} if path else value


def remove(
    data: bytes | None, path: Sequence[str], unwanted: Callable[[Any], bool]
) -> bytes | None:
    """The value at a path, or those in the list there, and the containers that `add` made for them.

    None if nothing is left of the file. Raises ValueError.
    """
    while data:
        text = _OPEN + data + _CLOSE
        if len(line := _follow(text, path)) <= len(path):
            break
        candidates = _members(line[-1]) if line[-1].type == "array" else [line.pop()]
        if not (node := next((each for each in candidates if unwanted(read(each.text))), None)):
            break
        while len(_members(line[-1])) == 1 and re.match(rb".\r?\n", line[-1].text or b""):
            if any(child.type == "comment" for child in line[-1].children):
                break
            node = line.pop()
            if not line:
                return None if text[: node.start_byte] == _OPEN else _without_members(text, node)
        member = node.parent if node.parent and node.parent.type == "pair" else node
        data = _without(text, member, line[-1])[len(_OPEN) : -len(_CLOSE)]
    return data


def _without_members(text: bytes, top: Node) -> bytes:
    return (text[: top.start_byte] + b"{}" + text[top.end_byte :])[len(_OPEN) : -len(_CLOSE)]


def _without(text: bytes, member: Node, container: Node) -> bytes:
    commas = [child.start_byte for child in container.children if child.type == ","]
    before = [at for at in commas if at < member.start_byte]
    spans = [(len(text[: member.start_byte].rstrip()), member.end_byte)]
    spans += [(at, at + 1) for at in before[-1:] or commas[:1]]
    for start, end in sorted(spans, reverse=True):
        text = text[:start] + text[end:]
    return text
