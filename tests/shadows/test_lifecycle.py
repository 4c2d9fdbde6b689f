import contextlib
import shutil
import sqlite3

import pytest

from shadowd.lint.job import LintOptions
from shadowd.shadows import editing, inspecting, lifecycle, promoting, reviewing, undoing
from shadowd.shadows.housekeeping import collect_garbage, tidy
from shadowd.shadows.linting import lint
from shadowd.shadows.writing import WriteOptions
from shadowd.workspace.scanner import no_progress
from shadowd_client import Unavailable
from tests.shadows.support import opened, with_core
from tests.support import change, eventually, gone, refused, state, write

DAY = 86400


def code_of(call, *arguments, **options):
    return refused(call, *arguments, **options).code


@pytest.mark.parametrize("how", ["stop", "kill"])
def test_shadows_and_promotions_survive(home, ws, how):
    shadow = home.daemon.open(write(ws, {"a": "1"}), name="job")
    shadow.write("a", b"2")
    promotion = shadow.promote()
    shadow.write("b", b"3")
    home.daemon.stop() if how == "stop" else home.kill()
    found = home.daemon.shadow("job")
    assert (found.id, found.revision, found.read("b")) == (shadow.id, 2, b"3")
    home.daemon.undo(promotion.id)
    assert (ws / "a").read_text() == "1"


def test_an_idle_shadow_expires_with_its_linters_and_can_be_restored(home, ws):
    home.configure('idle_timeout = "1s"')
    shadow = home.daemon.open(ws, idle_timeout=60)
    shadow.write("a.py", b"x = 1\n")
    assert shadow.lint().clean
    servers = home.process().children()
    brief = home.daemon.open(ws)
    brief.write("b", b"kept")
    eventually(lambda: [s.id for s in home.daemon.status().shadows] == [shadow.id])
    eventually(lambda: sum(map(gone, servers)) >= 4)  # ruff, ty and their wardens
    assert code_of(brief.read, "b") == "shadow_closed"
    assert [(s.id, s.state) for s in home.daemon.restorable()] == [(brief.id, "expired")]
    assert home.daemon.restore(brief.id).read("b") == b"kept"


def test_the_idle_time_is_15_minutes_from_the_last_call_other_than_status(tmp_path, ws):
    async def scenario(core, clock):
        shadow = opened(core, ws)
        seen = []
        for wait, call in ((899, reviewing.diff), (899, None), (2, None)):
            clock.now += wait
            await tidy(core)
            seen.append(inspecting.get_shadow(core, shadow, "").shadow.state)
            if call:
                call(core, shadow)
        assert seen == ["open", "open", "expired"]

    with_core(tmp_path, scenario)


def test_gc_keeps_shadows_7_days_and_promotions_30(tmp_path, ws):
    async def scenario(core, clock):
        write(ws, {"a.py": "old = 1\n"})
        promoted, dropped = opened(core, ws), opened(core, ws)
        editing.write(core, promoted, "a.py", [b"new = 1\n"], None, None)
        editing.write(core, dropped, "b", [b"x" * 1000], None, None)
        promotion = await promoting.promote(core, promoted, promoting.PromoteOptions(), no_progress)
        lifecycle.close_shadows(core, [promoted, dropped], purge=False)

        clock.now += 7 * DAY - 1
        assert (await collect_garbage(core, dry_run=False)).shadows == 0
        clock.now += 2
        planned = await collect_garbage(core, dry_run=True)
        assert (planned.shadows, planned.promotions, planned.blobs) == (2, 0, 1)
        assert await collect_garbage(core, dry_run=False) == planned
        await undoing.undo(core, promotion.promotion_id, "", WriteOptions(), None, no_progress)
        assert (ws / "a.py").read_text() == "old = 1\n"

        clock.now += 23 * DAY
        await tidy(core)
        assert (await collect_garbage(core, dry_run=False)).promotions == 1
        assert (list(core.store.blobs.sizes()), core.store.trees.sizes()) == ([], [])

    with_core(tmp_path, scenario)


def test_gc_spares_what_a_warm_stage_and_scanner_build_on(tmp_path, ws):
    async def scenario(core, clock):
        write(ws, {"p/a.py": "x = 1\n", "p/b.py": "from p.a import x\n\nprint(x)\n"})
        for text, clean in ((b"x = 2\n", True), (b"y = 1\n", False)):
            shadow = opened(core, ws)
            editing.write(core, shadow, "p/a.py", [text], None, None)
            assert (await lint(core, shadow, LintOptions(), no_progress)).report.clean is clean
            lifecycle.close_shadows(core, [shadow], purge=True)
            await collect_garbage(core, dry_run=False)

    with_core(tmp_path, scenario)


def test_names_belong_to_a_workspace(home, tmp_path, monkeypatch):
    one, two = (write(tmp_path / name, {"sub/f": name}) for name in ("one", "two"))
    first = home.daemon.open(one, name="job")
    assert home.daemon.shadow("job").id == home.daemon.shadow(first.id[:4]).id == first.id
    second = home.daemon.open(two, name="job")
    assert code_of(home.daemon.open, one, name="job") == "name_taken"
    assert code_of(home.daemon.shadow, "job") == "ambiguous_id"
    monkeypatch.chdir(two / "sub")
    assert home.daemon.shadow("job").id == second.id
    second.close()
    third = home.daemon.open(two, name="job")
    assert home.daemon.shadow("job").id == third.id
    assert home.daemon.restore(second.id).name == ""


@pytest.mark.parametrize("name", ["cafe", "0123456789ab", "-x", "a\nb", "n" * 101])
def test_a_name_that_could_mislead_is_refused(daemon, ws, name):
    assert code_of(daemon.open, ws, name=name) == "bad_argument"


@pytest.mark.parametrize("reference", ["", "nope", "ffffffffffff", "%", "' OR 1 --", "\udce9"])
def test_an_unknown_id_is_refused(daemon, ws, reference):
    daemon.open(ws)
    assert code_of(daemon.shadow, reference) == code_of(daemon.undo, reference) == "unknown_id"


def test_close_is_all_or_nothing_and_purge_is_for_good(home, ws, tmp_path):
    first, second, other = home.daemon.open(ws), home.daemon.open(ws), home.daemon.open(tmp_path)
    assert code_of(home.daemon.close_shadows, first.id, "nope") == "unknown_id"
    assert {s.id for s in home.daemon.close_all(ws)} == {first.id, second.id}
    first.close(purge=True)
    assert code_of(home.daemon.restore, first.id) == "unknown_id"
    assert [s.id for s in home.daemon.status().shadows] == [other.id]


def test_a_folder_that_cannot_be_a_workspace_is_refused(shared, ws):
    write(ws, {"file": "", ".git/x": ""})
    shared.daemon.info()
    for folder in (
        ws / "missing",
        ws / "file",
        ws / ".git",
        shared.path,
        shared.path / "state/blobs",
    ):
        assert code_of(shared.daemon.open, folder) == "bad_workspace"


def test_a_vanished_workspace_is_named_and_the_work_can_be_saved(daemon, ws):
    shadow = daemon.open(write(ws, {"a.py": "x = 1\n"}))
    shadow.write("a.py", b"x = 2\n")
    shutil.rmtree(ws)
    assert code_of(shadow.lint) == code_of(shadow.promote) == "workspace_gone"
    assert b"+x = 2" in shadow.diff().patch
    assert not ws.exists()


def test_a_newer_store_is_refused_untouched(home, ws):
    home.daemon.open(write(ws, {"a": "1"}))
    home.daemon.stop()
    database = sqlite3.connect(home.path / "state/shadowd.db")
    database.execute("PRAGMA user_version = 999")
    database.close()
    before = state(home.path / "state")
    with pytest.raises(Unavailable, match="format 999"):
        home.daemon.info()
    assert state(home.path / "state") == before


def test_a_damaged_blob_is_never_served(home, ws):
    shadow = home.daemon.open(write(ws, {"a": "true"}))
    (blob,) = (home.path / "state/blobs").glob("*/*")
    blob.write_text("fake")
    assert code_of(shadow.read, "a") == "damaged"
    home.daemon.stop()
    home.daemon.open(ws)
    assert shadow.read("a") == b"true"


def test_a_damaged_shadow_can_be_listed_and_purged(home, ws):
    shadow = home.daemon.open(write(ws, {"a": "1"}))
    shadow.write("a", b"2")
    home.daemon.stop()
    database = sqlite3.connect(home.path / "state/shadowd.db", isolation_level=None)
    database.execute("UPDATE trees SET listing = x'00'")
    database.close()
    assert code_of(shadow.diff) == "damaged"
    assert [listed.id for listed in home.daemon.status().shadows] == [shadow.id]
    home.daemon.gc()
    shadow.close(purge=True)
    home.daemon.gc()
    assert home.daemon.open(ws).read("a") == b"1"


@pytest.mark.parametrize("damage", ["record", "blob", "gone"])
def test_an_undo_whose_record_is_damaged_changes_nothing(home, ws, damage):
    """anomalyco/opencode#3148."""
    shadow = home.daemon.open(write(ws, {"a": "the user's", "z": "also the user's"}))
    change(shadow, {"a": "1", "z": None})
    promotion, before = shadow.promote(), state(ws)
    home.daemon.stop()
    if damage == "blob":
        blobs = (home.path / "state/blobs").glob("*/*")
        next(blob for blob in blobs if blob.read_bytes().startswith(b"also")).write_text("x")
    else:
        sql = "UPDATE promotions SET plan = replace(plan, '\"z\"', '\"y\"')"
        with contextlib.closing(sqlite3.connect(home.path / "state/shadowd.db")) as database:
            database.executescript(sql if damage == "record" else "DELETE FROM promotions")
    assert code_of(home.daemon.undo, promotion.id) == (
        "unknown_id" if damage == "gone" else "damaged"
    )
    assert state(ws) == before
