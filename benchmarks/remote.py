"""Commands on a Dask cluster on loopback, beside the same on this machine."""

import concurrent.futures
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from benchmarks.harness import Bench, Row, django, ms, slower, timed
from shadowd_client import Shadow
from tests.remote.support import ON, Cluster

_FILE = "django/utils/text.py"
_ROUNDS = 31
_WORKERS, _SHADOWS, _WAIT = 8, 64, 2


def run(bench: Bench) -> Iterator[Row]:
    root = django(bench.scratch)
    with Cluster(prefix=[]) as cluster:
        yield from _one_worker(cluster.start(1), root)
        for number in range(1, _WORKERS):
            cluster.start_worker(f"w{number + 1}")
        cluster.wait_for(f"slots: {_WORKERS}")
        yield from _many_workers(cluster, root)


def _one_worker(cluster: Cluster, root: Path) -> Iterator[Row]:
    shadow = _changed(cluster, root, "first")
    local = timed(lambda: _run(shadow, ["true"]))
    seconds, size = _traffic(lambda: _run(shadow, ["true"], ON))
    yield slower("a worker's first command", [seconds], "the first here", [local], 0)
    yield Row("its traffic", f"{size / 1e6:.1f} MB")

    ours, theirs, sizes = [], [], []
    for number in range(_ROUNDS):
        there, here = (_changed(cluster, root, f"{side} {number}") for side in ("there", "here"))
        seconds, size = _traffic(lambda there=there: _run(there, ["true"], ON))
        theirs.append(timed(lambda here=here: _run(here, ["true"])))
        ours.append(seconds)
        sizes.append(size)
        cluster.home.daemon.close_all()
    yield slower("`true` on a worker, after a change to one file", ours, "here", theirs, 3)
    size = statistics.median(sizes)
    yield Row("its traffic", f"{size / 1000:.0f} kB", target="100 kB", met=size < 100_000)


def _many_workers(cluster: Cluster, root: Path) -> Iterator[Row]:
    def spread(command: list[str], count: int) -> tuple[float, list[float]]:
        shadows = [_changed(cluster, root, f"{command} {number}") for number in range(count)]
        before = [sum(each.cpu_times()[:2]) for each in shared]
        with concurrent.futures.ThreadPoolExecutor(count) as pool:
            seconds = timed(lambda: list(pool.map(lambda each: _run(each, command, ON), shadows)))
        after = [sum(each.cpu_times()[:2]) for each in shared]
        return seconds, [(new - old) / count for old, new in zip(before, after, strict=True)]

    pids = cluster.home.daemon.info().pid, cluster.processes["scheduler"].pid
    shared = [psutil.Process(pid) for pid in pids]
    spread(["sleep", "5"], _WORKERS)  # each worker gets the project
    seconds, (daemon, scheduler) = spread(["sleep", str(_WAIT)], _SHADOWS)
    what = f"{_SHADOWS} shadows wait {_WAIT} s each, on {_WORKERS} workers"
    yield slower(what, [seconds], "the ideal", [_SHADOWS * _WAIT / _WORKERS], 1.25)
    yield Row("processor time for each", f"daemon {ms(daemon)}, scheduler {ms(scheduler)}")


def _changed(cluster: Cluster, root: Path, comment: str) -> Shadow:
    shadow = cluster.home.daemon.open(root)
    shadow.write(_FILE, shadow.read(_FILE) + f"# {comment}\n".encode())
    return shadow


def _run(shadow: Shadow, command: list[str], on: str = "") -> None:
    if (done := shadow.run(command, on=on)).exit_code:
        raise RuntimeError(f"{command} failed: {done.stderr[-500:]!r}")


def _traffic(work: Callable[[], object]) -> tuple[float, int]:
    """Seconds, and the bytes that crossed loopback meanwhile."""
    before = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
    seconds = timed(work)
    return seconds, psutil.net_io_counters(pernic=True)["lo"].bytes_sent - before
