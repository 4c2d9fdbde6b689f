"""What happens by itself: idle shadows expire, idle linters stop, and garbage is collected."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass

from shadowd.daemon.disk import Disk
from shadowd.daemon.gc import Gc, if_there_is_room
from shadowd.daemon.survival import Sampler
from shadowd.daemon.watching import Watches
from shadowd.executor.commands import Commands
from shadowd.shadows.activity import Activity
from shadowd.store.gate import Gate
from shadowd.store.shadows import State
from shadowd.tasks import in_thread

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
    clock: Callable[[], float]
    commands: Commands
    watches: Watches
    sampler: Sampler
    activity: Activity
    _collected_at: float = 0.0
    _measured_at: float = 0.0
    _measure_at: float = 0.0

    async def run(self) -> None:
        """Until it is cancelled."""
        self._collected_at, failure = self.clock() - _COLLECTION_INTERVAL + _FIRST_COLLECTION, ""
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
        await self.gc.drop_idle(self.activity)
        for chore in (self.sampler.take, self.watches.report_saves):
            await in_thread(if_there_is_room, chore)
        for running in [each for each in self.commands.running.values() if each.shadow_id]:
            shadow = await in_thread(self.gc.store.shadows.get, running.shadow_id)
            if not shadow or shadow.state is not State.OPEN:
                running.execution.cancel()

    async def _collect(self) -> None:
        now, disk, gate = self.clock(), self.disk, self.gate
        interval = _CROWDED_INTERVAL if disk.used > disk.limit else _COLLECTION_INTERVAL
        if gate.gc_wanted or (now - self._collected_at >= interval and gate.quiet):
            self._collected_at, self._measured_at, gate.gc_wanted = now, 0.0, False
            log.info("%s", await self.gc.collect())

    async def _measure(self) -> None:
        now, last_used = self.clock(), self.activity.last_used()
        if now >= self._measure_at and self._measured_at <= last_used + _SPARED:
            await self.disk.make_room(spare_after=now - _SPARED)
            self._measured_at = now
            self._measure_at = now + (self.clock() - now) / _MEASURING_SHARE
