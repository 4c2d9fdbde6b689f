"""Which lines differ between two versions of a file."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

# Indel gives the smallest diff but keeps one bit per pair of lines. Levenshtein works in bands.
_MAX_PAIRS = 200_000_000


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
    if len(left) * len(right) <= _MAX_PAIRS:
        opcodes = Indel.opcodes(left, right)
    else:
        opcodes = Levenshtein.opcodes(left, right, score_hint=64)
    spans: list[Span] = []
    for opcode in opcodes:
        if opcode.tag == "equal":
            continue
        span = Span(opcode.src_start, opcode.src_end, opcode.dest_start, opcode.dest_end)
        if spans and (spans[-1].old_end, spans[-1].new_end) == (span.old_start, span.new_start):
            spans[-1] = spans[-1]._replace(old_end=span.old_end, new_end=span.new_end)
        else:
            spans.append(span)
    return spans
