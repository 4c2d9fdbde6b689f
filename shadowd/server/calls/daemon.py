"""Calls about the daemon as a whole."""

import functools
import os

from google.protobuf.message import Message

from shadowd.edits.formats.detect import FORMATS
from shadowd.linters.catalog import NAMES
from shadowd.server import requests
from shadowd.server.calls.base import Calls, Context, rpc
from shadowd.server.encode import encode
from shadowd.server.info import FEATURES, containment
from shadowd.shadows.events import EventKind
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
        return encode(pb.CollectGarbageResponse, found, request)

    @rpc
    async def Doctor(self, request: pb.DoctorRequest, context: Context) -> Message:
        folders = from_wire(request.workspace), from_wire(request.python_prefix)
        async with self.app.gate.shared():
            return encode(pb.DoctorResponse, checks=await self.app.doctor(*folders))

    @rpc
    async def Stop(self, request: pb.StopRequest, context: Context) -> Message:
        self.stop.set()
        return pb.StopResponse(pid=os.getpid())

    @rpc
    async def Events(self, request: pb.EventsRequest, context: Context) -> None:
        root = None
        if request.workspace:
            root = await in_thread(self.app.workspaces.root_of, from_wire(request.workspace))
        after = requests.optional(request, "after")
        saves = not request.without_saves
        async with self.app.watches.following(root, after, saves=saves) as events:
            async for event in events:
                if request.commands or event.kind is not EventKind.COMMAND:
                    await context.write(encode(pb.EventsResponse, event=event))

    @rpc
    async def Stats(self, request: pb.StatsRequest, context: Context) -> Message:
        found = await self.call(self.app.statistics)

        def tallies(what: str) -> list[pb.Tally]:
            counts = sorted(found.counts.items())
            return [encode(pb.Tally, key, count=n) for key, n in counts if key.what == what]

        repairs = tallies("repair")
        repaired = sum(tally.count for tally in repairs if tally.value == "repaired")
        rate = repaired / max(sum(tally.count for tally in repairs), 1)
        edits = {"outcomes": tallies("outcome"), "passes": tallies("pass"), "repairs": repairs}
        return encode(pb.StatsResponse, found, repair_rate=rate, **edits)
