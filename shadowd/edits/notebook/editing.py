"""Edits to a notebook are made on one of its views, or on its real JSON."""

import re
from collections.abc import Iterator

from shadowd.edits.document import Document
from shadowd.edits.notebook.cells import Notebook
from shadowd.edits.notebook.views import NotebookView, parse, render, view_of, view_of_line
from shadowd.edits.operations import Insert, Patch, Replace, Rewrite, Substitute, TextOperation
from shadowd.edits.placeholders import looks_like_placeholder, placeholder_refusal
from shadowd.edits.result import refusal
from shadowd.errors import Code
from shadowd.paths import suffix
from shadowd.text import Encoding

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
        known = {line.strip() for cell in notebook.cells for line in cell.source.split("\n")}
        code = (cell.source for cell in cells if cell.type == "code")
        for line in (line for source in code for line in source.split("\n")):
            if line.strip() not in known and looks_like_placeholder(line, self._path):
                raise placeholder_refusal(self._path, line)
        return notebook.with_cells(cells)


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
