import difflib
import os
import re
import subprocess

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from shadowd.edits.apply import edit_text
from shadowd.entries import Kind
from shadowd.errors import ShadowError
from tests.edits.support import apply, check
from tests.support import Executable, Link, git, repository, write


def test_a_real_git_diff_of_every_kind(ws):
    long = "".join(f"line {n}\n" for n in range(30))
    odd = os.fsdecode(b'odd "\xe9\t.txt')
    before = {
        "a/edit": long,
        "old name": long.upper(),
        "gone": "x\n",
        "mode": "m\n",
        "bare": "1\n2",
    }
    before |= {
        "crlf": b"1\r\n2\r\n",
        "bom": b"\xef\xbb\xbf1\n2\n",
        "latin": b"\xe9\n\xe8\n",
        odd: "1\n",
    }
    before |= {"dashes": "-- a\nkeep\n", "was empty": ""}
    after = {"a/edit": long.replace("line 1\n", "").replace("line 25", "x"), "old name": None}
    after |= {"new name": long.upper() + "more\n", "gone": None, "mode": Executable(b"m\n")}
    after |= {"bare": "1\n", "crlf": b"1\r\n3\r\n", "bom": b"\xef\xbb\xbf0\n2\n", odd: "2"}
    after |= {"latin": b"\xe9\n\xe7\n", "b/new": "n\n", "empty": "", "link": Link("mode")}
    after |= {"dashes": "++ b\nkeep\n", "was empty": "full\n"}
    write(repository(ws, before), after)
    git(ws, "add", "-A")
    git(ws, "commit", "-qm", "Change it\n\n- a bullet")
    for command in (
        ["diff", "HEAD~"],
        ["diff", "-U0", "--no-prefix", "HEAD~"],
        ["format-patch", "-1", "--stdout"],
    ):
        result = check(before, edit_text(git(ws, *command)), after)
        assert (result.files["mode"].kind, result.files["link"].kind) == (
            Kind.EXECUTABLE,
            Kind.SYMLINK,
        )


def test_diff_u_with_timestamps(ws):
    write(ws, {"a/f": "1\n2\n", "b/f": "1\n3\n"})
    done = subprocess.run(["diff", "-ru", "a", "b"], cwd=ws, capture_output=True, check=False)
    check({"f": "1\n2\n"}, done.stdout.decode(), {"f": "1\n3\n"})


LINES = st.lists(
    st.sampled_from(["a\n", "b\n", "\n", "  a\n", "-- c\n", "++ d\n", "@@\n"]), max_size=14
)


@given(old=LINES, new=LINES, context=st.integers(0, 3))
def test_a_well_formed_diff_of_repetitive_text_is_exact(old, new, context):
    assume(old != new)
    diff = "".join(difflib.unified_diff(old, new, "a/f", "b/f", n=context))
    try:
        result = apply({"f": "".join(old)}, diff)
    except ShadowError as error:  # it repeats lines that are there, as a diff sent twice would
        assert error.code == "already_applied"
    else:
        assert result.files["f"].data.decode() == "".join(new)


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        ("--- a/f\n+++ b/f\n@@ -1 +1 @@\n-9\n+3\n", "no_match"),
        ("--- a/f\n+++ b/f\n@@ -9,0 +10 @@\n+3\n", "no_match"),
        ("--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n 1\n-2\n", "cut_off"),
        ("--- a/f\n+++ b/f\n", "malformed_edit"),
        ("@@ -1 +1 @@\n-1\n+3\n", "malformed_edit"),
        ("--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+3\n", "file_exists"),
        ("--- a/../f\n+++ b/../f\n@@ -1 +1 @@\n-1\n+3\n", "bad_path"),
        ("diff --git a/f b/f\nBinary files a/f and b/f differ\n", "malformed_edit"),
        ("", "no_edit"),
    ],
)
def test_refusals(edit, code):
    check({"f": "1\n2\n"}, edit, code)


def test_the_hint_names_the_file_only_where_the_text_does_not():
    files = {"f": "1\n", "g": "1\n"}
    check(files, "@@ -1 +1 @@\n-1\n+2\n", {"g": "2\n"}, path="g")
    check(files, "--- f\n+++ f\n@@ -1 +1 @@\n-1\n+2\n", {"f": "2\n"}, path="g")


@pytest.mark.parametrize("names", ["f f.new", "f.orig f", "old/f new/f"])
def test_a_diff_against_a_copy_is_no_rename(names):
    old, new = names.split()
    check({"f": "1\n"}, f"--- {old}\n+++ {new}\n@@ -1 +1 @@\n-1\n+2\n", {"f": "2\n"})


@pytest.mark.parametrize("header", ["@@ -2 +2 @@", "@@ def a():"])
def test_a_diff_sent_twice_does_not_go_on_to_a_twin(header):
    text = "def a():\n    return 1\n\ndef b():\n    return 1\n"
    edit = f"--- f\n+++ f\n{header}\n-    return 1\n+    return 3\n"
    check({"f": text}, edit, {"f": text.replace("1", "3", 1)})
    check({"f": text.replace("1", "3", 1)}, edit, "already_applied")


def test_what_is_passed_over_is_warned_of():
    edit = "--- a/f\n+++ b/f\n@@ class Gone:\n-1\n+2\nOnly in b: new\n"
    only_in, anchor = check({"f": "1\n"}, edit, {"f": "2\n"}).warnings
    assert ("Only in b: new" in only_in, "class Gone" in anchor) == (True, True)


def test_blank_context_around_one_line_is_not_double_spacing():
    edit = "--- a\n+++ a\n@@ -2,4 +2,5 @@\n\nclass A:\n\n+    x = 1\n    y = 2\n\nDone.\n"
    files = apply({"a": "#\n\nclass A:\n\n    y = 2\n"}, edit).files
    assert files["a"].data == b"#\n\nclass A:\n\n    x = 1\n    y = 2\n"


@pytest.mark.parametrize(("count", "warnings"), [(2, 0), (4, 1)])
def test_a_bare_diff_that_ends_short_of_its_count_warns(count, warnings):
    edit = f"--- a/a\n+++ b/a\n@@ -1,2 +1,{count} @@\n x\n-y\n+z"
    result = check({"a": "x\ny\n"}, edit, {"a": "x\nz\n"})
    assert ["cut off" in warning for warning in result.warnings] == [True] * warnings


def test_the_closest_text_of_a_legacy_file_can_be_copied():
    files = {"a": "café au lait\nprice = 1\n".encode("latin-1")}
    edit = "--- a/a\n+++ b/a\n@@ @@\n {}\n-price = 1\n+price = 2\n"
    refusal = check(files, edit.format("cafe con leche"), "no_match")
    shown = refusal.hint.split("1 | ")[1].partition("\n")[0]
    check(files, edit.format(shown), {"a": files["a"].replace(b"1", b"2")})


BOM = b"\xef\xbb\xbf"


@pytest.mark.parametrize("options", [[], ["-U0"]])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"1\n2\n", b"1\r\n2\r\n"),
        (b"1\r\n2\r\n", b"1\n2\n"),
        (b"1\r\n2\r\n3", b"1\n4\n3"),
        (b"1\r\n2\n3\r\n", b"1\r\n2\r\n3\r\n4\n"),
        (None, b"1\r\n2\r\n"),
        (BOM + b"1\n2\n", b"1\n2\n"),
        (b"1\r\n2\r\n", BOM + b"1\r\n2\r\n"),
    ],
)
def test_a_diff_that_a_program_made_changes_line_endings_and_marks(ws, old, new, options):
    before = {"f": old} if old else {}
    git(write(repository(ws, before), {"f": new}), "add", "-A")
    diff = edit_text(git(ws, "diff", "HEAD", *options))
    for text in (diff, re.sub(r"index .*\n", "", diff)):
        assert apply(before, text).files["f"].data == new


def test_a_change_of_line_endings_that_cannot_be_placed_is_refused():
    check({"f": b"1\r\n2\n"}, "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n-1\n-2\n+1\r\n+2\r\n", "no_match")


@pytest.mark.parametrize("change", ["edit", "add", "rename"])
def test_a_git_diff_that_is_cut_off_anywhere_is_refused(ws, change):
    old = "".join(f"line {n}\n" for n in range(30))
    new = old.replace("line 2\n", "two\nmore\n").replace("line 20", "twenty") + "the end\n"
    before = {} if change == "add" else {"f": old}
    write(repository(ws, before), {"f": None, "g": new} if change == "rename" else {"f": new})
    git(ws, "add", "-A")
    diff = git(ws, "diff", "HEAD").decode()
    for end in range(diff.index("\n", diff.index("\nindex ") + 1), len(diff) - 1):
        with pytest.raises(ShadowError):
            apply(before, diff[:end])
    assert apply(before, diff[:-1]).files


def test_a_git_diff_that_is_cut_off_in_the_context_before_another_file(ws):
    before = {"a": "1\n2\n3\n\n", "b": "1\n"}
    diff = git(write(repository(ws, before), {"a": "0\n2\n3\n\n", "b": "2\n"}), "diff").decode()
    check(before, diff[: diff.index(" 3\n")], "cut_off")
    assert apply(before, diff[: diff.index(" \ndiff")]).files  # blank context may be trimmed
