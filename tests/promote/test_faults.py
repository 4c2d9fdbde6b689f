"""Kills the daemon, fills the disk and takes write access away, at every step of every write."""

import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest

from shadowd_client import Refused, Unavailable, connect
from shadowd_client.launch import is_listening
from shadowd_client.places import Places
from tests.support import ROOT, as_ordinary_user, change, contents, eventually, state, write

pytestmark = pytest.mark.faults

BEFORE = {"edit": "1", "old/a": "2"}
FIRST = {"edit": "3", "old/a": None, "new/a": "4"}
SECOND = {"edit": "5"}


class Faulty:
    def __init__(self, home):
        self.home, self.daemon = home, connect(home, start=False)
        self.process = subprocess.Popen(
            [sys.executable, "-m", "tests.promote.faulty_daemon"],
            env=os.environ | {"SHADOWD_HOME": str(home)},
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            process_group=0,
        )

    def start(self):
        eventually(lambda: not is_listening(Places.find(self.home)))
        self.process.stdin.write(b"\n")
        eventually(lambda: is_listening(Places.find(self.home)))


def prepare(daemon, ws, operation):
    """The call to disturb, and the files that it leads to."""
    first = daemon.open(write(ws, BEFORE), group="task")
    second = first.fork(group="task")
    change(first, FIRST)
    change(second, SECOND)
    if operation == "promote":
        return first.promote, FIRST
    promotion = first.promote()
    if operation == "undo":
        return lambda: daemon.undo(promotion.id), BEFORE
    return lambda: second.promote(undo_rivals=True), BEFORE | SECOND


def names(files):
    kept = [path for path, text in files.items() if text]
    return sorted({*kept, *filter(None, map(os.path.dirname, kept))})


def disturb(faulty, disk, fault, operation):
    daemon, order, ends = faulty.daemon, faulty.home / "fault", set()
    for number in itertools.count():
        ws = disk / f"ws{number}"
        call, files = prepare(daemon, ws, operation)
        after = names(files), {path: text.encode() for path, text in files.items() if text}

        def look(ws=ws):
            return sorted(state(ws)), contents(ws)

        before, history = look(), daemon.history(ws)
        order.write_text(json.dumps([fault, number, str(ws)]))
        try:
            call()
            expected = [after]
        except Refused as refusal:
            assert refusal.code == {"fill": "disk_full", "lock": "io_error"}[fault], refusal
            expected = [before]
        except Unavailable:
            assert fault == "kill"
            faulty.start()
            expected = [before, after]
        if order.exists():
            break
        assert look() in expected, (number, look())
        assert fault != "lock" or ws.stat().st_mode & 0o777 == 0o555
        (disk / "ballast").unlink(missing_ok=True)
        for folder in (ws, *ws.glob("old")):
            folder.chmod(0o755)
        assert (daemon.history(ws) == history) == (look() == before), number
        ends.add(look() == after)
        if look() == before:
            call()
            assert look() == after
        assert daemon.status().warnings == []
    assert number > 8
    assert ends == {False, True}


def scenario(disk, fault, operation):
    """Runs without privileges, with the workspace and the store on one small disk."""
    faulty = Faulty(Path(disk, "home"))
    faulty.start()
    try:
        disturb(faulty, Path(disk), fault, operation)
    finally:
        os.killpg(faulty.process.pid, signal.SIGKILL)


@pytest.mark.parametrize("operation", ["promote", "undo", "undo rivals"])
@pytest.mark.parametrize("fault", ["kill", "fill", "lock"])
def test_the_workspace_is_wholly_before_or_wholly_after(fault, operation):
    code = "import sys; from tests.promote.test_faults import scenario; scenario(*sys.argv[1:])"
    with tempfile.TemporaryDirectory(dir="/tmp") as disk:
        prefix = as_ordinary_user(setup=f"mount -t tmpfs -o size=24m,mode=700 disk {disk}")
        command = [*prefix, sys.executable, "-c", code, disk, fault, operation]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def test_a_save_that_races_a_promotion_is_kept_200_times_out_of_200(daemon, ws, tmp_path):
    """Each save waits for a later moment of the promotion. Half of them replace the file."""
    text = "".join(f"line {n}\n" for n in range(10))
    file, during = ws / "a", 0
    for number in range(200):
        shadow = daemon.open(write(ws, {"a": text, "b": "1"}))
        change(shadow, {"a": text.replace("line 0", "the agent's"), "b": "2"})
        mine, over, started = f"the user's {number}\n", threading.Event(), []

        def save(number=number, mine=mine, over=over, started=started):
            while number % 5 and len(os.listdir(ws)) == 2 and not over.is_set():
                pass  # until the first temporary file shows
            for _ in range(number % 50 * 4):
                os.listdir(ws)
            started.append(not over.is_set())
            target = file if number % 2 else tmp_path / "saving"
            target.write_text(text.replace("line 9\n", mine))
            os.replace(target, file)

        user = threading.Thread(target=save)
        user.start()
        try:
            shadow.promote()
        except Refused:
            assert (ws / "b").read_text() == "1"
        finally:
            over.set()
            user.join()
        assert file.read_text().endswith(mine), number
        assert sorted(os.listdir(ws)) == ["a", "b"]
        during += started[0]
        shadow.close(purge=True)
    assert during
