import json
import re

import pytest
from playwright.sync_api import expect

from tests.stand_in import StandIn
from tests.support import BIN, contents, eventually, git, write
from tests.vscode.shop import CART, EDITS, PRICES, taxed

pytestmark = pytest.mark.vscode


def test_review_a_shadow_from_the_cli_promote_part_of_it_and_undo(editor):
    home, ws = editor.home, editor.workspace
    before = contents(ws)
    expect(editor.view).to_contain_text("No shadow is open")
    editor.shoot("empty")
    wanted = CART.replace("items[name] = price", "items[name.strip()] = price")
    for step in (("open", "--name", "tidy-cart"), ("write", "tidy-cart", "shop/cart.py")):
        text = wanted.replace("import total", "import totals")
        assert home.run(*step, stdin=text, cwd=ws).returncode == 0
    editor.shadow("rounded", taxed("0.25"), group="tax-rate")
    editor.shadow("as-fraction", taxed("1 / 5"), group="tax-rate")

    expect(editor.row("tidy-cart")).to_contain_text("new errors")
    expect(editor.row("1. as-fraction")).to_contain_text("clean")
    expect(editor.row("2. rounded")).to_contain_text("1 broken test")
    editor.checked("tidy-cart", 1)
    expect(editor.status).to_contain_text("3 shadows")
    editor.row("cart.py").click()
    expect(editor.lens("Reject")).to_have_count(2)
    editor.shows_after_a_line("has no member")
    editor.shoot("review")

    editor.lens("Reject").first.click()
    expect(editor.text).not_to_contain_text("totals")
    expect(editor.row("tidy-cart")).to_contain_text("clean")
    expect(editor.lens("Reject")).to_have_count(1)
    editor.lens("Accept").click()
    expect(editor.row("cart.py")).to_contain_text("1/1 accepted")
    editor.shoot("decided")
    assert contents(ws) == before

    editor.text.get_by_role("button", name="Promote").click()
    expect(editor.toast("Promoted 1 file")).to_be_visible()
    assert contents(ws) == before | {"shop/cart.py": wanted.encode()}
    expect(editor.row("tidy-cart")).to_contain_text("promoted")
    editor.shoot("promoted")
    editor.press("tidy-cart", "Undo")
    expect(editor.toast("Undid")).to_be_visible()
    assert contents(ws) == before

    expect(editor.row("tidy-cart")).not_to_contain_text("promoted")
    editor.press("tidy-cart", "Close")
    expect(editor.status).to_contain_text("2 shadows")
    expect(editor.text.locator(".tab")).to_have_count(0)


def test_a_notebook_is_shown_anew_and_a_part_of_a_shadow_is_promoted(editor):
    def notebook(number):
        cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
        cells = [cell | {"id": "one", "source": [f"x = {number}"]}]
        return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5})

    write(editor.workspace, {"n.ipynb": notebook(111)})
    shadow = editor.shadow("cells", taxed("1 / 5") | {"n.ipynb": notebook(222)})
    editor.checked("cells", 2)
    editor.row("n.ipynb").click()
    expect(editor.text).to_contain_text("222")
    shadow.write("n.ipynb", notebook(777))
    editor.checked("cells", 3)
    editor.press("n.ipynb", "Accept")
    editor.answer("Show It")
    expect(editor.text).to_contain_text("777")
    expect(editor.row("n.ipynb")).not_to_contain_text("changed since you looked")
    editor.press("n.ipynb", "Accept")
    expect(editor.row("n.ipynb")).to_contain_text("accepted")
    editor.press("cells", "Promote")
    editor.answer("Only the Accepted")
    expect(editor.row("cells")).to_contain_text("partly promoted")
    editor.on_disk(taxed("0.2") | {"n.ipynb": notebook(777)})


def test_conflicts_and_rivals(editor):
    ws = editor.workspace
    body = PRICES.replace(", 2)", ", {})")
    for name, digits in (("three", 3), ("four", 4)):
        editor.shadow(name, {"shop/prices.py": body.format(digits)}, group="digits")
    mine = {"shop/prices.py": body.format(1)}
    write(ws, mine)
    for name in ("three", "four"):
        expect(editor.row(name)).to_contain_text("1 conflict")
    expect(editor.row("digits")).to_contain_text("best first")
    editor.look_at("prices.py", ", 3")

    for button in ("Cancel", "Write Markers", "Overwrite", "Stash Mine"):
        editor.press("three", "Promote")
        expect(editor.dialog).to_contain_text("shop/prices.py (content)")
        editor.shoot("conflict")
        editor.answer(button)
        if button == "Write Markers":
            expect(editor.dialog).to_contain_text(re.compile(r"would be written: \d+ new error"))
            editor.answer("Promote Anyway")
            expect(editor.text).to_contain_text("<<<<<<<")
            expect(editor.page.locator(".statusbar")).to_contain_text("Ln 5, Col 1")
            editor.shoot("markers")
        elif button != "Cancel":
            editor.on_disk({"shop/prices.py": body.format(3)})
        if button != "Cancel":
            expect(editor.row("three")).to_contain_text("threepromoted · revision")
        if button in ("Write Markers", "Overwrite"):
            editor.press("three", "Undo")
            editor.on_disk(mine)
            expect(editor.text).not_to_contain_text("<<<<<<<")
            expect(editor.row("three")).not_to_contain_text("promoted")
            editor.checked("three", 1)
    eventually(lambda: git(ws, "stash", "list"))

    editor.checked("four", 1)
    editor.press("four", "Promote")
    editor.answer("Promote Unseen")
    expect(editor.dialog).to_contain_text("Its rival three")
    editor.shoot("rivals")
    editor.answer("Undo Rivals and Promote")
    editor.answer("Overwrite")
    editor.on_disk({"shop/prices.py": body.format(4)})


def test_a_reply_is_tried_on_unsaved_text_which_no_client_overwrites(editor):
    home, ws = editor.home, editor.workspace
    editor.type_into("prices.py", "FEE = 1\n")
    editor.page.evaluate("() => navigator.clipboard.writeText('Sorry, I cannot.')")
    editor.command("shadowd: Try Clipboard in a Shadow")
    expect(editor.toast("holds no edit")).to_be_visible()

    reply = "Here:\n```\n<<<<<<< SEARCH\nFEE = 1\n=======\nFEE = 2\n>>>>>>> REPLACE\n```\n"
    editor.page.evaluate("text => navigator.clipboard.writeText(text)", reply)
    editor.command("shadowd: Try Clipboard in a Shadow")
    editor.answer("Try It There")
    expect(editor.lens("Reject")).to_have_count(1)
    (shadow,) = (s for s in home.daemon.status().shadows if s.workspace == str(ws))

    for _ in ("before a restart", "after it"):
        conflicts = home.json("promote", shadow.id, status=3)["conflicts"]
        assert [(c["path"], c["kind"]) for c in conflicts] == [("shop/prices.py", "unsaved")]
        home.daemon.stop()
    expect(editor.status).to_contain_text("stopped")
    editor.shoot("stopped")
    editor.view.get_by_role("button", name="Start shadowd").click()
    editor.checked(shadow.id[:6], 1)
    editor.press(shadow.id[:6], "Promote")
    expect(editor.dialog).to_contain_text("unsaved changes")
    editor.shoot("unsaved")
    editor.answer("Save and Go On")
    editor.on_disk({"shop/prices.py": PRICES + "FEE = 2\n"})


def test_it_says_what_is_missing_then_starts_the_daemon_and_outlives_a_crash(launch, server):
    server[1].daemon.stop()
    editor = launch({"shadowd.path": "/nowhere/shadowctl"})
    expect(editor.view).to_contain_text("pipx install")
    editor.shoot("missing")
    editor.configure({"shadowd.path": str(BIN / "shadowctl")})
    expect(editor.status).to_contain_text("0 shadows")
    crashed = editor.home.process().pid
    editor.home.kill()
    eventually(lambda: editor.home.run("status").returncode == 0)
    assert editor.home.process().pid != crashed

    shadow = editor.home.daemon.open(editor.workspace, name="[x](command:y)", idle_timeout=3)
    shadow.apply((EDITS / "rename.patch").read_text())
    editor.row("Closed").click()
    editor.row("[x](command:y)").hover()
    editor.shoot("expired")
    with editor.home.daemon.events(editor.workspace, saves=False) as events:
        editor.press("[x](command:y)", "Restore")
        assert next(event for event in events if event.kind == "opened").detail == "restored"


def test_new_deleted_and_renamed_files_and_a_finding_in_an_untouched_one(editor):
    shadow = editor.shadow("reshape", {"notes & é.md": "new words\n"})
    shadow.apply((EDITS / "rename.patch").read_text())
    shadow.rm("pyproject.toml")
    shadow.mv("tests/test_cart.py", "tests/test_basket.py")
    editor.checked("reshape", 4)
    editor.row("cart.py:3").click()
    expect(editor.text).to_contain_text("import total")
    editor.shoot("untouched")
    for revision, name, shown, lens in (
        (5, "test_basket.py", "test_tax_is_added", "Reject the rename"),
        (6, "pyproject.toml", "requires-python", "Reject the deletion"),
        (7, "notes & é.md", "new words", "Reject the whole file"),
    ):
        editor.row(name).click()
        expect(editor.text).to_contain_text(shown)
        editor.shoot(name)
        editor.lens(lens).click()
        editor.checked("reshape", revision)
        expect(editor.view).not_to_contain_text(name)
    editor.press("reshape", "Promote")
    editor.answer("Promote Unseen")
    expect(editor.dialog).to_contain_text("1 new error")
    editor.answer("Cancel")
    assert [file.path for file in shadow.diff().files] == ["shop/prices.py"]


def test_a_model_is_asked_about_the_selection_and_its_rivals_appear(launch):
    editor = launch({"shadowd.models": ["good", "bad"]})
    editor.type_into("prices.py", "FEE = 1")
    editor.page.keyboard.press("Shift+Home")
    pair = "shop/prices.py\n```\n<<<<<<< SEARCH\nFEE = 1\n=======\nFEE = {}\n>>>>>>> REPLACE\n```"
    with StandIn() as model:
        model.say(good=[pair.format(2)], bad=[pair.format("two")])
        tables = (f'[models.{name}]\nbase_url = "{model.url}"\n' for name in ("bad", "good"))
        editor.home.configure("".join(tables))
        editor.command("shadowd: Ask a Model")
        expect(editor.page.locator(".quick-input-message")).to_contain_text("shop/prices.py:6-6")
        editor.page.keyboard.insert_text("Double it")
        editor.page.keyboard.press("Enter")
        editor.toast("-1 passed").get_by_role("button", name="Show What Was Sent").click()
    assert "Double it\n\nThis is about lines 6-6" in model.questions[0]
    expect(editor.page.locator(".part.panel")).to_contain_text("shop/prices.py")
    expect(editor.row(re.compile(r"1\. ask-\w+-1"))).to_be_visible()
    expect(editor.row(re.compile(r"2\. ask-\w+-2"))).to_contain_text("1 new error")
    editor.shoot("asked")
