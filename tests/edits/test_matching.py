"""The ladder, and what a result or a refusal says."""

import pytest

from shadowd.edits.apply import MAX_EDIT_BYTES
from shadowd.edits.match.indent import guess_style
from shadowd_client import Refused
from tests.edits.support import check, update

FILE = "def f():\n    a = “x”\n\n    b = 2\n    c = 3\n    d = 4\n"


@pytest.mark.parametrize(
    ("number", "lines"),
    [
        (1, ["     b = 2", "-    c = 3", "+    c = 0"]),
        (2, ["     b = 2  ", "-    c = 3", "+    c = 0"]),
        (3, ['     a = "x"', " ", "     b = 2", "-    c = 3", "+    c = 0"]),
        (4, [" b = 2", "-c = 3", "+c = 0"]),
        (5, ["     a = “x”", "     b = 2", "-    c = 3", "+    c = 0"]),
        (6, ["     b = 2", "-    c = 3\\n    d = 4", "+    c = 0\\n    d = 4"]),
        (7, ["     b = 22", "-    c = 3", "+    c = 0", "     d = 4"]),
    ],
)
def test_the_result_says_which_pass_matched_and_warns_if_it_was_loose(number, lines):
    result = check({"f": FILE}, update("f", *lines), {"f": FILE.replace("c = 3", "c = 0")})
    assert [(hunk.path, hunk.number, hunk.match_pass) for hunk in result.hunks] == [
        ("f", 1, number)
    ]
    assert len(result.warnings) == (number > 1)


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("a\n\tb\n\tc\n  d", "\t"),
        ("a\n    b\nc\n  d\n", "  "),
        ("a\n   b\n", "   "),
        ("a\nb", "    "),
    ],
)
def test_a_style_is_guessed(text, unit):
    assert guess_style(text.split("\n")) == unit


def test_a_refusal_shows_the_closest_text_with_its_line_numbers():
    text = "".join(f"value_{n} = compute({n})\n" for n in range(100))
    edit = update(
        "f", "@@", "-value_1 = compute(1)", "@@", " value_70 = compute(70)", "-value_71 = calc(71)"
    )
    refusal = check({"f": text}, edit, "no_match")
    assert refusal.message == (
        "f, hunk 2: it expects 'value_71 = calc(71)' where line 72 has 'value_71 = compute(71)'."
    )
    assert "71 | value_70 = compute(70)\n72 | value_71 = compute(71)\n" in refusal.hint


@pytest.mark.parametrize(
    "edit",
    [
        update("f", "     b = 2", "+    new = 1"),
        update("f", "     b = 2", "+    new = 1", "     c = 3"),
        update("f", "     b = 2", "-    c = 3", "     d = 4"),
        update("f", "-    d = 4", "+        d = 4"),
        update("f", "+print(f())"),
        "f\n<<<<<<< SEARCH\n    c = 3\n=======\n    c = 30\n>>>>>>> REPLACE\n",
        '{"path": "f", "old_string": "def f", "new_string": "async def f"}',
        '{"path": "f", "old_string": "    c = 3\\n", "new_string": "    see = 3\\n"}',
    ],
)
def test_an_edit_sent_twice_is_told_so(daemon, ws, edit):
    shadow = daemon.open(ws)
    shadow.write("f", FILE)
    shadow.apply(edit)
    with pytest.raises(Refused, match="applied already"):
        shadow.apply(edit)


def test_text_over_the_limit_is_refused(shared, ws):
    shadow = shared.daemon.open(ws)
    reply = shared.json("apply", shadow.id, stdin=b"x" * (MAX_EDIT_BYTES + 1), status=3)
    assert reply["error"]["code"] == "too_large"


@pytest.mark.parametrize("codec", ["utf-16", "utf-8-sig", "cp1252"])
def test_edit_text_is_read_as_it_was_saved(shared, ws, codec):
    shadow = shared.daemon.open(ws)
    shadow.write("f", "café\nold\n")
    assert (
        shared.run(
            "apply", shadow.id, stdin=update("f", " café", "-old", "+new").encode(codec)
        ).returncode
        == 0
    )
    accented = update("f", "-new", "+thé").encode(codec)
    if codec == "cp1252":  # what it adds is not guessed at
        assert (
            "--encoding"
            in shared.json("apply", shadow.id, stdin=accented, status=3)["error"]["hint"]
        )
    shared.json(
        "apply", shadow.id, *(["--encoding", codec] if codec == "cp1252" else []), stdin=accented
    )
    assert shadow.read("f").decode() == "café\nthé\n"


def test_a_reply_with_old_mac_endings_or_terminal_colours():
    diff = "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-1\n+2\n"
    coloured = "".join(f"\x1b[1m{line}\x1b[m\n" for line in diff.splitlines())
    for edit in (diff.replace("\n", "\r"), coloured):
        check({"f": "1\n"}, edit, {"f": "2\n"})


@pytest.mark.parametrize("divider", ["#" * 40, "# " + "-" * 20, "#"])
def test_a_divider_above_a_changed_statement_is_not_taken_for_a_new_heading(divider):
    files = {"a.py": f"a = 1\n\n{divider}\nimport re\nb = 2\nc = 3\n"}
    gap = "# ... existing code ..."
    check(files, f"```\n{gap}\n{divider}\nimport os\nb = 2\n{gap}\n```", "no_match", path="a.py")


def test_a_new_doc_comment_may_open_as_an_old_one_does():
    old, new = (f"/**\n * {name}.\n */\nfunction {name}() {{}}\n" for name in ("old", "new"))
    gap, last = "// ... existing code ...\n", "function last() {}\n"
    edit = f"```\n{gap}{new}{last}```"
    check({"a.js": old + last}, edit, {"a.js": old + new + last}, path="a.js")
