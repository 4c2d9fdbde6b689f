"""Edit cases, one JSON object a line, each run through the daemon and compared byte for byte.

The expected results in `cases/` are model-labelled. Cases from other projects are not ours to
copy, and are run too where `../shared/edit-cases/` holds them.

`files` is the workspace, `edit` the text and `path` the caller's hint. `expect` is "reject", or the
changed files with null for one that is gone. `reject_ok` allows a refusal. `encoding`, `modes` and
`expect_modes` go by path. `compare` may be "ignore_final_newline" or "cells".
"""

import json
from pathlib import Path

import pytest

from shadowd_client import Refused
from tests.support import ROOT, state, write

FOLDERS = [Path(__file__).parent / "cases", ROOT.parent / "shared/edit-cases"]
CASES = {
    case["id"]: case
    for folder in FOLDERS
    for file in sorted(folder.glob("*.jsonl"))
    for case in map(json.loads, file.read_bytes().splitlines())
}
COMPARE = {
    None: lambda data: data,
    "ignore_final_newline": lambda data: data.removesuffix(b"\n").removesuffix(b"\r"),
    "cells": lambda data: [
        (cell["cell_type"], "".join(cell["source"]).strip()) for cell in json.loads(data)["cells"]
    ],
}


def encoded(case, files):
    codecs = case.get("encoding", {})
    return {p: None if t is None else t.encode(codecs.get(p, "utf-8")) for p, t in files.items()}


@pytest.mark.parametrize("name", CASES)
def test_case(daemon, ws, name):
    case = CASES[name]
    write(ws, before := encoded(case, case["files"]))
    for path, mode in case.get("modes", {}).items():
        (ws / path).chmod(int(mode, 8))
    shadow, twin = daemon.open(ws), daemon.open(ws)
    as_saved = case["edit"].replace("\r\n", "\n").replace("\n", "\r\n").encode("utf-8-sig")
    try:
        shadow.apply(case["edit"], path=case.get("path"))
    except Refused as refusal:
        assert case["expect"] == "reject" or case.get("reject_ok"), str(refusal)
        assert refusal.hint
        assert shadow.info().revision == 0
        with pytest.raises(Refused):
            twin.apply(as_saved, path=case.get("path"))
        return
    assert case["expect"] != "reject"
    twin.apply(as_saved, path=case.get("path"))
    assert twin.diff().patch == shadow.diff().patch
    shadow.promote()
    view = COMPARE[case.get("compare")]
    expected = before | encoded(case, case["expect"])
    found = {path: view(data) for path, (_, data) in state(ws).items() if data is not None}
    assert found == {path: view(data) for path, data in expected.items() if data is not None}
    for path, mode in case.get("expect_modes", {}).items():
        assert (ws / path).stat().st_mode & 0o777 == int(mode, 8)
