"""The project's Python: finding it, and editable installs that point at the real workspace."""

import subprocess
import sys
import venv

import pytest

from shadowd_client import Refused
from tests.lint.support import brief, check, lint
from tests.support import change, write

LIBRARY = {"library.py": "def fetch(url): ...\n"}
WRONG_CALL = {"a.py": "import library\n\nlibrary.fetch()\n"}


def environment(prefix, packages=LIBRARY):
    venv.create(prefix, symlinks=True)
    (site,) = prefix.glob("lib/*/site-packages")
    return write(site, packages)


def test_the_workspaces_venv_is_used_and_named(daemon, ws):
    environment(ws / ".venv")
    report = check(daemon, ws, {}, WRONG_CALL, ["a.py:3 missing-argument"])
    assert (report.python, report.notices) == (str(ws / ".venv/bin/python"), [])


def test_a_setting_beats_the_venv_which_beats_the_clients(daemon, ws, tmp_path, monkeypatch):
    def python():
        return lint(daemon, ws, {}, WRONG_CALL).python

    for name in ("active", "chosen"):
        environment(tmp_path / name)
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "active"))
    assert python() == str(tmp_path / "active/bin/python")
    environment(ws / ".venv")
    assert python() == str(ws / ".venv/bin/python")
    write(ws, {".shadowd.toml": 'python = "../chosen/bin/python"'})
    assert python() == str(tmp_path / "chosen/bin/python")
    write(ws, {".shadowd.toml": 'python = "nowhere"'})
    with pytest.raises(Refused, match="nowhere"):
        python()


def test_the_daemons_own_packages_are_not_the_projects(daemon, ws):
    report = lint(daemon, ws, {}, {"a.py": "import grpc\n\nprint(grpc)\n"})
    assert brief(report.introduced, notes=True) == ["a.py:1 import-not-found"]


def test_installing_a_package_is_noticed(daemon, ws):
    site = environment(ws / ".venv", {})
    report = check(daemon, ws, {}, WRONG_CALL, ["a.py:1 import-not-found"])
    write(site, LIBRARY)
    assert brief(daemon.shadow(report.shadow_id).lint().introduced) == ["a.py:3 missing-argument"]


def finder(mapping):
    return {
        "__editable__.x.pth": "import __editable___x_finder; __editable___x_finder.install()\n",
        "__editable___x_finder.py": f"MAPPING: dict[str, str] = {mapping!r}\n",
    }


@pytest.mark.parametrize(
    ("folder", "install"),
    [
        ("code/pkg", lambda ws: {"x.pth": f"{ws}/code\n"}),
        ("code/pkg", lambda ws: {"x.pth": "../../../../code\n"}),
        ("code/pkg", lambda ws: finder({"pkg": f"{ws}/code/pkg"})),
        ("other_name", lambda ws: finder({"pkg": f"{ws}/other_name"})),
        (
            "code/pkg",
            lambda ws: {"_editable_impl_x.py": f"F.map_module('pkg', '{ws}/code/pkg/__init__.py')"},
        ),
    ],
    ids=["pth", "relative pth", "finder", "finder under another name", "editables"],
)
def test_an_editable_install_hides_nothing(daemon, ws, folder, install):
    environment(ws / ".venv", install(ws))
    write(ws, {f"{folder}/__init__.py": "", f"{folder}/m.py": "X = 1\n"})
    shadow = daemon.open(write(ws, {"tests/t.py": "from pkg.m import X\n\nprint(X)\n"}))
    for edits, expected in (
        ({f"{folder}/m.py": "X = 2\n"}, []),
        ({f"{folder}/m.py": "Y = 1\n"}, ["tests/t.py:1 missing-module-member"]),
        ({folder: None}, ["tests/t.py:1 import-not-found"]),
    ):
        change(shadow, edits)
        report = shadow.lint()
        assert (brief(report.introduced), report.complete) == (expected, True)


def test_a_real_editable_install_hides_nothing(daemon, ws):
    pyproject = """
        [build-system]
        requires = ["hatchling"]
        build-backend = "hatchling.build"
        [project]
        name = "pkg"
        version = "1"
        [tool.hatch.build.targets.wheel]
        packages = ["code/pkg"]
    """
    write(ws, {"pyproject.toml": pyproject, "code/pkg/__init__.py": "X = 1\n"})
    environment(ws / ".venv", {})
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "--prefix", ws / ".venv", "-e", ws], check=True, capture_output=True)
    files = {"tests/t.py": "from pkg import X\n\nprint(X)\n"}
    check(daemon, ws, files, {"code/pkg": None}, ["tests/t.py:1 import-not-found"])


def test_a_change_in_an_editable_dependency_is_noticed(daemon, ws, tmp_path):
    environment(ws / ".venv", {"x.pth": f"{tmp_path}/other\n"})
    check(daemon, ws, {"../other/library.py": "def fetch(): ...\n"}, WRONG_CALL, [])
    write(tmp_path / "other", LIBRARY)
    check(daemon, ws, {}, WRONG_CALL, ["a.py:3 missing-argument"])


def test_a_note_that_becomes_an_error_is_new(daemon, ws):
    environment(ws / ".venv")
    files = {
        "a.py": "try:\n    import ujson\nexcept ImportError:\n    ujson = None\nprint(ujson)\n",
        "g.py": "def g() -> int | None: ...\n",
        "b.py": "from g import g\n\nchr(g())\n",
    }
    edits = {"a.py": "import ujson\nprint(ujson)\n", "g.py": "def g() -> str: return ''\n"}
    check(daemon, ws, files, edits, ["a.py:1 import-not-found", "b.py:3 invalid-argument-type"])


def test_an_installed_copy_of_the_project_hides_nothing(daemon, ws):
    origin = f'{{"dir_info": {{}}, "url": "{ws.as_uri()}"}}'
    record = {"p-1.dist-info/direct_url.json": origin, "p-1.dist-info/RECORD": "p/__init__.py,,\n"}
    environment(ws / ".venv", record | {"p/__init__.py": "X = 1\n"})
    files = {"src/p/__init__.py": "X = 1\n", "tests/t.py": "from p import X\n\nprint(X)\n"}
    check(daemon, ws, files, {"src/p": None}, ["tests/t.py:1 import-not-found"])
