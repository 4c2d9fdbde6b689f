"""Reads the common forms of a linter's output."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

from shadowd.lint.positions import Unit
from shadowd.lint.report import Finding, Fix, Severity, TextEdit
from shadowd.paths import RelPath

Locate = Callable[[str], RelPath | None]

_GCC = re.compile(
    r"(?P<path>[^\s:].*?):(?P<line>\d+)(?::(?P<column>\d+)(?::(?P<end_line>\d+):(?P<end>\d+))?)?:"
    r" *(?:(?P<bracket>\[)?(?P<level>(?:fatal )?error|warning|note|info|style|remark)"
    r"(?(bracket)\]|:) *)?"
    r"(?P<message>.*?)(?: +(?(bracket)\(|\[)(?P<code>[^\]\s]+)(?(bracket)\)|\]))?",
    re.IGNORECASE,
)
_TSC = re.compile(r"(?m)^(\S.*?)(?:\((\d+),(\d+)\):|:(\d+):(\d+) -) (error|warning) (\w+): (.*)")
_GITHUB = re.compile(r"(?m)^::(error|warning|notice) ([^\n]*?)::(.*?)\r?$")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_LEADING_CODE = re.compile(r"[A-Z]+\d+\b")
LEVELS = {"error": Severity.ERROR, "fatal error": Severity.ERROR, "warning": Severity.WARNING}


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


def gcc_findings(text: str, source: str, locate: Locate) -> Iterator[Finding]:
    """`FILE:LINE[:COLUMN]: [LEVEL:] MESSAGE [CODE]`, with `[LEVEL] MESSAGE (CODE)`, or as tsc."""
    text = _TSC.sub(r"\1:\2\4:\3\5: \6: \8 [\7]", without_colour(text).replace("\r\n", "\n"))
    for found in filter(None, map(_GCC.fullmatch, text.splitlines())):
        if path := locate(found["path"]):
            line, column = max(int(found["line"]), 1), int(found["column"] or 1)
            end = (
                (int(found["end_line"]), int(found["end"]) + 1) if found["end"] else (line, column)
            )
            severity = LEVELS.get((found["level"] or "error").lower(), Severity.INFORMATION)
            code = found["code"] or "".join(
                _LEADING_CODE.findall(found["message"].partition(" ")[0])
            )
            yield Finding(path, line, column, *end, severity, source, code, found["message"])


def github_findings(text: str, source: str, locate: Locate) -> Iterator[Finding]:
    """The annotations of GitHub Actions."""
    for level, listed, message in _GITHUB.findall(text):
        about = {key: unquote(value) for key, value in re.findall(r"(\w+)=([^,]*)", listed)}
        if path := locate(about.get("file", "")):
            line, column = (max(int(about.get(key, 1)), 1) for key in ("line", "col"))
            end = int(about.get("endLine", line)), int(about.get("endColumn", column))
            message = unquote(message).removeprefix(f"{about['file']}:{line}:{column}: ")
            said = source, about.get("title", ""), message
            yield Finding(path, line, column, *end, LEVELS.get(level, Severity.INFORMATION), *said)


def sarif_findings(text: str, source: str, locate: Locate) -> Iterator[tuple[Finding, Unit]]:
    for run in json.loads(text)["runs"]:
        if not all(each.get("executionSuccessful", True) for each in run.get("invocations", ())):
            raise ValueError("its SARIF says that it failed")
        unit = Unit.UTF16 if run.get("columnKind") == "utf16CodeUnits" else Unit.CODE_POINTS
        rules = run.get("tool", {}).get("driver", {}).get("rules") or ()
        levels = {r.get("id"): r.get("defaultConfiguration", {}).get("level") for r in rules}
        for result in run["results"]:
            physical = (result.get("locations") or [{}])[0].get("physicalLocation", {})
            path = locate(_name(physical))
            if path and not result.get("suppressions") and result.get("kind", "fail") == "fail":
                code = result.get("ruleId", "")
                level = result.get("level") or levels.get(code) or "warning"
                words = (source, code, result["message"].get("text", code))
                found = Finding(
                    path,
                    *_region(physical.get("region", {})),
                    LEVELS.get(level, Severity.INFORMATION),
                    *words,
                )
                yield found._replace(fixes=tuple(_fixes(result, locate))), unit


def _name(holder: Any) -> str:
    uri: str = holder.get("artifactLocation", {}).get("uri", "")
    return uri if uri.startswith("file://") else unquote(uri)


def _region(region: Any) -> tuple[int, int, int, int]:
    line, column = int(region.get("startLine", 1)), int(region.get("startColumn", 1))
    return line, column, int(region.get("endLine", line)), int(region.get("endColumn", column))


def _fixes(result: Any, locate: Locate) -> Iterator[Fix]:
    for fix in result.get("fixes") or ():
        parts = [(locate(_name(c)), r) for c in fix["artifactChanges"] for r in c["replacements"]]
        swaps = ((p, r["deletedRegion"], r.get("insertedContent", {})) for p, r in parts)
        edits = [
            TextEdit(path, *_region(old), new.get("text", ""))
            for path, old, new in swaps
            if path and "endColumn" in old
        ]
        if edits and len(edits) == len(parts):
            yield Fix((fix.get("description") or {}).get("text") or "Fix", False, tuple(edits))
