"""Finds runs of lines in a file, in time that follows the run and not the file.

The index sees only *solid* (non-blank) lines, by their loose keys, so one look-up serves passes
1 to 5. Lines carry labels that keep their order when others are inserted. That lets it follow
thousands of edits without being rebuilt: what is out of date in it is noticed when it is used.
"""

import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from shadowd.edits.match.keys import loose
from shadowd.errors import Code, ShadowError

_GAP = 1 << 60
_WIDTHS = (1, 4, 16, 64)
_FEW = 8
_FREE_SCANS = 4  # a plain scan beats building a table, unless there are many
_FREE_TEXT_SCANS = 50
_GRAM = 5


class LineIndex:
    def __init__(self, lines: Sequence[str]) -> None:
        keys = list(map(loose, lines))
        self._labels = list(range(_GAP, _GAP * (len(keys) + 1), _GAP))
        self.keys = list(filter(None, keys))
        """The keys of the solid lines. A position in this list is a *solid position*."""
        self._solid = [label for label, key in zip(self._labels, keys, strict=True) if key]
        self._tables: dict[int, dict[object, list[int]]] = {}
        self._sorted: list[str] | None = None
        self._grams: dict[str, list[int]] | None = None
        self._scans = self._text_scans = 0
        self._effort = 2_000_000 + 40 * len(keys)

    def line(self, solid: int) -> int:
        return bisect.bisect_left(self._labels, self._solid[solid])

    def solid(self, line: int) -> int:
        """The solid position of the first solid line at or below a line."""
        if line >= len(self._labels):
            return len(self.keys)
        return bisect.bisect_left(self._solid, self._labels[line])

    def spend(self, steps: int) -> None:
        """Bounds the work that an edit can cause, whatever is in it."""
        self._effort -= steps
        if self._effort < 0:
            message = "The edit fits in so many places of this file that the search was given up."
            hint = "Give each hunk a line that is rare in the file, or its line number."
            raise ShadowError(Code.TOO_LARGE, message, hint)

    def has(self, key: str) -> bool:
        return next(self._holding(1, key, [key]), None) is not None

    def count(self, key: str) -> int:
        """An upper bound on the lines with this key."""
        return len(self._table(1).get(key, ()))

    def find(self, run: list[str]) -> list[int]:
        """The solid positions at which a run of keys starts, in order."""
        self._effort += 40 * len(run) + 200
        if not self._tables and self._scans < _FREE_SCANS:
            self._scans += 1
            if (found := self._scan(run)) is not None:
                return found
        best = (len(self.keys) + 1, 1, 0)
        for width in (w for w in _WIDTHS if w <= len(run)):
            table = self._table(width)
            windows = enumerate(_windows(run, width))
            best = min(best, *((len(table.get(w, ())), width, offset) for offset, w in windows))
            if best[0] <= _FEW:
                break
        count, width, offset = best
        if count * len(run) > 16 * len(self.keys) + 4096:
            self.spend(len(self.keys))
            return list(knuth_morris_pratt(self.keys, run))
        self.spend(count)
        part = run[offset : offset + width]
        starts = {at - offset for at in self._holding(width, _windows(part, width)[0], part)}
        return sorted(s for s in starts if s >= 0 and self.keys[s : s + len(run)] == run)

    def containing(self, text: str) -> list[int]:
        """The solid positions of the lines whose key holds a text, in order."""
        self._effort += 1000
        self._text_scans += 1
        if len(text) <= _GRAM or self._text_scans <= _FREE_TEXT_SCANS:
            self.spend(len(self.keys) // 100)
            return [at for at, key in enumerate(self.keys) if text in key]
        if self._grams is None:
            self._grams = defaultdict(list)
            self._add_grams(zip(self._solid, self.keys, strict=True))
        # Only every other gram of a line is listed, and the text may start on either.
        labels: set[int] = set()
        for shift in (0, 1):
            holders = [self._grams.get(gram, []) for gram in _grams(text[shift:])]
            rarest = min(holders, key=len)
            labels.update(rarest)
        self.spend(len(labels) // 10)
        found = {bisect.bisect_left(self._solid, label) for label in labels}
        return sorted(at for at in found if at < len(self.keys) and text in self.keys[at])

    def _add_grams(self, lines: Iterable[tuple[int, str]]) -> None:
        if (grams := self._grams) is not None:
            for label, key in lines:
                for gram in _grams(key):
                    grams[gram].append(label)

    def starting_with(self, prefix: str) -> list[int]:
        """The solid positions of the lines whose key starts with a text, in order."""
        if self._sorted is None:
            self._sorted = sorted(set(self.keys))
        found: set[int] = set()
        for at in range(bisect.bisect_left(self._sorted, prefix), len(self._sorted)):
            if not (key := self._sorted[at]).startswith(prefix):
                break
            found.update(self._holding(1, key, [key]))
        self.spend(len(found))
        return sorted(found)

    def splice(self, start: int, end: int, lines: Sequence[str]) -> bool:
        """Follows a change to the file. False if it cannot, and must be built anew."""
        low = self._labels[start - 1] if start else 0
        high = self._labels[end] if end < len(self._labels) else low + _GAP * (len(lines) + 1)
        # Small steps leave room below, where the next edit is likeliest to insert.
        step = min((high - low) // (len(lines) + 1), 1 << 30)
        if step == 0:
            return False
        first, last = self.solid(start), self.solid(end)
        labels = range(low + step, low + step * (len(lines) + 1), step)
        fresh = [
            (label, key) for label, line in zip(labels, lines, strict=True) if (key := loose(line))
        ]
        self._labels[start:end] = labels
        self._solid[first:last] = [label for label, _ in fresh]
        self.keys[first:last] = [key for _, key in fresh]
        for width, table in self._tables.items():
            top = max(first - width + 1, 0)
            windows = _windows(self.keys[top : first + len(fresh) + width - 1], width)
            for at, window in enumerate(windows, top):
                table[window].append(self._solid[at])
        self._add_grams(fresh)
        if self._sorted is not None:
            for _, key in fresh:
                bisect.insort(self._sorted, key)
        return True

    def _scan(self, run: list[str]) -> list[int] | None:
        """None if the run's longest line is too common for this to be quick."""
        offset = max(range(len(run)), key=lambda at: len(run[at]))
        found: list[int] = []
        at = offset - 1
        for _ in range(64):
            try:
                at = self.keys.index(run[offset], at + 1)
            except ValueError:
                return found
            if self.keys[at - offset : at - offset + len(run)] == run:
                found.append(at - offset)
        return None

    def _table(self, width: int) -> dict[object, list[int]]:
        if width not in self._tables:
            table = self._tables[width] = defaultdict(list)
            for window, label in zip(_windows(self.keys, width), self._solid, strict=False):
                table[window].append(label)
        return self._tables[width]

    def _holding(self, width: int, window: object, keys: list[str]) -> Iterator[int]:
        labels = self._table(width).get(window, [])
        number, seen = 0, set()
        while number < len(labels):
            at = bisect.bisect_left(self._solid, labels[number])
            if self._solid[at : at + 1] != [labels[number]] or at in seen:  # out of date
                labels[number] = labels[-1]
                labels.pop()
                continue
            number += 1
            seen.add(at)
            if self.keys[at : at + width] == keys:
                yield at


def _grams(text: str) -> list[str]:
    return [text[at : at + _GRAM] for at in range(0, len(text) - _GRAM + 1, 2)]


def _windows(keys: list[str], width: int) -> Sequence[object]:
    if width == 1:
        return keys
    return list(map(hash, zip(*(keys[shift:] for shift in range(width)), strict=False)))


def knuth_morris_pratt(keys: list[str], run: list[str]) -> Iterator[int]:
    fallback, length = [0] * len(run), 0
    for at in range(1, len(run)):
        while length and run[at] != run[length]:
            length = fallback[length - 1]
        length = fallback[at] = length + 1 if run[at] == run[length] else length
    length = 0
    for at, key in enumerate(keys):
        while length and key != run[length]:
            length = fallback[length - 1]
        length += key == run[length]
        if length == len(run):
            yield at - length + 1
            length = fallback[length - 1]
