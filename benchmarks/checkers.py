"""Edit plus lint on real commits, beside the project's own mypy or pyright with its cache warm.

As a program, it holds the findings to that command's over commits and mutations:

python -m benchmarks.checkers {mypy,pyright} CLONE REQUIREMENT... [--commits N] [--mutations N]
"""

import argparse
import itertools
import json
import os
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.harness import CACHE, Bench, Row, bench, faster, git
from benchmarks.twins import Change, change_of, checkout, history, mutation, put
from shadowd_client import Daemon

Said = set[tuple[str, int, str]]
"""Paths, lines and messages."""


class Project(NamedTuple):
    checker: str
    origin: str
    last: str
    commits: int
    requirements: str
    """As its makers pin them."""


_PROJECTS = (
    Project(
        "mypy",
        "pytest-dev/pytest",
        "df87db7b0462fb764ef73fa00561adf8ad047572",
        30,
        "mypy==2.3.1 iniconfig attrs pluggy packaging tomli types-setuptools types-tabulate"
        " exceptiongroup",
    ),
    Project(
        "pyright",
        "pallets/click",
        "2c8cd3ac958a7eb316d67f2d316c27086c4c0369",
        12,
        "pyright==1.1.408",
    ),
)
_CLONES = Path(os.environ.get("CLONES", CACHE))
_MYPY_ERROR = re.compile(r"(?m)^(\S+?):(\d+)[:\d]*: error: (.*?)(?:  \[[\w-]+\])?$")


class Pair:
    """A workspace, and a folder with the same files in which the checker's own command runs."""

    def __init__(self, daemon: Daemon, root: Path, peer: Path, checker: str, program: Path) -> None:
        self._daemon, self.root, self._peer = daemon, root, peer
        self._checker, self._program = checker, program
        self._seconds = itertools.count()
        self.times: list[tuple[float, float]] = []
        """Ours and the command's, for each change."""
        self.said: Said = set()

    def differences(self, change: Change, *, keep: bool = False) -> Said:
        shadow, started = self._daemon.open(self.root), time.perf_counter()
        put(shadow, change).lint()
        ours = time.perf_counter() - started
        report = shadow.lint(all=True)
        if {each.outcome for each in report.linters if each.name == self._checker} != {"ok"}:
            raise RuntimeError(f"{self._checker} did not answer: {report.linters}")
        found = (f for f in (*report.introduced, *report.existing) if f.source == self._checker)
        self.said = {(f.path, f.line, f.message) for f in found}
        self._write(change)
        started = time.perf_counter()
        theirs = self._run()
        self.times.append((ours, time.perf_counter() - started))
        if keep and change:
            shadow.promote()
        shadow.close(purge=True)
        files = {path: self.root / path for path in change if not keep}
        self._write({path: f.read_bytes() if f.exists() else None for path, f in files.items()})
        return self.said ^ theirs

    def save(self, change: Change) -> None:
        """Without a lint."""
        put(self._daemon.open(self.root), change).promote()
        self._write(change)

    def _write(self, change: Change) -> None:
        for file, data in ((self._peer / path, data) for path, data in change.items()):
            if data is None:
                file.unlink(missing_ok=True)
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(data)
                os.utime(file, (0, next(self._seconds)))  # mypy goes by whole seconds

    def _run(self) -> Said:
        python = ["--pythonpath", self.root / ".venv/bin/python"] * (self.root / ".venv").exists()
        options = ["--no-pretty"] if self._checker == "mypy" else ["--outputjson", *python]
        done = subprocess.run([self._program, *options], cwd=self._peer, capture_output=True)
        if self._checker == "mypy":
            errors = _MYPY_ERROR.findall(done.stdout.decode())
            return {(path, int(line), message) for path, line, message in errors}
        return {
            (
                os.path.relpath(each["file"], self._peer),
                each["range"]["start"]["line"] + 1 if "range" in each else 1,
                each["message"].replace(f"{self._peer}{os.sep}", ""),
            )
            for each in json.loads(done.stdout)["generalDiagnostics"]
        }

    def mutate(self, count: int, seed: int, files: str) -> Iterator[tuple[str, Said]]:
        """Gives what differed. Some mutations come in twos, some move a file, and some stay."""
        chance = random.Random(seed)
        for _ in range(count):
            paths = [path for path in sorted(self.root.glob(files)) if path.stat().st_size]
            some = [mutation(chance, self.root, paths) for _ in range(chance.choice((1, 1, 2)))]
            change = {path: data for _, each in some for path, data in each.items()}
            if chance.random() < 0.05:
                path = chance.choice(paths).relative_to(self.root).as_posix()
                change |= {path: None, f"{path[:-3]}_moved.py": (self.root / path).read_bytes()}
            if found := self.differences(change, keep=chance.random() < 0.1 and _parses(change)):
                yield "; ".join(what for what, _ in some), found

    def processes(self) -> list[psutil.Process]:
        everyone = psutil.Process(self._daemon.info().pid).children(recursive=True)
        return [each for each in everyone if self._checker in " ".join(each.cmdline())]


def _parses(change: Change) -> bool:
    try:
        return all(compile(data or b"", path, "exec") for path, data in change.items())
    except SyntaxError:
        return False


def _pair(given: Bench, checker: str, clone: Path, first: str, requirements: Sequence[str]) -> Pair:
    root, peer = (checkout(clone, first, given.scratch / f"{clone.stem}-{n}") for n in "ab")
    pip = [sys.executable, "-m", "pip", "--python", root / ".venv/bin/python", "install", "--quiet"]
    subprocess.run([*pip, *requirements], check=True, capture_output=True)
    other = "pyright" if checker == "mypy" else "mypy"
    (root / ".shadowd.toml").write_text(f"linters.{other}.enabled = false\n")
    return Pair(given.daemon, root, peer, checker, root / ".venv/bin" / checker)


def run(given: Bench) -> Iterator[Row]:
    for checker, origin, last, count, requirements in _PROJECTS:
        name = origin.partition("/")[2]
        if not (clone := _CLONES / f"{name}.git").exists():
            git(_CLONES, "clone", "--bare", f"https://github.com/{origin}", clone)
        first, *commits = history(clone, last, count)
        pair = _pair(given, checker, clone, first, requirements.split())
        wrong, times = bool(pair.differences({})), []
        for change in (change_of(clone, commit) for commit in commits):
            if any(path.endswith((".py", ".pyi")) for path in change):
                wrong += bool(pair.differences(change, keep=True))
                times.append(pair.times[-1])
            elif change:
                pair.save(change)
        ours, theirs = ([each[side] for each in times] for side in (0, 1))
        what = f"{name}: edit plus lint, median of the {len(times)} of {count} commits with Python"
        peer = f"`{checker}`"
        yield faster(what, ours, peer, theirs, 3)
        slow, slow_peer = ([statistics.quantiles(each, n=10)[-1]] for each in (ours, theirs))
        yield faster("the same, 90th percentile", slow, peer, slow_peer, 0)
        yield faster("its first lint", [pair.times[0][0]], peer, [pair.times[0][1]], 0)
        yield Row("findings of those commits", "", peer, f"{wrong:d} differ", "the same", not wrong)
        memory = sum(each.memory_info().rss for each in pair.processes())
        yield Row(f"{checker}'s memory then", f"{memory / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checker", choices=("mypy", "pyright"))
    parser.add_argument("clone", type=Path)
    parser.add_argument("requirements", nargs="+")
    parser.add_argument("--last", default="HEAD")
    parser.add_argument("--files", default="[!.]*/**/*.py", help="those to mutate")
    for name, default in (("--commits", 20), ("--mutations", 50), ("--seed", 1)):
        parser.add_argument(name, type=int, default=default)
    given = parser.parse_args()
    clone, failures = given.clone.resolve(), 0
    first, *commits = history(clone, given.last, given.commits)
    with bench() as fresh:
        pair = _pair(fresh, given.checker, clone, first, given.requirements)
        real = ((c, pair.differences(change_of(clone, c), keep=True)) for c in commits)
        for cases in (real, pair.mutate(given.mutations, given.seed, given.files)):
            for what, found in (case for case in cases if case[1]):
                failures += 1
                print(what, *sorted(found)[:8], sep="\n  ", flush=True)
        print(f"{failures} differ. Seconds:", *(f"{a:.1f}/{b:.1f}" for a, b in pair.times))
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
