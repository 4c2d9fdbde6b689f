"""The warm calls on Django, and on a workspace ten times as large."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Bench, Row, django, git, slower, timed
from shadowd_client import Daemon

_ROUNDS = 15
_FILES = ("django/utils/text.py", "django/db/models/base.py", "tests/basic/tests.py")


def tenfold(root: Path) -> Path:
    large = shutil.copytree(root, root.with_name("tenfold"), symlinks=True)
    for number in range(9):
        shutil.copytree(
            root, large / f"copy{number}", ignore=shutil.ignore_patterns(".git", ".venv")
        )
    git(large, "add", "--all")
    git(large, "commit", "--message", "tenfold")
    return large


def _round(daemon: Daemon, root: Path, number: int) -> dict[str, float]:
    (root / "NOTES.txt").write_text(f"save {number}\n")
    opened = []
    times = {"open": timed(lambda: opened.append(daemon.open(root)))}
    (shadow,) = opened
    times["first command"] = timed(lambda: shadow.run(["true"]))
    sections = "".join(
        f"*** Update File: {path}\n@@\n+# {number}\n*** End of File\n" for path in _FILES
    )
    times["apply"] = timed(lambda: shadow.apply(f"*** Begin Patch\n{sections}*** End Patch"))
    times |= {"diff": timed(shadow.diff), "promote": timed(shadow.promote)}
    shadow.close()
    return times


def run(bench: Bench) -> Iterator[Row]:
    roots = (root := django(bench.scratch)), tenfold(root)
    times: dict[tuple[str, Path], list[float]] = defaultdict(list)
    for number in range(-3, _ROUNDS):
        for root in roots:
            for what, seconds in _round(bench.daemon, root, number).items():
                times[what, root] += [seconds] if number >= 0 else []
        if number < 0:
            os.sync()
    for what in ("open", "apply", "diff", "promote", "first command"):
        small, large = (times[what, root] for root in roots)
        yield slower(f"{what}, in ten times Django", large, "in Django", small, 2)
