"""The edit tools of agent hosts, as bare arguments and as the payloads of their hooks."""

import json

import pytest

from shadowd_client import Refused
from tests.edits.support import apply, check, update
from tests.edits.test_notebooks import INTRO, LOAD, SHOW, code, notebook
from tests.support import write

FILES = {"rain.py": "mm = 1\n"}
PATCH = update("rain.py", "-mm = 1", "+mm = 5")
NOTEBOOK = {"n.ipynb": notebook(INTRO, LOAD, SHOW)}
NOT_RUN = {"execution_count": None, "outputs": []}


def hook(tool, arguments, cwd="."):
    return {"session_id": "s", "cwd": cwd, "tool_name": tool, "tool_input": arguments}


def payloads(tool, arguments):
    for payload in (
        arguments,
        hook(tool, arguments),
        hook(tool, arguments) | {"tool_response": {"content": "done\n"}},
        {"input": {"tool": tool}, "output": {"args": arguments}},
        {"input": {"tool": tool, "args": arguments}, "output": {"output": "done\n"}},
    ):
        yield from (json.dumps(payload), json.dumps(payload, indent=1))


@pytest.mark.parametrize(
    "arguments",
    [
        {"command": PATCH},
        {"command": "\n" + PATCH.replace("\n", "\r\n")},
        {"patchText": PATCH.rstrip()},
        {"filePath": "rain.py", "oldString": "1", "newString": "5"},
    ],
)
def test_a_call_lands_however_it_is_wrapped(arguments):
    for text in payloads("apply_patch", arguments):
        check(FILES, text, {"rain.py": "mm = 5\n"})
        check(FILES, text[:-20], "cut_off")


@pytest.mark.parametrize(
    ("command", "refusal"),
    [
        ("ls", "no_edit"),
        (["git", "status"], "no_edit"),
        (f"cat > later.patch <<'EOF'\n{PATCH}EOF\n", "no_edit"),
        (f"cd lib && apply_patch <<'EOF'\n{PATCH}EOF\n", "no_edit"),
        (f"{PATCH}rm rain.py\n", "malformed_edit"),
        (PATCH.replace("5", "\0"), "malformed_edit"),
    ],
)
def test_a_command_that_is_not_just_a_patch_is_refused(command, refusal):
    for text in payloads("Bash", {"command": command}):
        check(FILES, text, refusal)


def test_a_setting_named_command_in_a_reply_is_still_passed_over():
    reply = f'```json\n{{"command": "make", // or ninja\n}}\n```\n{PATCH}'
    check(FILES, reply, {"rain.py": "mm = 5\n"})


def test_paths_start_at_the_payloads_folder(daemon, ws):
    shadow = daemon.open(write(ws, FILES | {"lib/rain.py": "mm = 1\n"}))

    def changed(arguments, cwd):
        shadow.rewind(0)
        return [file.path for file in shadow.apply(json.dumps(hook("x", arguments, cwd))).files]

    replacing = {"file_path": "rain.py", "old_string": "1", "new_string": "5"}
    for arguments in ({"command": PATCH}, replacing):
        assert changed(arguments, str(ws / "lib")) == ["lib/rain.py"]
        assert changed(arguments, str(ws)) == ["rain.py"]
    assert changed(replacing | {"file_path": str(ws / "rain.py")}, str(ws / "lib")) == ["rain.py"]
    assert changed(replacing, str(ws.parent)) == ["rain.py"]
    with pytest.raises(Refused, match="outside the workspace"):
        changed({"command": PATCH}, str(ws.parent))


def cell_edit(**arguments):
    return {"notebook_path": "n.ipynb", "new_source": "mm = 5\n\n"} | arguments


@pytest.mark.parametrize(
    ("arguments", "cells"),
    [
        ({"cell_id": "load"}, [INTRO, code("load", "mm = 5\n\n") | NOT_RUN, SHOW]),
        ({"cell_id": "cell-0"}, [INTRO | {"source": ["mm = 5\n", "\n"]}, LOAD, SHOW]),
        (
            {"cell_id": "show", "new_source": "print(mm)"},
            [INTRO, LOAD, code("show", "print(mm)") | NOT_RUN],
        ),
        (
            {"cell_id": "intro", "cell_type": "code", "new_source": "# Rain"},
            [INTRO | {"cell_type": "code"} | NOT_RUN, LOAD, SHOW],
        ),
        ({"cell_id": "load", "edit_mode": "delete", "new_source": None}, [INTRO, SHOW]),
    ],
)
def test_a_cell_is_replaced_or_deleted_and_every_other_byte_stays(arguments, cells):
    for text in payloads("NotebookEdit", cell_edit(**arguments)):
        check(NOTEBOOK, text, {"n.ipynb": notebook(*cells)})


@pytest.mark.parametrize(("below", "at"), [(None, 0), ("intro", 1), ("cell-2", 3)])
@pytest.mark.parametrize("kind", ["code", "markdown"])
def test_a_cell_is_inserted(below, at, kind):
    edit = json.dumps(cell_edit(edit_mode="insert", cell_id=below, cell_type=kind))
    cells = json.loads(apply(NOTEBOOK, edit).files["n.ipynb"].data)["cells"]
    new = cells.pop(at)
    assert cells == [INTRO, LOAD, SHOW]
    assert (new["cell_type"], new["source"]) == (kind, ["mm = 5\n", "\n"])
    assert new["id"] and ("outputs" in new) == (kind == "code")


def test_cell_edits_follow_others_and_can_empty_a_notebook():
    first = {"path": "n.ipynb", "old_string": "days = 2", "new_string": "days = 3"}
    deletions = [cell_edit(edit_mode="delete", cell_id=id) for id in ("intro", "show", "load")]
    left = notebook(code("load", "mm = 1\ndays = 3") | NOT_RUN)
    check(NOTEBOOK, json.dumps([first, *deletions[:2]]), {"n.ipynb": left})
    assert not json.loads(apply(NOTEBOOK, json.dumps(deletions)).files["n.ipynb"].data)["cells"]


@pytest.mark.parametrize(
    ("arguments", "refusal"),
    [
        ({}, "malformed_edit"),
        ({"edit_mode": "delete"}, "malformed_edit"),
        ({"edit_mode": "insert"}, "malformed_edit"),
        ({"edit_mode": "insert", "cell_type": "code", "cell_number": 1}, "malformed_edit"),
        ({"cell_id": "load", "edit_mode": "append"}, "malformed_edit"),
        ({"cell_id": "load", "cell_type": "sql"}, "malformed_edit"),
        ({"cell_id": "load", "new_source": "\udc80"}, "malformed_edit"),
        ({"cell_id": "load", "new_source": "# ... existing code ...\nx = 1"}, "placeholder"),
        ({"cell_id": "gone"}, "no_match"),
        ({"cell_id": "cell-3"}, "no_match"),
        ({"cell_id": "load", "notebook_path": "twins.ipynb"}, "ambiguous_match"),
        ({"cell_id": "load", "notebook_path": "rain.py"}, "not_a_file"),
        ({"cell_id": "load", "notebook_path": "new.ipynb"}, "file_not_found"),
    ],
)
def test_a_cell_edit_that_is_unclear_is_refused(arguments, refusal):
    files = FILES | NOTEBOOK | {"twins.ipynb": notebook(LOAD, LOAD)}
    check(files, json.dumps(cell_edit(**arguments)), refusal)
