"""Which lines differ between two versions of a file."""

import bisect
import itertools
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

# Indel gives the smallest diff, at a cost of one bit per pair of lines. Larger inputs are first cut
# at the lines that each side has once. What is still large goes to Levenshtein, which uses bands.
_MAX_PAIRS = 25_000_000


class Span(NamedTuple):
    """Old lines `old_start:old_end` became new lines `new_start:new_end`, counted from 0."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def changed_spans(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Span]:
    # Numbered first, as rapidfuzz would take two lines with one hash for equal.
    numbers: dict[Hashable, int] = {}
    left = [numbers.setdefault(line, len(numbers)) for line in old]
    right = [numbers.setdefault(line, len(numbers)) for line in new]
    cuts = _unique_in_order(left, right) if len(left) * len(right) > _MAX_PAIRS else []
    spans: list[Span] = []
    bounds = [(-1, -1), *cuts, (len(left), len(right))]
    for (top, new_top), (end, new_end) in itertools.pairwise(bounds):
        one, other = left[top + 1 : end], right[new_top + 1 : new_end]
        if one != other:
            spans += _spans(one, other, top + 1, new_top + 1)
    return spans


def _spans(left: list[int], right: list[int], top: int, new_top: int) -> list[Span]:
    if set(left).isdisjoint(right):
        return [Span(top, top + len(left), new_top, new_top + len(right))]
    if len(left) * len(right) <= _MAX_PAIRS:
        opcodes = Indel.opcodes(left, right)
    else:
        opcodes = Levenshtein.opcodes(left, right, score_hint=64)
    spans: list[Span] = []
    for op in opcodes:
        if op.tag == "equal":
            continue
        span = Span(
            top + op.src_start, top + op.src_end, new_top + op.dest_start, new_top + op.dest_end
        )
        if spans and (spans[-1].old_end, spans[-1].new_end) == (span.old_start, span.new_start):
            spans[-1] = spans[-1]._replace(old_end=span.old_end, new_end=span.new_end)
        else:
            spans.append(span)
    return spans


def _unique_in_order(left: list[int], right: list[int]) -> list[tuple[int, int]]:
    """The longest series of lines that each side has exactly once, and in the same order."""
    ours, theirs = Counter(left), Counter(right)
    where = {line: at for at, line in enumerate(right)}
    tails: list[int] = []
    ends: list[int] = []
    links: dict[int, int | None] = {}
    for at, line in enumerate(left):
        if ours[line] == theirs[line] == 1:
            length = bisect.bisect_left(tails, where[line])
            links[at] = ends[length - 1] if length else None
            tails[length : length + 1], ends[length : length + 1] = [where[line]], [at]
    series, last = [], ends[-1] if ends else None
    while last is not None:
        series.append((last, where[left[last]]))
        last = links[last]
    return series[::-1]
