"""Where the edges of a piece lie in the file."""

import bisect
from dataclasses import dataclass

from shadowd.edits.document import Document
from shadowd.edits.match.keys import loose, plain
from shadowd.edits.truncated.outline import Outline, is_closer, is_preamble, name_of

_WEIGHED = 50


@dataclass(frozen=True, slots=True)
class Edge:
    places: list[int]
    """The solid positions in the file at which the piece's outer line could be."""
    length: int
    """How many of the piece's lines from that edge are the file's."""


class Edges:
    """Positions in `block` count the solid lines of all pieces, without the placeholders."""

    def __init__(self, document: Document, block: Outline) -> None:
        self._index = document.index
        self._index.spend(len(document.lines) // 10)
        self.file = Outline([text for line in document.lines if (text := plain(line))])
        self.block = block
        self._file_names = self.file.names()

    def find(self, start: int, end: int) -> list[int]:
        """Where the block's lines `start:end` stand in the file, by passes 1 to 3."""
        run = list(self.block.lines[start:end])
        found = self._index.find([loose(line) for line in run])
        self._index.spend(len(found) * (1 + len(run) // 64))
        return [at for at in found if self.file.lines[at : at + len(run)] == run]

    def _longest(self, start: int, end: int, *, from_top: bool) -> Edge:
        known, unknown, places = 0, end - start + 1, list[int]()
        while unknown - known > 1:
            length = (known + unknown) // 2
            found = self.find(start, start + length) if from_top else self.find(end - length, end)
            if found:
                known, places = length, found if from_top else [at + length - 1 for at in found]
            else:
                unknown = length
        return Edge(places, known)

    def top(self, start: int, end: int) -> Edge:
        edge = self._longest(start, end, from_top=True)
        if is_closer(self.block.lines[start]) and (same := self._same_block(start, edge.places)):
            return Edge(same, edge.length)
        return edge

    def bottom(self, start: int, end: int, tops: list[int]) -> Edge:
        last = end - 1
        if is_closer(self.block.lines[last]) and (places := self._closers(start, last, tops)):
            lengths = [self._agreement(start, last, at) for at in places[:_WEIGHED]]
            # Of blocks that open alike, one is told apart only by what stands above it.
            size = last - self.block.openers.get(last, last) + 1
            if len(places) <= _WEIGHED and (max(lengths) > size or len(places) == 1):
                best = [at for at, n in zip(places, lengths, strict=True) if n == max(lengths)]
                return Edge(best, max(lengths))
            return Edge(places, 1)
        edge = self._longest(start, end, from_top=False)
        if (
            all(map(is_closer, self.block.lines[end - edge.length : end]))
            and edge.length < end - start
        ):
            return Edge([], 0)  # it closes a block that the file does not have
        return Edge([at for at in edge.places if self._same_parents(start, last, at)], edge.length)

    def _closers(self, start: int, last: int, tops: list[int]) -> list[int]:
        """A closing line pairs with the one that closes the same block."""
        opener = self.block.openers.get(last)
        level = self.block.depths[last]
        earlier = any(
            is_closer(self.block.lines[n]) and self.block.depths[n] <= level
            for n in range(start, last)
        )
        known = self._longest(start, last, from_top=True).length
        hidden = (opener is None or opener < start) and not earlier
        if len(tops) == 1 and (hidden or (opener is not None and start <= opener < start + known)):
            # The block is open at the piece's top, or opens on a line that is placed already.
            inside = tops[0] + (0 if opener is None or hidden else opener - start)
            for at in range(inside + (0 if hidden else 1), len(self.file.lines)):
                if self.file.depths[at] <= level and is_closer(self.file.lines[at]):
                    opened = self.file.openers.get(at, -1) <= inside
                    return [at] if opened and self.file.lines[at] == self.block.lines[last] else []
            return []
        places = self._same_block(last, self.find(last, last + 1))
        floor = tops[0] if len(tops) == 1 and opener is not None and opener > start else -1
        return [
            at
            for at in places
            if self.file.openers[at] >= floor and self._same_parents(start, last, at)
        ]

    def _same_block(self, closer: int, places: list[int]) -> list[int]:
        if (opener := self.block.openers.get(closer)) is None:
            return []
        text = self.block.lines[opener]
        opened = {
            at: self.file.lines[self.file.openers[at]] for at in places if at in self.file.openers
        }
        same = [at for at, line in opened.items() if line == text]
        return same or [at for at, line in opened.items() if name_of(line) == name_of(text)]

    def _agreement(self, start: int, last: int, at: int) -> int:
        count = 0
        while (
            last - count >= start
            and at >= count
            and self.block.lines[last - count] == self.file.lines[at - count]
        ):
            count += 1
        return count

    def _same_parents(self, start: int, line: int, at: int) -> bool:
        """A last line that also ends some later function does not make the piece reach that far."""
        self._index.spend(20)
        theirs = {self.file.depths[p]: self.file.lines[p] for p in self.file.parents(at)}
        for parent in self.block.parents(line, start):
            text, other = self.block.lines[parent], theirs.get(self.block.depths[parent], "")
            if name_of(text) != name_of(other) and self.find(parent, parent + 1):
                return False
        return True

    def is_new(self, at: int) -> bool:
        """Whether the block's line starts a top-level statement whose name the file lacks."""
        return self.block.is_start(at) and name_of(self.block.lines[at]) not in self._file_names

    def new_at_top(self, start: int, end: int) -> int:
        """Where the whole new statements at a piece's top end."""
        block, at = self.block, start
        for first in (n for n in range(start, end) if block.is_start(n)):
            if block.head(first, at) != at and at == start:
                return start  # the piece starts inside some statement
            if not self.is_new(first):
                return self._past_new_preamble(block.head(first, start), first)
            at = first + 1
        comments = all(
            is_preamble(line) and not self.find(n, n + 1)
            for n, line in enumerate(block.lines[start:end], start)
        )
        return end if at > start or (comments and not block.depths[start]) else start

    def _past_new_preamble(self, head: int, first: int) -> int:
        """A comment or decorator may be added to a statement, but not put in place of its own."""
        if head == first or any(self.find(n, n + 1) for n in range(head, first)):
            return head
        bare = all(self.file.head(at) == at for at in self.find(first, first + 1))
        return first if bare else head

    def new_at_bottom(self, start: int, end: int) -> int:
        """Where the whole new statements at a piece's bottom start."""
        block, cut = self.block, end
        for first in (n for n in range(end - 1, start - 1, -1) if block.is_start(n)):
            if not self.is_new(first):
                break
            cut = block.head(first, start)
        return cut

    def top_cut(self, start: int, end: int) -> int | None:
        """Where the lines to insert above a piece end. None if they may as well replace some."""
        cut = start if self.block.depths[start] else self.new_at_top(start, end)
        if cut == start or not (run := self._longest(start, end, from_top=True)).places:
            return cut
        # It starts with a comment or a decorator of the file, which other statements may have too.
        known = self.top(cut, end).places if cut < end else []
        if cut == end or (
            len(known) == 1
            and any(p <= known[0] and not self._between(p, known[0]) for p in run.places)
        ):
            return start if cut < end or self._is_distinctive(start, run) else cut
        above = bool(known) and run.places[0] < known[-1]
        unclear = self._is_distinctive(start, run) or (above and self._is_divider(start, run))
        return None if unclear else cut

    def _undecorated(self, start: int, run: Edge) -> list[str]:
        """A run's lines but for decorators, which many statements share."""
        lines = self.block.lines[start : start + run.length]
        return [line for line in lines if not line.startswith(("@", "#["))]

    def _is_divider(self, start: int, run: Edge) -> bool:
        """A ruler, or a bare comment sign that does not open a new comment, as `/**` does."""
        after = start + run.length
        opens = after < len(self.block.lines) and is_preamble(self.block.lines[after])
        return any(len(line) > len("/**") or not opens for line in self._undecorated(start, run))

    def _is_distinctive(self, start: int, run: Edge) -> bool:
        return any(map(str.isalpha, "".join(self._undecorated(start, run))))

    def bottom_cut(self, start: int, end: int, tops: list[int]) -> int | None:
        """Where the lines to insert below a piece start. None if they may as well replace some."""
        cut = self.new_at_bottom(start, end)
        run = self._longest(start, end, from_top=False)
        if cut == end or all(map(is_closer, self.block.lines[end - run.length : end])):
            return cut
        # A new statement that ends as the file's next one does may be that one, renamed.
        known = self.bottom(start, cut, tops).places if cut > start else []
        if len(known) != 1:
            return end
        added = [at for at in range(cut, end) if self.block.is_start(at)]
        lost = [self._between(known[0] + 1, p + 1) for p in run.places if p > known[0]]
        whole_body = run.length >= end - added[-1] - 1
        if min(lost, default=len(added) + 1) > len(added):
            return None if lost and (whole_body or run.length > 2) else cut
        return end if min(lost) == 0 or (whole_body and run.length > 1) else None

    def ends_known(self, start: int, end: int) -> bool:
        """Whether a piece's last lines, closing lines aside, are the file's."""
        run = self._longest(start, end, from_top=False)
        return not all(map(is_closer, self.block.lines[end - run.length : end]))

    def _between(self, start: int, end: int) -> int:
        """How many of the file's top-level statements start in a range."""
        return bisect.bisect_left(self.file.starts, end) - bisect.bisect_left(
            self.file.starts, start
        )
