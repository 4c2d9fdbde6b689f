"""Findings from whatever a command has printed."""

import re
from collections.abc import Iterator

from shadowd.lint.outputs import Locate, gcc_findings, github_findings
from shadowd.lint.report import Finding, Severity

_MAX_LINES, _MAX_WIDTH = 20, 300
_GCC_LIKE = re.compile(r"(?m)^(\S+:\d+(?::\d+)?):? *$")
_STYLISH = re.compile(r" +(\d+):(\d+) +(error|warning|✖|⚠) +(.*?)(?:  +(\S+))? *")
# A place by itself: in a code frame, after an arrow or a label, or as a whole line.
_PLACE = re.compile(
    r"(?:.*(?:╭─\[|,-\[|-->|\bfile:|\bCMake Error at) *|\W{0,3})(?P<path>[^\s\[\]]+?):(?P<line>\d+)"
    r"(?::(?P<column>\d+))?(?: *\]| \(\w+\):)? *"
)
_IS_ERROR = re.compile(r"(?i)error|^\s*[x×✖] |\[[A-Z_]+\]")  # noqa: RUF001
_HOOK = re.compile(
    r"(?m)^.*\.Failed\n- hook id: (.*)\n((?:.*\n)*?)(?=.*\.{3}.*(?:Passed|Failed|Skipped)$|\Z)"
)
_STACK = re.compile(r"\s+at .*|\s*")


def findings_in(text: str, source: str, locate: Locate) -> list[Finding]:
    """Warnings count only where there is no error, since then they are what failed it."""
    located = _GCC_LIKE.sub("", text)
    found = [*gcc_findings(located, source, locate), *github_findings(text, source, locate)]
    found += _stylish(text.split("\n"), source, locate)
    errors = [each for each in found if each.severity is Severity.ERROR]
    errors = errors or list(_frames(text.split("\n"), source, locate)) or found
    return [each._replace(severity=Severity.ERROR) for each in dict.fromkeys(errors)]


def parts_of(text: str) -> list[tuple[str, str]]:
    """What each failed hook has printed, by its id. Any other output is one part with no name."""
    return _HOOK.findall(f"{text.rstrip()}\n") or [("", text)]


def tail(text: str) -> str:
    lines = [line[:_MAX_WIDTH].rstrip() for line in text.split("\n") if not _STACK.fullmatch(line)]
    return "\n".join(lines[-_MAX_LINES:])


def _stylish(lines: list[str], source: str, locate: Locate) -> Iterator[Finding]:
    """As eslint and stylelint print: a file's name, and under it what is wrong there."""
    name = ""
    for line in lines:
        if not (found := _STYLISH.fullmatch(line)):
            name = line.strip()
        elif path := locate(name):
            start = int(found[1]), int(found[2])
            severity = Severity.ERROR if found[3] in ("error", "✖") else Severity.WARNING
            yield Finding(path, *start, *start, severity, source, found[5] or "", found[4])


def _frames(lines: list[str], source: str, locate: Locate) -> Iterator[Finding]:
    """The message stands just above the place or just below it."""
    for at, line in enumerate(lines):
        found = _PLACE.fullmatch(line) if len(line) < _MAX_WIDTH else None
        if found and (path := locate(found["path"])):
            above, below = lines[max(at - 2, 0) : at][::-1], lines[at + 1 : at + 4]
            said = (
                [" ".join(below)]
                if "CMake Error" in line
                else filter(_IS_ERROR.search, above + below[:2])
            )
            for message in list(said)[:1]:
                start = max(int(found["line"]), 1), max(int(found["column"] or 1), 1)
                message = " ".join(message.split())[:_MAX_WIDTH]
                yield Finding(path, *start, *start, Severity.ERROR, source, "", message)
