"""10,000 open shadows of Django beside 10, and 64 agents that lint at once."""

import contextlib
import functools
import itertools
import sqlite3
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path

import psutil

from benchmarks import harness
from benchmarks.harness import Bench, Row, django, ms, slower, timed
from shadowd_client import Daemon, Shadow, connect

_FEW, _MANY, _AGENTS, _GREEDY = 10, 10_000, 64, 200
_EDITED = 10
"""One shadow in so many has a base and an edit of its own."""
_ROUNDS = 31
_IDLE, _DAY = 5.0, 24 * 3600.0
_OPEN = f"{_MANY:,} open shadows"


def run(bench: Bench) -> Iterator[Row]:
    root = django(bench.scratch)
    with harness.bench() as small:
        _fill(small.daemon, root, _FEW)
        _fill(bench.daemon, root, _MANY)
        yield from _beside_a_few(bench.daemon, small.daemon, root)
        yield from _all_of_them(bench.daemon)
        yield from _agents(bench, root)
        process = _process(bench.daemon)
        memory = process.memory_info().rss / 1e6
        what = f"{_OPEN}: the daemon's memory after all that"
        yield Row(what, f"{memory:.0f} MB", target="300 MB", met=memory < 300)
        yield from _restarts(bench, small)


def _process(daemon: Daemon) -> psutil.Process:
    return psutil.Process(daemon.info().pid)


def _fill(daemon: Daemon, root: Path, count: int) -> None:
    sources = itertools.cycle(sorted((root / "django").rglob("*.py"), key=str))
    for number in range(count):
        if number % _EDITED:
            daemon.open(root, idle_timeout=_DAY)
        else:
            (root / "NOTES.txt").write_text(f"save {number}\n")
            file = next(sources)
            shadow = daemon.open(root, idle_timeout=_DAY)
            shadow.write(file, file.read_bytes() + b"# %d\n" % number)


def _beside_a_few(many: Daemon, few: Daemon, root: Path) -> Iterator[Row]:
    """The two daemons take turns, so that both meet the same machine."""
    times: dict[str, dict[Daemon, list[float]]] = {}

    def note(what: str, daemon: Daemon, work: Callable[[], object]) -> None:
        times.setdefault(what, {many: [], few: []})[daemon].append(timed(work))

    for number, daemon in enumerate([many, few] * _ROUNDS):
        shadows = [daemon.open(root)]

        def open_one(daemon: Daemon = daemon, shadows: list[Shadow] = shadows) -> None:
            shadows.append(daemon.open(root))

        note("`open`", daemon, open_one)
        (root / "NOTES.txt").write_text(f"round {number}\n")
        note("`open` after a save", daemon, open_one)
        note("`write`", daemon, functools.partial(shadows[-1].write, "new.txt", str(number)))
        note("`promote`", daemon, shadows[-1].promote)
        note("`undo`", daemon, functools.partial(daemon.undo, shadows[-1].id))
        for shadow in shadows:
            shadow.close(purge=True)
    for what, found in times.items():
        yield slower(f"{_OPEN}: {what}", found[many], str(_FEW), found[few], 2)

    processes = [_process(many), _process(few)]
    before = [sum(each.cpu_times()[:2]) for each in processes]
    time.sleep(_IDLE)
    ours, theirs = (
        f"{(sum(each.cpu_times()[:2]) - used) / _IDLE:.1%} of a core, {each.num_fds()} descriptors"
        for each, used in zip(processes, before, strict=True)
    )
    yield Row(f"{_OPEN}: at rest", ours, f"{_FEW}: {theirs}")


def _all_of_them(daemon: Daemon) -> Iterator[Row]:
    for name, call in (("status", daemon.status), ("stats", daemon.stats), ("gc", daemon.gc)):
        yield Row(f"{_OPEN}: `{name}`", ms(timed(call)))


def _agents(bench: Bench, root: Path) -> Iterator[Row]:
    numbers = itertools.count()
    sources = sorted((root / "django/contrib").rglob("utils.py"), key=str)

    def edit(daemon: Daemon) -> Callable[[], float]:
        """A lint that has to find this edit's own mistake, and no other. It gives its time."""
        shadow, number = daemon.open(root), next(numbers)
        file, name = sources[number % len(sources)], f"missing_{number}"
        shadow.write(file, file.read_text() + f"\n\ndef added():\n    return {name}\n")

        def lint() -> None:
            report = shadow.lint()
            if not report.complete or {name in f.message for f in report.introduced} != {True}:
                raise RuntimeError(f"{name} was not found, or not alone: {report}")

        return functools.partial(timed, lint)

    edit(bench.daemon)()
    alone = [edit(bench.daemon)() for _ in range(_AGENTS)]
    scratch, writes = bench.daemon.open(root), itertools.count()

    def write() -> float:
        return timed(lambda: scratch.write("a.txt", str(next(writes))))

    def beside(answers: list[Future[float]], what: str) -> Row:
        busy = [write()]
        while wait(answers, 0.02).not_done:
            busy.append(write())
        usual = f"{ms(statistics.median(busy))}; at worst {ms(max(busy))}"
        return Row(f"{what}: a `write` meanwhile", usual, f"alone: {ms(statistics.median(calm))}")

    calm = [write() for _ in range(_ROUNDS)]
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(_GREEDY + 1) as threads:
        agents = [stack.enter_context(connect(bench.scratch / "home")) for _ in range(_AGENTS)]
        answers = list(map(threads.submit, [edit(agent) for agent in agents]))
        yield beside(answers, what := f"{_AGENTS} agents lint at once")
        last = max(each.result() for each in answers)
        yield slower(f"{what}: the last answer", [last], "one by one", [sum(alone)], 1.25)

        modest = edit(agents[1])
        answers = list(map(threads.submit, [edit(agents[0]) for _ in range(_GREEDY)]))
        other = threads.submit(lambda: (wait(answers, None, FIRST_COMPLETED), modest())[1])
        yield beside([*answers, other], what := f"one client has {_GREEDY} lints under way")
        yield slower(f"{what}: another's lint", [other.result()], "alone", alone, 5)
        for answer in answers:
            answer.result()


def _restarts(many: Bench, few: Bench) -> Iterator[Row]:
    def start(bench: Bench, *, asleep: float = 0) -> float:
        bench.daemon.stop()
        file = bench.scratch / "home/state/shadowd.db"
        with contextlib.closing(sqlite3.connect(file)) as database, database:
            database.execute("UPDATE shadows SET active_at = active_at - ?", [asleep])
        return timed(bench.daemon.info)

    ours, theirs = zip(*((start(many), start(few)) for _ in range(3)), strict=True)
    yield slower(f"{_OPEN}: a start", list(ours), str(_FEW), list(theirs), 2)
    expiring = [start(many, asleep=_DAY)]
    if many.daemon.status().shadows:
        raise RuntimeError("not all shadows have expired")
    yield slower(f"{_OPEN}: a start at which all expire", expiring, str(_FEW), list(theirs), 0)
