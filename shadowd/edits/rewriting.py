"""Applies a whole file, a truncated one, or code at a cursor."""

import re

from shadowd.edits.document import Document, Splice
from shadowd.edits.match.keys import indent_of, loose
from shadowd.edits.match.substrings import line_at
from shadowd.edits.operations import Insert, Rewrite
from shadowd.edits.placeholders import (
    comment_text,
    is_placeholder,
    may_hide_lines,
    placeholder_refusal,
    refuse_placeholders,
)
from shadowd.edits.result import refusal
from shadowd.edits.truncated.filling import fill
from shadowd.edits.workbench import Workbench
from shadowd.errors import Code
from shadowd.paths import RelPath
from shadowd.text import Encoding

_ADDITION = re.compile(
    r"\b(?:append|prepend|(?:add|insert) (?:this|these|the following))\b", re.IGNORECASE
)


def apply_rewrite(bench: Workbench, rewrite: Rewrite) -> None:
    path = rewrite.path
    if not bench.exists(path):
        refuse_placeholders(bench.create(path, rewrite.text).lines, path, None)
        return
    document = bench.document(path)
    lines = Document(rewrite.text.removeprefix("\ufeff"), Encoding()).lines
    if any(is_placeholder(line, path, document) for line in lines):
        if not document.index.keys:
            refuse_placeholders(lines, path, None)
        splices = fill(document, path, lines)
        bench.result.warnings += _removals(document, path, splices)
    else:
        if rewrite.may_be_fragment and (sign := _fragment_sign(document, lines, rewrite.said)):
            hint = (
                "Send the whole file, a diff, or mark what stays with a comment such as "
                "`... existing code ...`. If this is the whole file, say --format whole."
            )
            raise refusal(
                Code.FRAGMENT, path, f"the block looks like a part of the file: {sign}.", hint
            )
        splices = document.differences(0, len(document.lines), lines)
    for splice in splices:
        _check_nothing_hides(document, path, splice)
    document.splice(splices)


def _fragment_sign(document: Document, lines: list[str], said: str) -> str:
    index = document.index
    solid = [line for line in lines if line.strip()]
    if not index.keys:
        return ""
    if not solid:
        return "it is empty"
    if indent_of(solid[0]) and not indent_of(document.lines[index.line(0)]):
        return "it starts indented"
    if len(index.keys) >= 6 and 2 * len(solid) < len(index.keys):
        return f"it has {len(solid)} lines of code where the file has {len(index.keys)}"
    kept = set(map(loose, solid))
    if kept.isdisjoint(index.keys) and _ADDITION.search(said):
        return "the text above it says to add it, and it has none of the file's lines"
    start = next(iter(index.find([loose(solid[0])])), 0)
    if sum(key not in kept for key in index.keys[:start]) >= 3:
        return f"it starts at the file's line {index.line(start) + 1}"
    return ""


def _check_nothing_hides(document: Document, path: RelPath, splice: Splice) -> None:
    """A new `...` or "keep the rest" comment may not take the place of the file's lines."""
    old = document.lines[splice.start : splice.end]
    suspects = [line for line in splice.lines if may_hide_lines(line)]
    shrinks = suspects and sum(map(_is_code, old)) > sum(map(_is_code, splice.lines))
    if shrinks and len(suspects) > sum(map(may_hide_lines, old)):
        raise placeholder_refusal(path, suspects[0])


def _removals(document: Document, path: RelPath, splices: list[Splice]) -> list[str]:
    return [
        f"{path}: lines {start + 1} to {end} are removed, as the block leaves them out "
        "with no placeholder."
        for start, end, lines in splices
        if sum(1 for line in document.lines[start:end] if line.strip()) - len(lines) >= 3
    ]


def apply_insert(bench: Workbench, insert: Insert) -> None:
    path, row, column = insert.path, insert.row - 1, insert.column - 1
    document = bench.document(path)
    line = line_at(document, row) if row >= 0 else None
    if line is None or not 0 <= column <= len(line):
        size = (
            f"that line has {len(line)} characters"
            if line is not None
            else f"it has {len(document.lines)} lines"
        )
        cause = f"{insert.row}:{insert.column} is outside the file: {size}."
        raise refusal(Code.NO_MATCH, path, cause, "Rows and columns count from 1.")
    refuse_placeholders(insert.text.split("\n"), path, document)
    lines = (line[:column] + insert.text + line[column:]).split("\n")
    if row == len(document.lines) and not lines[-1]:
        lines.pop()
    document.splice(document.differences(row, min(row + 1, len(document.lines)), lines))


def _is_code(line: str) -> bool:
    return bool(line.strip()) and not may_hide_lines(line) and comment_text(line) is None
