"""`run --on`, beside a local run."""

import os
import random

import pytest

from tests.remote.support import ON, sh
from tests.run.support import until
from tests.support import Executable, Link, change, contents, eventually, refused, repository, write

pytestmark = pytest.mark.remote

LISTING = r"find . -name .git -prune -o ! -type d -printf '%p %y %l %m\n' | sort"


def test_the_cli_passes_on_both_streams_the_status_and_the_changes(cluster, ws):
    shadow = cluster.home.daemon.open(write(ws, {"sub/a": "1"}))
    script = "cat a; pwd; cat > b; echo no >&2; exit 7"
    words = "run", shadow.id, "--on", ON, "--cwd", "sub", "--", "sh", "-c", script
    done = cluster.home.run(*words, stdin="in")
    assert (done.returncode, done.stdout, done.stderr) == (7, f"1{ws}/sub\n".encode(), b"no\n")
    assert (shadow.read("sub/b"), contents(ws)) == (b"in", {"sub/a": b"1"})


def test_deletions_links_run_bits_and_odd_bytes_travel_both_ways(cluster, ws):
    odd = os.fsdecode(b"caf\xe9 $(x)\n.txt")
    files = {
        "a": "1",
        "b": "2",
        "d/e": "3",
        "run": Executable(b"4"),
        "to": Link("a"),
        odd: b"\0\xff",
    }
    script = "rm -r a d; echo file > d; ln -s b new; chmod -x run; chmod +x b; mkdir -p f/g; "
    script += r"""printf '\377\r\n' > f/g/h; for f in caf*; do cat "$f" > "$f"2; done"""
    seen = []
    for options in ({}, {"on": ON}):
        shadow = cluster.home.daemon.open(ws if seen else write(ws, files))
        change(shadow, {"to": None, "tool": Executable(b"#!/bin/sh\necho ran")})
        before = shadow.run(f"./tool; {LISTING}", **options)
        done = shadow.run(script, **options)
        after = shadow.run(f"{LISTING}; cat f/g/h caf*")
        seen.append((before.stdout, done.exit_code, done.files, after.stdout))
    assert seen[0] == seen[1]
    assert seen[1][0].startswith(b"ran\n") and b"./new l b " in seen[1][3]


def test_large_input_output_and_files_arrive_whole(cluster, ws):
    data = random.Random(1).randbytes(5_000_000)
    shadow = cluster.home.daemon.open(write(ws, {"big": data[::-1]}))
    done = shadow.run("tee copy; cat big >> copy", stdin=data, max_output=10**8, on=ON)
    assert (done.stdout == data, shadow.read("copy") == data + data[::-1]) == (True, True)


def test_a_cancelled_command_ends_and_its_work_is_kept(cluster, ws):
    shadow = cluster.home.daemon.open(ws)
    process = shadow.spawn("echo 1 > a; echo ready; sleep 1000", on=ON)
    until(process, b"ready")
    eventually(cluster.commands)
    process.cancel()
    assert (process.wait().cancelled, shadow.read("a"), cluster.commands()) == (True, b"1\n", {})


def test_one_that_waits_for_a_slot_can_be_cancelled_and_never_runs(cluster, ws):
    shadow = cluster.home.daemon.open(ws)
    busy = [shadow.spawn("echo ready; cat", on=ON) for _ in range(2)]
    for process in busy:
        until(process, b"ready")
    waiting = shadow.spawn("touch ran", on=ON)
    waiting.cancel()
    assert (waiting.wait().cancelled, waiting.wait().files) == (True, [])
    for process in busy:
        process.end_input()
    assert {process.wait().worker for process in busy} == {"w1", "w2"}


def test_limits_and_the_sandbox_hold_on_the_worker(cluster, ws):
    shadow = cluster.home.daemon.open(write(ws, {"a": "1"}))
    assert shadow.run("cat /dev/zero > big", disk=2_000_000, on=ON).limit == "disk"
    assert shadow.run("echo 2 > a", sandbox="read-only", on=ON).exit_code
    assert shadow.run("no-such-program", on=ON).exit_code == 127
    assert "[remote]" in refused(shadow.run, ["no-such-program"], on=ON).hint
    reach = f"python3 -c 'import socket; socket.create_connection((\"127.0.0.1\", {cluster.port}))'"
    assert b"refused" in shadow.run(reach, on=ON).stderr


def test_commands_can_read_no_key_here_or_there(cluster, ws):
    shadow = cluster.home.daemon.open(ws)
    script = f"cat {cluster.folder}/member.key /proc/*/cwd/member.key; env"
    for options in ({}, {"on": ON}):
        said = shadow.run(script, private_tmp=False, **options).stdout
        assert b"PATH=" in said and b"PRIVATE KEY" not in said and b"DASK_" not in said


def test_hidden_and_ignored_files_and_variables_stay_at_home_unless_named(cluster, ws, monkeypatch):
    files = {".gitignore": "*.log\nnamed/\n.env\n", ".shadowignore": "keys\n", "a": "public-1"}
    repository(ws, files | {"keys": "secret-tracked"})
    write(ws, {".env": "secret-env", "x.log": "secret-log", "named/data": "public-2"})
    monkeypatch.setenv("NAMED", "public-3")
    monkeypatch.setenv("TOKEN", "secret-variable")
    shadow = cluster.home.daemon.open(ws)
    shadow.write("x.log", b"secret-edited")
    said = sh(shadow, "cat a named/data; echo $NAMED $TOKEN; ls -A; touch keys .env new.log made")
    assert said.split() == ["public-1public-2public-3", ".gitignore", ".shadowignore", "a", "named"]
    assert [file.path for file in shadow.diff().files] == ["made", "x.log"]
    stored = cluster.stored("w1") + cluster.stored("w2")
    assert b"public-2" in stored and b"secret-" not in stored


def test_a_file_that_is_ignored_since_the_open_stays_at_home_and_whole(cluster, ws):
    shadow = cluster.home.daemon.open(repository(ws, {"a": ""}))
    write(ws, {".gitignore": ".env", ".env": "old"})
    shadow.write(".env", b"secret-late")
    done = shadow.run("cat .env; echo more >> .env", on=ON)
    assert (done.stdout, shadow.read(".env")) == (b"", b"secret-late")
    assert ["left out" in done.warnings[0], "`send`" in done.warnings[1]] == [True, True]


def test_the_shadows_changes_to_named_files_travel(cluster, ws):
    write(repository(ws, {".gitignore": "named/"}), {"named/gone": "", "named/kept": ""})
    shadow = cluster.home.daemon.open(ws)
    change(shadow, {"named/gone": None, "named/new": ""})
    assert sh(shadow, "ls named").split() == ["kept", "new"]


def test_the_projects_path_is_the_one_at_home_in_links_and_output(cluster, ws):
    shadow = cluster.home.daemon.open(write(ws, {"a": "1", "to": Link(ws / "a")}))
    process = shadow.spawn(
        'cat to; ln -s "$PWD/a" b; printf "%.9s" $PWD; read x; pwd | cut -c10-; printf /', on=ON
    )
    said = until(process, b"1")
    process.end_input()
    assert said + b"".join(part.stdout for part in process) == f"1{ws}\n/".encode()
    assert [file.path for file in process.wait().files] == ["b"]
    assert shadow.run("readlink b").stdout == f"{ws}/a\n".encode()


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"terminal": (24, 80)}, "A terminal"),
        ({"live": True}, "--live"),
        ({"sandbox": "none"}, "--sandbox none"),
        ({"git_writes": True}, "--git-writes"),
        ({"writable": ["/var"]}, "--writable"),
        ({"connect": [5432]}, "--connect"),
        ({"on": "other"}, "[remotes.other]"),
    ],
)
def test_what_cannot_work_there_is_refused_by_name(cluster, ws, options, name):
    error = refused(cluster.home.daemon.open(ws).spawn, "true", **{"on": ON} | options)
    assert (error.code, name in error.message) == ("bad_argument", True)


def test_doctor_keeps_its_columns_beside_the_long_name_of_a_remote(cluster, ws):
    checks = cluster.home.json("doctor", cwd=write(ws, {"a.py": ""}))["checks"]
    lines = cluster.home.run("doctor", cwd=ws).stdout.decode().splitlines()
    column = len(f"FAILED  remote {ON} ")
    names = [line[len("FAILED  ") : column].rstrip() for line in lines]
    assert list(filter(None, names)) == [check["name"] for check in checks]
    assert "" in names, "no row has a hint"
    assert all(line[column - 1] == " " != line[column] for line in lines), lines
