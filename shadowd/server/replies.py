"""The messages that several calls reply with, where `encode` needs help."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from shadowd.edits.result import EditResult
from shadowd.entries import Change
from shadowd.lint.engine import Linted
from shadowd.lint.report import Finding, Severity
from shadowd.server.encode import encode
from shadowd.shadows.draft import Revised
from shadowd.store.shadows import Shadow
from shadowd.testing.report import Difference
from shadowd.usecases.compare import Candidate
from shadowd.usecases.edit.apply import Applied
from shadowd.usecases.promote.writing import Written
from shadowd.usecases.run.judging import Tested
from shadowd.usecases.run.run import Ran
from shadowd.usecases.status import Described
from shadowd.workspace.git import DETACHED
from shadowd_client.v1 import shadow_pb2 as pb

_LISTED_CHANGES, _LISTED_TESTS = 1000, 250


def about(shadow: Shadow) -> dict[str, Any]:
    return {"shadow_id": shadow.id, "revision": shadow.revision}


def shadow(described: Described) -> pb.Shadow:
    record = described.shadow
    given = {"group": record.group_name, "parent_id": record.parent}
    given["branch"] = "" if record.branch == DETACHED else record.branch
    return encode(
        pb.Shadow, described, record, idle_timeout_seconds=record.idle_timeout, commands=(), **given
    )


def change(found: Change) -> pb.FileChange:
    return encode(pb.FileChange, found, change=found.kind, old_path=found.renamed_from)


def some_changes(found: Sequence[Change]) -> dict[str, Any]:
    """For an item of a list, which has to fit into one part of a stream."""
    return {"files": map(change, found[:_LISTED_CHANGES]), "changed_files": len(found)}


def revision(revised: Revised, result: EditResult | None = None, repaired: str = "") -> pb.Revision:
    result = result or EditResult()
    given = about(revised.shadow) | {"repaired": bool(repaired), "repaired_text": repaired}
    given["warnings"] = *result.warnings, *revised.warnings[:100]
    return encode(pb.Revision, result, files=map(change, revised.changes), **given)


def applied(edit: Applied) -> pb.Revision:
    return revision(edit.revised, edit.result, edit.repaired_text)


def promotion(done: Written) -> pb.Promotion:
    linted = done.linted and report(done.linted)
    return encode(pb.Promotion, done, files=map(change, done.changes), report=linted)


def report(linted: Linted) -> pb.Report:
    found, keys = linted.report, ("introduced", "fixed", "existing")
    findings = {key: map(finding, getattr(found, key)) for key in keys}
    linters = (replace(run, time=round(run.time, 4)) for run in found.linters)
    return encode(pb.Report, linted, found, linters=linters, time=round(linted.time, 4), **findings)


def finding(found: Finding) -> pb.Finding:
    fixes = (fix for fix in found.fixes[:10] if sum(len(e.text) for e in fix.edits) < 50_000)
    return encode(pb.Finding, found, message=found.message[:4000], fixes=fixes)


def command_result(ran: Ran, changed_tests: Sequence[str] = ()) -> pb.CommandResult:
    given = some_changes(ran.recorded.changes) | {"shadow_id": ran.action.origin.owner}
    given |= {"exit_code": ran.exit.status, "output_tail": ran.tail}
    given["changed_tests"] = changed_tests[:1000]
    return encode(pb.CommandResult, ran, ran.exit, ran.recorded, **given)


def tested(found: Tested | None) -> pb.CommandResult | None:
    return command_result(found.ran, found.changed_tests) if found else None


def candidate(found: Candidate) -> pb.Candidate:
    report, run = found.linted.report, tested(found.tested)
    counts = {"errors": found.count(Severity.ERROR), "warnings": found.count(Severity.WARNING)}
    counts["suppressions"] = len(report.suppressions)
    if tests := report.tests:  # a candidate has to fit into one part of a stream
        lists = {
            each.name: getattr(tests, each.name)[:_LISTED_TESTS] for each in fields(Difference)
        }
        report = replace(report, tests=replace(tests, **lists))
    return encode(pb.Candidate, found, found.shadow, found.linted, report, run=run, **counts)
