"""Lint reports as protobuf messages."""

from shadowd.lint.engine import Linted
from shadowd.lint.report import Finding, Fix
from shadowd.paths import RelPath
from shadowd.server.wire import texts
from shadowd_client.escapes import to_wire
from shadowd_client.v1 import shadow_pb2 as pb


def _finding(finding: Finding) -> pb.Finding:
    return pb.Finding(
        path=to_wire(finding.path),
        line=finding.line,
        column=finding.column,
        end_line=finding.end_line,
        end_column=finding.end_column,
        severity=f"SEVERITY_{finding.severity.name}",
        source=finding.source,
        code=to_wire(finding.code),
        message=to_wire(finding.message[:4000]),
        line_text=finding.line_text,
        cell=finding.cell,
        fixes=[
            _fix(fix) for fix in finding.fixes[:10] if sum(len(e.text) for e in fix.edits) < 50_000
        ],
    )


def _fix(fix: Fix) -> pb.Fix:
    edits = (e._replace(path=RelPath(to_wire(e.path)), text=to_wire(e.text)) for e in fix.edits)
    messages = [pb.TextEdit(**edit._asdict()) for edit in edits]
    return pb.Fix(title=to_wire(fix.title), safe=fix.safe, edits=messages)


def report(linted: Linted) -> pb.Report:
    found = linted.report
    return pb.Report(
        shadow_id=linted.shadow_id,
        revision=linted.revision,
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
                root=to_wire(run.root),
            )
            for run in found.linters
        ],
        notices=texts(found.notices),
        python=to_wire(found.python),
        changed_files=linted.changed_files,
        time=round(linted.time, 4),
        quick=linted.quick,
    )
