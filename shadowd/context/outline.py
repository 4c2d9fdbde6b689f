"""A file that does not fit: the first lines of its definitions, and the parts that matter most."""

import itertools
import re
from collections.abc import Collection, Mapping

from shadowd.context.words import folded

_DEFINITION = re.compile(
    r"\s{0,8}(?:(?:export|default|async|pub(?:\(\w+\))?|public|private|protected|static|abstract)"
    r" )*(?:def|class|function\*?|fn|func|interface|type|enum|struct|trait|impl|describe|it|test)"
    r"[ (<]|(?:export )?(?:const|let|var) |[A-Z_]{3,} ?[=:]|#{1,4} [A-Z]|\[.+\]$"
    r"|[ \t]{0,4}(?!(?:if|for|while|switch|else|return)\b)\w[\w<>*&:,\[\] ]*\(.*\{$"
)
_LONGEST_PART = 40
_GAP = 16  # about the length of the line that stands for what is left out


def outline(text: str, room: int, terms: Mapping[str, float], focus: Collection[int]) -> str:
    """Of about `room` characters. The lines whose numbers are in `focus` come first."""
    lines = text.removesuffix("\n").split("\n")
    starts = [at for at, line in enumerate(lines) if _DEFINITION.match(line[:200])]
    parts = [
        range(start, min(start + _LONGEST_PART, end))
        for first, end in itertools.pairwise([0, *starts, len(lines)])
        for start in range(first, end, _LONGEST_PART)
    ]

    def worth(part: range) -> tuple[bool, float]:
        body = folded("\n".join(lines[part.start : part.stop]))
        score = sum(weight for term, weight in terms.items() if term in body)
        return any(at + 1 in focus for at in part), score

    worths, shown = {part: worth(part) for part in parts}, set[int]()
    left = room

    def show(part: range, spare: float) -> None:
        nonlocal left
        cost = sum(len(lines[at]) + 1 for at in part if at not in shown) + _GAP
        if part[-1] not in shown and cost <= left - spare:
            shown.update(part)
            left -= cost

    parts.sort(key=worths.__getitem__, reverse=True)
    for part in parts:
        if any(worths[part]):
            show(part, 0 if worths[part][0] else room * 0.4)
    for at in sorted(starts, key=lambda at: len(lines[at]) - len(lines[at].lstrip())):
        show(range(at, at + 1), 0)
    result = []
    for is_shown, group in itertools.groupby(range(len(lines)), shown.__contains__):
        span = list(group)
        result += [lines[at] for at in span] if is_shown else [f"⋮ {span[0] + 1}-{span[-1] + 1}"]
    return "\n".join(result) + "\n"
