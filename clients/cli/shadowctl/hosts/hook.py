"""Answers one call of a host's hook. Whatever goes wrong, the answer is JSON and says so."""

import json
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from shadowctl import wording
from shadowctl.hosts import NAMES, catalog
from shadowctl.terminal import Line, plain_text
from shadowd_client.errors import ShadowdError
from shadowd_client.places import find_workspace

if TYPE_CHECKING:
    from shadowd_client import HookAnswer, Report

Reply = dict[str, object]

SECONDS = {"start": 60, "prompt": 60, "tool": 60, "stop": 600}
"""What `install` has the host wait."""

_MARGIN = 10
_MAX_TEXT = 6000  # Claude Code and Codex cut at 10,000
_MAX_FINDINGS, _MAX_TESTS, _MAX_LINE = 10, 5, 300
# People set hooks on these by hand, too.
_OTHER_EVENTS = dict.fromkeys(("PreToolUse", "BeforeTool", "tool.execute.before"), "start")
_OTHER_EVENTS |= dict.fromkeys(("PostToolUse", "PostToolUseFailure"), "tool")


class Call(NamedTuple):
    name: str = ""
    """Of the event, as the host has it."""
    event: Any = ""
    """Empty if there is nothing to do."""
    session: str = ""
    folder: str = ""
    prompt: str = ""
    sent_back: bool = False


def answer(host_name: str, timeout: float | None) -> Reply:
    """Reads the payload from standard input."""
    calls: list[Call] = [Call()]
    replies: list[Reply] = []

    def work() -> None:
        try:
            calls.append(call := _read(host_name))
            replies.append(_reply(call, _ask(host_name, call)) if call.event else {})
        except ShadowdError as error:
            # A folder that is no project would be mentioned after every tool.
            is_known = error.code == "bad_workspace" and calls[-1].event == "tool"
            replies.append({} if is_known else _failed(calls[-1], f"{error.message} {error.hint}"))
        except Exception as error:
            replies.append(_failed(calls[-1], f"{error}."))

    (worker := threading.Thread(target=work, daemon=True)).start()
    worker.join(timeout or SECONDS["tool"] - _MARGIN)
    if not timeout and calls[-1].event == "stop":
        worker.join(SECONDS["stop"] - SECONDS["tool"])
    return replies[0] if replies else _failed(calls[-1], "It ran out of time.")


def _read(host_name: str) -> Call:
    if host_name not in NAMES:
        raise ValueError(f"The host {host_name!r} is none of {', '.join(NAMES)}")
    host = catalog.load(host_name)
    try:
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stream:
            payload = json.loads(stream.read().decode("utf-8-sig", "replace"))
    except ValueError as error:
        raise ValueError(f"The hook's input is not JSON: {error}") from None

    def text(*keys: str) -> str:
        found = payload
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found if isinstance(found, str) else ""

    # A plugin of opencode's may pass on its own arguments, which name no event.
    name = text("hook_event_name") or text("input", "type")
    if not name and text("input", "tool"):
        name = f"tool.execute.{'after' if 'args' in payload['input'] else 'before'}"
    if not (event := host.events.get(name) or _OTHER_EVENTS.get(name)):
        return Call()
    batch = payload.get("tool_calls")
    tools = batch if isinstance(batch, list) and batch else [payload]
    if event == "tool" and all(
        isinstance(tool, dict) and tool.get("tool_name") in host.reading_tools for tool in tools
    ):
        return Call()
    session = text("session_id") or text("input", "sessionID")
    session = session or text("input", "properties", "sessionID")
    folder = os.environ.get(host.root_variable) or text("cwd") or "."
    sent_back = payload.get("stop_hook_active") is True
    return Call(name, event, session, folder, text("prompt"), sent_back)


def _ask(host_name: str, call: Call) -> "HookAnswer":
    from shadowd_client import connect

    about = find_workspace(call.folder), host_name, call.session, call.event
    return connect().hook(*about, prompt=call.prompt, sent_back=call.sent_back)


def _context(call: Call, text: str) -> Reply:
    return {"hookSpecificOutput": {"hookEventName": call.name, "additionalContext": text}}


def _failed(call: Call, why: str) -> Reply:
    """At a stop, words for the model would make it go on."""
    text = _text([f"shadowd could not check the changes. {' '.join(why.split())}"])
    return {"systemMessage": text} | (_context(call, text) if call.event == "tool" else {})


def _reply(call: Call, found: "HookAnswer") -> Reply:
    report = found.report
    if call.event == "tool":
        return _context(call, _text(_news(report))) if report else {}
    if report and found.send_back:
        advice = "Fix this before you stop, or say why it should stay."
        return {"decision": "block", "reason": f"{_text(_verdict(report))}\n{advice}"}
    lines: list[Line] = list(_verdict(report)) if report and not report.clean else []
    if lines and found.checkpoint_id:
        lines.append(f"This turn is the checkpoint {found.checkpoint_id}, for diff and undo.")
    return {"systemMessage": _text(lines)} if lines else {}


def _news(report: "Report") -> Iterator[Line]:
    if errors := report.introduced:
        yield f"shadowd: your changes have caused {wording.count(len(errors), 'new error')}."
    else:
        yield "shadowd could not check all of your changes."
    yield from _findings(report)
    yield from wording.remark_lines(report)


def _verdict(report: "Report") -> Iterator[Line]:
    yield ["shadowd check: ", *wording.verdict_line(report)]
    yield from _findings(report)
    if report.tests:
        yield from wording.test_report_lines(report.tests, _MAX_TESTS)
    yield from wording.remark_lines(report)


def _findings(report: "Report") -> Iterator[Line]:
    serious = [found for found in report.introduced if found.severity != "information"]
    return wording.finding_lines(serious, _MAX_FINDINGS, rest=", in:")


def _text(lines: Iterable[Line]) -> str:
    """Within the hosts' limit, which one of them counts in bytes."""
    whole = "\n".join(filter(None, (plain_text(line)[:_MAX_LINE] for line in lines)))
    cut = whole.encode()[:_MAX_TEXT].decode(errors="ignore")
    return whole if cut == whole else f"{cut.rpartition(chr(10))[0]}\n... and more."
