"""A notebook's cells, and writing them back with every other byte of the file kept."""

import hashlib
import json
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from shadowd.edits.result import refusal
from shadowd.errors import Code
from shadowd.text import decode

EMPTY = b'{\n "cells": [],\n "metadata": {},\n "nbformat": 4,\n "nbformat_minor": 5\n}\n'

_DECODER = json.JSONDecoder()
_GAP = re.compile(r"[\s,:]*")
_TYPES = {"markdown": "markdown", "raw": "raw"}


@dataclass(frozen=True, slots=True)
class Cell:
    id: str
    """Its own id, else CELL_ID_n. Empty for a new cell."""
    language: str
    """Or "markdown" or "raw"."""
    source: str

    @property
    def type(self) -> str:
        return _TYPES.get(self.language, "code")

    @property
    def essence(self) -> tuple[str, str]:
        """What a view can be trusted to keep of it."""
        return self.type, self.source.replace("\r\n", "\n").strip("\n").rstrip()


def _lookup(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


class Notebook:
    def __init__(self, path: str, data: bytes) -> None:
        try:
            decoded = decode(data if data.strip() else EMPTY)
            if decoded is None or decoded[1].unknown:
                raise ValueError("it is not Unicode text")
            self._text, self._encoding = decoded
            self._json = json.loads(self._text)
            self._raw: list[dict[str, Any]] = self._json["cells"]
            metadata = self._json.get("metadata")
            named = _lookup(metadata, "language_info", "name") or _lookup(
                metadata, "kernelspec", "language"
            )
            self.language = str(named or "python").lower()
            self.cells = [self._cell(at, raw) for at, raw in enumerate(self._raw)]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            cause = f"this is not a notebook in format 4 ({type(error).__name__}: {error})."
            raise refusal(
                Code.NOT_TEXT, path, cause, "Replace it as a whole with `write`."
            ) from None

    def _cell(self, at: int, raw: dict[str, Any]) -> Cell:
        own = _lookup(raw, "metadata", "vscode", "languageId")
        language = _TYPES.get(raw["cell_type"]) or str(own or self.language)
        source = "".join(raw.get("source", ""))
        source.encode()
        return Cell(str(raw.get("id") or f"CELL_ID_{at}"), language, source)

    def match(self, cells: Sequence[Cell]) -> list[int | None]:
        """For each cell of a view, the position of the notebook's cell that it is."""
        known = {f"CELL_ID_{at}": at for at in range(len(self.cells))}
        known |= {cell.id: at for at, cell in reversed(list(enumerate(self.cells)))}
        found: list[int | None] = [None] * len(cells)
        claimed: set[int] = set()
        for unchanged_only in (True, False):  # of two cells with one id, the unchanged one has it
            for number, cell in enumerate(cells):
                at = known.get(cell.id)
                if found[number] is not None or at is None or at in claimed:
                    continue
                if not unchanged_only or self.cells[at].essence == cell.essence:
                    found[number] = at
                    claimed.add(at)
        unclaimed: dict[tuple[str, str], deque[int]] = defaultdict(deque)
        for at, cell in enumerate(self.cells):
            if at not in claimed:
                unclaimed[cell.essence].append(at)
        return [
            twins.popleft() if at is None and (twins := unclaimed[cell.essence]) else at
            for at, cell in zip(found, cells, strict=True)
        ]

    def with_cells(self, cells: Sequence[Cell]) -> bytes:
        """Takes the cells of a view."""
        return self.arranged(
            at if at is not None and self.cells[at].essence == cell.essence else (cell, at)
            for cell, at in zip(cells, self.match(cells), strict=True)
        )

    def arranged(self, cells: Iterable[int | tuple[Cell, int | None]]) -> bytes:
        """Each is the position of a cell that stays, or a cell and the one that it revises."""
        text = self._text
        start, spans, end = self._layout()
        ending = "\r\n" if "\r\n" in text else "\n"
        margin = re.search(r"\n([ \t]+)\S", text)
        unit = margin[1] if margin else None
        joint = ending + 2 * unit if unit else ""
        taken = {cell.id for cell in self.cells}
        pieces = []
        for each in cells:
            if isinstance(each, int):
                pieces.append(text[slice(*spans[each])])
                continue
            raw = self._revised(*each, taken)
            escaped = text.isascii() and "\\u" in text
            pieces.append(json.dumps(raw, indent=unit, ensure_ascii=escaped).replace("\n", joint))
        if not spans:
            body = (
                joint + f",{joint}".join(pieces) + (ending + unit if unit else "")
                if pieces
                else text[start:end]
            )
            return self._encoding.encode(text[:start] + body + text[end:])
        between = text[spans[0][1] : spans[1][0]] if spans[1:] else f",{joint}"
        return self._encoding.encode(
            text[: spans[0][0]] + between.join(pieces) + text[spans[-1][1] :]
        )

    def _revised(self, cell: Cell, at: int | None, taken: set[str]) -> dict[str, Any]:
        raw: dict[str, Any] = {"metadata": {}} if at is None else dict(self._raw[at])
        if at is None:
            if cell.type == "code" and cell.language != self.language:
                raw["metadata"] = {"vscode": {"languageId": cell.language}}
            if self._json.get("nbformat_minor", 0) >= 5:
                raw["id"] = _fresh_id(cell, taken)
        as_string = isinstance(raw.get("source"), str)
        raw["source"] = cell.source if as_string else re.findall(r".*\n|.+", cell.source)
        raw["cell_type"] = cell.type
        if cell.type == "code":
            raw |= {"execution_count": None, "outputs": []}
            raw.pop("attachments", None)
        else:
            raw = {
                key: value
                for key, value in raw.items()
                if key not in ("execution_count", "outputs")
            }
        return dict(sorted(raw.items())) if at is None else raw

    def _layout(self) -> tuple[int, list[tuple[int, int]], int]:
        """Where the text inside the `cells` list starts, where each cell is, and where it ends."""
        members = self._values(self._text.index("{") + 1)
        found = [
            value
            for key, value in zip(members, members, strict=True)
            if self._text[slice(*key)] == '"cells"'
        ]
        start, end = found[-1]
        return start + 1, list(self._values(start + 1)), end - 1

    def _values(self, at: int) -> Iterator[tuple[int, int]]:
        while (gap := _GAP.match(self._text, at)) and self._text[gap.end()] not in "]}":
            at = _DECODER.raw_decode(self._text, gap.end())[1]
            yield gap.end(), at


def _fresh_id(cell: Cell, taken: set[str]) -> str:
    """The same edit gives the same notebook, so the id comes from the content."""
    seed = f"{len(taken)} {cell.source}"
    while (seed := hashlib.sha256(seed.encode(errors="replace")).hexdigest()[:8]) in taken:
        pass
    taken.add(seed)
    return seed
