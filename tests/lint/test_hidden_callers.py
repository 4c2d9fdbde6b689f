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
    "script": {"bin/use": Executable(b"#!/usr/bin/env python3\n" + CALL.encode())},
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
