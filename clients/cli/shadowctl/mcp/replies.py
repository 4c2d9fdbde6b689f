"""A tool's reply: brief text and the same facts as data, both capped.

Some hosts show a model only the text, and others only the data: see `for_client`.
"""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from mcp.types import CallToolResult, TextContent

from shadowctl.invocation import fields, plain
from shadowctl.terminal import Line
from shadowctl.wording import finding_lines, remark_lines, test_report_lines, verdict_line
from shadowd_client import Report, ShadowdError, TestReport

MAX_TEXT = 24_000
MAX_ITEMS = 100
_MAX_FINDINGS = 20
_MAX_MESSAGE = 600
_TEST_LISTS = ("introduced", "fixed", "already_failing", "flaky")
_SURROGATE = re.compile("[\ud800-\udfff]")
_IN_TOOL_TERMS = {
    "Files saved after `open` are not in the shadow.": "It is no pattern. `read` lists folders.",
    "Give PATH:LINE:COLUMN.": "Give `path` or `symbol`.",
    "on both sides, or reject the shadow's hunks there": "as `read` without shadow_id shows them",
    "--path": "`path`",
    "--fixed-strings": "`fixed`",
    "`shadowctl grep`": "`search`",
    " --cwd takes a folder of the shadow.": "",
}
_FOR_A_PERSON = re.compile(r"shadowctl |`write`|(?<![\w-])--[a-z]{3}")


def reply(
    data: Mapping[str, object], lines: Iterable[Line], *, error: bool = False
) -> CallToolResult:
    """Lists are cut to MAX_ITEMS, and `cut` says how many items each has lost."""
    cut = {key: len(v) - MAX_ITEMS for key, v in data.items() if isinstance(v, list)}
    cut = {key: lost for key, lost in cut.items() if lost > 0}
    kept = {key: v[:MAX_ITEMS] if isinstance(v, list) else v for key, v in data.items()}
    text = "\n".join(map(_text, lines))
    if len(text) > (limit := MAX_TEXT + 2000):
        text = f"{text[:limit]}\n[{len(text) - limit:,} more characters were cut.]"
    structured: dict[str, Any] = json.loads(
        _unicode(json.dumps({"cut": cut, **kept}, default=plain, ensure_ascii=False))
    )
    content = TextContent(type="text", text=_unicode(text))
    return CallToolResult(content=[content], structured_content=structured, is_error=error)


def for_client(result: CallToolResult, name: str) -> CallToolResult:
    """Claude Code shows its model the data in place of the text, if there is any.

    No tool may therefore declare an output schema, which would make the data a must.
    """
    if name != "claude-code":
        return result
    return CallToolResult(content=result.content, is_error=result.is_error)


def _text(line: Line) -> str:
    return "".join(part if isinstance(part, str) else part.text for part in line)


def _unicode(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text)


def listed(lines: list[str]) -> list[str]:
    more = len(lines) - MAX_ITEMS
    return [*lines[:MAX_ITEMS], f"[{more:,} more were cut.]"] if more > 0 else lines


def refusal(error: ShadowdError) -> CallToolResult:
    hint = error.hint
    for old, new in _IN_TOOL_TERMS.items():
        hint = hint.replace(old, new)
    if _FOR_A_PERSON.search(hint.rpartition("\n")[2]):
        hint += "\nOnly the user can run shadowctl or give it flags."
    described = {"code": error.code, "message": error.message, "hint": hint}
    return reply(
        {"error": described | error.details}, filter(None, (error.message, hint)), error=True
    )


def brief_tests(tests: TestReport, most: int) -> TestReport:
    return replace(tests, **{key: getattr(tests, key)[:most] for key in _TEST_LISTS})


def report_reply(report: Report, warnings: Iterable[str] = (), did: str = "") -> CallToolResult:
    """`did` says what the tool changed, where the model cannot know that."""
    introduced = sorted(report.introduced, key=lambda found: found.severity == "information")
    shown = {
        key: [replace(f, message=f.message[:_MAX_MESSAGE]) for f in found[:_MAX_FINDINGS]]
        for key, found in (("introduced", introduced), ("fixed", report.fixed))
    }
    others = {key: getattr(report, key) for key in ("unchecked", "suppressions")}
    shown |= {key: found[:_MAX_FINDINGS] for key, found in others.items()}
    cut = {key: n for key in shown if (n := len(getattr(report, key)) - len(shown[key]))}
    brief = replace(report, **shown)  # type: ignore[arg-type]
    warnings = list(warnings)[:_MAX_FINDINGS]
    lines = [verdict_line(report)]
    lines += (
        [f"shadow_id {report.shadow_id}, revision {report.revision}"] if report.shadow_id else []
    )
    lines += [did] if did else []
    lines += finding_lines(brief.introduced, None)
    if rest := introduced[_MAX_FINDINGS:]:
        paths = list(dict.fromkeys(finding.path for finding in rest))
        where = ", ".join(paths[:10]) + (f" and {len(paths) - 10} more files" if paths[10:] else "")
        lines.append(f"[{len(rest):,} more findings were cut, in {where}.]")
    if tests := report.tests:
        brief = replace(brief, tests=brief_tests(tests, _MAX_FINDINGS))
        lost = {f"tests.{key}": len(getattr(tests, key)) - _MAX_FINDINGS for key in _TEST_LISTS}
        cut |= {key: number for key, number in lost.items() if number > 0}
        lines += test_report_lines(tests, _MAX_FINDINGS)
    lines += remark_lines(brief)
    lines += (f"[{cut[key]:,} more {key} were cut.]" for key in others if key in cut)
    lines += (f"Warning: {warning}" for warning in warnings)
    lines += [advice] if (advice := _next_step(report)) else []
    summary = " ".join(filter(None, (_text(lines[0]), did)))
    more = {"warnings": warnings, "cut": cut, "next": advice}
    return reply({"summary": summary} | fields(brief) | more, lines)


def _next_step(report: Report) -> str:
    if not report.shadow_id or not report.changed_files:
        return ""
    if not report.clean:
        broken = report.tests and report.tests.introduced
        found = broken or any(each.severity != "information" for each in report.introduced)
        return "Next: mend that with try_edit and this shadow_id." if found else ""
    return "" if report.tests else "Next: `check` lints the whole project and runs the tests."
