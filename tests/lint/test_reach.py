"""A lint asks only about the files in reach, and finds what one of the whole project finds."""

import shutil

import pytest

from benchmarks.twins import Twins
from tests.lint.support import SITE, brief, lint
from tests.support import ROOT, Link, change, repository, write

CLASS = "class A:\n  def __init__(self):\n    self.x = 1\n  def read(self, n=0):\n    return ''\n"
LOST = {"p/a.py": CLASS.replace("self.x", "self.y")}
FUNCTION = {"p/a.py": "def f(x):\n    return x\n"}
STRICTER = {"p/a.py": "def f(x, y):\n    return x\n"}

# Each breaks p/z.py, which does not change.
CASES = {
    "a re-export under another name": (
        FUNCTION | {"p/b.py": "from .a import f as g\n", "p/z.py": "from p.b import g\ng(1)\n"},
        STRICTER,
    ),
    "star imports": (
        FUNCTION | {"p/b.py": "from p.a import *\n", "p/z.py": "from p.b import *\nf(1)\n"},
        STRICTER,
    ),
    "__all__": (
        {"p/a.py": "__all__ = ['f']\nf = g = 1\n", "p/z.py": "from .a import *\nprint(f)\n"},
        {"p/a.py": "__all__ = ['g']\nf = g = 1\n"},
    ),
    "a module that is handed on": (
        FUNCTION | {"p/b.py": "import p.a as m\nM = m\n", "p/z.py": "from .b import M\nM . f(1)\n"},
        STRICTER,
    ),
    "a submodule that nobody imports": (FUNCTION | {"p/z.py": "import p\np.a\n"}, {"p/a.py": None}),
    "a subclass": (
        {
            "p/a.py": CLASS,
            "p/b.py": "from p import a\nclass B(a.A): ...\n",
            "p/z.py": "from p.b import B\nB().x\n",
        },
        LOST,
    ),
    "an inferred attribute": (
        {
            "p/a.py": CLASS,
            "p/b.py": "class B:\n def m(me):\n  from .a import A\n  v = A()\n  n, me.a = 1, v\n",
            "p/z.py": "from p.b import B\nB().a.x\n",
        },
        LOST,
    ),
    "an annotation in quotes": (
        {
            "p/a.py": CLASS,
            "p/b.py": "from .a import (\n  A,  # (it)\n)\ndef f(\n) -> 'A':\n  return A()\n",
            "p/z.py": "from p.b import f\nf().x\n",
        },
        LOST,
    ),
    "a library's protocol": (
        {"p/a.py": CLASS, "p/z.py": "import json\nfrom .a import A\njson.load(A())\n"},
        {"p/a.py": CLASS.replace("def read", "def get")},
    ),
    "a module as a protocol": (
        {
            "p/a.py": "def read(n=0): ...\n",
            "p/z.py": "import json\nfrom . import a\njson.load(a)\n",
        },
        {"p/a.py": "def get(): ...\n"},
    ),
    "a global that a function sets": (
        {"p/a.py": "G = 1\ndef f():\n  global G\n  G = 2\n", "p/z.py": "from .a import G\nG + 1\n"},
        {"p/a.py": "G = 1\ndef f():\n  global G\n  G = None\n"},
    ),
    "a body that starts to yield": (
        {
            "p/a.py": "import typing\nasync def f() -> typing.AsyncIterator[int]:\n  return 1\n",
            "p/z.py": "from .a import f\nasync def g():\n  await f()\n",
        },
        {"p/a.py": "import typing\nasync def f() -> typing.AsyncIterator[int]:\n  yield 1\n"},
    ),
    "a condition": (
        {
            "p/a.py": "import typing\nif typing.TYPE_CHECKING:\n  def f(): ...\n",
            "p/z.py": "from .a import f\n",
        },
        {"p/a.py": "import typing\nif not typing.TYPE_CHECKING:\n  def f(): ...\n"},
    ),
    "the order of statements": (
        {"p/a.py": "x = 1\ny = x\nx = None\n", "p/z.py": "from .a import y\ny + 1\n"},
        {"p/a.py": "x = 1\nx = None\ny = x\n"},
    ),
    "a decorator": (
        {
            "p/a.py": "def d(f) -> type[int]: ...\n",
            "p/b.py": "from .a import d\n@d\ndef g(): ...\n",
            "p/z.py": "from .b import g\ng()\n",
        },
        {"p/a.py": "def d(f) -> int: ...\n"},
    ),
    "a stub that appears": (FUNCTION | {"p/z.py": "from .a import f\n"}, {"p/a.pyi": "g: int\n"}),
    "the last file of a folder": (
        {"p/data/a.py": "", "p/z.py": "import p.data\n"},
        {"p/data/a.py": None},
    ),
    "syntax that is too new for the daemon": (
        {
            "p/a.py": CLASS,
            "p/b.py": "from .a import A\ndef f[T](t: T) -> A: ...\n",
            "p/z.py": "from .b import f\nf(1).x\n",
        },
        LOST,
    ),
    "a link": (FUNCTION | {"p/b.py": Link("a.py"), "p/z.py": "from .b import f\nf(1)\n"}, STRICTER),
    "CRLF and Latin-1": (
        FUNCTION | {"p/z.py": b"# coding: latin-1\r\nfrom .a \\\r\n  import f  # \xe9\r\nf(1)\r\n"},
        STRICTER,
    ),
    "a library that imports the project": (
        {
            "p/a.py": CLASS,
            ".gitignore": ".venv\n",
            ".venv/pyvenv.cfg": "version = 3.12\n",
            ".venv/bin/python": "",
            f".venv/{SITE}/plugin.py": "from p.a import A\nclass B(A): ...\n",
            f".venv/{SITE}/plugin-1.dist-info/METADATA": "Name: plugin\nRequires-Dist: P>=1\n",
            "p/z.py": "import plugin\nplugin.B().x\n",
        },
        LOST,
    ),
}


@pytest.mark.parametrize(("files", "edits"), CASES.values(), ids=CASES)
def test_a_change_is_followed_through(daemon, ws, files, edits):
    report = lint(daemon, ws, {"p/__init__.py": ""} | files, edits)
    assert "p/z.py" in {finding.path for finding in report.introduced}


def test_an_old_finding_out_of_reach_still_excuses_its_like(daemon, ws):
    files = {"p/__init__.py": "", "p/a.py": CLASS, "p/old.py": "from .a import A\nA().later\n"}
    report = lint(daemon, ws, files, {"p/new.py": "from .a import A\nA().later\nA().never\n"})
    assert brief(report.introduced) == ["p/new.py:3 missing-attribute"]


def test_what_is_known_of_the_base_follows_a_save(daemon, ws):
    files = {"p/__init__.py": "", "p/z.py": "from .a import f\nf(1)\n"} | FUNCTION
    daemon.open(write(ws, files)).lint()
    shadow = daemon.open(write(ws, STRICTER))
    change(shadow, FUNCTION)
    assert brief(shadow.lint().fixed) == ["p/z.py:2 missing-argument"]


@pytest.mark.faults
def test_seeded_mutations_give_the_same_as_the_whole_project(daemon, tmp_path):
    for name in "ab":
        skipped = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / "shadowd", tmp_path / name / "shadowd", ignore=skipped)
    twins = Twins(daemon, *(repository(tmp_path / name, {}) for name in "ab"))
    for seed in range(1, 16):  # what a seed draws changes with the source
        assert list(twins.mutate(10, seed, files="shadowd/[a-l]*/*.py")) == []
        if seed >= 3 and twins.far >= 3:
            break
    assert twins.far >= 3
