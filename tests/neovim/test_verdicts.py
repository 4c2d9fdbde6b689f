"""The verdict is that of what would be written."""

import os

import psutil
import pytest

from tests.neovim.editor import DONE, PROMOTE
from tests.support import ROOT, change, contents, eventually, write

pytestmark = pytest.mark.neovim


def with_edits(daemon, shop, *names, **options):
    shadow = daemon.open(shop, **options)
    for name in names:
        shadow.apply((ROOT / "examples/edits" / name).read_text())
    return shadow


def colour(nvim):
    return nvim.eval("matchstr(b:shadowd_bar, 'Shadowd\\zs\\w*')")


def test_a_save_in_the_workspace_changes_the_verdict(nvim, daemon, shop):
    shadow = with_edits(daemon, shop, "rename.patch", "fix.diff")
    nvim.review(shadow).press("G").sees("Clean")
    assert colour(nvim) == "Good"
    nvim.press("P").sees(PROMOTE + "  ")
    before = contents(write(shop, {"shop/new.py": "from shop.prices import total\n\ntotal([])\n"}))
    nvim.press("y").sees("The verdict has changed: 1 new error").sees(r"\n1 new error")
    assert (contents(shop), colour(nvim)) == (before, "Bad")
    nvim.press("C").sees(r"shop/new.py\|1 col 25").press(":cfirst<CR>")
    assert nvim.cursor()[0].endswith("shop/new.py") and nvim.eval("&modifiable")

    # To agree to one error is not to agree to another.
    nvim.press(f":Shadow promote {shadow.id}<CR>").sees("new error  shop/new.py")
    (shop / "shop/new.py").rename(shop / "shop/other.py")
    before = contents(shop)
    nvim.press("y").sees("The verdict has changed: 1 new error")
    assert contents(shop) == before


def test_only_the_accepted_hunks_are_judged_written_and_undone(nvim, daemon, shop):
    before = contents(shop)
    shadow = with_edits(daemon, shop, "rename.patch", "fix.diff")
    nvim.press(":edit shop/prices.py<CR>").review(shadow).press("G").at("+def").press("a")
    nvim.sees("@@ accepted").press("P").sees("only the accepted").press("o")
    nvim.sees(PROMOTE + " anyway").sees("new error  shop/cart.py:3").press("y").sees(DONE)
    assert contents(shop) == before | {"shop/prices.py": shadow.read("shop/prices.py")}
    assert "total_with_tax" in nvim.eval("getbufline('shop/prices.py', 4)[0]")
    nvim.press("U").sees("Only linted").press("y").sees("Undid")
    assert contents(shop) == before


def test_findings_and_broken_tests_open_at_their_place(nvim, daemon, shop):
    shadow = with_edits(daemon, shop, "rounding.diff")
    cart = (shop / "shop/cart.py").read_text()
    shadow.write("shop/cart.py", cart + '\n\ndef odd():\n    return "é😀", nowhere\n')
    write(shop, {"shop/cart.py": "# The user's, which\n# shifts all lines.\n" + cart})
    nvim.press(f":Shadow check {shadow.id}<CR>").sees(": 1 broken test, 1 new error")
    assert nvim.quickfix()[1].endswith(("(ruff, ty)", "(ty, ruff)"))
    nvim.press(":cfirst<CR>")
    assert nvim.cursor()[1] == "assert cart.to_pay() == 9.0"
    nvim.press(":cnext<CR>").sees("def odd")
    assert nvim.cursor() == (f"shadowd://{shadow.id}/shop/cart.py", "nowhere")


def test_what_could_hide_a_finding_is_in_the_question(nvim, daemon, shop):
    shadow = daemon.open(shop)
    shadow.write("shop/quiet.py", "import os  # noqa\n")
    nvim.review(shadow).sees("Clean, 1 suppression")
    assert colour(nvim) == "Doubtful"
    shadow.write("tool.rb", "puts 1\n")
    nvim.press("P").sees("not seen").press("y").sees(PROMOTE + " anyway")
    nvim.sees("Incomplete, 1 suppression, 1 unchecked file")
    nvim.sees("suppression  shop/quiet.py:1").sees("unchecked file  tool.rb")


def test_a_conflict_is_judged_as_it_would_be_settled(nvim, daemon, ws):
    shadow = daemon.open(write(ws, {"a.txt": "top\nbase\n"}))
    shadow.write("a.txt", "top\nagent\n")
    write(ws, {"a.txt": "top\nmine\n"})
    nvim.review(shadow).sees("1 conflict").press("P").sees("write markers").press("o")
    nvim.sees("overwritten file  a.txt").press("n").loses(PROMOTE)
    nvim.press("P").sees("write markers").press("m").sees("conflict  a.txt:2  markers are written")
    nvim.press("y").sees(DONE).sees("<<<<<<<")
    assert nvim.cursor()[1].startswith("<<<<<<<")


def test_a_file_is_read_only_when_its_item_is_jumped_to(nvim, daemon, ws):
    shadow = daemon.open(ws)
    change(shadow, {f"{name}.txt": f"text of {name}\n" for name in "abc"})
    nvim.press(f":Shadow check {shadow.id}<CR>").sees("3 unchecked files")
    nvim.press(":cc 2<CR>").sees("text of b")
    assert nvim.eval("map(getqflist()[:2], 'getbufoneline(v:val.bufnr, 1)')") == [
        "",
        "text of b",
        "",
    ]
    nvim.press(":cnext<CR>").sees("text of c").press(":Shadow diff<CR>").sees(r"\+text of a")


def test_a_promoted_rival_is_undone_in_the_same_step(nvim, daemon, ws):
    first, second = (daemon.open(ws, group="rivals") for _ in range(2))
    change(first, {"first.txt": "1\n"})
    change(second, {"second.txt": "2\n"})
    first.promote()
    nvim.review(second).sees("No verdict: rival promoted").press("P").sees("same step").press("y")
    nvim.sees(PROMOTE).press("y").sees(r"Promoted \w+, and undid its rival").sees(r"\nPromoted  ")
    assert contents(ws) == {"second.txt": b"2\n"}


def test_a_check_leaves_the_editor_free_and_can_be_cancelled(nvim, shared, shop):
    shadow = shared.daemon.open(shop)
    command = ["sleep", f"987.{os.getpid()}"]
    test = f"import os\n\n\ndef test_slow():\n    os.execvp('sleep', {command})\n"
    change(shadow, {"tests/test_slow.py": test, "faulty.py": "import os\n\nos.nope\n"})

    def sleeping():
        return any(each.info["cmdline"] == command for each in psutil.process_iter(["cmdline"]))

    nvim.review(shadow).sees(r"Checking\.\.\. 1 new error")
    eventually(sleeping)
    nvim.press(":echo 6 * 7<CR>").sees("\n42").press(":Shadow cancel<CR>").sees("Check cancelled")
    eventually(lambda: not sleeping())


def test_without_a_sandbox_it_says_that_it_only_linted(unable, launch, shop):
    shadow = with_edits(unable.daemon, shop, "rounding.diff")
    nvim = launch(unable).review(shadow).sees("Only linted: No new findings")
    assert colour(nvim) == "Doubtful"
    nvim.press("P").sees("No test was run").press("y").sees(DONE)


def test_a_runner_that_fails_is_named(nvim, daemon, shop):
    shadow = daemon.open(shop)
    shadow.write("conftest.py", "import os\n\nos.abort()\n")
    nvim.review(shadow).press("P").sees(PROMOTE + " anyway").sees("failed tool  pytest: crashed")
