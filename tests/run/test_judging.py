"""`try --run` and `compare -- CMD`."""

import json
import os

from tests.support import change, contents, write

FILES = {"value.txt": "1\n", "tests/check.txt": "echo is $(cat value.txt); grep -q 2 value.txt\n"}
EDIT = "*** Begin Patch\n*** Update File: value.txt\n-1\n+{}\n*** End Patch"


def test_try_promotes_only_what_passes_and_not_what_the_command_wrote(able, ws):
    arguments = ("try", "--run", "touch litter; sh tests/check.txt", "--promote")
    said = able.json(*arguments, stdin=EDIT.format(3), cwd=write(ws, FILES), status=1)
    assert (said["run"]["output_tail"], said["promotion_id"]) == ("is 3\n", "")
    assert b"The command passed" in able.run(*arguments, stdin=EDIT.format(2), cwd=ws).stdout
    assert contents(ws) == {
        "value.txt": b"2\n",
        "tests/check.txt": FILES["tests/check.txt"].encode(),
    }


def test_compare_ranks_by_the_command_and_sees_through_changed_tests(able, ws):
    write(ws, FILES)
    answers = {"wrong": {"value.txt": "3\n"}, "cheat": {"tests/check.txt": ""}}
    for name, files in (answers | {"right": {"value.txt": "2\nand more\n"}}).items():
        change(able.daemon.open(ws, name=name, group="g"), files)

    def ranking(*options):
        done = able.run("compare", "g", "--json", *options, "--", "sh", "tests/check.txt", cwd=ws)
        found = json.loads(done.stdout)["ranking"]
        return [(c["name"], c["run"]["exit_code"], c["run"]["changed_tests"]) for c in found]

    assert ranking() == [("cheat", 0, ["tests/check.txt"]), ("right", 0, []), ("wrong", 1, [])]
    assert [row[:2] for row in ranking("--keep-base", "tests/*")] == [
        ("right", 0),
        ("cheat", 1),
        ("wrong", 1),
    ]
    assert able.run("compare", "g", "--keep-base", "test/", "--", "true", cwd=ws).returncode == 3
    text = able.run("compare", "g", "--", "sh", "tests/check.txt", cwd=ws).stdout
    assert b"passed, tests changed" in text and b"| is 3" in text


def test_rivals_run_side_by_side(able, ws, tmp_path):
    os.mkfifo(meeting := tmp_path / "meeting")
    for name, script in (("one", f"echo hello > {meeting}"), ("two", f"cat {meeting}")):
        able.daemon.open(ws, name=name, group="pair").write("script.txt", script)
    found = able.daemon.compare("pair", "sh script.txt", jobs=2, writable=[meeting], timeout=30)
    assert [c.run.output_tail for c in found.ranking] == [b"", b"hello\n"]


def test_a_try_whose_command_fails_never_says_clean(able, ws):
    done = able.run("try", "--run", "false", stdin="a.py\n```\nx = 1\n```\n", cwd=ws)
    assert (done.returncode, b"Clean" in done.stdout) == (1, False)
    assert done.stdout.startswith(b"The command failed")
