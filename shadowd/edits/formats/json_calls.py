"""Tool calls in JSON: replace a string, write a file, edit a cell, or carry edit text."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from shadowd.edits.formats.context import Context
from shadowd.edits.formats.v4a import find_end, parse_v4a, starts_v4a
from shadowd.edits.operations import Add, EditCell, Operation, Rewrite, Substitute
from shadowd.edits.result import cut_off, malformed
from shadowd.errors import ShadowError
from shadowd.paths import RelPath, parse_path

_PATH = ("path", "file_path", "filePath", "notebook_path")
_OLD = ("old_string", "oldString", "old_str", "oldText", "old_text")
_NEW = ("new_string", "newString", "new_str", "newText", "new_text")
_ALL = ("replace_all", "replaceAll", "allow_multiple")
_LISTS = ("replacements", "edits", "tool_calls")
_WRAPPERS = ("arguments", "input", "patch", "function", "parameters", "args", "tool_input")
_PATCHES = ("patchText", "command")
# With one of these, `content` is something else than the whole file.
_POSITIONAL = ("append", "insert_line", "line", "start_line", "startLine", "offset")
# Likewise where one of these names such a tool or mode.
_NAMES = ("name", "tool", "tool_name", "command", "action", "operation", "type", "mode")
_ADDING = re.compile(r"^[\w-]*(?:append|prepend|insert)[\w-]*$", re.IGNORECASE)

_KEYS = "|".join((*_PATH, *_OLD, *_LISTS, *_WRAPPERS, "file_text", "cells", "new_source"))
_START = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_TELLING = re.compile(rf'"(?:{_KEYS}|patchText)\\?"\s*:|"command"\s*:\s*"(?:\\[nr]| )*\*\*\*')
_REPLACING = re.compile(rf'"(?:{"|".join(_OLD)})\\?"\s*:')
_UNWRITABLE = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")
_SPACE = re.compile(r"[\s,]*")
_DECODER = json.JSONDecoder(strict=False)
_SHAPE = 'A call is {"path": ..., "old_string": ..., "new_string": ...}.'
_CELL_SHAPE = (
    "A cell's edit has notebook_path, cell_id, new_source, an edit_mode of replace, insert or "
    "delete, and a cell_type of code or markdown."
)
_MAX_NESTING = 8


def replaces_strings(text: str) -> bool:
    return _START.match(text) is not None and _REPLACING.search(text) is not None


def find_call_end(text: str, start: int = 0) -> int | None:
    """The offset past the call or notebook view that starts here; None if this is other JSON."""
    if not _START.match(text, start):
        return None
    if not _TELLING.search(text, start, start + 3000):
        if len(text) - start < 200 and "}" not in text[start:]:
            raise cut_off("inside a JSON value")
        return None
    value, end = _decode(text, start)
    return end if _is_call(value, 0) or (isinstance(value, dict) and "cells" in value) else None


def _decode(text: str, start: int) -> tuple[Any, int]:
    space = _SPACE.match(text, start)
    try:
        return _DECODER.raw_decode(text, space.end() if space else start)
    except json.JSONDecodeError as error:
        rest = text[error.pos : error.pos + 100].strip()
        in_last_token = len(rest) < 6 and not rest.endswith(("}", "]"))
        if in_last_token or error.msg.startswith("Unterminated"):
            raise cut_off("inside a JSON value") from None
        cause = f"The JSON does not parse: {error.msg}, at line {error.lineno}."
        raise malformed(
            cause, "Correct it. Quotes and backslashes in strings need escaping."
        ) from None
    except (RecursionError, ValueError):
        raise malformed("The JSON is nested too deeply, or holds a huge number.", _SHAPE) from None


def _first(call: Mapping[str, Any], keys: tuple[str, ...]) -> Any:
    return next((call[key] for key in keys if call.get(key) is not None), None)


def _is_call(value: Any, depth: int) -> bool:
    if depth > _MAX_NESTING:
        return False
    if isinstance(value, list):
        return any(_is_call(item, depth + 1) for item in value)
    if not isinstance(value, dict):
        return False
    whole = _first(value, _PATH) is not None and ("content" in value or "file_text" in value)
    if whole or _first(value, _OLD) is not None or _edits_cell(value) or _patch(value):
        return True
    value = _with_arguments(value)
    inner = (value.get(key) for key in (*_LISTS, *_WRAPPERS))
    return any(
        "\n" in v or v[:1] in ("{", "[") if isinstance(v, str) else _is_call(v, depth + 1)
        for v in inner
    )


def _edits_cell(call: Mapping[str, Any]) -> bool:
    return "notebook_path" in call and ("new_source" in call or "edit_mode" in call)


def _patch(call: Mapping[str, Any]) -> list[str]:
    """A V4A patch's lines. A shell command is none even if it holds one: it may do anything."""
    text = _first(call, _PATCHES)
    lines = re.split(r"\r?\n", text.lstrip()) if isinstance(text, str) else [""]
    return lines if starts_v4a(lines[0]) else []


def _with_arguments(call: dict[str, Any]) -> dict[str, Any]:
    """Before a tool runs, opencode gives a plugin its name in `input` and the rest in `output`."""
    match call:
        case {"input": dict(named), "output": {"args": arguments}}:
            return named | {"args": arguments}
    return call


def parse_calls(text: str, context: Context, default: RelPath | None) -> Iterator[Operation | str]:
    """Yields operations, and any edit text that a call carries, which is whole."""
    context.saw("json")
    values: list[Any] = []
    at = 0
    while not values or _START.match(text, _skip(text, at)):
        value, at = _decode(text, at)
        values.append(value)
    return _walk(values, context, default, 0)


def _skip(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


def _walk(
    value: Any, context: Context, path: RelPath | None, depth: int, adding: bool = False
) -> Iterator[Operation | str]:
    if isinstance(value, str) and _START.match(value):
        value = _decode(value, 0)[0]
    if depth > _MAX_NESTING or not isinstance(value, list | dict):
        raise _no_edit_in(value)
    if isinstance(value, list):
        for item in value:
            yield from _walk(item, context, path, depth + 1, adding)
        return
    value = _with_arguments(value)
    context = _at_cwd(value, context)
    if (named := _first(value, _PATH)) is not None:
        path = context.path(_string(named, "path"))
    names = (value.get(key) for key in _NAMES)
    adding = adding or any(isinstance(name, str) and _ADDING.search(name) for name in names)
    if operation := _operation(value, path, adding):
        yield operation
    elif lines := _patch(value):
        _string("".join(lines), "patch")
        end = find_end(lines, 0) or len(lines)
        if "".join(lines[end + 1 :]).strip():
            raise malformed("Text follows the patch in a JSON call.", "Send one patch, alone.")
        yield from parse_v4a(lines[:end], context)
    elif (inner := _first(value, (*_LISTS, *_WRAPPERS))) is None:
        raise _no_edit_in(value)
    elif isinstance(inner, str) and not _START.match(inner):
        yield (f"{path}\n" if named else "") + _string(inner, "patch")
    else:
        yield from _walk(inner, context, path, depth + 1, adding)


def _at_cwd(payload: Mapping[str, Any], context: Context) -> Context:
    """A hook's relative paths start at its `cwd`."""
    cwd, call = payload.get("cwd"), payload.get("tool_input")
    if not isinstance(cwd, str) or not isinstance(call, dict):
        return context
    try:
        folder = parse_path(_string(cwd, "cwd"), context.workspace, root_ok=True)
    except ShadowError:  # Codex can patch another folder; other calls may be of another checkout
        return replace(context, folder=_string(cwd, "cwd")) if _patch(call) else context
    return replace(context, folder=folder)


def _no_edit_in(value: Any) -> ShadowError:
    keys = f" (its keys are {', '.join(list(value)[:8])[:200]})" if isinstance(value, dict) else ""
    return malformed(f"One of the JSON calls is not an edit{ascii(keys)[1:-1]}.", _SHAPE)


def _operation(call: Mapping[str, Any], path: RelPath | None, adding: bool) -> Operation | None:
    if path and _edits_cell(call):
        return _cell_edit(call, path)
    old = _first(call, _OLD)
    if old is None and not isinstance(call.get("content", call.get("file_text")), str):
        return None
    if path is None:
        if old is None:
            return None
        raise malformed("A JSON call does not say which file it changes.", _SHAPE)
    if old is not None:
        count = call.get("expected_replacements")
        if count is not None and (type(count) is not int or count < 1):
            raise malformed("expected_replacements must be a whole number from 1.", _SHAPE)
        every = _first(call, _ALL) in (True, "true")
        new = _string(_first(call, _NEW), "new text")
        return Substitute(path, _string(old, "old text"), new, count or (None if every else 1))
    if adding or _first(call, _POSITIONAL) not in (None, False) or call.get("mode") == "a":
        raise malformed(f"The call for {path} inserts or appends, which is not supported.", _SHAPE)
    if "file_text" in call:
        return Add(path, _string(call["file_text"], "file_text"))
    return Rewrite(path, _string(call["content"], "content"))


def _cell_edit(call: Mapping[str, Any], path: RelPath) -> EditCell:
    mode, kind = call.get("edit_mode") or "replace", call.get("cell_type") or ""
    cell_id = _string(call.get("cell_id") or "", "cell_id")
    if mode not in ("replace", "insert", "delete") or kind not in ("", "code", "markdown"):
        raise malformed(f"The call for {path} has an unknown edit_mode or cell_type.", _CELL_SHAPE)
    if "cell_number" in call:
        raise malformed(f"The call for {path} names its cell by cell_number.", _CELL_SHAPE)
    if not (kind if mode == "insert" else cell_id):
        needed = "cell_type" if mode == "insert" else "cell_id"
        raise malformed(f"To {mode} a cell of {path}, the call needs a {needed}.", _CELL_SHAPE)
    text = "" if mode == "delete" else _string(call.get("new_source"), "new_source")
    if re.search("[\udc80-\udcff]", text):
        raise malformed(f"The new_source for {path} is not UTF-8.", "Save the call as UTF-8.")
    return EditCell(path, mode, cell_id, text, kind)


def _string(value: Any, what: str) -> str:
    if not isinstance(value, str) or _UNWRITABLE.search(value):
        raise malformed(f"The {what} of a JSON call is missing, or is not text.", _SHAPE)
    return value
