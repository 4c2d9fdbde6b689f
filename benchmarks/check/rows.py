"""The table's rows for one project."""

import statistics
from collections.abc import Iterator

from benchmarks.check.results import Result
from benchmarks.check.verdicts import Verdict, false_blames, missed_tests
from benchmarks.check.walk import Walk
from benchmarks.harness import Row, faster, ms, slower

_SUITE = "the full suite"
_TESTMON = "pytest-testmon"


def of_walk(walk: Walk) -> Iterator[Row]:
    name = walk.plan.workspace.project.name
    yield from accuracy(name, walk.results)
    regressions = [result for result in walk.results if result.case.kind == "regression"]
    if regressions:
        yield from _selection(name, regressions)
    if regressions and walk.plan.workspace.project.slow:
        yield from _fail_fast(name, regressions, walk.plain)
    if walk.plan.costs:
        yield from _costs(name, walk.costs, walk.plain)
    said = f"changed at {', '.join(walk.altered)}" if walk.altered else "the same"
    yield Row(f"{name}: the workspace afterwards", said, "", "", "the same", not walk.altered)


def accuracy(name: str, results: list[Result]) -> Iterator[Row]:
    kinds = {"regression": "regressions", "merged": "merged commits", "mutation": "mutations"}
    for kind, label in kinds.items():
        if not (some := [result for result in results if result.case.kind == kind]):
            continue
        caught = sum(result.truth.caught for result in some)
        missed = sum(result.missed for result in some)
        tests = sum(len(result.missed_tests) for result in some)
        false = sum(len(result.false_blames) for result in some)
        errors = sum(bool(result.check.error) for result in some)
        broken = sum(len(result.truth.broken) for result in some)
        yield Row(
            f"{name}: {len(some)} {label}",
            f"{caught - missed} caught" + (f", {errors} errors" if errors else ""),
            f"{_SUITE}: {caught}, by {broken:,} tests",
            f"{missed} missed; {tests:,} tests missed, {false:,} blamed falsely",
            "none",
            not (missed or tests or false or errors),
        )


def _selection(name: str, results: list[Result]) -> Iterator[Row]:
    share = statistics.median(result.ran / (result.check.total or 1) for result in results)
    times = [result.time for result in results]
    what = f"{name}: share of the suite that is run"
    if not (pairs := [(result, result.testmon) for result in results if result.testmon]):
        yield Row(what, f"{share:.1%}")
        yield Row(f"{name}: a warm check", ms(statistics.median(times)))
        return
    theirs = statistics.median(peer.ran / (result.check.total or 1) for result, peer in pairs)
    gap, target = f"{(share - theirs) * 100:+.1f} points", "+10 points"
    yield Row(what, f"{share:.1%}", f"{_TESTMON}: {theirs:.1%}", gap, target, share <= theirs + 0.1)
    yield slower(f"{name}: a warm check", times, _TESTMON, [peer.time for _, peer in pairs], 0)
    ours = _misses([(result.missed, result.missed_tests) for result in results])
    peers = _misses(
        [
            (
                not set(peer.failed) & set(result.truth.broken),
                missed_tests(peer.failed, result.truth),
            )
            for result, peer in pairs
        ]
    )
    yield Row(f"{name}: regressions missed", ours, f"{_TESTMON}: {peers}")


def _misses(misses: list[tuple[bool, list[str]]]) -> str:
    return f"{sum(case for case, _ in misses)} ({sum(len(tests) for _, tests in misses):,} tests)"


def _fail_fast(name: str, results: list[Result], plain: float) -> Iterator[Row]:
    pairs = [(result.fail_fast, result.truth) for result in results if result.fail_fast]
    right = sum(bool(fast.blamed) and not false_blames(fast.blamed, truth) for fast, truth in pairs)
    yield faster(f"{name}: `--fail-fast`", [fast.time for fast, _ in pairs], _SUITE, [plain], 10)
    what, said = f"{name}: `--fail-fast` names a broken test", f"{right} of {len(pairs)}"
    yield Row(what, said, "", "", "all", right == len(pairs))


def _costs(name: str, costs: dict[str, Verdict], plain: float) -> Iterator[Row]:
    first = costs["first"]
    what = f"{name}: the first run, of {first.total:,} tests"
    if first.error or not first.total:
        yield Row(what, first.error or "no tests", target="1.5x", met=False)
    else:
        yield slower(what, [first.time], _SUITE, [plain], 1.5)
    for key, what, target, most in (
        ("comment", "a comment-only edit", "1% of the suite", first.total / 100),
        ("second", "a second check", "none", 0),
    ):
        verdict = costs[key]
        said = verdict.error or f"{verdict.ran:,} tests in {ms(verdict.time)}"
        met = not verdict.error and verdict.ran <= most
        yield Row(f"{name}: {what}", said, "", "", target, met)
