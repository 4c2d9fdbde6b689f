"""Refusals that a model can act on: they show what the file really holds."""

from collections import Counter
from collections.abc import Sequence

from rapidfuzz import fuzz, process

from shadowd.edits.document import Document
from shadowd.edits.match.keys import loose
from shadowd.edits.result import refusal
from shadowd.errors import Code, ShadowError
from shadowd.text import readable

_SHOWN_LINES = 16
_SHOWN_WIDTH = 160
_LINES_CONSULTED = 200
_COMMON = 50


def no_match(document: Document, path: str, hunk: int, old: Sequence[str]) -> ShadowError:
    keys = [key for line in old if (key := loose(line))]
    start = _closest(document, keys)
    if start is None:
        hint = "Nothing in the file is like it. Read the file again, and copy its lines exactly."
        sought = f" (it starts {keys[0][:80]!r})" if keys else ""
        return refusal(Code.NO_MATCH, path, f"its old text is not in the file{sought}.", hint, hunk)
    index = document.index
    found = index.keys[start : start + len(keys)]
    at = next((at for at, key in enumerate(found) if key != keys[at]), len(found) - 1)
    line = index.line(start + at)
    if found[at] == keys[at]:
        cause = f"its old text runs on past the file's last line, {line + 1}."
    else:
        cause = f"it expects {keys[at][:100]!r} where line {line + 1} has {found[at][:100]!r}."
    first = max(index.line(start) - 1, line - _SHOWN_LINES // 2, 0)
    last = min(index.line(start + len(found) - 1) + 2, first + _SHOWN_LINES)
    hint = f"The closest text in the file is:\n{excerpt(document, first, last)}\nCopy it exactly."
    return refusal(Code.NO_MATCH, path, cause, hint, hunk)


def _closest(document: Document, keys: list[str]) -> int | None:
    """The solid position at which most of the lines, or lines like them, would fit."""
    index = document.index
    votes: Counter[int] = Counter()
    for at, key in enumerate(keys[:_LINES_CONSULTED]):
        if index.count(key) <= _COMMON:
            for solid in (places := index.find([key])):
                votes[solid - at] += 1 + 100 * min(len(key), 40) // len(places)
    for at in sorted(range(len(keys)), key=lambda at: -len(keys[at]))[:3]:
        if index.count(keys[at]) > _COMMON or not index.has(keys[at]):
            sought = keys[at][:500]
            if like := process.extractOne(sought, index.keys, scorer=fuzz.ratio, score_cutoff=50):
                votes[like[2] - at] += int(like[1]) * min(len(sought), 40) // 2
    return max(votes.most_common(1)[0][0], 0) if votes else None


def excerpt(document: Document, start: int, end: int) -> str:
    shown = list(enumerate(document.lines[start:end], start + 1))
    width = len(str(end))
    return "\n".join(f"{number:>{width}} | {_legible(line)}" for number, line in shown)


def _legible(line: str) -> str:
    """A legacy file's letters, as an edit must spell them."""
    return readable(line[:_SHOWN_WIDTH].encode(errors="surrogateescape"))


def ambiguous(path: str, hunk: int, starts: Sequence[int], remedy: str = "") -> ShadowError:
    listed = ", ".join(str(start + 1) for start in starts[:8]) + (", ..." if starts[8:] else "")
    cause = f"it fits in {len(starts)} places, at lines {listed}."
    hint = remedy or "Add unchanged lines above or below it, until only one place fits."
    return refusal(Code.AMBIGUOUS_MATCH, path, cause, hint, hunk)


def already_applied(path: str, hunk: int, line: int) -> ShadowError:
    cause = f"its new text already stands at line {line + 1}, so it seems to be applied already."
    return refusal(Code.ALREADY_APPLIED, path, cause, "Leave this change out.", hunk)
