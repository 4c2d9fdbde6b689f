import contextlib
import json
import os
import sqlite3
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from shadowd_client import OldDaemon, connect
from tests.support import contents, started
from tests.upgrade.facts import KEEP, facts
from tests.upgrade.make_fixture import FIXTURE


def test_this_format_has_a_fixture():
    assert FIXTURE.exists(), "run `make baseline`"


@pytest.mark.parametrize(
    "fixture", sorted(Path(__file__).parent.glob("store-*.tar.xz")), ids=lambda file: file.name
)
def test_an_earlier_store_opens_whole(home, fixture):
    with tarfile.open(fixture) as archive:
        archive.extractall(home.path, filter="tar")
    ws = home.path / "ws"
    with contextlib.closing(sqlite3.connect(home.path / "state/shadowd.db")) as database, database:
        for table in ("shadows", "promotions", "trusted"):  # it was made somewhere else
            database.execute(f"UPDATE {table} SET workspace = ?", [os.fsencode(ws)])
    home.configure(KEEP)
    daemon = home.daemon
    assert daemon.gc().shadows == 0
    assert facts(daemon) == json.loads((home.path / "facts.json").read_text())

    for promotion in daemon.history():
        if not promotion.undone_at:
            daemon.undo(promotion.id)
    daemon.shadow("reviewed").promote(accepted_only=True, ignore_branch=True)
    found = contents(ws)
    assert (found["old/b.txt"], found["d.txt"], "c.txt" in found) == (b"b\n", b"d\n", False)
    assert "by the agent.txt" not in found
    assert b"one" in found["a.txt"] and found["a.txt"].endswith(b"19\n")


def test_an_older_daemon_is_named_and_a_restart_keeps_every_shadow(home, ws):
    older = "from shadowd_client import version; version.VERSION = '0.0.9'; import shadowd.__main__"
    with started([sys.executable, "-c", older], env=home.env, stderr=subprocess.PIPE) as process:
        process.stderr.readline()
        with pytest.warns(OldDaemon), connect(home.path) as daemon:
            shadow = daemon.open(ws)
            shadow.write("a", b"1")
        done = home.run("ls", shadow.id, "--json")
        assert done.returncode == 0 and json.loads(done.stdout)["files"]
        assert b"(0.0.9) is older" in done.stderr and b"shadowctl restart" in done.stderr
        home.json("restart")
    assert home.daemon.shadow(shadow.id).read("a") == b"1"
