"""The list, the diff, and what counts as seen."""

import subprocess

import pytest

from tests.neovim.editor import DONE, PROMOTE
from tests.support import SHADOWCTL, Executable, change, contents, eventually, started, write

pytestmark = pytest.mark.neovim

LINES = "".join(f"line {n}.\n" for n in range(100))
TWO_HUNKS = LINES.replace("line 10.", "first").replace("line 30.", "second")


def opened(daemon, folder, before, after, **options):
    shadow = daemon.open(write(folder, before), **options)
    change(shadow, after)
    return shadow


def test_a_key_takes_only_the_hunk_under_the_cursor_and_any_rejection_goes_back(nvim, daemon, ws):
    shadow = opened(daemon, ws, {"a.txt": LINES}, {"a.txt": TWO_HUNKS})
    nvim.review(shadow).at("a.txt").press("r").sees("no hunk under the cursor")
    nvim.at("+first").press("rr").sees(r"# \+first")
    nvim.press("r").sees("This hunk is rejected")
    assert shadow.read("a.txt").decode() == LINES.replace("line 30.", "second")
    nvim.at("+second").press("r").sees(r"# \+second")
    nvim.at("+first").press("ua").sees("@@ accepted").sees(r"\n\+first")
    assert shadow.read("a.txt").decode() == LINES.replace("line 10.", "first")
    assert [hunk.state for hunk in shadow.review().hunks] == ["accepted"]

    shadow.write("a.txt", TWO_HUNKS)
    nvim.sees(r"Changed \(R reads\) .*changed: a.txt").sees("1 unread")


def test_what_changed_after_it_was_read_is_shown_and_asked_about(nvim, daemon, ws):
    shadow = opened(daemon, ws, {}, {"a.txt": "read\n", "b.txt": "same\n"})
    nvim.review(shadow).loses("unread")
    change(shadow, {"a.txt": "rewritten\n", "c.txt": "added\n"})
    nvim.sees("Changed .*changed: a.txt, c.txt").at("+rewritten").press("a").sees(
        "only just come in"
    )
    nvim.at("+same").press("a").sees("@@ accepted").press("P").sees("1 of 3 hunks").press("a")
    nvim.sees("not seen all of 2 hunks: a.txt, c.txt").sees(r"\+rewritten").press("y")
    nvim.sees(PROMOTE)

    shadow.write("c.txt", "slipped in\n")
    nvim.press("y").sees("changed meanwhile")
    assert contents(ws) == {}
    nvim.press("R").loses("unread").press("P").sees("1 of 3").press("a").sees(PROMOTE).press("y")
    nvim.sees("Promoted .*: 3 files")
    assert contents(ws)["c.txt"] == b"slipped in\n"


def test_a_hunk_that_was_jumped_over_is_unread_and_a_change_shows_anywhere(nvim, daemon, ws):
    shadow = opened(daemon, ws, {}, {"long.txt": LINES})
    nvim.review(shadow).press("G").sees("line 99").press("P").sees("not seen all of 1 hunk")
    nvim.sees("line 25").press("n").loses("not seen").press("R").sees("line 45")
    nvim.press("R").sees("line 65").loses("unread")
    shadow.write("long.txt", LINES.replace("line 0.", "hidden"))
    nvim.sees("Changed .*changed: long.txt")
    assert "hidden" not in nvim.screen
    assert "line 65" in nvim.screen


def test_a_line_too_long_for_the_window_is_not_seen_and_reading_goes_on(nvim, daemon, ws):
    shadow = opened(daemon, ws, {}, {"a.txt": "x" * 9000 + "hidden\n", "b.txt": "after\n"})
    nvim.review(shadow).sees("2 unread").press("R").sees("x{200}")
    nvim.press("R").sees(r"\+after").sees("1 unread").press("P").sees("1 hunk: a.txt")


def test_a_hunk_that_another_client_accepts_meanwhile_is_not_written(nvim, daemon, ws):
    shadow = opened(daemon, ws, {}, {"a.txt": "a\n", "b.txt": "b\n"})
    shadow.review(accept=["a.txt"])
    nvim.review(shadow).press("P").sees("1 of 2").press("o").sees(PROMOTE)
    shadow.review(accept=["b.txt"])
    nvim.press("y").sees("changed meanwhile")
    assert contents(ws) == {}


def test_the_diff_follows_a_running_command(nvim, shared, ws):
    shadow = shared.daemon.open(ws)
    nvim.review(shadow)
    script = "echo live > made.txt; cat"
    command = [*SHADOWCTL, "run", shadow.id, "--live", "--", "sh", "-c", script]
    with started(command, env=shared.env, stdin=subprocess.PIPE):
        nvim.sees(r"\+live").sees("Changed .*Running  1 unread  changed: made.txt")
    nvim.loses("Running").press("P").sees("not seen all of 1 hunk: made.txt")


def test_namesakes_closed_shadows_and_checkpoints_in_the_list(nvim, daemon, ws, tmp_path):
    other = opened(daemon, tmp_path / "other", {"x": ""}, {"a.txt": "theirs\n"}, name="fix")
    own = opened(daemon, ws, {}, {"a.txt": "ours\n"}, name="fix")
    nvim.press(":Shadow<CR>").sees(rf"fix \({own.id[:6]}\).*/ws\n.*fix \({other.id[:6]}\).*/other")
    nvim.at(other.id[:6]).press("X").sees(rf"Closed  +fix \({other.id[:6]}")
    nvim.at(other.id[:6]).press("<CR>").sees(r"\+theirs").press("-")
    assert other.info().state == "open"

    daemon.hook(ws, "claude", "session", "prompt", prompt="Add notes")
    write(ws, {"notes.txt": "by the agent\n"})
    daemon.hook(ws, "claude", "session", "tool")
    nvim.sees("Stands .*Add notes.*by claude").at("Add notes").press("<CR>").sees(r"\+by the agent")
    nvim.press("U").sees(r"\[y\] undo").press("y").sees("Undid")
    assert contents(ws) == {}


def test_a_shadow_on_screen_does_not_expire(nvim, daemon, ws):
    nvim.press(":Shadow<CR>").sees("None.")
    shadow = opened(daemon, ws, {}, {"a.txt": "a\n"}, idle_timeout=14)
    with daemon.events(ws, saves=False) as events:
        nvim.review(shadow)
        warned = next(event for event in events if event.kind == "expiring").time
    eventually(lambda: shadow.info().active_at > warned)


def test_names_and_content_stay_text(nvim, daemon, ws):
    name = "-a b|let g:ran=1|%{execute('let g:ran=1')}\n#\udce9\\udce9😀💩.txt"
    files = {
        name: "x\n vim: set shiftwidth=13 :\n",
        "crlf.txt": b"\xef\xbb\xbfone\r\ntwo\r\n",
        "ends.txt": b"same\r\n",
        "latin.txt": b"caf\xe9\n",
        "picture.png": b"\x89PNG\0\1",
        "run.txt": Executable(b""),
    }
    shadow = opened(daemon, ws, {"ends.txt": "same\n"}, {})
    nvim.review(shadow)
    change(shadow, files)
    nvim.sees(r"Changed .*changed: -a b\|let g:ran=1\|%\{execute.*\\x0a#<e9>\\udce9😀💩").sees(
        "revision 6"
    )
    for shown in ("+<feff>one\n+two\n", "-same\n+same^M\n", "+caf<e9>\n"):
        assert shown in nvim.screen
    nvim.press("R").sees("  1 unread").press(":edit<CR>:doautocmd BufEnter<CR>G")
    nvim.sees("A binary file").sees("mode 100755").loses("unread")
    assert nvim.eval("&shiftwidth") == 8
    nvim.at("+caf").press("<CR>").sees("café").press("<C-o>").sees(r"\+caf")
    nvim.at("shiftwidth").press("<CR>").sees("in the shadow").press(":doautocmd BufEnter<CR>")
    assert nvim.eval("&shiftwidth") == 8
    nvim.press("<C-o>P").sees(PROMOTE).press("y").sees(DONE)
    assert contents(ws).keys() == files.keys()
    assert not nvim.eval("exists('g:ran')")
