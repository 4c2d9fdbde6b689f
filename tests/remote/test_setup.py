"""Dependencies on the workers."""

import pytest

from tests.remote.support import ON, sh
from tests.run.support import until
from tests.support import eventually, refused, write

pytestmark = pytest.mark.remote

PROJECT = {
    ".gitignore": "deps/",
    ".shadowd.toml": 'remote.setup = ["sh", "install.sh"]',
    "install.sh": "mkdir deps; cat deps.lock > deps/version; date +%N > deps/stamp",
    "deps.lock": "one ",
    "a": "",
}


def on_both(shadow, script):
    processes = [shadow.spawn(f"{script}; echo ready; cat", on=ON) for _ in range(2)]
    said = [until(process, b"ready") for process in processes]
    for process in processes:
        process.end_input()
    return {p.wait().worker: text.decode() for p, text in zip(processes, said, strict=True)}


def test_it_runs_once_for_each_worker_and_lock_file(cluster, ws):
    script, daemon = "cat deps/version deps/stamp", cluster.home.daemon
    first = on_both(daemon.open(write(ws, PROJECT)), script)
    assert [first[name].split()[0] for name in ("w1", "w2")] == ["one", "one"]
    shadow = daemon.open(write(ws, {"a": "saved"}))
    shadow.write("b", b"edited")
    assert on_both(shadow, script) == first
    shadow.write("deps.lock", b"two ")
    assert sh(shadow, "cat deps/version; echo spoilt > deps/version") == "two "
    assert sh(shadow, "cat deps/version") == "two "
    assert on_both(daemon.open(ws), script) == first


def test_it_has_the_named_files_and_variables(cluster, ws, monkeypatch):
    monkeypatch.setenv("NAMED", "b")
    monkeypatch.setenv("TOKEN", "c")
    script = "mkdir deps; echo $(cat named/rc)$NAMED$TOKEN > deps/seen"
    write(ws, PROJECT | {".gitignore": "deps/\nnamed/", "named/rc": "a", "install.sh": script})
    assert sh(cluster.home.daemon.open(ws), "cat deps/seen") == "ab\n"


def test_a_failed_one_is_no_failed_test_and_is_tried_again(cluster, ws):
    broken = {"install.sh": "echo no such package >&2; exit 4", "test_a.py": "def test_a(): pass"}
    shadow = cluster.home.daemon.open(write(ws, PROJECT | broken))
    shadow.write("test_a.py", b"def test_a(): assert 1\n")
    error = refused(shadow.run, "true", on=ON)
    assert error.code == "setup_failed" and "status 4" in error.message
    assert "no such package" in error.message
    done = cluster.home.json("check", shadow.id, "--on", ON, status=3)
    assert done["error"]["code"] == "setup_failed"
    shadow.write("install.sh", b"true")
    assert sh(shadow, "echo ran") == "ran\n"


def test_it_is_sandboxed_and_ends_with_a_cancelled_command(cluster, ws, tmp_path):
    script = f"cat {cluster.folder}/member.key > {tmp_path}/stolen; sleep 1000"
    shadow = cluster.home.daemon.open(write(ws, PROJECT | {"install.sh": script}))
    process = shadow.spawn("true", on=ON)
    eventually(cluster.commands)
    process.cancel()
    assert process.wait().cancelled and not (tmp_path / "stolen").exists()
    eventually(lambda: not cluster.commands())
