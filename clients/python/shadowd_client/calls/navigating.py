"""Calls that find their way in a shadow's code."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal

from shadowd_client import results
from shadowd_client.calls.base import Call, PathLike, read_revision, wire_text
from shadowd_client.decode import decode
from shadowd_client.v1 import shadow_pb2 as pb

Question = Literal["definition", "references", "hover", "symbols"]


def _found(reply: Any) -> results.Locations:
    return decode(results.Locations, reply.found)


def position(path: PathLike, line: int, column: int) -> pb.Position:
    return pb.Position(path=wire_text(path), line=line, column=column)


def navigate(shadow_id: str, question: str, at: pb.Position, query: str) -> Call[results.Locations]:
    request = pb.NavigateRequest(
        shadow_id=shadow_id, question=question, position=at, query=wire_text(query)
    )
    return Call("Navigate", request, _found)


def rename(
    shadow_id: str, at: pb.Position, name: str, if_revision: int | None
) -> Call[results.Revision]:
    request = pb.RenameSymbolRequest(
        shadow_id=shadow_id, position=at, name=wire_text(name), if_revision=if_revision
    )
    return Call("RenameSymbol", request, read_revision)


def grep(
    shadow_id: str,
    pattern: str,
    paths: Iterable[PathLike],
    ignore_case: bool,
    fixed: bool,
    limit: int,
) -> Call[results.Locations]:
    request = pb.GrepRequest(
        shadow_id=shadow_id,
        pattern=wire_text(pattern),
        paths=map(wire_text, paths),
        ignore_case=ignore_case,
        fixed=fixed,
        limit=limit,
    )
    return Call("Grep", request, _found)
