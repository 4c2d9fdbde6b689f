"""The shape of source text, read from indentation alone: blocks, statements and their names."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from shadowd.edits.match.keys import indent_of
from shadowd.edits.placeholders import comment_text

_CLOSER = re.compile(
    r"[)\]}][)\]};,\s]*|end\w*(?: \w+)?[;,.)]*|fi|done|esac|</[\w.:-]*>[,;)]*", re.I
)
_CONTINUATION = re.compile(
    r"[)\]}].*|\{|(?:else|elif|elsif|elseif|except|finally|rescue|ensure|when|catch|where)\b.*"
)
_MODIFIERS = re.compile(
    r"(?:(?:export|default|async|pub(?:\([\w ]+\))?|public|private|protected|internal|static|final"
    r"|abstract|local|declare|unsafe|const|let|var|function|def|fn|fun)\s+)*"
)
_TYPE = re.compile(r"(?:class|struct|interface|enum|trait|type|module|#\s*define)\s+\w+")
_KEYWORD = re.compile(r"(?:if|for|while|switch|with|try|do|case|match|it|test|describe)\b|<")
_METHOD = re.compile(r"func \((?:\w+ )?\*?(\w+)[^)]*\) (\w+)")
_IMPORT = re.compile(r"""import\b.*\bfrom\s+(['"].*?['"])""")


def is_closer(line: str) -> bool:
    text = line.strip()
    return len(text) < 60 and _CLOSER.fullmatch(text) is not None


def is_preamble(line: str) -> bool:
    """A comment, decorator or attribute, which belongs to the statement below it."""
    text = line.lstrip()
    directive = re.match(
        r"#(?:include|define|if|endif|pragma|import)|#\w+.*\{|@(?:media|import|use|keyframes|font-face|tailwind)",
        text,
    )
    return not directive and (
        text.startswith(("@", "#[")) or line.startswith(" *") or comment_text(text) is not None
    )


def same_statement(one: str, other: str) -> bool:
    """Equal lines are, and so are two with one name, unless that is only a keyword."""
    name = name_of(one)
    return one == other or (name == name_of(other) and not _KEYWORD.match(name))


def name_of(line: str) -> str:
    """A statement's first line up to `(`, `=`, `:` or `{`, without words such as `export`."""
    text = line.strip()[:300]
    modifiers = _MODIFIERS.match(text)
    text = text[modifiers.end() if modifiers else 0 :] or text
    if found := _METHOD.match(text) or _IMPORT.match(text):
        return " ".join(found.groups())
    if found := _TYPE.match(text):
        return found[0]
    return re.split(r"[(={]|:(?!:)(?<!::)", text, maxsplit=1)[0].strip() or text


class Outline:
    """Of solid lines; a position counts those."""

    def __init__(self, lines: Sequence[str], gaps: Mapping[int, int] | None = None) -> None:
        """`gaps` has the depth of each placeholder, by the position of the line below it."""
        self._gaps = gaps or {}
        self.lines = lines
        self.depths = [len(indent_of(line)) for line in lines]

    @cached_property
    def openers(self) -> dict[int, int]:
        """For each closing line, the line that opened its block."""
        found, stack = {}, list[int]()
        for at, line in enumerate(self.lines):
            # A placeholder may hide the end of any block that it is not inside of.
            deepest = min(self.depths[at], self._gaps.get(at, sys.maxsize) - 1)
            while stack and self.depths[stack[-1]] > deepest:
                stack.pop()
            level = bool(stack) and self.depths[stack[-1]] == self.depths[at]
            if is_closer(line):
                if level:
                    found[at] = stack.pop()
            elif not level:
                stack.append(at)
            elif not _CONTINUATION.fullmatch(line.strip()):
                stack[-1] = at
        return found

    @cached_property
    def starts(self) -> list[int]:
        """Where the top-level statements start, comments and decorators aside."""
        return [at for at in range(len(self.lines)) if self.is_start(at)]

    def is_start(self, at: int) -> bool:
        line = self.lines[at]
        return not (
            self.depths[at] or is_closer(line) or _CONTINUATION.fullmatch(line) or is_preamble(line)
        )

    def is_between_statements(self, at: int) -> bool:
        """Whether a top-level statement could be put in just above this line."""
        if at == len(self.lines):
            return True
        return (
            self.is_start(at) or (is_preamble(self.lines[at]) and not self.depths[at])
        ) and not (
            at and self.lines[at - 1].startswith(("@", "#[")) and is_preamble(self.lines[at - 1])
        )

    def head(self, start: int, floor: int = 0) -> int:
        """Where a statement starts with its comments and decorators."""
        while start > floor and self.depths[start - 1] <= 1 and is_preamble(self.lines[start - 1]):
            start -= 1
        return start

    def names(self) -> set[str]:
        return {name_of(line) for at, line in enumerate(self.lines) if self.is_start(at)}

    @cached_property
    def _parent(self) -> list[int]:
        parent, stack = [], [-1]
        for at, line in enumerate(self.lines):
            goes_on = _CONTINUATION.fullmatch(line.strip()) is not None
            # `else:` leaves its `if` standing as the parent of what follows.
            while len(stack) > 1 and self.depths[stack[-1]] >= self.depths[at] + goes_on:
                stack.pop()
            beside = len(stack) > 1 and self.depths[stack[-1]] == self.depths[at]
            parent.append(stack[-2] if beside else stack[-1])
            if not goes_on:
                stack.append(at)
        return parent

    def header(self, at: int) -> int:
        """The line that opens the block which a line closes or lies in; -1 at the top level."""
        return self.openers.get(at, self._parent[at])

    def parents(self, at: int, floor: int = 0) -> Iterator[int]:
        """The lines that enclose a line, from the inside out, as far up as `floor`."""
        while (at := self._parent[at]) >= floor:
            yield at
