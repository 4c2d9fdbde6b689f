"""Places the hunks of one file. Where several places fit, evidence must leave exactly one."""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace

from shadowd.edits.document import Document
from shadowd.edits.match import explain
from shadowd.edits.match.anchors import Anchor, Anchors
from shadowd.edits.match.ladder import Match, exact_match_at, strict_matches
from shadowd.edits.match.search import Placed, candidates, insertion, require_no_twin_below, settle
from shadowd.edits.operations import ADDED, CONTEXT, Hunk, Insertion, Reading
from shadowd.edits.result import refusal
from shadowd.errors import Code, ShadowError


@dataclass(slots=True)
class _Item:
    hunk: Hunk
    number: int
    anchors: tuple[Anchor, ...]
    matches: list[Match]
    """The places still in question."""
    veto: Match | None = None
    """What its anchor would pick if it lay below the previous hunk. WriteRequest may not differ."""


def place_hunks(document: Document, path: str, hunks: Sequence[Hunk], first: int) -> list[Placed]:
    return _Placer(document, path).place(hunks, first)


class _Placer:
    def __init__(self, document: Document, path: str) -> None:
        self._document = document
        self._path = path
        self._anchors = Anchors(document)
        self._searched: dict[tuple[tuple[Reading, ...], ...], list[Match]] = {}
        self._floor = 0
        """Where the previous hunk's changes end."""
        self._drift = 0
        """How far the previous hunk was from the line that it gave."""

    def place(self, hunks: Sequence[Hunk], first: int) -> list[Placed]:
        placed: list[Placed] = []
        items: list[_Item] = []
        anchors: tuple[Anchor, ...] = ()
        for number, hunk in enumerate(hunks, first):
            anchors += hunk.anchors
            if not hunk.reading.changes:
                anchors += (hunk.tiers[0],)
                continue
            if not hunk.reading.old:
                at = self._floor = self._insertion_point(hunk, number, anchors)
                placed.append(insertion(self._document, self._path, hunk, number, at))
            else:
                items.append(self._narrow(_Item(hunk, number, anchors, []), items[-1:]))
            anchors = ()
        if not placed and not items:  # nothing changes, but it must still be about this file
            for number, hunk in enumerate(hunks, first):
                self._candidates(hunk, number)
        for item, match in zip(items, self._by_order(items), strict=True):
            settled = settle(self._document, self._path, item.hunk, item.number, match)
            if not settled.warning and (lost := self._anchors.missing(item.anchors)):
                settled = replace(settled, warning=f"its anchor {lost[:80]!r} is not in the file")
            placed.append(settled)
        return sorted(placed, key=lambda each: each.number)

    def _candidates(self, hunk: Hunk, number: int) -> list[Match]:
        if hunk.tiers not in self._searched:
            self._searched[hunk.tiers] = candidates(self._document, self._path, hunk, number)
        return self._searched[hunk.tiers]

    def _narrow(self, item: _Item, previous: list[_Item]) -> _Item:
        hunk = item.hunk
        picked = self._where_it_says(item)
        item.matches = [picked] if picked else self._candidates(hunk, item.number)
        if len(item.matches) > 1:
            picked = self._at_end(item) or self._by_number(item) or self._by_anchor(item)
            if picked:
                item.matches = [picked]
            elif item.anchors and not (previous and previous[0].anchors == item.anchors):
                item.veto = self._anchors.pick(item.anchors, 0, item.matches)
        if len(item.matches) == 1:
            (match,) = item.matches
            if (line := self._anchors.only_below(item.anchors, match)) is not None:
                raise self._above_anchor(item.number, match, line)
            if (line := self._done_where_meant(item, match)) is not None:
                raise explain.already_applied(self._path, item.number, line)
            if hunk.line is None and not item.anchors and not picked:
                require_no_twin_below(self._document, self._path, item.number, match, self._floor)
            self._floor = match.change_end
            if hunk.line is not None:
                self._drift = match.start + 1 - hunk.line
        return item

    def _done_where_meant(self, item: _Item, match: Match) -> int | None:
        """A hunk that is sent twice must not go on to the twin of the place it was meant for."""
        hunk, reading = item.hunk, match.pattern.reading
        adds = any(mark == ADDED and text.strip() for mark, text in reading.lines)
        result = Reading(tuple((CONTEXT, text) for text in reading.new))
        if adds and hunk.line is not None and not self._numbered(item):
            done = exact_match_at(self._document, result, hunk.line - 1 + self._drift)
            if done and (done.end <= match.start or match.end <= done.start):
                return done.start
        if adds and item.anchors and not self._anchors.encloses(item.anchors[-1], match):
            places = strict_matches(self._document, [result])
            done = self._anchors.pick(item.anchors, self._floor, places)
            if done and done.end <= match.start and self._anchors.encloses(item.anchors[-1], done):
                return done.start
        return None

    def _where_it_says(self, item: _Item) -> Match | None:
        """A well-formed diff needs no search."""
        hunk = item.hunk
        if hunk.line is None or self._drift or hunk.at_end:
            return None
        match = exact_match_at(self._document, hunk.reading, hunk.line - 1)
        return match if match and self._believable(item, match) else None

    def _believable(self, item: _Item, match: Match) -> bool:
        """Whether the rest of the evidence lets a line number pick this match."""
        return match.change_start >= self._floor and all(
            self._anchors.encloses(anchor, match) for anchor in item.anchors[-1:]
        )

    def _at_end(self, item: _Item) -> Match | None:
        last, index = item.matches[-1], self._document.index
        return last if item.hunk.at_end and index.solid(last.end) == len(index.keys) else None

    def _numbered(self, item: _Item) -> list[Match]:
        if item.hunk.line is None:
            return []
        found = []
        for start in {item.hunk.line - 1, item.hunk.line - 1 + self._drift}:
            at = bisect.bisect_left(item.matches, start, key=lambda match: match.start)
            found += [match for match in item.matches[at : at + 1] if match.start == start]
        return found

    def _by_number(self, item: _Item) -> Match | None:
        found = self._numbered(item)
        if len(found) != 1:
            return None
        if self._believable(item, found[0]):
            return found[0]
        # Out of order, it counts only if nothing fits below the previous hunk.
        unrecorded = item.matches[-1].change_start < self._floor
        return found[0] if unrecorded and not item.anchors else None

    def _by_anchor(self, item: _Item) -> Match | None:
        if not item.anchors:
            return None
        picked = self._anchors.pick(item.anchors, self._floor, item.matches)
        return picked if picked and picked.change_start >= self._floor else None

    def _by_order(self, items: list[_Item]) -> list[Match]:
        if all(len(item.matches) == 1 for item in items):
            return [item.matches[0] for item in items]
        earliest, latest = _earliest(items), _latest(items)
        for at, item in enumerate(items):
            if len(item.matches) > 1 and not (
                earliest
                and latest
                and earliest[at] is latest[at]
                and item.veto in (None, latest[at])
            ):
                raise explain.ambiguous(self._path, item.number, [m.start for m in item.matches])
        assert earliest
        return earliest

    def _insertion_point(self, hunk: Hunk, number: int, anchors: tuple[Anchor, ...]) -> int:
        size = len(self._document.lines)
        if not self._document.index.keys and not anchors and not hunk.line:
            return size
        if hunk.insertion is Insertion.AFTER_LINE and hunk.line is not None:
            if 0 <= hunk.line + self._drift <= size:
                return hunk.line + self._drift
            cause = f"it adds lines after line {hunk.line}, but the file has {size}."
        elif hunk.insertion is not Insertion.BELOW_ANCHOR:
            cause = "it only adds lines, and does not say where."
        elif not anchors:
            return size
        else:
            meant = self._anchors.lines_meant(anchors, max(self._floor - 1, 0))
            meant = meant or self._anchors.lines_meant(anchors, 0)
            if len(meant) > 1:
                raise explain.ambiguous(self._path, number, meant)
            if meant:
                return meant[0] + 1
            lost = self._anchors.missing(anchors)
            cause = f"it only adds lines, and its anchor {lost[:80]!r} is not in the file."
        hint = "Put in a few unchanged lines from above and below the place."
        raise refusal(Code.NO_MATCH, self._path, cause, hint, number)

    def _above_anchor(self, number: int, match: Match, line: int) -> ShadowError:
        cause = f"it fits only at line {match.start + 1}, above its anchor on line {line + 1}."
        shown = explain.excerpt(self._document, line, line + 10)
        hint = f"Correct the text after @@, or the hunk. From the anchor on, the file has:\n{shown}"
        return refusal(Code.NO_MATCH, self._path, cause, hint, number)


def _earliest(items: list[_Item]) -> list[Match] | None:
    """Each hunk as high as the order allows."""
    chosen, floor = [], 0
    for item in items:
        at = bisect.bisect_left(item.matches, floor, key=lambda match: match.change_start)
        if at == len(item.matches):
            return None
        chosen.append(item.matches[at])
        floor = _reach(chosen[-1])
    return chosen


def _latest(items: list[_Item]) -> list[Match] | None:
    chosen: list[Match] = []
    for item in reversed(items):
        ceiling = chosen[-1].change_start if chosen else float("inf")
        at = bisect.bisect_right(item.matches, ceiling, key=_reach) - 1
        if at < 0:
            return None
        chosen.append(item.matches[at])
    return chosen[::-1]


def _reach(match: Match) -> int:
    return max(match.change_end, match.change_start + 1)
