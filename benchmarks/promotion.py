"""Promoting three files in a workspace of 7,000 files, and in one of 70,000."""

import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Bench, Row, git, slower, timed

_ROUNDS = 15
_FILES_PER_FOLDER = 20
_ABOUT_THE_SAME = 1.5


def _path(number: int) -> str:
    folder = number // _FILES_PER_FOLDER
    return f"package{folder // 50}/part{folder}/module{number}.py"


def generated(scratch: Path, files: int) -> Path:
    root = scratch / f"files{files}"
    for number in range(files):
        (file := root / _path(number)).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"value = {number}\n")
    git(root, "init")
    git(root, "add", "--all")
    git(root, "commit", "--message", "start")
    return root


def run(bench: Bench) -> Iterator[Row]:
    shadows = [bench.daemon.open(generated(bench.scratch, files)) for files in (7_000, 70_000)]
    times: list[list[float]] = [[], []]
    os.sync()
    for turn in range(_ROUNDS):
        for shadow, own in zip(shadows, times, strict=True):
            for number in (0, 3_000, 6_000):
                shadow.write(_path(number), f"value = -{turn}\n")
            own.append(timed(shadow.promote))
    yield slower("promote 3 files of 70,000", times[1], "of 7,000", times[0], _ABOUT_THE_SAME)
