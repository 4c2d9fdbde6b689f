"""Lines that stand for code which a model left out."""

import re
from collections.abc import Iterable

from shadowd.edits.document import Document
from shadowd.edits.match.keys import loose
from shadowd.edits.result import refusal
from shadowd.errors import Code, ShadowError
from shadowd.paths import basename, suffix

PROSE_SUFFIXES = frozenset({".md", ".markdown", ".mdx", ".txt", ".rst", ".adoc", ".tex", ".org"})
_DOTS_ARE_CONTENT = PROSE_SUFFIXES | {".yaml", ".yml", ".py", ".pyi", ".pyw", ".ipynb"}
_PROSE_NAMES = frozenset({"readme", "license", "changelog", "notes", "todo", "authors"})

_COMMENT = re.compile(
    r"""(?:\{\s*/\*+|/\*+|//[/!]?|<!--|<%\#|<%--|\{\#|\{\{!-*|\{\{--|\{\{-?\ ?/\*|\{-|\(\*|@\*|<\#
    |\#+|--\[\[|--+|;+|%+|'(?=\s)|"(?=\s)|!(?=\s)|(?i:@?rem)\s|::)(.*)""",
    re.VERBOSE,
)
_CLOSERS = ("*/", "*/}", "-->", "--}}", "#}", "%>", "}}", "-}", "*)", "*@", "#>", "]]")
_STOCK_PHRASE = re.compile(
    r"existing code|rest of (?:the |your )?(?:file|code|class|function)"
    r"|remains? (?:the same|unchanged)|omitted for brevity",
    re.IGNORECASE,
)
# "... existing code ..." with no comment sign, or in brackets, is no code in any language.
_UNCOMMENTED = re.compile(r"[\[(]?(?:\.\.\.|…) ?[\[(]?(?:\w+ ){0,8}\w+[\])]? ?(?:\.\.\.|…)?[\])]?")
# Inside a block comment, in reStructuredText, or as a docstring. These count only with dots.
_OTHER_COMMENT = re.compile(r'''\s*(?:(?: \*|\.\.) (\.\.\..*)|""" ?(\.\.\..*)""")\s*''')
_INLINE = re.compile(r"/\*\s*(?:\.\.\.|…)[^*]{0,80}\*/")
_WEAK_HINT = re.compile(
    r"\b(?:existing|previous|rest|remaining|unchanged|same|keep|other|original|omitted|as before)\b"
    r"|\.\.\.|…",
    re.IGNORECASE,
)
_DOTS = ("...", "…")


def comment_text(line: str) -> str | None:
    """The text of a line that is only a comment, in any language's style."""
    stripped = line.strip()
    if not (found := _COMMENT.fullmatch(stripped)):
        return None
    text = found[1]
    closer = max((c for c in _CLOSERS if text.endswith(c)), key=len, default="")
    if not closer and stripped.startswith(("/*", "<!--")) and ("*/" in text or "-->" in text):
        return None  # code follows the comment
    return text.removesuffix(closer).strip()


def is_dots(line: str) -> bool:
    return line.strip() in _DOTS


def dots_are_content(path: str) -> bool:
    return suffix(path) in _DOTS_ARE_CONTENT or basename(path).lower() in _PROSE_NAMES


def looks_like_placeholder(line: str, path: str) -> bool:
    if is_dots(line):
        return not dots_are_content(path)
    other = _OTHER_COMMENT.fullmatch(line)
    if (text := other[1] or other[2] if other else comment_text(line)) is not None:
        return text.startswith(_DOTS) or _STOCK_PHRASE.search(text) is not None
    return bool(_UNCOMMENTED.fullmatch(line.strip()) and _STOCK_PHRASE.search(line))


def is_placeholder(line: str, path: str, document: Document | None) -> bool:
    """A line that the file already has is content, whatever it says."""
    return looks_like_placeholder(line, path) and not (document and document.index.has(loose(line)))


def may_hide_lines(line: str) -> bool:
    """Too weak a sign by itself; but not where the file's lines vanish just there."""
    text = comment_text(line)
    return is_dots(line) or bool(_INLINE.search(line) if text is None else _WEAK_HINT.search(text))


def refuse_placeholders(
    lines: Iterable[str], path: str, document: Document | None, hunk: int = 0
) -> None:
    for line in lines:
        if is_placeholder(line, path, document):
            raise placeholder_refusal(path, line, hunk)


def placeholder_refusal(path: str, line: str, hunk: int = 0) -> ShadowError:
    return refusal(
        Code.PLACEHOLDER,
        path,
        f"the new line {line.strip()[:100]!r} stands for code that was left out.",
        "Write that code out. If the line is meant as it is, put the file in with `write`.",
        hunk,
    )
