"""The three text views of a notebook: writing them, knowing them and reading them."""

import json
import re
from collections.abc import Iterable, Sequence
from enum import StrEnum, auto

from shadowd.edits.notebook.cells import Cell
from shadowd.edits.result import cut_off, refusal
from shadowd.errors import Code, ShadowError


class NotebookView(StrEnum):
    XML = auto()
    TEXT = auto()
    JSON = auto()


_XML_OPEN = re.compile(r"""\s*<VSCode\.Cell\b((?:"[^"]*"|[^">])*)>(.*)""")
_XML_CLOSE = "</VSCode.Cell>"
_TEXT_OPEN = re.compile(r"(?:#|//) ?%% vscode\.cell\b(.*)")
_ATTRIBUTE = re.compile(r"""(id|language)=["']?([^"'\]\s]*)""")
_JSON_OPEN = re.compile(r'\s*\{\s*"cells"\s*:')
_QUOTES = '"""'


def view_of_line(line: str) -> NotebookView | None:
    """The view in which this line would start a cell."""
    if line.lstrip().startswith("<VSCode.Cell"):
        return NotebookView.XML
    return NotebookView.TEXT if "vscode.cell" in line and _TEXT_OPEN.match(line) else None


def is_markup(line: str) -> bool:
    return view_of_line(line) is not None or line.strip() == _XML_CLOSE


def view_of(lines: Sequence[str]) -> NotebookView | None:
    """The view that a whole text is in. A notebook's real JSON is none."""
    top = [line for line in lines[:8] if line.strip()][:3]
    if _JSON_OPEN.match("".join(top)):
        return None if any('"nbformat"' in line for line in lines) else NotebookView.JSON
    return next(filter(None, map(view_of_line, top)), None)


def render(cells: Iterable[Cell], view: NotebookView) -> str:
    if view is NotebookView.JSON:
        items = [
            {
                "cell_type": cell.type,
                "id": cell.id,
                "metadata": {"language": cell.language},
                "source": _source(cell).split("\n") if cell.source else [],
            }
            for cell in cells
        ]
        return json.dumps({"cells": items}, indent="\t", ensure_ascii=False) + "\n"
    return "".join(map(_xml_cell if view is NotebookView.XML else _text_cell, cells))


def _source(cell: Cell) -> str:
    return cell.source.replace("\r\n", "\n")


def _xml_cell(cell: Cell) -> str:
    return (
        f'<VSCode.Cell id="{cell.id}" language="{cell.language}">\n{_source(cell)}\n{_XML_CLOSE}\n'
    )


def _text_cell(cell: Cell) -> str:
    body = f"{_QUOTES}\n{_source(cell)}\n{_QUOTES}" if cell.type == "markdown" else _source(cell)
    return f"#%% vscode.cell [id={cell.id}] [language={cell.language}]\n{body}\n"


def parse(path: str, lines: Sequence[str], view: NotebookView, language: str) -> list[Cell]:
    """`language` is that of a cell which names none."""
    cells = (
        _parse_json(path, lines, language)
        if view is NotebookView.JSON
        else _parse_lines(path, lines, view, language)
    )
    if not cells:
        raise _unreadable(path, "it has no cell")
    return cells


def _unreadable(path: str, why: str) -> ShadowError:
    hint = "`shadowctl cat ID PATH --view` prints the view. Keep the lines that mark its cells."
    return refusal(
        Code.MALFORMED_EDIT, path, f"the notebook's new view is not usable: {why}.", hint
    )


def _parse_lines(path: str, lines: Sequence[str], view: NotebookView, language: str) -> list[Cell]:
    opening = _XML_OPEN if view is NotebookView.XML else _TEXT_OPEN
    starts = [(at, found) for at, line in enumerate(lines) if (found := opening.match(line))]
    stray = [line for line in lines[: starts[0][0] if starts else 0] if line.strip()]
    if any("filepath:" not in line for line in stray):
        raise _unreadable(path, f"{stray[0][:60]!r} stands outside any cell")
    cells: list[Cell] = []
    for (at, found), end in zip(starts, [*(at for at, _ in starts[1:]), len(lines)], strict=False):
        if found[1].count("[") != found[1].count("]"):
            raise cut_off("inside the first line of a notebook cell")
        attributes = dict(_ATTRIBUTE.findall(found[1]))
        own = attributes.get("language", "").lower() or language
        source = "\n".join(lines[at + 1 : end]).rstrip("\n")
        if view is NotebookView.XML:
            source = "\n".join(filter(None, (found[2], source))).rstrip()
            if not source.endswith(_XML_CLOSE):
                if end == len(lines) and _XML_CLOSE not in source:
                    raise cut_off("inside a notebook cell")
                raise _unreadable(path, f"cell {len(cells) + 1} does not end with {_XML_CLOSE}")
            source = source.removesuffix(_XML_CLOSE).rstrip(" \t").removesuffix("\n")
        elif own == "markdown" and source.lstrip().startswith(_QUOTES):
            if len(quoted := source.strip()) < 6 or not quoted.endswith(_QUOTES):
                if end == len(lines):
                    raise cut_off("inside a Markdown cell")
                raise _unreadable(path, f"cell {len(cells) + 1} does not end with {_QUOTES}")
            source = quoted[3:-3].removeprefix("\n").removesuffix("\n")
        cells.append(Cell(attributes.get("id", "").strip("<>"), own, source))
    return cells


def _parse_json(path: str, lines: Sequence[str], language: str) -> list[Cell]:
    text = "\n".join(lines)
    try:
        cells = []
        for item in json.loads(text, strict=False)["cells"]:
            metadata, source = item.get("metadata") or {}, item["source"]
            kind = item.get("cell_type", "code")
            own = str(metadata.get("language") or language).lower() if kind == "code" else kind
            if kind not in ("code", "markdown", "raw"):
                raise ValueError(f"{kind!r} is no type of cell")
            parts = [source] if isinstance(source, str) else source
            ended = len(parts) > 1 and all(part.endswith("\n") for part in parts[:-1])
            joined = ("" if ended else "\n").join(parts)
            joined.encode()
            cells.append(
                Cell(str(item.get("id") or metadata.get("id") or "").strip("<>"), own, joined)
            )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError) and not text.rstrip().endswith("}"):
            raise cut_off("inside a JSON value") from None
        raise _unreadable(path, f"{type(error).__name__}: {error}") from None
    return cells
