"""Applies a marker pair."""

import bisect
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace

from shadowd.edits.document import Document
from shadowd.edits.match import explain
from shadowd.edits.match.keys import loose
from shadowd.edits.match.ladder import Match, exact_match_at
from shadowd.edits.match.placement import place_hunks
from shadowd.edits.match.search import Placed, candidates, insertion, require_no_twin_below, settle
from shadowd.edits.operations import ADDED, CONTEXT, Hunk, Reading, Replace
from shadowd.edits.patching import commit
from shadowd.edits.placeholders import is_dots, is_placeholder
from shadowd.edits.result import refusal
from shadowd.edits.workbench import Workbench
from shadowd.errors import Code


def apply_pair(bench: Workbench, pair: Replace) -> None:
    path, hunk = pair.path, pair.parts[0]
    if not hunk.reading.old and not bench.exists(path):
        bench.create(path, "")
    document, number = bench.document(path), bench.hunk_counts[path] + 1
    if len(pair.parts) > 1:
        placed = _in_parts(document, pair, number)
    elif hunk.reading.old:
        placed = [settle(document, path, hunk, number, _pick(document, pair, number))]
    else:
        placed = [_insert(document, pair, number)]
    growth = document.growth
    commit(bench, path, placed)
    bench.hunk_counts[path] = number
    ends = [splice.end for each in placed for splice in each.splices]
    document.last_pair_end = max(ends) + document.growth - growth if ends else None
    if placed and not ends:  # a pair that changes nothing still says where the next one lies
        document.last_pair_end = placed[-1].start + 1


def _in_parts(document: Document, pair: Replace, number: int) -> list[Placed]:
    for part in pair.parts:
        candidates(document, pair.path, part, number)
    placed = place_hunks(document, pair.path, pair.parts, number)
    if any(below.start <= above.start for above, below in itertools.pairwise(placed)):
        cause = "the parts of the pair are in the file in another order."
        raise refusal(Code.NO_MATCH, pair.path, cause, "Use one pair for each.", number)
    return [replace(each, number=number) for each in placed]


def _pick(document: Document, pair: Replace, number: int) -> Match:
    (hunk,) = pair.parts
    if (
        hunk.line
        and not document.growth
        and (match := exact_match_at(document, hunk.reading, hunk.line - 1))
    ):
        return match
    matches = candidates(document, pair.path, hunk, number)
    if len(matches) == 1 and not hunk.line:
        require_no_twin_below(document, pair.path, number, matches[0], document.last_pair_end or 0)
    if len(matches) > 1:
        matches = _by_outside_lines(document, pair, matches)
    if len(matches) > 1 and hunk.line:
        # The number may count in the file as it was sent, or as earlier pairs have left it.
        starts = {hunk.line - 1, hunk.line - 1 + document.growth}
        matches = [match for match in matches if match.start in starts] or matches
    if len(matches) > 1 and document.last_pair_end is not None:
        at = bisect.bisect_left(matches, document.last_pair_end, key=lambda m: m.change_start)
        matches = matches[at:] if at == len(matches) - 1 else matches
    if len(matches) > 1:
        raise explain.ambiguous(pair.path, number, [match.start for match in matches])
    return matches[0]


def _outside(lines: Iterable[str], path: str, document: Document) -> list[str]:
    """The solid lines from a marker outwards, as far as the first placeholder."""
    real = itertools.takewhile(
        lambda line: not is_dots(line) and not is_placeholder(line, path, document), lines
    )
    return [line for line in real if line.strip()]


def _agreeing(keys: Sequence[str], start: int, step: int, lines: Sequence[str]) -> int:
    for count, line in enumerate(lines):
        if not 0 <= (at := start + step * count) < len(keys) or keys[at] != loose(line):
            return count
    return len(lines)


def _by_outside_lines(document: Document, pair: Replace, matches: list[Match]) -> list[Match]:
    """A match wins only if it agrees at least as far as every other, both above and below."""
    above = _outside(reversed(pair.above), pair.path, document)
    below = _outside(pair.below, pair.path, document)
    if not above and not below:
        return matches
    index = document.index
    index.spend(len(matches))
    scores = [
        (
            _agreeing(index.keys, index.solid(match.start) - 1, -1, above),
            _agreeing(index.keys, index.solid(match.end), 1, below),
        )
        for match in matches
    ]
    best = max(score[0] for score in scores), max(score[1] for score in scores)
    return [m for m, score in zip(matches, scores, strict=True) if score == best] or matches


def _insert(document: Document, pair: Replace, number: int) -> Placed:
    """An empty old side fills an empty file, or goes between the lines outside the markers."""
    (hunk,) = pair.parts
    if not document.index.keys:
        return insertion(document, pair.path, hunk, number, 0)
    above, below = _known(document, pair.above[::-1], -1), _known(document, pair.below, 1)
    if not above and not below:
        cause = "the pair's old side is empty, but the file is not."
        hint = "Put lines from beside the place on both sides of the pair."
        raise refusal(Code.NO_MATCH, pair.path, cause, hint, number)
    lines = [(CONTEXT, text) for text in reversed(above)]
    lines += [(ADDED, text) for text in hunk.reading.new] + [(CONTEXT, text) for text in below]
    framed = Hunk(((Reading(tuple(lines)),),))
    matches = candidates(document, pair.path, framed, number)
    if len(matches) > 1:
        raise explain.ambiguous(pair.path, number, [match.start for match in matches])
    return settle(document, pair.path, framed, number, matches[0])


def _known(document: Document, outwards: Sequence[str], step: int) -> list[str]:
    """As many of the lines beside a marker as stand together in the file."""
    known, run = 0, list[str]()
    for count, line in enumerate(outwards, 1):
        if key := loose(line):
            run.append(key)
            if not document.index.find(run[::step]):
                break
            known = count
    return list(outwards[:known])
