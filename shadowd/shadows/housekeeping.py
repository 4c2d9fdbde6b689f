"""What happens by itself: idle shadows expire, idle linters stop, and garbage is collected."""

import asyncio
import contextlib
import logging
import math
from dataclasses import replace

from shadowd.errors import ShadowError
from shadowd.shadows.core import Core
from shadowd.shadows.disk import make_room
from shadowd.shadows.lifecycle import expire_idle
from shadowd.shadows.staging import evict_views
from shadowd.shadows.survival import take_samples
from shadowd.shadows.watching import report_saves
from shadowd.store.collect import Collected, collect

log = logging.getLogger(__name__)

_TICK = 1.0
_SPARED = 5.0  # evicting between an agent's calls would only make each start cold
_MEASURING_SHARE = 0.01
_FIRST_COLLECTION = 5 * 60.0
_COLLECTION_INTERVAL, _CROWDED_INTERVAL = 60 * 60.0, 30.0


async def collect_garbage(core: Core, *, dry_run: bool) -> Collected:
    found = await core.perform(lambda: core.thread(_collect, dry_run), alone=True)
    if dry_run:
        return found
    evicted = await core.perform(lambda: make_room(core, spare_after=math.inf))
    return replace(found, bytes_freed=found.bytes_freed + evicted)


def _collect(core: Core, dry_run: bool) -> Collected:
    now, settings = core.clock(), core.settings
    if not dry_run:
        with contextlib.suppress(ShadowError):  # it writes, and the disk may be full
            expire_idle(core)
        core.stages.drop_caches(now - max(settings.keep_closed, 2 * settings.idle_timeout))
    snapshots = [workspace.last_tree for workspace in core.workspaces()]
    return collect(
        core.store,
        closed_before=now - settings.keep_closed,
        promoted_before=now - settings.keep_promotions,
        in_use=[*snapshots, *core.stages.trees_in_use(), *core.views.trees_in_use()],
        dry_run=dry_run,
    )


def _keep_figures(core: Core) -> None:
    core.store.figures.save()
    take_samples(core)


async def tidy(core: Core) -> None:
    await core.thread(expire_idle)
    await core.thread(_keep_figures)
    await core.thread(report_saves)
    idle = core.activity.take_idle_workspaces(core.clock() - core.settings.idle_timeout)
    await core.stages.cool(idle.__contains__)
    for root in idle:
        core.forget_workspace(root)
    still_open = await core.thread(evict_views)
    for handle in core.commands.running.values():
        if still_open.get(handle.shadow_id) is False:
            handle.cancelled.set()


class _Chores:
    """Those that are too costly for every tick."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._collected_at = core.clock() - _COLLECTION_INTERVAL + _FIRST_COLLECTION
        self._measured_at = self._measure_at = 0.0

    async def collect(self) -> None:
        core, now = self._core, self._core.clock()
        crowded = core.disk_bytes > core.settings.max_disk
        due = now - self._collected_at >= (_CROWDED_INTERVAL if crowded else _COLLECTION_INTERVAL)
        if core.wasted or (due and core.gate.quiet):
            self._collected_at, self._measured_at, core.wasted = now, 0.0, False
            log.info("%s", await core.perform(lambda: core.thread(_collect, False), alone=True))

    async def measure(self) -> None:
        core, now = self._core, self._core.clock()
        if now >= self._measure_at and self._measured_at <= core.activity.last_used() + _SPARED:
            await core.perform(lambda: make_room(core, spare_after=now - _SPARED))
            self._measured_at, self._measure_at = now, now + (core.clock() - now) / _MEASURING_SHARE


async def keep_house(core: Core) -> None:
    """Runs until cancelled."""
    chores, failure = _Chores(core), ""
    while True:
        try:
            await chores.collect()  # first, as on a full disk the rest may fail
            await core.perform(lambda: tidy(core))
            await chores.measure()
        except Exception as error:
            if failure != (failure := str(error)):  # or a lasting fault would flush out the log
                log.exception("housekeeping failed")
        await asyncio.sleep(_TICK)
