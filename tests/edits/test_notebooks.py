import json

import pytest

from tests.edits.support import apply, check, update
from tests.support import write

OUTPUT = [{"output_type": "stream", "name": "stdout", "text": ["é\n"]}]


def code(id, source):
    cell = {
        "cell_type": "code",
        "id": id,
        "metadata": {"tags": [id]},
        "source": source.splitlines(True),
    }
    return cell | {"execution_count": 3, "outputs": OUTPUT}


def notebook(*cells, **options):
    whole = {"cells": cells, "metadata": {"ratio": "RATIO"}, "nbformat": 4, "nbformat_minor": 5}
    text = json.dumps(whole, **{"indent": 1, "ensure_ascii": False} | options) + "\n"
    return text.replace('"RATIO"', "1.50")  # which a round trip through json would change


INTRO = {"cell_type": "markdown", "id": "intro", "metadata": {}, "source": ["# Rain"]}
LOAD, SHOW = code("load", "mm = 1\ndays = 2"), code("show", "print(mm)\n")
EDITED = code("load", "mm = 5\ndays = 2") | {"execution_count": None, "outputs": []}


@pytest.mark.parametrize(
    "style", [{}, {"indent": "\t"}, {"indent": 2, "ensure_ascii": True}, {"indent": None}]
)
@pytest.mark.parametrize(
    "edit",
    [
        update("n.ipynb", ' <VSCode.Cell id="load" language="python">', "-mm = 1", "+mm = 5"),
        update("n.ipynb", "@@ #%% vscode.cell [id=load]", "-mm = 1", "+mm = 5"),
        update("n.ipynb", '-\t\t\t\t"mm = 1",', '+\t\t\t\t"mm = 5",'),
        "--- n.ipynb\n+++ n.ipynb\n@@\n-mm = 1\n+mm = 5\n days = 2\n",
        '{"path": "n.ipynb", "old_string": "mm = 1", "new_string": "mm = 5"}',
        'n.ipynb\n```\n# ...\n<VSCode.Cell id="load" language="python">\nmm = 5\ndays = 2\n'
        "# ...\n```",
    ],
)
def test_any_format_edits_a_view_and_every_other_byte_stays(edit, style):
    before, after = (notebook(INTRO, cell, SHOW, **style) for cell in (LOAD, EDITED))
    check({"n.ipynb": before}, edit, {"n.ipynb": after})
    check({"n.ipynb": before.replace("\n", "\r\n")}, edit, {"n.ipynb": after.replace("\n", "\r\n")})


def test_a_diff_of_the_real_json_is_taken_as_that():
    before = notebook(LOAD)
    edit = '--- a/n.ipynb\n+++ b/n.ipynb\n@@\n-  "ratio": 1.50\n+  "ratio": 2\n'
    check({"n.ipynb": before}, edit, {"n.ipynb": before.replace("1.50", "2")})
    check({"n.ipynb": before}, edit.replace(": 2", ": 2,"), "not_text")


def cell(source, id=None):
    return (
        f'<VSCode.Cell {f"id={id!r} " if id else ""}language="python">\n{source}\n</VSCode.Cell>\n'
    )


def test_a_whole_view_moves_adds_and_deletes_cells():
    view = cell("print(mm)", "show") + cell("new = 1") + cell("mm = 1\ndays = 2")
    result = apply({"n.ipynb": notebook(INTRO, LOAD, SHOW)}, view, "n.ipynb")
    moved, new, same = json.loads(result.files["n.ipynb"].data)["cells"]
    assert (moved, same) == (SHOW, LOAD)
    assert (new["source"], new["outputs"], len(new["id"])) == (["new = 1"], [], 8)


def test_a_new_notebook_is_made_from_a_view():
    result = apply({}, f"### New file: `n.ipynb`\n```xml\n{cell('x = 1')}```")
    made = json.loads(result.files["n.ipynb"].data)
    assert (made["nbformat"], made["cells"][0]["source"]) == (4, ["x = 1"])


@pytest.mark.parametrize(
    ("edit", "refusal"),
    [
        ("```python\n" + "x = 1\n" * 20 + "```", "malformed_edit"),
        ('{"cells": []}', "malformed_edit"),
        ('{"cells": [{"id": "load", "source": ["# ... existing code ..."]}]}', "placeholder"),
        (update("n.ipynb", " days = 2", "-</VSCode.Cell>"), "malformed_edit"),
    ],
)
def test_a_view_that_cannot_be_read_is_refused(edit, refusal):
    check({"n.ipynb": notebook(LOAD, SHOW)}, edit, refusal, path="n.ipynb")


@pytest.mark.parametrize("view", ["xml", "text", "json"])
def test_a_view_has_no_outputs_and_can_be_sent_back(shared, ws, view):
    shadow = shared.daemon.open(write(ws, {"n.ipynb": notebook(INTRO, LOAD, SHOW).encode()}))
    text = shared.run("cat", shadow.id, "n.ipynb", "--view", view).stdout.decode()
    assert "mm = 1" in text and "stdout" not in text
    assert shadow.apply(text, "n.ipynb").files == []
    shadow.apply(text.replace("mm = 1", "mm = 5"), "n.ipynb")
    assert shadow.read("n.ipynb").decode() == notebook(INTRO, EDITED, SHOW)


def test_a_diff_is_given_by_cell(shared, ws):
    shadow = shared.daemon.open(write(ws, {"n.ipynb": notebook(INTRO, LOAD, SHOW).encode()}))
    shadow.write("n.ipynb", notebook(EDITED, SHOW, code("new", "x")))
    cells = shadow.diff().files[0].cells
    assert [(c.number, c.id, c.change) for c in cells] == [
        (1, "intro", "deleted"),
        (1, "load", "modified"),
        (3, "new", "added"),
    ]
    shown = shared.run("diff", shadow.id, "--cells").stdout.decode()
    assert "n.ipynb, cell 1 (python): modified\n@@ -1,2 +1,2 @@\n-mm = 1\n+mm = 5\n" in shown


def test_findings_are_given_by_cell(shared, ws):
    setup = code("a", "%matplotlib inline\n!ls\nfiles = !ls\nold_fault\nx = (1\n  % 2)")
    use = code(
        "b", "import asyncio\nfrom lib import f\n%time f()\nawait asyncio.sleep(0)\ndisplay(files)"
    )
    files = {"n.ipynb": notebook(INTRO, setup, code("s", "%%bash\nnot python"), use).encode()}
    shadow = shared.daemon.open(write(ws, files | {"lib.py": "def f(): ...\n"}))
    assert {f.line_text for f in shadow.lint(all=True).existing} == {"old_fault"}

    shadow.apply(
        update(
            "n.ipynb",
            " # Rain",
            " </VSCode.Cell>",
            *(f"+{line}" for line in cell("y = 1").splitlines()),
        )
    )
    assert shadow.lint().clean
    shadow.write("lib.py", b"")
    (finding,) = shadow.lint().introduced
    assert (finding.path, finding.cell, finding.line, finding.column) == ("n.ipynb", 5, 2, 17)
    assert b"n.ipynb:cell 5:2:17  error" in shared.run("lint", shadow.id).stdout
