"""The paths in a diff's headers."""

import codecs
import os
import re

from shadowd.edits.formats.context import Context

NO_FILE = "/dev/null"

_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"')
_TIMESTAMP = re.compile(r" +(?:\d{4}-\d\d-\d\d[ T]\d\d:|[A-Z][a-z]{2} [A-Z][a-z]{2} +\d+ \d\d:).*")
_REMARK = re.compile(r" \((?:revision \w+|working copy|original|modified|old|new|before|after)\)$")
_COPY_SUFFIX = re.compile(r"~|\.(orig|original|old|new|bak|tmp|modified|patched)")
_PREFIX = re.compile(r"[abciwo]/")


def header_path(text: str) -> str:
    """The path after `---`, `+++` or `rename from`, without quotes or a timestamp."""
    text = text.strip()[:5000]
    if quoted := _QUOTED.match(text):
        try:
            return os.fsdecode(codecs.escape_decode(_only_c_escapes(quoted[1]))[0])
        except ValueError:
            return quoted[1]
    path = _REMARK.sub("", _TIMESTAMP.sub("", text.partition("\t")[0])).strip().strip("`")
    first, _, second = path.partition(" ")
    doubled = second and _PREFIX.sub("", first, count=1) == _PREFIX.sub("", second, count=1)
    path = first if doubled else path
    return NO_FILE if path in ("dev/null", "a/dev/null", "b/dev/null", "a//dev/null") else path


def _only_c_escapes(text: str) -> bytes:
    doubled = re.sub(r'\\([0-3][0-7]{2}|[abtnvfr"\\])|\\', lambda m: m[0] if m[1] else "\\\\", text)
    return os.fsencode(doubled)


def git_line_paths(text: str) -> tuple[str, str]:
    """The two paths after `diff --git`. Either may hold spaces."""
    text = text.strip()
    if quoted := _QUOTED.match(text):
        old, new = quoted[0], text[quoted.end() :]
    elif text.endswith('"') and ' "' in text:
        old, new = text[: text.index(' "')], text[text.index(' "') :]
    elif text[2 : len(text) // 2] == text[len(text) // 2 + 3 :]:
        old, new = text[: len(text) // 2], text[len(text) // 2 + 1 :]
    elif " b/" in text:
        old, new = text[: text.index(" b/")], text[text.index(" b/") + 1 :]
    else:
        old, _, new = text.partition(" ")
    return header_path(old), header_path(new or old)


def strip_prefixes(old: str, new: str, context: Context) -> tuple[str, str]:
    """Drops `a/` and `b/`, unless they are the names of real folders."""
    while True:
        named = [path for path in (old, new) if path != NO_FILE]
        paired = len(named) == 2 and old[:2] != new[:2] and all(map(_PREFIX.match, named))
        if paired and (old[2:] == new[2:] or (old[0], new[0]) == ("a", "b")):
            old, new = old[2:], new[2:]
        elif len(named) == 1 and new.startswith("b/"):
            return old, new[2:]
        elif old != NO_FILE and not context.exists(old) and old.startswith(("a/", "b/")):
            if not context.exists(old[2:]) and old == new and not _PREFIX.match(old[2:]):
                return old, new
            old, new = old[2:], new[2:] if new.startswith(("a/", "b/")) else new
        elif old != NO_FILE and new == f"b/{old}":
            new = old
        else:
            return old, new
        if context.exists(old) or not old.startswith(("a/", "b/")) or not context.exists(old[2:]):
            return old, new


def one_file(old: str, new: str, context: Context) -> str | None:
    """The file meant by `diff -u x.orig x` or `diff -ru old new`, whose names are no rename."""
    for plain, copy in ((old, new), (new, old)):
        if copy.startswith(plain) and _COPY_SUFFIX.fullmatch(copy[len(plain) :]):
            return plain
    rest = old.partition("/")[2]
    same_below = rest and rest == new.partition("/")[2] and not context.exists(old)
    return rest if same_below and context.exists(rest) else None
