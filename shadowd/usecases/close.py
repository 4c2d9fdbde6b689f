"""`close`."""

import os
from collections.abc import Sequence
from pathlib import Path

from shadowd.shadows.lifecycle import Lifecycle
from shadowd.store.shadows import Shadow


def close(lifecycle: Lifecycle, references: Sequence[str], *, purge: bool) -> list[Shadow]:
    """One unknown reference refuses them all. Closing a closed shadow is no error."""
    found = {shadow.id: shadow for shadow in map(lifecycle.lookup.find, references)}
    return lifecycle.close(found.values(), purge=purge)


def close_all(lifecycle: Lifecycle, workspace: str, *, purge: bool) -> list[Shadow]:
    root = Path(os.path.realpath(workspace.replace("\0", ""))) if workspace else None
    shadows = lifecycle.store.shadows.open() + (lifecycle.store.shadows.closed() if purge else [])
    return lifecycle.close((s for s in shadows if root in (None, s.workspace)), purge=purge)
