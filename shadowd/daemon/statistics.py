"""What `stats` shows."""

import contextlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import psutil

from shadowd.daemon.disk import Disk
from shadowd.entries import Digest
from shadowd.lint.pool import Stages
from shadowd.store.collect import reach
from shadowd.store.disk_use import disk_use
from shadowd.store.figures import Count, Survival
from shadowd.store.store import Store
from shadowd.views.pool import Views


@dataclass(frozen=True, slots=True)
class Usage:
    workspace: Path
    open_shadows: int
    store_bytes: int
    """A file that two workspaces share counts for both."""
    stage_bytes: int
    linter_memory_bytes: int
    view_bytes: int


@dataclass(frozen=True, slots=True)
class Statistics:
    counts: Counter[Count]
    survival: list[Survival]
    workspaces: list[Usage]
    memory_bytes: int
    disk_bytes: int


def statistics(store: Store, warm: Stages, pool: Views, disk: Disk) -> Statistics:
    shadows = store.shadows.open() + store.shadows.closed()
    owners = {shadow.id: shadow.workspace for shadow in shadows}
    roots: dict[Path, set[Digest]] = defaultdict(set)
    for shadow_id, tree in store.shadows.trees():
        if shadow_id in owners:
            roots[owners[shadow_id]].add(tree)
    for promotion in store.promotions.with_prefix(""):
        roots[promotion.workspace] |= {promotion.promoted_before, promotion.promoted_after}
    sizes, stages = dict(store.blobs.sizes()), warm.folders()
    still_open = Counter(shadow.workspace for shadow in shadows if not shadow.closed_at)
    usage = []
    for root in sorted(roots):
        blobs: set[Digest] = set()
        reach(store, roots[root], blobs)
        stage = (disk_use(stages[root]), _memory_in(stages[root])) if root in stages else (0, 0)
        stored, views = sum(sizes.get(blob, 0) for blob in blobs), pool.folders(root)
        usage.append(Usage(root, still_open[root], stored, *stage, sum(map(disk_use, views))))
    memory = psutil.Process().memory_info().rss
    return Statistics(
        store.figures.counts(), store.figures.survival(), usage, memory, disk.measure()
    )


def _memory_in(folder: Path) -> int:
    """Of the children that work in a folder."""
    total = 0
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            total += child.memory_info().rss if Path(child.cwd()).is_relative_to(folder) else 0
    return total
