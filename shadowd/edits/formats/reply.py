"""From a reply, as a model or a chat window gave it, to operations."""

import re
from collections.abc import Iterator
from dataclasses import replace

from shadowd.edits.formats.blocks import Block, is_markdown, is_shell, name_inside
from shadowd.edits.formats.context import Context
from shadowd.edits.formats.detect import FORMATS, detect
from shadowd.edits.formats.fences import parse_fence
from shadowd.edits.formats.labels import Label, Verb
from shadowd.edits.formats.markdown import Interpreter
from shadowd.edits.formats.names import path_in_comment
from shadowd.edits.formats.scanner import Item, scan
from shadowd.edits.formats.v4a import find_end, starts_v4a
from shadowd.edits.operations import CrlfLine, Operation
from shadowd.edits.result import cut_off
from shadowd.errors import Code, ShadowError

_THOUGHT = re.compile(r"\s*<(think|thinking)>")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_COLOURED_DIFF = re.compile(r"^\x1b\[[0-9;]*m(?:diff |--- |@@ )", re.MULTILINE)
_ALIASES = {"auto": "", "udiff": "diff", "search_replace": "pairs", "replace_string": "json"}
_MAX_NESTING = 3


def format_named(name: str) -> str:
    name = _ALIASES.get(name.replace("-", "_"), name)
    if name and name not in FORMATS:
        hint = f"The formats are {', '.join(FORMATS)}. Leave it out to have it detected."
        raise ShadowError(Code.BAD_ARGUMENT, f"The format {name[:40]!r} is unknown.", hint)
    return name


def parse_reply(text: str, context: Context, nesting: int = 0) -> Iterator[Operation]:
    found = False
    lines = _lines(text)
    if (
        nesting
        and (start := next((at for at, line in enumerate(lines) if starts_v4a(line)), None))
        is not None
    ):
        lines += (
            ["*** End Patch"] if find_end(lines, start) is None else []
        )  # the string was closed
    for item in Interpreter(_items(lines, context), context).operations():
        found = True
        if not isinstance(item, str):
            yield item
        elif nesting < _MAX_NESTING:
            yield from parse_reply(
                item, replace(context, only_format="", ends_in_line=False), nesting + 1
            )
    if not found or nesting == _MAX_NESTING:
        raise _no_edit(context)


def _lines(text: str) -> list[str]:
    text, mixed = text.removeprefix("\ufeff"), False
    if "\n" not in text:
        text = text.replace("\r", "\n")
    elif text.count("\r\n") == text.count("\n"):
        text = text.replace("\r\n", "\n")
    else:
        mixed = "\r\n" in text
    if "\x1b" in text and _COLOURED_DIFF.search(text):
        text = _COLOUR.sub("", text)
    if thought := _THOUGHT.match(text):
        before, closing, after = text.partition(f"</{thought[1]}>")
        if not closing:
            raise cut_off(f"inside its <{thought[1]}> block")
        text = "\n" * before.count("\n") + after  # messages give the reply's own line numbers
    lines = text.removesuffix("\n").split("\n") if text else []
    return [CrlfLine(s[:-1]) if s.endswith("\r") else s for s in lines] if mixed else lines


def _items(lines: list[str], context: Context) -> list[Item]:
    whole = Block(lines, 1)
    first = next((line for line in lines if line.strip()), "")
    if context.only_format == "whole" and context.hint and _is_raw_file(lines, first, context):
        return [replace(whole, path=context.hint)]
    items = scan(lines, context)
    verbs = (item.verb for item in items if isinstance(item, Label))
    if any(isinstance(item, Block) for item in items) or set(verbs) - {Verb.NONE}:
        return items
    # With no fence, text is code only by a path comment on top, or by its placeholders.
    name = name_inside(whole, context)
    if name and (name.start or path_in_comment(first, context) or name.end - name.start > 1):
        return [whole] if "".join(lines[name.end :]).strip() else []
    if context.only_format == "diff":
        return [replace(whole, language="diff")]
    return [whole] if context.hint and detect(whole, context.hint, context) == "truncated" else []


def _is_raw_file(lines: list[str], first: str, context: Context) -> bool:
    """`--format whole` with a path takes the text as it is, unless it is a reply with a fence."""
    if parse_fence(first):
        return False
    fences = (fence for line in lines if (fence := parse_fence(line)) and not fence.indent)
    fence = next((f for f in fences if not is_shell(Block([], 0, f.info))), None)
    page = is_markdown("", context.hint or "")
    return fence is None or (page and not is_markdown(fence.info, ""))


def _no_edit(context: Context) -> ShadowError:
    skipped = [warning for warning in context.bench.result.warnings if "passed over" in warning]
    hint = "Send a patch, a diff, SEARCH/REPLACE pairs, or a code block with its path above it."
    if context.hint:
        hint += " To take unfenced text as the whole file, fence it, or say --format whole."
    if skipped:
        hint = "Put the file's path on the line above each block. For one block, --path gives it."
    return ShadowError(Code.NO_EDIT, " ".join(["The text holds no edit.", *skipped]), hint)
