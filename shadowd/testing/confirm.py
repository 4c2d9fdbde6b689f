"""Runs failures again, on both trees, before any is blamed on the change."""

import contextlib
from collections.abc import Collection, Coroutine, Iterable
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
    on_base, *repeats = await _all(head, [_old_failures(base, [_alone(unasked)], unasked), *rounds])
    base.record.repeated |= {k: Status.FAILED if k in on_base else Status.PASSED for k in unasked}
    base.changed |= bool(unasked)

    always, ever = set.intersection(*repeats), set.union(*repeats)
    needy = {key for key in always if base.record.repeated.get(key) is Status.FAILED}
    repeated |= dict.fromkeys(ever, Status.FLAKY) | dict.fromkeys(always - needy, Status.FAILED)
    unsteady = {key for key, old in base.record.results.items() if old.status is Status.FLAKY}
    repeated |= dict.fromkeys((suspects - ever) & unsteady, Status.FLAKY)
    if passed := suspects - ever - unsteady:
        await _after_others(head, passed)
    for groups in (frozenset(group for group, _ in needy), await _everything(head, needy)):
        if needy:  # they fail alone on the base too, so they may need others to run first
            failing = await _failures(head, [Selection(groups)], needy, keep=True)
            on_base = await _old_failures(base, [Selection(groups)], failing)
            repeated |= dict.fromkeys(needy, Status.PASSED) | dict.fromkeys(failing, Status.FAILED)
            needy = on_base
    for key in needy:  # the base's result was out of date, as when a certificate has expired
        base.record.results[key], base.changed = head.record.results[key], True


async def question_excuses(base: Side, among: Iterable[Key]) -> None:
    """A failure on the base excuses one on the change only if it repeats, alone and untraced."""
    old = base.record.results
    failed = {key for key in among if key[1] and key in old and old[key].status is Status.FAILED}
    if keys := failed - base.record.repeated.keys() - base.interrupting:
        failing = await _failures(base, [_alone(keys)], keys)
        base.record.repeated |= {k: Status.FAILED if k in failing else Status.PASSED for k in keys}
        old |= {key: old[key]._replace(status=Status.FLAKY) for key in keys - failing}
        base.changed = True


async def _after_others(head: Side, keys: set[Key]) -> None:
    """They pass alone. That is chance, unless an earlier test leaves something behind."""
    record = head.record
    record.repeated |= dict.fromkeys(keys, Status.FLAKY)
    batches = {head.batches.get(group, Selection(frozenset([group]))) for group, _ in keys}
    for _ in range(_rounds(keys)):
        keys = await _failures(head, batches, keys)
    if keys:  # which tests suffer depends on the order, so it takes the project's own
        with contextlib.suppress(RunnerFailed):
            found = await head.again([Selection(await _everything(head, keys))])
            head.ran |= found.results.keys()
            record.results |= found.results
            failed = (key for key, result in found.results.items() if result.failed)
            record.repeated |= dict.fromkeys(failed, Status.FAILED)
            return
        record.repeated |= dict.fromkeys(keys, Status.FAILED)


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


async def _failures(
    side: Side, selections: Collection[Selection], keys: set[Key], *, keep: bool = False
) -> set[Key]:
    """Those that do not pass. One that is not found again has not. It can `keep` their results."""
    if not keys:
        return set()
    try:
        found = await side.again(selections)
    except RunnerFailed:
        found = Record()
    side.record.results |= {key: found.results[key] for key in keys & found.results.keys() if keep}
    return {key for key in keys if not _passed(found, key)}


async def _old_failures(base: Side, selections: Collection[Selection], keys: set[Key]) -> set[Key]:
    """Only those that are seen to fail, since that excuses the change."""
    with contextlib.suppress(RunnerFailed):
        found = await base.again(selections) if keys else Record()
        return {key for key in keys & found.results.keys() if found.results[key].failed}
    return set()


def _passed(found: Record, key: Key) -> bool:
    if result := found.results.get(key):
        return not result.failed
    return not key[1] and key[0] in found.listed  # the group has loaded
