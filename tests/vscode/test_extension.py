import json
import re

import pytest
from playwright.sync_api import expect

from tests.support import BIN, ROOT, contents, eventually, git, write

pytestmark = pytest.mark.vscode

EDITS = ROOT / "examples/edits"
CART = (ROOT / "examples/shop/shop/cart.py").read_text()
PRICES = (ROOT / "examples/shop/shop/prices.py").read_text()


def shadow_with(editor, name, files, **options):
    shadow = editor.home.daemon.open(editor.workspace, name=name, **options)
    for path, text in files.items():
        shadow.write(path, text)
    return shadow


def taxed(rate):
    return {"shop/prices.py": PRICES.replace("0.2", rate)}


def on_disk(editor, files):
    eventually(lambda: all((editor.workspace / p).read_text() == t for p, t in files.items()))


def test_review_a_shadow_from_the_cli_promote_part_of_it_and_undo(editor):
    home, ws = editor.home, editor.workspace
    before = contents(ws)
    expect(editor.view).to_contain_text("No shadow is open")
    editor.shoot("empty")
    wanted = CART.replace("items[name] = price", "items[name.strip()] = price")
    for step in (("open", "--name", "tidy-cart"), ("write", "tidy-cart", "shop/cart.py")):
        text = wanted.replace("import total", "import totals")
        assert home.run(*step, stdin=text, cwd=ws).returncode == 0
    shadow_with(editor, "as-fraction", taxed("1 / 5"), group="tax-rate")
    shadow_with(editor, "from-config", taxed("rate()  # noqa"), group="tax-rate")

    expect(editor.row("tidy-cart")).to_contain_text("new errors")
    expect(editor.row("as-fraction")).to_contain_text("clean")
    expect(editor.row("from-config")).to_contain_text("1 suppression")
    expect(editor.row("tax-rate")).to_contain_text("rivals")
    expect(editor.status).to_contain_text("3 shadows")
    editor.row("cart.py").click()
    expect(editor.lens("Reject")).to_have_count(2)
    notes = "[...document.querySelectorAll('.view-line span')]"
    notes += ".some(span => getComputedStyle(span, '::after').content.includes('has no member'))"
    editor.page.wait_for_function(f"() => {notes}")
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


def test_only_the_revision_that_was_shown_is_promoted(editor):
    shadow = shadow_with(editor, "moving", taxed("0.25"))
    editor.checked("moving", 1)
    editor.row("prices.py").click()
    expect(editor.text).to_contain_text("0.25")
    shadow.write("shop/prices.py", taxed("0.99")["shop/prices.py"])
    expect(editor.lens("show revision 2")).to_be_visible()
    expect(editor.text).to_contain_text("0.25")
    editor.checked("moving", 2)
    editor.press("prices.py", "Accept")
    editor.answer("Cancel")
    editor.reload()
    expect(editor.lens("show revision 2")).to_be_visible()
    editor.checked("moving", 2)
    editor.press("moving", "Promote")
    expect(editor.dialog).to_contain_text("has changed since you looked")
    editor.shoot("stale")
    on_disk(editor, taxed("0.2"))
    editor.answer("Show the New Revision")
    expect(editor.text).to_contain_text("0.99")
    editor.press("moving", "Promote")
    on_disk(editor, taxed("0.99"))


def test_a_notebook_is_shown_anew_and_a_part_of_a_shadow_is_promoted(editor):
    def notebook(number):
        cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
        cells = [cell | {"id": "one", "source": [f"x = {number}"]}]
        return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5})

    write(editor.workspace, {"n.ipynb": notebook(111)})
    shadow = shadow_with(editor, "cells", taxed("0.3") | {"n.ipynb": notebook(222)})
    editor.checked("cells", 2)
    editor.row("n.ipynb").click()
    expect(editor.text).to_contain_text("222")
    shadow.write("n.ipynb", notebook(777))
    editor.checked("cells", 3)
    editor.press("cells", "Promote")
    editor.answer("Show the New Revision")
    expect(editor.text).to_contain_text("777")
    editor.press("n.ipynb", "Accept")
    expect(editor.row("n.ipynb")).to_contain_text("accepted")
    editor.press("cells", "Promote")
    editor.answer("Only the Accepted")
    expect(editor.row("cells")).to_contain_text("partly promoted")
    on_disk(editor, taxed("0.2") | {"n.ipynb": notebook(777)})


def test_conflicts_and_rivals(editor):
    ws = editor.workspace
    body = PRICES.replace(", 2)", ", {})")
    for name, digits in (("first", 3), ("second", 4)):
        shadow_with(editor, name, {"shop/prices.py": body.format(digits)}, group="digits")
    mine = {"shop/prices.py": body.format(1)}
    write(ws, mine)
    for name in ("first", "second"):
        editor.checked(name, 1)

    for button in ("Cancel", "Write Markers", "Overwrite", "Stash Mine"):
        editor.press("first", "Promote")
        expect(editor.dialog).to_contain_text("shop/prices.py (content)")
        editor.shoot("conflict")
        editor.answer(button)
        if button == "Write Markers":
            expect(editor.text).to_contain_text("<<<<<<<")
            expect(editor.page.locator(".statusbar")).to_contain_text("Ln 5, Col 1")
            editor.shoot("markers")
        elif button != "Cancel":
            on_disk(editor, {"shop/prices.py": body.format(3)})
        if button != "Cancel":
            expect(editor.row("first")).to_contain_text("promoted")
        if button in ("Write Markers", "Overwrite"):
            editor.press("first", "Undo")
            on_disk(editor, mine)
            expect(editor.text).not_to_contain_text(re.compile("<<<<<<<|, 3"))
            expect(editor.row("first")).not_to_contain_text("promoted")
    eventually(lambda: git(ws, "stash", "list"))

    editor.press("second", "Promote")
    expect(editor.dialog).to_contain_text("Its rival first")
    editor.shoot("rivals")
    editor.answer("Undo Rivals and Promote")
    editor.answer("Overwrite")
    on_disk(editor, {"shop/prices.py": body.format(4)})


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
    on_disk(editor, {"shop/prices.py": PRICES + "FEE = 2\n"})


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
    editor.row("Expired").click()
    editor.row("[x](command:y)").hover()
    editor.shoot("expired")
    with editor.home.daemon.events(editor.workspace, saves=False) as events:
        editor.press("[x](command:y)", "Restore")
        assert next(event for event in events if event.kind == "opened").detail == "restored"


def test_new_deleted_and_renamed_files_and_a_finding_in_an_untouched_one(editor):
    shadow = shadow_with(editor, "reshape", {"notes & é.md": "new words\n"})
    shadow.apply((EDITS / "rename.patch").read_text())
    shadow.rm("pyproject.toml")
    shadow.mv("tests/test_cart.py", "tests/test_basket.py")
    expect(editor.row("reshape")).to_contain_text(re.compile("new error.*revision 4"))
    editor.row("shop/cart.py:3").click()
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
    expect(editor.dialog).to_contain_text("1 new error")
    editor.answer("Cancel")
    assert [file.path for file in shadow.diff().files] == ["shop/prices.py"]
