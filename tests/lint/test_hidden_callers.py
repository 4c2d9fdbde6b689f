"""A caller is checked wherever it is, or the report says that it was not."""

import os
import venv

import pytest

from tests.lint.support import SITE, brief, check, lint
from tests.support import Executable, change, git, ordinary_home, repository, write

MONEY = {"lib/__init__.py": "", "lib/money.py": "def total(a):\n    return a\n"}
RENAME = {"lib/money.py": "def amount(a):\n    return a\n"}
SOUND = {"lib/money.py": "def total(a):\n    return a + 1\n"}
CALL = "from lib.money import total\n\ntotal(1)\n"
OFF = '[[tool.ty.overrides]]\ninclude = ["app"]\nrules.all = "ignore"\n'

CASES = {
    "override": {"pyproject.toml": OFF, "app/use.py": CALL},
    "rules": {"ty.toml": 'rules.all = "ignore"', "app/use.py": CALL},
    "include": {"ty.toml": 'src.include = ["lib"]', "app/use.py": CALL},
    "exclude": {"ty.toml": 'src.exclude = ["app"]', "app/use.py": CALL},
    "type: ignore": {"ty.toml": "", "app/use.py": CALL.replace("\n", "  # type: ignore\n", 1)},
    "stub": {"lib/money.pyi": "def total(a: int) -> int: ...\n", "app/use.py": CALL},
    "any": {"ty.toml": 'analysis.replace-imports-with-any = ["lib.**"]', "app/use.py": CALL},
    "stub elsewhere": {
        "ty.toml": 'environment.extra-paths = ["typings"]',
        "typings/lib/money.pyi": "def total(a: int) -> int: ...\n",
        "app/use.py": CALL,
    },
    "script": {"bin/use-1.2": Executable(b"#!/usr/bin/env python3\n" + CALL.encode())},
}


@pytest.mark.parametrize("case", CASES)
def test_a_broken_import_or_call_is_found(daemon, ws, case):
    caller, top = list(CASES[case])[-1], 2 if case == "script" else 1
    check(daemon, ws, MONEY | CASES[case], RENAME, [f"{caller}:{top} missing-module-member"])
    check(daemon, ws, {}, SOUND, [])
    check(daemon, ws, {}, {"lib/money.py": None}, [f"{caller}:{top} import-not-found"])
    more = {"lib/money.py": "def total(a, b):\n    return a + b\n"}
    report = check(daemon, ws, {}, more, [f"{caller}:{top + 2} missing-argument"])
    assert [run.name for run in report.linters] == ["ruff", "ty"]


def test_code_that_opts_out_of_types_is_not_held_to_them(daemon, ws):
    loose = "class A: ...\n\n\nx: int = 'a'\nprint(A().y, len(1))\n"
    report = check(daemon, ws, MONEY | CASES["override"], {"app/new.py": loose}, [])
    assert report.introduced == []
    wrong = {"app/new.py": CALL.replace("total", "sum")}
    check(daemon, ws, {}, wrong, ["app/new.py:1 missing-module-member"])


@pytest.mark.parametrize(
    "use",
    [
        "from lib.money import total  # ty: ignore\n",
        "import typing\nif not typing.TYPE_CHECKING:\n    from lib.money import (\n  total)\n",
        "import sys\nsys.path.insert(0, 'lib')\nfrom money import total as t\n",
    ],
)
def test_an_import_that_ty_passes_over_is_not_called_clean(daemon, ws, use):
    report = lint(daemon, ws, MONEY | {"use.py": use}, RENAME)
    assert not report.complete and "use.py mentions `total`" in report.unchecked[0].reason
    alias = {"lib/money.py": RENAME["lib/money.py"] + "\n\ntotal = amount\n"}
    assert lint(daemon, ws, {}, alias).clean


def test_a_packages_stub_hides_no_change_to_what_it_passes_on(daemon, ws):
    files = {
        "lib/__init__.py": "from lib.money import total\n",
        "lib/__init__.pyi": "def total(a): ...\n",
    }
    files["use.py"] = "import lib\n\nlib.total(1)\n"
    more = {"lib/money.py": "def total(a, b): ...\n"}
    check(daemon, ws, MONEY | files, more, ["use.py:3 missing-argument"])


@pytest.mark.parametrize(
    ("files", "edits"),
    [
        ({}, {"app/a.py": "import not_installed\n\nprint(not_installed)\n"}),
        ({}, {"app/a.py": "import lib\n\nprint(lib.nope)\n"}),
        (
            {
                "app/c.py": "class C: ...\ndef f(): ...\n",
                "app/a.py": "from app.c import f\nf().x = 1\n",
            },
            {"app/c.py": "class C: ...\ndef f() -> C: ...\n"},
        ),
        (
            {"g.py": "globals().update(a=1)\n", "g.pyi": "a: int\n"},
            {
                "g.py": "globals().update(b=1)\n",
                "g.pyi": "b: int\n",
                "u.py": "from g import b\nprint(b)\n",
            },
        ),
    ],
)
def test_the_second_ty_leaves_correct_code_clean(daemon, ws, files, edits):
    venv.create(ws / ".venv")
    check(daemon, ws, MONEY | CASES["override"] | files, edits, [])


def test_a_module_that_only_lists_its_globals_is_read_in_place_of_its_stub(daemon, ws):
    files = {
        "m.py": "def f(a): ...\ndef __dir__():\n    return sorted(set(globals()))\n",
        "m.pyi": "def f(a): ...\n",
        "use.py": "import m\nm.f(1)\n",
    }
    edit = {"m.py": files["m.py"].replace("(a)", "(a, b)")}
    check(daemon, ws, files, edit, ["use.py:2 missing-argument"])


def test_a_finding_that_both_see_is_reported_once(daemon, ws):
    files = {"ty.toml": 'rules.missing-module-member = "warn"', "use.py": CALL}
    check(daemon, ws, MONEY | files, RENAME, ["use.py:1 missing-module-member"])


def test_a_changed_script_is_checked_and_a_stub_may_lead_its_module(daemon, ws):
    script = {"bin/new": "#!/usr/bin/python3 -u\nprint(x)\n"}
    check(daemon, ws, MONEY | CASES["stub"], script, ["bin/new:2 unresolved-reference"])
    stub = {"lib/money.pyi": "def amount(a: int) -> int: ...\n"}
    use = {"app/use.py": CALL.replace("total", "amount")}
    check(daemon, ws, {}, stub | use, ["app/use.py:1 missing-module-member"])
    check(daemon, ws, {}, stub | use | RENAME, [])


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_caller_outside_a_sparse_checkout(daemon, ws, index):
    git(repository(ws, MONEY | {"app/use.py": CALL}), "sparse-checkout", "set", index, "lib")
    check(daemon, ws, {}, RENAME, ["app/use.py:1 missing-module-member"])
    daemon.gc()
    check(daemon, ws, {}, SOUND, [])


def test_a_partial_clone_is_not_called_clean_and_fetches_nothing(daemon, tmp_path):
    origin = repository(tmp_path / "origin", MONEY | {"app/use.py": CALL})
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--filter=blob:none", "--sparse", origin.as_uri(), ws := tmp_path / "ws")
    git(ws, "sparse-checkout", "set", "lib")
    packs = sorted(ws.glob(".git/objects/pack/*"))
    report = lint(daemon, ws, {}, RENAME)
    assert not report.complete and "app/use.py may use it" in report.unchecked[0].reason
    assert sorted(ws.glob(".git/objects/pack/*")) == packs


@pytest.fixture
def ordinary():
    yield from ordinary_home()


def test_a_caller_that_cannot_be_read(ordinary, ws):
    (write(ws, MONEY | {"use.py": CALL}) / "use.py").chmod(0)
    shadow = ordinary.daemon.open(ws)
    change(shadow, RENAME)
    ordinary.daemon.stop()
    report = ordinary.start().daemon.shadow(shadow.id).lint()
    assert not report.complete and "it cannot be read" in report.unchecked[0].reason


@pytest.mark.parametrize("name", [os.fsdecode(b"caf\xe9.py"), "bin/[id]"])
def test_a_caller_whose_name_ty_cannot_be_given(daemon, ws, name):
    report = lint(daemon, ws, MONEY | {name: f"#!/usr/bin/python3\n{CALL}"}, RENAME)
    assert not report.complete and "mentions `total`" in report.unchecked[0].reason
    assert lint(daemon, ws, {}, SOUND).clean


def test_an_environment_that_is_borrowed_from_another_worktree(daemon, tmp_path):
    files = {"core/src/money.py": MONEY["lib/money.py"], "use.py": CALL.replace("lib.", "")}
    main = repository(tmp_path / "main", files | {".gitignore": ".venv\n"})
    venv.create(main / ".venv")
    write(main, {f".venv/{SITE}/core.pth": f"{main}/core/src"})
    git(main, "worktree", "add", ws := tmp_path / "task")
    (ws / ".venv").symlink_to(main / ".venv")
    report = lint(daemon, ws, {}, {"core/src/money.py": RENAME["lib/money.py"]})
    assert brief(report.introduced) == ["use.py:1 missing-module-member"]


def test_a_caller_that_is_too_large_is_remembered_across_a_restart(home, ws):
    home.configure('limits.file_size = "1kB"')
    home.daemon.open(write(ws, MONEY))
    shadow = home.daemon.open(write(ws, {"app/use.py": CALL * 100}))
    change(shadow, RENAME)
    home.daemon.stop()
    report = shadow.lint()
    assert not report.complete and "app/use.py may use it" in report.unchecked[0].reason
