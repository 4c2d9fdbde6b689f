import os
import shutil

import pytest

from shadowd_client import Refused
from tests.support import Executable, Link, git, repository, state, write

ODD_NAMES = [
    "with space.txt",
    "new\nline",
    'quo"te',
    "back\\slash",
    "-dash",
    ":(glob)*",
    "naïve ✅.txt",
    os.fsdecode(b"latin-\xe9.txt"),
]


def names(shadow):
    return {file.path for file in shadow.ls().files}


def test_a_dirty_repository_is_taken_as_it_is_on_disk(daemon, ws):
    repository(ws, {"kept": "1", "edited": "1", "removed": "1", "forced.log": "1"})
    write(ws, {"edited": "2", "removed": None, "untracked": "3", "new.log": "4"})
    write(ws, {".gitignore": "*.log\n"})
    shadow = daemon.open(ws)
    assert names(shadow) == {"kept", "edited", "untracked", "forced.log", ".gitignore"}
    assert shadow.read("edited") == b"2"
    assert shadow.info().branch == "main"


def test_a_plain_folder_obeys_ignore_files_and_leaves_out_dependencies(daemon, ws):
    write(
        ws, {".gitignore": "\ufeff*.log\r\n!keep.log\r\nout/\r\n!\n", "sub/.gitignore": "/mine\n"}
    )
    write(ws, dict.fromkeys(["a.log", "keep.log", "out/x", "mine", "sub/mine", "sub/b.log"], ""))
    write(ws, dict.fromkeys(["node_modules/m/i.js", "env/pyvenv.cfg", "p/__pycache__/a.pyc"], ""))
    assert names(daemon.open(ws)) == {".gitignore", "sub/.gitignore", "keep.log", "mine"}


@pytest.mark.parametrize("make", [write, repository])
def test_every_kind_of_file_and_name_is_kept(daemon, ws, make):
    large = os.urandom(5 << 20)
    make(ws, {"run": Executable(b"#!/bin/sh\n"), "link": Link("nowhere"), "large.bin": large})
    write(ws, {name: os.fsencode(name) for name in ODD_NAMES})
    os.mkfifo(ws / "pipe")
    shadow = daemon.open(ws)
    kinds = {file.path: file.kind for file in shadow.ls().files}
    assert kinds == {"run": "executable", "link": "symlink"} | dict.fromkeys(
        ["large.bin", *ODD_NAMES], "file"
    )
    assert shadow.read("link") == b"nowhere"
    assert shadow.read("large.bin") == large
    assert [shadow.read(name) for name in ODD_NAMES] == [os.fsencode(name) for name in ODD_NAMES]


def test_a_shadow_is_frozen(daemon, ws):
    shadow = daemon.open(write(ws, {"a": "1", "b": "1"}))
    write(ws, {"a": "2", "b": None, "c": "3"})
    assert (shadow.read("a"), shadow.read("b")) == (b"1", b"1")
    with pytest.raises(Refused, match="no file c"):
        shadow.read("c")


def test_a_save_of_the_same_size_and_time_is_seen(daemon, ws):
    for number in range(100):
        write(ws, {"a": f"{number:03}"})
        os.utime(ws / "a", (1, 1))
        assert daemon.open(ws).read("a") == b"%03d" % number


def test_later_snapshots_follow_changes_of_shape(daemon, ws, tmp_path):
    repository(ws, {"file": "1", "folder/a": "1", "moved/a": "1"})
    daemon.open(ws)
    shutil.rmtree(ws / "folder")
    (ws / "moved").rename(tmp_path / "outside")
    write(ws, {"file": None})
    write(ws, {"file/inner": "2", "folder": "2", "moved": Link(str(tmp_path / "outside"))})
    assert names(daemon.open(ws)) == {"file/inner", "folder", "moved"}


def test_no_real_git_folder_is_touched(daemon, ws, tmp_path):
    """cline/cline#1313, dagger/container-use#161"""
    library = repository(tmp_path / "library", {"lib.py": "x = 1\n"})
    main = repository(tmp_path / "main", {"a.py": "y = 1\n"})
    git(main, "submodule", "add", "-q", str(library), "vendor")
    git(main, "commit", "-qm", "vendor")
    git(main, "worktree", "add", "-q", str(ws))
    git(ws, "submodule", "update", "-q", "--init")
    repository(ws / "nested", {"n.py": "z = 1\n", ".gitignore": "junk\n"})
    write(ws, {"nested/junk": ""})
    write(tmp_path, {"spy": Executable(f"#!/bin/sh\ntouch {tmp_path}/spied\n".encode())})
    git(main, "config", "core.fsmonitor", str(tmp_path / "spy"))
    os.utime(ws / "a.py")  # a stale index, which `git status` would rewrite
    before = state(tmp_path, times=True)

    shadow = daemon.open(ws)
    files = {"a.py", ".gitmodules", "vendor/lib.py", "nested/n.py", "nested/.gitignore"}
    assert names(shadow) == files
    shadow.write("vendor/lib.py", b"x = 2\n")
    shadow.write("nested/n.py", b"z = 2\n")
    assert shadow.lint().clean
    shadow.diff()
    shadow.promote(dry_run=True)
    assert state(tmp_path, times=True) == before

    promotion = shadow.promote()
    assert (ws / "vendor/lib.py").read_text() == "x = 2\n"
    daemon.undo(promotion.id)
    after = state(tmp_path, times=True)
    assert after.keys() == before.keys()
    assert all(after[path] == before[path] for path in before if ".git" in path.split("/"))


def test_a_subfolder_obeys_its_repository_unless_that_ignores_it(daemon, ws):
    repository(ws, {".gitignore": "*.log\nscratch/\n", "app/a": "", "other": ""})
    write(ws, {"app/b.log": "", "scratch/c": ""})
    assert names(daemon.open(ws / "app")) == {"a"}
    assert names(daemon.open(ws / "scratch")) == {"c"}


def test_a_broken_repository_is_read_as_a_folder_with_a_warning(daemon, ws):
    shadow = daemon.open(write(ws, {".git": "gitdir: /nowhere\n", "a": ""}))
    assert names(shadow) == {"a"}
    assert "plain folder" in shadow.warnings[0]


@pytest.mark.parametrize("make", [write, repository])
def test_an_ignored_file_is_live_until_an_edit_names_it(daemon, ws, make):
    make(ws, {".gitignore": ".env\n"})
    shadow = daemon.open(write(ws, {".env": "A=1\n"}))
    write(ws, {".env": "A=2\n"})
    assert shadow.read(".env") == b"A=2\n"
    shadow.apply("--- a/.env\n+++ b/.env\n@@ -1 +1,2 @@\n A=2\n+B=3\n")
    (file,) = shadow.diff().files
    assert (file.path, file.change, file.added, file.removed) == (".env", "modified", 1, 0)
    promotion = shadow.promote()
    assert (ws / ".env").read_text() == "A=2\nB=3\n"
    daemon.undo(promotion.id)
    assert (ws / ".env").read_text() == "A=2\n"


def test_clean_up_follows_no_link(home, ws, tmp_path):
    """anthropics/claude-code#75275"""
    outside = write(tmp_path / "outside", {"precious.py": "x = 1\n"})
    write(ws, {"out": Link(str(outside)), "up": Link("../outside"), "a.py": ""})
    before = state(outside, times=True)
    shadow = home.daemon.open(ws)
    shadow.rm("out")
    shadow.write("out/precious.py", b"x = 2\n")
    assert shadow.lint().clean
    shadow.close(purge=True)
    home.daemon.gc()
    home.daemon.stop()
    assert state(outside, times=True) == before


def test_the_checkout_is_followed_however_git_keeps_its_refs(daemon, ws):
    repository(ws, {"a": "1"})
    for number, step in enumerate(
        (
            ("status",),
            ("commit", "--allow-empty", "-m", "loose"),
            ("pack-refs", "--all"),
            ("commit", "--allow-empty", "-m", "over the packed one"),
            ("pack-refs", "--all"),
            ("checkout", "-b", "other"),
            ("checkout", "--detach", "HEAD~"),
        )
    ):
        git(ws, *step)
        shadow = daemon.open(ws)
        shadow.write("a", b"2")
        shadow.export(branch=f"export{number}")
        assert git(ws, "rev-parse", f"export{number}~") == git(ws, "rev-parse", "HEAD")
        assert shadow.info().branch == git(ws, "branch", "--show-current").decode().strip()
