"""Calls about the daemon as a whole."""

from __future__ import annotations

import re
import warnings

from shadowd_client import results
from shadowd_client.calls.base import (
    Call,
    PathLike,
    wire_folder,
)
from shadowd_client.decode import decode
from shadowd_client.errors import OldDaemon
from shadowd_client.places import active_python
from shadowd_client.v1 import shadow_pb2 as pb
from shadowd_client.version import VERSION


def info() -> Call[results.Info]:
    return Call("GetInfo", pb.GetInfoRequest(), lambda reply: decode(results.Info, reply))


def greet() -> Call[None]:
    """Warns of an older daemon, which would pass over what it does not know."""

    def read(reply: pb.GetInfoResponse) -> None:
        theirs, ours = (
            [int(n) for n in re.findall(r"\d+", v)[:3]] for v in (reply.version, VERSION)
        )
        if (theirs, reply.api_level) < (ours, len(pb.DESCRIPTOR.serialized_pb)):
            message = (
                f"The running shadowd ({reply.version}) is older than this client ({VERSION})."
            )
            warnings.warn(f"{message} `shadowctl restart` keeps every shadow.", OldDaemon, 1)

    return Call("GetInfo", pb.GetInfoRequest(), read)


def gc(dry_run: bool) -> Call[results.Collected]:
    request = pb.CollectGarbageRequest(dry_run=dry_run)
    return Call("CollectGarbage", request, lambda reply: decode(results.Collected, reply))


def doctor(workspace: PathLike | None) -> Call[list[results.Check]]:
    python = wire_folder(active_python())
    request = pb.DoctorRequest(workspace=wire_folder(workspace or ""), python_prefix=python)
    return Call("Doctor", request, lambda reply: [decode(results.Check, c) for c in reply.checks])


def stop() -> Call[int]:
    return Call("Stop", pb.StopRequest(), lambda reply: reply.pid)


def stats() -> Call[results.Stats]:
    return Call("Stats", pb.StatsRequest(), lambda reply: decode(results.Stats, reply))


def events(workspace: PathLike | None, after: int | None, saves: bool) -> Call[results.Event]:
    request = pb.EventsRequest(
        workspace=wire_folder(workspace or ""), after=after, without_saves=not saves
    )
    return Call("Events", request, lambda part: decode(results.Event, part.event))
