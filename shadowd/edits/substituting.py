"""Applies a tool call that replaces one string by another."""

import re
from collections.abc import Sequence

from shadowd.edits.document import Document
from shadowd.edits.match import explain
from shadowd.edits.match.ladder import EXACT
from shadowd.edits.match.search import Placed, candidates, settle
from shadowd.edits.match.substrings import Place, line_at, occurrences
from shadowd.edits.notebook.views import is_markup
from shadowd.edits.operations import Hunk, Substitute, compare_sides
from shadowd.edits.patching import commit
from shadowd.edits.placeholders import refuse_placeholders
from shadowd.edits.result import refusal
from shadowd.edits.workbench import Workbench
from shadowd.errors import Code

_REMEDY = "Make the old text longer until only one place fits, or set replace_all."
_MAYBE_ONE_CHARACTER = re.compile("[\udc81-\udcfe][@-~]")  # in Shift JIS, GBK or Big5


def apply_substitute(bench: Workbench, call: Substitute) -> None:
    path = call.path
    number = bench.hunk_counts[path] = bench.hunk_counts[path] + 1
    if not call.old and not bench.exists(path):
        refuse_placeholders(bench.create(path, call.new).lines, path, None, number)
        return
    document = bench.document(path)
    old, new = _split(call.old.removeprefix("\ufeff")), _split(call.new.removeprefix("\ufeff"))
    if not call.old:
        if document.index.keys:
            cause = "the old text is empty, but the file is not."
            raise refusal(Code.NO_MATCH, path, cause, "Give the text to replace.", number)
        placed = [_spliced(document, number, 0, len(document.lines), new)]
    elif places := _places(bench, call, old):
        placed = _exactly(document, call, number, places, old, new)
    else:
        placed = _on_the_ladder(document, call, number, old, new)
    commit(bench, path, placed)


def _places(bench: Workbench, call: Substitute, old: list[str]) -> list[Place]:
    """In a notebook's view, the lines that mark its cells match only text that quotes them."""
    document = bench.document(call.path)
    places = occurrences(document, old)
    if bench.require(call.path).view and len(old) == 1 and "vscode.cell" not in call.old.lower():
        return [place for place in places if not is_markup(document.lines[place[0]])]
    return places


def _split(text: str) -> list[str]:
    return text.replace("\r\n", "\n").split("\n")


def _end(start: Place, parts: Sequence[str]) -> Place:
    return start[0] + len(parts) - 1, len(parts[-1]) + (start[1] if len(parts) == 1 else 0)


def _check_count(call: Substitute, number: int, lines: Sequence[int]) -> None:
    if call.count == 1 and len(lines) > 1:
        raise explain.ambiguous(call.path, number, lines, _REMEDY)
    if call.count not in (None, len(lines)):
        cause = (
            f"{call.count} replacements are expected, but the old text is in {len(lines)} places."
        )
        raise refusal(Code.AMBIGUOUS_MATCH, call.path, cause, "Read the file again.", number)


def _exactly(
    document: Document,
    call: Substitute,
    number: int,
    places: list[Place],
    old: list[str],
    new: list[str],
) -> list[Placed]:
    apart = places[:1]
    for place in places[1:]:
        if call.count == 1 or place >= _end(apart[-1], old):
            apart.append(place)
    if _stands_already(document, call, apart, old, new):
        raise explain.already_applied(call.path, number, apart[0][0])
    _check_count(call, number, [line for line, _ in apart])
    for line, column in apart if document.encoding.unknown else ():
        if column and _MAYBE_ONE_CHARACTER.match(document.lines[line], column - 1):
            cause = f"this file is not UTF-8, and on line {line + 1} the match may cut a character."
            raise refusal(Code.NOT_TEXT, call.path, cause, "Start the old text earlier.", number)

    groups: list[list[Place]] = []  # matches that share a line
    for place in apart:
        if groups and _end(groups[-1][-1], old)[0] == place[0]:
            groups[-1].append(place)
        else:
            groups.append([place])
    placed = []
    for group in groups:
        pieces, column = [], 0
        for start in group:
            pieces += [document.lines[start[0]][column : start[1]], "\n".join(new)]
            line, column = _end(start, old)
        pieces.append((line_at(document, line) or "")[column:])
        placed.append(_spliced(document, number, group[0][0], line, "".join(pieces).split("\n")))
    return placed


def _spliced(document: Document, number: int, first: int, last: int, lines: list[str]) -> Placed:
    """Replaces lines `first` to `last`, which may be the empty one after the final newline."""
    final_newline = None
    if last >= len(document.lines) - (0 if document.final_newline else 1):
        final_newline = not lines[-1]
        lines = lines[:-1] if final_newline else lines
    splices = document.differences(first, min(last + 1, len(document.lines)), lines)
    return Placed(number, first, EXACT, splices, final_newline=final_newline)


def _stands_already(
    document: Document, call: Substitute, places: list[Place], old: list[str], new: list[str]
) -> bool:
    """Whether the new text holds the old, and every match lies within a copy of the new."""
    if call.old not in call.new or call.old.strip() == call.new.strip():
        return False
    copies = iter(occurrences(document, new))
    copy = next(copies, None)
    for place in places:
        while copy is not None and _end(copy, new) < _end(place, old):
            copy = next(copies, None)
        if copy is None or copy > place:
            return False
    return True


def _on_the_ladder(
    document: Document, call: Substitute, number: int, old: list[str], new: list[str]
) -> list[Placed]:
    if new == [""]:
        new = []
    for edge in (0, -1):  # a line break at either end only says that whole lines are meant
        if len(old) > 1 and not old[edge].strip() and not (new and new[edge].strip()):
            del old[edge]
            new = new[1:] if edge == 0 else new[:-1]
    hunk = Hunk(((compare_sides(old, new),),))
    matches = candidates(document, call.path, hunk, number)
    _check_count(call, number, [match.start for match in matches])
    return [settle(document, call.path, hunk, number, match) for match in matches]
