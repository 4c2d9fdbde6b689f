"""Calls that read and change a shadow's files."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO

from shadowd_client import results
from shadowd_client.calls.base import (
    Call,
    PathLike,
    encoded,
    read_revision,
    wire_text,
)
from shadowd_client.decode import decode
from shadowd_client.errors import Refused
from shadowd_client.v1 import shadow_pb2 as pb

MAX_EDIT_BYTES = 16 << 20

_CHUNK = 1 << 20


def edit_message(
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


def apply(shadow_id: str, edit: pb.Edit, if_revision: int | None) -> Call[results.Revision]:
    request = pb.ApplyRequest(shadow_id=shadow_id, edit=edit, if_revision=if_revision)
    return Call("Apply", request, read_revision)


def write(
    shadow_id: str,
    path: PathLike,
    content: bytes | str | BinaryIO,
    executable: bool | None,
    if_revision: int | None,
) -> Call[results.Revision]:
    first = pb.WriteFileRequest(
        shadow_id=shadow_id, path=wire_text(path), executable=executable, if_revision=if_revision
    )
    data = encoded(content) if isinstance(content, str) else content
    stream = io.BytesIO(data) if isinstance(data, bytes | bytearray | memoryview) else data

    def parts() -> Iterator[pb.WriteFileRequest]:
        part = first
        part.data = stream.read(_CHUNK)
        while chunk := stream.read(_CHUNK):
            yield part
            part = pb.WriteFileRequest(data=chunk)
        part.finish = True
        yield part

    return Call("WriteFile", parts(), read_revision)


def remove(shadow_id: str, path: PathLike, if_revision: int | None) -> Call[results.Revision]:
    request = pb.RemoveFileRequest(
        shadow_id=shadow_id, path=wire_text(path), if_revision=if_revision
    )
    return Call("RemoveFile", request, read_revision)


def move(
    shadow_id: str, old: PathLike, new: PathLike, if_revision: int | None
) -> Call[results.Revision]:
    request = pb.MoveFileRequest(
        shadow_id=shadow_id,
        old_path=wire_text(old),
        new_path=wire_text(new),
        if_revision=if_revision,
    )
    return Call("MoveFile", request, read_revision)


def read(
    shadow_id: str, path: PathLike, view: str | None, revision: int | None, base: bool
) -> Call[bytes]:
    request = pb.ReadFileRequest(
        shadow_id=shadow_id,
        path=wire_text(path),
        view=wire_text(view),
        revision=revision,
        base=base,
    )
    return Call("ReadFile", request, lambda reply: reply.data)


def list_files(shadow_id: str, path: PathLike) -> Call[results.Listing]:
    request = pb.ListFilesRequest(shadow_id=shadow_id, path=wire_text(path))
    return Call("ListFiles", request, lambda reply: decode(results.Listing, reply))


def prompt(
    shadow_id: str, paths: Sequence[PathLike], model: str | None, tools: bool, format: str | None
) -> Call[results.Prompt]:
    request = pb.PromptRequest(
        shadow_id=shadow_id,
        paths=map(wire_text, paths),
        model=wire_text(model),
        tools=tools,
        format=wire_text(format),
    )
    return Call("Prompt", request, lambda reply: decode(results.Prompt, reply))


def diff(shadow_id: str, stat: bool) -> Call[results.Diff]:
    request = pb.DiffRequest(shadow_id=shadow_id, stat_only=stat)
    return Call("Diff", request, lambda reply: decode(results.Diff, reply))


def review(
    shadow_id: str,
    accept: Iterable[str],
    reject: Iterable[str],
    reset: Iterable[str],
    if_revision: int | None,
) -> Call[results.Review]:
    def names(given: Iterable[str]) -> list[str]:
        return [wire_text(name) for name in ([given] if isinstance(given, str) else given)]

    request = pb.ReviewRequest(
        shadow_id=shadow_id,
        accept=names(accept),
        reject=names(reject),
        reset=names(reset),
        if_revision=if_revision,
    )
    return Call("Review", request, lambda reply: decode(results.Review, reply))
