"""A shadow's file as lines of text."""

import codecs
import contextlib
import re

from shadowd_client import AsyncShadow, Refused

_MARKS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF32_BE: "utf-32"}
_MARKS |= {codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


async def read_lines(shadow: AsyncShadow, path: str) -> list[str]:
    data = await shadow.read(path)
    if is_notebook(path):
        with contextlib.suppress(Refused):  # a malformed one is shown as it is
            data = await shadow.read(path, view="xml")
    codec = next((name for mark, name in _MARKS.items() if data.startswith(mark)), "utf-8-sig")
    try:
        text = data.decode(codec)
    except UnicodeDecodeError:
        text = data.decode("cp1252", "replace")
    if "\0" in text:
        message = f"{path} is a binary file of {len(data):,} bytes."
        raise Refused("not_text", message, "`run` a program that can read it.")
    return [each.rstrip("\r\n") for each in _LINE.findall(text)]


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")
