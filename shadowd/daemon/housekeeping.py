"""What happens by itself: idle shadows expire, idle linters stop, and garbage is collected."""

import asyncio
import logging
from dataclasses import dataclass

from shadowd.daemon.disk import Disk
from shadowd.daemon.gc import Gc, if_there_is_room
from shadowd.daemon.survival import Sampler
from shadowd.daemon.watching import Watches
from shadowd.lint.pool import Stages
from shadowd.settings import Settings
from shadowd.shadows.lifecycle import Lifecycle
from shadowd.store.gate import Gate
from shadowd.tasks import in_thread
from shadowd.usecases.run.commands import Commands
from shadowd.views.pool import Views
from shadowd.workspace.registry import Workspaces

log = logging.getLogger(__name__)

_TICK = 1.0
_SPARED = 5.0  # evicting between an agent's calls would only make each start cold
_MEASURING_SHARE = 0.01
_FIRST_COLLECTION = 5 * 60.0
_COLLECTION_INTERVAL, _CROWDED_INTERVAL = 60 * 60.0, 30.0


@dataclass(slots=True)
class Housekeeping:
    gc: Gc
    gate: Gate
    disk: Disk
    lifecycle: Lifecycle
    workspaces: Workspaces
    views: Views
    stages: Stages
    commands: Commands
    watches: Watches
    sampler: Sampler
    settings: Settings
    _collected_at: float = 0.0
    _measured_at: float = 0.0
    _measure_at: float = 0.0

    async def run(self) -> None:
        """Until it is cancelled."""
        self._collected_at, failure = self.gc.clock() - _COLLECTION_INTERVAL + _FIRST_COLLECTION, ""
        while True:
            try:
                await self._collect()
                async with self.gate.shared():
                    await self.tidy()
                    await self._measure()
            except Exception as error:
                if failure != (failure := str(error)):  # or a lasting fault would flush out the log
                    log.exception("housekeeping failed")
            await asyncio.sleep(_TICK)

    async def tidy(self) -> None:
        for chore in (self.lifecycle.expire_idle, self.sampler.take, self.watches.report_saves):
            await in_thread(if_there_is_room, chore)
        idle = self.disk.activity.take_idle_workspaces(self.gc.clock() - self.settings.idle_timeout)
        await self.stages.evict(idle.__contains__)
        for root in idle:
            self.workspaces.forget(root)
        closed = await in_thread(self.views.evict)
        for running in self.commands.running.values():
            if running.shadow_id in closed:
                running.execution.cancel()

    async def _collect(self) -> None:
        now, crowded = self.gc.clock(), self.disk.used > self.disk.limit
        due = now - self._collected_at >= (_CROWDED_INTERVAL if crowded else _COLLECTION_INTERVAL)
        if self.gate.gc_wanted or (due and self.gate.quiet):
            self._collected_at, self._measured_at, self.gate.gc_wanted = now, 0.0, False
            log.info("%s", await self.gc.collect())

    async def _measure(self) -> None:
        now, last_used = self.gc.clock(), self.disk.activity.last_used()
        if now >= self._measure_at and self._measured_at <= last_used + _SPARED:
            await self.disk.make_room(spare_after=now - _SPARED)
            self._measured_at = now
            self._measure_at = now + (self.gc.clock() - now) / _MEASURING_SHARE
