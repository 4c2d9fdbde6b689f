"""The contract that every kind of view keeps: what a command sees, and what is read back."""

import os
import random
import sys

import pytest

from shadowd_client import Refused
from tests.support import Executable, Link, change, contents, refused, repository, state, write

IGNORES = {".gitignore": ".env\ndist/\nnode_modules/\n*.log\n__pycache__/\n"}
LIST = "find . -name .git -prune -o ! -type d -print | sort"


def seen(shadow):
    return [line[2:] for line in shadow.sh(LIST).splitlines()]


def test_a_command_that_does_nothing_leaves_no_trace(place, ws):
    """anthropic-experimental/sandbox-runtime#139."""
    repository(ws, IGNORES | {"a": "1", "l": Link(ws / "a"), "out": Link("../x"), ".env": "2"})
    before, shadow = state(ws, times=True), place.open(ws)
    done = shadow.run(["true"])
    assert (done.revision, done.files, shadow.diff().files) == (0, [], [])
    assert (done.view, state(ws, times=True)) == (place.options.get("view", "copy"), before)


def test_it_sees_the_shadow_frozen_and_ignored_files_live(place, ws):
    """microsoft/vscode#315773."""
    files = {"a": "1", "gone/b": "2", "d/c": "3", ".env": "4", "d/x.log": "5"}
    shadow = place.open(repository(ws, IGNORES | files | {"node_modules/m/i.js": "6"}))
    change(shadow, {"a": "7", "gone": None, "run": Executable(b"#!/bin/sh\necho 8")})
    (ws / "d/empty").mkdir()
    for turn in "xy":
        write(
            ws, {"a": turn, "d/c": turn, turn: "", f"d/{turn}": "", f"{turn}s/z": "", ".env": turn}
        )
        said = shadow.sh("cat a d/c .env d/x.log node_modules/m/i.js; ./run; ls . d")
        assert said.split() == f"73{turn}568 .: a d node_modules run d: c empty x.log".split()


def test_a_save_during_the_command_does_not_reach_it(place, ws):
    shadow = place.open(write(ws, {"a": "1", "d/b": "2", "d/__pycache__/x.pyc": ""}))
    with shadow.spawn("echo ready; read _; cat a d/b; ls d") as process:
        outputs = iter(process)
        next(outputs)
        write(ws, {"a": "x", "d/b": None, "d/new": "3"})
        assert shadow.sh("cat a d/b") == "12"
        process.write("\n")
        assert b"".join(output.stdout for output in outputs).split() == [b"12__pycache__", b"b"]


def test_what_it_changes_becomes_one_revision(place, ws):
    files = {"edit": "1", "touch": "2", "gone/a": "3", "file": "4", "folder/a": "5", "mode": "6"}
    before = state(repository(ws, IGNORES | files | {"anew/old": "7", "moved/a": "8"}))
    shadow = place.open(ws)
    script = """
        printf x > edit; touch touch; rm -r gone file folder anew; mkdir file anew; mv moved there
        printf y > file/a; printf z > folder; printf n > anew/new; chmod +x mode; ln -s edit link
        mkfifo pipe; mkdir shut; printf s > shut/a; chmod 0 shut/a shut
        printf odd > "$(printf 'a\\377,:')"
    """
    assert shadow.run(script).revision == 1
    assert state(ws) == before
    shadow.promote()
    expected = {"edit": b"x", "touch": b"2", "file/a": b"y", "folder": b"z", "anew/new": b"n"}
    expected |= {"mode": b"6", "link": "edit", "there/a": b"8", "shut/a": b"s", "a\udcff,:": b"odd"}
    assert contents(ws) == expected | {".gitignore": IGNORES[".gitignore"].encode()}
    assert os.access(ws / "mode", os.X_OK)
    shadow.rewind(0)
    assert seen(shadow) == sorted([".gitignore", *files, "anew/old", "moved/a", "pipe"])


def test_ignored_files_stay_with_their_shadow(place, ws):
    before = state(repository(ws, IGNORES | {"dist/old": "1", ".env": "2"}))
    shadow, other = place.open(ws), place.open(ws)
    shadow.sh("rm -rf dist; mkdir dist; echo 3 > dist/new; echo 4 > .env; echo 5 > a.log")
    assert shadow.sh("ls dist; cat .env a.log").split() == ["new", "4", "5"]
    assert other.sh("ls dist; cat .env; ls").split() == ["old", "2dist"]
    assert (shadow.promote().files, state(ws)) == ([], before)
    shadow.write(".env", "6")
    assert shadow.sh("cat .env") == "6"
    shadow.rm(".env")
    assert ".env" not in seen(shadow)


def test_a_closed_shadow_leaves_nothing_to_the_next(place, ws):
    repository(ws, IGNORES | {"a": "1", "dist/old": "2", ".env": "3"})
    shadow = place.open(ws)
    expected = shadow.sh(
        script := "grep -r . . --exclude-dir=.git --exclude=.git | sort; git status --short; ls"
    )
    shadow.sh("rm dist/old; mkdir empty; for f in a b .env a.log dist/new; do echo x > $f; done")
    shadow.close()
    assert place.open(ws).sh(script) == expected


def test_the_bases_rules_decide_what_is_ignored(place, ws):
    repository(ws, {"tracked.log": "1"})
    write(ws, IGNORES | {".git/info/exclude": "local\n"})
    shadow = place.open(ws)
    done = shadow.run(
        "echo '*.py' > .gitignore; for f in a.py a.log local tracked.log; do echo 2 > $f; done"
    )
    assert [file.path for file in done.files] == [".gitignore", "a.py", "tracked.log"]
    assert shadow.run("mkdir -p .venv x/__pycache__; touch .venv/a x/__pycache__/a").files == []


def test_a_link_that_a_command_leaves_is_never_written_through(place, ws, tmp_path):
    outside = write(tmp_path / "outside", {"a": "real"})
    shadow = place.open(repository(ws, {".gitignore": "x\n"}))
    shadow.sh(f"ln -s {outside} x")
    shadow.write("x/a", "shadow")
    assert (shadow.sh("cat x/a"), contents(outside)) == ("shadow", {"a": b"real"})


def test_quick_edits_of_equal_size_do_not_run_stale_bytecode(place, ws):
    write(ws, {"p/__init__.py": "", "p/m.py": "print(0)\n"})
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, "-S", "-c", "import p.m"]
    os.spawnve(
        os.P_WAIT, sys.executable, [sys.executable, "-m", "compileall", "-q", str(ws)], environment
    )
    shadow = place.open(ws)
    for number in range(1, 6):
        shadow.write("p/m.py", f"print({number})\n")
        assert shadow.sh(command, env=environment) == f"{number}\n"
    shadow.rm("p")
    assert b"No module named 'p'" in shadow.run(command).stderr


def test_lint_follows_sed(place, ws):
    """apmantza/pi-lens#1993."""
    shadow = place.open(write(ws, {"a.py": "x = 1\nprint(x)\n"}))
    assert shadow.lint().clean
    shadow.sh("sed -i s/x.=/y\\ =/ a.py")
    assert not shadow.lint().clean


@pytest.mark.parametrize("path", ["a", "b"])
def test_an_edit_meanwhile_is_merged_or_the_work_is_forked(place, ws, path):
    shadow = place.open(write(ws, {"a": "1"}))
    with shadow.spawn("echo ready; read _; printf command > a") as process:
        next(iter(process))
        shadow.write(path, "edit")
        process.write("\n")
        done = process.wait()
    holder = place.home.daemon.shadow(done.fork_id) if path == "a" else shadow
    assert (shadow.read(path), holder.read("a")) == (b"edit", b"command")
    assert shadow.sh(f"cat {path}") == "edit"


def test_hidden_paths_are_out_of_sight_and_out_of_reach(place, ws):
    files = {".shadowignore": "keys/\n.env\n", ".cursorignore": "\ufeff*.pem\r\n", "keys/a": "1"}
    files |= {"d/a.pem": "2", "d/ok": "3", ".env": "4", "dist/b.pem": "5", "dist/ok": "6"}
    shadow = place.open(repository(ws, IGNORES | files))
    change(shadow, {".shadowignore": ""})
    assert seen(shadow) == [".cursorignore", ".gitignore", ".shadowignore", "d/ok", "dist/ok"]
    assert shadow.sh("git status --short") == " M .shadowignore\n"
    assert shadow.run("rm -r d; mkdir keys; echo x > keys/a").changed_files == 1
    for call in (shadow.read, shadow.rm, shadow.prompt, lambda path: shadow.write(path, "")):
        assert {refused(call, path).code for path in ("keys/a", ".env", "d/a.pem")} == {"hidden"}
    assert not [file for file in shadow.ls().files if file.path.endswith(("a", "pem"))]
    shadow.promote()
    assert contents(ws)["d/a.pem"] + contents(ws)["keys/a"] == b"21"


def test_a_large_dependency_folder_is_shared_but_for_what_is_hidden(place, ws):
    packages = {f"node_modules/big/{n}": "" for n in range(2001)}
    repository(ws, IGNORES | packages | {"node_modules/m/a": "1", "node_modules/m/key": "2"})
    before, shadow = state(ws), place.open(ws)
    assert shadow.sh("cat node_modules/m/*") == "12"
    write(ws, {".shadowignore": "key"})
    assert shadow.sh("cat node_modules/m/*; ls node_modules/big/ | wc -l") == "12001\n"
    write(ws, {".shadowignore": None})
    shadow.run("rm -rf node_modules")
    assert (shadow.diff().files, state(ws)) == ([], before)


def test_promote_warns_of_dependencies_that_stay_behind(place, ws):
    shadow = place.open(repository(ws, IGNORES | {"node_modules/old/a": "1"}))
    shadow.sh("mkdir node_modules/.cache; touch node_modules/.cache/a a")
    assert shadow.promote().warnings == []
    shadow.sh("mkdir node_modules/new; touch node_modules/new/a b")
    assert "node_modules stays behind" in shadow.promote().warnings[0]


@pytest.mark.faults
@pytest.mark.parametrize("seed", range(int(os.environ.get("VIEW_ROUNDS", "1"))))
def test_random_work_by_all_three_keeps_view_and_shadow_alike(place, ws, seed):
    generator = random.Random(seed)
    shadow = place.open(write(ws, {".gitignore": "*.log\n", "a/a": "1", "b/b/a": "2", "c": "3"}))
    for step in range(40):
        one, two = ("/".join(generator.choices("abc", k=generator.randint(1, 3))) for _ in "12")
        parent = f"mkdir -p $(dirname {one})"
        script = generator.choice(
            [f"{parent}; echo {step} > {one}"] * 3
            + [
                f"rm -rf {one}",
                f"mv -T {one} {two}",
                f"rm -rf {one}; mkdir -p {one}; echo {step} > {one}/a",
            ]
        )
        who = generator.choice(
            ["command", "command", "user", "user", "edit", "edit", "rewind", "sync"]
        )
        try:
            if who == "command":
                done = shadow.run(f"({script}) 2>/dev/null; grep -r . . | sort")
            elif who == "user":
                os.system(
                    f"cd {ws}; ({script}) 2>/dev/null; find . -mindepth 1 -type d -empty -delete"
                )
            elif who == "edit":
                shadow.rm(one) if "rm" in script else shadow.write(one, f"{step}\n")
            else:
                shadow.sync() if who == "sync" else shadow.rewind(
                    generator.randint(0, shadow.revision)
                )
        except Refused:
            continue
        files = "".join(
            sorted(
                f"./{f.path}:{shadow.read(f.path).decode().strip()}\n" for f in shadow.ls().files
            )
        )
        assert who != "command" or done.stdout.decode() == files, (step, script)
        assert shadow.sh("grep -r . . | sort") == files, (step, who, script)


def test_what_was_installed_serves_a_command_that_runs_beside_another(place, ws):
    shadow = place.open(repository(ws, IGNORES | {"node_modules/old/a": "1"}))
    shadow.sh("cd node_modules; rm -r old; mkdir one; echo 1 > one/a; ln -s one/a link")
    with shadow.spawn("echo ready; read _") as process:
        next(iter(process))
        assert (
            shadow.sh("cd node_modules; cat link; ls; mkdir two; touch two/a") == "1\nlink\none\n"
        )
        process.end_input()
        process.wait()
    assert shadow.sh("ls node_modules") == "link\none\ntwo\n"


def test_ignored_files_stay_when_the_workspace_stops_ignoring_them(place, ws):
    shadow = place.open(repository(ws, IGNORES | {".env": "1", "dist/a": "2"}))
    write(ws, {".gitignore": ""})
    assert shadow.sh("cat .env dist/a; echo 3 > .env") == "12"
    assert shadow.diff().files == []
