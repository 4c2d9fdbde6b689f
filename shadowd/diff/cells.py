"""A notebook's changes cell by cell, which its JSON patch hides among outputs and escapes."""

from dataclasses import dataclass

from shadowd.diff.hunks import unified_hunks
from shadowd.edits.notebook.cells import Cell, Notebook
from shadowd.entries import ChangeKind
from shadowd.errors import ShadowError
from shadowd.linediff import changed_spans


@dataclass(frozen=True, slots=True)
class CellChange:
    number: int
    """From 1; in the base for a deleted cell."""
    id: str
    change: ChangeKind
    """RENAMED is a cell that only moved."""
    language: str
    patch: str


def cell_changes(path: str, before: bytes, after: bytes) -> list[CellChange]:
    """Empty if either side is not a notebook."""
    try:
        old, new = Notebook(path, before), Notebook(path, after)
    except ShadowError:
        return []
    sources = _origins(old, new)
    kept = [at for at in sources if at is not None]
    moved = {at for s in changed_spans(sorted(kept), kept) for at in kept[s.new_start : s.new_end]}
    changes = [
        _change(at, old.cells[at], ChangeKind.DELETED, old.cells[at].source, "")
        for at in sorted(set(range(len(old.cells))) - set(kept))
    ]
    for number, (cell, at) in enumerate(zip(new.cells, sources, strict=True)):
        if at is None:
            changes.append(_change(number, cell, ChangeKind.ADDED, "", cell.source))
        elif (old.cells[at].type, old.cells[at].source) != (cell.type, cell.source):
            changes.append(
                _change(number, cell, ChangeKind.MODIFIED, old.cells[at].source, cell.source)
            )
        elif at in moved:
            changes.append(_change(number, cell, ChangeKind.RENAMED, "", ""))
    return sorted(changes, key=lambda change: change.number)


def _origins(old: Notebook, new: Notebook) -> list[int | None]:
    """Cells without ids of their own are paired by their text, and then by their place."""
    own = [
        Cell("" if c.id.startswith("CELL_ID_") else c.id, c.language, c.source) for c in new.cells
    ]
    sources = old.match(own)
    free = set(range(len(old.cells))) - set(sources)
    previous = -1
    for number, cell in enumerate(own):
        if sources[number] is None and not cell.id and previous + 1 in free:
            sources[number] = previous + 1
            free.remove(previous + 1)
        previous = previous if (at := sources[number]) is None else at
    return sources


def _change(at: int, cell: Cell, kind: ChangeKind, before: str, after: str) -> CellChange:
    left, right = (
        [f"{line}\n".encode() for line in text.split("\n")] if text else []
        for text in (before, after)
    )
    patch = unified_hunks(changed_spans(left, right), left, right).decode()
    return CellChange(at + 1, cell.id, kind, cell.language, patch)
