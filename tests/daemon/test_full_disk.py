"""Each runs a client, and the daemon that it starts, on a small disk of their own."""

import json
import subprocess
import sys
import tempfile
import textwrap

import pytest

from tests.support import ROOT, as_ordinary_user, require, write

pytestmark = pytest.mark.faults

PRELUDE = """
import contextlib, json, os, pathlib, sys, shadowd_client
home, ws = map(pathlib.Path, sys.argv[1:])
daemon, ballast, seen = shadowd_client.connect(home), home / "ballast", []

def fill():
    with contextlib.suppress(OSError), open(ballast, "ab", buffering=0) as file:
        while True:
            file.write(bytes(1 << 16))

def refusal(call, *arguments, **options):
    try:
        call(*arguments, **options)
    except shadowd_client.ShadowdError as error:
        return [error.code, error.hint]
"""
FULL = ["disk_full", "Free some space, then try again."]


def on_a_small_disk(ws, script):
    """Gives what the script has put in `seen`."""
    body = textwrap.indent(textwrap.dedent(script), "    ")
    code = f"{PRELUDE}\ntry:\n{body}\nfinally:\n    daemon.stop()\nprint(json.dumps(seen))"
    with tempfile.TemporaryDirectory(dir="/tmp") as disk:
        prefix = as_ordinary_user(setup=f"mount -t tmpfs -o size=24m,mode=700 disk {disk}")
        command = [*prefix, sys.executable, "-c", code, disk, ws]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("restart", [False, True])
def test_work_can_be_read_and_room_can_be_made(ws, restart):
    script = f"""
        kept, large = daemon.open(ws), daemon.open(ws)
        kept.write("a", b"kept")
        large.write("b", os.urandom(8_000_000))
        daemon.stop() if {restart} else daemon.gc()
        fill()
        seen += [refusal(kept.write, "a", b"lost"), kept.read("a").decode()]
        large.close(purge=True)
        daemon.gc()
        kept.write("c", os.urandom(6_000_000))
        seen.append(sorted(file.path for file in kept.promote().files))
    """
    assert on_a_small_disk(write(ws, {"a": "old"}), script) == [FULL, "kept", ["a", "c"]]


@pytest.mark.parametrize("left", [0, 8192])
def test_a_daemon_with_no_room_to_start_says_so(ws, left):
    script = f"""
        fill()
        os.truncate(ballast, ballast.stat().st_size - {left})
        seen.append(refusal(daemon.open, ws))
        ballast.unlink()
        seen.append(daemon.open(ws).read("a").decode())
    """
    assert on_a_small_disk(write(ws, {"a": "old"}), script) == [FULL, "old"]


@pytest.mark.parametrize("view", ["copy", "overlay"])
def test_gc_frees_what_a_command_and_many_revisions_have_left(ws, view):
    require("bwrap")
    script = f"""
        kept, large = daemon.open(ws), daemon.open(ws)
        for number in range(16):
            large.write("d/a", b"%d" % number)
        large.run("head -c 1000000 /dev/urandom > big", view="{view}")
        daemon.gc()
        fill()
        kept.diff()
        large.close(purge=True)
        daemon.gc()
        seen.append(refusal(kept.write, "c", os.urandom(6_000_000)))
        seen.append((home / "state/reserve").stat().st_size)
    """
    write(ws, {f"d/{number:0250}": "" for number in range(1200)})
    assert on_a_small_disk(ws, script) == [None, 4 << 20]


@pytest.mark.parametrize("view", ["copy", "overlay"])
def test_work_that_cannot_be_recorded_is_kept_until_there_is_room(ws, view):
    require("bwrap")
    script = f"""
        ballast.write_bytes(bytes(10**7))
        shadow = daemon.open(ws)
        command = "head -c 6000000 /dev/urandom | split -b 100000"
        seen.append(refusal(shadow.run, command, view="{view}")[0])
        for _ in ("before a restart", "after it"):
            seen.append([shadow.id in warning for warning in daemon.status().warnings])
            daemon.gc()
            daemon.stop()
        ballast.unlink()
        seen += [len(shadow.diff(stat=True).files), len(daemon.status().warnings)]
    """
    write(ws, {".shadowignore": "secret", "secret": ""})
    assert on_a_small_disk(ws, script) == ["disk_full", [True], [True], 60, 0]


def test_such_work_goes_with_its_shadow(ws):
    require("bwrap")
    script = """
        ballast.write_bytes(bytes(10**7))
        shadow = daemon.open(ws)
        seen.append(refusal(shadow.run, "head -c 6000000 /dev/urandom > big")[0])
        shadow.close(purge=True)
        daemon.gc()
        seen += [len(daemon.status().warnings), len(list(home.rglob("big")))]
    """
    assert on_a_small_disk(ws, script) == ["disk_full", 0, 0]
