"""Turns a file's bytes into text and back without changing a byte."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_LINE_BREAK = re.compile(r"\r\n|\r|\n")


@dataclass(frozen=True, slots=True)
class Encoding:
    codec: str = "utf-8"
    mark: bytes = b""
    unknown: bool = False
    """Not UTF-8 and not marked: the text holds its non-ASCII bytes as surrogates."""

    @property
    def wide(self) -> bool:
        return self.codec.startswith(("utf-16", "utf-32"))

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.codec, "strict" if self.wide else "surrogateescape")


def decode(data: bytes) -> tuple[str, Encoding] | None:
    """The text without its byte-order mark, or None for a binary file."""
    mark, codec = next((pair for pair in _MARKS if data.startswith(pair[0])), (b"", "utf-8"))
    body = data[len(mark) :]
    encoding = Encoding(codec, mark)
    try:
        text = body.decode(codec)
    except UnicodeDecodeError:
        if encoding.wide:
            return None
        text, encoding = body.decode("ascii", "surrogateescape"), Encoding("ascii", mark, True)
    return None if "\0" in text else (text, encoding)


def readable(data: bytes) -> str:
    """A best guess at the text, to show or search; never to write back. Empty if binary."""
    decoded = decode(data)
    if decoded is None:
        return ""
    return data.decode("cp1252", "replace") if decoded[1].unknown else decoded[0]


def loosely(data: bytes) -> str:
    """As `os.fsdecode`, which on Windows fails on bytes that are not UTF-8."""
    return data.decode(errors="surrogateescape")


def some(names: Sequence[str], most: int = 5) -> str:
    """The first few, for a message."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def size_text(size: int) -> str:
    unit, name = next(
        u for u in ((10**9, "GB"), (10**6, "MB"), (10**3, "kB"), (0, "B")) if size >= u[0]
    )
    return f"{size / max(unit, 1):.3g} {name}"


def source_lines(data: bytes) -> list[str]:
    """The lines as linters number them, without their endings."""
    return _LINE_BREAK.split(readable(data))
