"""Tells a model what was wrong with its answer, without a word from a file that may not leave."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from shadowd.context.files import Files
from shadowd.context.packing import Wanted
from shadowd.context.withholding import withheld
from shadowd.diff.patch import FilePatch
from shadowd.edits.prompt import fenced
from shadowd.entries import Change
from shadowd.errors import Code, ShadowError
from shadowd.lint.report import Report, Severity, Suppression
from shadowd.paths import RelPath
from shadowd.text import readable

_MOST, _MESSAGE, _REPLY = 15, 1500, 4000
_WAYS = r"(?:--path|--format|--encoding|`write`)"
_FOR_A_CALLER = re.compile(rf"(?m), or [\w ]*{_WAYS}[\w ]*|(?:^|(?<=\.) )[\w ,]*{_WAYS}[\w ]*\.")
_NEED = re.compile(r"(?:[-*>] )?Need:(.+?)(?::(\d{1,7})(?:-\d+)?)?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Feedback:
    text: str
    wanted: Wanted
    """The files and lines that it speaks of."""
    is_request: bool = False
    """Whether the answer only asked for files."""


def of_refusal(error: ShadowError, reply: str, files: Files) -> Feedback:
    """It may quote the file that the edit did not fit."""
    if error.code is Code.NO_EDIT and (request := _of_request(reply, files)):
        return request
    if (path := RelPath(error.details.get("path", ""))) and files.withholds(path):
        return Feedback(f"Nothing of your last answer was applied. Leave {path} alone.", {})
    quoted = f"\n\nIt was:\n\n{fenced(reply)}" if 0 < len(reply) < _REPLY else ""
    hint = _FOR_A_CALLER.sub("", error.hint).strip()
    text = f"Nothing of your last answer was applied. {error.message}\n{hint}{quoted}"
    return Feedback(text, {path: ()} if files.is_text(path) else {})


def _of_request(reply: str, files: Files) -> Feedback | None:
    wanted: dict[RelPath, list[int]] = {}
    refused = []
    lines = (line[:500].replace("`", "").replace("**", "").strip() for line in reply.splitlines())
    for found in itertools.islice(filter(None, map(_NEED.fullmatch, lines)), _MOST):
        if files.is_text(path := RelPath(found[1].strip().removeprefix("./"))):
            first = int(found[2] or 0)
            wanted.setdefault(path, []).extend(range(first, first + 80) if first else ())
        else:
            refused.append(f"`{path}`")
    text = f"You cannot be shown {', '.join(refused)}." if refused else ""
    return Feedback(text, wanted, is_request=True) if wanted or refused else None


def of_suppressions(found: Sequence[Suppression]) -> str:
    lines = (f"- {_place(s.path, s.line)}: {s.text}" for s in found[:_MOST])
    return "Silencing a linter, or removing or skipping a test, is no fix:\n\n" + "\n".join(lines)


def of_report(report: Report, files: Files, variables: Mapping[str, str]) -> Feedback:
    """`variables` are those that the tests had."""
    entries, wanted = list(_problems(report)), defaultdict[RelPath, list[int]](list)
    texts = []
    for path, line, text in entries[:_MOST]:
        if files.is_text(path):
            wanted[path].append(line)
        is_barred = path and files.withholds(path)
        texts.append("Something in a file that you cannot be shown." if is_barred else text)
    texts += [f"And {len(entries) - _MOST} more."] if entries[_MOST:] else []
    texts = withheld("\0".join(texts), files, variables).split("\0")
    lines = (f"- {text[:_MESSAGE]}".replace("\n", "\n  ") for text in texts if text)
    return Feedback("\n".join(lines), wanted)


def of_uncommitted(patches: Iterable[FilePatch], old: Files, new: Files) -> str:
    def may_leave(change: Change) -> bool:
        return (not change.old or change.old_path in old) and (not change.new or change.path in new)

    shown = (readable(p.text) for p in patches if not p.binary and may_leave(p.change))
    text = "".join(patch for patch in shown if len(patch) < _REPLY)[: 4 * _REPLY]
    return text and f"The uncommitted work, which the files above hold:\n\n{fenced(text, 'diff')}"


def _problems(report: Report) -> Iterator[tuple[RelPath, int, str]]:
    serious = (f for f in report.introduced if f.severity is not Severity.INFORMATION)
    tests = report.tests.introduced if report.tests else ()
    for test in tests[: _MOST // 2]:
        text = f"The test {test.id} fails, at {_place(test.path, test.line)}:\n{test.message}"
        yield RelPath(test.path), test.line, text
    for f in sorted(serious, key=lambda finding: finding.severity is not Severity.ERROR):
        source = f"\n{f.line} | {f.line_text}" if f.line_text else ""
        yield f.path, f.line, f"{_place(f.path, f.line)}: {f.source} {f.code}: {f.message}{source}"
    for test in tests[_MOST // 2 :]:
        yield RelPath(test.path), test.line, f"The test {test.id} fails."


def _place(path: str, line: int) -> str:
    return f"{path}:{line}" if line else path
