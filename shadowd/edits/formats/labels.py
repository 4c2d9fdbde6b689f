"""Lines of prose that name the file for the blocks below them."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from shadowd.edits.formats.context import Context
from shadowd.edits.formats.names import is_path, path_in_comment
from shadowd.edits.result import malformed


class Verb(Enum):
    NONE = auto()
    NEW = auto()
    UPDATED = auto()
    DELETED = auto()
    RENAMED = auto()
    CURSOR = auto()


@dataclass(frozen=True, slots=True)
class Label:
    path: str
    verb: Verb = Verb.NONE
    old_path: str = ""
    cursor: tuple[int, int] = (0, 0)
    listed: bool = False
    """An item of a list, which may be a summary rather than a heading."""
    remarked: bool = False


_VERBS = {
    Verb.NEW: r"(?:new|created?|add(?:ed)?) file",
    Verb.UPDATED: r"(?:updated?|modif(?:y|ied)|edit(?:ed)?|changed) file|patch repair",
    Verb.DELETED: r"(?:deleted?|removed?) file",
    Verb.RENAMED: r"(?:renamed?|moved?) file",
    Verb.CURSOR: r"code at cursor",
}
_VERB = re.compile(
    "(?:" + "|".join(f"(?P<{verb.name}>{words})" for verb, words in _VERBS.items()) + r")\s*:\s*",
    re.IGNORECASE,
)
_HEADING = re.compile(r" {0,3}#{1,6}\s+")
_LIST_MARK = re.compile(r"(?:[-*+•]|\d{1,3}[.)])\s+")
_HTML = re.compile(r"</?(?:details|summary|b|strong|i|em|h[1-6])>", re.IGNORECASE)
_FILE_WORD = re.compile(r"(?:file ?(?:path|name)?(?: \d+)?|path)\s*:\s*", re.IGNORECASE)
_EMOJI = re.compile(r"[\u2190-\u24ff\u25a0-\u2bff\U0001f000-\U0001faff\ufe0f]+\s*")
_QUOTED = re.compile(r"`([^`]+)`|\"([^\"]+)\"|'([^']+)'|\[([^\]]+)\]\([^)\s]*\)")
_REMARK = re.compile(r":?\s*$|:?\s*\(|:\s|\s+[-\u2013\u2014]+\s")
_ARROW = re.compile(r"\s*(?:\((?:old|from)\))?\s*(?:,|-+>|=>|\u2192|to\s)?\s*", re.IGNORECASE)
_CURSOR = re.compile(r"\s*\(?(\d{1,9})\s*:\s*(\d{1,9})\)?")


def is_heading(line: str) -> bool:
    return _HEADING.match(line) is not None


def parse_label(line: str, context: Context) -> Label | None:
    if len(line) > 1200:
        return None
    heading = _HEADING.match(line)
    text = _HTML.sub("**", re.sub("</?code>", "`", line[heading.end() if heading else 0 :])).strip()
    marked = bool(heading) or text.startswith("**")
    text = text.replace("**", "").strip()
    item = _LIST_MARK.match(text)
    text = text[item.end() if item else 0 :]
    text = text[emoji.end() :] if (emoji := _EMOJI.match(text)) else text
    listed = bool(item) and not heading
    if found := _VERB.match(text):
        return _with_verb(Verb[str(found.lastgroup)], text[found.end() :], listed, context)
    word = _FILE_WORD.match(text)
    text = text[word.end() if word else 0 :]
    if len(text) > 2 and text[0] == text[-1] == "*":
        text = text[1:-1]
    path, rest = _take_path(text, context, spaces=bool(word))
    if path and (remark := _REMARK.match(rest)):
        remarked = not marked and bool(rest[remark.end() :]) and not rest.endswith((")", "):"))
        return Label(path, listed=listed, remarked=remarked)
    return Label(path) if (path := path_in_comment(line, context)) else None


def _take_path(
    text: str, context: Context, *, spaces: bool, any_name: bool = False
) -> tuple[str, str]:
    """The path at the start of a text, and the rest."""
    if quoted := _QUOTED.match(text):
        path = "".join(filter(None, quoted.groups())).strip("` ")
        # A command, like `python main.py`, also ends in a file's name.
        spaces = spaces or "/" in path.partition(" ")[0]
        fits = any_name or is_path(path, context, spaces=spaces)
        return (path, text[quoted.end() :]) if fits else ("", "")
    whole = re.split(r"\s+\(|:\s|:$|\s+(?:[-\u2013\u2014]+>?|=>|\u2192|to)\s", text)[0].strip()
    for path in (whole, whole.partition(" ")[0]):
        if is_path(plain := path.replace("\\_", "_"), context, spaces=spaces):
            return plain, text[len(path) :]
    return "", ""


def _with_verb(verb: Verb, text: str, listed: bool, context: Context) -> Label | None:
    path, rest = _take_path(text, context, spaces=True, any_name=True)
    if not path:
        return None
    if verb is Verb.RENAMED:
        arrow = _ARROW.match(rest)
        target, _ = _take_path(
            rest[arrow.end() if arrow else 0 :], context, spaces=True, any_name=True
        )
        if not target:
            hint = "Write: Renamed file: `old/path` (old) `new/path` (new)"
            raise malformed(f"The rename of {path} gives no new path.", hint)
        return Label(target, verb, path, listed=listed)
    if verb is Verb.CURSOR:
        if not (cursor := _CURSOR.match(rest)):
            hint = "Write: Code at cursor: `path` (ROW:COLUMN)"
            raise malformed(f"The code for {path} gives no cursor position.", hint)
        return Label(path, verb, cursor=(int(cursor[1]), int(cursor[2])))
    return Label(path, verb, listed=listed)
