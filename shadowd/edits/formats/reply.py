"""Picks the parser for edit text."""

from collections.abc import Iterator

from shadowd.edits.formats.context import Context
from shadowd.edits.formats.diff import parse_diff, starts_diff
from shadowd.edits.formats.v4a import find_end, parse_v4a, starts_v4a
from shadowd.edits.operations import Operation
from shadowd.errors import Code, ShadowError

FORMATS = ("v4a", "diff")


def parse_reply(text: str, context: Context, only_format: str = "") -> Iterator[Operation]:
    if only_format not in ("", "auto", *FORMATS):
        hint = f"The formats are {', '.join(FORMATS)}. Leave it out to have it detected."
        raise ShadowError(Code.BAD_ARGUMENT, f"The format {only_format[:40]!r} is unknown.", hint)
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").removesuffix("\n").split("\n")
    at, found = 0, False
    while at < len(lines):
        if only_format != "diff" and starts_v4a(lines[at]):
            end = find_end(lines, at)
            yield from parse_v4a(lines[at:end], context, whole=end is not None)
            at, found = end or len(lines), True
        elif only_format != "v4a" and starts_diff(lines, at):
            yield from parse_diff(lines[at:], context, context.hint, fenced=False)
            return
        at += 1
    if not found:
        hint = "Send a V4A patch or a unified diff."
        raise ShadowError(Code.NO_EDIT, "The text holds no edit.", hint)
