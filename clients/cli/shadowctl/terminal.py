"""Writes lines for a person: coloured on a terminal, plain elsewhere, and always inert."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TextIO

if TYPE_CHECKING:
    from rich.status import Status


class Styled(NamedTuple):
    text: str
    style: str


Line = str | Sequence[str | Styled]

# File names and source lines come from anywhere, and must not drive the terminal or fake a line.
_UNSAFE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    def escape(found: re.Match[str]) -> str:
        point = ord(found[0])
        return f"\\x{point - 0xDC00:02x}" if 0xDC80 <= point <= 0xDCFF else ascii(found[0])[1:-1]

    return _UNSAFE.sub(escape, text)


def plain_text(line: Line) -> str:
    parts = [line] if isinstance(line, str) else line
    return inert("".join(part if isinstance(part, str) else part.text for part in parts))


class Screen:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.is_terminal = stream.isatty()
        self._capable = self.is_terminal and os.environ.get("TERM") != "dumb"
        self._coloured = self._capable and not os.environ.get("NO_COLOR")
        self._status: Status | None = None
        self._last_progress = ""

    def print(self, lines: Iterable[Line], end: str = "\n") -> None:
        self.end_progress()
        encoding = self._stream.encoding or "utf-8"
        for line in lines:
            text = "".join(map(self._render, [line] if isinstance(line, str) else line))
            self._stream.write(text.encode(encoding, "backslashreplace").decode(encoding) + end)
        self._stream.flush()

    def _render(self, part: str | Styled) -> str:
        if isinstance(part, str):
            return inert(part)
        if not self._coloured:
            return inert(part.text)
        from rich.color import ColorSystem
        from rich.style import Style

        return Style.parse(part.style).render(inert(part.text), color_system=ColorSystem.STANDARD)

    def show_progress(self, text: str) -> None:
        """Only a terminal gets progress: a program that reads our output wants none."""
        if self._coloured:
            from rich.console import Console
            from rich.text import Text

            if self._status is None:
                self._status = Console(file=self._stream).status(Text(inert(text)))
                self._status.start()
            self._status.update(Text(inert(text)))
        elif self.is_terminal and (activity := text.partition(" (")[0]) != self._last_progress:
            self._last_progress = activity
            self.print([f"{activity}..."])

    def end_progress(self) -> None:
        if self._status:
            self._status.stop()
            self._status = None
