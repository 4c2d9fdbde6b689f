"""Calls that open, list, move and close shadows."""

from collections.abc import Callable

from google.protobuf.message import Message

from shadowd.server import wire
from shadowd.server.calls.base import Calls, Context, rpc
from shadowd.server.streams import with_progress
from shadowd.shadows import inspecting, lifecycle, revisions
from shadowd.shadows.core import Core
from shadowd.shadows.writing import conflict_error
from shadowd.store.shadows import Shadow
from shadowd_client.escapes import from_wire
from shadowd_client.v1 import shadow_pb2 as pb

_SYNC_HINT = (
    "Make those lines the same on both sides, or reject the shadow's hunks there; then sync."
)


class ShadowCalls(Calls):
    async def _described(self, use_case: Callable[[Core], list[Shadow]]) -> list[pb.Shadow]:
        def run(core: Core) -> list[pb.Shadow]:
            return [wire.shadow(inspecting.describe(core, shadow)) for shadow in use_case(core)]

        return await self.core.call(run)

    @rpc
    async def ListShadows(self, request: pb.ListShadowsRequest, context: Context) -> Message:
        records = self.core.store.shadows
        shadows = await self._described(
            lambda _: records.closed() if request.closed else records.open()
        )
        problems = await self.core.call(inspecting.problems)
        return pb.ListShadowsResponse(shadows=shadows, warnings=wire.texts(problems))

    @rpc
    async def GetShadow(self, request: pb.GetShadowRequest, context: Context) -> Message:
        found = await self.core.call(
            inspecting.get_shadow, from_wire(request.shadow_id), from_wire(request.cwd)
        )
        return pb.GetShadowResponse(shadow=wire.shadow(found))

    @rpc
    async def Open(self, request: pb.OpenRequest, context: Context) -> Message:
        options = wire.open_options(request)
        opened = await with_progress(
            self.core,
            context,
            pb.OpenResponse,
            lambda progress: self.core.thread(lifecycle.open_shadow, options, progress),
        )
        described = inspecting.Described(opened.shadow)
        if options.fork_of:
            described = await self.core.call(inspecting.describe, opened.shadow)
        shadow = wire.shadow(described)
        return pb.OpenResponse(shadow=shadow, warnings=wire.texts(opened.warnings))

    @rpc
    async def Close(self, request: pb.CloseRequest, context: Context) -> Message:
        def close(core: Core) -> list[Shadow]:
            if request.all:
                return lifecycle.close_all(core, from_wire(request.workspace), purge=request.purge)
            return lifecycle.close_shadows(core, request.shadow_ids, purge=request.purge)

        return pb.CloseResponse(shadows=await self._described(close))

    @rpc
    async def Restore(self, request: pb.RestoreRequest, context: Context) -> Message:
        found = await self._described(lambda c: [lifecycle.restore_shadow(c, request.shadow_id)])
        return pb.RestoreResponse(shadow=found[0])

    @rpc
    async def Log(self, request: pb.LogRequest, context: Context) -> Message:
        shadow, logged = await self.core.call(revisions.log, request.shadow_id)
        entries = [
            pb.LogEntry(
                revision=entry.revision.number,
                action=entry.revision.action,
                made_at=wire.time(entry.revision.made_at),
                **wire.some_changes(entry.changes),
            )
            for entry in logged
        ]
        return pb.LogResponse(shadow_id=shadow.id, revision=shadow.revision, revisions=entries)

    @rpc
    async def Rewind(self, request: pb.RewindRequest, context: Context) -> Message:
        revised = await self.core.call(
            revisions.rewind, request.shadow_id, request.revision, wire.if_revision(request)
        )
        return pb.RewindResponse(result=wire.revision(revised))

    @rpc
    async def Sync(self, request: pb.SyncRequest, context: Context) -> Message:
        revision = wire.if_revision(request)
        revised, conflicts = await self.core.call(revisions.sync, request.shadow_id, revision)
        return pb.SyncResponse(
            result=wire.revision(revised),
            conflicts=map(wire.conflict, conflicts),
            refusal=wire.refusal(conflict_error(conflicts, _SYNC_HINT) if conflicts else None),
        )
