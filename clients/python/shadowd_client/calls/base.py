"""What every call shares."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from shadowd_client import results
from shadowd_client.decode import decode
from shadowd_client.v1 import shadow_pb2 as pb

T = TypeVar("T")
PathLike = str | os.PathLike[str]
OnProgress = Callable[["results.Progress"], None]
OnFindings = Callable[[list["results.Finding"]], None]

EARLY_FINDINGS = "shadowd-findings", "early"
CLIENT = "shadowd-client"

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

    def __init__(self, request: object, read: Callable[[Any], T], method: str = "") -> None:
        """`method` is for a stream of requests. A single one is named after its method."""
        self.method = method = method or type(request).__name__.removesuffix("Request")
        self.request = request
        self.streams: bool = _METHODS[method].server_streaming
        self.repeatable = not _METHODS[method].client_streaming
        self.on_progress: OnProgress | None = None
        self.on_findings: OnFindings | None = None
        self.read = read
        self._reply = getattr(pb, f"{method}Response")()
        self._chunks: list[Any] = []
        self._long_field = {"ReadFile": "data", "Diff": "patch", "Prompt": "text"}.get(method)

    def take(self, part: Any) -> None:
        if "progress" in part.DESCRIPTOR.fields_by_name and part.HasField("progress"):
            if self.on_findings and part.progress.findings:
                self.on_findings(many(results.Finding, "findings")(part.progress))
            elif self.on_progress:
                self.on_progress(decode(results.Progress, part.progress))
            return
        if self._long_field:
            self._chunks.append(getattr(part, self._long_field))
        self._reply.MergeFrom(part)

    def result(self) -> T:
        if self._long_field:
            setattr(self._reply, self._long_field, self._chunks[0][:0].join(self._chunks))
        return self.read(self._reply)


def one(kind: type[T], field: str = "") -> Callable[[Any], T]:
    """Reads a reply, or one of its fields."""
    return lambda reply: decode(kind, getattr(reply, field) if field else reply)


def many(kind: type[T], field: str) -> Callable[[Any], list[T]]:
    return lambda reply: [decode(kind, item) for item in getattr(reply, field)]


def whole(reply: T) -> T:
    return reply
