"""Edits that stand in a reply with no fence or tag round them, and where each ends."""

import itertools
import re
from collections.abc import Sequence

from shadowd.edits.formats.context import Context
from shadowd.edits.formats.diff import starts_diff
from shadowd.edits.formats.fences import parse_fence
from shadowd.edits.formats.json_calls import find_call_end
from shadowd.edits.formats.labels import Verb, parse_label
from shadowd.edits.formats.markers import find_closing, opens_pair
from shadowd.edits.formats.tags import parse_tag
from shadowd.edits.formats.v4a import find_end, starts_v4a
from shadowd.edits.notebook.views import NotebookView, view_of_line
from shadowd.edits.placeholders import looks_like_placeholder
from shadowd.edits.result import cut_off

HEREDOC = re.compile(r"""<<-?\s*['"]?(\w+)['"]?\s*$""")
_AFTER_PROSE = re.compile(r""":\s*(?=\[?\{\s*"|<[\w:.-]+\s[^<>]*path=)""")


def edit_after_prose(line: str) -> int:
    """Where a JSON call or a tag may start after a colon; 0 if nowhere."""
    found = _AFTER_PROSE.search(line, 0, 600)
    return found.end() if found and not set(line[: found.start()]) & set('{["') else 0


class BareEdits:
    def __init__(self, lines: Sequence[str], context: Context) -> None:
        self._lines = lines
        self._context = context
        self._json: tuple[str, list[int]] | None = None

    def at(self, start: int) -> tuple[str, int] | None:
        """The format of the edit that starts on a line, and the index just past it."""
        line = self._lines[start]
        if starts_v4a(line):
            return "v4a", self._v4a_end(start)
        if opens_pair(line.lstrip()):
            return "pairs", self._pairs_end(start)
        if starts_diff(self._lines, start):
            return "diff", self._diff_end(start)
        if view := view_of_line(line):
            return "notebook", self._view_end(start, view)
        if line.lstrip()[:1] in ("{", "[") and (end := self._call_end(start)):
            return "json", end
        return None

    def _heredoc_end(self, start: int) -> int | None:
        word = HEREDOC.search(self._lines[start - 1][-200:]) if start else None
        ends = (at for at in range(start, len(self._lines)) if word and self._lines[at] == word[1])
        return next(ends, None) if word else None

    def _v4a_end(self, start: int) -> int:
        if (end := self._heredoc_end(start)) is not None:
            return end
        if (end := find_end(self._lines, start)) is None:
            raise cut_off("inside a V4A patch, before `*** End Patch`")
        return end + 1

    def _pairs_end(self, start: int) -> int:
        """Takes the lines that follow a pair at once too, up to whatever is plainly not code."""
        lines, at = self._lines, start
        margin = lines[start][: len(lines[start]) - len(lines[start].lstrip())]
        while at < len(lines):
            if opens_pair(lines[at].removeprefix(margin)):
                end, closed = find_closing(lines, at, margin)
                if not closed:
                    raise cut_off(f"inside the pair that opens on line {at + 1}")
                at = end
            elif self._starts_another(at) or starts_diff(lines, at) or self._is_label(at):
                break
            at += 1
        return at

    def _diff_end(self, start: int) -> int:
        if (end := self._heredoc_end(start)) is not None:
            return end
        lines = self._lines
        for at in range(start + 1, len(lines)):
            if lines[at][:1] in " +-@\\":
                continue
            if self._starts_another(at) or opens_pair(lines[at]):
                return at
            label = parse_label(lines[at], self._context)
            if label and (label.verb is not Verb.NONE or self._edit_follows(at)):
                return at
        return len(lines)

    def _edit_follows(self, at: int) -> bool:
        lines = self._lines
        below = next((n for n in range(at + 1, min(at + 4, len(lines))) if lines[n].strip()), None)
        if below is None:
            return False
        own_header = starts_diff(lines, below) and not lines[at - 1]
        return own_header or opens_pair(lines[below]) or self._starts_another(below)

    def _starts_another(self, at: int) -> bool:
        line = self._lines[at]
        return bool(parse_fence(line) or starts_v4a(line) or parse_tag(line))

    def _is_label(self, at: int) -> bool:
        """A line just below a pair is more likely its context, unless an edit follows."""
        label = parse_label(self._lines[at], self._context)
        apart = not self._lines[at - 1].strip()
        return label is not None and (
            apart or label.verb is not Verb.NONE or self._edit_follows(at)
        )

    def _view_end(self, start: int, view: NotebookView) -> int:
        lines = self._lines
        for at in range(start, len(lines)):
            if view is NotebookView.XML and lines[at].rstrip().endswith("</VSCode.Cell>"):
                later = (lines[n] for n in range(at + 1, len(lines)) if lines[n].strip())
                # A placeholder, or the start of a tag, says that the view was to go on.
                if not any(
                    view_of_line(line)
                    or looks_like_placeholder(line, "")
                    or "<VSCode.Cell".startswith(line.strip())
                    for line in itertools.islice(later, 3)
                ):
                    return at + 1
        return len(lines)

    def _call_end(self, start: int) -> int | None:
        if self._json is None:
            offsets = itertools.accumulate((len(line) + 1 for line in self._lines), initial=0)
            self._json = "\n".join(self._lines), list(offsets)
        text, starts = self._json
        indent = len(self._lines[start]) - len(self._lines[start].lstrip())
        end = find_call_end(text, starts[start] + indent)
        return None if end is None else start + text.count("\n", starts[start], end) + 1
