"""The parts of requests that take some making, and the replies that may hold a refusal."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, BinaryIO, Literal, get_args

from shadowd_client import results
from shadowd_client.calls.base import PathLike
from shadowd_client.decode import decode
from shadowd_client.errors import Refused
from shadowd_client.escapes import to_wire
from shadowd_client.places import active_python
from shadowd_client.system import umask
from shadowd_client.v1 import shadow_pb2 as pb

Question = Literal["definition", "references", "hover", "symbols"]
HookEvent = Literal["start", "prompt", "tool", "stop"]
Ranges = Iterable[tuple[PathLike, int, int]]
"""Each is a path, a first line and a last line."""

MAX_EDIT_BYTES = 16 << 20
_CHUNK = 1 << 20


def wire_text(value: PathLike | None) -> str:
    return to_wire(os.fspath(value or ""))


def wire_texts(given: Iterable[str]) -> list[str]:
    return [wire_text(text) for text in ([given] if isinstance(given, str) else given)]


def wire_folder(path: PathLike | None) -> str:
    return to_wire(os.path.join(current_folder(), path) if path and os.fspath(path) else "")


def current_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return ""


def encoded(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError as error:
        message = f"The text holds half of a surrogate pair, at character {error.start}."
        raise Refused("not_text", message, "Send the whole character.") from None


def python() -> str:
    return wire_folder(active_python())


def opening(
    workspace: PathLike,
    name: str | None,
    group: str | None,
    idle_timeout: float | None = None,
    buffers: Mapping[str, bytes] | None = None,
) -> pb.OpenRequest:
    return pb.OpenRequest(
        workspace=wire_folder(workspace),
        name=wire_text(name),
        group=wire_text(group),
        idle_timeout_seconds=idle_timeout,
        python_prefix=python(),
        buffers=[{"path": wire_text(path), "data": data} for path, data in (buffers or {}).items()],
    )


def edit(
    content: str | bytes, path: PathLike | None, format: str | None, repair: bool, model: str | None
) -> pb.Edit:
    data = content if isinstance(content, bytes) else encoded(content)
    if len(data) > MAX_EDIT_BYTES:
        message = f"The edit text is larger than {MAX_EDIT_BYTES >> 20} MB."
        raise Refused("too_large", message, "Split it, or put large files in with `write`.")
    return pb.Edit(
        data=data,
        path=wire_text(path),
        format=wire_text(format),
        repair=repair,
        model=wire_text(model),
    )


def parts(part: pb.WriteFileRequest, content: bytes | str | BinaryIO) -> Iterator[Any]:
    data = encoded(content) if isinstance(content, str) else content
    stream = io.BytesIO(data) if isinstance(data, bytes | bytearray | memoryview) else data

    def read(part: pb.WriteFileRequest) -> Iterator[pb.WriteFileRequest]:
        part.data = stream.read(_CHUNK)
        while chunk := stream.read(_CHUNK):
            yield part
            part = pb.WriteFileRequest(data=chunk)
        part.finish = True
        yield part

    return read(part)


def prompt(
    paths: Iterable[PathLike],
    task: str,
    tokens: int,
    model: str | None,
    tools: bool,
    format: str | None,
) -> pb.PromptRequest:
    request = pb.PromptRequest(paths=map(wire_text, paths), tokens=tokens, tools=tools)
    request.task, request.model, request.format = map(wire_text, (task, model, format))
    return request


def lines(path: PathLike, first: int, last: int) -> pb.Lines:
    return pb.Lines(path=wire_text(path), first=first, last=last)


def lint(
    shadow_id: str, quick: bool, all: bool, allow_unchecked: bool, fixes: bool, ranges: Ranges
) -> pb.LintRequest:
    spans = [lines(*each) for each in ranges]
    options = pb.LintOptions(
        quick=quick, all=all, allow_unchecked=allow_unchecked, fixes=fixes, ranges=spans
    )
    return pb.LintRequest(shadow_id=shadow_id, options=options, python_prefix=python())


def writing(on_conflict: str) -> dict[str, Any]:
    """What promote and undo both send."""
    if on_conflict not in (choices := get_args(results.OnConflict)):
        message = f"{on_conflict!r} is no way to handle a conflict."
        raise Refused("bad_argument", message, f"Choose one of {', '.join(choices)}.")
    choice = f"ON_CONFLICT_{on_conflict.upper()}"
    return {"on_conflict": choice, "python_prefix": python(), "umask": umask()}


def read_promotion(reply: Any) -> results.Promotion:
    promotion = decode(results.Promotion, reply.promotion)
    _refuse(reply.promotion, promotion)
    return promotion


def read_revision(reply: Any) -> results.Revision:
    if isinstance(reply, pb.SyncResponse):
        _refuse(reply)
    return decode(results.Revision, reply.result)


def _refuse(reply: Any, promotion: results.Promotion | None = None) -> None:
    """Raises the refusal that a reply holds beside its conflicts, if it holds one."""
    if reply.HasField("refusal"):
        refused = Refused(**vars(decode(results.Refusal, reply.refusal)))
        refused.conflicts = [decode(results.Conflict, conflict) for conflict in reply.conflicts]
        refused.promotion = promotion
        raise refused
