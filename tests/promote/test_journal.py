"""Failures, crashes and racing saves at every step of writing a plan."""

import errno
import functools
import itertools
import multiprocessing
import os
import shutil
import signal

import pytest

from shadowd.entries import Content, Kind
from shadowd.errors import ShadowError
from shadowd.promote import writer
from shadowd.promote.journal import open_problems, recover, require_settled, write_plan
from shadowd.promote.merge import Merger, OnConflict
from shadowd.promote.planner import Planner, Transfer
from shadowd.promote.survey import Survey
from shadowd.settings import Limits
from shadowd.store.store import Store
from shadowd.system.posix import atomic
from shadowd.workspace.git import Git
from shadowd.workspace.workspace import Workspace
from tests.promote.faulty_daemon import DISK_STEPS
from tests.support import Link, state, write

BEFORE = {"edit": "1", "gone/a": "2", "file": "3", "folder/in/a": "4", "link": Link("edit")}
UPDATES = {"edit": "5", "gone/a": None, "file": None, "file/a": "6", "folder/in/a": None}
UPDATES |= {"folder": "7", "new/deep/a": "8", "link": "9"}


@pytest.fixture
def store(tmp_path):
    (tmp_path / "state").mkdir()
    store = Store(tmp_path / "state")
    yield store
    store.close()


@pytest.fixture(params=["exchange", "plain renames"])
def renames(request, monkeypatch):
    if request.param != "exchange":  # as on macOS and NFS
        monkeypatch.setattr(atomic, "_renameat2", None)


def planned(store, ws, updates=UPDATES, *, folding=False):
    git = Git(store.scratch)
    try:
        base = Workspace(ws, store, git, Limits()).snapshot().tree
        entries = {
            path: text and store.blobs.store(Content(Kind.FILE, text.encode()))
            for path, text in updates.items()
        }
        changes = list(store.trees.diff(base, store.trees.update(base, entries)))
        return Planner(
            Survey(ws, store.blobs, None, folding=folding),
            Merger(store.blobs, git),
            OnConflict.CANCEL,
        ).plan([Transfer(changes, "")])
    finally:
        git.close()


def before_step(patch, number, action):
    """Runs `action` just before the given call that changes the disk."""
    counter = itertools.count()

    def stepping(real, *arguments, **options):
        if next(counter) == number:
            action()
        return real(*arguments, **options)

    for module, name in DISK_STEPS:
        patch(module, name, functools.partial(stepping, getattr(module, name)))


def fresh(ws):
    shutil.rmtree(ws)
    return state(write(ws, BEFORE))


def written(store, ws):
    fresh(ws)
    write_plan(store, ws, planned(store, ws).plan, 0, lambda: None)
    return state(ws)


def test_a_full_disk_at_any_step_leaves_all_or_nothing(store, ws, renames):
    after = written(store, ws)

    def disk_full():
        raise OSError(errno.ENOSPC, "No space left on device")

    refusals = 0
    for number in range(45):
        before, plan = fresh(ws), planned(store, ws).plan
        with pytest.MonkeyPatch.context() as patch:
            before_step(patch.setattr, number, disk_full)
            try:
                write_plan(store, ws, plan, 0, lambda: None)
            except ShadowError as error:
                assert (error.code, state(ws)) == ("disk_full", before), number
                refusals += 1
                continue
        recover(store)
        assert {k: v for k, v in state(ws).items() if k != "gone"} == after, number
    assert 15 < refusals < 45
    assert store.promotions.journals() == []


def die_at(folder, ws, number):
    """Runs in a process of its own."""
    store = Store(folder)
    plan = planned(store, ws).plan
    before_step(setattr, number, lambda: os.kill(os.getpid(), signal.SIGKILL))
    write_plan(store, ws, plan, 0, lambda: None)


def crash(store, ws, number):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    process = context.Process(target=die_at, args=(store.folder, ws, number))
    process.start()
    process.join()
    return process.exitcode


def test_a_crash_at_any_step_is_recovered_to_all_or_nothing(store, ws):
    after, ends = written(store, ws), []
    for number in itertools.count():
        before = fresh(ws)
        if (status := crash(store, ws, number)) == 0:
            break
        assert status == -signal.SIGKILL
        recover(store)
        assert state(ws) in (before, after), number
        ends.append("before" if state(ws) == before else "after")
        assert store.promotions.journals() == []
    assert ends == sorted(ends, reverse=True)
    assert set(ends) == {"before", "after"}


def test_the_daemon_rolls_back_at_start_but_keeps_what_the_user_changed_since(home, ws):
    (home.path / "state").mkdir()
    store = Store(home.path / "state")
    for number in itertools.count(14):
        recover(store)
        before = fresh(ws)
        assert crash(store, ws, number) != 0
        if (ws / "edit").read_text() == "5":
            break
    store.close()
    write(ws, {"edit": "the user's"})
    (warning,) = home.daemon.status().warnings
    assert "edit" in warning
    (saved,) = ws.glob("edit.*-saved")
    assert saved.read_text() == "1"
    saved.unlink()
    assert state(ws) == before | {"edit": (before["edit"][0], b"the user's")}
    assert home.daemon.status().warnings == []


@pytest.mark.parametrize("path", ["edit", "gone/a", "new/deep/a", "folder/in/b"])
@pytest.mark.parametrize("in_place", [False, True])
def test_a_save_at_any_step_is_kept(store, ws, tmp_path, renames, path, in_place):
    raced = 0
    for number in range(40):
        fresh(ws)
        plan, saved = planned(store, ws).plan, []

        def save(saved=saved):
            if (ws / path).parent.is_dir():
                target = ws / path if in_place else tmp_path / "saving"
                target.write_text("the user's")
                os.replace(target, ws / path)
                saved.append(path)

        with pytest.MonkeyPatch.context() as patch:
            before_step(patch.setattr, number, save)
            try:
                write_plan(store, ws, plan, 0, lambda: None)
            except (writer.Raced, ShadowError):
                raced += 1
        assert not saved or (ws / path).read_text() == "the user's", number
        assert not [name for name in state(ws) if name.endswith((".new", ".old"))], number
    assert raced
    assert all("rolled back" in problem for problem in open_problems(store, lambda _: False))


@pytest.mark.parametrize(
    ("updates", "conflicts"),
    [
        ({"README": "2"}, ["README"]),
        ({"DOCS/new": "2"}, ["DOCS/new"]),
        ({"cafe\u0301": "2"}, ["cafe\u0301"]),
        ({"New": "2", "new": "3"}, ["new"]),
        ({"readme": None, "README": "2", "docs/b": "3"}, []),
    ],
)
def test_names_that_a_folding_file_system_would_confuse(store, ws, updates, conflicts):
    write(ws, {"readme": "1", "docs/a": "1", "caf\u00e9": "1"})
    found = planned(store, ws, updates, folding=True).conflicts
    assert [(c.path, c.kind) for c in found] == [(path, "case") for path in conflicts]


def test_nothing_is_written_on_top_of_a_rollback_that_is_still_owed(store, ws):
    before, plan = fresh(ws), planned(store, ws).plan

    def broken(*_):
        raise OSError(errno.EIO, "Input/output error")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(writer.Writer, "roll_back", broken)
        with pytest.raises(ShadowError, match="so did rolling it back"):
            write_plan(store, ws, plan, 0, broken)
        with pytest.raises(ShadowError, match="could not be rolled back yet"):
            require_settled(store, ws)
        assert len(open_problems(store, lambda _: False)) == 1
    require_settled(store, ws)
    assert state(ws) == before


def test_a_workspace_that_is_moved_at_any_step_is_still_written_whole(store, ws, tmp_path):
    ends = []
    for number in itertools.count():
        fresh(ws)
        plan, moved = planned(store, ws).plan, tmp_path / f"moved{number}"
        with pytest.MonkeyPatch.context() as patch:
            before_step(patch.setattr, number, functools.partial(os.replace, ws, moved))
            write_plan(store, ws, plan, 0, lambda: None)
        ends.append(state(moved if moved.exists() else ws))
        if not moved.exists():
            break
        ws.mkdir()
    assert len(ends) > 20 and all(end == ends[-1] for end in ends)
