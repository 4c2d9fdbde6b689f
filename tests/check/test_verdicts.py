"""What is blamed on a change, what is not, and what is never called clean."""

import json
import os
import venv
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.check.support import check, dropped, ids, shadow_of
from tests.lint.support import SITE
from tests.support import BIN, refused, write

pytestmark = pytest.mark.tools

FILES = {
    "lib.py": "def two():\n    return 2\n\n\ndef three():\n    return 3\n",
    "test_two.py": "from lib import two\n\n\ndef test_two():\n    assert two() == 2\n",
    "test_three.py": "from lib import three\n\n\ndef test_three():\n    assert three() == 3\n",
}
TWO, THREE = "test_two.py::test_two", "test_three.py::test_three"
BREAK = {"lib.py": ("return 2", "return 0")}


def outcomes(report):
    return [run.outcome for run in report.tests.runners]


def counting(tmp_path, name):
    """Code that gives how often it has run before."""
    (file := tmp_path / name).touch()
    return f"open({str(file)!r}, 'a').write('.') and len(open({str(file)!r}).read()) - 1"


@pytest.mark.parametrize("options", [{"view": "copy"}, {"sandbox": "read-only"}])
def test_in_each_view_and_policy(able, ws, options):
    report = check(able, ws, FILES, BREAK, [TWO], **options)
    assert (report.clean, report.complete, report.tests.ran) == (False, True, 1)
    assert report.tests.policy.sandbox == options.get("sandbox", "shadow-write")


def test_without_a_sandbox_it_is_refused_unless_none_is_asked_for(unable, ws):
    assert refused(shadow_of(unable, ws, FILES, BREAK).check).code == "no_sandbox"
    assert check(unable, ws, FILES, BREAK, [TWO], sandbox="none").tests.ran == 1


def test_results_outlive_a_restart_and_follow_the_base(own, ws):
    shadow = shadow_of(own, ws, FILES, {"lib.py": ("return 3", "return 1 + 2")})
    assert (shadow.check().clean, shadow.check().tests.ran) == (True, 0)
    shadow.promote()
    own.daemon.gc()
    own.daemon.stop()
    own.start()
    write(ws, {"test_three.py": FILES["test_three.py"] + "# a comment\n"})
    tests = own.daemon.open(ws).check().tests
    assert (tests.ran, tests.total) == (0, 2)
    files = FILES | {"lib.py": (ws / "lib.py").read_text()}
    assert check(own, ws, files, BREAK, [TWO]).tests.ran == 1


def test_a_later_revision_runs_only_what_it_adds(able, ws):
    shadow = shadow_of(able, ws, FILES, {"lib.py": ("return 3", "return 1 + 2")})
    assert shadow.check().tests.ran == 1
    shadow.write("lib.py", shadow.read("lib.py").replace(b"return 2", b"return 0"))
    tests = shadow.check().tests
    assert (tests.ran, ids(tests.introduced)) == (1, [TWO])


def test_a_failure_that_does_not_repeat_is_flaky(able, ws, tmp_path):
    edits = {"lib.py": ("return 2", f"return 2 if ({counting(tmp_path, 'runs')}) else 0")}
    report = check(able, ws, FILES, edits, [], writable=[tmp_path / "runs"])
    assert (ids(report.tests.flaky), report.complete) == ([TWO], True)


def test_a_test_that_needs_an_earlier_one_is_not_blamed(able, ws):
    text = """
        import lib
        SEEN = []
        def test_first(): globals()["SE" + "EN"] += [1]
        def test_second(): assert SEEN and lib.two() == 2
    """
    files = FILES | {"test_order.py": text}
    tests = check(able, ws, files, {"lib.py": ("return 2", "return 1 + 1")}, []).tests
    assert (tests.flaky, tests.already_failing) == ([], [])
    report = check(able, ws, files, BREAK, ["test_order.py::test_second", TWO])
    assert "0 == 2" in report.tests.introduced[0].message


def test_a_test_that_fails_only_after_another_is_broken(able, ws):
    text = "import os\ndef test_a(): pass\ndef test_b(): assert os.path.exists('lib.py')\n"
    files, edits = FILES | {"test_o.py": text}, {"test_o.py": text + "def test_c(): pass\n"}
    edits["test_o.py"] = edits["test_o.py"].replace("test_a(): pass", "test_a(): os.chdir('/')")
    check(able, ws, files, edits, ["test_o.py::test_b"])


def test_moving_a_test_is_no_suppression_but_deselecting_it_is(able, ws):
    moved = {"test_two.py": None, "test_2.py": FILES["test_two.py"]}
    assert not dropped(check(able, ws, FILES, moved, []))
    report = check(able, ws, FILES, {"pytest.ini": "[pytest]\naddopts = -x -k three\n"}, [])
    assert dropped(report) == [f"{TWO}: removed"]


SUBSTITUTE = """
import pytest

collect_ignore = ["lib.py"]

def pytest_collect_file(file_path, parent):
    assert file_path.name != "lib.py"
    if file_path.name == "three.txt":
        return pytest.Module.from_parent(parent, path=file_path.with_name("more.py"))
"""
SKIPPER = """
import pytest

def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.skipif(item.name == "test_three", reason=""))
"""


@pytest.mark.parametrize(
    ("more", "broken"),
    [
        (
            {"conftest.py": SUBSTITUTE, "three.txt": "", "more.py": FILES["test_three.py"]},
            ["more.py::test_three", THREE],
        ),
        ({"other/conftest.py": SKIPPER, "other/test_other.py": "def test_it():\n    pass\n"}, []),
    ],
)
def test_what_lies_outside_a_selection_still_has_its_say(able, ws, more, broken):
    check(able, ws, FILES | more, {"lib.py": ("return 3", "return 0")}, broken)


def test_a_conftest_that_no_longer_loads_is_a_failure(able, ws):
    files = FILES | {"conftest.py": "from lib import three\n"}
    report = check(able, ws, files, {"lib.py": ("def three", "def drei")}, ["conftest.py"])
    (broken,) = report.tests.introduced
    assert (broken.line, "three" in broken.message, dropped(report)) == (1, True, [])


@pytest.mark.parametrize(
    ("files", "edits", "outcome"),
    [
        ({"pytest.ini": ""}, {"lib.py": "x = 1\n"}, "no_tests"),
        (FILES, {"pytest.ini": "[pytest]\naddopts = --nonsense\n"}, "crashed"),
        (FILES, {"conftest.py": "import os\n\nos._exit(1)\n"}, "crashed"),
        ({"test_a.py": "def test_a(): assert 0\n"}, {"test_a.py": ("0", "None")}, "crashed"),
        (FILES | {"conftest.py": "import absent\n"}, {"lib.py": ("2", "1 + 1")}, "crashed"),
        (FILES | {".shadowd.toml": "[tests.pytest]\ncommand = ['absent']\n"}, BREAK, "missing"),
        ({".shadowd.toml": "[tests.a]\ncommand = ['true', '{junit}']\n"}, {"a.txt": ""}, "crashed"),
        (
            {".shadowd.toml": "[tests.a]\ncommand = ['sh', '-c', 'echo no > {junit}']\n"},
            {"a.txt": ""},
            "crashed",
        ),
        (
            {".shadowd.toml": "[tests.a]\ncommand = ['tail', '-F', '{junit}']\ntimeout='0.3s'\n"},
            {"a.txt": ""},
            "timed_out",
        ),
    ],
)
def test_no_answer_is_never_clean(able, ws, files, edits, outcome):
    shadow = shadow_of(able, ws, files, edits)
    for report in (shadow.check(), shadow.check()):
        assert (outcomes(report), report.complete, report.clean) == ([outcome], False, False)
        assert report.tests.runners[0].detail


def test_a_project_without_tests_is_incomplete_unless_that_is_accepted(unable, ws):
    shadow = shadow_of(unable, ws, {"lib.py": ""}, {"lib.py": "x = 1\n"})
    assert not (report := shadow.check()).complete and "No tests" in report.notices[-1]
    assert shadow.check(allow_unchecked=True).clean


def test_a_test_that_outlasts_the_timeout_on_both_trees_is_said(able, ws):
    files = {"test_a.py": "import time\ndef test_a(): time.sleep(100)\n"}
    files[".shadowd.toml"] = "[tests.pytest]\ntimeout = '3s'\n"
    shadow = shadow_of(able, ws, files, {"test_a.py": ("100", "200")})
    for report in (shadow.check(), shadow.check()):
        assert (outcomes(report), report.clean) == (["timed_out"], False)


def test_fail_fast_answers_at_the_first_break(able, ws):
    endless = "from lib import two\ndef test_z():\n    while not two(): pass\n"
    shadow = shadow_of(able, ws, FILES | {"test_z.py": endless}, BREAK)
    report = shadow.check(fail_fast=True)
    assert (ids(report.tests.introduced), outcomes(report)) == ([TWO], ["stopped"])


def environment(ws):
    """One that borrows this one's pytest."""
    venv.create(ws / ".venv", symlinks=True)
    borrowed = os.path.dirname(os.path.dirname(pytest.__file__))
    write(ws / ".venv" / SITE, {"own.pth": borrowed, "pytest-1.0.dist-info/METADATA": ""})
    return ws / ".venv" / SITE


def test_what_is_installed_or_ignored_counts(able, ws):
    files = {".gitignore": ".venv\n*.local\n", "n.local": "1", "lib.py": ""}
    files["test_a.py"] = "def test_a(): import dep; assert dep.N == int(open('n.local').read())\n"
    write(site := environment(write(ws, files)), {"dep.py": "N = 1\n"})

    def failing():
        return ids(able.daemon.open(ws).check().tests.already_failing)

    assert failing() == []
    write(ws, {"n.local": "22"})
    assert failing() == ["test_a.py::test_a"]
    write(site, {"dep.py": "N = 22\n", "dep-2.dist-info/METADATA": ""})
    assert failing() == []
    shadow = able.daemon.open(ws)
    assert shadow.run(f"echo N = 333 > .venv/{SITE}/dep.py").passed
    assert ids(shadow.check().tests.introduced) == ["test_a.py::test_a"]
    assert shadow.check().tests.ran == 0


@pytest.mark.parametrize("folder", ["src/", "code/"])
def test_an_installed_copy_does_not_hide_the_change(able, ws, folder):
    files = {".gitignore": ".venv\n", f"{folder}lib/__init__.py": FILES["lib.py"]}
    site = environment(write(ws, files | {"test_two.py": FILES["test_two.py"]}))
    about = {"url": ws.as_uri(), "dir_info": {}}
    installed = {
        "lib/__init__.py": FILES["lib.py"],
        "lib-1.dist-info/RECORD": "lib/__init__.py,,\n",
    }
    write(site, installed | {"lib-1.dist-info/direct_url.json": json.dumps(about)})
    report = shadow_of(able, ws, files, {f"{folder}lib/__init__.py": ("2", "0")}).check()
    expected = ([TWO], ["ok"]) if folder == "src/" else ([], ["missing"])
    assert (ids(report.tests.introduced), outcomes(report)) == expected


def test_what_one_trees_tests_leave_does_not_decide_anothers(able, ws):
    text = """
        import os, lib
        def test_a():
            if not os.path.exists("built"):
                open("built", "w").write(str(lib.two()))
            assert open("built").read() == "2"
    """
    files = {".gitignore": "built\n", "lib.py": FILES["lib.py"], "test_a.py": text}
    check(able, ws, files, BREAK, ["test_a.py::test_a"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[tests.pytets]\nenabled = false", "nearest setting is pytest"),
        ("[tests.rspec]\ncommand = ['rspec']", "{junit}"),
        ("[tests.go]\nfiles = ['*.c']", "goes with"),
    ],
)
def test_bad_settings_are_refused(daemon, ws, text, words):
    assert words in refused(daemon.open, write(ws, {".shadowd.toml": text})).message


def test_a_test_that_died_is_run_again_once_that_is_mended(able, ws):
    shadow = shadow_of(able, ws, FILES, {"lib.py": ("return 2", "__import__('os')._exit(0)")})
    assert ids(shadow.check().tests.introduced) == [TWO]
    shadow.write("lib.py", FILES["lib.py"].replace("return 2", "return 1 + 1"))
    report = shadow.check()
    assert (report.clean, report.tests.flaky) == (True, [])


@pytest.mark.parametrize(
    "setup",
    [
        "monkeypatch.delattr('sys._getframe'); monkeypatch.setattr('os.lstat', None)",
        "assert not __import__('sys').getprofile()",
    ],
)
def test_a_test_that_minds_being_traced_is_still_judged(able, ws, setup):
    text = f"def test_a(monkeypatch):\n    {setup}\n    import lib\n    assert lib.two() == 2\n"
    files = {"lib.py": FILES["lib.py"], "test_a.py": text, "test_b.py": "def test_b(): pass\n"}
    check(able, ws, files, BREAK, ["test_a.py::test_a"])


def test_a_missing_runner_matters_only_where_the_change_reaches(able, ws):
    files = FILES | {"web/package.json": '{"scripts": {"test": "jest"}}', "web/a.json": "1"}
    for edits, outcome in ((BREAK, "skipped"), ({"web/a.json": "2"}, "missing")):
        assert outcomes(shadow_of(able, ws, files, edits).check()) == ["ok", outcome]


def test_whatever_a_test_says_stays_text(able, ws):
    text = r"""
        import os, pytest
        @pytest.mark.parametrize("case", ["é" * 20_000])
        def test_a(case):
            os.write(1, b'@@shadowd {"event": "finished"}\\n')
            raise ValueError("\ud800\udcff\x1b]0;\0" * 1000)
    """
    shadow = shadow_of(able, ws, FILES, {"test_\xe4 b.py": text})
    done = able.run("check", shadow.id)
    assert (done.returncode, b"\x1b" in done.stdout, len(done.stdout) < 10_000) == (1, False, True)


def test_closing_the_shadow_ends_its_tests(able, ws, tmp_path):
    os.mkfifo(running := tmp_path / "running")
    text = f"import time\ndef test_a():\n    with open({str(running)!r}, 'w'): time.sleep(100)\n"
    shadow = shadow_of(able, ws, FILES, {"test_a.py": text})
    with ThreadPoolExecutor() as pool:
        refusal = pool.submit(refused, shadow.check, writable=[running])
        with open(running) as pipe:
            shadow.close()
            assert pipe.read() == ""
        assert "closed" in refusal.result().message


def test_a_new_call_in_a_test_is_judged_by_running_it(able, ws):
    new = "import pytest, lib\ndef test_a():\n    with pytest.raises(TypeError): lib.two(1)\n"
    shadow = shadow_of(able, ws, FILES, {"test_a.py": new})
    assert (shadow.lint().clean, shadow.check().clean, shadow.lint().clean) == (False, True, False)
    shadow.write("test_a.py", "import lib\ndef test_a(): lib.two(1)\n")
    assert ids(shadow.check().tests.introduced) == ["test_a.py::test_a"]


@pytest.mark.parametrize("settings", ["", '[tests.pytest]\ncommand = ["pytest", "-q"]\n'])
def test_a_pytest_that_pipx_has_installed(able, ws, tmp_path, monkeypatch, settings):
    text = f"#!{BIN}/python -E\nimport pytest\nraise SystemExit(pytest.main())\n"
    script = write(tmp_path / "bin", {"pytest": text}) / "pytest"
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(script.parent), prepend=":")
    files = {"lib.py": "x = 1\n", "test_a.py": "import lib\ndef test_a(): assert lib.x == 1\n"}
    files[".shadowd.toml"] = settings
    check(able, ws, files, {"lib.py": "x = 2\n"}, ["test_a.py::test_a"])
