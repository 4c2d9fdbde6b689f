"""`write`."""

import os
from collections.abc import Iterable

from shadowd.entries import Entry, Kind
from shadowd.errors import Code, ShadowError
from shadowd.shadows.draft import Drafts, Revised


def write(
    drafts: Drafts,
    reference: str,
    name: str,
    chunks: Iterable[bytes],
    executable: bool | None,
    if_revision: int | None,
) -> Revised:
    """With `executable` None, a file keeps its run bit."""
    with drafts.changing(reference, if_revision) as draft:
        path = draft.path(name)
        old = draft.find(path)
        if old and old.kind is Kind.SYMLINK:
            target = os.fsdecode(draft.store.blobs.read(old.digest))
            hint = "Write the file that it names, or remove the link first."
            raise ShadowError(Code.NOT_A_FILE, f"{path} is a symlink to {target}.", hint)
        if executable is None:
            executable = old is not None and old.kind is Kind.EXECUTABLE
        kind = Kind.EXECUTABLE if executable else Kind.FILE
        draft.put(path, Entry(kind, draft.store.blobs.put_chunks(chunks)))
        return draft.commit("write")
