"""`history`."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from shadowd.entries import Change
from shadowd.errors import ShadowError
from shadowd.store.promotions import Promotion
from shadowd.store.renames import with_renames
from shadowd.store.store import Store


@dataclass(frozen=True, slots=True)
class Past:
    promotion: Promotion
    changes: list[Change]


def history(store: Store, root: Path | None) -> list[Past]:
    """Newest first. A promotion whose record is damaged is listed without its files."""
    records, found = store.promotions, []
    for promotion in reversed(records.of_workspace(root) if root else records.with_prefix("")):
        changes: list[Change] = []
        with contextlib.suppress(ShadowError):
            steps = sorted(records.plan(promotion.id).steps, key=lambda step: step.path)
            changes = with_renames((step.change for step in steps), store.blobs)
        found.append(Past(promotion, changes))
    return found
