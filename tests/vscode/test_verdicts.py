"""A verdict is `check`'s, on what would be written; rivals; and agents at work."""

import re

import pytest
from playwright.sync_api import expect

from tests.run.support import free_port
from tests.support import contents, eventually, write
from tests.vscode.shop import PRICES, RENAMED, taxed

pytestmark = pytest.mark.vscode


def test_the_verdict_is_of_what_would_be_written(editor):
    editor.shadow("rename", RENAMED)
    expect(editor.row("rename")).to_contain_text(re.compile("clean.*revision 2"))
    editor.look_at("prices.py", "gross")
    editor.press("prices.py", "Accept")
    expect(editor.row("prices.py")).to_contain_text("accepted")
    editor.press("rename", "Promote")
    editor.answer("Only the Accepted")
    expect(editor.dialog).to_contain_text(re.compile(r"1 new error.*shop/cart.py:3", re.S))
    editor.answer("Cancel")

    write(editor.workspace, {"shop/till.py": "from shop.prices import total\n\nprint(total)\n"})
    before = contents(editor.workspace)
    expect(editor.row("rename")).to_contain_text("1 new error · ")
    editor.look_at("till.py:1", "print(total)")
    editor.look_at("cart.py", "Cart")
    editor.press("rename", "Promote")
    editor.answer("Promote All")
    expect(editor.dialog).to_contain_text("shop/till.py:1")
    editor.shoot("merged-verdict")
    editor.answer("Cancel")
    assert contents(editor.workspace) == before


def test_broken_tests_and_what_could_hide_faults_are_in_sight(editor):
    name = "raise-the-tax-rate-for-all-of-the-regions-b"
    more = {"a.rb": "1\n", "b.py": "import os  # noqa\n\nprint(undefined)\n"}
    editor.shadow(name, taxed("0.5") | more)
    editor.checked("ions-b", 3)
    verdict = editor.row("ions-b").locator(".label-description")
    expect(verdict).to_contain_text("1 new error, 1 broken test, 1 suppression, incomplete")
    side_bar = editor.view.bounding_box()
    assert verdict.bounding_box()["x"] < side_bar["x"] + side_bar["width"] - 80

    editor.row("test_tax_is_added").click()
    expect(editor.text.locator(".tab.active")).to_have_text("test_cart.py")
    expect(editor.page.locator(".statusbar")).to_contain_text("Ln 8,")
    editor.press("ions-b", "Promote")
    editor.answer("Promote Unseen")
    for text in ("could hide findings", "a.rb  unchecked", "test_tax_is_added"):
        expect(editor.dialog).to_contain_text(re.compile(text.replace("  ", r"\s+")))
    editor.shoot("not-clean")
    editor.answer("Cancel")


def test_slow_tests_show_progress_and_can_be_cancelled(editor):
    slow = {"tests/test_slow.py": "import time\n\n\ndef test_slow():\n    time.sleep(987)\n"}
    editor.shadow("slow", slow)

    def testing():
        return [p for p in editor.home.process().children(True) if p.name().startswith("pytest")]

    expect(editor.row("slow")).to_contain_text("testing")
    expect(editor.status).to_contain_text(re.compile("test", re.I))
    editor.shoot("testing")
    editor.press("slow", "Cancel the Tests")
    expect(editor.row("slow")).to_contain_text("tests cancelled")
    eventually(lambda: not testing())

    editor.look_at("test_slow.py", "987")
    editor.press("slow", "Promote")
    editor.toast("Checking slow").get_by_role("button", name="Cancel").click()
    expect(editor.dialog).to_contain_text("What would be written: tests cancelled")
    editor.answer("Cancel")

    linter = "[linters.slow]\nfiles = ['*.py']\ncommand = ['sleep', '987']\ntimeout = '9m'\n"
    write(editor.workspace, {".shadowd.toml": linter})
    editor.home.daemon.shadow("slow").close()
    editor.shadow("early", {"faulty.py": "import os\n\nos.nope\n"})
    expect(editor.row("early")).to_contain_text("1 new error, checking")
    expect(editor.row("faulty.py:3")).to_be_visible()


def test_two_rivals_are_diffed_and_a_switch_counts_its_own_files(editor):
    wide = editor.shadow("wide", taxed("1 / 5") | {"a.py": "", "b.py": ""}, group="tax")
    editor.shadow("narrow", taxed("2 / 10"), group="tax")
    expect(editor.row("1. ")).to_be_visible()
    ranking = editor.home.daemon.compare("tax", check=True).ranking
    for rank, candidate in enumerate(ranking, 1):
        expect(editor.row(f"{rank}. {candidate.name}")).to_be_visible()

    editor.press("wide", "Diff with a Rival")
    expect(editor.text).to_contain_text(re.compile("1./.5.*2./.10", re.S))
    editor.shoot("rivals-diff")
    wide.promote()
    expect(editor.row("wide")).to_contain_text("promoted")
    editor.checked("narrow", 1)
    editor.press("narrow", "Promote")
    editor.answer("Promote Unseen")
    editor.answer("Undo Rivals and Promote")
    expect(editor.toast("Promoted 1 file from narrow, and undid its rival.")).to_be_visible()


def test_an_agent_is_started_and_followed_and_its_port_opens(editor):
    port = free_port()
    script = "echo 'STEP = 1' >step.py; until [ -e go ]; do sleep .1; done; rm go\n"
    script += f"echo 'STEP = 2' >step.py; exec python -m http.server {port}\n"
    write(editor.workspace, {"agent.sh": script})
    editor.command("shadowd: Start an Agent in a Shadow")
    editor.page.locator(".quick-input-box input").fill(
        f"--name bot --publish {port} -- sh agent.sh"
    )
    editor.page.keyboard.press("Enter")

    expect(editor.row("bot")).to_contain_text("running")
    editor.checked("bot", 1)
    editor.look_at("step.py", "STEP = 1")
    editor.home.daemon.shadow("bot").write("go", "")
    expect(editor.text).to_contain_text("STEP = 2")
    expect(editor.row("step.py")).to_contain_text("changed since you looked")
    expect(editor.row("bot")).to_contain_text(re.compile("^botclean · running"))
    editor.shoot("agent")
    with editor.page.context.expect_page() as opened:
        editor.row(f"Port {port}").click()
    expect(opened.value.locator("body")).to_contain_text("step.py")
    opened.value.close()

    editor.page.locator(".terminal-wrapper.active").click()
    editor.page.keyboard.press("Control+C")
    expect(editor.row("bot")).not_to_contain_text("running")


def test_a_checkpoint_is_listed_shown_and_taken_back(editor):
    about = editor.workspace, "claude", "session"
    editor.home.daemon.hook(*about, "prompt", prompt="Raise the tax")
    write(editor.workspace, taxed("0.5"))
    editor.home.daemon.hook(*about, "tool")

    editor.row("Checkpoints").click()
    editor.look_at("claude: Raise the tax", "+TAX = 0.5")
    editor.shoot("checkpoint")
    editor.press("claude: Raise the tax", "Take Back")
    editor.on_disk({"shop/prices.py": PRICES})
