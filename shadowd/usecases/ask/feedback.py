"""Tells a model what was wrong with its answer, without a word from a file that may not leave."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from shadowd.context.files import Files, is_secret
from shadowd.context.packing import Wanted
from shadowd.diff.patch import FilePatch
from shadowd.edits.prompt import fenced
from shadowd.entries import Change
from shadowd.errors import ShadowError
from shadowd.lint.report import Report, Severity, Suppression
from shadowd.paths import RelPath
from shadowd.text import readable
from shadowd.workspace.workspace import Workspace

_MOST, _MESSAGE, _REPLY = 15, 1500, 4000
_MOST_IGNORED, _LARGEST_IGNORED, _SHORTEST_SECRET = 200, 64_000, 8
_SECRET_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Feedback:
    text: str
    wanted: Wanted
    """The files and lines that it speaks of."""


def secrets(workspace: Workspace, environment: Iterable[tuple[str, str]]) -> list[str]:
    """It blocks. What a test may have read and printed: small ignored files, and variables."""
    found = {value for name, value in environment if _SECRET_VARIABLE.search(name)}
    for path in sorted(workspace.ignored(), key=is_secret, reverse=True)[:_MOST_IGNORED]:
        with contextlib.suppress(OSError):
            file = workspace.root / path
            if file.is_file() and file.stat().st_size <= _LARGEST_IGNORED:
                for line in readable(file.read_bytes()).splitlines():
                    found |= {
                        line.strip(),
                        re.split(r"[=:]", line, maxsplit=1)[-1].strip("\t \"',"),
                    }
    return sorted((s for s in found if len(s) >= _SHORTEST_SECRET), key=len, reverse=True)


def of_refusal(error: ShadowError, reply: str, files: Files) -> Feedback:
    """It may quote the file that the edit did not fit."""
    if (path := RelPath(error.details.get("path", ""))) and files.withholds(path):
        return Feedback(f"Your last answer was not applied. Leave {path} alone.", {})
    quoted = f"\n\nIt was:\n\n{fenced(reply)}" if 0 < len(reply) < _REPLY else ""
    text = f"Your last answer was not applied. {error.message}\n{error.hint}{quoted}"
    return Feedback(text, {path: ()} if path in files else {})


def of_suppressions(found: Sequence[Suppression]) -> str:
    lines = (f"- {_place(s.path, s.line)}: {s.text}" for s in found[:_MOST])
    return "Silencing a linter, or removing or skipping a test, is no fix:\n\n" + "\n".join(lines)


def of_report(report: Report, files: Files, hidden: Sequence[str]) -> Feedback:
    """`hidden` is from `secrets`."""
    entries, wanted = list(_problems(report)), defaultdict[RelPath, list[int]](list)
    lines = []
    for path, line, text in entries[:_MOST]:
        if path in files:
            wanted[path].append(line)
        elif path and files.withholds(path):
            lines.append("- Something in a file that you cannot be shown.")
            continue
        for secret in hidden:
            text = text.replace(secret, "[withheld]")
        lines.append(f"- {text[:_MESSAGE]}".replace("\n", "\n  "))
    lines += [f"- And {len(entries) - _MOST} more."] if entries[_MOST:] else []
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
