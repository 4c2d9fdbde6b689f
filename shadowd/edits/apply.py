"""The way in: applies edit text, all or nothing."""

from collections.abc import Callable
from pathlib import Path

from shadowd.edits.formats.context import Context
from shadowd.edits.formats.reply import format_named, parse_reply
from shadowd.edits.literal import hold_to
from shadowd.edits.match.keys import loose
from shadowd.edits.notebook.editing import edit_cell, is_notebook, views_for
from shadowd.edits.notebook.views import view_of
from shadowd.edits.operations import (
    Add,
    Delete,
    EditCell,
    Insert,
    Move,
    Operation,
    Patch,
    Replace,
    Rewrite,
    SetMode,
    Substitute,
    TextOperation,
)
from shadowd.edits.patching import apply_patch
from shadowd.edits.placeholders import refuse_placeholders
from shadowd.edits.replacing import apply_pair
from shadowd.edits.result import EditResult, refusal
from shadowd.edits.rewriting import apply_insert, apply_rewrite
from shadowd.edits.substituting import apply_substitute
from shadowd.edits.workbench import File, Reader, Workbench
from shadowd.entries import Content, Kind
from shadowd.errors import Code, ShadowError
from shadowd.paths import RelPath
from shadowd.text import decode

MAX_EDIT_BYTES = 16 << 20
_MAX_WARNINGS = 50


def edit_text(data: bytes) -> str:
    """Edit text as it was saved. Bytes of an unknown encoding stay bytes, held as surrogates."""
    if (decoded := decode(data)) is None:
        hint = "Send the edit as text. A binary file goes in with `write`."
        raise ShadowError(Code.NOT_TEXT, "The edit is binary data, not text.", hint)
    text, encoding = decoded
    if not encoding.unknown:
        return text
    # A diff holds each file's own bytes, so one text can mix encodings.
    return "\n".join(map(_utf8_if_valid, text.split("\n")))


def _utf8_if_valid(line: str) -> str:
    try:
        return line.encode(errors="surrogateescape").decode()
    except UnicodeDecodeError:
        return line


def check_size(size: int) -> None:
    if size > MAX_EDIT_BYTES:
        message = f"The edit text is larger than {MAX_EDIT_BYTES >> 20} MB."
        raise ShadowError(Code.TOO_LARGE, message, "Split it, or put large files in with `write`.")


def apply_edit(
    text: str,
    read: Reader,
    workspace: Path | None = None,
    hint: RelPath | None = None,
    only_format: str = "",
    spelt: Callable[[RelPath], RelPath] = RelPath,
) -> EditResult:
    """`hint` is the file for text that names none. `workspace` admits absolute paths inside it.

    `spelt` gives a path as the reader knows it.
    """
    bench = Workbench(read)
    context = Context(
        bench, workspace, hint, format_named(only_format), spelt, not text.endswith("\n")
    )
    try:
        for operation in parse_reply(text, context):
            literal = operation.literal if isinstance(operation, Add | Patch) else None
            before = bench.content(operation.path) if literal else None
            _run(bench, operation)
            if literal:
                hold_to(bench, operation.path, before.data if before else b"", literal)
        result = bench.finish()
    except ShadowError as error:
        if bench.result.formats:
            error.details["format"] = bench.result.formats[-1]
        raise
    if (more := len(result.warnings) - _MAX_WARNINGS) > 1:
        result.warnings[_MAX_WARNINGS:] = [f"There are {more} more warnings."]
    return result


def _run(bench: Workbench, operation: Operation) -> None:
    path = operation.path
    match operation:
        case Add() if is_notebook(path):
            bench.require_free(path)
            _edit_notebook(bench, Rewrite(path, operation.text, may_be_fragment=False))
        case Add():
            refuse_placeholders(
                bench.create(path, operation.text, operation.kind).lines, path, None
            )
        case Delete():
            _delete(bench, operation)
        case Move():
            _move(bench, operation)
        case EditCell():
            _edit_cell(bench, operation)
        case SetMode():
            if (file := bench.require(path)).kind is Kind.SYMLINK:
                raise refusal(Code.NOT_A_FILE, path, "a symlink has no mode.", "Name its target.")
            file.kind = operation.kind
        case _:
            (_edit_notebook if is_notebook(path) else _edit_text)(bench, operation)


def _edit_text(bench: Workbench, operation: TextOperation) -> None:
    match operation:
        case Patch():
            apply_patch(bench, operation)
        case Replace():
            apply_pair(bench, operation)
        case Substitute():
            apply_substitute(bench, operation)
        case Rewrite():
            apply_rewrite(bench, operation)
        case Insert():
            apply_insert(bench, operation)


def _edit_notebook(bench: Workbench, operation: TextOperation) -> None:
    if isinstance(operation, Rewrite) and not bench.exists(operation.path):
        bench.create(operation.path, "")
    failures = []
    for view in views_for(operation):
        bench.show(operation.path, view)
        try:
            return _edit_text(bench, operation)
        except ShadowError as error:
            if error.code is not Code.NO_MATCH:
                raise
            failures.append(error)
    raise failures[0]


def _edit_cell(bench: Workbench, edit: EditCell) -> None:
    if bench.require(edit.path).kind is Kind.SYMLINK or not is_notebook(edit.path):
        raise refusal(Code.NOT_A_FILE, edit.path, "this is not a notebook.", "Name a .ipynb file.")
    content = bench.content(edit.path)
    assert content
    bench.put(edit.path, File(Content(content.kind, edit_cell(content.data, edit))))


def _delete(bench: Workbench, delete: Delete) -> None:
    file = bench.require(delete.path)
    if listed := [key for line in delete.listed if (key := loose(line))]:
        if is_notebook(delete.path):
            bench.show(delete.path, view_of(delete.listed))
        link = file.kind is Kind.SYMLINK
        lines = [file.data.decode(errors="replace")] if link else bench.document(delete.path).lines
        if listed != [key for line in lines if (key := loose(line))]:
            cause = "the lines listed for deletion are not the lines of this file."
            hint = "Read the file again. To delete it whatever it holds, list no lines."
            raise refusal(Code.NO_MATCH, delete.path, cause, hint)
    bench.put(delete.path, None)


def _move(bench: Workbench, move: Move) -> None:
    file = bench.require(move.path)
    if move.target == move.path:
        return
    bench.require_free(move.target)
    if move.keep_source or file.view:
        content = bench.content(move.path)
        assert content
        file = File(content)
    if not move.keep_source:
        bench.put(move.path, None)
    bench.put(move.target, file)
