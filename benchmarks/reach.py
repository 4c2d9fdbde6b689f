"""A whole-project lint of Django's own commits, of a small edit, and in the first minute."""

import functools
import os
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.bare_ty import bare_ty
from benchmarks.cold import Place, cold_findings, warm_findings
from benchmarks.harness import CACHE, Bench, Row, bench, django, faster, git, slower, timed
from benchmarks.scale import tenfold
from benchmarks.twins import Change, change_of, checkout, history, put
from shadowd_client import Daemon, Report

_ORIGIN = os.environ.get("DJANGO_CLONE", "https://github.com/django/django")
_LAST, _COMMITS = "85c154da2f07485a1cdc4d886eee4c1a1ef56137", 100
_COLD = "cold `ruff check` and `ty check`"
_ROUNDS = 5
_SMALL = "django/utils/text.py", b"    value = str(value)\n    if allow_unicode:"

Rule = tuple[str, str, str]
"""A path, a linter and a code."""


def run(given: Bench) -> Iterator[Row]:
    yield from _commits(given)
    root = django(given.scratch)
    yield from _first_minute(root)
    yield _body_edit(given.daemon, root)


def _cold(root: Path) -> list[Place]:
    return cold_findings(root, root / ".venv", ("--select", "F"), as_shadowd=True)


def _by_rule(places: list[Place]) -> Counter[Rule]:
    return Counter((path, linter, code) for path, _, _, linter, code in places)


def _differing(one: Counter[Rule], other: Counter[Rule]) -> set[Rule]:
    return set((one - other) + (other - one))


def _commits(given: Bench) -> Iterator[Row]:
    if not (clone := CACHE / "django.git").exists():
        git(CACHE, "clone", "--bare", _ORIGIN, clone)
    first, *commits = history(clone, _LAST, _COMMITS)
    root, *peers = (checkout(clone, first, given.scratch / name) for name in "abc")
    daemon, times = given.daemon, defaultdict[str, list[float]](list)
    differences, unsteady = list[set[Rule]](), set[Rule]()
    daemon.open(root).lint()
    before = _by_rule(_cold(root))
    with bare_ty(peers[0]) as ty, bare_ty(peers[1]) as seldom:
        for change in (change_of(clone, commit) for commit in commits):
            shadow, reports, cold = daemon.open(root), list[Report](), list[Place]()
            ours = timed(lambda: reports.append(put(shadow, change).lint()))  # noqa: B023
            shadow.promote()
            shadow.close()
            taken = {"ours": ours, "cold": timed(lambda: cold.extend(_cold(root)))}  # noqa: B023
            taken["warm"] = timed(functools.partial(ty.change, change))
            seldom.tell(change)
            times["seldom"] += [timed(seldom.pull)] if ours > taken["warm"] else []
            for name, seconds in taken.items():
                times[name].append(seconds)
                times[f"{name} python"] += [seconds] if _is_python(change) else []
            new, gone = (warm_findings(f) for f in (reports[0].introduced, reports[0].fixed))
            if odd := _differing(before + _by_rule(new), _by_rule(cold) + _by_rule(gone)):
                differences.append(odd)
                for _ in range(_ROUNDS if odd - unsteady else 0):
                    unsteady |= _differing(_by_rule(cold), _by_rule(_cold(root)))
            before = _by_rule(cold)
    some = len(times["ours python"])
    for what, kind in ((f"{_COMMITS} commits", ""), (f"the {some} that change Python", " python")):
        ours_, theirs = times[f"ours{kind}"], times[f"cold{kind}"]
        yield faster(f"edit plus lint, median of {what}", ours_, _COLD, theirs, 20)
        slow, slow_peer = ([statistics.quantiles(each, n=10)[-1]] for each in (ours_, theirs))
        yield faster("the same, 90th percentile", slow, _COLD, slow_peer, 0)
    worst = [max(times["ours"])], "warm ty's worst whole pull", [max(times["warm"])]
    yield slower("the same, worst case", *worst, 1.25)
    yield slower("the same", worst[0], "ty, asked as seldom", [max(times["seldom"])], 0)
    wrong = sum(bool(odd - unsteady) for odd in differences)
    peer_name = f"cold runs, but for {len(unsteady)} on which they disagree"
    yield Row("findings of those commits", "", peer_name, f"{wrong} differ", "the same", not wrong)


def _is_python(change: Change) -> bool:
    return any(path.endswith(".py") for path in change)


def _small_edit(daemon: Daemon, root: Path, number: int) -> None:
    (path, old), shadow = _SMALL, daemon.open(root)
    new = old.replace(b"str(value)", b"str(valeu%d)" % number)
    shadow.write(path, (root / path).read_bytes().replace(old, new))
    if not (report := shadow.lint()).introduced or not report.complete:
        raise RuntimeError(f"the fault in {path} was not found: {report}")


def _first_minute(root: Path) -> Iterator[Row]:
    first, again, cold, memory = [], [], [], 0
    for _ in range(_ROUNDS):
        with bench() as fresh:
            fresh.daemon.info()
            first.append(timed(functools.partial(_small_edit, fresh.daemon, root, 0)))
            linters = psutil.Process(fresh.daemon.info().pid).children(recursive=True)
            memory = sum(linter.memory_info().rss for linter in linters)
            path, old = _SMALL
            shadow = fresh.daemon.open(root)
            shadow.write(path, shadow.read(path).replace(old, old.replace(b"(value", b"(valeu")))
            fresh.daemon.stop()
            fresh.daemon.info()
            again.append(timed(shadow.lint))
        cold.append(timed(lambda: _cold(root)))
    yield faster("first open plus first lint of a small edit", first, _COLD, cold, 1)
    yield Row("its linters' memory then", f"{memory / 1e6:.0f} MB")
    yield faster("the first lint after `restart`", again, _COLD, cold, 3)


def _body_edit(daemon: Daemon, root: Path) -> Row:
    roots, times = (root, tenfold(root)), defaultdict[Path, list[float]](list)
    for number in range(-3, 15):
        for each in roots:
            seconds = timed(functools.partial(_small_edit, daemon, each, number + 3))
            times[each] += [seconds] if number >= 0 else []
    small, large = (times[each] for each in roots)
    return slower(
        "an edit to one function's body, in ten times Django", large, "in Django", small, 2
    )
