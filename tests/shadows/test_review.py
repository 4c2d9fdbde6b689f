import pytest

from tests.support import Executable, change, contents, refused, write

TEXT = "".join(f"line {n}\n" for n in range(30))
TOP, BOTTOM = TEXT.replace("line 0", "top"), TEXT.replace("line 29", "bottom")
BOTH = TOP.replace("line 29", "bottom")


@pytest.fixture
def shadow(daemon, ws):
    shadow = daemon.open(write(ws, {"a": TEXT, "gone": "1"}))
    change(shadow, {"a": BOTH, "d/new": "2", "gone": None})
    return shadow


def states(shadow):
    return [hunk.state for hunk in shadow.review().hunks]


def test_only_accepted_hunks_are_promoted_and_the_rest_can_follow(shadow, ws):
    top, bottom, *_ = shadow.review().hunks
    shadow.review(accept=[bottom.id[:6], "d"])
    shadow.promote(accepted_only=True)
    assert contents(ws) == {"a": BOTTOM.encode(), "d/new": b"2", "gone": b"1"}
    shadow.review(accept=[top.id])
    assert [file.path for file in shadow.promote(accepted_only=True).files] == ["a"]
    assert [file.path for file in shadow.promote().files] == ["gone"]


def test_rejecting_is_a_revision_that_can_be_rewound(shadow):
    before, top = shadow.revision, shadow.review().hunks[0]
    review = shadow.review(accept=["all"], reject=[top.id, "gone"])
    assert (review.revision, [h.path for h in review.rejected]) == (before + 1, ["a", "gone"])
    assert (shadow.read("a"), shadow.read("gone")) == (BOTTOM.encode(), b"1")
    shadow.rewind(before)
    assert states(shadow) == ["pending", "accepted", "accepted", "pending"]


def test_any_rejected_hunk_can_be_put_back_unless_its_lines_have_changed(shadow):
    top, bottom, new, gone = shadow.review().hunks
    for hunk in (top, new, gone, bottom):
        shadow.review(reject=[hunk.id])
    assert refused(shadow.review, reset=[top.id], accept=["all"]).code == "bad_argument"
    review = shadow.review(reset=[top.id, gone.id])
    assert [hunk.id for hunk in review.hunks] == [top.id, gone.id]
    assert {hunk.id for hunk in review.rejected} == {new.id, bottom.id}
    shadow.write("d/new", "other")
    assert refused(shadow.review, reset=[new.id]).code == "conflict"
    shadow.review(reset=[bottom.id])
    assert (shadow.read("a"), shadow.read("d/new")) == (BOTH.encode(), b"other")


def test_a_hunk_that_changed_is_pending_again(shadow):
    seen = shadow.review(accept=["a"])
    shadow.write("a", BOTH.replace("top", "top\nand more"))
    assert states(shadow)[:2] == ["pending", "accepted"]
    assert refused(shadow.review, accept=[seen.hunks[0].id]).code == "unknown_id"
    assert refused(shadow.promote, if_revision=seen.revision).code == "stale_revision"


def test_a_rename_and_a_run_bit_are_hunks_of_their_own(daemon, ws):
    shadow = daemon.open(write(ws, {"a": TEXT}))
    change(shadow, {"a": None, "b": Executable(TOP.encode())})
    hunks = {hunk.kind: hunk.id for hunk in shadow.review().hunks}
    shadow.review(reject=[hunks["rename"], hunks["mode"]], accept=[hunks["text"]])
    assert [(f.path, f.kind) for f in shadow.ls().files] == [("a", "file")]
    assert (shadow.read("a"), states(shadow)) == (TOP.encode(), ["accepted"])


def test_half_of_a_clean_change_is_judged_by_itself(daemon, ws):
    shadow = daemon.open(write(ws, {"a.py": "x = 1\n", "b.py": "from a import x\nprint(x)\n"}))
    change(shadow, {"a.py": "y = 1\n", "b.py": "from a import y\nprint(y)\n"})
    shadow.review(accept=["a.py"])
    assert refused(shadow.promote, accepted_only=True, require_clean=True).code == "not_clean"
    assert shadow.promote(require_clean=True).report.clean


@pytest.mark.parametrize(
    ("keys", "left"),
    [
        ("y\nn\ns\n", ["accepted", "pending", "pending"]),
        ("a\nD\n", ["accepted", "accepted"]),
        ("n\nk\nwhat\nA\n", ["accepted"] * 4),
        ("d\nq\n", ["pending", "pending"]),
    ],
)
def test_reviewing_by_keys(shared, shadow, keys, left):
    done = shared.run("review", shadow.id, stdin=keys)
    assert (done.returncode, states(shadow)) == (0, left)
    assert b"-line 0\n+top\n" in done.stdout


def test_log_fork_and_sync(shadow, ws):
    fork = shadow.fork()
    shadow.rewind(0)
    assert (fork.read("a"), shadow.read("a")) == (BOTH.encode(), TEXT.encode())
    log = [(entry.action, entry.changed_files) for entry in shadow.log().revisions]
    assert log == [("open", 0), ("write", 1), ("write", 1), ("rm", 1), ("rewind to 0", 3)]
    write(ws, {"a": TEXT.replace("line 15", "middle"), "gone": "changed"})
    assert [(c.path, c.kind) for c in refused(fork.sync).conflicts] == [("gone", "modify/delete")]
    write(ws, {"gone": "1"})
    fork.sync()
    assert fork.read("a") == BOTH.replace("line 15", "middle").encode()
    assert b"middle" not in fork.diff().patch
    fork.rewind(0)
    assert (fork.read("a"), fork.diff().files) == (TEXT.replace("line 15", "middle").encode(), [])


def test_with_all_accepted_the_workspace_ends_as_the_shadow_is(shadow, ws):
    for _ in range(2):
        shadow.review(accept=["all"])
        shadow.promote(accepted_only=True)
        expected = {file.path: shadow.read(file.path) for file in shadow.ls().files}
        assert contents(ws) == expected
        shadow.mv(max(expected), max(expected) + "2")


def test_utf16_is_shown_as_text(daemon, ws):
    shadow = daemon.open(write(ws, {"a": "one\n".encode("utf-16")}))
    shadow.write("a", "two\n".encode("utf-16"))
    assert shadow.review().hunks[0].patch == b"@@ -1 +1 @@\n-one\n+two\n"


def test_an_undo_after_a_sync_shows_in_the_diff_and_can_be_promoted_again(daemon, ws):
    shadow = daemon.open(write(ws, {".gitignore": ".env", ".env": "1"}))
    change(shadow, {".env": "2", "a": "3"})
    promotion, after = shadow.promote(), contents(ws)
    shadow.sync()
    daemon.undo(promotion.id)
    assert [file.path for file in shadow.diff().files] == [".env", "a"]
    shadow.promote()
    assert contents(ws) == after


def test_a_fork_can_promote_what_was_undone_under_it(daemon, shadow, ws):
    early = shadow.fork()
    promotion, after = shadow.promote(), contents(ws)
    early.promote()
    between = shadow.fork()
    late = between.fork()
    between.close(purge=True)
    for fork in (early, late):
        daemon.undo(promotion.id)
        promotion = fork.promote()
        assert contents(ws) == after
