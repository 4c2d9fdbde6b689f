"""Keeps the state folder within `max_disk`, by dropping what can be made again."""

import logging
import math
from dataclasses import dataclass
from pathlib import Path

from shadowd.lint.pool import Stages
from shadowd.shadows.activity import Activity
from shadowd.store.disk_use import disk_use
from shadowd.store.store import Store
from shadowd.tasks import in_thread
from shadowd.testing.record_files import RecordFiles
from shadowd.views.pool import Views

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Disk:
    store: Store
    views: Views
    stages: Stages
    records: RecordFiles
    activity: Activity
    limit: int
    used: int = 0
    """As last measured."""

    def measure(self) -> int:
        self.used = max(disk_use(self.store.folder) - self.store.reserve.size(), 0)
        return self.used

    def _drop_views(self, root: Path) -> bool:
        with self.store.reserve.lent():  # it makes new, empty cache folders
            return self.views.drop_idle(root)

    async def _drop_stages(self, root: Path) -> bool:
        was_warm = root in self.stages.folders()
        await self.stages.evict(root.__eq__)
        dropped = await in_thread(lambda: [self.stages.drop_caches(), self.records.drop()])
        return any(dropped) or was_warm

    async def make_room(self, *, spare_after: float = math.inf, everything: bool = False) -> int:
        """Evicts views, then stages and caches, of the workspaces used longest ago.

        What is in use stays, as do the workspaces used after the time given. It gives the bytes.
        """
        before, last_used = await in_thread(self.measure), self.activity.last_used
        roots = sorted({*self.views.workspaces(), *self.stages.folders()}, key=last_used)
        for drop in (lambda root: in_thread(self._drop_views, root), self._drop_stages):
            for root in roots or [self.store.folder]:  # caches outlast their workspaces
                over = everything or self.used > self.limit
                if over and last_used(root) <= spare_after and await drop(root):
                    await in_thread(self.measure)
        if (freed := before - self.used) > 0:
            log.info("evicted %d bytes of views and caches", freed)
        return max(freed, 0)
