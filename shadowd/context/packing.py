"""Fits files into a number of tokens: whole ones first, then outlines."""

import itertools
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from shadowd.context.outline import outline
from shadowd.context.ranking import Ranking
from shadowd.paths import RelPath

_FOR_OUTLINES = 0.25  # of the budget
_LEAST_SCORE = 0.1  # beside the best
_BYTES_PER_TOKEN = 3.7
_CONSIDERED = 100
_SMALLEST_OUTLINE = 150

Wanted = Mapping[RelPath, Collection[int]]
"""Files that must be shown, the most needed first, each with the lines that matter."""


def tokens(text: str) -> int:
    """An estimate, as each model has its own tokenizer."""
    return math.ceil(len(text.encode(errors="replace")) / _BYTES_PER_TOKEN)


@dataclass(frozen=True, slots=True)
class Shown:
    path: RelPath
    text: str
    outline: bool = False

    @property
    def tokens(self) -> int:
        """With its heading."""
        return tokens(self.text) + tokens(self.path) + 10


def pack(
    files: Mapping[RelPath, str], wanted: Wanted, ranking: Ranking, budget: int
) -> list[Shown]:
    top = max(ranking.scores.values(), default=0)
    ranked = itertools.islice(ranking.scores.items(), _CONSIDERED)
    others = [
        p for p, score in ranked if score >= top * _LEAST_SCORE and p in files and p not in wanted
    ]
    whole = {path: Shown(path, files[path]) for path in (*wanted, *others)}
    sizes = {path: shown.tokens for path, shown in whole.items()}
    taken: dict[RelPath, tuple[Shown, int]] = {}

    def left() -> int:
        return budget - sum(size for _, size in taken.values())

    def take_whole(path: RelPath, spare: float = 0) -> None:
        if sizes[path] - taken.get(path, (None, 0))[1] <= left() - spare:
            taken[path] = whole[path], sizes[path]

    def take_outline(path: RelPath, most: int) -> None:
        if (room := min(most, left())) >= sizes[path]:
            take_whole(path)
        elif room >= _SMALLEST_OUTLINE:
            text = whole[path].text
            length = int((room - 40) * len(text) / sizes[path])
            shown = Shown(path, outline(text, length, ranking.terms, wanted.get(path, ())), True)
            if shown.tokens <= left():
                taken[path] = shown, shown.tokens

    for number, path in enumerate(wanted, 1):
        take_whole(path, min((len(wanted) - number) * _SMALLEST_OUTLINE, budget // 8))
        if path not in taken:
            take_outline(path, left() // 2)
    # A small file costs little, so it need not be as likely.
    by_value = sorted(
        others, key=lambda path: -ranking.scores[path] / max(sizes[path], 500) ** 0.15
    )
    spare = left() * _FOR_OUTLINES
    for path in by_value:
        take_whole(path, spare)
    for path in others:
        if path not in taken:
            take_outline(path, max(left() // 5, budget // 48, 2 * _SMALLEST_OUTLINE))
    for path in whole:
        take_whole(path)
    return [taken[path][0] for path in whole if path in taken]
