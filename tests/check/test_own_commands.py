"""A project's own commands: those in its settings, and its package.json scripts."""

import json

import pytest

from shadowd.checks.reading import findings_in
from shadowd.checks.scripts import script_steps
from tests.check.support import found, shadow_of
from tests.lint.support import node_modules
from tests.support import require, state, write

NO_TODO = "mkdir -p out; touch out/made; ! grep -Hn TODO *.txt"
FILES = {"a.txt": "one\n", "b.txt": "two\n"}


def settings(script, more='files = ["*.txt"]'):
    return {".shadowd.toml": f"[checks.todo]\ncommand = {json.dumps(['sh', '-c', script])}\n{more}"}


def row(report, name):
    (run,) = (run for run in report.linters if run.name == name)
    return run


def test_a_command_in_the_settings(able, ws):
    shadow = shadow_of(able, ws, FILES | settings(NO_TODO), {"a.txt": "one\nTODO\n"})
    before = state(ws, times=True)
    assert shadow.lint().clean
    report = shadow.check()
    assert (found(report), report.introduced[0].line_text) == ([("a.txt", 2, "todo")], "TODO")
    again = shadow.check()
    assert (again.introduced, row(again, "todo").time) == (report.introduced, 0)
    assert shadow_of(able, ws, FILES, {"a.txt": "three\n"}).check().clean
    assert row(shadow_of(able, ws, FILES, {"a.md": "TODO"}).check(), "todo").outcome == "skipped"
    assert ([file.path for file in shadow.diff().files], state(ws, times=True)) == (
        ["a.txt"],
        before,
    )


def test_only_what_is_new_is_blamed(able, ws):
    files = FILES | settings(NO_TODO) | {"b.txt": "TODO\n"}
    assert found(shadow_of(able, ws, files, {"a.txt": "TODO\n"}).check()) == [("a.txt", 1, "todo")]
    shadow = shadow_of(able, ws, files, {"b.txt": "first\nTODO\n"})
    report = shadow.check()
    assert (found(report), report.complete) == ([], False)
    assert "fails on the base too" in report.unchecked[-1].reason
    assert shadow.check(allow_unchecked=True).clean


def test_a_failure_without_a_place_gives_the_end_of_the_output(able, ws):
    files = FILES | settings("test -f b.txt || { echo '\033[31mno b\033[0m' >&2; exit 3; }")
    (finding,) = shadow_of(able, ws, files, {"b.txt": None}).check().introduced
    assert (finding.source, finding.message) == ("todo", "todo failed with status 3\nno b")


@pytest.mark.parametrize(
    ("table", "outcome"),
    [
        ('command = ["sleep", "60"]\ntimeout = "200ms"', "timed_out"),
        ('command = ["no-such-program"]', "missing"),
    ],
)
def test_a_command_that_gives_no_answer(able, ws, table, outcome):
    files = FILES | {".shadowd.toml": f"[checks.todo]\n{table}"}
    report = shadow_of(able, ws, files, {"a.txt": ""}).check(allow_unchecked=True)
    assert (row(report, "todo").outcome, report.complete) == (outcome, False)


def test_it_needs_a_sandbox_or_trust(unable, ws):
    shadow = shadow_of(unable, ws, FILES | settings(NO_TODO), {"a.txt": "TODO\n"})
    assert row(shadow.check(), "todo").outcome == "untrusted"
    assert unable.run("trust", cwd=ws).returncode == 0
    report = shadow.check()
    assert found(report) == [("a.txt", 1, "todo")]
    assert any("no sandbox" in notice for notice in report.notices)
    assert not (ws / "out").exists()


def test_it_sees_the_shadows_installs_and_leaves_them(able, ws):
    files = FILES | settings("rm node_modules/added") | {".gitignore": "node_modules\n"}
    shadow = shadow_of(able, ws, files, {"a.txt": ""})
    shadow.run(["sh", "-c", "mkdir node_modules; touch node_modules/added"])
    assert shadow.check().clean
    assert shadow.run(["test", "-f", "node_modules/added"]).exit_code == 0


def test_the_scripts_of_each_package(able, ws):
    require("node")

    def package(name, needs=(), **scripts):
        return json.dumps(
            {"name": name, "scripts": scripts, "peerDependencies": dict.fromkeys(needs, "*")}
        )

    files = {
        "package.json": package("top", build="pnpm -r build"),
        "lib/package.json": package("lib", lint="npm run parse", parse="node --check a.js"),
        "lib/a.js": "exports.two = 2\n",
        "app/package.json": package("app", ["lib"], build="node a.js"),
        "app/a.js": 'process.exitCode = require("../lib/a.js").two - 2\n',
        "other/package.json": package("other", build="exit 1"),
    }
    report = shadow_of(able, ws, files, {"lib/a.js": ("2", "3")}).check()
    assert found(report) == [("lib/a.js", 1, "build")]
    runs = {(run.name, run.root, run.outcome) for run in report.linters if run.root}
    assert runs == {("lint", "lib", "ok"), ("build", "app", "ok"), ("build", "other", "skipped")}
    assert shadow_of(able, ws, files, {"lib/a.js": ("2", "1 + 1")}).check().clean


@pytest.mark.tools
def test_doctor_lists_what_will_run_and_what_will_not(able, ws):
    require("node")
    scripts = {"build": "tsc --noEmit && vite build", "lint": "eslint . && prettier -c src"}
    files = {"package.json": json.dumps({"scripts": scripts}), "tsconfig.json": "{}"}
    files |= {"src/a.ts": "", "eslint.config.js": "", ".stylelintrc": "{}"}
    node_modules(write(ws, files), typescript="typescript", eslint="eslint", prettier="prettier")
    said = able.run("doctor", cwd=ws).stdout.decode()
    for line in (
        "build in .: vite build\n",
        "lint in .: done by",
        "stylelint: configured, and not",
    ):
        assert line in said
    assert " python " not in said


@pytest.mark.parametrize(
    ("scripts", "steps"),
    [
        ({"prebuild": "a", "build": "b && pnpm c", "c": "d", "postc": "e"}, ["a", "b", "d", "e"]),
        ({"build": 'run-p a:* "b {@}" --', "a:1": "c", "a:2": "d", "b": "e"}, ["c", "d", "e"]),
        ({"build": "cd a && b"}, ["(cd a && b)"]),
        ({"build": "npm run a", "a": "npm run build"}, ["npm run build"]),
    ],
)
def test_a_script_is_written_out(scripts, steps):
    assert list(script_steps(scripts, "build")) == steps


@pytest.mark.parametrize(
    "output",
    [
        "a.ts(7,18): error TS1: no",
        "a.ts:7:18: error: no\na.ts:1:1: warning: maybe",
        "::error file=a.ts,line=7,col=18::no",
        "a.ts\n  7:18  error  no  rule\n  1:1  warning  maybe  other",
        "Error: no\n   ╭─[ a.ts:7:18 ]",
        "error[E1]: no\n --> a.ts:7:18",
        "a.ts:7:18\nType error: no",
    ],
)
def test_findings_are_read_from_the_usual_outputs(output):
    (finding,) = findings_in(output, "build", {"a.ts": "a.ts"}.get)
    assert finding[:3] == ("a.ts", 7, 18) and finding.message.endswith("no")
