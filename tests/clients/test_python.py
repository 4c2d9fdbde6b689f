import asyncio
import concurrent.futures

import pytest

from shadowd_client import Refused, Unavailable, connect, connect_async
from tests.lint.support import BROKEN_CART, SHOP, brief
from tests.support import state, write

RENAME = """\
--- a/shop/prices.py
+++ b/shop/prices.py
@@ -1 +1 @@
-def total(prices):
+def amount(prices):
"""


def test_the_asyncio_client_does_the_main_job(shared, ws):
    before = state(write(ws, SHOP))

    async def job():
        async with connect_async(shared.path) as daemon:
            shadows = await asyncio.gather(*(daemon.open(ws) for _ in range(4)))
            await shadows[0].apply(RENAME)
            reports = await asyncio.gather(*(shadow.lint() for shadow in shadows))
            assert [brief(r.introduced) for r in reports] == [BROKEN_CART, [], [], []]
            with pytest.raises(Refused) as refusal:
                await shadows[0].apply(RENAME)
            assert refusal.value.details == {
                "path": "shop/prices.py",
                "hunk": "1",
                "format": "diff",
            }
            await shadows[1].write("a.py", b"x = 1\n")
            assert await shadows[1].read("a.py") == b"x = 1\n"
            promotion = await shadows[1].promote()
            assert (ws / "a.py").exists()
            await daemon.undo(promotion.id)
            await shadows[1].close()

    asyncio.run(job())
    assert state(ws) == before


def test_edits_from_many_threads_all_land(daemon, ws):
    shadow = daemon.open(ws)
    with concurrent.futures.ThreadPoolExecutor(8) as threads:
        results = list(threads.map(lambda n: shadow.write(f"d/{n}", b"%d" % n), range(40)))
    assert sorted(result.revision for result in results) == list(range(1, 41))
    assert len(shadow.ls().files) == 40


def test_a_connection_outlives_the_daemon(home, ws):
    shadow = home.daemon.open(ws)
    home.kill()
    shadow.write("a", b"1")
    home.kill()
    assert shadow.read("a") == b"1"
    home.kill()
    with pytest.raises(Unavailable), connect(home.path, start=False):
        pass


def test_a_relative_workspace_starts_at_the_clients_folder(daemon, ws, monkeypatch):
    monkeypatch.chdir(ws.parent)
    assert daemon.open("ws").workspace == str(ws)


def test_a_refused_try_leaves_no_shadow_and_others_can_be_restored(home, ws):
    write(ws, SHOP)
    with pytest.raises(Refused):
        home.daemon.try_edit(ws, "Sorry, no.", keep=True)
    trial = home.daemon.try_edit(ws, RENAME, promote=True)
    assert (trial.report.clean, trial.promotion) == (False, None)
    assert home.daemon.status().shadows == []
    assert [shadow.id for shadow in home.daemon.restorable()] == [trial.report.shadow_id]
