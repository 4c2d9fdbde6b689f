"""XML tags that name a file or hold its text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_WITH_PATH = re.compile(
    r"""\s*<([A-Za-z_][\w:.-]*)(?:\s(?:"[^"]*"|[^<>"])*?)?\s(?:file_?)?path\s*=\s*
    (?:"([^"]*)"|'([^']*)'|([^\s<>"']+?))(?:\s(?:"[^"]*"|[^<>"])*?)?(/?)>""",
    re.VERBOSE | re.IGNORECASE,
)
_WRAPPERS = r"\s*(?:<[\w:.-]+>\s*){0,3}?"
_PATH_ELEMENT = re.compile(_WRAPPERS + r"<((?:file_?)?path)>([^<>]*)</\1>\s*", re.IGNORECASE)
_BODY = re.compile(r"\s*<(content|diff)>", re.IGNORECASE)
_ONLY_TAGS = re.compile(r"\s*(?:(?:</?[\w:.-]+>|<\?xml[^>]*>|\]\]>)\s*)*")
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


def read_element(lines: Sequence[str], start: int, tag: Tag) -> tuple[list[str], int] | None:
    """The lines inside a tag, and the index of the line that closes it. None if none does."""
    closing, depth = f"</{tag.name}>", 0
    opening = re.compile(rf"<{re.escape(tag.name)}(?:\s[^<>]*[^<>/])?>")
    content: list[str] = []
    in_cdata = False
    for at in range(start, len(lines)):
        line = tag.rest if at == start else lines[at]
        if _CDATA_OPEN in line or _CDATA_CLOSE in line:
            in_cdata = line.rfind(_CDATA_OPEN) > line.rfind(_CDATA_CLOSE)
        if tag.name in line and not in_cdata:
            depth += len(opening.findall(line)) - line.count(closing)
            code, _, after = line.rpartition(closing)
            if depth < 0 and closing in line and only_tags(after):
                return [*content, code] if code.strip() else content, at
            depth = max(depth, 0)
        if at > start or line.strip():
            content.append(line)
    return None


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
