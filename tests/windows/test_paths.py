import _winapi
import contextlib
import os
import stat
import threading
from pathlib import Path

from shadowd.system import remove_tree
from tests.support import contents, refused, write


def test_drive_letters_and_backslashes(daemon, ws):
    write(ws, {"src/a.txt": "one\n"})
    shadow = daemon.open(str(ws).upper().replace("\\", "/"))
    assert shadow.workspace == str(ws)
    absolute = str(ws / "src/a.txt")
    for name in (r"src\a.txt", absolute, absolute[0].lower() + absolute[1:], rf"\\?\{absolute}"):
        assert shadow.read(name) == b"one\n"
    shadow.apply(f"{absolute}\n<<<<<<< SEARCH\none\n=======\ntwo\n>>>>>>> REPLACE\n")
    assert [file.path for file in shadow.diff().files] == ["src/a.txt"]


def test_names_that_windows_would_take_for_something_else(daemon, ws):
    shadow = daemon.open(write(ws, {"a.txt": ""}))
    for name in (
        *("NUL", "d/con.txt", "COM1", "aux .c", "a.txt.", "d /a", "a.txt:stream", "a.txt::$DATA"),
        *(r"C:\Windows\x", "C:x", r"\x", r"\\.\pipe\x", r"..\x", r"d\..\..\x", "a?", r"d\.GIT\x"),
        "GIT~1/config",
    ):
        assert refused(shadow.write, name, b"x").code == "bad_path", name
    assert len(shadow.write("console.nul", b"").files) == 1


def test_names_that_differ_only_in_case(daemon, ws):
    write(ws, {"Src/a.txt": "1", ".gitignore": "*.*v\n*.*V\n", "a.env": "key"})
    shadow = daemon.open(write(ws, {".shadowignore": "a.env\nkeys/\n", "Keys/k": ""}))
    assert refused(shadow.read, "Keys/k").code == "hidden"
    assert refused(shadow.mv, "Src", "src").code == "bad_path"
    for name in ("Src/A.txt", "src/b.txt"):
        assert "one name" in refused(shadow.write, name, b"2").message
    assert refused(shadow.read, "A.ENV").code == "hidden"
    shadow.mv("Src/a.txt", "Src/A.txt")
    promotion = shadow.promote()
    assert os.listdir(ws / "Src") == ["A.txt"]
    daemon.undo(promotion.id)
    assert os.listdir(ws / "Src") == ["a.txt"]
    shadow.write("new.txt", b"theirs")
    write(ws, {"NEW.txt": "mine"})
    assert [c.kind for c in refused(shadow.promote).conflicts] == ["case"]


def test_a_path_of_over_260_characters(daemon, ws):
    name = "/".join(["f" * 60] * 6) + "/deep.py"
    shadow = daemon.open(ws)
    shadow.write(name, "print(nothing)\n")
    assert {finding.path for finding in shadow.lint().introduced} == {name}
    promotion = shadow.promote()
    assert daemon.open(ws).read(name) == b"print(nothing)\n"
    daemon.undo(promotion.id)
    assert os.listdir(ws) == []


def test_read_only_files_batch_files_and_run_bits(daemon, ws):
    before = contents(write(ws, {"locked": "1", "gone": "1", "run.bat": "1"}))
    for name in ("locked", "gone"):
        (ws / name).chmod(stat.S_IREAD)
    shadow = daemon.open(ws)
    shadow.rm("gone")
    for name in ("locked", "run.bat", "new.sh"):
        shadow.write(name, b"2", executable=True)
    promotion = shadow.promote()
    assert contents(ws) == {"locked": b"2", "run.bat": b"2", "new.sh": b"2"}
    assert not os.access(ws / "locked", os.W_OK)
    daemon.undo(promotion.id)
    assert contents(ws) == before


def test_a_file_that_is_held_open_is_waited_for_then_all_rolls_back(daemon, ws):
    before = contents(write(ws, {"a": "1", "b": "1", "c": "1"}))
    shadow = daemon.open(ws)
    shadow.rm("a")
    for name in ("b", "c", "d/e"):
        shadow.write(name, b"2")
    with open(ws / "c", "rb") as held:
        refusal = refused(shadow.promote)
        assert f"{ws / 'c'}, so nothing was changed: another program has it open" in refusal.message
        assert (contents(ws), sorted(os.listdir(ws))) == (before, ["a", "b", "c"])
        (letting_go := threading.Timer(0.3, held.close)).start()
        shadow.promote()
        letting_go.join()
    assert contents(ws) == {"b": b"2", "c": b"2", str(Path("d/e")): b"2"}


def test_a_new_symlink_is_linted_and_without_the_privilege_refused(daemon, ws, tmp_path):
    shadow = daemon.open(write(ws, {"real.py": "one = 1\n"}))
    shadow.apply(
        "diff --git a/link.py b/link.py\nnew file mode 120000\n--- /dev/null\n+++ b/link.py\n"
        "@@ -0,0 +1 @@\n+real.py\n\\ No newline at end of file\n"
    )
    shadow.write("use.py", "from link import one\n\nprint(one)\n")
    assert not shadow.lint().introduced
    shadow.write("real.py", "two = 2\n")
    assert [finding.path for finding in shadow.lint().introduced] == ["use.py"]
    try:
        os.symlink("real.py", tmp_path / "probe")
        os.lstat(tmp_path / "probe")
    except OSError:
        assert "Developer Mode" in refused(shadow.promote).message
        assert contents(ws) == {"real.py": b"one = 1\n"}
    else:
        shadow.promote()
        assert os.readlink(ws / "link.py") == "real.py"


def test_clean_up_follows_no_junction(tmp_path):
    top = Path(os.environ.get("WINE_LINKS") or tmp_path).absolute()
    write(top, {"theirs/file": "kept", "ours/file": ""})
    if top == tmp_path:
        _winapi.CreateJunction(str(top / "theirs"), str(top / "ours/junction"))
    assert (top / "ours/junction/file").read_text() == "kept"
    with contextlib.suppress(OSError):  # Wine cannot remove what stands in for a junction
        remove_tree(top / "ours")
    assert contents(top / "theirs") == {"file": b"kept"}
