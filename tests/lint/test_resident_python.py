"""mypy and pyright stay in memory, and say of each change what their own commands say."""

import sys

import pytest

from benchmarks.checkers import Pair
from tests.lint.support import TOOLS, node_modules
from tests.support import BIN, repository, require, write

pytestmark = pytest.mark.tools

CLASS = "class A:\n  def __init__(self) -> None:\n    self.x = 1\n"
DATA = "import dataclasses\n@dataclasses.dataclass(frozen=False)\nclass A:\n  x: int\n"
KEY = "class A: ...\nkeys = list[A]()\nkeys.append(A())\n"

# A module `a`, a module `z`, and an edit to `a` that changes the findings of `z`.
BOTH = {
    "signature": ("def f(x: int) -> None: ...\n", "from .a import f\nf(1)\n", "int", "str"),
    "attribute": (CLASS, "from .a import A\nclass B(A): ...\nB().x\n", "self.x", "self.y"),
    "constructor": (CLASS, "from .b import B\nB()\n", "(self)", "(self, n: int)"),
    "frozen": (DATA, "from .a import A\nA(1).x = 2\n", "False", "True"),
    "star": ("__all__ = ['f']\nf = g = 1\n", "from .a import *\nprint(f)\n", "['f']", "['g']"),
    "ignore": ("x = 1\n", "from .a import x\nx.upper()  # type: ignore\n", "1", "''"),
    "protocol": (
        "class A:\n  def __len__(self) -> int: return 1\n",
        "from .a import A\nlen(A())\n",
        "__len__",
        "size",
    ),
    "identity": (KEY, "from .a import A, keys\nkeys.append(A())\nA().x\n", "...", "x = 1"),
    "encoding": ("# coding: utf-8\r\nx = 1  # é\r\n", "from .a import x\r\nx + 1\r\n", "1", "''"),
}
CASES = {
    "mypy": BOTH,
    "pyright": BOTH
    | {
        "body": ("def f():\n  return 1\n", "from .a import f\nf() + 1\n", "1", "''"),
        "member": (
            "class A:\n  def f(self) -> None:\n    A.x = 1\n",
            "from .a import A\nA.x + 1\n",
            "1",
            "''",
        ),
    },
}
CYCLE = {
    "p/first.py": "def f() -> None:\n  from . import second\nclass A: ...\n",
    "p/second.py": "from .first import A\nlater = [1]\n",
}
# A syntax error, and two faults that only an import cycle shows.
HARD = (
    {"p/first.py": b"def f(:\n"},
    {"p/first.py": b"def f() -> None: ...\nfrom .second import A\n"},
    {"p/first.py": b"MYPY = False\nif MYPY: from . import second\nclass A: ...\nsecond.later\n"},
)
CONFIG = """
[tool.mypy]
files = ["p"]
warn_unused_ignores = true
"""
PYRIGHT = '{"include": ["p"], "reportUnnecessaryTypeIgnoreComment": true}'


def start(daemon, tmp_path, checker, files):
    files = {"p/__init__.py": "", ".gitignore": "node_modules\n"} | files
    settings = "linters.ty.enabled = false\nlinters.ruff.enabled = false\n"
    if checker == "mypy":
        files |= {"pyproject.toml": CONFIG, ".shadowd.toml": f"python = '{sys.prefix}'\n{settings}"}
    else:
        files |= {"pyrightconfig.json": PYRIGHT, ".shadowd.toml": settings}
    root, peer = repository(tmp_path / "ours", files), write(tmp_path / "peer", files)
    if checker == "pyright":
        require("node")
        node_modules(root, pyright="pyright")
    program = BIN / "mypy" if checker == "mypy" else TOOLS / "pyright/index.js"
    return Pair(daemon, root, peer, checker, program)


@pytest.mark.parametrize(("checker", "mutations"), [("mypy", 5), ("pyright", 1)])
def test_it_says_what_its_command_says(daemon, tmp_path, checker, mutations):
    cases, files, edits = CASES[checker], {}, {}
    for name, (a, z, old, new) in cases.items():
        b = "from .a import A\nclass B(A): ...\n" if ".b" in z else ""
        texts = {"__init__": "", "a": a, "b": b, "z": z}
        files |= {f"p/{name}/{module}.py": text.encode() for module, text in texts.items()}
        edits[f"p/{name}/a.py"] = a.replace(old, new).encode()
    pair = start(daemon, tmp_path, checker, files | CYCLE)
    assert not pair.differences({})
    before, processes = pair.said, pair.processes()

    assert not pair.differences(edits)
    assert {path for path, *_ in pair.said ^ before} == {f"p/{name}/z.py" for name in cases}
    assert processes and pair.processes() == processes

    for change in HARD if checker == "mypy" else ():
        assert not pair.differences(change)
        assert pair.said != before
    assert list(pair.mutate(mutations, seed=1, files="p/*/[ab].py")) == []
    moved = {"p/star/a.py": None, "p/star/c.py": files["p/star/a.py"], "p/new.py": b"nope\n"}
    assert not pair.differences(moved)
