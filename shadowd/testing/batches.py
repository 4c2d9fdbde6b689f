"""Splits the tests to run among commands: the likely failures first, and the rest evenly."""

from dataclasses import replace

from shadowd.entries import Digest
from shadowd.testing.record import Record
from shadowd.testing.runner import Runner, Selection

_WORTH_A_COMMAND = 1.5  # seconds of tests
_PER_TEST, _PER_FILE, _PER_BYTE = 0.001, 0.02, 1e-5
_FIRST_FILES = 3
_LONG, _TURNS = 20.0, 3


def split(
    runner: Runner, selection: Selection, earlier: Record, tree: Digest, lanes: int
) -> list[Selection]:
    if runner.is_parallel:
        if selection.groups is None:
            return [selection]
        shares, most = [sorted(selection.groups)], runner.most_groups
        if lanes > 1:
            costs = _costs(runner, selection, earlier, tree)
            shares = _share(costs, min(lanes, int(sum(costs.values()) / _WORTH_A_COMMAND)) or 1)
        parts = (each[at : at + most] for each in shares for at in range(0, len(each), most))
        return [replace(selection, groups=frozenset(part)) for part in parts]
    if lanes == 1 and not earlier.results:
        return [selection]
    costs = _costs(runner, selection, earlier, tree)
    batches: list[list[str]] = []
    if (total := sum(costs.values())) > 4 * _WORTH_A_COMMAND:  # loading every file takes long too
        likely = [group for group in selection.first if group in costs][:_FIRST_FILES]
        batches += [likely] if 0 < len(likely) < len(costs) else []
    rest = costs.keys() - set().union(*batches)
    # Sizes tell little of times, so without a record the lanes take turns at smaller shares.
    number = min(lanes, int(total / _WORTH_A_COMMAND)) or 1
    number *= 1 if earlier.results or total < _LONG else _TURNS
    shares = _share({group: costs[group] for group in rest}, number)
    *batches, _ = [*batches, *(filter(None, shares) if rest else [[]])]
    named = frozenset().union(*batches)
    # The last one also takes the groups that nobody has heard of yet.
    left = selection.groups and selection.groups - named
    last = replace(selection, groups=left, other_groups=selection.other_groups | named)
    return [*(replace(selection, groups=frozenset(batch)) for batch in batches), last]


def _share(costs: dict[str, float], number: int) -> list[list[str]]:
    shares: list[list[str]] = [[] for _ in range(number)]
    for group in sorted(costs, key=lambda group: (-costs[group], group)):
        min(shares, key=lambda share: sum(map(costs.__getitem__, share))).append(group)
    return shares


def _costs(runner: Runner, selection: Selection, earlier: Record, tree: Digest) -> dict[str, float]:
    """In seconds, by group. Without a record, a file's size stands for its time."""
    costs = dict[str, float]()
    for result in earlier.results.values():
        seconds = 0 if result.key in selection.skip else result.seconds + _PER_TEST
        costs[result.group] = costs.get(result.group, _PER_FILE) + seconds
    store = runner.subject.store
    for path in () if earlier.whole else runner.test_files(tree):
        if (group := runner.group_of(path)) not in costs and (e := store.trees.file(tree, path)):
            costs[group] = _PER_FILE + _PER_BYTE * store.blobs.size(e.digest)
    wanted = costs.keys() - selection.other_groups if selection.groups is None else selection.groups
    return {group: costs.get(group, _PER_FILE) for group in wanted}
