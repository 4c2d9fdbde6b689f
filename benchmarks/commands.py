"""Commands in shadows of Django, beside a git worktree and beside running them outside."""

import functools
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Bench, Row, django, faster, git, ms, slower, timed
from shadowd_client import Shadow, View

_ROUNDS = 7
_SUITE = [
    "python",
    "tests/runtests.py",
    "--parallel=1",
    "basic",
    "forms_tests",
    "queries",
    "httpwrappers",
]
_READ_ALL = "find django docs tests -type f -print0 | xargs -0 cat | wc -c"


def run(bench: Bench) -> Iterator[Row]:
    root = django(bench.scratch)
    (root / ".gitignore").write_text(".venv/\n__pycache__/\n")
    _outside(root, ["pip", "install", "--editable", "."])
    expected = _summary(_outside(root, _SUITE))
    os.sync()
    for _ in range(2):
        shadow = bench.daemon.open(root)
    yield Row("a workspace's first command", ms(timed(lambda: _inside(shadow, ["true"]))))

    ours, copies, theirs = [], [], []
    for number in range(_ROUNDS):
        (root / "NOTES.txt").write_text(f"save {number}\n")
        ours.append(timed(lambda: _inside(bench.daemon.open(root), ["true"])))
        worktree = bench.scratch / f"worktree{number}"
        theirs.append(timed(functools.partial(git, root, "worktree", "add", "--detach", worktree)))
        os.sync()
        copies.append(timed(lambda: _inside(bench.daemon.open(root), ["true"], "copy")))
        bench.daemon.close_all()
    yield faster("open plus first command", ours, "`git worktree add`", theirs, 10)
    yield Row("a workspace's first copy view", ms(copies[0]))
    yield faster(
        "the same in a copy that a closed shadow left", copies[1:], "`git worktree add`", theirs, 0
    )

    ours, theirs = [], []
    for _ in range(5):
        shadow, said = bench.daemon.open(root), []
        ours.append(timed(lambda shadow=shadow, said=said: said.append(_inside(shadow, _SUITE))))
        theirs.append(timed(lambda: _outside(root, _SUITE)))
        if _summary(said[0]) != expected:
            raise RuntimeError(f"the tests did not give the same result: {said[0][-500:]!r}")
    yield slower(f"{int(expected[0]):,} tests in a new shadow", ours, "outside", theirs, 1.15)

    command, ours, theirs = ["sh", "-c", _READ_ALL], [], []
    for _ in range(_ROUNDS):
        ours.append(timed(lambda: _inside(shadow, command)))
        theirs.append(timed(lambda: _outside(root, command)))
    yield slower("reading every file", ours, "outside", theirs, 0)


def _summary(output: bytes) -> list[bytes]:
    return re.findall(rb"(?m)(?<=^Ran )\d+|^OK.*|^FAILED.*", output)


def _inside(shadow: Shadow, command: list[str], view: View = "overlay") -> bytes:
    return shadow.run(command, view=view).stderr


def _outside(root: Path, command: list[str]) -> bytes:
    python = root / ".venv/bin/python"
    program = {"pip": [sys.executable, "-m", "pip", "--python", python], "python": [python]}
    words = [*program.get(command[0], command[:1]), *command[1:]]
    return subprocess.run(words, cwd=root, capture_output=True, check=command[0] == "pip").stderr
