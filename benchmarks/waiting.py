"""A quick lint of Django while a linter of another kind is busy in the same workspace."""

import functools
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from benchmarks.harness import Bench, Row, django, slower, timed
from benchmarks.main_job import RENAMES, rename, renamed
from shadowd_client import Progress, connect

_SLOW = """
[linters.slow]
files = ["*.slow"]
command = ["timeout", "10", "sh", "-c", "while :; do :; done"]
"""


def run(bench: Bench) -> Iterator[Row]:
    root, busy = django(bench.scratch), threading.Event()
    (root / ".shadowd.toml").write_text(_SLOW)
    bench.daemon.trust(root)
    bench.daemon.open(root).lint(quick=True)

    def quick_lints(number: int) -> list[float]:
        """Each is new to the daemon, so no answer is remembered."""
        edits = [(bench.daemon.open(root), *each, renamed(each[1], number)) for each in RENAMES]
        return [timed(functools.partial(rename, *edit, quick=True)) for edit in edits]

    def note(progress: Progress) -> None:
        if progress.activity.endswith("with slow"):
            busy.set()

    alone, beside = [], []
    with connect(bench.scratch / "home", on_progress=note) as other, ThreadPoolExecutor() as pool:
        for number in range(3):
            alone += quick_lints(2 * number)
            (shadow := other.open(root)).write("a.slow", str(number))
            busy.clear()
            slow = pool.submit(shadow.lint)
            if not busy.wait(60):
                raise RuntimeError(f"the slow linter did not start: {slow.result()}")
            beside += quick_lints(2 * number + 1)
            if slow.done():
                raise RuntimeError("the slow linter ended before the quick lints did")
            slow.result()
    yield slower("`--quick` lint beside a 10 s linter of another kind", beside, "alone", alone, 2)
