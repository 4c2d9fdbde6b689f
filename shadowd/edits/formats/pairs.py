"""Marker pairs: SEARCH/REPLACE and conflict markers."""

import re
from collections.abc import Iterator, Sequence

from shadowd.edits.document import Document
from shadowd.edits.formats.context import Context
from shadowd.edits.formats.labels import parse_label
from shadowd.edits.formats.markers import closes_pair, find_closing, is_divider, opens_pair
from shadowd.edits.formats.names import is_path
from shadowd.edits.match.keys import indent_of
from shadowd.edits.match.ladder import strict_matches
from shadowd.edits.operations import Hunk, Patch, Replace, compare_sides
from shadowd.edits.placeholders import PROSE_SUFFIXES, is_dots, is_placeholder
from shadowd.edits.result import cut_off, malformed, refusal
from shadowd.errors import Code
from shadowd.paths import RelPath, suffix

_LINE_NUMBER = re.compile(r":(start|end)_line:\s*(\d{1,9})\s*")
_DASHES = re.compile(r"-{5,9}\s*")
_SHAPE = "A pair is `<<<<<<< SEARCH`, the old lines, `=======`, the new lines, `>>>>>>> REPLACE`."
_OUTSIDE_LINES = 50
_DIVIDERS_TRIED = 20


def has_pair(lines: Sequence[str]) -> bool:
    opening = next((at for at, line in enumerate(lines) if opens_pair(line.lstrip())), None)
    return opening is not None and any(
        is_divider(text := line.lstrip()) or closes_pair(text) for line in lines[opening:]
    )


def parse_pairs(
    lines: Sequence[str], context: Context, default: RelPath | None
) -> Iterator[Replace]:
    """`default` is the file of the first pair, unless the line above that names one."""
    context.saw("pairs")
    margin = next((indent_of(line) for line in lines if opens_pair(line.lstrip())), "")
    if margin and all(line.startswith(margin) or not line.strip() for line in lines):
        lines, margin = [line[len(margin) :] for line in lines], ""
    spans = list(_spans(lines, margin))
    for number, (start, end, past) in enumerate(spans):
        above = list(lines[spans[number - 1][2] if number else 0 : start][-_OUTSIDE_LINES:])
        below = lines[past : spans[number + 1][0] if number + 1 < len(spans) else len(lines)]
        default = _take_path(above, context, default) or default
        if default is None:
            hint = "Put the path on the line above the pair, or give it with --path."
            raise malformed("A SEARCH/REPLACE pair does not say which file it changes.", hint)
        parts = _parts(lines[start + 1 : end], margin, default, context.document(default))
        pair = Replace(default, parts, above, below[:_OUTSIDE_LINES])
        if number:
            refuse_other_file(pair, above, context)
        yield pair


def refuse_other_file(edit: Replace | Patch, above: Sequence[str], context: Context) -> None:
    """An edit keeps the previous one's file, unless the text above names another that it fits."""
    hunks = edit.parts if isinstance(edit, Replace) else edit.hunks
    said = " ".join(above[-4:])[-1500:]
    for word in re.findall(r"[\w./-]+\w", said) if hunks and edit.path not in said else ():
        document = context.document(word) if "." in word or "/" in word else None
        if document and _fits(document, hunks[0].reading.old):
            cause = f"It is not clear whether a change is for {edit.path} or for {word}."
            raise malformed(cause, "Put the path on a line of its own, just above the change.")


def _spans(lines: Sequence[str], margin: str) -> Iterator[tuple[int, int, int]]:
    """Each pair's opening marker, its closing marker, and the index past that."""
    at = 0
    while at < len(lines):
        line = lines[at].removeprefix(margin)
        if closes_pair(line) and "REPLACE" in line:
            raise malformed("A closing marker has no opening one.", _SHAPE)
        if not opens_pair(line):
            at += 1
            continue
        end, closed = find_closing(lines, at, margin)
        if not closed:  # a divider just above the closing fence stands for the marker
            last = max(n for n in range(at, end) if lines[n].strip())
            dividers = sum(is_divider(text.removeprefix(margin)) for text in lines[at:end])
            if end < len(lines) or dividers < 2 or not is_divider(lines[last].removeprefix(margin)):
                raise cut_off("inside a SEARCH/REPLACE pair, before its closing marker")
            end = last
        yield at, end, end + 1
        at = end + 1


def _take_path(above: list[str], context: Context, current: RelPath | None) -> RelPath | None:
    """The line above an opening marker is a path, unless it reads as code of the current file."""
    at = next((n for n in range(len(above) - 1, -1, -1) if above[n].strip()), None)
    label = parse_label(above[at], context) if at is not None else None
    if at is None or label is None:
        return None
    if current and (
        context.has_line(current, above[at]) or not is_path(label.path, context, sure=True)
    ):
        return None
    del above[:]
    return context.path(label.path)


def _parts(
    body: Sequence[str], margin: str, path: RelPath, document: Document | None
) -> list[Hunk]:
    dividers = [at for at, line in enumerate(body) if is_divider(line.removeprefix(margin))]
    dividers = dividers or [at for at, line in enumerate(body) if re.fullmatch(r"={3,}\s*", line)]
    if not dividers:
        raise refusal(Code.MALFORMED_EDIT, path, "a pair has no divider.", _SHAPE)
    sides = [(*_side(body[:at]), _side(body[at + 1 :])[1]) for at in dividers[:_DIVIDERS_TRIED]]
    fitting = (side for side in reversed(sides) if len(sides) > 1 and _fits(document, side[1]))
    line, old, new = next(fitting, sides[0])
    spare = body[dividers[sides.index((line, old, new))] + 1 :]
    if suffix(path) not in PROSE_SUFFIXES and any(map(is_divider, spare)):
        stray = next(filter(is_divider, spare)).strip()
        if not (document and document.index.has(stray)):
            hint = f"{_SHAPE} Put a backslash before a divider that is content."
            raise refusal(Code.MALFORMED_EDIT, path, "a pair has more than one divider.", hint)
    if not "".join(old).strip():
        old = []
    pieces = _split(old, new, path, document)
    return [
        Hunk(((compare_sides(*piece),),), line=None if at else line)
        for at, piece in enumerate(pieces)
    ]


def _side(lines: Sequence[str]) -> tuple[int | None, list[str]]:
    """A side's line number, and its lines without that and with escaped markers restored."""
    number, start = None, 0
    while start < len(lines) and (found := _LINE_NUMBER.fullmatch(lines[start])):
        number = int(found[2]) if found[1] == "start" else number
        start += 1
    if start and start < len(lines) and _DASHES.fullmatch(lines[start]):
        start += 1
    return number, [_unescaped(line).removeprefix("\ufeff") for line in lines[start:]]


def _unescaped(line: str) -> str:
    rest = line[1:]
    tests = (opens_pair, is_divider, closes_pair, _DASHES.fullmatch, _LINE_NUMBER.fullmatch)
    return rest if line[:1] == "\\" and any(test(rest) for test in tests) else line


def _fits(document: Document | None, old: list[str]) -> bool:
    return bool(document and old and strict_matches(document, [compare_sides(old, old)]))


def _split(
    old: list[str], new: list[str], path: RelPath, document: Document | None
) -> list[tuple[list[str], list[str]]]:
    def elided(line: str) -> bool:
        return is_dots(line) or is_placeholder(line, path, document)

    def pieces(lines: list[str]) -> list[list[str]]:
        found: list[list[str]] = [[]]
        for line in lines:
            found.append([]) if elided(line) else found[-1].append(line)
        return found

    if not any(map(elided, old)) or _fits(document, old):
        return [(old, new)]
    olds, news = pieces(old), pieces(new)
    kept = [(a, b) for a, b in zip(olds, news, strict=False) if "".join(a + b).strip()]
    if len(olds) != len(news) or not kept or not all("".join(a).strip() for a, _ in kept):
        cause = "the placeholders on the two sides of a pair do not correspond."
        raise refusal(Code.PLACEHOLDER, path, cause, "Write the lines out, or use several pairs.")
    return kept
