"""What every built-in runner does, each on a small project of its own kind."""

import json
import sys
import venv
from dataclasses import dataclass

import pytest

from tests.check.support import check, dropped, ids, shadow_of
from tests.lint.support import node_modules
from tests.support import require, state, write

pytestmark = [pytest.mark.tools, pytest.mark.timeout(400)]  # Go compiles its standard library


@dataclass
class Project:
    """`lib` returns 2. Three tests in one file use it, of which one fails; another file has one."""

    files: dict
    lib: str
    test: str
    line: int
    id: str
    """With {} for the test's name."""
    hang: str
    die: str
    skip: tuple
    comment: str = "// a comment\n"
    unloaded: str = ""
    """The id of the test file, where it does not load."""

    def named(self, *names):
        return sorted(self.id.format(name) for name in names)


def python(tests, other):
    return {
        "lib.py": "def two(kind=0):\n    return 2\n",
        "tests/__init__.py": "",
        "tests/test_lib.py": tests,
        "tests/test_other.py": other,
    }


def node(name, imports, export, **more):
    tests = "test('first', () => {\n  expect(two(1)).toBe(2)\n})\n"
    tests += "test('second', () => { expect(two()).toBeGreaterThan(0) })\n"
    tests += "test('old', () => { expect(two()).toBe(-1) })\n"
    return {
        "package.json": json.dumps({"scripts": {"test": f"echo && MODE=on {name}"}, **more}),
        "lib.js": f"function two(kind) {{\n  return 2\n}}\n{export}\n",
        "lib.test.js": f"{imports}\n{tests}",
        "other.test.js": "test('other', () => { expect(process.env.MODE).toBe('on') })\n",
    }


IN_PYTHON = {"lib": "lib.py", "test": "tests/test_lib.py", "comment": "# a comment\n"}
IN_PYTHON |= {"hang": "while kind: pass\n    ", "die": "if kind: __import__('os').abort()\n    "}
IN_PYTHON["unloaded"] = "tests/test_lib.py"
IN_NODE = {"lib": "lib.js", "test": "lib.test.js", "line": 3, "unloaded": "lib.test.js"}
IN_NODE |= {"hang": "while (kind) {}\n", "die": "if (kind) process.kill(process.pid, 9)\n"}
IN_NODE["skip"] = "test('second'", "test.skip('second'"
PROJECTS = {
    "pytest": Project(
        python(
            """\
            from lib import two
            def test_first():
                assert two(1) == 2
            def test_second(): assert two() > 0
            def test_old(): assert two() == -1
            """,
            "def test_other(): assert True\n",
        ),
        line=3,
        id="tests/test_lib.py::test_{}",
        skip=("def test_second", "@__import__('pytest').mark.skip\ndef test_second"),
        **IN_PYTHON,
    ),
    "unittest": Project(
        python(
            """\
            import unittest
            from lib import two
            class Lib(unittest.TestCase):
                def test_first(self):
                    self.assertEqual(two(1), 2)
                def test_second(self): self.assertTrue(two() > 0)
                def test_old(self): self.assertEqual(two(), -1)
            """,
            "import unittest\nclass Other(unittest.TestCase):\n    def test_other(self): pass\n",
        ),
        line=5,
        id="tests.test_lib.Lib.test_{}",
        skip=("def test_second", "@unittest.skip('')\n    def test_second"),
        **IN_PYTHON,
    ),
    "vitest": Project(
        node("vitest run --globals", "import { two } from './lib.js'", "export { two }"),
        id="lib.test.js > {}",
        **IN_NODE,
    ),
    "jest": Project(
        node("jest", "const { two } = require('./lib.js')", "module.exports = { two }"),
        id="{}",
        **IN_NODE,
    ),
    "go": Project(
        {
            "go.mod": "module example.invalid/m\n\ngo 1.22\n",
            "lib/lib.go": "package lib\n\nfunc Two(kind bool) int {\n\treturn 2\n}\n",
            "app/app_test.go": """\
                package app
                import ("testing"; "example.invalid/m/lib")
                func Test_first(t *testing.T) {
                    if got := lib.Two(true); got != 2 { t.Errorf("got %d", got) }
                }
                func Test_second(t *testing.T) { if lib.Two(false) <= 0 { t.Fail() } }
                func Test_old(t *testing.T) { if lib.Two(false) != -1 { t.Fail() } }
            """,
            "o/o_test.go": 'package o\nimport "testing"\nfunc Test_other(t *testing.T) {}\n',
        },
        "lib/lib.go",
        "app/app_test.go",
        line=4,
        id="Test_{}",
        hang="for kind {}\n",
        die='if kind { panic("no") }\n',
        skip=("{ if lib.Two(false) <= 0", "{ t.Skip(); if lib.Two(false) <= 0"),
        unloaded="example.invalid/m/app",
    ),
    "cargo": Project(
        {
            "Cargo.toml": "[workspace]\nmembers = ['lib', 'app', 'other']\nresolver = '2'\n",
            **{
                f"{name}/Cargo.toml": f"[package]\nname = '{name}'\nedition = '2021'\n"
                "[lib]\ndoctest = false\n" + more
                for name, more in (
                    ("lib", ""),
                    ("app", "[dependencies]\nlib = { path = '../lib' }\n"),
                    ("other", ""),
                )
            },
            "lib/src/lib.rs": "pub fn two(kind: bool) -> i32 {\n    _ = kind;\n    return 2\n}\n",
            "app/src/lib.rs": """\
                #[test] fn first() {
                    assert_eq!(lib::two(true), 2);
                }
                #[test] fn second() { assert!(lib::two(false) > 0); }
                #[test] fn old() { assert_eq!(lib::two(false), -1); }
            """,
            "other/src/lib.rs": "#[test] fn other() {}\n",
        },
        "lib/src/lib.rs",
        "app/src/lib.rs",
        line=2,
        id="{}",
        hang="while kind {}\n",
        die="if kind { std::process::abort() }\n",
        skip=("#[test] fn second", "#[test] #[ignore] fn second"),
        unloaded="app/Cargo.toml",
    ),
}


@pytest.fixture(scope="module", params=PROJECTS)
def case(request, tmp_path_factory):
    name, ws = request.param, tmp_path_factory.mktemp("project")
    write(ws, PROJECTS[name].files)
    if name == "unittest":
        venv.create(ws / ".venv", symlinks=True)
    elif name in ("vitest", "jest"):
        node_modules(ws, **{name: name})
    elif name != "pytest":
        require(name)
    return name, PROJECTS[name], ws


def test_a_break_is_named_with_its_place_and_old_failures_are_set_apart(able, case):
    name, project, ws = case
    before = state(ws, times=True)
    shadow = shadow_of(able, ws, project.files, {project.lib: ("return 2", "return 3")})
    tests = shadow.check().tests
    (broken,) = tests.introduced
    assert [broken.id, broken.path, broken.line] == [
        *project.named("first"),
        project.test,
        project.line,
    ]
    assert "3" in broken.message and len(broken.message) < 300
    assert ids(tests.already_failing) == project.named("old")
    assert [(run.name, run.outcome) for run in tests.runners] == [(name, "ok")]
    assert (tests.ran, tests.total) == (3, 4) and tests.runners[0].reason.startswith("those that")
    again = shadow.check().tests
    assert (again.ran, again.introduced) == (0, tests.introduced)
    everything = shadow.check(all_tests=True).tests
    assert (everything.ran, ids(everything.introduced)) == (4, [broken.id])
    assert state(ws, times=True) == before


def test_a_mended_test_is_fixed_and_a_skipped_one_is_a_suppression(able, case):
    _, project, ws = case
    edits = {project.lib: ("return 2", "return -1"), project.test: project.skip}
    report = check(able, ws, project.files, edits, project.named("first"))
    assert ids(report.tests.fixed) == project.named("old")
    assert dropped(report) == [f"{project.id.format('second')}: newly skipped"]


def test_a_removed_file_of_tests_is_a_suppression(able, case):
    name, project, ws = case
    report = check(able, ws, project.files, {project.test: "" if name == "cargo" else None}, [])
    assert dropped(report) == [f"{id}: removed" for id in project.named("first", "second", "old")]


def test_a_file_that_no_longer_loads_is_a_failure(able, case):
    _, project, ws = case
    edits = {project.test: project.files[project.test].rstrip() + "\n)\n"}
    report = check(able, ws, project.files, edits, [project.unloaded])
    assert report.tests.introduced[0].message and not dropped(report)


@pytest.mark.parametrize("fault", ["hang", "die"])
def test_a_test_that_hangs_or_dies_is_named_and_the_rest_run(able, case, fault):
    _, project, ws = case
    edits = {project.lib: ("return 2", getattr(project, fault) + "return -2")}
    tests = check(able, ws, project.files, edits, project.named("first", "second")).tests
    assert ("hung" in tests.introduced[0].message + tests.introduced[1].message) == (
        fault == "hang"
    )


def test_a_comment_runs_nothing(able, case):
    _, project, ws = case
    edits = {project.lib: project.comment + project.files[project.lib]}
    tests = check(able, ws, project.files, edits, []).tests
    assert (tests.ran, tests.total) == (0, 4)


def test_a_monorepo_has_several(able, ws):
    parts = {"api": "pytest", "web": "jest"}
    files = {
        f"{top}/{p}": text for top, n in parts.items() for p, text in PROJECTS[n].files.items()
    }
    node_modules(write(ws, files | {"api/pyproject.toml": ""}) / "web", jest="jest")
    tests = check(
        able, ws, files, {"api/lib.py": ("2", "3")}, PROJECTS["pytest"].named("first")
    ).tests
    assert [(r.name, r.root, r.ran) for r in tests.runners] == [
        ("pytest", "api", 3),
        ("jest", "web", 0),
    ]
    assert tests.introduced[0].path == "api/tests/test_lib.py"
    tests = check(able, ws, files, {"web/lib.js": ("2", "3")}, ["first"]).tests
    assert ([run.ran for run in tests.runners], tests.introduced[0].path) == (
        [0, 3],
        "web/lib.test.js",
    )


def test_any_command_that_writes_junit(able, ws):
    command = [sys.executable, "-m", "pytest", "--junitxml={junit}"]
    settings = f"[tests.own]\ncommand = {json.dumps(command)}\nfiles = ['*.py']\n"
    files = PROJECTS["pytest"].files | {
        ".shadowd.toml": settings + "[tests.pytest]\nenabled = false\n"
    }
    tests = check(able, ws, files, {"lib.py": ("2", "3")}, ["tests.test_lib.test_first"]).tests
    (broken,) = tests.introduced
    assert (broken.path, broken.line, tests.ran, tests.total) == ("tests/test_lib.py", 3, 4, 4)
    assert check(able, ws, files, {"notes.txt": "a"}, []).tests.ran == 0


def jest_project(script, **more):
    tests = "const { two } = require('../src/lib.js')\ntest('two', () => expect(two()).toBe(2))\n"
    return {
        "package.json": json.dumps({"scripts": {"test": script, "unit": "jest a/"}, **more}),
        "src/lib.js": "exports.two = () => 2\n",
        "a/one.test.js": "test('one', () => {})\n",
        "b/two.test.js": tests,
    }


@pytest.mark.parametrize(
    ("script", "config", "broken"),
    [
        ("npm run unit && jest b/", {}, ["two"]),
        ("jest --verbose a/", {}, []),
        ("jest --coverage --coverageDirectory out", {}, ["two"]),
        ("jest", {"roots": ["<rootDir>/a", "<rootDir>/b"]}, ["two"]),
    ],
)
def test_jest_runs_what_the_script_would(able, ws, script, config, broken):
    node_modules(write(ws, files := jest_project(script, jest=config)), jest="jest")
    check(able, ws, files, {"src/lib.js": ("2", "3"), "a/one.test.js": ("{}", "{ 1 }")}, broken)


def test_an_old_failure_does_not_excuse_another_test_of_its_name(able, ws):
    files = jest_project("jest")
    files["b/two.test.js"] += "test('two', () => expect(two()).toBe(0))\n"
    node_modules(write(ws, files), jest="jest")
    tests = check(able, ws, files, {"src/lib.js": ("2", "3")}, ["two"]).tests
    assert (ids(tests.already_failing), tests.total) == (["two (2)"], 3)


def test_tests_of_an_older_build_are_no_answer(able, ws):
    files = jest_project("jest") | {".gitignore": "lib\n", "lib/lib.js": "exports.two = () => 2\n"}
    files["b/two.test.js"] = files["b/two.test.js"].replace("src", "lib")
    node_modules(write(ws, files), jest="jest")
    shadow = shadow_of(able, ws, files, {"src/lib.js": ("2", "3")})
    assert "older build" in shadow.check().tests.runners[0].detail
    assert shadow.run("cp src/lib.js lib/").passed
    assert ids(shadow.check().tests.introduced) == ["two"]


def test_a_run_in_which_no_test_fails_is_sound(able, case):
    _, project, ws = case
    edits = {project.test: ("-1", "2")}
    report = check(able, ws, project.files, edits, [], all_tests=True)
    assert ids(report.tests.fixed) == project.named("old")
    assert [runner.outcome for runner in report.tests.runners] == ["ok"]


@pytest.mark.parametrize("case", ["pytest", "vitest", "cargo"], indirect=True)
def test_it_works_under_landlock(landlocked, case):
    _, project, ws = case
    edits = {project.lib: ("return 2", "return 3")}
    tests = check(landlocked, ws, project.files, edits, project.named("first")).tests
    assert (tests.sandbox.backend, ids(tests.already_failing)) == ("landlock", project.named("old"))
