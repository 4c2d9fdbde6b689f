"""Findings before the report: as JSON lines with --stream, and on a terminal if a call is slow."""

import argparse
from typing import TYPE_CHECKING

from shadowctl import arguments as shared
from shadowctl.exits import UsageError
from shadowctl.invocation import Invocation
from shadowctl.wording import MAX_FINDINGS, finding_lines

if TYPE_CHECKING:
    from shadowd_client import Finding


def add_stream(parser: argparse.ArgumentParser) -> None:
    text = "print one JSON object a line: findings as they are known, then the report"
    shared.switch(parser, "--stream", text)


def follow(arguments: argparse.Namespace, invocation: Invocation) -> list["Finding"]:
    """Call it before connecting. The list comes to hold those that the terminal has shown."""
    shown: list[Finding] = []
    waiting: list[Finding] = []
    clash = next((flag for flag in ("fix", "sarif") if getattr(arguments, flag, False)), None)

    def show() -> None:
        if news := waiting[: MAX_FINDINGS - len(shown)]:
            invocation.err.end_progress()
            invocation.out.print(list(finding_lines(news, None))[1:])
            shown.extend(news)
        waiting.clear()

    if arguments.stream and clash:
        raise UsageError(f"--stream does not go with --{clash}.", "Leave out one of the two.")
    if arguments.stream:
        invocation.as_json = invocation.by_lines = True
        invocation.on_findings = lambda findings: invocation.result({"findings": findings}, [])
    elif invocation.out.is_terminal and not (invocation.as_json or clash):
        invocation.before_progress = show
        invocation.on_findings = lambda findings: waiting.extend(
            finding for finding in findings if finding.severity != "information"
        )
    return shown
