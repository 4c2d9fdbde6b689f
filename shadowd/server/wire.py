"""Between protobuf messages and the core's types."""

from collections.abc import Iterable
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

from shadowd.edits.apply import check_size, edit_text
from shadowd.edits.result import EditResult
from shadowd.entries import Change, Kind
from shadowd.errors import Code, ShadowError
from shadowd.lint.job import LintOptions
from shadowd.lint.report import Finding
from shadowd.shadows.draft import Revised
from shadowd.shadows.editing import Applied, Edit
from shadowd.shadows.inspecting import Described
from shadowd.shadows.lifecycle import OpenOptions
from shadowd.shadows.linting import Linted
from shadowd.shadows.patch import FilePatch
from shadowd.shadows.promoting import Outcome
from shadowd_client.escapes import from_wire, to_wire
from shadowd_client.v1 import shadow_pb2 as pb

_NAMED_CONFLICTS = 5
_MAX_CELL_PATCH = 100_000


def if_revision(request: Any) -> int | None:
    return int(request.if_revision) if request.HasField("if_revision") else None


def open_options(request: pb.OpenRequest) -> OpenOptions:
    return OpenOptions(
        from_wire(request.workspace),
        from_wire(request.name),
        request.idle_timeout_seconds,
        _prefix(request.python_prefix),
    )


def lint_options(options: pb.LintOptions, python_prefix: str) -> LintOptions:
    return LintOptions(options.quick, options.all, options.allow_unchecked, _prefix(python_prefix))


def _prefix(text: str) -> str:
    return from_wire(text).replace("\0", "")


def edit(message: pb.Edit) -> Edit:
    data = message.data or message.text.encode()
    check_size(len(data))
    return Edit(edit_text(data), from_wire(message.path), message.format, message.repair)


def texts(values: Iterable[str]) -> list[str]:
    return [to_wire(value) for value in values]


def _time(seconds: float | None) -> Timestamp | None:
    if seconds is None:
        return None
    return Timestamp(seconds=int(seconds), nanos=int(seconds % 1 * 1000) * 10**6)


def shadow(described: Described) -> pb.Shadow:
    record = described.shadow
    return pb.Shadow(
        id=record.id,
        name=record.name,
        workspace=to_wire(str(record.workspace)),
        state=f"SHADOW_STATE_{record.state.name}",
        revision=record.revision,
        changed_files=described.changed_files,
        branch=to_wire(record.branch),
        idle_timeout_seconds=record.idle_timeout,
        opened_at=_time(record.opened_at),
        active_at=_time(record.active_at),
        closed_at=_time(record.closed_at),
    )


def file_kind(kind: Kind) -> str:
    return f"FILE_KIND_{kind.name}"


def _change(change: Change) -> dict[str, Any]:
    return {
        "path": to_wire(change.path),
        "change": f"CHANGE_KIND_{change.kind.name}",
        "old_path": to_wire(change.renamed_from or ""),
    }


def file_diff(patch: FilePatch) -> pb.FileDiff:
    return pb.FileDiff(
        **_change(patch.change),
        added=patch.added,
        removed=patch.removed,
        binary=patch.binary,
        cells=[
            pb.CellDiff(
                number=c.number,
                id=to_wire(c.id),
                change=f"CHANGE_KIND_{c.change.name}",
                language=to_wire(c.language),
                patch=c.patch[:_MAX_CELL_PATCH],
            )
            for c in patch.cells
        ],
    )


def revision(revised: Revised, result: EditResult | None = None) -> pb.Revision:
    result = result or EditResult()
    return pb.Revision(
        shadow_id=revised.shadow.id,
        revision=revised.shadow.revision,
        files=[pb.FileChange(**_change(change)) for change in revised.changes],
        formats=result.formats,
        hunks=[
            pb.HunkMatch(
                path=to_wire(h.path), number=h.number, line=h.line, match_pass=h.match_pass
            )
            for h in result.hunks
        ],
        warnings=texts(result.warnings),
    )


def applied(edit: Applied) -> pb.Revision:
    message = revision(edit.revised, edit.result)
    message.repaired, message.repaired_text = bool(edit.repaired_text), to_wire(edit.repaired_text)
    return message


def _finding(finding: Finding) -> pb.Finding:
    return pb.Finding(
        path=to_wire(finding.path),
        line=finding.line,
        column=finding.column,
        end_line=finding.end_line,
        end_column=finding.end_column,
        severity=f"SEVERITY_{finding.severity.name}",
        source=finding.source,
        code=finding.code,
        message=to_wire(finding.message[:4000]),
        line_text=finding.line_text,
        cell=finding.cell,
    )


def report(linted: Linted, *, quick: bool) -> pb.Report:
    found = linted.report
    return pb.Report(
        shadow_id=linted.shadow.id,
        revision=linted.shadow.revision,
        clean=found.clean,
        complete=found.complete,
        introduced=map(_finding, found.introduced),
        fixed=map(_finding, found.fixed),
        existing=map(_finding, found.existing),
        unchecked=[
            pb.Unchecked(path=to_wire(u.path), reason=to_wire(u.reason), is_source=u.is_source)
            for u in found.unchecked
        ],
        suppressions=[
            pb.Suppression(path=to_wire(s.path), line=s.line, kind=s.kind, text=s.text, cell=s.cell)
            for s in found.suppressions
        ],
        linters=[
            pb.LinterRun(
                name=run.name,
                version=run.version,
                outcome=f"LINTER_OUTCOME_{run.outcome.name}",
                time=round(run.time, 4),
                detail=to_wire(run.detail),
            )
            for run in found.linters
        ],
        notices=texts(found.notices),
        python=to_wire(found.python),
        changed_files=linted.changed_files,
        time=round(linted.time, 4),
        quick=quick,
    )


def refusal(error: ShadowError) -> pb.Refusal:
    return pb.Refusal(code=error.code, message=to_wire(error.message), hint=to_wire(error.hint))


def promotion(outcome: Outcome) -> pb.Promotion:
    return pb.Promotion(
        promotion_id=outcome.promotion_id,
        shadow_id=outcome.shadow_id,
        revision=outcome.revision,
        files=[pb.FileChange(**_change(change)) for change in outcome.changes],
        conflicts=[pb.Conflict(path=to_wire(c.path), kind=c.kind) for c in outcome.conflicts],
        dry_run=outcome.dry_run,
        refusal=refusal(_conflict_error(outcome)) if outcome.conflicts else None,
    )


def _conflict_error(outcome: Outcome) -> ShadowError:
    named = ", ".join(f"{c.path} ({c.kind})" for c in outcome.conflicts[:_NAMED_CONFLICTS])
    more = len(outcome.conflicts) - _NAMED_CONFLICTS
    return ShadowError(
        Code.CONFLICT,
        f"Nothing was written: the workspace has conflicting changes in {named}"
        + (f" and {more} more." if more > 0 else "."),
        "Settle those files in the workspace and try again, or redo the change in a new shadow.",
    )
