"""One hunk's way up the ladder, and from a match to its splices."""

from dataclasses import dataclass

from shadowd.edits.document import Document, Splice
from shadowd.edits.match import explain
from shadowd.edits.match.keys import loose, plain
from shadowd.edits.match.ladder import BLANK_LINES, EXACT, Match, strict_matches, typo_matches
from shadowd.edits.match.rewrite import Unindentable, splices_for
from shadowd.edits.operations import ADDED, CONTEXT, Hunk, Reading
from shadowd.edits.result import refusal
from shadowd.errors import Code


@dataclass(frozen=True, slots=True)
class Placed:
    number: int
    start: int
    level: int
    splices: list[Splice]
    warning: str = ""
    final_newline: bool | None = None


def candidates(document: Document, path: str, hunk: Hunk, number: int) -> list[Match]:
    """The places where a hunk fits. Refuses if there are none."""
    for readings in hunk.tiers:
        matches = strict_matches(document, readings)
        if matches and all(match.pattern.reading.unsure_indent for match in matches):
            cause = (
                "its context has no marker column, so the indentation of its new lines is unclear."
            )
            hint = "Put a space before each context line, in addition to the line's own."
            raise refusal(Code.AMBIGUOUS_MATCH, path, cause, hint, number)
        if matches and matches[0].level == EXACT:
            return matches
        # A loose pass could match the hunk's own result, and apply it a second time.
        done = _new_side(document, readings)
        if matches:
            if again := _stricter_overlap(done, matches):
                raise explain.already_applied(path, number, again.start)
            return matches
        if done:
            raise explain.already_applied(path, number, done[0].start)
        if matches := typo_matches(document, readings):
            return matches
    raise explain.no_match(document, path, number, hunk.tiers[-1][0].old)


def _new_side(document: Document, readings: tuple[Reading, ...]) -> list[Match]:
    """Where the hunk's result stands, if that is distinctive enough to mean something."""
    telling = [reading for reading in readings if _has_telling_result(reading)]
    sides = [Reading(tuple((CONTEXT, text) for text in reading.new)) for reading in telling]
    return [match for match in strict_matches(document, sides) if match.level <= BLANK_LINES]


def _has_telling_result(reading: Reading) -> bool:
    """A deletion leaves only its context, which tells something if it lay on both sides."""
    marks = [mark for mark, text in reading.lines if loose(text)]
    if ADDED in marks:
        return sum(len(loose(text)) for text in reading.new) > 3
    return reading.changes and marks[:1] == marks[-1:] == [CONTEXT]


def _stricter_overlap(done: list[Match], matches: list[Match]) -> Match | None:
    if not done or done[0].level >= matches[0].level:
        return None
    # What is left of a deletion is its context, which also fits where nothing was deleted yet.
    if len(done[0].pattern.keys) < len(matches[0].pattern.keys):
        return None
    pairs = ((new, old) for new in done[:50] for old in matches[:50])
    return next((new for new, old in pairs if new.start < old.end and old.start < new.end), None)


def settle(document: Document, path: str, hunk: Hunk, number: int, match: Match) -> Placed:
    try:
        splices = splices_for(document, match)
    except Unindentable as error:
        cause = f"it is indented unlike the file, and {str(error)[:80]!r} has no sure place."
        shown = explain.excerpt(document, match.start, min(match.end, match.start + 12))
        hint = f"Use the file's own indentation:\n{shown}"
        raise refusal(Code.NO_MATCH, path, cause, hint, number) from None
    if _stands_already(document, match.start, match.end, splices):
        raise explain.already_applied(path, number, match.start)
    final = hunk.final_newline if match.end == len(document.lines) else None
    warning = match.pattern.reading.warning
    return Placed(number, match.start, match.level, splices, warning, final)


def insertion(document: Document, path: str, hunk: Hunk, number: int, at: int) -> Placed:
    splices = [Splice(at, at, hunk.reading.new)]
    if _stands_already(document, at, at, splices):
        raise explain.already_applied(path, number, at)
    final = hunk.final_newline if at == len(document.lines) else None
    return Placed(number, at, EXACT, splices, hunk.reading.warning, final)


def _stands_already(document: Document, start: int, end: int, splices: list[Splice]) -> bool:
    """Whether the change only adds lines, and the file has them there already."""
    old = _solid(document.lines[start:end])
    new, cursor = [], start
    for splice in splices:
        new += _solid([*document.lines[cursor : splice.start], *splice.lines])
        cursor = splice.end
    new += _solid(document.lines[cursor:end])
    rest = iter(new)
    if len(new) <= len(old) or not all(line in rest for line in old):
        return False
    index, keys = document.index, list(map(loose, new))
    first, extra = index.solid(start), len(new) - len(old)
    # The result must cover the match. An insertion at the very end can only stand above it.
    offsets = range(extra + 1) if old else [extra if start == len(document.lines) else 0]
    for solid in (first - offset for offset in offsets if offset <= first):
        if (
            index.keys[solid : solid + 1] == keys[:1]
            and index.keys[solid : solid + len(keys)] == keys
        ):
            index.spend(len(keys))
            if [plain(document.lines[index.line(solid + n)]) for n in range(len(new))] == new:
                return True
    return False


def _solid(lines: list[str]) -> list[str]:
    return [text for line in lines if (text := plain(line))]


def require_no_twin_below(
    document: Document, path: str, number: int, match: Match, floor: int
) -> None:
    """A strict fit that is out of order is no better evidence than a loose one in order."""
    if match.end <= floor and match.pattern.keys:
        index = document.index
        last = index.line(index.find(list(match.pattern.keys))[-1])
        if last >= floor:
            raise explain.ambiguous(path, number, [match.start, last])
