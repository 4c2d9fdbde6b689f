"""Runs failures again, on both trees, before any is blamed on the change."""

from collections.abc import Collection, Coroutine
from dataclasses import replace
from typing import Any

from shadowd.tasks import side_by_side
from shadowd.testing.record import Key, Record, Status
from shadowd.testing.report import RunnerFailed
from shadowd.testing.runner import Selection
from shadowd.testing.side import Side

_FEW = 3  # more failures at once than this are seldom chance
_LONG_HANG = 30.0


async def confirm(base: Side, head: Side, suspects: set[Key]) -> None:
    """Afterwards `head.record.repeated` says of each whether it is broken, flaky or sound."""
    repeated, results = head.record.repeated, head.record.results
    hangs = (key for key in suspects if results[key].status is Status.TIMED_OUT)
    sure = {key for key in hangs if results[key].seconds >= _LONG_HANG}
    repeated |= dict.fromkeys(sure, Status.FAILED)
    head.changed = True
    if not (suspects := suspects - sure):
        return
    unasked = _there(base, suspects) - base.record.repeated.keys()
    alone = replace(_alone(suspects), careful=any(key in head.interrupting for key in suspects))
    rounds = [_failures(head, [alone], suspects) for _ in range(_rounds(suspects))]
    on_base, *repeats = await _all(head, [_failures(base, [_alone(unasked)], unasked), *rounds])
    base.record.repeated |= {k: Status.FAILED if k in on_base else Status.PASSED for k in unasked}
    base.changed |= bool(unasked)

    always, ever = set.intersection(*repeats), set.union(*repeats)
    needy = {key for key in always if base.record.repeated.get(key) is Status.FAILED}
    repeated |= dict.fromkeys(ever, Status.FLAKY) | dict.fromkeys(always - needy, Status.FAILED)
    if passed := suspects - ever:
        # An earlier test may have left something behind, and would do so in CI too.
        batches = {head.batches.get(group, Selection(frozenset([group]))) for group, _ in passed}
        repeated |= await _in_company(base, head, passed, batches, Status.FLAKY)
    for groups in (frozenset(group for group, _ in needy), await _everything(head, needy)):
        if needy:  # they fail alone on the base too, so they may need others to run first
            repeated |= await _in_company(base, head, needy, [Selection(groups)], Status.PASSED)
            needy = {key for key in needy if repeated[key] is Status.FLAKY}


async def _in_company(
    base: Side, head: Side, keys: set[Key], selections: Collection[Selection], if_passed: Status
) -> dict[Key, Status]:
    failing = await _failures(head, selections, keys)
    verdicts = dict.fromkeys(keys, if_passed) | dict.fromkeys(failing, Status.FLAKY)
    if _rounds(keys) > 1:
        failing = await _failures(head, selections, failing)
    on_base = await _failures(base, selections, _there(base, failing))
    return verdicts | dict.fromkeys(failing - on_base, Status.FAILED)


def _there(side: Side, keys: set[Key]) -> set[Key]:
    """Without the tests and groups that are new."""
    results = side.record.results
    groups = {group for group, _ in results}
    return {key for key in keys if key in results or (not key[1] and key[0] in groups)}


def _rounds(keys: set[Key]) -> int:
    return 2 if len(keys) <= _FEW else 1


def _alone(keys: set[Key]) -> Selection:
    return Selection(frozenset(group for group, _ in keys), only=frozenset(keys))


async def _everything(side: Side, wanted: set[Key]) -> frozenset[str] | None:
    return await side.runner.groups(side.ask) if wanted else None


async def _all(head: Side, works: list[Coroutine[Any, Any, set[Key]]]) -> list[set[Key]]:
    if head.launcher.lanes() > 1:
        return await side_by_side(works)
    try:
        return [await work for work in works]
    finally:
        for work in works:
            work.close()


async def _failures(side: Side, selections: Collection[Selection], keys: set[Key]) -> set[Key]:
    """Those that do not pass. One that is not found again has not."""
    if not keys:
        return set()
    try:
        found = await side.again(selections)
    except RunnerFailed:
        found = Record()
    return {key for key in keys if not _passed(found, key)}


def _passed(found: Record, key: Key) -> bool:
    if result := found.results.get(key):
        return not result.failed
    return not key[1] and key[0] in found.listed  # the group has loaded
