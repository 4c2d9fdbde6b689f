"""Calls about the daemon as a whole."""

import functools
import os
from dataclasses import asdict

from google.protobuf.message import Message

from shadowd.daemon.statistics import Usage
from shadowd.edits.formats.detect import FORMATS
from shadowd.linters.catalog import NAMES
from shadowd.server import wire
from shadowd.server.calls.base import Calls, Context, rpc
from shadowd.server.info import FEATURES, containment
from shadowd.shadows.events import Event
from shadowd.tasks import in_thread, to_the_end
from shadowd_client.escapes import from_wire, to_wire
from shadowd_client.v1 import shadow_pb2 as pb
from shadowd_client.version import VERSION


class DaemonCalls(Calls):
    @functools.cached_property
    def _info(self) -> pb.GetInfoResponse:
        return pb.GetInfoResponse(
            version=VERSION,
            api_level=len(pb.DESCRIPTOR.serialized_pb),
            capabilities=[
                *FEATURES,
                *(["repair"] if self.app.settings.repair else []),
                *containment(self.app.settings.sandbox),
                *(f"format.{name}" for name in FORMATS),
                *(f"lint.{name}" for name in NAMES),
            ],
            pid=os.getpid(),
            log_path=to_wire(str(self.places.log)),
            socket_path=to_wire(self.socket),
            endpoint_path=to_wire(str(self.places.socket)),
            idle_timeout_seconds=self.app.settings.idle_timeout,
        )

    @rpc
    async def GetInfo(self, request: pb.GetInfoRequest, context: Context) -> Message:
        return self._info

    @rpc
    async def CollectGarbage(self, request: pb.CollectGarbageRequest, context: Context) -> Message:
        found = await to_the_end(self.app.gc(dry_run=request.dry_run))
        return pb.CollectGarbageResponse(
            shadows=found.shadows,
            promotions=found.promotions,
            blobs=found.blobs,
            bytes_freed=found.bytes_freed,
            dry_run=request.dry_run,
        )

    @rpc
    async def Doctor(self, request: pb.DoctorRequest, context: Context) -> Message:
        async with self.app.gate.shared():
            checks = await self.app.doctor(
                from_wire(request.workspace), from_wire(request.python_prefix)
            )
        return pb.DoctorResponse(
            checks=[
                pb.Check(name=c.name, ok=c.ok, detail=to_wire(c.detail), hint=to_wire(c.hint))
                for c in checks
            ]
        )

    @rpc
    async def Stop(self, request: pb.StopRequest, context: Context) -> Message:
        self.stop.set()
        return pb.StopResponse(pid=os.getpid())

    @rpc
    async def Events(self, request: pb.EventsRequest, context: Context) -> None:
        root = None
        if request.workspace:
            root = await in_thread(self.app.workspaces.root_of, from_wire(request.workspace))
        after = request.after if request.HasField("after") else None
        async with self.app.watches.following(
            root, after, saves=not request.without_saves
        ) as events:
            async for event in events:
                await context.write(pb.EventsResponse(event=_event(event)))

    @rpc
    async def Stats(self, request: pb.StatsRequest, context: Context) -> Message:
        found = await self.call(self.app.statistics)

        def tallies(what: str) -> list[pb.Tally]:
            return [
                pb.Tally(format=count.format, model=count.model, value=count.value, count=times)
                for count, times in sorted(found.counts.items())
                if count.what == what
            ]

        repairs = tallies("repair")
        repaired = sum(tally.count for tally in repairs if tally.value == "repaired")
        return pb.StatsResponse(
            outcomes=tallies("outcome"),
            passes=tallies("pass"),
            repairs=repairs,
            repair_rate=repaired / max(sum(tally.count for tally in repairs), 1),
            survival=[pb.Survival(**sample._asdict()) for sample in found.survival],
            workspaces=map(_usage, found.workspaces),
            memory_bytes=found.memory_bytes,
            disk_bytes=found.disk_bytes,
        )


def _usage(usage: Usage) -> pb.Usage:
    values = asdict(usage)
    values["workspace"] = to_wire(str(usage.workspace))
    return pb.Usage(**values)


def _event(event: Event) -> pb.Event:
    return pb.Event(
        sequence=event.sequence,
        kind=f"EVENT_KIND_{event.kind.name}",
        time=wire.time(event.time),
        workspace=to_wire(str(event.workspace or "")),
        shadow_id=event.shadow_id,
        revision=event.revision,
        detail=to_wire(event.detail),
        paths=wire.texts(event.paths),
    )
