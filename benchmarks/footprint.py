"""What the program costs by itself: its start, many shadows, and calls beside a slow one."""

import concurrent.futures
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.harness import BIN, Bench, Row, django, ms, slower, timed

_SHADOWS = 500


def run(bench: Bench) -> Iterator[Row]:
    yield _status(bench)
    root = django(bench.scratch)
    yield _beside_slow_calls(bench, root)
    yield from _many(bench, root)


def _status(bench: Bench) -> Row:
    def start(*command: str | Path) -> float:
        env = {"SHADOWD_HOME": str(bench.scratch / "home")}
        return timed(lambda: subprocess.run(command, env=env, check=True, capture_output=True))

    pairs = [
        (start(BIN / "shadowctl", "status"), start(sys.executable, "-c", "import grpc"))
        for _ in range(31)
    ]
    ours, theirs = map(list, zip(*pairs, strict=True))
    return slower("`shadowctl status`", ours, '`python -c "import grpc"`', theirs, 2)


def _beside_slow_calls(bench: Bench, root: Path) -> Row:
    (small := bench.scratch / "small").mkdir()
    shadow, times = bench.daemon.open(small), []
    with concurrent.futures.ThreadPoolExecutor() as threads:
        slow = threads.submit(timed, lambda: bench.daemon.open(root).lint())
        while not slow.done():
            times.append(timed(lambda: shadow.write("a", b"%d" % len(times))))
    ours = f"{ms(statistics.median(times))}; at worst {ms(max(times))}"
    return Row(
        "a write elsewhere, during a first open and lint", ours, f"those: {ms(slow.result())}"
    )


def _many(bench: Bench, root: Path) -> Iterator[Row]:
    bench.daemon.gc()
    before = _allocated(bench)
    sources = sorted((root / "django").rglob("*.py"), key=str)
    for number, file in enumerate(sources[:_SHADOWS]):
        (root / "NOTES.txt").write_text(f"save {number}\n")
        bench.daemon.open(root).write(file, file.read_bytes() + b"# changed\n")
    memory = psutil.Process(bench.daemon.info().pid).memory_info().rss / 1e6
    each = (_allocated(bench) - before) / _SHADOWS / 1e3
    what = f"{_SHADOWS} open shadows"
    yield Row(f"{what}: the daemon's memory", f"{memory:.0f} MB", target="150 MB", met=memory < 150)
    yield Row(f"{what}: disk for each", f"{each:.0f} kB", target="50 kB", met=each < 50)


def _allocated(bench: Bench) -> int:
    return sum(file.lstat().st_blocks * 512 for file in (bench.scratch / "home").rglob("*"))
