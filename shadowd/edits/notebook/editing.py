"""Edits to a notebook are made on one of its views, or on its real JSON."""

import re
from collections.abc import Iterable, Iterator

from shadowd.edits.document import Document
from shadowd.edits.notebook.cells import Cell, Notebook
from shadowd.edits.notebook.views import NotebookView, parse, render, view_of, view_of_line
from shadowd.edits.operations import (
    EditCell,
    Insert,
    Patch,
    Replace,
    Rewrite,
    Substitute,
    TextOperation,
)
from shadowd.edits.placeholders import looks_like_placeholder, placeholder_refusal
from shadowd.edits.result import refusal
from shadowd.errors import Code
from shadowd.paths import suffix
from shadowd.text import Encoding, some

_JSON_LINE = re.compile(r'\s*(?:"(?:[^"\\]|\\.)*"(?:,?|\s*:.*)|[\[\]{}],?)\s*')


def is_notebook(path: str) -> bool:
    return suffix(path) == ".ipynb"


class OpenView:
    def __init__(self, path: str, data: bytes, view: NotebookView) -> None:
        self.view = view
        self._path = path
        self._notebook = notebook = Notebook(path, data)
        self.document = Document(render(notebook.cells, view), Encoding())
        if notebook.cells:
            again = parse(path, self.document.lines, view, notebook.language)
            if [cell.essence for cell in again] != [cell.essence for cell in notebook.cells]:
                cause = f"a cell holds the marks of the {view} view, so that cannot show it."
                raise refusal(Code.NOT_TEXT, path, cause, "Use another view.")

    def written_back(self) -> bytes:
        notebook = self._notebook
        cells = parse(self._path, self.document.lines, self.view, notebook.language)
        _refuse_placeholders(self._path, notebook, cells)
        return notebook.with_cells(cells)


def _refuse_placeholders(path: str, notebook: Notebook, cells: Iterable[Cell]) -> None:
    known = {line.strip() for cell in notebook.cells for line in cell.source.split("\n")}
    code = (cell.source for cell in cells if cell.type == "code")
    for line in (line for source in code for line in source.split("\n")):
        if line.strip() not in known and looks_like_placeholder(line, path):
            raise placeholder_refusal(path, line)


def edit_cell(data: bytes, edit: EditCell) -> bytes:
    """No view is used, as a view does not keep the blank lines round a cell's text."""
    notebook = Notebook(edit.path, data)
    cells: list[int | tuple[Cell, int | None]] = list(range(len(notebook.cells)))
    at = _position(notebook, edit) if edit.cell_id else -1
    if edit.mode == "delete":
        del cells[at]
        return notebook.arranged(cells)
    kind = edit.cell_type or notebook.cells[at].type
    new = Cell("", notebook.language if kind == "code" else kind, edit.text)
    _refuse_placeholders(edit.path, notebook, [new])
    if edit.mode == "insert":
        cells.insert(at + 1, (new, None))
    else:
        cells[at] = new, at
    return notebook.arranged(cells)


def _position(notebook: Notebook, edit: EditCell) -> int:
    """An id, else a position from 0: Claude Code writes that as cell-N."""
    ids = [cell.id for cell in notebook.cells]
    if ids.count(edit.cell_id) > 1:
        cause = f"several cells have the id {edit.cell_id[:100]!r}."
        raise refusal(Code.AMBIGUOUS_MATCH, edit.path, cause, "Name it as cell-N, counted from 0.")
    if edit.cell_id in ids:
        return ids.index(edit.cell_id)
    if (number := re.fullmatch(r"cell-([0-9]{1,9})", edit.cell_id)) and int(number[1]) < len(ids):
        return int(number[1])
    hint = f"Its cells are {some(ids)}." if ids else "It has no cells."
    raise refusal(Code.NO_MATCH, edit.path, f"there is no cell {edit.cell_id[:100]!r}.", hint)


def views_for(operation: TextOperation) -> list[NotebookView | None]:
    """What an edit may have been made against, the likeliest first. None is the real JSON."""
    lines = list(_quoted_lines(operation))
    if isinstance(operation, Rewrite):
        real = any('"nbformat"' in line for line in lines) and view_of(lines) is None
        return [None if real else view_of(lines) or NotebookView.XML]
    if view := next(filter(None, map(view_of_line, lines)), None):
        return [view]
    solid = [line for line in lines if line.strip()]
    if solid and all(_JSON_LINE.fullmatch(line[:2000]) for line in solid):
        return [NotebookView.XML, None, NotebookView.JSON]
    return [NotebookView.XML, NotebookView.TEXT] if '"""' in lines else [NotebookView.XML]


def _quoted_lines(operation: TextOperation) -> Iterator[str]:
    match operation:
        case Patch() | Replace():
            for hunk in operation.hunks if isinstance(operation, Patch) else operation.parts:
                yield from hunk.anchors
                yield from (text for _, text in hunk.reading.lines)
        case Substitute():
            yield from f"{operation.old}\n{operation.new}".split("\n")
        case Rewrite() | Insert():
            yield from operation.text.split("\n")
