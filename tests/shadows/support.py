"""The real app without a daemon around it, for what depends on the time."""

import asyncio

from shadowd.daemon.app import App
from shadowd.settings import Settings
from shadowd.usecases.open import OpenOptions
from shadowd.workspace.scanner import no_progress


class Clock:
    now = 1e9

    def __call__(self):
        return self.now


def with_app(tmp_path, scenario, settings=None):
    """Runs a scenario on the real app, with a clock that it can turn."""

    async def run():
        clock = Clock()
        (tmp_path / "state").mkdir()
        app = App(tmp_path / "state", settings or Settings(), clock, [])
        try:
            await scenario(app, clock)
        finally:
            await app.close()

    asyncio.run(run())


def opened(app, ws):
    return app.open(OpenOptions(str(ws)), no_progress).shadow.id
