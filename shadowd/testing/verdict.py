"""From the records of both trees to their difference."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from shadowd.testing.record import Key, Record, Result, Status
from shadowd.testing.report import Case, Difference
from shadowd.testing.runner import Runner

_MAX_ID = 2000  # a parameter's whole value can be part of it


def is_suspect(base: Record, result: Result) -> bool:
    """Whether it fails, and is not known to fail on the base."""
    return result.failed and not (result.key in base.results and base.results[result.key].failed)


def unconfirmed(base: Record, head: Record) -> set[Key]:
    return {k for k, r in head.results.items() if k not in head.repeated and is_suspect(base, r)}


def difference(runner: Runner, base: Record, head: Record) -> Difference:
    def cases(results: Iterable[Result]) -> tuple[Case, ...]:
        found = (
            Case(r.id[:_MAX_ID] or runner.label(r.group), r.path, r.line, r.message, runner.name)
            for r in results
        )
        return tuple(sorted(found, key=lambda case: (case.path, case.line, case.id)))

    def mended(old: Result) -> bool:
        if new := head.results.get(old.key):
            return new.status is Status.PASSED
        return not old.id and any(result.group == old.group for result in head.tests())

    suspects = [result for result in head.results.values() if is_suspect(base, result)]
    return Difference(
        cases(r for r in suspects if head.repeated.get(r.key) is Status.FAILED),
        cases(r for r in base.results.values() if r.failed and mended(r)),
        cases(r for r in head.results.values() if r.failed and not is_suspect(base, r)),
        cases(r for r in head.results.values() if head.repeated.get(r.key) is Status.FLAKY),
        cases(_dropped(runner, base, head)),
    )


def _dropped(runner: Runner, base: Record, head: Record) -> Iterator[Result]:
    """A test that only moved to another file is not gone, nor is a case that another replaces."""

    def name(result: Result) -> str:
        return re.sub(runner.variant, "", result.id.removeprefix(result.group))

    arrived = (r for r in head.tests() if r.key not in base.results)
    new = Counter(name(r) for r in arrived if r.status is not Status.SKIPPED)
    broken = head.broken()
    if any(map(runner.stops_all, broken)):
        return
    for old in (r for r in base.tests() if r.status is not Status.SKIPPED):
        now = head.results.get(old.key) or head.results.get((old.group, ""))
        if now and now.status is Status.SKIPPED:
            yield now._replace(id=old.id, message="newly skipped")
        elif not now and (head.whole or old.group in head.listed):
            outer = head.results.get((old.group, name(old)))  # it may fail before its subtests
            if new[name(old)] <= 0 and not (outer and outer.failed):
                yield old._replace(line=0, message="removed")
            new[name(old)] -= 1
