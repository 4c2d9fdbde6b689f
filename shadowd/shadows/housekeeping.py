"""What happens by itself: idle shadows expire, idle linters stop, and garbage is collected."""

import asyncio
import logging
import math
from collections.abc import Callable
from dataclasses import replace

from shadowd.errors import ShadowError, is_disk_full
from shadowd.shadows.core import Core
from shadowd.shadows.disk import make_room
from shadowd.shadows.lifecycle import expire_idle
from shadowd.shadows.staging import evict_views
from shadowd.shadows.survival import take_samples
from shadowd.shadows.watching import report_saves
from shadowd.store.collect import Collected, collect
from shadowd.store.reserve import is_scarce

log = logging.getLogger(__name__)

_TICK = 1.0
_SPARED = 5.0  # evicting between an agent's calls would only make each start cold
_MEASURING_SHARE = 0.01
_FIRST_COLLECTION = 5 * 60.0
_COLLECTION_INTERVAL, _CROWDED_INTERVAL = 60 * 60.0, 30.0


async def collect_garbage(core: Core, *, dry_run: bool) -> Collected:
    if dry_run:
        return await core.perform(lambda: core.thread(_collect, True), alone=True)
    evicted = 0
    if is_scarce(core.store.folder):  # views and stages go first, as they keep garbage alive
        await core.call(evict_views)
        evicted = await core.perform(lambda: make_room(core, spare_after=math.inf, limit=0))
    found = await core.perform(lambda: core.thread(_collect, False), alone=True)
    evicted += await core.perform(lambda: make_room(core, spare_after=math.inf))
    return replace(found, bytes_freed=found.bytes_freed + evicted)


def _collect(core: Core, dry_run: bool) -> Collected:
    now, settings = core.clock(), core.settings
    if not dry_run:
        _if_there_is_room(core, expire_idle)
        evict_views(core)
        core.stages.drop_caches(now - max(settings.keep_closed, 2 * settings.idle_timeout))
    snapshots = [tree for workspace in core.workspaces() for tree in workspace.trees_in_use()]
    return collect(
        core.store,
        closed_before=now - settings.keep_closed,
        promoted_before=now - settings.keep_promotions,
        in_use=[*snapshots, *core.stages.trees_in_use(), *core.views.trees_in_use()],
        dry_run=dry_run,
    )


def _if_there_is_room(core: Core, chore: Callable[[Core], None]) -> None:
    """On a full disk it waits, so that the chores that make room are reached."""
    try:
        chore(core)
    except (ShadowError, OSError) as error:
        if not is_disk_full(error):
            raise


def _keep_figures(core: Core) -> None:
    core.store.figures.save()
    take_samples(core)


async def tidy(core: Core) -> None:
    for chore in (expire_idle, _keep_figures, report_saves):
        await core.thread(_if_there_is_room, chore)
    idle = core.activity.take_idle_workspaces(core.clock() - core.settings.idle_timeout)
    await core.stages.evict(idle.__contains__)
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
        if core.gc_wanted or (due and core.gate.quiet):
            self._collected_at, self._measured_at, core.gc_wanted = now, 0.0, False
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
            await chores.collect()
            await core.perform(lambda: tidy(core))
            await chores.measure()
        except Exception as error:
            if failure != (failure := str(error)):  # or a lasting fault would flush out the log
                log.exception("housekeeping failed")
        await asyncio.sleep(_TICK)
