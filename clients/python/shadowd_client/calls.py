"""Each call as data: its request, and how to read its reply. `sync` and `aio` only carry them."""

import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, BinaryIO, Generic, TypeVar

from shadowd_client import results
from shadowd_client.decode import decode
from shadowd_client.errors import Refused
from shadowd_client.escapes import from_wire, to_wire
from shadowd_client.places import active_python
from shadowd_client.v1 import shadow_pb2 as pb

T = TypeVar("T")
PathLike = str | os.PathLike[str]
OnProgress = Callable[[results.Progress], None]

CHANNEL_OPTIONS = (
    # By default a client that dialled just before the daemon came up waits a second.
    ("grpc.initial_reconnect_backoff_ms", 10),
    ("grpc.max_reconnect_backoff_ms", 100),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.default_authority", "localhost"),
)
MAX_EDIT_BYTES = 16 << 20

_CHUNK = 1 << 20
_METHODS = pb.DESCRIPTOR.services_by_name["ShadowService"].methods_by_name


class Call(Generic[T]):
    """Good for one use: it gathers the parts of its reply."""

    def __init__(self, method: str, request: object, read: Callable[[Any], T]) -> None:
        self.method = method
        self.request = request
        self.streams: bool = _METHODS[method].server_streaming
        self.repeatable = not _METHODS[method].client_streaming
        self.on_progress: OnProgress | None = None
        self._read = read
        self._reply = getattr(pb, f"{method}Response")()
        self._chunks: list[Any] = []
        self._long_field = {"ReadFile": "data", "Diff": "patch", "Prompt": "text"}.get(method)

    def take(self, part: Any) -> None:
        if "progress" in part.DESCRIPTOR.fields_by_name and part.HasField("progress"):
            if self.on_progress:
                self.on_progress(decode(results.Progress, part.progress))
            return
        if self._long_field:
            self._chunks.append(getattr(part, self._long_field))
        self._reply.MergeFrom(part)

    def result(self) -> T:
        if self._long_field:
            setattr(self._reply, self._long_field, self._chunks[0][:0].join(self._chunks))
        return self._read(self._reply)


def _text(value: PathLike | None) -> str:
    return to_wire(os.fspath(value or ""))


def _folder(path: PathLike) -> str:
    return to_wire(os.path.join(_cwd(), path) if os.fspath(path) else "")


def _cwd() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return ""


def _shadows(messages: Iterable[pb.Shadow]) -> list[results.ShadowInfo]:
    return [decode(results.ShadowInfo, message) for message in messages]


def _shadow(reply: Any) -> results.ShadowInfo:
    return decode(results.ShadowInfo, reply.shadow)


def _revision(reply: Any) -> results.Revision:
    return decode(results.Revision, reply.result)


def _promotion(reply: Any) -> results.Promotion:
    promotion = decode(results.Promotion, reply.promotion)
    if reason := promotion.refusal:
        refused = Refused(reason.code, reason.message, reason.hint)
        refused.promotion = promotion
        raise refused
    return promotion


def _edit(content: str | bytes, path: PathLike | None, format: str | None, repair: bool) -> pb.Edit:
    data = content if isinstance(content, bytes) else _encoded(content)
    if len(data) > MAX_EDIT_BYTES:
        message = f"The edit text is larger than {MAX_EDIT_BYTES >> 20} MB."
        raise Refused("too_large", message, "Split it, or put large files in with `write`.")
    return pb.Edit(data=data, path=_text(path), format=_text(format), repair=repair)


def _encoded(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError as error:
        message = f"The text holds half of a surrogate pair, at character {error.start}."
        raise Refused("not_text", message, "Send the whole character.") from None


def _open(workspace: PathLike, name: str | None, idle_timeout: float | None) -> pb.OpenRequest:
    return pb.OpenRequest(
        workspace=_folder(workspace),
        name=_text(name),
        idle_timeout_seconds=idle_timeout or 0,
        python_prefix=_folder(active_python()),
    )


def info() -> Call[results.Info]:
    return Call("GetInfo", pb.GetInfoRequest(), lambda reply: decode(results.Info, reply))


def list_shadows(*, closed: bool) -> Call[tuple[list[results.ShadowInfo], list[str]]]:
    return Call(
        "ListShadows",
        pb.ListShadowsRequest(closed=closed),
        lambda reply: (_shadows(reply.shadows), list(map(from_wire, reply.warnings))),
    )


def get_shadow(reference: str) -> Call[results.ShadowInfo]:
    request = pb.GetShadowRequest(shadow_id=_text(reference), cwd=_text(_cwd()))
    return Call("GetShadow", request, _shadow)


def open_shadow(
    workspace: PathLike, name: str | None, idle_timeout: float | None
) -> Call[tuple[results.ShadowInfo, list[str]]]:
    request = _open(workspace, name, idle_timeout)
    return Call(
        "Open", request, lambda reply: (_shadow(reply), list(map(from_wire, reply.warnings)))
    )


def close(shadow_ids: Sequence[str], purge: bool) -> Call[list[results.ShadowInfo]]:
    request = pb.CloseRequest(shadow_ids=shadow_ids, purge=purge)
    return Call("Close", request, lambda reply: _shadows(reply.shadows))


def close_all(workspace: PathLike | None, purge: bool) -> Call[list[results.ShadowInfo]]:
    request = pb.CloseRequest(all=True, workspace=_folder(workspace or ""), purge=purge)
    return Call("Close", request, lambda reply: _shadows(reply.shadows))


def restore(shadow_id: str) -> Call[results.ShadowInfo]:
    return Call("Restore", pb.RestoreRequest(shadow_id=shadow_id), _shadow)


def apply(
    shadow_id: str,
    text: str | bytes,
    path: PathLike | None,
    format: str | None,
    repair: bool,
    if_revision: int | None,
) -> Call[results.Revision]:
    edit = _edit(text, path, format, repair)
    request = pb.ApplyRequest(shadow_id=shadow_id, edit=edit, if_revision=if_revision)
    return Call("Apply", request, _revision)


def write(
    shadow_id: str,
    path: PathLike,
    content: bytes | str | BinaryIO,
    executable: bool | None,
    if_revision: int | None,
) -> Call[results.Revision]:
    first = pb.WriteFileRequest(
        shadow_id=shadow_id, path=_text(path), executable=executable, if_revision=if_revision
    )
    data = _encoded(content) if isinstance(content, str) else content
    stream = io.BytesIO(data) if isinstance(data, bytes | bytearray | memoryview) else data

    def parts() -> Iterator[pb.WriteFileRequest]:
        part = first
        part.data = stream.read(_CHUNK)
        while chunk := stream.read(_CHUNK):
            yield part
            part = pb.WriteFileRequest(data=chunk)
        part.finish = True
        yield part

    return Call("WriteFile", parts(), _revision)


def remove(shadow_id: str, path: PathLike, if_revision: int | None) -> Call[results.Revision]:
    request = pb.RemoveFileRequest(shadow_id=shadow_id, path=_text(path), if_revision=if_revision)
    return Call("RemoveFile", request, _revision)


def move(
    shadow_id: str, old: PathLike, new: PathLike, if_revision: int | None
) -> Call[results.Revision]:
    request = pb.MoveFileRequest(
        shadow_id=shadow_id, old_path=_text(old), new_path=_text(new), if_revision=if_revision
    )
    return Call("MoveFile", request, _revision)


def read(shadow_id: str, path: PathLike, view: str | None) -> Call[bytes]:
    request = pb.ReadFileRequest(shadow_id=shadow_id, path=_text(path), view=_text(view))
    return Call("ReadFile", request, lambda reply: reply.data)


def list_files(shadow_id: str, path: PathLike) -> Call[results.Listing]:
    request = pb.ListFilesRequest(shadow_id=shadow_id, path=_text(path))
    return Call("ListFiles", request, lambda reply: decode(results.Listing, reply))


def prompt(
    shadow_id: str, paths: Sequence[PathLike], model: str | None, tools: bool, format: str | None
) -> Call[results.Prompt]:
    request = pb.PromptRequest(
        shadow_id=shadow_id,
        paths=map(_text, paths),
        model=_text(model),
        tools=tools,
        format=_text(format),
    )
    return Call("Prompt", request, lambda reply: decode(results.Prompt, reply))


def diff(shadow_id: str, stat: bool) -> Call[results.Diff]:
    request = pb.DiffRequest(shadow_id=shadow_id, stat_only=stat)
    return Call("Diff", request, lambda reply: decode(results.Diff, reply))


def lint(shadow_id: str, quick: bool, all: bool, allow_unchecked: bool) -> Call[results.Report]:
    options = pb.LintOptions(quick=quick, all=all, allow_unchecked=allow_unchecked)
    python = _folder(active_python())
    request = pb.LintRequest(shadow_id=shadow_id, options=options, python_prefix=python)
    return Call("Lint", request, lambda reply: decode(results.Report, reply.report))


def try_edit(
    workspace: PathLike,
    text: str | bytes,
    path: PathLike | None,
    format: str | None,
    repair: bool,
    name: str | None,
    promote: bool,
    keep: bool,
    quick: bool,
    allow_unchecked: bool,
) -> Call[results.Trial]:
    request = pb.TryEditRequest(
        open=_open(workspace, name, None),
        edit=_edit(text, path, format, repair),
        options=pb.LintOptions(quick=quick, allow_unchecked=allow_unchecked),
        promote=promote,
        keep=keep,
    )
    return Call("TryEdit", request, lambda reply: decode(results.Trial, reply))


def promote(shadow_id: str, dry_run: bool, if_revision: int | None) -> Call[results.Promotion]:
    request = pb.PromoteRequest(shadow_id=shadow_id, dry_run=dry_run, if_revision=if_revision)
    return Call("Promote", request, _promotion)


def undo(reference: str, dry_run: bool, if_revision: int | None) -> Call[results.Promotion]:
    request = pb.UndoRequest(
        id=_text(reference), cwd=_text(_cwd()), dry_run=dry_run, if_revision=if_revision
    )
    return Call("Undo", request, _promotion)


def gc(dry_run: bool) -> Call[results.Collected]:
    request = pb.CollectGarbageRequest(dry_run=dry_run)
    return Call("CollectGarbage", request, lambda reply: decode(results.Collected, reply))


def doctor(workspace: PathLike | None) -> Call[list[results.Check]]:
    python = _folder(active_python())
    request = pb.DoctorRequest(workspace=_folder(workspace or ""), python_prefix=python)
    return Call("Doctor", request, lambda reply: [decode(results.Check, c) for c in reply.checks])


def stop() -> Call[int]:
    return Call("Stop", pb.StopRequest(), lambda reply: reply.pid)
