import contextlib
import shutil
import sqlite3

import pytest

from shadowd.lint.job import LintOptions
from shadowd.usecases.close import close
from shadowd.usecases.diff import diff
from shadowd.usecases.edit.write import write as write_file
from shadowd.usecases.promote.promote import PromoteOptions
from shadowd.usecases.promote.writing import WriteOptions
from shadowd.workspace.scanner import no_progress
from shadowd_client import Unavailable
from tests.shadows.support import opened, with_app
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
    eventually(lambda: sum(map(gone, servers)) >= 4)  # ruff, ty and their groups' leaders
    assert code_of(brief.read, "b") == "shadow_closed"
    assert [(s.id, s.state) for s in home.daemon.restorable()] == [(brief.id, "expired")]
    assert home.daemon.restore(brief.id).read("b") == b"kept"


def test_the_idle_time_is_15_minutes_from_the_last_call_other_than_status(tmp_path, ws):
    async def scenario(app, clock):
        shadow = opened(app, ws)
        seen = []
        for wait, call in ((899, True), (899, False), (2, False)):
            clock.now += wait
            await app.housekeeping.tidy()
            seen.append(app.lookup.find(shadow).state)
            if call:
                diff(app.lookup, app.reviews, shadow)
        assert seen == ["open", "open", "expired"]

    with_app(tmp_path, scenario)


def test_gc_keeps_shadows_7_days_and_promotions_30(tmp_path, ws):
    async def scenario(app, clock):
        write(ws, {"a.py": "old = 1\n"})
        promoted, dropped = opened(app, ws), opened(app, ws)
        write_file(app.drafts, promoted, "a.py", [b"new = 1\n"], None, None)
        write_file(app.drafts, dropped, "b", [b"x" * 1000], None, None)
        promotion = await app.promote(promoted, PromoteOptions(), no_progress)
        close(app.lifecycle, [promoted, dropped], purge=False)

        clock.now += 7 * DAY - 1
        assert (await app.gc(dry_run=False)).shadows == 0
        clock.now += 2
        planned = await app.gc(dry_run=True)
        assert (planned.shadows, planned.promotions, planned.blobs) == (2, 0, 1)
        assert await app.gc(dry_run=False) == planned
        await app.undo(promotion.promotion_id, "", WriteOptions(), None, no_progress)
        assert (ws / "a.py").read_text() == "old = 1\n"

        clock.now += 23 * DAY
        await app.housekeeping.tidy()
        assert (await app.gc(dry_run=False)).promotions == 1
        assert (list(app.store.blobs.sizes()), app.store.trees.sizes()) == ([], [])

    with_app(tmp_path, scenario)


def test_gc_spares_what_a_warm_stage_and_scanner_build_on(tmp_path, ws):
    async def scenario(app, clock):
        write(ws, {"p/a.py": "x = 1\n", "p/b.py": "from p.a import x\n\nprint(x)\n"})
        for text, clean in ((b"x = 2\n", True), (b"y = 1\n", False)):
            shadow = opened(app, ws)
            write_file(app.drafts, shadow, "p/a.py", [text], None, None)
            assert (await app.lint(shadow, LintOptions(), no_progress)).report.clean is clean
            close(app.lifecycle, [shadow], purge=True)
            await app.gc(dry_run=False)

    with_app(tmp_path, scenario)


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
