"""A report as a SARIF 2.1.0 log."""

import os
from typing import Any
from urllib.parse import quote

from shadowd_client.results import Finding, Fix, Report, TextEdit

Json = dict[str, Any]

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_LEVELS = {"error": "error", "warning": "warning", "information": "note"}


def to_sarif(report: Report) -> Json:
    """Fixed findings are left out: a reader that ignores `baselineState` would show them."""
    states = (("new", report.introduced), ("unchanged", report.existing))
    results = [_result(finding, state) for state, findings in states for finding in findings]
    notes = [("error", f"{run.name}: {run.detail}") for run in report.linters if run.failed]
    notes += [
        ("warning", f"{u.path} is unchecked: {u.reason}") for u in report.unchecked if u.is_source
    ]
    notes += [("warning", f"{s.path} may hide findings: {s.text}") for s in report.suppressions]
    notes += [("note", notice) for notice in report.notices]
    invocation = {
        "executionSuccessful": report.complete,
        "toolExecutionNotifications": [{"level": k, "message": _message(v)} for k, v in notes],
    }
    rules = [{"id": rule} for rule in sorted({result["ruleId"] for result in results})]
    run = {
        "tool": {"driver": {"name": "shadowd", "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "invocations": [invocation],
        "results": results,
        "properties": {
            "shadowId": report.shadow_id,
            "revision": report.revision,
            "clean": report.clean,
        },
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _message(text: str) -> Json:
    return {"text": text or "(no message)"}


def _file(path: str) -> Json:
    return {"uri": quote(os.fsencode(path)), "uriBaseId": "%SRCROOT%"}


def _region(place: Finding | TextEdit) -> Json:
    start = {"startLine": place.line, "startColumn": place.column}
    return start | {"endLine": place.end_line, "endColumn": place.end_column}


def _result(finding: Finding, state: str) -> Json:
    where = f"Cell {finding.cell}, line {finding.line}: " if finding.cell else ""
    region = {} if finding.cell else {"region": _region(finding)}
    return {
        "ruleId": "/".join(filter(None, (finding.source, finding.code))),
        "level": _LEVELS.get(finding.severity, "warning"),
        "message": _message(where + finding.message),
        "locations": [{"physicalLocation": {"artifactLocation": _file(finding.path), **region}}],
        "baselineState": state,
        "fixes": [_fix(fix) for fix in finding.fixes if fix.edits],
    }


def _fix(fix: Fix) -> Json:
    changes = [
        {
            "artifactLocation": _file(path),
            "replacements": [
                {"deletedRegion": _region(edit), "insertedContent": {"text": edit.text}}
                for edit in fix.edits
                if edit.path == path
            ],
        }
        for path in dict.fromkeys(edit.path for edit in fix.edits)
    ]
    return {"description": _message(fix.title), "artifactChanges": changes}
