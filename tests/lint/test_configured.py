"""Linters that the settings define, and staying right when linters fail."""

import pytest

from tests.lint.support import brief, lint
from tests.support import BIN, Executable, change, refused, require, write

GREP = b"#!/bin/sh\ngrep -Hn TODO \"$@\" | sed 's/: *TODO/:3: warning: left [T1] /; s/\\] .*/]/'\n"


def settings(command, *more, files="*.note"):
    lines = ("[linters.own]", f'files = ["{files}"]', f"command = {command}", *more)
    return {".shadowd.toml": "\n".join(lines)}


@pytest.fixture(autouse=True)
def sandbox():
    require("bwrap")


def test_a_command_that_prints_lines_as_gcc_does(daemon, ws):
    files = settings('["./check", "{files}"]') | {"check": Executable(GREP), "old.note": "TODO\n"}
    report = lint(daemon, ws, files, {"-$(x) y.note": "\nTODO\n", "old.note": "\nTODO\n"})
    assert (brief(report.introduced), report.complete) == (["-$(x) y.note:2 T1"], True)
    assert lint(daemon, ws, {}, {"check": "#!/bin/sh\n"}).suppressions[0].path == "check"


def test_a_command_that_prints_sarif(daemon, ws):
    command = f'["{BIN}/ruff", "check", "--no-cache", "--output-format=sarif", "{{files}}"]'
    files = settings(command, 'output = "sarif"', files="*.py")
    report = lint(daemon, ws, files, {"a b.py": "import os\n"}, fixes=True)
    (found,) = (finding for finding in report.introduced if finding.source == "own")
    assert (found.path, found.column, found.code, len(found.fixes)) == ("a b.py", 8, "F401", 1)


@pytest.mark.parametrize(
    ("command", "more", "outcome"),
    [
        ('["sleep", "100"]', 'timeout = "200ms"', "timed_out"),
        ('["sh", "-c", "kill -SEGV $$"]', "", "crashed"),
        ('["sh", "-c", "echo bad option; exit 1"]', "", "crashed"),
        ('["echo", "no json"]', 'output = "sarif"', "crashed"),
        ('["no-such-linter"]', "", "missing"),
    ],
)
def test_a_failure_is_never_clean_and_the_others_still_answer(daemon, ws, command, more, outcome):
    edits = {"a.note": "", "a.py": "print(x)\n"}
    report = lint(daemon, ws, settings(command, more), edits, allow_unchecked=True)
    assert (report.complete, report.linters[-1].outcome) == (False, outcome)
    assert "a.py:1 F821" in brief(report.introduced)
    assert lint(daemon, ws, settings('["true"]'), {"a.note": ""}).clean


def test_a_workspaces_command_runs_in_the_sandbox(daemon, ws, tmp_path):
    files = settings(f'["sh", "-c", "touch {tmp_path}/out made; echo x > a.note"]')
    for text in "12":
        assert lint(daemon, ws, files, {"a.note": text}).clean
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == [".shadowd.toml"]


def test_without_a_sandbox_it_runs_only_after_trust(unable, ws):
    shadow = unable.daemon.open(
        write(ws, settings('["./check", "{files}"]') | {"check": Executable(GREP)})
    )
    change(shadow, {"a.note": "TODO\n"})
    assert shadow.lint().linters[-1].outcome == "untrusted"
    assert unable.json("trust", cwd=ws)["trusted"]
    assert brief(shadow.lint().introduced) == ["a.note:1 T1"]
    unable.daemon.trust(ws, revoke=True)
    assert not shadow.lint().complete


@pytest.mark.parametrize(
    "table",
    [
        '[linters.own]\ncommand = ["x"]',
        "[linters.rufff]\nenabled = false",
        '[linters.ruff]\nfiles = ["*"]',
    ],
)
def test_a_half_defined_linter_is_refused(daemon, ws, table):
    assert refused(daemon.open, write(ws, {".shadowd.toml": table})).code == "bad_config"
