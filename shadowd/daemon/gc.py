"""`gc`: drops what is past keeping, and what can be made again if space is short."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from shadowd.checks.running import StepMemory
from shadowd.daemon.disk import Disk
from shadowd.errors import ShadowError, is_disk_full
from shadowd.lint.pool import Stages
from shadowd.settings import Settings
from shadowd.shadows.activity import Activity
from shadowd.shadows.lifecycle import Lifecycle
from shadowd.store.collect import Collected, collect
from shadowd.store.gate import Gate
from shadowd.store.reserve import is_scarce
from shadowd.store.store import Store
from shadowd.tasks import in_thread
from shadowd.testing.record_files import RecordFiles
from shadowd.views.pool import Views
from shadowd.workspace.registry import Workspaces


def if_there_is_room(chore: Callable[[], None]) -> None:
    """On a full disk it waits, so that the chores that make room are reached."""
    try:
        chore()
    except (ShadowError, OSError) as error:
        if not is_disk_full(error):
            raise


@dataclass(frozen=True, slots=True)
class Gc:
    store: Store
    gate: Gate
    disk: Disk
    lifecycle: Lifecycle
    workspaces: Workspaces
    views: Views
    stages: Stages
    records: RecordFiles
    results: StepMemory
    settings: Settings
    clock: Callable[[], float]

    async def __call__(self, *, dry_run: bool) -> Collected:
        if dry_run:
            return await self.collect(dry_run=True)
        evicted = 0
        if await in_thread(is_scarce, self.store.folder):  # views and stages keep garbage alive
            async with self.gate.shared():
                await in_thread(self.views.evict)
                evicted = await self.disk.make_room(everything=True)
        found = await self.collect()
        async with self.gate.shared():
            evicted += await self.disk.make_room()
        return replace(found, bytes_freed=found.bytes_freed + evicted)

    async def drop_idle(self, activity: Activity) -> None:
        """Shadows, stages and views that have gone unused."""
        await in_thread(if_there_is_room, self.lifecycle.expire_idle)
        idle = activity.take_idle_workspaces(self.clock() - self.settings.idle_timeout)
        await self.stages.evict(idle.__contains__)
        for root in idle:
            self.workspaces.forget(root)
        await in_thread(self.workspaces.sweep)
        await in_thread(self.views.evict)

    async def collect(self, *, dry_run: bool = False) -> Collected:
        async with self.gate.alone():
            return await in_thread(self._collect, dry_run)

    def _collect(self, dry_run: bool) -> Collected:
        now, settings = self.clock(), self.settings
        if not dry_run:
            if_there_is_room(self.lifecycle.expire_idle)
            self.views.evict()
            for drop in (self.stages.drop_caches, self.records.drop):
                drop(now - max(settings.keep_closed, 2 * settings.idle_timeout))
        users = self.workspaces, self.stages, self.views, self.records, self.results
        return collect(
            self.store,
            closed_before=now - settings.keep_closed,
            promoted_before=now - settings.keep_promotions,
            in_use=[*self.gate.kept, *(tree for user in users for tree in user.trees_in_use())],
            dry_run=dry_run,
        )
