"""Calls that open, list, move and close shadows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from shadowd_client import results
from shadowd_client.calls.base import (
    Call,
    PathLike,
    current_folder,
    read_revision,
    refuse,
    wire_folder,
    wire_text,
)
from shadowd_client.decode import decode
from shadowd_client.errors import Refused
from shadowd_client.escapes import from_wire
from shadowd_client.places import active_python
from shadowd_client.v1 import shadow_pb2 as pb


def _shadows(messages: Iterable[pb.Shadow]) -> list[results.ShadowInfo]:
    return [decode(results.ShadowInfo, message) for message in messages]


def _shadow(reply: Any) -> results.ShadowInfo:
    return decode(results.ShadowInfo, reply.shadow)


def open_request(
    workspace: PathLike, name: str | None, idle_timeout: float | None, group: str | None
) -> pb.OpenRequest:
    return pb.OpenRequest(
        workspace=wire_folder(workspace),
        name=wire_text(name),
        group=wire_text(group),
        idle_timeout_seconds=idle_timeout or 0,
        python_prefix=wire_folder(active_python()),
    )


def list_shadows(*, closed: bool) -> Call[tuple[list[results.ShadowInfo], list[str]]]:
    return Call(
        "ListShadows",
        pb.ListShadowsRequest(closed=closed),
        lambda reply: (_shadows(reply.shadows), list(map(from_wire, reply.warnings))),
    )


def get_shadow(reference: str) -> Call[results.ShadowInfo]:
    request = pb.GetShadowRequest(shadow_id=wire_text(reference), cwd=wire_text(current_folder()))
    return Call("GetShadow", request, _shadow)


def open_shadow(
    workspace: PathLike,
    name: str | None,
    idle_timeout: float | None,
    group: str | None,
    parent: str = "",
    buffers: Mapping[str, bytes] | None = None,
) -> Call[tuple[results.ShadowInfo, list[str]]]:
    request = open_request(workspace, name, idle_timeout, group)
    request.from_shadow_id = parent
    for path, data in (buffers or {}).items():
        request.buffers.add(path=wire_text(path), data=data)
    return Call(
        "Open", request, lambda reply: (_shadow(reply), list(map(from_wire, reply.warnings)))
    )


def close(shadow_ids: Sequence[str], purge: bool) -> Call[list[results.ShadowInfo]]:
    request = pb.CloseRequest(shadow_ids=shadow_ids, purge=purge)
    return Call("Close", request, lambda reply: _shadows(reply.shadows))


def close_all(workspace: PathLike | None, purge: bool) -> Call[list[results.ShadowInfo]]:
    request = pb.CloseRequest(all=True, workspace=wire_folder(workspace or ""), purge=purge)
    return Call("Close", request, lambda reply: _shadows(reply.shadows))


def restore(shadow_id: str) -> Call[results.ShadowInfo]:
    return Call("Restore", pb.RestoreRequest(shadow_id=shadow_id), _shadow)


def log(shadow_id: str) -> Call[results.Log]:
    return Call("Log", pb.LogRequest(shadow_id=shadow_id), lambda reply: decode(results.Log, reply))


def rewind(shadow_id: str, revision: int, if_revision: int | None) -> Call[results.Revision]:
    if revision < 0:
        raise Refused("bad_argument", f"There is no revision {revision}.", "They count from 0.")
    request = pb.RewindRequest(shadow_id=shadow_id, revision=revision, if_revision=if_revision)
    return Call("Rewind", request, read_revision)


def sync(shadow_id: str, if_revision: int | None) -> Call[results.Revision]:
    def read(reply: pb.SyncResponse) -> results.Revision:
        refuse(reply)
        return read_revision(reply)

    return Call("Sync", pb.SyncRequest(shadow_id=shadow_id, if_revision=if_revision), read)
