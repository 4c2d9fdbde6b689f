"""Modified buffers, for every client."""

import pytest

from shadowd_client import Refused
from tests.support import contents, eventually, gone, refused, write

pytestmark = pytest.mark.neovim


def held(shadow):
    try:
        shadow.promote(dry_run=True)
    except Refused as refusal:
        return {conflict.path for conflict in refusal.conflicts if conflict.kind == "unsaved"}
    return set()


def test_a_modified_buffer_stops_every_client_also_after_a_restart(home, launch, ws):
    odd = "b |\udce9.txt"
    shadow = home.daemon.open(write(ws, {"a.txt": "a\n", odd: "b\n"}))
    shadow.write("a.txt", "agent\n")
    shadow.write(odd, "agent\n")
    nvim = launch(home, "a.txt").press("ityped").sees("typeda")
    eventually(lambda: held(shadow) == {"a.txt"})
    hide = "local b = vim.fn.bufadd(...) vim.fn.bufload(b) vim.fn.setbufline(b, 1, 'hidden')"
    nvim.call("nvim_exec_lua", hide, [odd])
    eventually(lambda: held(shadow) == {"a.txt", odd})

    for end in (home.kill, home.daemon.stop):
        end()
        assert {conflict.kind for conflict in refused(shadow.promote).conflicts} == {"unsaved"}

    nvim.press("<Esc>u").review(shadow).press("P").sees(r"Unsaved changes in b \|<e9>.txt")
    assert held(shadow) == {odd}
    nvim.process.kill()
    eventually(lambda: not held(shadow))


def test_a_stopped_daemon_stays_so_until_the_next_command(home, launch, ws):
    shadow = home.daemon.open(ws)
    nvim = launch(home).review(shadow).sees("Nothing to write")
    daemon = home.process()
    home.daemon.stop()
    nvim.sees("shadowd has stopped")
    assert gone(daemon) and home.json("status", status=4)["error"]["code"] == "no_daemon"
    nvim.press("C").sees("Nothing to write  ")


def test_unsaved_text_is_the_base_of_a_tried_register(nvim, daemon, ws):
    before = contents(write(ws, {"a.txt": b"caf\xe9\r\nold\r\n"}))
    nvim.press(":edit a.txt<CR>Gotyped<Esc>:set cpoptions+=+<CR>").sees("typed")
    nvim.call("nvim_call_function", "setreg", ["x", "not an edit"])
    nvim.press(":Shadow try x<CR>").sees("shadowd: ").press("<CR>")
    assert not daemon.status().shadows
    edit = "--- a/a.txt\n+++ b/a.txt\n@@ -3 +3 @@\n-typed\n+agent\n"
    nvim.call("nvim_call_function", "setreg", ["x", edit])
    nvim.press(":Shadow try x<CR>").sees(r"-typed\n\+agent").sees("1 conflict")
    (shadow,) = daemon.status().shadows
    assert daemon.shadow(shadow.id).read("a.txt", base=True) == b"caf\xe9\r\nold\r\ntyped\r\n"
    assert contents(ws) == before and nvim.eval("getbufvar('a.txt', '&modified')")
