"""Each runs a client, and the daemon that it starts, on a small disk of their own."""

import json
import subprocess
import sys
import tempfile
import textwrap

import pytest

from tests.support import ROOT, as_ordinary_user, require, write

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


def test_work_that_cannot_be_recorded_is_kept_for_a_restart(ws):
    require("bwrap")
    script = """
        ballast.write_bytes(bytes(10**7))
        shadow = daemon.open(ws)
        seen.append(refusal(shadow.run, "head -c 6000000 /dev/urandom > big", view="copy")[0])
        daemon.stop()
        ballast.unlink()
        seen.append(len(shadow.read("big")))
    """
    assert on_a_small_disk(ws, script) == ["disk_full", 6_000_000]
