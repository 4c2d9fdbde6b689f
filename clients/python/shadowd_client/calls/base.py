"""What every call shares."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from shadowd_client import results
from shadowd_client.decode import decode
from shadowd_client.errors import Refused
from shadowd_client.escapes import to_wire
from shadowd_client.v1 import shadow_pb2 as pb

T = TypeVar("T")
PathLike = str | os.PathLike[str]
OnProgress = Callable[["results.Progress"], None]

CHANNEL_OPTIONS = (
    # By default a client that dialled just before the daemon came up waits a second.
    ("grpc.initial_reconnect_backoff_ms", 10),
    ("grpc.max_reconnect_backoff_ms", 100),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.default_authority", "localhost"),
)

_METHODS = pb.DESCRIPTOR.services_by_name["ShadowService"].methods_by_name


class Call(Generic[T]):
    """Good for one use: it gathers the parts of its reply."""

    def __init__(self, method: str, request: object, read: Callable[[Any], T]) -> None:
        self.method = method
        self.request = request
        self.streams: bool = _METHODS[method].server_streaming
        self.repeatable = not _METHODS[method].client_streaming
        self.on_progress: OnProgress | None = None
        self.read = read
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
        return self.read(self._reply)


def wire_text(value: PathLike | None) -> str:
    return to_wire(os.fspath(value or ""))


def wire_folder(path: PathLike) -> str:
    return to_wire(os.path.join(current_folder(), path) if os.fspath(path) else "")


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


def read_revision(reply: Any) -> results.Revision:
    return decode(results.Revision, reply.result)


def refuse(reply: Any, promotion: results.Promotion | None = None) -> None:
    """Raises the refusal that a reply holds beside its conflicts, if it holds one."""
    if reply.HasField("refusal"):
        refused = Refused(**vars(decode(results.Refusal, reply.refusal)))
        refused.conflicts = [decode(results.Conflict, conflict) for conflict in reply.conflicts]
        refused.promotion = promotion
        raise refused
