"""Nobody waits for another's work."""

import contextlib
import hashlib
import os
import subprocess
import sys

import psutil
import pytest

from tests.lint.support import BROKEN_CART, RENAME, SHOP, brief
from tests.support import SHADOWCTL, change, eventually, gone, require, started, write

LINTERS = """
[linters.slow]
files = ["*.slow"]
command = ["sh", "-c", "! grep -q stall *.slow || exec sleep 1000"]
[linters.quick]
files = ["*.quick"]
command = ["true"]
"""


def sleepers(home):
    children = home.process().children(recursive=True)
    return [
        each
        for each in psutil.process_iter(["name"])
        if each in children and each.info["name"] == "sleep"
    ]


@contextlib.contextmanager
def stalled(home, *words, **options):
    """A client that is killed on leaving, once the daemon runs `sleep` for it."""
    with started(
        [*SHADOWCTL, *words], env=home.env, stderr=subprocess.DEVNULL, **options
    ) as client:
        (sleeper,) = eventually(lambda: sleepers(home))
        yield sleeper
        client.kill()


@pytest.fixture
def project(home, ws):
    require("bwrap")
    home.configure(LINTERS)
    return write(ws, SHOP | {"a.slow": "", "edit.md": "a.slow\n```\nstall\n```\n"})


def lint(home, ws, files):
    change(shadow := home.daemon.open(ws), files)
    return shadow.lint()


@pytest.mark.parametrize("command", ["lint", "try", "dry run"])
def test_a_slow_linter_holds_up_no_other_kind_and_ends_with_its_client(home, project, command):
    (shadow := home.daemon.open(project)).write("a.slow", "stall")
    words = {
        "lint": ["lint", shadow.id],
        "try": ["try", "edit.md"],
        "dry run": ["promote", shadow.id, "--dry-run"],
    }
    with stalled(home, *words[command], cwd=project) as sleeper:
        assert brief(lint(home, project, RENAME).introduced) == BROKEN_CART
        assert lint(home, project, {"a.quick": ""}).clean
        assert not gone(sleeper)
    assert lint(home, project, {"a.slow": "other"}).clean
    assert gone(sleeper)
    assert len(home.daemon.status().shadows) == 4  # `try` has closed its own


def test_a_promotion_outlives_its_client(home, project):
    (shadow := home.daemon.open(project)).write("a.slow", "stall")
    home.daemon.stop()
    home.configure(LINTERS.replace("exec sleep 1000", "sleep 1000 || true"))
    with stalled(home, "promote", shadow.id, "--require-clean") as sleeper:
        pass
    home.daemon.status()
    sleeper.kill()
    eventually(lambda: (project / "a.slow").read_text() == "stall")


def test_a_warm_server_outlives_a_lint_that_is_abandoned(home, project):
    lint(home, project, RENAME)
    ty = home.linter("ty")
    change(shadow := home.daemon.open(project), {"a.slow": "stall", "b.py": "x = 1\n"})
    with stalled(home, "lint", shadow.id):
        pass
    assert brief(lint(home, project, RENAME).introduced) == BROKEN_CART
    assert home.linter("ty") == ty


def test_gc_does_not_wait_for_the_command_of_a_try(home, project):
    write(project, {"edit.md": "a.txt\n```\n1\n```\n"})
    words = ["try", "edit.md", "--run", "sleep 1000; cat a.slow", "--keep-base", "a.txt"]
    with stalled(home, *words, cwd=project) as sleeper:
        home.daemon.gc()
        assert not gone(sleeper)
    eventually(lambda: gone(sleeper))


def test_gc_spares_a_purged_rival_until_compare_has_ranked_it(home, project):
    first, second = (home.daemon.open(project, group="g") for _ in range(2))
    first.write("first.txt", "1")
    second.write("second.txt", "2")
    words = ["compare", "g", "--jobs", "1", "--", "sh", "-c", "test -e first.txt || sleep 1000"]
    with started([*SHADOWCTL, *words], env=home.env, cwd=project, stdout=subprocess.PIPE) as client:
        (sleeper,) = eventually(lambda: sleepers(home))
        first.close(purge=True)
        home.daemon.gc()
        sleeper.kill()
        assert f"Best: {first.id}" in client.stdout.read().decode()


def test_a_staging_error_that_no_client_hears_of_leaves_no_file_behind(home, project):
    lint(home, project, RENAME)
    change(shadow := home.daemon.open(project), {"aaa.py": "y = 1\n", "zzz.txt": "lost"})
    name = hashlib.sha256(b"lost").hexdigest()
    (blob,) = home.path.glob(f"**/blobs/{name[:2]}/{name[2:]}")
    blob.unlink()
    os.mkfifo(blob)
    with started([*SHADOWCTL, "lint", shadow.id], env=home.env) as client, open(blob, "wb"):
        client.kill()
        client.wait()
        home.daemon.status()
    report = lint(home, project, {"new.py": "import aaa\n\nprint(aaa)\n"})
    assert [finding.code for finding in report.introduced] == ["import-not-found"]


# It pushes its findings, and reads lib.m only when told to.
SERVER = """
import json, subprocess, sys

def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message})
    print(f"Content-Length: {len(body)}\\r\\n\\r\\n{body}", end="", flush=True)

known, read = open("lib.m").read().split(), sys.stdin.buffer
while size := read.readline():
    message = json.loads(read.readline() and read.read(int(size.split()[1])))
    if message["method"] == "workspace/didChangeWatchedFiles" and "lib.m" in str(message):
        if "stall" in (known := open("lib.m").read().split()):
            subprocess.run(["sleep", "1000"])
    elif message["method"] == "textDocument/didOpen":
        file, at = message["params"]["textDocument"], {"line": 0, "character": 0}
        words = set(file["text"].split()) - set(known)
        found = [{"range": {"start": at, "end": at}, "message": word} for word in words]
        params = {"uri": file["uri"], "version": file["version"], "diagnostics": found}
        send(method="textDocument/publishDiagnostics", params=params)
    elif "id" in message:
        send(id=message["id"], result={"capabilities": {}})
"""


@pytest.fixture
def served(home, project):
    settings = f'[linters.m]\nfiles = ["*.m"]\nserver = ["{sys.executable}", "server.txt"]\n'
    write(project, {".shadowd.toml": settings, "server.txt": SERVER, "lib.m": "a", "use.m": "a"})
    assert lint(home, project, {"use.m": "a a"}).clean
    return project


def test_a_server_hears_that_an_abandoned_change_is_gone(home, served):
    change(shadow := home.daemon.open(served), {"lib.m": "a b stall"})
    with stalled(home, "lint", shadow.id) as sleeper:
        pass
    home.daemon.status()
    with contextlib.suppress(psutil.NoSuchProcess):
        sleeper.kill()
    assert [found.message for found in lint(home, served, {"use.m": "a b"}).introduced] == ["b"]


def test_a_server_ends_once_the_settings_no_longer_name_it(home, served):
    servers = [p for p in home.process().children(recursive=True) if "server.txt" in p.cmdline()]
    (served / ".shadowd.toml").unlink()
    lint(home, served, RENAME)
    eventually(lambda: servers and all(map(gone, servers)))
