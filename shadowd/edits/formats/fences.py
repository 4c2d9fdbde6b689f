"""Where a fenced block ends. Models nest fences, glue them on and forget them."""

import bisect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from shadowd.edits.formats.markers import find_closing, opens_pair
from shadowd.edits.result import cut_off

_FENCE = re.compile(r"(\s*)(`{3,}(?=[^`]*$)|~{3,}(?=[^~]*$)|<source>(?=[\w+#-]*\s*$))(.*)")
_AFTER_PROSE = re.compile(r"(\s*(?:[-*]|\d+\.) +|[^`]*(?:`[^`]+`[^`]*){0,3}[:.] ?)(`{3,})(\w[^`]*)")
_PYTHON = ("python", "py", "python3")


@dataclass(frozen=True, slots=True)
class Fence:
    indent: str
    mark: str
    info: str


def parse_fence(line: str) -> Fence | None:
    if line.lstrip()[:3] not in ("```", "~~~", "<so") or not (found := _FENCE.fullmatch(line)):
        return None
    return Fence(found[1], found[2], found[3].strip())


def fence_after_prose(line: str) -> tuple[str, Fence] | None:
    """An opening fence at the end of a sentence, or just after a list's bullet."""
    if "```" not in line or len(line) > 500 or not (found := _AFTER_PROSE.fullmatch(line)):
        return None
    bullet = not any(character.isalpha() for character in found[1])
    return found[1], Fence(" " * len(found[1]) if bullet else "", found[2], found[3].strip())


@dataclass(frozen=True, slots=True)
class Fenced:
    lines: list[str]
    end: int
    """The index of the line with the closing fence."""
    reopens: Fence | None = None


class Fences:
    def __init__(self, lines: Sequence[str], names_a_file: Callable[[int], bool]) -> None:
        self._lines = lines
        self._names_a_file = names_a_file
        signs = ("```", "~~~", "</source>", "<<<<<", "SEARCH", '"""')
        self._notable = [at for at, line in enumerate(lines) if any(s in line for s in signs)]
        self._glues = False

    def read(self, start: int, fence: Fence, language: str, *, markdown: bool) -> Fenced:
        """Once one block has turned out to be glued shut, later ones are expected to be."""
        block = self._read(start, fence, language, markdown)
        if block is None and not self._glues:
            self._glues = True
            block = self._read(start, fence, language, markdown)
        if block is None:
            raise cut_off(f"inside the code block that opens on line {start + 1}")
        return block

    def _read(self, start: int, fence: Fence, language: str, markdown: bool) -> Fenced | None:
        depth = quotes = resume = 0
        for position in range(bisect.bisect_right(self._notable, start), len(self._notable)):
            if (at := self._notable[position]) < resume:
                continue
            line = self._lines[at]
            if opens_pair(line.removeprefix(fence.indent)):
                end, closed = find_closing(self._lines, at, fence.indent)
                resume = end if closed else 0
            elif fence.mark == "<source>":
                if line.strip() == "</source>":
                    return Fenced(self._content(start, at, fence), at)
            elif (inner := self._rival(line, fence)) is None:
                quotes += line.count('"""') if language in _PYTHON else 0
                glued = line.rstrip().removesuffix(fence.mark)
                if self._glues and not depth and glued != line.rstrip() and _can_end(glued, fence):
                    last = glued.removeprefix(fence.indent)
                    return Fenced([*self._content(start, at, fence), last], at)
            elif len(fence.mark) == 3 and len(inner.mark) == 6 and not depth:
                reopens = Fence(fence.indent, fence.mark, inner.info)
                return Fenced(self._content(start, at, fence), at, reopens)
            elif inner.info:
                depth += 1
            elif depth:
                depth -= 1
            elif (markdown or quotes % 2) and self._opens_inner(position, fence):
                depth += 1
            else:
                return Fenced(self._content(start, at, fence), at)
        return None

    def _rival(self, line: str, fence: Fence) -> Fence | None:
        """A fence that is not shorter or deeper than the opening one."""
        inner = parse_fence(line)
        same = (
            inner and inner.mark.startswith(fence.mark) and len(inner.indent) <= len(fence.indent)
        )
        return inner if same else None

    def _opens_inner(self, position: int, fence: Fence) -> bool:
        """A bare fence does if the next is bare too, and one more follows before the next path."""
        found: list[tuple[int, Fence]] = []
        for later in range(position + 1, len(self._notable)):
            at = self._notable[later]
            if inner := self._rival(self._lines[at], fence):
                found.append((at, inner))
                if len(found) == 3:
                    break
        if len(found) < 2 or found[0][1].info:
            return False
        # Layout tells most: code touches the fences round it, and prose stands off from them.
        top, bottom = self._notable[position] + 1, found[0][0] - 1
        touching = [bool(self._lines[at].strip()) for at in (top, bottom)]
        if all(touching) and not any(map(self._names_a_file, (top, bottom))) and found[1][1].info:
            return True
        if not any(touching) and self._lines[bottom + 2].strip():
            return False
        # A line near the last fence of all names nothing: no block can follow it.
        end = found[1][0] + 1 if found[2:] or found[1][1].info else found[0][0] + 2
        return not any(map(self._names_a_file, range(self._notable[position] + 1, end)))

    def _content(self, start: int, end: int, fence: Fence) -> list[str]:
        lines = list(self._lines[start + 1 : end])
        # Some models indent the fence and not the code.
        if all(line.startswith(fence.indent) or not line.strip() for line in lines):
            return [line[len(fence.indent) :] for line in lines] if fence.indent else lines
        return lines


def _can_end(code: str, fence: Fence) -> bool:
    return (
        bool(code.strip(" \t+-"))
        and fence.mark[:3] not in code
        and not code.endswith(fence.mark[0])
    )
