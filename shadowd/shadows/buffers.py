"""Lays an editor's unsaved text over a snapshot."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from shadowd.entries import Entry, Kind
from shadowd.errors import Code, ShadowError
from shadowd.paths import RelPath, parse_path
from shadowd.store.store import Store
from shadowd.workspace.workspace import Snapshot


def with_buffers(
    store: Store, root: Path, snapshot: Snapshot, buffers: Mapping[str, bytes]
) -> Snapshot:
    """A buffer counts for the file that saving it would write, which may lie behind a link."""
    updates: dict[RelPath, Entry | None] = {}
    warnings = list(snapshot.warnings)
    for name, data in buffers.items():
        real = Path(os.path.realpath(root / parse_path(name, root)))
        if not real.is_relative_to(root):
            warnings.append(f"The unsaved {name} was left out: it links out of the workspace.")
            continue
        path = parse_path(str(real), root)
        saved = store.trees.file(snapshot.tree, path)
        kind = Kind.EXECUTABLE if saved and saved.kind is Kind.EXECUTABLE else Kind.FILE
        updates[path] = Entry(kind, store.blobs.put(data))
    for path, other in store.trees.clashes(snapshot.tree, updates):
        message = f"The unsaved {path} could not be saved: {other} is in its way."
        raise ShadowError(Code.BAD_PATH, message, "Save it elsewhere, or close it.")
    tree = store.trees.update(snapshot.tree, updates)
    return replace(snapshot, tree=tree, warnings=tuple(warnings))
