"""A block of a reply, and the path that its own first lines may give."""

from dataclasses import dataclass, replace

from shadowd.edits.formats.context import Context
from shadowd.edits.formats.names import path_in_comment, path_in_text
from shadowd.edits.formats.tags import without_cdata
from shadowd.edits.match.keys import loose
from shadowd.paths import basename, suffix

_SHELLS = frozenset(
    {"bash", "sh", "shell", "zsh", "fish", "console", "terminal", "shell-session", "shellsession"}
    | {"powershell", "pwsh", "ps1", "ps", "cmd", "bat", "batch", "shellscript"}
)
_SHELL_SUFFIXES = frozenset(
    {"", ".sh", ".bash", ".zsh", ".ksh", ".fish", ".ps1", ".psm1", ".bat", ".cmd", ".bats", ".env"}
)
DIFF_LANGUAGES = ("diff", "patch", "udiff", "unified-diff", "git", "gitdiff")
_FAMILIES = {"python": "py", "python3": "py", "javascript": "js", "jsx": "js", "mjs": "js"}
_FAMILIES |= {"typescript": "ts", "tsx": "ts", "yml": "yaml", "markdown": "md", "ruby": "rb"}
_FAMILIES |= {"rust": "rs", "golang": "go", "c++": "cpp", "cc": "cpp", "csharp": "cs", "h": "c"}
_FAMILIES |= {"kotlin": "kt", "bash": "sh", "shell": "sh", "jsonc": "json", "text": "txt"}
_MARKDOWN = frozenset({"md", "markdown", "mdx"})


@dataclass(frozen=True, slots=True)
class Block:
    lines: list[str]
    number: int
    """Of its first line in the reply, from 1."""
    language: str = ""
    path: str = ""
    """From its fence line or its tag."""
    format: str = ""
    """Set for an edit that stands in no fence or tag, which was recognised by its format."""
    after_prose: bool = False
    said: str = ""
    """The last lines of prose above it."""


@dataclass(frozen=True, slots=True)
class NameInside:
    path: str
    start: int
    end: int
    """The block's lines `start:end` only give the path."""


def is_markdown(language: str, path: str) -> bool:
    return language in _MARKDOWN or suffix(path)[1:] in _MARKDOWN


def family(language: str) -> str:
    """One name for a language, whether a fence line or an extension gives it."""
    return _FAMILIES.get(language, language)


def is_shell(block: Block) -> bool:
    return block.language in _SHELLS


def suits(block: Block, path: str) -> bool:
    """Commands under a heading for some other kind of file are prose; so is code under a page."""
    name = basename(path.replace("\\", "/")).lower()
    if is_shell(block):
        script = suffix(name) in _SHELL_SUFFIXES and not name.endswith(
            ("file", "license", "readme")
        )
        return (
            script
            or name.startswith(".env")
            or (block.lines[:1] != [] and block.lines[0][:2] == "#!")
        )
    plain = block.language in {"", "text", "txt", "plaintext", *_MARKDOWN}
    return plain or not is_markdown("", path)


def name_inside(block: Block, context: Context) -> NameInside | None:
    lines = block.lines
    first = next((at for at, line in enumerate(lines) if line.strip()), None)
    if first is None:
        return None
    top = lines[first].strip()
    if block.language in DIFF_LANGUAGES and lines[first][0] in " +-":
        return None
    if top.startswith(("#!", "<?php", "<?xml", "<!DOCTYPE", "<!doctype")):
        if path := path_in_comment(top.removeprefix("<?php"), context):
            return NameInside(path, first, first)
        below = next((at for at in range(first + 1, len(lines)) if lines[at].strip()), None)
        return _in_comment(lines, below, context) if below is not None else None
    if found := _in_comment(lines, first, context):
        return found
    alone = not any(line.strip() for line in lines[first + 1 :])
    # A bare name could as well be a command, or an entry of an ignore file.
    listing = context.hint and (
        context.hint.endswith("ignore") or context.has_line(context.hint, top)
    )
    if listing or (alone and is_shell(block)) or (top[:2] == "./" and (alone or is_shell(block))):
        return None
    others = [line.strip() for line in lines[first + 1 : first + 4] if line.strip()]
    if others and all(path_in_text(line, context, sure=True) for line in others):
        return None  # a listing of files
    path = path_in_text(top.removesuffix(":"), context, sure=True)
    return NameInside(path, first, first + 1) if path else None


def _in_comment(lines: list[str], at: int, context: Context) -> NameInside | None:
    if path := path_in_comment(lines[at], context):
        return NameInside(path, at, at + 1)
    three = [line.strip() for line in lines[at : at + 3]]
    closer = {"/**": "*/", "/*": "*/", '"""': '"""', "<!--": "-->"}.get(three[0])
    if three[2:] != [closer]:
        return None
    path = path_in_text(three[1].removeprefix("*").strip(), context, sure=context.hint is not None)
    return NameInside(path, at, at + 3) if path else None


def without_name(block: Block, name: NameInside, context: Context) -> Block:
    """Drops the lines that give the path, unless the file already has them there."""
    lines, document = block.lines, context.document(name.path)
    head = [key for line in lines[: name.end] if (key := loose(line))]
    if document and document.index.keys[: len(head)] == head:
        return block
    above, end = lines[: name.start], name.end
    at_top = not "".join(above).strip()
    while end < len(lines) and not lines[end].strip() and (at_top or not above[-1].strip()):
        end += 1
    below = without_cdata(lines[end:])
    return replace(block, lines=below if at_top else above + below)
