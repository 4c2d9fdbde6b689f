import os
import stat

import pytest

from shadowd_client import Refused
from tests.support import Executable, Link, as_bytes, change, contents, repository, state, write

TEXT = "".join(f"line {n}\n" for n in range(10))
TOP, BOTTOM = TEXT.replace("line 0", "top"), TEXT.replace("line 9", "bottom")
BOTH = TOP.replace("line 9", "bottom")


def promote(daemon, ws, base, agent, user):
    shadow = daemon.open(write(ws, base))
    change(shadow, agent)
    write(ws, user)
    return shadow


@pytest.mark.parametrize(
    ("base", "agent", "user", "expected"),
    [
        ({"a": TEXT}, {"a": TOP}, {"a": BOTTOM}, {"a": BOTH}),
        ({"a": TEXT}, {"a": TOP}, {"b": "mine"}, {"a": TOP, "b": "mine"}),
        ({"a": TEXT}, {"a": None, "d/b": TOP}, {"a": BOTTOM}, {"d/b": BOTH}),
        ({"a": "1"}, {"a": None, "a/b": "2"}, {}, {"a/b": "2"}),
        ({"a/b/c": "1", "a/d": "2"}, {"a/b": None, "a/d": None, "a": "3"}, {}, {"a": "3"}),
        ({"d/a": "1"}, {"d": None}, {"d/mine": "2"}, {"d/mine": "2"}),
        ({"a": Link("b")}, {"a": None, "a/x": "1"}, {}, {"a/x": "1"}),
        *(
            ({"a": save(TEXT)}, {"a": save(TOP)}, {"a": save(BOTTOM)}, {"a": save(BOTH)})
            for save in (
                lambda text: text.encode("utf-16"),
                lambda text: text.replace("\n", "é\r\n").encode("cp1252"),
            )
        ),
    ],
)
def test_both_sides_are_kept_and_undo_leaves_the_users(daemon, ws, base, agent, user, expected):
    shadow = promote(daemon, ws, base, agent, user)
    before = state(ws)
    promotion = shadow.promote()
    assert contents(ws) == {path: as_bytes(text) for path, text in expected.items()}
    daemon.undo(promotion.id)
    assert state(ws) == before


@pytest.mark.parametrize(
    ("base", "agent", "user", "path", "kind"),
    [
        ({"a": TEXT}, {"a": TOP}, {"a": "other\n" + TEXT[7:]}, "a", "content"),
        ({"a": b"\0a"}, {"a": b"\0b"}, {"a": b"\0c"}, "a", "binary"),
        ({}, {"a": "1"}, {"a": "2"}, "a", "add/add"),
        ({"a": TEXT}, {"a": None, "b": TEXT}, {"b": "2"}, "b", "add/add"),
        ({"a": "1"}, {"a": "2"}, {"a": None}, "a", "modify/delete"),
        ({"a": "1"}, {"a": None}, {"a": "2"}, "a", "modify/delete"),
        ({"a": TEXT}, {"a": None, "b": TEXT}, {"a": None}, "a", "modify/delete"),
        ({}, {"a": "1"}, {"a/b": "2"}, "a", "file/folder"),
        ({}, {"a/b": "1"}, {"a": "2"}, "a/b", "file/folder"),
        ({}, {"a/b": "1"}, {"a": Link("..")}, "a/b", "file/folder"),
        ({"a/b": "1"}, {"a/b": None, "a": "2"}, {"a/__pycache__/x": ""}, "a", "file/folder"),
    ],
)
def test_a_conflict_refuses_everything(daemon, ws, tmp_path, base, agent, user, path, kind):
    shadow = promote(daemon, ws, base, agent | {"innocent": "x"}, user)
    before = state(tmp_path, times=True)
    for dry_run in (True, False):
        with pytest.raises(Refused, match=kind) as refusal:
            shadow.promote(dry_run=dry_run)
        assert [(c.path, c.kind) for c in refusal.value.conflicts] == [(path, kind)]
    assert state(tmp_path, times=True) == before


def test_text_that_looks_like_a_conflict_is_none(daemon, ws):
    markers = "<<<<<<< a\n=======\n>>>>>>> b\n"
    promote(daemon, ws, {"a": TEXT}, {"a": markers + TEXT}, {"a": BOTTOM}).promote()
    assert (ws / "a").read_text() == markers + BOTTOM


def test_promoting_again_writes_only_what_is_new(daemon, ws):
    shadow = promote(daemon, ws, {"a": "1", "b": "1"}, {"a": "2"}, {})
    first = shadow.promote()
    write(ws, {"a": "the user's again"})
    assert (shadow.promote().id, shadow.promote().files) == ("", [])
    change(shadow, {"b": "2"})
    assert [file.path for file in shadow.promote().files] == ["b"]
    assert contents(ws) == {"a": b"the user's again", "b": b"2"}
    assert daemon.undo(shadow.id).id != first.id
    assert contents(ws) == {"a": b"the user's again", "b": b"1"}


def test_what_was_undone_can_be_promoted_again(daemon, ws):
    shadow = promote(daemon, ws, {"a": TEXT}, {"a": TOP}, {})
    first = shadow.promote()
    change(shadow, {"a": BOTH})
    shadow.promote()
    daemon.undo(first.id)
    assert (ws / "a").read_text() == BOTTOM
    with pytest.raises(Refused, match="already been undone"):
        daemon.undo(first.id)
    shadow.promote()
    assert (ws / "a").read_text() == BOTH


def test_undo_keeps_later_edits_or_refuses(daemon, ws):
    promotion = promote(daemon, ws, {"a": TEXT}, {"a": TOP, "new": "1"}, {}).promote()
    write(ws, {"a": BOTH, "new": "2"})
    with pytest.raises(Refused) as refusal:
        daemon.undo(promotion.id)
    assert [(c.path, c.kind) for c in refusal.value.conflicts] == [("new", "modify/delete")]
    write(ws, {"new": None})
    assert [file.path for file in daemon.undo(promotion.id, dry_run=True).files] == ["a"]
    assert contents(ws) == {"a": BOTH.encode()}
    daemon.undo(promotion.id)
    assert contents(ws) == {"a": BOTTOM.encode()}


@pytest.mark.parametrize("in_git", [False, True])
def test_undo_brings_back_an_untracked_file_after_its_shadow_is_gone(daemon, ws, in_git):
    """anomalyco/opencode#2642, openai/codex#9203"""
    if in_git:
        repository(ws, {})
    write(ws, {"notes/secret": b"\0only copy", "link": Link("notes")})
    (ws / "notes/secret").chmod(0o600)
    (ws / "notes").chmod(0o700)
    (ws / "empty").mkdir()
    before = state(ws)
    shadow = promote(daemon, ws, {}, {"notes": None, "link": None, "empty/a": "", "b/c/d": ""}, {})
    shadow.promote()
    assert not (ws / "notes").exists()
    shadow.close(purge=True)
    daemon.gc()
    daemon.undo(shadow.id)
    assert state(ws) == before


def test_permissions_stay_but_for_the_run_bit(daemon, ws):
    modes = {"private": 0o600, "moved": 0o640, "script": 0o640, "tool": 0o744, "locked": 0o444}
    write(ws, {name: TEXT.replace("line", name) for name in modes})
    for name, mode in modes.items():
        os.chmod(ws / name, mode)
    before = state(ws)
    shadow = promote(
        daemon, ws, {}, {"private": "2", "script": Executable(b"2"), "locked": "2"}, {}
    )
    shadow.mv("moved", "there")
    shadow.write("tool", b"2", executable=False)
    promotion = shadow.promote()
    found = {path.name: stat.S_IMODE(path.stat().st_mode) for path in ws.iterdir()}
    assert found == {
        "private": 0o600,
        "there": 0o640,
        "script": 0o750,
        "tool": 0o644,
        "locked": 0o444,
    }
    daemon.undo(promotion.id)
    assert state(ws) == before


def test_a_file_that_is_open_for_writing_is_not_replaced(daemon, ws):
    shadow = promote(daemon, ws, {"a": TEXT}, {"a": TOP}, {})
    with (ws / "a").open("a") as file:
        with pytest.raises(Refused, match="open for writing"):
            shadow.promote()
        file.write("more\n")
    shadow.promote()
    assert contents(ws) == {"a": f"{TOP}more\n".encode()}


def test_a_moved_folder_stays_private(daemon, ws):
    (write(ws, {"private/key": "1"}) / "private").chmod(0o700)
    shadow = daemon.open(ws)
    shadow.mv("private", "new/place")
    shadow.promote()
    assert stat.S_IMODE((ws / "new/place").stat().st_mode) == 0o700
