import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from shadowd_client import Refused
from tests.support import (
    Executable,
    Link,
    as_bytes,
    change,
    contents,
    git,
    refused,
    repository,
    state,
    write,
)

TEXT = "".join(f"line {n}\n" for n in range(10))
AGENTS, USERS = (TEXT.replace("line 4", side) for side in ("agent", "user"))
MARKED = TEXT.replace("line 4", "<<<<<<< workspace\nuser\n=======\nagent\n>>>>>>> shadow job")

# The base, the agent's changes, the user's, the kind, and what overwriting leaves.
CASES = {
    "content": ({"a": TEXT}, {"a": AGENTS}, {"a": USERS}, "content", {"a": AGENTS}),
    "binary": ({"a": b"\0a"}, {"a": b"\0b"}, {"a": b"\0c"}, "binary", {"a": b"\0b"}),
    "both add": ({}, {"a": "1"}, {"a": "2"}, "add/add", {"a": "1"}),
    "agent deletes": ({"a": TEXT}, {"a": None}, {"a": USERS}, "modify/delete", {}),
    "user deletes": ({"a": TEXT}, {"a": AGENTS}, {"a": None}, "modify/delete", {"a": AGENTS}),
    "user's folder": ({}, {"a": "1"}, {"a/b/c": "2"}, "file/folder", {"a": "1"}),
    "user's file": ({}, {"a/b": "1"}, {"a": "2"}, "file/folder", {"a/b": "1"}),
    "user's link": ({}, {"a/b": "1"}, {"a": Link("..")}, "file/folder", {"a/b": "1"}),
    "link added": ({}, {"a": "1"}, {"a": Link("b")}, "add/add", {"a": "1"}),
    "rename": ({"a": TEXT}, {"a": None, "b": AGENTS}, {"a": USERS}, "content", {"b": AGENTS}),
    "rename onto": ({"a": TEXT}, {"a": None, "b": TEXT}, {"b": "2"}, "add/add", {"b": TEXT}),
    "rename of none": (
        {"a": TEXT},
        {"a": None, "b": TEXT},
        {"a": None},
        "modify/delete",
        {"b": TEXT},
    ),
    "run bit": ({"a": "1"}, {"a": None}, {"a": Executable(b"1")}, "modify/delete", {}),
}


def files(root):
    return {path: found for path, found in state(root).items() if not path.startswith(".git")}


def collide(daemon, ws, base, agent, user):
    shadow = daemon.open(repository(ws, base), name="job")
    change(shadow, agent)
    write(ws, user)
    return shadow


@pytest.mark.parametrize("choice", ["overwrite", "stash"])
@pytest.mark.parametrize("case", CASES)
def test_cancel_changes_nothing_and_undo_brings_back_what_gave_way(daemon, ws, case, choice):
    *sides, kind, overwritten = CASES[case]
    shadow = collide(daemon, ws, *sides)
    before, untouched, mine = files(ws), state(ws, times=True), contents(ws)
    assert [c.kind for c in refused(shadow.promote).conflicts] == [kind]
    assert state(ws, times=True) == untouched
    promotion = shadow.promote(on_conflict=choice)
    assert contents(ws) == {path: as_bytes(text) for path, text in overwritten.items()}
    assert [(c.kind, c.resolved) for c in promotion.conflicts] == [(kind, True)]
    assert state(ws, times=True)[".git/index"] == untouched[".git/index"]
    daemon.undo(promotion.id)
    assert files(ws) == before
    if choice == "stash":
        git(ws, "reset", "--hard")
        git(ws, "clean", "-fd")
        git(ws, "stash", "pop")
        assert contents(ws) == mine


def test_a_stash_holds_only_the_conflicting_files(daemon, ws):
    shadow = collide(daemon, ws, {"a": TEXT, "b": "1"}, {"a": AGENTS}, {"a": USERS, "b": "2"})
    shadow.promote(on_conflict="stash")
    assert git(ws, "stash", "show", "--name-only") == b"a\n"
    assert (ws / "b").read_text() == "2"


def test_a_submodules_file_is_stashed_in_the_submodule(daemon, ws, tmp_path):
    repository(ws, {"top": "1"})
    git(ws, "submodule", "add", repository(tmp_path / "lib", {"a": TEXT}), "lib")
    shadow = daemon.open(ws)
    change(shadow, {"lib/a": AGENTS})
    write(ws, {"lib/a": USERS})
    shadow.promote(on_conflict="stash")
    assert git(ws / "lib", "show", "stash:a") == USERS.encode()
    assert (git(ws, "stash", "list"), (ws / "lib/a").read_text()) == (b"", AGENTS)


def test_there_is_no_stash_outside_git(daemon, ws):
    shadow = daemon.open(write(ws, {"a": TEXT}))
    change(shadow, {"a": AGENTS})
    write(ws, {"a": USERS})
    assert refused(shadow.promote, on_conflict="stash").code == "git_failed"
    assert (ws / "a").read_text() == USERS


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda t: t.encode("utf-8-sig"),
        lambda t: t.encode("utf-16"),
        lambda t: t.replace("\n", "\r\n").encode(),
    ],
)
def test_markers_name_their_sides_and_their_first_line(shared, ws, save):
    own = "<<<<<<< workspace\n"
    base, agents, users = ({"a": save(own + text)} for text in (TEXT, AGENTS, USERS))
    shadow = collide(shared.daemon, ws, base, agents, users)
    done = shared.json("promote", shadow.id, "--on-conflict", "markers", status=5)
    assert done["conflicts"] == [{"path": "a", "kind": "content", "resolved": True, "line": 6}]
    assert (ws / "a").read_bytes() == save(own + MARKED)
    shared.json("undo", shadow.id)
    assert contents(ws) == users


@pytest.mark.parametrize("case", ["binary", "agent deletes", "user's folder", "link added"])
def test_markers_cannot_settle_what_is_not_text_on_both_sides(daemon, ws, case):
    shadow = collide(daemon, ws, *CASES[case][:3])
    before = state(ws)
    assert refused(shadow.promote, on_conflict="markers").code == "conflict"
    assert state(ws) == before


def test_a_repository_in_the_way_is_never_overwritten(daemon, ws):
    shadow = collide(daemon, ws, {}, {"a": "1"}, {})
    before = state(repository(ws / "a", {"b": "2"}))
    assert refused(shadow.promote, on_conflict="overwrite").code == "conflict"
    assert state(ws / "a") == before


def test_the_run_bit_merges_apart_from_the_text(daemon, ws):
    collide(daemon, ws, {"a": TEXT}, {"a": Executable(TEXT.encode())}, {"a": USERS}).promote()
    assert ((ws / "a").read_text(), os.access(ws / "a", os.X_OK)) == (USERS, True)


def test_another_branch_is_refused_by_name(daemon, ws):
    shadow = collide(daemon, ws, {}, {"a": "1"}, {})
    git(ws, "switch", "-c", "other")
    refusal = refused(shadow.promote)
    assert refusal.code == "branch_changed"
    assert "on main" in refusal.message and "on other" in refusal.message
    assert shadow.promote(ignore_branch=True).id


def test_what_is_judged_is_the_merged_result(shared, ws):
    base = {"lib.py": "def f(): ...\n"}
    shadow = collide(shared.daemon, ws, base, {"lib.py": "def g(): ...\n"}, {})
    write(ws, {"use.py": "from lib import f\nf()\n"})
    assert shadow.lint().clean
    before = state(ws)
    assert shared.json("promote", shadow.id, "--dry-run", status=1)["introduced"]
    said = shared.json("promote", shadow.id, "--require-clean", status=3)
    assert (said["error"]["code"], said["introduced"][0]["path"]) == ("not_clean", "use.py")
    assert state(ws) == before
    write(ws, {"use.py": None})
    shared.json("promote", shadow.id, "--require-clean")
    write(ws, {"use.py": "from lib import g\ng()\n"})
    assert (
        shared.json("undo", shadow.id, "--dry-run", status=1)["introduced"][0]["path"] == "use.py"
    )


def test_undo_reverses_one_promotion_and_nothing_else(daemon, ws):
    """anomalyco/opencode#46783 and #10287."""
    shadow = collide(daemon, ws, {"a": TEXT}, {"a": AGENTS, "b": "1"}, {})
    promotion = shadow.promote()
    shadow.close(purge=True)
    write(ws, {"a": AGENTS + "later\n", "c": "2"})
    git(ws, "add", "-A")
    git(ws, "commit", "-m", "later")
    history = state(ws / ".git")
    daemon.undo(promotion.id)
    assert contents(ws) == {"a": (TEXT + "later\n").encode(), "c": b"2"}
    assert state(ws / ".git") == history
    assert [(p.id, bool(p.undone_at)) for p in daemon.history(ws)] == [(promotion.id, True)]


def test_what_an_undo_overwrites_can_be_had_back(daemon, ws):
    promotion = collide(daemon, ws, {"a": TEXT}, {"a": AGENTS}, {}).promote()
    write(ws, {"a": USERS})
    assert refused(daemon.undo, promotion.id).code == "conflict"
    undone = daemon.undo(promotion.id, on_conflict="overwrite")
    assert (ws / "a").read_text() == TEXT
    daemon.undo(undone.backup_id)
    assert (ws / "a").read_text() == USERS


def test_the_same_rename_on_both_sides_merges(daemon, ws):
    collide(daemon, ws, {"a": TEXT}, {"a": None, "b": AGENTS}, {"a": None, "b": TEXT}).promote()
    assert contents(ws) == {"b": AGENTS.encode()}


def test_an_undo_on_another_branch_does_not_use_the_promotion_up(daemon, ws):
    promotion = collide(daemon, ws, {"a": TEXT}, {"a": AGENTS}, {}).promote()
    git(ws, "commit", "-am", "promoted")
    git(ws, "switch", "-c", "other", "HEAD^")
    assert refused(daemon.undo, promotion.id).code == "branch_changed"
    git(ws, "switch", "main")
    assert daemon.undo(promotion.id).files


def test_undo_by_name_stays_in_the_workspace_that_one_stands_in(shared, tmp_path):
    here, there = (collide(shared.daemon, tmp_path / n, {}, {"a": "1"}, {}) for n in "12")
    promotion, _ = here.promote(), there.promote()
    here.close(purge=True)
    assert shared.json("undo", "job", cwd=here.workspace)["promotion_id"] == promotion.id


@pytest.mark.parametrize("choice", ["overwrite", "stash"])
@pytest.mark.parametrize("name", ["a", "renamed"])
def test_the_users_other_edits_to_a_conflicting_file_stay(daemon, ws, choice, name):
    agent = {"a": None, name: AGENTS}
    shadow = collide(daemon, ws, {"a": TEXT}, agent, {"a": Executable(f"{USERS}mine\n".encode())})
    shadow.promote(on_conflict=choice)
    assert ((ws / name).read_text(), os.access(ws / name, os.X_OK)) == (f"{AGENTS}mine\n", True)


def test_a_hard_link_is_not_broken_without_a_word(daemon, ws):
    shadow = collide(daemon, ws, {"a": TEXT}, {"a": AGENTS}, {})
    os.link(ws / "a", ws.parent / "twin")
    for dry_run in (True, False):
        assert "Writing a breaks a hard link" in shadow.promote(dry_run=dry_run).warnings[0]


def test_agents_that_each_need_a_verdict_all_get_through(daemon, ws):
    shadows = [daemon.open(write(ws, {"lib.py": "def f(): ...\n"})) for _ in range(12)]
    for number, shadow in enumerate(shadows):
        shadow.write(f"m{number}.py", "x = 1\n")
    shadows[0].write("lib.py", "def g(): ...\n")
    shadows[1].write("use.py", "from lib import f\n\nf()\n")

    def promote(number):
        try:
            return bool(shadows[number].promote(require_clean=number < 8).id)
        except Refused as refusal:
            return [f.path for f in refusal.promotion.report.introduced]

    with ThreadPoolExecutor(12) as pool:
        results = list(pool.map(promote, range(12)))
    assert results[:2] in ([True, ["use.py"]], [["use.py"], True])
    assert results[2:] == [True] * 10
