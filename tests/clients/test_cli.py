import os
import pty
import re

import pytest

from tests.clients.test_python import RENAME
from tests.lint.support import SHOP
from tests.support import BIN, repository, started, state, write

REPORT_KEYS = {"clean", "complete", "introduced", "fixed", "unchecked", "suppressions", "linters"}


def add(path, line):
    return f"*** Begin Patch\n*** Add File: {path}\n+{line}\n*** End Patch\n"


def test_try_reads_well_and_finds_the_repository(shared, ws):
    repository(ws, SHOP)
    done = shared.run("try", stdin=RENAME, cwd=ws / "shop")
    lines = re.sub(r"[\d.]+ m?s\)", "TIME)", done.stdout.decode()).splitlines()
    assert (done.returncode, done.stderr) == (1, b"")
    assert lines[:4] == [
        "1 new error (1 file changed, TIME)",
        "",
        "shop/cart.py:1:25  error  ty missing-module-member  "
        "Module `shop.prices` has no member `total`",
        "  1 | from shop.prices import total",
    ]
    assert lines[-1] == "Nothing was written. Keep the shadow with --keep."


@pytest.mark.parametrize(
    ("edit", "status", "code"),
    [
        (RENAME, 1, None),
        ("No edit here.", 3, "no_edit"),
        (add("a.py", "import os  # noqa"), 3, "suppressed"),
        (add("a.ts", "let x"), 4, None),
    ],
)
def test_try_promotes_nothing_that_is_not_plainly_clean(shared, ws, edit, status, code):
    before = state(write(ws, SHOP))
    reply = shared.json("try", "--promote", "--workspace", ws, stdin=edit, status=status)
    assert reply.get("error", {}).get("code") == code
    assert state(ws) == before


def test_try_promotes_and_undo_takes_it_back(shared, ws):
    reply = shared.json("try", "--promote", cwd=ws, stdin=add("a.py", "x = 1"))
    assert reply.keys() >= REPORT_KEYS | {"shadow_id", "revision", "promotion_id"}
    assert reply["linters"][0].keys() >= {"name", "version", "outcome", "time"}
    assert (ws / "a.py").read_text() == "x = 1\n"
    assert shared.run("undo", reply["promotion_id"]).returncode == 0
    assert state(ws) == {}


def test_a_shadows_life(home, ws, tmp_path):
    write(ws, SHOP | {"data": "1"})
    shadow = home.run("open", ws, "--name", "job", "--idle-timeout", "90s").stdout.decode()
    assert re.fullmatch(r"[0-9a-f]{12}\n", shadow)
    (listed,) = home.json("status")["shadows"]
    assert (listed["id"], listed["name"], listed["workspace"]) == (shadow[:-1], "job", str(ws))
    assert (listed["idle_timeout_seconds"], home.json("status")["idle_timeout_seconds"]) == (
        90,
        900,
    )

    write(tmp_path, {"edit.diff": RENAME})
    report = home.json("apply", "job", "--lint", tmp_path / "edit.diff", status=1)
    assert report.keys() >= REPORT_KEYS
    assert report["introduced"][0].keys() >= {
        *(
            "path",
            "line",
            "column",
            "end_line",
            "end_column",
            "severity",
            "source",
            "code",
            "message",
        )
    }
    assert home.run("lint", "job", "--quick").returncode == 0
    assert (
        home.json("write", "job", "b", "--if-revision", "1", stdin=b"\0\xff\r\n")["revision"] == 2
    )
    assert home.json("mv", "job", "b", "c")["revision"] == 3
    assert home.run("cat", "job", "c").stdout == b"\0\xff\r\n"
    assert home.run("ls", "job", "shop").stdout.decode().split() == sorted(SHOP)
    assert home.json("rm", "job", "data")["files"][0]["change"] == "deleted"
    assert [f["path"] for f in home.json("diff", "job")["files"]] == ["c", "data", "shop/prices.py"]
    assert home.run("diff", "job", "--stat").stdout.endswith(b"3 files changed, +1 -2\n")

    write(ws, {"data": "2"})
    refused = home.json("promote", "job", status=3)
    assert [(c["path"], c["kind"]) for c in refused["conflicts"]] == [("data", "modify/delete")]
    assert (refused["promotion_id"], refused["error"]["code"]) == ("", "conflict")
    write(ws, {"data": "1"})
    assert home.json("promote", "job")["promotion_id"]

    assert home.run("close", "job").returncode == 0
    assert home.json("lint", "job", status=3)["error"]["code"] == "shadow_closed"
    assert home.json("restore")["shadows"][0]["name"] == "job"
    assert home.run("restore", "job").stdout.decode() == shadow
    assert len(home.json("close", "--all", "--workspace", ws, "--purge")["shadows"]) == 1
    assert home.json("gc", "--dry-run")["dry_run"]
    assert home.json("doctor", cwd=ws)["ok"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["nonsense"],
        ["lint"],
        ["close"],
        ["service"],
        ["open", "--idle-timeout", "soon"],
        ["rm", "x", "y", "--if-revision", "-1"],
        ["try", "no-such-file"],
        ["try", "--promote", "--quick"],
        ["status", "a", "b"],
    ],
)
def test_wrong_usage_exits_2_and_starts_nothing(home, arguments):
    done = home.run(*arguments)
    assert (done.returncode, done.stdout, done.stderr[:7]) == (2, b"", b"error: ")
    assert home.json(*arguments, status=2)["error"]["code"] == "usage"
    assert list(home.path.iterdir()) == []


def test_a_refusal_gives_the_cause_and_the_remedy(shared):
    done = shared.run("lint", "nope")
    assert (done.returncode, done.stdout) == (3, b"")
    cause, remedy = done.stderr.decode().splitlines()
    assert (cause, "shadowctl status" in remedy) == ("error: There is no shadow 'nope'.", True)


def on_terminal(home, *arguments, env=None):
    ours, theirs = pty.openpty()
    environment = home.env | {"TERM": "xterm"} | (env or {})
    with started([BIN / "shadowctl", *arguments], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        yield from _until_closed(ours)
    os.close(ours)


def _until_closed(descriptor):
    try:
        while chunk := os.read(descriptor, 65536):
            yield chunk
    except OSError:
        return


def test_colour_is_for_terminals_and_text_stays_text(shared, ws):
    shadow = shared.daemon.open(ws)
    shadow.write("\x1b]0;x\x07[red].py", b"nope  # \x1b[2J [bold]\n")
    for command in ("lint", "diff", "ls"):
        plain = b"".join(on_terminal(shared, command, shadow.id, env={"NO_COLOR": "1"}))
        assert b"\x1b" not in plain
        assert b"[red].py" in plain
    coloured = b"".join(on_terminal(shared, "lint", shadow.id))
    assert b"\x1b[1;31m" in coloured
    assert b"\\x1b[2J [bold]" in coloured
    assert b"\x1b" not in shared.run("lint", shadow.id).stdout


def test_a_slow_lint_shows_progress_on_a_terminal(home, ws):
    shadow = home.daemon.open(write(ws, SHOP))
    shadow.lint()
    shadow.apply(RENAME)
    ty, seen = home.linter("ty"), b""
    ty.suspend()
    for chunk in on_terminal(home, "lint", shadow.id):
        seen += chunk
        if b"Checking the change" in seen:
            ty.resume()
    assert b"1 new error" in seen
