import pytest

from shadowd.entries import Kind
from shadowd.errors import ShadowError
from tests.edits.support import apply, check, update, v4a
from tests.support import Executable

TWINS = "class A:\n    def go():\n        x\nclass B:\n    def go():\n        x\n"


def test_sections_apply_in_order():
    edit = v4a(
        *("*** Add File: new", "+1", "*** Update File: new", "-1", "+2", "*** Delete File: old"),
        *("*** Update File: run", "*** Move to: bin/run", "@@", "-a", "+b"),
    )
    files = {"old": "", "run": Executable(b"a\n")}
    result = check(files, edit, {"new": "2\n", "old": None, "run": None, "bin/run": "b\n"})
    assert result.files["bin/run"].kind is Kind.EXECUTABLE


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a\nb\nc", b"a\nB\nB2\nc"),
        (b"a\r\nb\r\nc\r\n", b"a\r\nB\r\nB2\r\nc\r\n"),
        (b"a\nb\r\nc\n", b"a\nB\r\nB2\r\nc\n"),
        (b"a\rb\rc\r", b"a\rB\rB2\rc\r"),
        (b"\xef\xbb\xbfa\nb", b"\xef\xbb\xbfa\nB\nB2"),
        (b"a\nb\n\xe9\x0c\xff\n\n", b"a\nB\nB2\n\xe9\x0c\xff\n\n"),
        ("a\r\nb\r\n😀".encode("utf-16"), "a\r\nB\r\nB2\r\n😀".encode("utf-16")),
    ],
)
def test_bytes_outside_the_change_are_kept(before, after):
    edit = update("f", " a", "-b", "+B", "+B2")
    for saved in (edit, "\ufeff" + edit.replace("\n", "\r\n")):
        check({"f": before}, saved, {"f": after})


@pytest.mark.parametrize(
    ("lines", "expect"),
    [
        (["@@ class B:", "-        x", "+        y"], TWINS[:-2] + "y\n"),
        (["@@ class A:", "@@ def go():", "-        x", "+        y"], TWINS.replace("x", "y", 1)),
        (["-        x", "+        y", "*** End of File"], TWINS[:-2] + "y\n"),
        (["@@ class B:", "+    z = 1"], TWINS.replace("B:\n", "B:\n    z = 1\n")),
        (["+z"], TWINS + "z\n"),
    ],
)
def test_evidence_picks_a_place(lines, expect):
    check({"f": TWINS}, update("f", *lines), {"f": expect})


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        (update("f", "-        x", "+        y"), "ambiguous_match"),
        (update("f", "@@ def go():", "-        x", "+        y"), "ambiguous_match"),
        (update("f", "@@ def go():", "+        y"), "ambiguous_match"),
        (update("f", "@@ class C:", "+    y"), "no_match"),
        (update("f", "-class C:", "+class D:"), "no_match"),
        (update("f"), "malformed_edit"),
        (update("f", "-class A:")[:-14], "cut_off"),
        (update("missing", "-a"), "file_not_found"),
        (update("bin", "-a"), "not_text"),
        (update("legacy", "-a", "+é"), "not_text"),
        (update("f", "*** Move to: bin"), "file_exists"),
        (v4a("*** Add File: f", "+x"), "file_exists"),
        (v4a("*** Add File: .git/x", "+x"), "bad_path"),
        (v4a("*** Delete File: d"), "not_a_file"),
        (v4a(), "malformed_edit"),
    ],
)
def test_refusals(edit, code):
    check({"f": TWINS, "bin": b"\0", "legacy": b"a\n\xe9\n", "d/x": ""}, edit, code)


def test_a_file_about_patches_can_be_patched():
    text = "*** Begin Patch\n*** Update File: x\nold\n*** End Patch\n"
    edit = update("f", " *** Begin Patch", " *** Update File: x", "-old", "+new", " *** End Patch")
    check({"f": text}, edit, {"f": text.replace("old", "new")})


@pytest.mark.parametrize(
    ("lines", "expect"),
    [
        (["  * a", "+ * new", "  * b"], {"f": "/*\n * a\n * new\n * b\n */\n"}),
        ([" * a", "+ * new", " * b"], {"f": "/*\n * a\n * new\n * b\n */\n"}),
        ([" * a", "+* new", " * b"], {"f": "/*\n * a\n * new\n * b\n */\n"}),
        ([" * b", " */", "+new"], "ambiguous_match"),
    ],
)
def test_a_comments_own_space_may_have_served_as_the_marker(lines, expect):
    check({"f": "/*\n * a\n * b\n */\n"}, update("f", *lines), expect)


def test_an_exact_fit_out_of_order_does_not_beat_a_looser_one_in_order():
    text = "}\n\nclass A {\n  one();\n  f() {\n  }\n\n  g();\n"
    edit = update("a.js", "-  one();", "+  two();", "@@", " }", "+added();", " ")
    with pytest.raises(ShadowError) as refusal:
        apply({"a.js": text}, edit)
    assert refusal.value.code == "ambiguous_match"
