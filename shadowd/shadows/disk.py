"""Keeps the state folder within `max_disk`, by dropping what can be made again."""

import contextlib
import logging
import os
from pathlib import Path

from shadowd.shadows.core import Core
from shadowd.system import is_folder

log = logging.getLogger(__name__)


def disk_use(folder: Path) -> int:
    total, waiting = 0, [str(folder)]
    while waiting:
        with contextlib.suppress(OSError), os.scandir(waiting.pop()) as items:
            for item in items:
                with contextlib.suppress(OSError):
                    if is_folder(item):
                        waiting.append(item.path)
                    else:
                        total += item.stat(follow_symlinks=False).st_size
    return total


def state_use(core: Core) -> int:
    return max(disk_use(core.store.folder) - core.store.reserve.size(), 0)


def _drop_views(core: Core, root: Path) -> bool:
    with core.store.reserve.lent():  # it makes new, empty cache folders
        return core.views.drop_idle(root)


async def make_room(core: Core, *, spare_after: float, limit: int | None = None) -> int:
    """Evicts views, then stages and caches, of the workspaces used longest ago. Returns the bytes.

    What is in use stays, as do the workspaces used after the time given. The limit is
    `max_disk`, unless one is given.
    """

    async def drop_views(root: Path) -> bool:
        return await core.thread(_drop_views, root)

    async def drop_stage(root: Path) -> bool:
        was_warm = root in core.stages.folders()
        await core.stages.evict(root.__eq__)
        return await core.thread(lambda _: core.stages.drop_cold_caches()) or was_warm

    core.disk_bytes = before = await core.thread(state_use)
    known = {*core.views.workspaces(), *core.stages.folders()}
    roots = sorted(known, key=core.activity.last_used)
    for drop in (drop_views, drop_stage):
        for root in roots or [core.store.folder]:  # caches outlast their workspaces
            over = core.disk_bytes > (core.settings.max_disk if limit is None else limit)
            if over and core.activity.last_used(root) <= spare_after and await drop(root):
                core.disk_bytes = await core.thread(state_use)
    if (freed := before - core.disk_bytes) > 0:
        log.info("evicted %d bytes of views and caches", freed)
    return max(freed, 0)
