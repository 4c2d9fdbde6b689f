"""Protobuf strings must be UTF-8, and file names need not be. See "Paths" in the proto."""

import re

_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPE = re.compile("\0([89a-f][0-9a-f])")


def to_wire(text: str) -> str:
    """Takes text in which `os.fsdecode` has kept undecodable bytes as surrogates."""
    return text if text.isascii() else _SURROGATE.sub(_escape, text)


def _escape(found: re.Match[str]) -> str:
    byte = ord(found[0]) - 0xDC00
    return f"\0{byte:02x}" if 0x80 <= byte <= 0xFF else "\ufffd"


def from_wire(text: str) -> str:
    return (
        _ESCAPE.sub(lambda found: chr(0xDC00 + int(found[1], 16)), text) if "\0" in text else text
    )
