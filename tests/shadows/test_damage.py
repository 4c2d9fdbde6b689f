"""What is damaged or too large is named, and costs nothing else."""

import hashlib

import pytest

from tests.support import change, contents, git, refused, repository, write


def blob(home, data):
    name = hashlib.sha256(data).hexdigest()
    return home.path / "state/blobs" / name[:2] / name[2:]


@pytest.mark.parametrize("how", ["emptied", "removed"])
def test_gc_keeps_the_files_of_a_lost_database(home, ws, how):
    shadow, database = home.daemon.open(ws), home.path / "state/shadowd.db"
    shadow.write("a", b"work")
    home.daemon.stop()
    backup = database.read_bytes()
    database.write_bytes(b"") if how == "emptied" else database.unlink()
    for _ in range(2):
        assert home.daemon.gc().blobs == 0
        assert "found empty or missing" in home.daemon.status().warnings[0]
        home.daemon.stop()
    database.write_bytes(backup)
    assert shadow.read("a") == b"work"
    shadow.close(purge=True)
    (home.path / "state/orphans").unlink()
    assert (home.daemon.gc().blobs, home.daemon.status().warnings) == (1, [])


def test_a_damaged_file_is_named_and_the_others_can_be_had(home, ws, tmp_path):
    shadow = home.daemon.open(repository(ws, {"old": "0\n"}))
    change(shadow, {"d/bad": "1\n", "good": "2\n", "old": None})
    blob(home, b"1\n").write_bytes(b"x\n")
    done = home.run("diff", shadow.id)
    assert (done.returncode, b"+2\n" in done.stdout, b"d/bad" in done.stderr) == (5, True, True)
    for call in (lambda: shadow.read("d/bad"), shadow.promote, shadow.lint):
        assert "d/bad is missing or damaged" in refused(call).message
    out = home.json("export", shadow.id, "--dir", tmp_path / "out", status=5)
    assert (out["damaged"], contents(tmp_path / "out")) == (["d/bad"], {"good": b"2\n"})
    assert shadow.export(branch="b").damaged == ["d/bad"]
    assert git(ws, "ls-tree", "--name-only", "b") == b"good\n"


def test_a_diff_names_the_files_that_are_past_its_limit(home, ws):
    shadow = home.daemon.open(write(ws, {}))
    for name in "abcd":
        shadow.write(name, name.encode() * (23 << 20))
    diff = shadow.diff()
    assert [file.path for file in diff.files if file.omitted] == ["d"]
    assert len(diff.patch) < 70 << 20
    assert len(shadow.promote().files) == 4
