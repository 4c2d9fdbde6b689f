"""What is promoted is what was seen, and each shadow and hunk is the one that was meant."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.support import ROOT, repository, write
from tests.vscode.shop import taxed

pytestmark = pytest.mark.vscode


def numbered(name, count):
    return "".join(f"{name}_{number} = {number}\n" for number in range(count))


def test_a_click_on_one_file_does_not_count_for_another(editor):
    shadow = editor.shadow("moving", {"big.py": numbered("A", 200), "small.py": "SMALL = 1\n"})
    editor.checked("moving", 2)
    editor.look_at("big.py", "A_1 = 1")
    editor.text.locator(".modified .view-line").first.hover()
    for _ in range(20):
        editor.page.mouse.wheel(0, 300)
    expect(editor.lens("Reject")).to_have_count(0)

    shadow.write("big.py", numbered("A", 200).replace("A_190 = 190", "A_190 = 'unseen'"))
    editor.shows_after_a_line("Changed since you opened it")
    expect(editor.page.locator(".statusbar")).to_contain_text("big.py has changed")
    editor.checked("moving", 3)
    editor.shoot("changed-under-you")
    editor.look_at("small.py", "SMALL")
    editor.press("moving", "Promote")
    expect(editor.dialog).to_contain_text(re.compile(r"since you looked.*A_190 = 'unseen'", re.S))
    editor.shoot("unseen")
    editor.answer("Cancel")

    shadow.write("second.py", "SECOND = 2\n")
    editor.reload()
    editor.checked("moving", 4)
    editor.look_at("big.py", "A_")
    editor.press("moving", "Promote")
    expect(editor.dialog).to_contain_text(re.compile(r"not looked at 1 file.*SECOND = 2", re.S))
    shadow.write("third.py", "THIRD = 3\n")
    shadow.write("small.py", "SMALL = 4\n")
    editor.answer("Promote Unseen")
    editor.answer("Show All 2")
    expect(editor.text).to_contain_text(re.compile("SMALL.=.4.*THIRD", re.S))
    editor.shoot("all-unseen")
    assert not (editor.workspace / "big.py").exists()
    editor.checked("moving", 6)
    editor.press("moving", "Promote")
    editor.on_disk({"third.py": "THIRD = 3\n"})


def test_only_the_hunk_that_was_meant_is_rejected_and_any_comes_back(editor):
    old = numbered("N", 24)
    write(editor.workspace, {"n.py": old})
    new = old.replace("N_0 = 0", "N_0 = 'top'").replace("N_22 = 22", "N_22 = 'bottom'")
    shadow = editor.shadow("hunks", {"n.py": new})
    editor.checked("hunks", 1)
    editor.look_at("n.py", "top")

    editor.go_to_line(13)
    editor.command("shadowd: Reject the Hunk at the Cursor")
    expect(editor.toast("Put the cursor on a changed line")).to_be_visible()
    editor.command("Notifications: Clear All Notifications")
    editor.lens("Reject").first.dblclick()
    editor.checked("hunks", 2)
    expect(editor.page.locator(".notification-toast")).to_have_text([re.compile("Rejected 1 hunk")])
    expect(editor.text).not_to_contain_text("top")
    expect(editor.lens("Reject")).to_have_count(1)
    editor.go_to_line(23)
    editor.command("shadowd: Reject the Hunk at the Cursor")
    expect(editor.row("hunks")).to_contain_text("no changes")

    editor.row("Rejected").click()
    editor.press("'top'", "Bring Back")
    editor.checked("hunks", 4)
    assert shadow.read("n.py").decode() == old.replace("N_0 = 0", "N_0 = 'top'")

    shadow.close()
    editor.row("Closed").click()
    editor.press("hunks", "Restore")
    expect(editor.status).to_contain_text("1 shadow")


def test_equal_names_in_two_folders_are_told_apart(launch, tmp_path):
    other = repository(shutil.copytree(ROOT / "examples/shop", tmp_path / "till"), {})
    editor = launch(others=[other])
    editor.shadow("fix-tax", taxed("1 / 5"))
    editor.checked("fix-tax", 1)
    editor.shadow("fix-tax", taxed("2 / 10"), other)
    names = editor.view.get_by_role("treeitem").locator(".label-name")
    expect(names).to_have_text(["shop", "fix-tax", "prices.py", "till", "fix-tax", "prices.py"])
    expect(editor.view.get_by_role("treeitem").filter(has_text="clean")).to_have_count(2)
    names.last.click()
    expect(editor.text.locator(".tab.active")).to_contain_text("prices.py (fix-tax in till)")
    editor.shoot("two-folders")

    editor.command("shadowd: Promote")
    picks = editor.page.locator(".quick-input-list .label-name")
    expect(picks).to_have_text(["fix-tax in till", "fix-tax in shop"])
    picks.first.click()
    expect(editor.toast("Promoted 1 file from fix-tax in till.")).to_be_visible()
