"""Calls that write outside the store: promote, undo and export."""

from __future__ import annotations

from typing import Any, get_args

from shadowd_client import results
from shadowd_client.calls.base import (
    Call,
    PathLike,
    current_folder,
    refuse,
    wire_folder,
    wire_text,
)
from shadowd_client.decode import decode
from shadowd_client.errors import Refused
from shadowd_client.places import active_python
from shadowd_client.system import umask
from shadowd_client.v1 import shadow_pb2 as pb


def _promotion(reply: Any) -> results.Promotion:
    promotion = decode(results.Promotion, reply.promotion)
    refuse(reply.promotion, promotion)
    return promotion


def _shared(on_conflict: str) -> dict[str, Any]:
    if on_conflict not in (choices := get_args(results.OnConflict)):
        message = f"{on_conflict!r} is no way to handle a conflict."
        raise Refused("bad_argument", message, f"Choose one of {', '.join(choices)}.")
    python = wire_folder(active_python())
    choice = f"ON_CONFLICT_{on_conflict.upper()}"
    return {"on_conflict": choice, "python_prefix": python, "umask": umask()}


def promote(shadow_id: str, on_conflict: str, **options: Any) -> Call[results.Promotion]:
    request = pb.PromoteRequest(shadow_id=shadow_id, **_shared(on_conflict), **options)
    return Call("Promote", request, _promotion)


def undo(reference: str, on_conflict: str, **options: Any) -> Call[results.Promotion]:
    cwd = wire_text(current_folder())
    request = pb.UndoRequest(id=wire_text(reference), cwd=cwd, **_shared(on_conflict), **options)
    return Call("Undo", request, _promotion)


def history(workspace: PathLike | None) -> Call[list[results.PastPromotion]]:
    return Call(
        "History",
        pb.HistoryRequest(workspace=wire_folder(workspace or "")),
        lambda reply: [decode(results.PastPromotion, past) for past in reply.promotions],
    )


def export(
    shadow_id: str,
    branch: str | None,
    folder: PathLike | None,
    message: str,
    plain: bool,
    if_revision: int | None,
) -> Call[results.Export]:
    if (branch is None) == (folder is None):
        raise Refused("bad_argument", "An export has one target.", "Give either `branch` or `dir`.")
    request = pb.ExportRequest(
        shadow_id=shadow_id,
        branch=None if branch is None else wire_text(branch),
        dir=None if folder is None else wire_folder(folder),
        message=message.encode(errors="replace").decode(),
        plain=plain,
        umask=umask(),
        if_revision=if_revision,
    )
    return Call("Export", request, lambda reply: decode(results.Export, reply))
