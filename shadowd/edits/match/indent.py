"""Guesses how text is indented, and carries a hunk's indentation over to a file's."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NewType

from shadowd.edits.match.keys import indent_of

Style = NewType("Style", str)
"""One unit of indentation: a tab, or two to eight spaces."""

Transform = Callable[[str], str | None]
"""Takes an indent of the hunk to the file's, or to None if it has no counterpart."""

_TIE_ORDER = (2, 4, 6, 8, 3, 5, 7)


def guess_style(lines: Iterable[str]) -> Style:
    indents = [indent_of(line) for line in lines if line.strip()]
    if sum(i.startswith("\t") for i in indents) > sum(i.startswith("  ") for i in indents):
        return Style("\t")
    widths = [len(indent) for indent in indents if "\t" not in indent]
    steps = Counter(abs(below - above) for above, below in itertools.pairwise(widths))
    unit = max(_TIE_ORDER, key=lambda step: steps[step])
    if unit == 4 and 2 * steps[2] >= steps[4]:
        unit = 2
    return Style(" " * (unit if steps[unit] else 4))


def find_transform(
    pairs: Sequence[tuple[str, str]], hunk_style: Style, file_style: Style
) -> Transform | None:
    """The simplest transform that takes the first indent of every pair to the second."""

    def swap(indent: str) -> str:
        units = 0
        while indent.startswith(hunk_style, units * len(hunk_style)):
            units += 1
        return file_style * units + indent[units * len(hunk_style) :]

    shift = _shift(pairs)
    # A shift alone would put the hunk's spaces behind the file's tabs, or the reverse.
    mixes = (hunk_style == "\t") != (file_style == "\t") and not any(ours for ours, _ in pairs)
    if shift and not mixes:
        return shift
    after_swap = _shift([(swap(ours), theirs) for ours, theirs in pairs])
    return (lambda indent: after_swap(swap(indent))) if after_swap else None


def _shift(pairs: Sequence[tuple[str, str]]) -> Transform | None:
    """Adds or removes one fixed prefix."""
    first, wanted = pairs[0]
    added = wanted.removesuffix(first) if wanted.endswith(first) else ""
    removed = first.removesuffix(wanted) if not wanted.endswith(first) else ""

    def shift(indent: str) -> str | None:
        return added + indent[len(removed) :] if indent.startswith(removed) else None

    return shift if all(shift(ours) == theirs for ours, theirs in pairs) else None
