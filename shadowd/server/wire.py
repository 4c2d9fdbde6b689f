"""Between protobuf messages and the daemon's types."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Any, TypeVar

from google.protobuf.timestamp_pb2 import Timestamp

from shadowd.edits.apply import check_size, edit_text
from shadowd.edits.result import EditResult
from shadowd.entries import Change, Kind
from shadowd.errors import Code, ShadowError
from shadowd.lint.job import Lines, LintOptions
from shadowd.paths import RelPath
from shadowd.promote.merge import Conflict
from shadowd.shadows.draft import Revised
from shadowd.usecases.edit.apply import Applied, Edit
from shadowd.usecases.open import OpenOptions
from shadowd.usecases.status import Described
from shadowd.workspace.git import DETACHED
from shadowd_client.escapes import from_wire, to_wire
from shadowd_client.v1 import shadow_pb2 as pb

E = TypeVar("E", bound=StrEnum)

_LISTED_CHANGES = 1000


def if_revision(request: Any) -> int | None:
    return int(request.if_revision) if request.HasField("if_revision") else None


def umask(request: Any) -> int | None:
    return int(request.umask) & 0o777 if request.HasField("umask") else None


def open_options(request: pb.OpenRequest) -> OpenOptions:
    return OpenOptions(
        from_wire(request.workspace),
        from_wire(request.name),
        request.idle_timeout_seconds,
        _prefix(request.python_prefix),
        from_wire(request.group),
        request.from_shadow_id,
        {from_wire(buffer.path): buffer.data for buffer in request.buffers},
    )


def lint_options(options: pb.LintOptions, python_prefix: str) -> LintOptions:
    ranges = tuple(Lines(RelPath(from_wire(r.path)), r.first, r.last) for r in options.ranges)
    switches = options.quick, options.all, options.allow_unchecked
    return LintOptions(*switches, _prefix(python_prefix), options.fixes, ranges)


def _prefix(text: str) -> str:
    return from_wire(text).replace("\0", "")


def edit(message: pb.Edit) -> Edit:
    data = message.data or message.text.encode()
    check_size(len(data))
    return Edit(
        edit_text(data), from_wire(message.path), message.format, message.repair, message.model
    )


def texts(values: Iterable[str]) -> list[str]:
    return [to_wire(value) for value in values]


def time(seconds: float | None) -> Timestamp | None:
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
        unpromoted_files=described.unpromoted_files,
        branch="" if record.branch == DETACHED else to_wire(record.branch),
        group=record.group_name,
        parent_id=record.parent,
        idle_timeout_seconds=record.idle_timeout,
        opened_at=time(record.opened_at),
        active_at=time(record.active_at),
        closed_at=time(record.closed_at),
    )


def file_kind(kind: Kind) -> str:
    return f"FILE_KIND_{kind.name}"


def change_fields(change: Change) -> dict[str, Any]:
    return {
        "path": to_wire(change.path),
        "change": f"CHANGE_KIND_{change.kind.name}",
        "old_path": to_wire(change.renamed_from or ""),
    }


def changes(found: Iterable[Change]) -> list[pb.FileChange]:
    return [pb.FileChange(**change_fields(change)) for change in found]


def some_changes(found: Sequence[Change]) -> dict[str, Any]:
    """For an item of a list, which has to fit into one part of a stream."""
    return {"files": changes(found[:_LISTED_CHANGES]), "changed_files": len(found)}


def revision(revised: Revised, result: EditResult | None = None) -> pb.Revision:
    result = result or EditResult()
    return pb.Revision(
        shadow_id=revised.shadow.id,
        revision=revised.shadow.revision,
        files=changes(revised.changes),
        formats=result.formats,
        hunks=[
            pb.HunkMatch(
                path=to_wire(h.path), number=h.number, line=h.line, match_pass=h.match_pass
            )
            for h in result.hunks
        ],
        warnings=texts((*result.warnings, *revised.warnings[:100])),
    )


def applied(edit: Applied) -> pb.Revision:
    message = revision(edit.revised, edit.result)
    message.repaired, message.repaired_text = bool(edit.repaired_text), to_wire(edit.repaired_text)
    return message


def refusal(error: ShadowError | None) -> pb.Refusal | None:
    if error is None:
        return None
    return pb.Refusal(code=error.code, message=to_wire(error.message), hint=to_wire(error.hint))


def conflict(found: Conflict) -> pb.Conflict:
    return pb.Conflict(
        path=to_wire(found.path), kind=found.kind, resolved=found.resolved, line=found.line
    )


def choice(kind: type[E], name: str, what: str) -> E | None:
    if name and name not in list(kind):
        message = f"There is no {what} {name[:40]!r}."
        raise ShadowError(Code.BAD_ARGUMENT, message, f"The choices are {', '.join(kind)}.")
    return kind(name) if name else None
