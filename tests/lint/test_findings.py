"""What is reported as new, and what is not."""

import pytest

from tests.lint.support import BROKEN_CART, RENAME, SHOP, brief, check, lint
from tests.support import Link, change, repository, state, write


def test_a_rename_breaks_an_untouched_file_and_nothing_is_written(daemon, ws):
    before = state(repository(ws, SHOP), times=True)
    (finding,) = check(daemon, ws, {}, RENAME, BROKEN_CART).introduced
    assert (finding.column, finding.end_line, finding.end_column) == (25, 1, 30)
    assert (finding.source, finding.severity) == ("ty", "error")
    assert finding.line_text == "from shop.prices import total"
    assert state(ws, times=True) == before


def test_a_break_is_found_where_the_module_is_not_imported(daemon, ws):
    files = {
        "a.py": "class A:\n    def go(self): ...\n",
        "b.py": "from a import A\n\n\ndef make() -> A:\n    return A()\n",
        "c.py": "from b import make\n\nmake().go()\n",
    }
    check(daemon, ws, files, {"a.py": "class A: ...\n"}, ["c.py:3 missing-attribute"])


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"shop/prices.py": None}, ["shop/cart.py:1 import-not-found"]),
        ({"shop": None}, ["main.py:1 import-not-found"]),
        ({"shop/prices.py": "def total(prices, tax): ...\n"}, ["shop/cart.py:3 missing-argument"]),
        ({"shop/prices.py": "def total(p: str): ...\n"}, ["shop/cart.py:3 invalid-argument-type"]),
        ({"new/__init__.py": "X = 1\n", "use.py": "from new import X\n\nprint(X)\n"}, []),
        ({"src/lib/__init__.py": "X = 1\n", "use.py": "from lib import X\n\nprint(X)\n"}, []),
        ({"use.py": "import shop.nope\n\nprint(shop)\n"}, ["use.py:1 import-not-found"]),
        ({"use.py": "import os.nope\n\nprint(os)\n"}, ["use.py:1 import-not-found"]),
        ({"use.py": "import os\n"}, ["use.py:1 F401"]),
        ({"use.py": "x = = 1\n"}, ["use.py:1 invalid-syntax"] * 2),
    ],
)
def test_kinds_of_change(daemon, ws, edits, expected):
    check(daemon, ws, SHOP | {"main.py": "import shop\n\nprint(shop)\n"}, edits, expected)


CORRECT = """\
import os, sys
import requests

try:
    import winreg2
except ImportError:
    winreg2 = None


def size(name: str) -> int:
    return len(name)


def main(l, extra=[]):
    limit: int = None
    home = os.environ.get("HOME")
    print("%s" % home.upper(), size(home), requests.get(l), limit, winreg2)
    sys.frozen_marker  # type: ignore[attr-defined]
    match extra:
        case []: return
"""


def test_correct_code_is_clean_whatever_its_style(daemon, ws):
    report = check(daemon, ws, {}, {"a.py": CORRECT}, [])
    assert "a.py:2 import-not-found" in brief(report.introduced, notes=True)
    assert report.python == ""
    assert "third-party" in report.notices[0]


def test_a_project_that_configures_its_linters_is_held_to_that(daemon, ws):
    files = {"pyproject.toml": '[tool.ruff.lint]\nselect = ["E741"]\n[tool.ty]\n'}
    edits = {"a.py": "import os\nl: int = None\n"}
    check(daemon, ws, files, edits, ["a.py:2 E741", "a.py:2 invalid-assignment"])


def test_syntax_is_judged_by_the_projects_python(daemon, ws):
    files = {"pyproject.toml": '[project]\nname = "x"\nrequires-python = ">=3.11"\n'}
    check(daemon, ws, files, {"a.py": "type X = int\n"}, ["a.py:1 invalid-syntax"])
    check(daemon, ws, {"pyproject.toml": None}, {"a.py": "type X = int\n"}, [])


OLD = "import os\n\n\nos.one\nos.one\nos.two\n"


@pytest.mark.parametrize(
    ("new", "introduced", "fixed"),
    [
        ("import os\nos.one\nos.one\nos.two\n", [], []),
        ("import os\nos.two\n\n\nos.one\nos.one\nos.two\n", [2], []),
        ("import os\n\n\nos.one\nos.one\nos.three\n", [6], [6]),
        ("import os\n\nos.two\nos.one\nos.one\n", [], []),
        ("import os\n\nif os:\n    print(os.one)\nos.one\nos.two\n", [], []),
    ],
    ids=["shifted", "twin", "one for another", "moved", "edited"],
)
def test_old_findings_are_matched_one_to_one(daemon, ws, new, introduced, fixed):
    """NousResearch/hermes-agent#25978"""
    report = lint(daemon, ws, {"a.py": OLD}, {"a.py": new})
    assert [f.line for f in report.introduced if f.severity == "error"] == introduced
    assert [f.line for f in report.fixed] == fixed


def test_old_findings_follow_a_renamed_file_and_a_renamed_class(daemon, ws):
    files = {"a.py": "class Cat: ...\n\n\npet = Cat()\nCat.purr\n", "c.py": OLD}
    shadow = daemon.open(write(ws, files | {"b.py": "from a import pet\n\npet.fly\n"}))
    shadow.mv("c.py", "d.py")
    change(shadow, {"a.py": files["a.py"].replace("Cat", "Lion"), "d.py": "# new\n" + OLD})
    report = shadow.lint(all=True)
    assert (report.introduced, report.fixed, len(report.existing)) == ([], [], 5)


def test_earlier_breakage_is_not_forgotten(daemon, ws):
    """microsoft/vscode#265433"""
    shadow = daemon.open(write(ws, SHOP))
    for edits in (RENAME, {"other.py": "x = 1\n"}, {"README.md": "Hello\n"}):
        change(shadow, edits)
        assert brief(shadow.lint().introduced) == BROKEN_CART


def test_shadows_take_turns_without_mixing(daemon, ws):
    write(ws, SHOP)
    broken, sound = daemon.open(ws), daemon.open(ws)
    for round_ in range(12):  # the same sizes within one tick of the clock
        change(broken, {"shop/prices.py": f"def totaX(p): return {round_ % 10}\n"})
        change(sound, {"shop/prices.py": f"def total(p): return {round_ % 10}\n"})
        assert (brief(broken.lint().introduced), sound.lint().clean) == (BROKEN_CART, True)


def test_quick_checks_only_the_changed_files(daemon, ws):
    report = lint(daemon, ws, SHOP, RENAME | {"new.py": "nope\n"}, quick=True)
    assert brief(report.introduced) == ["new.py:1 F821", "new.py:1 unresolved-reference"]
    assert (report.complete, report.quick) == (True, True)


@pytest.mark.parametrize(
    "data",
    [
        'x = "😀"; nope\n'.encode(),
        'x = "😀"; nope\r\n'.encode("utf-8-sig"),
        '# coding: latin-1\nx = "é"; nope\n'.encode("latin-1"),
    ],
)
def test_columns_count_code_points_however_the_file_is_saved(daemon, ws, data):
    report = lint(daemon, ws, {}, {"é #%.py": data})
    assert [(f.path, f.column, f.end_column) for f in report.introduced] == [
        ("é #%.py", 10, 14)
    ] * 2


def test_a_legacy_encoding_does_not_hide_a_break(daemon, ws):
    cart = "from shop.prices import total  # coding: x\n\nprint(total('é'))\n"
    files = SHOP | {"shop/cart.py": f"# coding: cp1252\n{cart}".encode("cp1252")}
    check(daemon, ws, files, RENAME, ["shop/cart.py:2 missing-module-member"])


@pytest.mark.parametrize("absolute", [False, True])
def test_a_break_is_seen_through_a_symlink(daemon, ws, absolute):
    files = {"real/m.py": "X = 1\n", "alias": Link(str(ws / "real") if absolute else "real")}
    files["use.py"] = "from alias.m import X\n\nprint(X)\n"
    check(daemon, ws, files, {"real/m.py": "Y = 1\n"}, ["use.py:1 missing-module-member"])


def test_generated_modules_are_seen_as_they_are_now(daemon, ws):
    shadow = daemon.open(repository(ws, SHOP | {".gitignore": "_version.py\ngen/\n"}))
    change(
        shadow, {"use.py": "from gen.api import A\nfrom shop._version import V\n\nprint(A, V)\n"}
    )
    assert not shadow.lint().clean
    write(ws, {"shop/_version.py": "V = 1\nbroken\n", "gen/api.py": "A = 1\n"})
    assert shadow.lint().introduced == []
    write(ws, {"gen/api.py": "B = 1\n"})
    assert brief(shadow.lint().introduced) == ["use.py:1 missing-module-member"]


@pytest.mark.parametrize(
    ("path", "use"),
    [
        ("pkg/dist/u.py", "from m import f\n"),
        ("u.py", "from m import f  # type: ignore\n"),
        ("u.py", "from m import f  # type: ignore[attr-defined]\n"),
        ("u.py", "if __import__('sys').platform: from m import f\n"),
        ("u.py", "import sys\nif sys.platform == 'win32':\n    from m import f\n"),
    ],
)
def test_an_importer_is_checked_wherever_it_is(daemon, ws, path, use):
    expected = [f"{path}:{len(use.splitlines())} missing-module-member"]
    check(daemon, ws, {"m.py": "def f(): ...\n", path: use}, {"m.py": ""}, expected)


DYNAMIC = """\
import os

from models import Book


class Greeter:
    def greet(self):
        return self.name


class Person(Greeter):
    name = "x"


person = Person()
person.age = 3
print(person.age, Book.objects, os.nope)  # type: ignore
print(Book.objects, person.age)
print(person.typo)
"""


LOOSE = """\
from collections.abc import Callable


def wrap(function: Callable[..., int]) -> Callable[[int], int]:
    return function


@wrap
def wrapped():
    return 1


def plain(needed, /): ...


def lazy(name: str) -> object:
    return __import__(name)


wrapped()
lazy("os").getcwd()
plain()
"""


def test_a_loose_annotation_is_no_proof_of_a_fault(daemon, ws):
    check(daemon, ws, {"b.py": ""}, {"a.py": LOOSE}, ["a.py:22 missing-argument"])


def test_attributes_set_at_run_time_are_notes_and_typos_are_errors(daemon, ws):
    files = {"models.py": "class Book: ...\n\n\nBook.objects\n", "p/m.py": "X = 1\n"}
    edits = {"a.py": DYNAMIC, "p/__init__.py": "from .m import X\n"}
    check(daemon, ws, files, edits, ["a.py:19 missing-attribute"])
