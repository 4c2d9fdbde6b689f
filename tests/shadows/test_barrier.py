"""A warm open skips the scan, and must still see all that a scan would."""

import mmap
import os
import random
import shutil
from pathlib import Path

import pytest

from shadowd.settings import Limits
from shadowd.store.store import Store
from shadowd.workspace.git import Git
from shadowd.workspace.workspace import Workspace
from tests.support import Link, git, repository, write


@pytest.fixture
def parts(tmp_path):
    (tmp_path / "state").mkdir()
    store = Store(tmp_path / "state")
    program = Git(store.scratch)
    yield store, program
    program.close()
    store.close()


def warm(ws, parts):
    workspace = Workspace(ws, *parts, Limits())
    for _ in range(3):
        workspace.snapshot()
    return workspace


@pytest.mark.faults
def test_a_write_is_seen_at_once_2000_times_out_of_2000(ws, parts, monkeypatch):
    workspace, (store, _) = warm(write(ws, {"d/a": ""}), parts), parts
    monkeypatch.delattr(Workspace, "_scan")
    for number in range(2000):
        write(ws, {"d/a": f"{number:04}"})
        entry = store.trees.file(workspace.snapshot().tree, "d/a")
        assert store.blobs.read(entry.digest) == b"%04d" % number


def mapped(ws):
    with open(ws / "d/a", "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        memory[:1] = b"x"


def overflow(ws):
    for number in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) + 1):
        os.utime(ws / ("top", ".gitignore.bak")[number % 2])
    write(ws, {"d/a": "after the flood"})


def replace_root(ws):
    ws.rename(ws.with_name("away"))
    write(ws, {"other": "1"})


def link_and_write(ws):
    os.link(ws / "top", ws / "d/other name")
    write(ws, {"d/other name": "changed"})


def add_and_remove(ws):
    git(ws, "add", "--force", "out/a")
    write(ws, {"out/a": None})


def exclude_by(ws, *where):
    git(ws, "config", *where, "core.excludesFile", write(ws.parent, {"x": "untracked"}) / "x")


CHANGES = {
    "new hard link": link_and_write,
    "tracked, ignored and missing": add_and_remove,
    "included config": lambda ws: exclude_by(ws, "--file", "../included"),
    "worktree config": lambda ws: exclude_by(ws, "--worktree"),
    "name like a pattern": lambda ws: write(ws, {"[t]op": "1"}),
    "git cannot answer": lambda ws: write(ws, {"module/a": "1", "excluded": "2"}),
    "mmap": mapped,
    "overflow": overflow,
    "root replaced": replace_root,
    "hard link": lambda ws: write(ws.parent, {"second name": "changed"}),
    "file in an empty folder": lambda ws: write(ws, {"empty/deep/a": "1"}),
    "ignored file": lambda ws: write(ws, {"new.log": "1", "out/b": "2"}),
    "ignore file": lambda ws: write(ws, {".gitignore": ""}),
    "excludes": lambda ws: write(ws, {".git/info/exclude": "untracked"}),
    "forced add": lambda ws: git(ws, "add", "--force", "out/a"),
    "nested repository": lambda ws: repository(ws / "d", {"b.log": "1"}),
    "run bit": lambda ws: (ws / "top").chmod(0o755),
}


@pytest.mark.parametrize("name", CHANGES)
def test_it_agrees_with_a_scan(ws, parts, name):
    repository(ws, {"d/a": "1", "top": "2", ".gitignore": "*.log\nout/\n", ".gitignore.bak": ""})
    write(ws, {"out/a": "3", "untracked": "4", "linked": "5"})
    write(ws, {".git/info/exclude": "excluded\n?t?op\n"})
    git(ws, "config", "include.path", "../../included")
    git(ws, "config", "extensions.worktreeConfig", "true")
    git(ws, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    (ws / "module").mkdir()
    os.link(ws / "linked", ws.parent / "second name")
    (ws / "empty/deep").mkdir(parents=True)
    workspace = warm(ws, parts)
    CHANGES[name](ws)
    assert workspace.snapshot() == Workspace(ws, *parts, Limits()).snapshot()
    write(ws, {"out/a": "6", "d/b.log": "7"})
    assert workspace.snapshot() == Workspace(ws, *parts, Limits()).snapshot()


def make_anew(ws):
    """On ext4 it gets the same inode."""
    ws.rmdir()
    write(ws, {"a": "1"})


@pytest.mark.parametrize(
    ("files", "change"),
    [
        ({}, make_anew),
        ({"rules": "a", ".gitignore": Link("rules"), "a": ""}, lambda ws: write(ws, {"rules": ""})),
        ({"env/pyvenv.cfg": "", "env/a": ""}, lambda ws: write(ws, {"env/pyvenv.cfg": None})),
    ],
)
def test_it_agrees_with_a_scan_outside_git(ws, parts, files, change):
    workspace = warm(write(ws, files), parts)
    before = workspace.snapshot()
    change(ws)
    assert before != workspace.snapshot() == Workspace(ws, *parts, Limits()).snapshot()


@pytest.mark.parametrize("make", [write, repository])
def test_it_agrees_with_a_scan_after_random_work(ws, parts, make):
    generator = random.Random(1)
    workspace = warm(make(ws, {".gitignore": "c\n"}), parts)

    def anywhere():
        return ws.joinpath(*generator.choices("abc", k=generator.randint(1, 3)))

    actions = [
        *[lambda: anywhere().write_text(str(generator.random()))] * 4,
        lambda: anywhere().mkdir(parents=True),
        lambda: anywhere().rename(anywhere()),
        lambda: anywhere().unlink(),
        lambda: anywhere().symlink_to("nowhere"),
        lambda: shutil.rmtree(anywhere()),
    ]
    for step in range(300):
        try:
            generator.choice(actions)()
        except OSError:
            continue
        fresh = Workspace(ws, *parts, Limits())
        assert workspace.snapshot() == fresh.snapshot(), step
        assert workspace.surroundings().paths == fresh.surroundings().paths, step


def test_new_and_removed_folders_and_a_switch_of_branch_need_no_scan(ws, parts, monkeypatch):
    repository(ws, {"d/a": "1", ".gitignore": "out/\n"})
    workspace = warm(ws, parts)
    monkeypatch.setattr(workspace, "_scan", None)
    for step in (
        lambda: git(ws, "switch", "--create", "other"),
        lambda: write(ws, {"new/deep/a": "2", "new/out/b": "3", "d/a": None}),
        lambda: write(ws, {"new/deep/b": "4"}),
        lambda: git(ws, "add", "--all"),
        lambda: git(ws, "commit", "--message", "other"),
        lambda: git(ws, "switch", "-"),
        lambda: git(ws, "switch", "-"),
    ):
        step()
        assert workspace.snapshot() == Workspace(ws, *parts, Limits()).snapshot()


def test_a_sweep_finds_a_write_that_had_no_event(ws, parts, monkeypatch):
    workspace = warm(write(ws, {"d/a": "1"}), parts)
    monkeypatch.setattr("shadowd.workspace.workspace._SWEEP", 0)
    os.link(ws / "d/a", ws.parent / "outside")
    write(ws.parent, {"outside": "changed"})
    workspace.sweep()
    assert workspace.snapshot() == Workspace(ws, *parts, Limits()).snapshot()
