"""Linters that the settings define, and staying right when linters fail."""

import os

import pytest

from shadowd.lint.outputs import gcc_findings
from tests.lint.support import brief, lint
from tests.support import BIN, Executable, Link, change, refused, require, write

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


SUPPRESSIONS = (
    *("# rubocop:disable Style/X", "# rubocop:todo all", "# pylint: disable=C0103", "// NOLINT"),
    *("// swiftlint:disable:next x", "// phpcs:ignore", "/** @phpstan-ignore-next-line */"),
    *("// biome-ignore lint: x", "/* stylelint-disable */", '@SuppressWarnings("all")', "# nosec"),
    *("#pragma warning disable CS0168", "# hadolint ignore=DL3008", "// cppcheck-suppress x"),
)
OLD = "echo old.note:1: warning: old"


@pytest.mark.parametrize(
    ("end", "more", "clean"),
    [
        ("exit 2", "", False),
        ("python3 -c 1/0", "", False),
        ("python3 -c 1/0 2>&1", "", False),
        ("exit 1", "", True),
        ("exit 2", "exit_codes = [2]", True),
        ("exit 1", "exit_codes = [2]", False),
    ],
)
def test_a_crash_after_an_old_finding_is_not_clean(daemon, ws, end, more, clean):
    files = settings(f'["sh", "-c", "{OLD}; {end}"]', more) | {"old.note": ""}
    assert lint(daemon, ws, files, {"a.note": ""}).clean == clean


def test_pylint_needs_no_setting_for_its_statuses(daemon, ws):
    files = {"pylint": Executable(f"#!/bin/sh\n{OLD}; exit 20".encode()), "old.note": ""}
    assert lint(daemon, ws, settings('["./pylint"]') | files, {"a.note": ""}).clean


@pytest.mark.parametrize("kind", ["file", "link", "large folder", "in the shadow"])
def test_a_change_to_an_ignored_config_file_counts(daemon, ws, kind):
    command = '["sh", "-c", "! grep -Hnf local/words a.note"]'
    files = settings(command, 'config_files = ["local/words"]') | {".gitignore": "local\n"}
    real = ws / ("local/real" if kind == "link" else "local/words")
    write(ws, files | {real: "bad\n", "a.note": "good\n"})
    if kind == "link":
        write(ws, {"local/words": Link("real")})
    if kind == "large folder":
        os.truncate(write(ws, {"local/data": ""}) / "local/data", 60 << 20)
    shadow = daemon.open(ws)
    shadow.write("a.note", "good\nworse\n")
    assert shadow.lint().clean
    shadow.write("local/words", "worse\n") if kind == "in the shadow" else real.write_text(
        "worse\n"
    )
    report = shadow.lint()
    assert (len(report.introduced), len(report.suppressions)) == (1, kind == "in the shadow")


@pytest.mark.parametrize(
    ("comment", "count"),
    [
        *((f"x {text}", 1) for text in SUPPRESSIONS),
        *(
            (text, 0)
            for text in (
                "# we ignore this",
                "// TODO: disable",
                "# auto-skip",
                "# back-off",
                "# git-ignore",
            )
        ),
    ],
)
def test_other_tools_suppression_comments(daemon, ws, comment, count):
    assert len(lint(daemon, ws, settings('["true"]'), {"a.note": comment}).suppressions) == count


@pytest.mark.parametrize("path", [r"C:\ws\a.c", "c:/ws/a b.c", "a:b.c", r"\\host\share\a.c"])
@pytest.mark.parametrize("line", ["{}:3:4: error: no [X]", "\x1b[1m{}:3:4:\x1b[0m error: no [X]"])
def test_the_gcc_format_takes_any_path(path, line):
    (found,) = gcc_findings(line.format(path), "own", str)
    assert (*found[:3], found.code, found.message) == (path, 3, 4, "X", "no")


SERVER = """
import json, sys
refusals = 2
while line := sys.stdin.buffer.readline():
    sys.stdin.buffer.readline()
    asked = json.loads(sys.stdin.buffer.read(int(line.split()[1])))
    reply = {"result": {"items": []}}
    if asked["method"] == "initialize":
        reply = {"result": {"capabilities": {"diagnosticProvider": {}}}}
    elif asked["method"] == "textDocument/diagnostic" and (refusals := refusals - 1) >= 0:
        reply = {"error": ERROR}
    if "id" in asked:
        body = json.dumps({"id": asked["id"], **reply})
        print(f"Content-Length: {len(body)}\\r\\n\\r\\n{body}", end="", flush=True)
"""


@pytest.mark.parametrize(
    ("error", "clean"),
    [
        ({"code": -32802, "data": {"retriggerRequest": True}}, True),
        ({"code": -32802}, True),
        ({"code": -32801}, True),
        ({"code": -32802, "data": {"retriggerRequest": False}}, False),
        ({"code": -32603}, False),
    ],
)
def test_a_server_that_cancels_is_asked_again(daemon, ws, error, clean):
    table = '[linters.own]\nfiles = ["*.note"]\nserver = ["python3", "server"]'
    files = {".shadowd.toml": table, "server": SERVER.replace("ERROR", repr(error))}
    assert lint(daemon, ws, files, {"a.note": ""}).clean == clean


def test_a_built_in_linter_takes_an_extension_in_any_case(daemon, ws):
    require("shellcheck")
    (shadow := daemon.open(ws)).write("GO.SH", "#!/bin/sh\nif\n")
    assert {finding.source for finding in shadow.lint().introduced} == {"shellcheck"}
