"""Many clients at once, and many shadows."""

import asyncio
import contextlib
import threading

from shadowd.store.shadows import State
from shadowd.usecases.close import close_all
from shadowd_client import connect_async
from tests.shadows.support import opened, with_app
from tests.support import eventually, require, write

# It names the text that it was given, and stops at "stall" until its `sleep` is killed.
LINTER = """
[linters.echo]
files = ["*.echo"]
command = ["sh", "-c", "! grep -q stall a.echo || sleep 999; sed 's/^/a.echo:1:1: error: /' a.echo"]
"""


def test_clients_take_turns_however_many_lints_one_has_sent(home, ws):
    require("bwrap")
    home.configure(LINTER)
    write(ws, {"a.echo": ""})
    process, answered = home.process(), []

    def sleeper():
        return next((p for p in process.children(recursive=True) if p.name() == "sleep"), None)

    async def send(name, texts):
        """Gives the lints once the first of them waits for the linter."""
        waiting = asyncio.Event()

        def hear(progress):
            if progress.activity.startswith("Waiting"):
                waiting.set()

        async def lint(shadow, text):
            assert [found.message for found in (await shadow.lint()).introduced] == [text]
            answered.append(name)

        daemon = await clients.enter_async_context(connect_async(home.path, on_progress=hear))
        shadows = []
        for text in texts:
            shadows.append(await daemon.open(ws))
            await shadows[-1].write("a.echo", f"{text}\n")
        lints = asyncio.gather(*map(lint, shadows, texts))
        await waiting.wait()
        await shadows[0].write("b", "Its quick calls do not wait.")
        return lints

    async def scenario():
        async with clients:
            lints = [await send("first", ["stall"])]
            stalled = await asyncio.to_thread(eventually, sleeper)
            lints.append(await send("greedy", [f"g{number}" for number in range(8)]))
            lints += [await send("modest", [f"m{number}"]) for number in range(2)]
            stalled.kill()
            await asyncio.gather(*lints)

    clients = contextlib.AsyncExitStack()
    asyncio.run(scenario())
    assert answered[-4:] == ["greedy"] * 4  # neighbours may overtake each other on the way back


def test_shadows_end_together_and_wait_for_one_that_is_being_changed(tmp_path, ws):
    async def scenario(app, clock):
        ids, records = [opened(app, ws) for _ in range(3)], app.store.shadows
        closing = threading.Thread(target=lambda: close_all(app.lifecycle, "", purge=False))
        with app.activity.lock(ids[1]):
            closing.start()
            eventually(lambda: records.get(ids[0]).state is State.CLOSED)
            with app.activity.lock(ids[0]):  # as an undo may, which holds several
                assert [shadow.id for shadow in records.open()] == ids[1:]
        closing.join()
        assert not records.open()

        with app.store.database.transaction():
            used, *idle = (opened(app, ws) for _ in range(120))
        clock.now += 901
        with app.lookup.reading(used):
            await app.housekeeping.tidy()
        assert [shadow.id for shadow in records.open()] == [used]
        assert [shadow.id for shadow in records.closed() if shadow.state is State.EXPIRED] == idle

    with_app(tmp_path, scenario)
