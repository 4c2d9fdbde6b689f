import os
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shadowd.entries import Change, Entry, Kind
from shadowd.store import renames
from shadowd.store.blobs import Blobs
from shadowd_client import Refused
from tests.shadows.test_snapshots import ODD_NAMES
from tests.support import Executable, Link, change, git, refused, repository, state, write


@pytest.mark.parametrize(
    "path",
    [
        *("../x", "a/../../x", "/etc/passwd", "", ".", "a\0b", "x" * 300, "a/" * 200 + "b"),
        *(".git/config", "sub/.GIT/hooks/x", ".git", ".git. /x", "GIT~1/x", ".g\u200cit/x"),
        *("link/x", "a.txt/x"),
    ],
)
def test_a_bad_path_is_refused(daemon, ws, tmp_path, path):
    shadow = daemon.open(write(ws, {"a.txt": "", "link": Link(str(tmp_path))}))
    with pytest.raises(Refused) as refusal:
        shadow.write(path, b"x")
    assert refusal.value.code == "bad_path"
    assert refusal.value.hint
    assert shadow.info().revision == 0


def test_an_absolute_path_inside_the_workspace_is_taken(daemon, ws, tmp_path):
    (tmp_path / "alias").symlink_to(ws)
    shadow = daemon.open(tmp_path / "alias")
    shadow.write(ws / "a", b"1")
    assert shadow.read(tmp_path / "alias" / "a") == shadow.read("./x/../a") == b"1"


def test_write_keeps_the_run_bit_and_refuses_links_and_folders(daemon, ws):
    shadow = daemon.open(write(ws, {"run": Executable(b"1"), "link": Link("run"), "d/f": ""}))
    shadow.write("run", b"2")
    assert shadow.ls("run").files[0].kind == "executable"
    for path in ("link", "d"):
        with pytest.raises(Refused) as refusal:
            shadow.write(path, b"x")
        assert refusal.value.code == "not_a_file"


def test_rm_and_mv_take_files_and_folders(daemon, ws):
    shadow = daemon.open(write(ws, {"d/a": "1", "d/e/b": "2", "c": "3", "gone/x": "4"}))
    moved = shadow.mv("d", "n/d")
    assert [(f.old_path, f.path) for f in moved.files] == [("d/a", "n/d/a"), ("d/e/b", "n/d/e/b")]
    shadow.rm("gone")
    for call, code in (
        (lambda: shadow.mv("c", "n/d/a"), "file_exists"),
        (lambda: shadow.mv("n", "n/inner"), "bad_path"),
        (lambda: shadow.mv("d", "z"), "file_not_found"),
        (lambda: shadow.rm("gone"), "file_not_found"),
    ):
        with pytest.raises(Refused) as refusal:
            call()
        assert refusal.value.code == code
    assert [file.path for file in shadow.ls().files] == ["c", "n/d/a", "n/d/e/b"]


def test_revisions_count_changes_and_guard_them(daemon, ws):
    shadow = daemon.open(ws)
    assert shadow.write("a", b"1", if_revision=0).revision == 1
    assert shadow.write("a", b"1").revision == 1
    for call in (shadow.promote, lambda **guard: shadow.rm("a", **guard)):
        with pytest.raises(Refused) as refusal:
            call(if_revision=0)
        assert refusal.value.code == "stale_revision"


def test_an_edit_that_fails_half_way_changes_nothing(daemon, ws):
    shadow = daemon.open(write(ws, {"a": "1\n"}))
    for second in ("*** Update File: a\n-2\n+3", "*** Add File: a/b\n+3", "*** Add File: ../b\n+3"):
        with pytest.raises(Refused):
            shadow.apply(f"*** Begin Patch\n*** Add File: new\n+x\n{second}\n*** End Patch")
    assert (shadow.info().revision, shadow.diff().files) == (0, [])


def check_git_applies_the_diff(daemon, ws, shadow):
    copy = shutil.copytree(ws, ws.parent / "copy", symlinks=True)
    git(copy, "apply", "--allow-empty", data=shadow.diff().patch)
    shadow.promote()
    assert state(copy) == state(ws)
    shutil.rmtree(copy)


def test_git_applies_a_diff_of_every_kind_of_change(daemon, ws):
    lines = "".join(f"line {n}\n" for n in range(40))
    files = {"text": lines, "old": lines.upper(), "same": "s\n", "crlf": b"a\r\nb\r\n", "bare": "x"}
    files |= {"bin": b"\0\1", "gone.bin": b"\0\2", "mode": "m", "link": Link("text"), "f": "f"}
    write(ws, files | {"empty": "", "d/x": "dx"} | dict.fromkeys(ODD_NAMES, "odd\n"))
    shadow = daemon.open(ws)
    shadow.mv("old", "new name")
    shadow.mv("same", "dir/same")
    change(shadow, dict.fromkeys(["link", "f", "d", "gone.bin", "empty"]))
    change(shadow, {"text": lines.replace("line 3\n", "").replace("line 30", "thirty") + "end"})
    change(shadow, {"new name": lines.upper() + "more\n", "crlf": b"a\r\nc\r\n", "bare": "x\n"})
    change(shadow, {"bin": os.urandom(300) + b"\0", "mode": Executable(b"m"), "link": "real"})
    change(shadow, {"f/inner": "i", "d": "now a file", "blank": "", "utf16": "é".encode("utf-16")})
    change(shadow, {name: f"{number}\n" for number, name in enumerate(ODD_NAMES)})
    check_git_applies_the_diff(daemon, ws, shadow)


LINES = st.lists(st.sampled_from([b"a\n", b"b\n", b"\n", b"c\r\n", b"-- d\n", b"e"]), max_size=25)


@settings(max_examples=40)
@given(old=LINES, new=LINES)
def test_git_applies_any_diff(daemon, ws, old, new):
    shadow = daemon.open(write(ws, {"f": b"".join(old)}))
    shadow.write("f", b"".join(new))
    check_git_applies_the_diff(daemon, ws, shadow)


def test_replies_larger_than_a_grpc_message_arrive_whole(daemon, ws):
    data = b"".join(b"%07d\n" % n for n in range(700_000))
    shadow = daemon.open(repository(ws, {}))
    shadow.write("big.txt", data)
    assert shadow.read("big.txt") == data
    assert shadow.diff().patch.count(b"\n+") == 700_001


@pytest.mark.parametrize("ignored", ["", "link"])
def test_a_path_below_a_linked_folder_is_told_its_real_name(daemon, ws, ignored):
    files = {"real/a": "1\n", "d/link": Link("../real"), ".gitignore": ignored}
    shadow = daemon.open(write(ws, files))
    edit = '{"path": "d/link/a", "old_string": "1", "new_string": "2"}'
    for call, argument in (
        (shadow.apply, edit),
        (shadow.read, "d/link/a"),
        (shadow.rm, "d/link/a"),
    ):
        refusal = refused(call, argument)
        assert "d/link, which is a symlink" in refusal.message
        assert refusal.hint == "Name the real file: real/a"
    assert refused(shadow.write, "d/link/b", "3").hint == "Name the real file: real/b"


@pytest.mark.parametrize("forms", [("caf\xe9", "cafe\u0301"), ("cafe\u0301", "caf\xe9")])
def test_a_name_in_another_unicode_form_means_the_file_that_is_there(daemon, ws, forms):
    own, other = forms
    shadow = daemon.open(write(ws, {f"{own}/{own}": "1\n"}))
    shadow.apply(f"--- a/{other}/{other}\n+++ b/{other}/{other}\n@@ -1 +1 @@\n-1\n+2\n")
    shadow.write(f"{other}/b", "3")
    assert [(f.path, f.change) for f in shadow.diff().files] == [
        (f"{own}/b", "added"),
        (f"{own}/{own}", "modified"),
    ]
    add = "--- /dev/null\n+++ b/{}\n@@ -0,0 +1 @@\n+4\n".format
    assert refused(shadow.apply, add(f"{other}/{other}")).code == "file_exists"
    assert refused(shadow.apply, add(f"x{own}") + add(f"x{other}")).code == "bad_path"
    shadow.mv(own, other)
    assert [f.path for f in shadow.ls().files] == [f"{other}/b", f"{other}/{own}"]


def test_moving_many_files_of_one_name_takes_few_comparisons(tmp_path, monkeypatch):
    blobs, compared = Blobs(tmp_path / "blobs", tmp_path), []
    header = "".join(f"# licence {n}\n" for n in range(20))

    def entry(text):
        return Entry(Kind.FILE, blobs.put(f"{header}{text}\n".encode()))

    class Counted(frozenset):
        def __and__(self, other):
            compared.append(1)
            return super().__and__(other)

    lines = renames._lines
    monkeypatch.setattr(renames, "_lines", lambda *given: Counted(lines(*given)))
    changes = [Change(f"old/p{n}/index.js", entry(f"old {n}"), None) for n in range(400)]
    changes += (Change(f"new/p{n}/index.js", None, entry(f"new {n}")) for n in range(400))
    found = renames.with_renames(changes, blobs)
    assert [c.renamed_from for c in found] == [f"old/p{n}/index.js" for n in range(400)]
    assert 400 <= len(compared) <= 400 * 64
