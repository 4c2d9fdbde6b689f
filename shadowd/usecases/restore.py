"""`restore`."""

from shadowd.shadows.lifecycle import Lifecycle
from shadowd.store.shadows import Shadow


def restore(lifecycle: Lifecycle, reference: str) -> Shadow:
    return lifecycle.reopen(lifecycle.lookup.find(reference).id)
