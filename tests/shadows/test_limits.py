import concurrent.futures
import os
import sqlite3

import pytest

from shadowd.paths import MAX_DEPTH
from tests.support import contents, eventually, refused, repository, require, write

pytestmark = pytest.mark.faults

MEGABYTES = {f"f{n}.py": f"# {n}{'x' * 100_000}\n" for n in range(20)}


def make_sparse(file, size):
    with open(file, "wb") as opened:
        opened.truncate(size)


@pytest.mark.parametrize("make", [write, repository])
def test_a_workspace_beyond_a_limit_is_refused_before_it_is_read(home, ws, make):
    home.configure('[limits]\nfiles = 20\nworkspace_size = "1MB"')
    make(ws, {f"d{n % 2}/{n}": f"{n}" for n in range(21)})
    assert "limits.files" in refused(home.daemon.open, ws).hint
    for name in ("d0/0", "d1/1"):
        write(ws, {name: None})
    if make is repository:
        repository(ws, {})
    make_sparse(ws / "data", 2_000_000)
    assert "limits.workspace_size" in refused(home.daemon.open, ws).hint
    assert not list(home.path.glob("state/blobs/*"))
    write(ws, {"data": None})
    assert len(home.daemon.open(ws).ls().files) == 19


def test_shadows_and_commands_have_limits(home, ws):
    home.configure("[limits]\nshadows = 2\ncommands = 1")
    first, second = home.daemon.open(ws), home.daemon.open(ws)
    for call in (first.fork, lambda: home.daemon.open(ws)):
        assert "limits.shadows" in refused(call).hint
    with first.spawn(["cat"], sandbox="none"):
        assert "limits.commands" in refused(second.run, ["true"], sandbox="none").hint
    second.close()
    assert first.fork().id


@pytest.mark.parametrize("view", ["overlay", "copy"])
def test_a_huge_file_is_left_out_and_commands_still_see_it(shared, ws, view):
    require("bwrap")
    repository(ws, {"a": "1", "d/huge": "small at first"})
    early = shared.daemon.open(ws)
    make_sparse(ws / "d/huge", 50 << 30)
    for _ in range(3):  # by a scan, and by events
        shadow = shared.daemon.open(ws)
        assert shadow.warnings == ["d/huge was left out: it has over 256 MB (limits.file_size)."]
    assert [file.path for file in shadow.ls().files] == ["a"]
    assert refused(shadow.write, "d/huge", b"").code == "too_large"
    done = shadow.run("stat -c %s d/huge; echo 2 > a", view=view)
    assert (int(done.stdout), [file.path for file in done.files]) == (50 << 30, ["a"])
    shadow.promote()
    early.write("d/huge", b"changed")
    assert refused(early.promote, on_conflict="overwrite").code == "too_large"
    assert (ws / "d/huge").stat().st_size == 50 << 30
    write(ws, {"d/huge": None})
    assert shared.daemon.open(ws).warnings == []


@pytest.mark.parametrize("make", [write, repository])
def test_a_path_that_is_too_deep_is_left_out(daemon, ws, make):
    folder = os.open(make(ws, {"a": "1", "d/" * (MAX_DEPTH - 1) + "f": "2"}), os.O_RDONLY)
    for _ in range(MAX_DEPTH + 20):
        os.mkdir("e", dir_fd=folder)
        inner = os.open("e", os.O_RDONLY, dir_fd=folder)
        os.close(folder)
        folder = inner
    os.close(os.open("f", os.O_CREAT, dir_fd=folder))
    os.close(folder)
    for _ in range(3):
        shadow = daemon.open(ws)
        assert (len(shadow.ls().files), len(shadow.warnings)) == (2, 1)
    assert shadow.run(["true"], sandbox="none").exit_code == 0


def test_max_disk_evicts_views_and_stages_and_never_work(home, ws):
    home.configure('max_disk = "3MB"')
    shadow = home.daemon.open(write(ws, MEGABYTES))
    closed = shadow.fork()
    closed.write("kept", b"1")
    closed.close()
    shadow.run("echo 2 > made", sandbox="none")
    shadow.lint()

    def evicted():
        (usage,) = home.daemon.stats().workspaces
        return usage.view_bytes + usage.stage_bytes == 0

    assert not evicted()
    eventually(evicted)
    assert shadow.run(["cat", "made"], sandbox="none").stdout == b"2\n"
    shadow.write("large", os.urandom(3_000_000))
    assert home.daemon.gc().bytes_freed > 2_000_000 and evicted()
    assert "over max_disk" in home.daemon.status().warnings[0]
    assert home.daemon.restore(closed.id).read("kept") == b"1"
    assert (len(shadow.read("large")), shadow.lint().complete) == (3_000_000, True)


def damage_blobs(home):
    for blob in home.path.glob("state/blobs/*/*"):
        blob.write_bytes(bytes(blob.stat().st_size))


def test_a_new_shadow_mends_damage(home, ws):
    shadow = home.daemon.open(write(ws, {"d/a": "one"}))
    damage_blobs(home)
    assert refused(shadow.read, "d/a").code == "damaged"
    assert home.daemon.open(ws).read("d/a") == shadow.read("d/a") == b"one"
    home.daemon.stop()
    database = sqlite3.connect(home.path / "state/shadowd.db", isolation_level=None)
    database.execute("UPDATE trees SET listing = x'00'")
    database.close()
    assert refused(shadow.read, "d/a").code == "damaged"
    assert home.daemon.open(ws).read("d/a") == shadow.read("d/a") == b"one"


def test_damage_that_nobody_has_noticed_does_not_cost_the_undo(home, ws):
    shadow = home.daemon.open(write(ws, {"a": "mine"}))
    damage_blobs(home)
    shadow.write("a", b"theirs")
    home.daemon.undo(shadow.promote().id)
    assert contents(ws) == {"a": b"mine"}


def test_opens_that_are_cut_off_again_and_again_leave_nothing_for_long(home, ws):
    home.configure('max_disk = "10MB"')
    for _ in range(3):
        write(ws, {f"data{n}": os.urandom(2_000_000) for n in range(20)})
        home.daemon.info()
        before = set(home.path.glob("state/blobs/*/*"))
        with concurrent.futures.ThreadPoolExecutor() as threads:
            opening = threads.submit(home.daemon.open, ws)
            eventually(lambda before=before: set(home.path.glob("state/blobs/*/*")) - before)
            home.kill()
        if not opening.exception():
            opening.result().close(purge=True)
    home.daemon.close_all(purge=True)
    home.daemon.stop()
    eventually(lambda: home.daemon.stats().disk_bytes < 10_000_000)


def test_a_large_file_is_streamed_and_never_diffed_or_edited(daemon, ws):
    shadow = daemon.open(ws)
    shadow.write("large.txt", b"line\n" * 14_000_000)
    diff = shadow.diff()
    assert diff.files[0].binary and diff.patch.endswith(b"b/large.txt differ\n")
    edit = "*** Begin Patch\n*** Update File: large.txt\n+more\n*** End Patch"
    assert refused(shadow.apply, edit).code == "too_large"
    shadow.promote()
    assert (ws / "large.txt").stat().st_size == 70_000_000
