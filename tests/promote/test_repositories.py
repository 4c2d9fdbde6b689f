"""Writing into repositories as people set them up: sparse, with CRLF, and for a group."""

import os
import stat
import struct

import pytest

from tests.edits.support import v4a
from tests.support import Executable, change, git, refused, repository, write

CRLF = b"a\r\nb\r\nc\r\nd\r\n"


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
@pytest.mark.parametrize("path", ["out/a", "out", "out/a/b"])
def test_a_file_outside_a_sparse_checkout_is_not_replaced(daemon, ws, index, path):
    repository(ws, {"in/a": "1", "out/a": "2"})
    git(ws, "sparse-checkout", "set", index, "in")
    shadow = daemon.open(ws)
    refusal = refused(shadow.apply, v4a(f"*** Add File: {path}", "+3"))
    assert (refusal.code, "sparse-checkout add out" in refusal.hint) == ("file_exists", True)
    shadow.write("out/new", "4")
    assert shadow.promote().id


def test_nor_by_a_change_that_was_made_before_it_was_left_out(daemon, ws):
    shadow = daemon.open(repository(ws, {"in/a": "1"}))
    shadow.write("out/a", "3")
    repository(ws, {"out/a": "2"})
    git(ws, "sparse-checkout", "set", "in")
    assert refused(shadow.promote).code == refused(shadow.export, branch="b").code == "file_exists"


@pytest.mark.parametrize("rule", ["input", "true", "* text=auto", "* text=auto eol=lf", "* text"])
def test_commits_convert_line_endings_as_git_add_does(daemon, ws, rule):
    repository(ws, {"old": CRLF})
    if "*" in rule:
        write(ws, {".git/info/attributes": rule})
    else:
        git(ws, "config", "core.autocrlf", rule)
    shadow, mine = daemon.open(ws), CRLF.replace(b"b", b"mine")
    change(shadow, {"old": CRLF.replace(b"b", b"B"), "new": CRLF})
    warnings = shadow.export(branch="out").warnings
    assert bool(warnings) == (rule == "* text")  # by that rule, git calls the file modified
    git(write(ws, {"old": mine}), "add", "-A")
    expected = git(ws, "rev-parse", ":old")
    shadow.promote(on_conflict="stash")
    git(ws, "add", "-A")
    assert git(ws, "rev-parse", "stash:old") == expected
    assert git(ws, "write-tree") == git(ws, "rev-parse", "out^{tree}")


def modes(root, *names):
    return [oct(stat.S_IMODE((root / name).stat().st_mode))[2:] for name in names]


@pytest.fixture(params=[(0o002, ["775", "664", "775"]), (0o077, ["700", "600", "700"])])
def with_umask(request, daemon):
    daemon.info()  # it starts under another
    usual = os.umask(request.param[0])
    yield request.param[1]
    os.umask(usual)


def test_new_files_follow_the_clients_umask(daemon, ws, tmp_path, with_umask):
    shadow = daemon.open(ws)
    change(shadow, {"d/a": "1", "d/run": Executable(b"2")})
    shadow.export(dir=tmp_path / "out")
    shadow.promote()
    daemon.try_edit(ws, v4a("*** Add File: e/a.txt", "+1"), promote=True)
    for root in (ws, tmp_path / "out"):
        assert modes(root, "d", "d/a", "d/run") == with_umask
    assert modes(ws, "e", "e/a.txt") == with_umask[:2]
    made = shadow.run("touch made; stat -c %a made", sandbox="none").stdout
    assert made.decode().strip() == with_umask[1]


def test_a_default_acl_and_a_groups_folder_outrank_it(daemon, ws, with_umask):
    entries = ((1, 7), (4, 7), (32, 0))  # the owner, the group and others
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *each, -1) for each in entries)
    write(ws, {"acl/keep": "", "group/keep": ""})
    (ws / "group").chmod(0o2775)
    try:
        os.setxattr(ws / "acl", "system.posix_acl_default", acl)
    except OSError:
        pytest.skip("this file system has no ACLs")
    shadow = daemon.open(ws)
    change(shadow, {"acl/d/a": "1", "group/d/a": "2"})
    shadow.promote()
    assert modes(ws, "acl/d", "acl/d/a", "group/d") == ["770", "660", f"2{with_umask[0]}"]
