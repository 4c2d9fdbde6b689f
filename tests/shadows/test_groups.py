from tests.support import change, contents, refused, state, write

BASE = {"a.py": "x = 1\n"}


def rivals(daemon, ws, **answers):
    write(ws, BASE)
    shadows = [daemon.open(ws, name=name, group="task") for name in answers]
    for shadow, files in zip(shadows, answers.values(), strict=True):
        change(shadow, files)
    return shadows


def test_the_ranking_follows_the_documented_order(shared, ws):
    answers = {
        "nothing": {},
        "two_errors": {"a.py": "x = y\nz = w\n"},
        "unchecked": {"a.c": "int x;\n"},
        "suppressed": {"a.py": "x = 2  # noqa\n"},
        "warning": {"a.py": "import os\nx = 1\n"},
        "large": {"a.py": "x = 2\ny = 3\nz = 4\n"},
        "small": {"a.py": "x = 2\n"},
    }
    rivals(shared.daemon, ws, **answers)
    ranking = shared.json("compare", "task", cwd=ws)["ranking"]
    assert [candidate["name"] for candidate in ranking] == list(answers)[::-1]
    assert shared.run("compare", "task", cwd=ws).stdout.startswith(b"Best: small\n")


def test_a_second_rival_replaces_the_first_only_when_told_to(daemon, ws):
    one, two = rivals(daemon, ws, one={"a.py": "1", "d/one": "1"}, two={"a.py": "2"})
    before, first = state(ws), one.promote()
    assert refused(two.promote).code == "rival_promoted"
    second = two.promote(undo_rivals=True)
    assert (contents(ws), second.undone) == ({"a.py": b"2"}, [first.id])
    daemon.undo(second.id)
    assert state(ws) == before
    one.promote()
    assert contents(ws) == {"a.py": b"1", "d/one": b"1"}


def test_a_rival_that_cannot_land_leaves_the_first_standing(daemon, ws):
    one, two = rivals(daemon, ws, one={"one": "1"}, two={"two": "2"})
    one.promote()
    before = state(write(ws, {"two": "the user's"}))
    assert refused(two.promote, undo_rivals=True).code == "conflict"
    assert (state(ws), daemon.history(ws)[0].undone_at) == (before, None)


def test_what_the_user_added_to_a_rivals_file_comes_back_by_undo(daemon, ws):
    one, two = rivals(daemon, ws, one={"new": "1\n"}, two={"a.py": "2"})
    one.promote()
    write(ws, {"new": "1\nthe user's\n"})
    daemon.undo(two.promote(undo_rivals=True, on_conflict="overwrite").id)
    assert contents(ws) == {"a.py": b"x = 1\n", "new": b"1\nthe user's\n"}


def test_markers_are_never_nested(daemon, ws):
    one, two = rivals(daemon, ws, one={"a.py": "1\n"}, two={"a.py": "2\n"})
    one.promote()
    write(ws, {"a.py": "3\n"})
    assert refused(two.promote, undo_rivals=True, on_conflict="markers").code == "conflict"


def test_closing_a_rival_does_not_lift_the_guard(daemon, ws):
    (one,) = rivals(daemon, ws, one={"one": "1"})
    one.promote()
    (two,) = rivals(daemon, ws, two={"two": "2"})
    one.close()
    assert refused(two.promote).code == "rival_promoted"
