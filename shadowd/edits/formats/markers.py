"""The marker lines of SEARCH/REPLACE and conflict-marker pairs."""

import re
from collections.abc import Sequence

_OPENING = re.compile(r"<{5,9}(?!<)(.*)|-{3,} ?SEARCH\s*>?\s*")
_DIVIDER = re.compile(r"={5,9}\s*>?\s*")
_CLOSING = re.compile(r">{5,9}(?!>)(.*)|\+{3,} ?REPLACE\s*>?\s*")


def opens_pair(line: str) -> bool:
    return line[:3] in ("<<<", "---") and _OPENING.fullmatch(line) is not None


def is_divider(line: str) -> bool:
    return line[:1] == "=" and _DIVIDER.fullmatch(line) is not None


def closes_pair(line: str) -> bool:
    return line[:3] in (">>>", "+++") and _CLOSING.fullmatch(line) is not None


def find_closing(lines: Sequence[str], start: int, margin: str = "") -> tuple[int, bool]:
    """Where the pair that opens at `start` closes, or else where it certainly has ended.

    Inside SEARCH and REPLACE, markers with other labels are content: the file may hold a conflict.
    """
    labelled = "SEARCH" in lines[start].upper()
    nested = 0
    for at in range(start + 1, len(lines)):
        line = lines[at].removeprefix(margin)
        if opens_pair(line):
            if not labelled or "SEARCH" in line.upper():
                return at, False
            nested += 1
        elif closes_pair(line):
            if not nested or "REPLACE" in line.upper():
                return at, True
            nested -= 1
    return len(lines), False
