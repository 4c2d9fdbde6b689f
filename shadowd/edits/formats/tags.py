"""XML tags that name a file or hold its text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_WITH_PATH = re.compile(
    r"""\s*(?:</?[\w:.-]+>\s*){0,4}?<([A-Za-z_][\w:.-]*)(?:\s(?:"[^"]*"|[^<>"])*?)?\s(?:file_?)?path\s*=\s*
    (?:"([^"]*)"|'([^']*)'|([^\s<>"']+?))(?:\s(?:"[^"]*"|[^<>"])*?)?(/?)>""",
    re.VERBOSE | re.IGNORECASE,
)
_WRAPPERS = r"\s*(?:</?[\w:.-]+>\s*){0,4}?"
_PATH_ELEMENT = re.compile(_WRAPPERS + r"<((?:file_?)?path)>([^<>]*)</\1>\s*", re.IGNORECASE)
_BODY = re.compile(r"\s*<(content|diff)>", re.IGNORECASE)
_ONLY_TAGS = re.compile(r"\s*(?:(?:</?[\w:.-]+>|<\?xml[^>]*>|\]\]>)\s*)*")
_PLAIN_TAG = re.compile(r"<(/?)([\w:.-]+)>")
_UNFINISHED = re.compile(r"\s*</?[A-Za-z_][^<>]*")
_DESCRIPTION = re.compile(r"\s*<(description|summary|explanation|reason|language|action|type)>")
_CDATA_OPEN, _CDATA_CLOSE = "<![CDATA[", "]]>"


@dataclass(frozen=True, slots=True)
class Tag:
    name: str
    """Empty for a `<path>` element that has no `<content>` or `<diff>` on its line."""
    path: str
    rest: str
    """What follows it on its line."""
    empty: bool = False


def parse_tag(line: str) -> Tag | None:
    if not line.lstrip().startswith("<"):
        return None
    if found := _WITH_PATH.match(line[:2000]):
        path = "".join(filter(None, found.groups()[1:4])).strip()
        return Tag(found[1], path, line[found.end() :], empty=bool(found[5]))
    element = _PATH_ELEMENT.match(line[:2000])
    rest = line[element.end() :] if element else line
    path = element[2].strip() if element else ""
    if body := _BODY.match(rest):
        return Tag(body[1], path, rest[body.end() :])
    return Tag("", path, rest) if path else None


def only_tags(line: str) -> bool:
    return len(line) < 500 and _ONLY_TAGS.fullmatch(line) is not None


def read_element(lines: Sequence[str], start: int, tag: Tag) -> tuple[list[str], int, int] | None:
    """The lines inside a tag, and the line and column just past its end. None if it is open."""
    marks = re.compile(rf"<{re.escape(tag.name)}(?:\s[^<>]*[^<>/])?>|</{re.escape(tag.name)}>")
    content: list[str] = []
    depth, in_cdata = 0, False
    for at in range(start, len(lines)):
        line = tag.rest if at == start else lines[at]
        if _CDATA_OPEN in line or _CDATA_CLOSE in line:
            in_cdata = line.rfind(_CDATA_OPEN) > line.rfind(_CDATA_CLOSE)
        for mark in marks.finditer(line) if tag.name in line and not in_cdata else ():
            if mark[0][1] != "/" or depth:
                depth += 1 if mark[0][1] != "/" else -1
                continue
            code, after = line[: mark.start()], line[mark.end() : mark.end() + 20].lstrip()
            if not code.strip() or after[:1] in ("", "<"):  # otherwise it is in a string, say
                column = len(lines[at]) - len(line) + mark.end()
                return [*content, code] if code.strip() else content, at, column
        if at > start or line.strip():
            content.append(line)
    return None


def join_open_tag(lines: list[str], at: int) -> bool:
    """Puts a tag whose attributes run over several lines on its last."""
    if _UNFINISHED.fullmatch(lines[at][:2000]):
        for end in range(at + 1, min(at + 8, len(lines))):
            if parse_tag(joined := " ".join(lines[at : end + 1])):
                lines[at : end + 1] = [*[""] * (end - at), joined]
                return True
    return False


def path_below(lines: Sequence[str], at: int, tag: Tag) -> str:
    """The `<path>` that follows a `<content>` rather than comes before it."""
    found = (
        read_element(lines[at : at + 5000], 0, tag) if lines[at - 1].strip()[:1] == "<" else None
    )
    if found is None:
        return ""
    rest = [lines[at + found[1]][found[2] :], *lines[at + found[1] + 1 : at + found[1] + 3]]
    beside = parse_tag(next((line for line in rest if line.strip()), ""))
    return beside.path if beside and not beside.name else ""


def holds_body(lines: Sequence[str], at: int, tag: Tag) -> bool:
    """Whether a tag holds `<content>` or `<diff>`, perhaps below a description."""
    for line in (tag.rest, *lines[at + 1 : at + 6]):
        if _BODY.match(line):
            return not tag.rest.strip()
        if line.strip() and not _DESCRIPTION.match(line):
            return False
    return False


class OpenTags:
    """Follows the tags round a reply's files, such as `<files>`, to notice a cut-off."""

    def __init__(self) -> None:
        self.strict = False
        """Whether the latest file stood in tags alone. A closed fence needs no closing tag."""
        self._open: list[str] = []

    def see(self, line: str) -> None:
        for closing, name in _PLAIN_TAG.findall(line) if only_tags(line) else ():
            if not closing and name.lower() not in ("br", "hr", "p", "details"):
                self._open.append(name)
            elif closing and name in self._open[-20:]:
                while self._open.pop() != name:
                    pass

    def cut_off(self, lines: Sequence[str]) -> bool:
        last = next((line for line in reversed(lines) if line.strip()), "")
        return self.strict and bool(self._open or _UNFINISHED.fullmatch(last[-2000:]))


def without_cdata(lines: list[str]) -> list[str]:
    solid = [at for at, line in enumerate(lines) if line.strip()]
    if not solid or not lines[solid[0]].lstrip().startswith(_CDATA_OPEN):
        return lines
    if not lines[solid[-1]].rstrip().endswith(_CDATA_CLOSE):
        return lines
    inner = lines[solid[0] : solid[-1] + 1]
    inner[0] = inner[0].lstrip().removeprefix(_CDATA_OPEN)
    inner[-1] = inner[-1].rstrip().removesuffix(_CDATA_CLOSE)
    return inner[0 if inner[0].strip() else 1 : None if inner[-1].strip() else -1]
