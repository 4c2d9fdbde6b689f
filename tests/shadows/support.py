"""The real core without a daemon around it, for what depends on the time."""

import asyncio

from shadowd.settings import Settings
from shadowd.shadows import lifecycle
from shadowd.shadows.core import Core
from shadowd.workspace.scanner import no_progress


class Clock:
    now = 1e9

    def __call__(self):
        return self.now


def with_core(tmp_path, scenario):
    """Runs a scenario on the real core, with a clock that it can turn."""

    async def run():
        clock = Clock()
        (tmp_path / "state").mkdir()
        core = Core(tmp_path / "state", Settings(), clock, [])
        try:
            await scenario(core, clock)
        finally:
            await core.close()

    asyncio.run(run())


def opened(core, ws):
    return lifecycle.open_shadow(core, lifecycle.OpenOptions(str(ws)), no_progress).shadow.id
