"""Commands whose changes pass both ways as they run, and that call shadowctl themselves."""

import json
import sys

import pytest

from shadowd_client import connect
from tests.run.support import free_port, until
from tests.support import BIN, Link, contents, eventually, git, refused, repository, write

LINES = "".join(f"{number}\n" for number in range(9))


class Shell:
    def __init__(self, process):
        self.process = process

    def __call__(self, script):
        """Its output and its status."""
        self.process.write(f'({script}) 2>&1 </dev/null; echo "=$?="\n'.encode())
        said = b""
        for part in self.process:
            if (said := said + part.stdout).endswith(b"=\n"):
                output, status, _ = said.decode().rsplit("=", 2)
                return output, int(status)
        raise AssertionError(said)

    def end(self):
        self.process.end_input()
        return self.process.wait()


def holds(shadow, path, data):
    return (
        path in [file.path for file in shadow.diff(stat=True).files] and shadow.read(path) == data
    )


def test_changes_pass_both_ways_while_it_runs(place, ws):
    repository(ws, {"both": LINES, "old/gone.py": "", "link": Link("both"), ".gitignore": ".env\n"})
    before, shadow = contents(ws), place.open(ws)
    with shadow.spawn(["sh"], live=True) as process:
        sh = Shell(process)
        sh("echo own >own; sed -i s/1/one/ both; echo 1 >brief")
        eventually(lambda: holds(shadow, "brief", b"1\n"))
        shadow.write("both", shadow.read("both").replace(b"7", b"seven"))
        shadow.write(".env", "KEY=1\n")
        shadow.rm("old/gone.py")
        shadow.write("new/run", "#!/bin/sh\necho ran\n", executable=True)
        eventually(lambda: sh("new/run") == ("ran\n", 0))
        assert sh("grep '[a-z]' link; cat .env; test ! -e old") == ("one\nseven\nKEY=1\n", 0)
        sh("rm brief; echo more >>both")
        done = sh.end()
    assert ([file.path for file in done.files], done.fork_id) == (["both", "own"], "")
    changed = [file.path for file in shadow.diff(stat=True).files]
    assert changed == [".env", "both", "new/run", "old/gone.py", "own"]
    assert (
        shadow.read("both").decode() == LINES.replace("1", "one").replace("7", "seven") + "more\n"
    )
    assert contents(ws) == before


def test_a_watcher_in_the_view_hears_of_an_edit_and_status_shows_its_port(mounted, ws):
    shadow, port = mounted.open(write(ws, {"page": "1"})), free_port()
    script = (
        "from watchdog.observers import Observer; from watchdog.events import *\n"
        "class Heard(FileSystemEventHandler):\n"
        "    def on_moved(self, event): print(open(event.dest_path).read(), flush=True)\n"
        "watcher = Observer(); watcher.schedule(Heard(), '.'); watcher.start()\n"
        "print('watching', flush=True); input()"
    )
    with shadow.spawn([sys.executable, "-c", script], live=True, publish=[port]) as process:
        until(process, b"watching")
        (running,) = mounted.home.json("status", shadow.id)["commands"]
        assert (running["command"][2], running["published"][0]["port"]) == (script, port)
        shadow.write("page", "reloaded")
        until(process, b"reloaded")


def test_promote_takes_the_work_of_a_command_that_goes_on(mounted, ws):
    shadow = mounted.open(write(ws, {"a": "1\n"}))
    with shadow.spawn(["sh"], live=True) as process:
        (sh := Shell(process))("echo 2 >a")
        eventually(lambda: holds(shadow, "a", b"2\n"))
        shadow.promote()
        sh("echo 3 >>a")
        sh.end()
    assert (ws / "a").read_text() == "2\n"
    shadow.promote()
    assert (ws / "a").read_text() == "2\n3\n"


def test_an_edit_follows_no_link_that_the_command_has_made(mounted, ws, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    shadow = mounted.open(write(ws, {".gitignore": "out\n"}))
    with shadow.spawn(["sh"], live=True) as process:
        (sh := Shell(process))(f"ln -s {outside} out")
        shadow.write("out/file", "1")
        shadow.write("z", "1")
        eventually(lambda: sh("cat z")[1] == 0)
    assert not list(outside.iterdir())


def test_in_a_conflict_the_command_wins_and_the_log_keeps_the_other_side(able, ws):
    shadow = able.daemon.open(write(ws, {"a": "1\n"}))
    with shadow.spawn(["sh"]) as process:
        process.on_notice = (notices := []).append
        (sh := Shell(process))("echo own >a")
        revision = shadow.write("a", "outside\n").revision
        assert sh(f"{BIN}/shadowctl cat $SHADOWD_SHADOW a") == ("own\n", 0)
        sh.end()
    assert f"revision {revision} still holds" in notices[0]
    assert shadow.read("a", revision=revision) == b"outside\n"


@pytest.mark.parametrize(
    ("begin", "end"),
    [("exec 3>>a; echo x >&3", "echo y >&3"), ("was=$(cat a); exec 3>a", 'echo "$was\nx\ny" >&3')],
    ids=["appended", "rewritten"],
)
def test_a_file_that_it_has_open_loses_neither_sides_lines(place, ws, begin, end):
    shadow = place.open(write(ws, {"a": LINES}))
    script = f"{begin}; echo >begun; until test -e go; do sleep .02; done; {end}"
    with shadow.spawn(["sh", "-c", script], live=True) as process:
        eventually(lambda: holds(shadow, "begun", b"\n"))
        shadow.write("a", shadow.read("a").replace(b"1", b"one"))
        shadow.write("go", "")
        process.wait()
    assert shadow.read("a").decode() == LINES.replace("1", "one") + "x\ny\n"


@pytest.fixture
def inside(backend, ws):
    """Its `shadowctl` has the environment of the daemon's user."""
    repository(ws, {"a.py": "A = 1\n"})
    shadow, env = (
        backend.open(ws, name="inside"),
        backend.home.env | {"PATH": f"{BIN}:/usr/bin:/bin"},
    )
    with shadow.spawn(["sh"], live=True, connect=[free_port()], env=env) as process:
        yield shadow, Shell(process)


def test_shadowctl_inside_reaches_its_own_shadow_and_nothing_else(backend, inside, ws):
    (shadow, sh), other = inside, backend.open(ws)
    output, status = sh("echo undefined >>a.py; shadowctl lint $SHADOWD_SHADOW")
    assert ("a.py:2:1" in output, status) == (True, 1)
    assert sh("echo 1 | shadowctl write inside new >/dev/null; cat new") == ("1\n", 0)
    seen = json.loads(sh("shadowctl status --json")[0])
    assert (seen["pid"], [s["id"] for s in seen["shadows"]]) == (
        backend.home.process().pid,
        [shadow.id],
    )
    for words in ("promote inside", f"diff {other.id}", "try --promote --path a.py"):
        output, status = sh(f"shadowctl {words}")
        assert (f"runs in the shadow {shadow.id} cannot" in output, status) == (True, 3), words
    assert not git(ws, "status", "--short")


def test_the_endpoint_refuses_every_other_call_and_a_wrong_token(able, ws, monkeypatch):
    shadow = able.daemon.open(write(ws, {"a.py": ""}))
    with shadow.spawn(["sh"], sandbox="read-only") as process:
        endpoint = Shell(process)("echo $SHADOWD_ENDPOINT")[0].strip()
        with monkeypatch.context() as patch:
            patch.setenv("SHADOWD_ENDPOINT", endpoint)
            with connect(able.path) as inner:
                own = inner.shadow(shadow.id)
                assert inner.check(ws).shadow_id == shadow.id
                assert inner.try_edit(
                    "/", "undefined\n", path="a.py", format="whole"
                ).report.introduced
                for call in (
                    *(inner.stop, inner.gc, inner.history, own.promote, own.close, own.sync),
                    lambda: inner.open(ws),
                    lambda: inner.trust(ws),
                    lambda: inner.promotion_diff("abcdef"),
                    lambda: own.export(dir=ws / "out"),
                    lambda: own.review(accept=["all"]),
                    lambda: own.run("true", sandbox="none"),
                    lambda: own.write("a.py", "1"),
                ):
                    assert refused(call).code == "forbidden"
            patch.setenv("SHADOWD_ENDPOINT", f"0{endpoint}")
            with connect(able.path) as stranger:
                assert refused(stranger.info).code == "forbidden"


def test_a_check_from_inside_has_no_wider_policy_than_the_command(able, ws, tmp_path):
    script = f"touch {tmp_path}/escaped; test ! -e new"
    settings = f'[checks.write]\ncommand = ["sh", "-c", "{script}"]\nfiles = ["*"]\n'
    shadow = able.daemon.open(write(ws, {".shadowd.toml": settings}))
    done = shadow.run(f"touch new; {BIN}/shadowctl check --sandbox none", env=able.env)
    assert done.exit_code == 1
    assert not (tmp_path / "escaped").exists()
