"""What an editor has not saved."""

import asyncio
import concurrent.futures

import pytest

from shadowd_client import Unavailable, connect, connect_async
from tests.support import Executable, Link, contents, eventually, refused, repository, write

LINES = "".join(f"{n}\n" for n in range(9))


def kinds(refusal):
    return {conflict.path: conflict.kind for conflict in refusal.conflicts}


def test_buffers_are_part_of_the_base(daemon, ws, tmp_path):
    (tmp_path / "out").write_text("outside")
    write(ws, {"run": Executable(b"old"), "real": "old", "link": Link("real")})
    write(ws, {"away": Link("../out"), "lib.py": ""})
    before = contents(ws)
    buffers = {"run": b"new", str(ws / "link"): b"linked", "away": b"x", "lib.py": b"one = 1\n"}
    shadow = daemon.open(ws, buffers=buffers)
    assert [shadow.read(name) for name in ("run", "real", "link")] == [b"new", b"linked", b"real"]
    assert shadow.ls("run").files[0].kind == "executable"
    assert "links out" in shadow.warnings[0]
    assert not shadow.diff().files
    shadow.write("use.py", "from lib import one\n\nprint(one)\n")
    assert shadow.lint().clean
    shadow.promote()
    assert contents(ws) == before | {"use.py": shadow.read("use.py")}
    assert daemon.open(ws).read("run") == b"old"


@pytest.mark.parametrize("path", ["../x", ".git/config", "a/b", "d"])
def test_a_buffer_needs_a_place(daemon, ws, path):
    write(ws, {"a": "", "d/e": ""})
    assert refused(daemon.open, ws, buffers={path: b""}).code == "bad_path"


@pytest.mark.parametrize("saved", [True, False])
def test_a_change_made_over_a_buffer_lands_whether_that_is_saved_or_dropped(daemon, ws, saved):
    write(ws, {"a": LINES})
    typed = LINES.replace("0", "typed")
    shadow = daemon.open(ws, buffers={"a": typed.encode()})
    shadow.write("a", typed.replace("8", "agent"))
    write(ws, {"a": typed if saved else LINES})
    shadow.promote()
    assert (ws / "a").read_text() == (typed if saved else LINES).replace("8", "agent")


@pytest.mark.parametrize("choice", ["cancel", "markers", "overwrite", "stash"])
def test_no_client_writes_a_held_file(shared, ws, choice):
    repository(ws, {"a": "1", "gone": "1", "free": "1", "both": "1", "other": "1"})
    shadow = shared.daemon.open(ws)
    for name in ("a", "new", "free", "both"):
        shadow.write(name, "2")
    shadow.rm("gone")
    before = contents(write(ws, {"both": "3"}))
    held = ("a", "both", "gone", "new")
    with shared.daemon.hold_unsaved(*(ws / name for name in (*held, "other"))):
        found = shared.json("promote", shadow.id, "--on-conflict", choice, status=3)
    assert {c["path"]: c["kind"] for c in found["conflicts"]} == dict.fromkeys(held, "unsaved")
    assert "Save or revert" in found["error"]["hint"]
    assert contents(ws) == before


def test_a_hold_follows_its_editor_and_stops_an_undo(daemon, ws, tmp_path):
    write(ws, {"a": "1"})
    (tmp_path / "alias").symlink_to(ws)
    shadow = daemon.open(ws)
    shadow.write("a", "2")
    with daemon.hold_unsaved(ws / "a") as hold, daemon.hold_unsaved(ws / "b"):
        assert kinds(refused(shadow.promote, dry_run=True)) == {"a": "unsaved"}
        hold.update()
        promotion = shadow.promote()
        hold.update(tmp_path / "alias/a")
        assert kinds(refused(daemon.undo, promotion.id)) == {"a": "unsaved"}
    daemon.undo(promotion.id)
    assert contents(ws) == {"a": b"1"}


def test_a_hold_ends_with_its_editor(shared, ws):
    shadow = shared.daemon.open(ws)
    shadow.write("a", "1")
    with connect(shared.path) as editor:
        hold = editor.hold_unsaved(ws / "a")
    eventually(lambda: shared.run("promote", shadow.id).returncode == 0)
    with pytest.raises(Unavailable):
        hold.update()
    hold.close()


def test_the_asyncio_client_holds_too(shared, ws):
    async def edit():
        async with connect_async(shared.path) as daemon:
            shadow = await daemon.open(ws)
            await shadow.write("a", "1")
            async with await daemon.hold_unsaved() as hold:
                await hold.update(ws / "a")
                assert shared.run("promote", shadow.id).returncode == 3
            assert (await shadow.promote()).files

    asyncio.run(edit())


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_after_a_restart_a_promotion_waits_for_the_editor(home, ws, end):
    shadow = home.daemon.open(ws)
    shadow.write("a", "1")
    with home.daemon.hold_unsaved(ws / "a"):
        home.kill() if end == "kill" else home.daemon.stop()
    home.daemon.info()
    with concurrent.futures.ThreadPoolExecutor() as threads:
        promoting = threads.submit(refused, shadow.promote)
        assert not concurrent.futures.wait([promoting], timeout=0.2).done
        with home.daemon.hold_unsaved(ws / "a"):
            assert kinds(promoting.result()) == {"a": "unsaved"}


def test_earlier_revisions_and_the_base_can_be_read(daemon, ws):
    shadow = daemon.open(write(ws, {"a": "0"}))
    shadow.write("a", "1")
    shadow.write("b", "2")
    write(ws, {"c": "3"})
    shadow.sync()
    assert [shadow.read("a", revision=n) for n in (0, 1)] == [b"0", b"1"]
    assert (shadow.read("a", base=True), shadow.read("c", base=True)) == (b"0", b"3")
    assert refused(shadow.read, "b", base=True).code == "file_not_found"
    assert refused(shadow.read, "c", base=True, revision=2).code == "file_not_found"
    assert refused(shadow.read, "a", revision=4).code == "bad_argument"
