"""Promoted work that the user or the shadow has taken back."""

import pytest

from tests.support import change, contents, git, refused, repository, write

TEXT = "".join(f"line {n}\n" for n in range(30))
TOP, BOTTOM = TEXT.replace("line 0", "top"), TEXT.replace("line 29", "bottom")
BOTH = TOP.replace("line 29", "bottom")


@pytest.fixture
def promoted(daemon, ws):
    shadow = daemon.open(repository(ws, {"a": TEXT, "gone": "1"}))
    change(shadow, {"a": TOP, "new": "2", "gone": None})
    shadow.promote()
    return shadow


@pytest.mark.parametrize("sync", [False, True])
@pytest.mark.parametrize(
    "commands", [["reset --hard"], ["reset --hard", "clean -f"], ["stash -u"], ["restore a"]]
)
def test_work_that_git_took_off_the_disk_is_promoted_again(promoted, ws, commands, sync):
    after = contents(ws)
    for command in commands:
        git(ws, *command.split())
    assert promoted.info().unpromoted_files
    if sync:
        promoted.sync()
    again = promoted.promote()
    assert (contents(ws), len(again.warnings)) == (after, 0 if sync else 1)


def test_only_the_last_promotion_is_gone_and_the_user_has_saved_since(promoted, ws):
    git(ws, "commit", "-am", "first")
    promoted.write("a", BOTH)
    promoted.promote()
    git(ws, "reset", "--hard")
    write(ws, {"a": TOP.replace("line 15", "mine")})
    promoted.promote()
    assert (ws / "a").read_text() == BOTH.replace("line 15", "mine")


def test_the_users_change_to_promoted_lines_stays_and_is_named(promoted, ws):
    revision, mine = promoted.revision, TEXT.replace("line 0", "mine")
    write(ws, {"a": mine})
    (warning,) = promoted.promote().warnings
    assert "promoted to a has been changed" in warning and (ws / "a").read_text() == mine
    assert f"Revision {revision} has it" in promoted.sync().warnings[0]
    assert "replaces changes to a" in promoted.rewind(revision).warnings[0]
    assert promoted.read("a") == TOP.encode()


def test_rewind_reaches_past_a_sync(promoted, ws):
    revision, after = promoted.revision, contents(ws)
    promoted.sync()
    git(ws, "reset", "--hard")
    write(ws, {"a": BOTTOM})
    promoted.sync()
    promoted.rewind(revision)
    promoted.promote()
    assert contents(ws) == after | {"a": BOTH.encode()}


@pytest.mark.parametrize(
    ("edits", "lines"),
    [
        ({"a": BOTTOM}, [b"-top\n", b"+line 0\n", b"+bottom\n"]),
        ({"new": None}, [b"deleted file", b"-2\n"]),
        ({"gone": "1"}, [b"new file", b"+1\n"]),
    ],
)
def test_diff_shows_the_promoted_work_that_a_promotion_would_remove(promoted, edits, lines):
    change(promoted, edits)
    diff = promoted.diff()
    assert [line for line in lines if line not in diff.patch] == []
    assert {f.path for f in promoted.promote(dry_run=True).files} <= {f.path for f in diff.files}


def test_that_removal_is_reviewed_like_any_hunk(promoted, ws):
    after = contents(ws)
    promoted.rewind(0)
    assert (promoted.info().changed_files, promoted.read("a", base=True)) == (3, TOP.encode())
    assert promoted.promote(accepted_only=True).files == []
    promoted.review(reject=["a"], accept=["new"])
    promoted.promote(accepted_only=True)
    assert contents(ws) == {"a": after["a"]}


@pytest.mark.parametrize(
    "commands",
    [
        ["add -A", "mv new moved"],
        ["add -A", "commit -m in", "rm new", "commit -m out"],
        ["add -A", "commit -m in", "revert --no-edit HEAD"],
        ["add -A", "commit -m in", "sparse-checkout set --no-cone /a"],
    ],
)
def test_work_that_the_user_moved_or_committed_is_not_written_again(promoted, ws, commands):
    for command in commands:
        git(ws, *command.split())
    promoted.write("more", "3")
    assert [file.path for file in promoted.promote().files] == ["more"]


def test_a_reset_after_a_sync_is_seen_too(promoted, ws):
    after = contents(ws)
    promoted.sync()
    git(ws, "reset", "--hard")
    assert [file.path for file in promoted.diff().files] == ["a", "gone"]
    promoted.sync()
    promoted.promote()
    assert contents(ws) == after


def test_a_reset_and_then_an_edit_beside_the_work_is_a_conflict(promoted, ws):
    write(ws, {"a": TEXT.replace("line 1\n", "mine\n")})
    assert [conflict.path for conflict in refused(promoted.promote).conflicts] == ["a"]


def test_only_what_is_taken_back_leaves_the_base(promoted):
    promoted.write("a", BOTH.replace("top", "top\nmore"))
    promoted.promote()
    promoted.write("a", BOTH.replace("bottom", "BOTTOM"))
    patch = promoted.diff().patch
    assert b" top\n-more\n" in patch and b"-line 29\n+BOTTOM\n" in patch


def test_work_that_only_goes_on_is_still_shown_against_the_base(promoted):
    promoted.write("a", BOTH.replace("top", "top\nmore"))
    assert b"-line 0\n+top\n+more\n" in promoted.diff().patch


@pytest.mark.parametrize("edited", ["line 0", "line 29"])
def test_undoing_a_switch_of_rivals_leaves_all_of_the_first_or_none(daemon, ws, edited):
    write(ws, {"a": TEXT, "b": "0"})
    one, two, three = (daemon.open(ws, group="task") for _ in range(3))
    change(one, {"a": TOP.replace("line 15", "one"), "b": "1"})
    change(two, {"a": BOTTOM})
    change(three, {"c": "3"})
    first = one.promote()
    mine = {"line 0": "top", "line 29": "line 29"}[edited]
    before = contents(write(ws, {"a": (ws / "a").read_text().replace(mine, "mine")}))
    daemon.undo(two.promote(undo_rivals=True, on_conflict="overwrite").id)
    standing = [p.id for p in daemon.history(ws) if not p.undone_at]
    if edited == "line 29":
        assert (standing, contents(ws)["a"]) == ([], TEXT.replace(edited, "mine").encode())
        return
    assert (standing, contents(ws)) == ([first.id], before)
    assert refused(two.promote).code == "rival_promoted"
    two.promote(undo_rivals=True, on_conflict="overwrite")
    three.promote(undo_rivals=True, on_conflict="overwrite")
    assert contents(ws) == {"a": TEXT.encode(), "b": b"0", "c": b"3"}


def test_undoing_an_undo_makes_the_promotion_stand_again(daemon, promoted, ws):
    (promotion,) = daemon.history(ws)
    before = contents(write(ws, {"a": TEXT.replace("line 0", "mine")}))
    daemon.undo(daemon.undo(promotion.id, on_conflict="overwrite").backup_id)
    assert [p.id for p in daemon.history(ws) if not p.undone_at] == [promotion.id]
    assert (contents(ws), promoted.promote().files) == (before, [])
