"""What is left of a line once a pass of the ladder has ignored what it may."""

import re
import unicodedata

_LOOK_ALIKES = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
    | dict.fromkeys("\u2018\u2019\u201a\u201b", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f", '"')
    | dict.fromkeys("\u00a0\u202f\u205f\u3000" + "".join(map(chr, range(0x2002, 0x200B))), " ")
    | {"\ufeff": ""}
)
_RAW_BYTE = re.compile("[\udc80-\udcff]")


def plain(line: str) -> str:
    """Without trailing whitespace, and with look-alikes made equal."""
    if not line.isascii():
        if _RAW_BYTE.search(line):  # a guess, which serves only to compare
            data = line.encode(errors="surrogateescape")
            try:
                line = data.decode()
            except UnicodeDecodeError:
                line = data.decode("cp1252", "surrogateescape")
        line = unicodedata.normalize("NFC", line).translate(_LOOK_ALIKES)
    return line.rstrip()


def loose(line: str) -> str:
    """As `plain`, and without leading whitespace. Empty for a blank line."""
    return line.strip() if line.isascii() else plain(line).lstrip()


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
