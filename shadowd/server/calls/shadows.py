"""Calls that open, list, move and close shadows."""

import functools
from collections.abc import Awaitable, Callable

from google.protobuf.message import Message

from shadowd.server import replies, requests
from shadowd.server.calls.base import Calls, Context, rpc
from shadowd.server.encode import encode
from shadowd.store.shadows import Shadow
from shadowd.tasks import in_thread
from shadowd.usecases.close import close, close_all
from shadowd.usecases.edit.rewind import rewind
from shadowd.usecases.log import log
from shadowd.usecases.open import Opened
from shadowd.usecases.promote.writing import conflict_error
from shadowd.usecases.restore import restore
from shadowd.usecases.status import Described, describe
from shadowd.workspace.scanner import Progress
from shadowd_client.escapes import from_wire
from shadowd_client.v1 import shadow_pb2 as pb

_SYNC_HINT = (
    "Make those lines the same on both sides, or reject the shadow's hunks there; then sync."
)


class ShadowCalls(Calls):
    async def _described(self, find: Callable[[], list[Shadow]]) -> list[pb.Shadow]:
        described = functools.partial(describe, self.app.activity, self.app.standings)
        found = await self.call(lambda: {d.shadow.id: replies.shadow(d) for d in described(find())})
        for run_id, (shadow_id, execution, _, command) in self.app.commands.running.items():
            if command and shadow_id in found:
                about = {"command": command.words, "published": execution.policy.publish}
                running = encode(pb.RunningCommand, command, run_id=run_id, **about)
                found[shadow_id].commands.append(running)
        return list(found.values())

    @rpc
    async def ListShadows(self, request: pb.ListShadowsRequest, context: Context) -> Message:
        records = self.app.store.shadows
        shadows = await self._described(records.closed if request.closed else records.open)
        problems = await self.call(self.app.problems)
        return encode(pb.ListShadowsResponse, shadows=shadows, warnings=problems)

    @rpc
    async def GetShadow(self, request: pb.GetShadowRequest, context: Context) -> Message:
        names = from_wire(request.shadow_id), from_wire(request.cwd)
        (found,) = await self._described(lambda: [self.app.lookup.find(*names)])
        return pb.GetShadowResponse(shadow=found)

    @rpc
    async def Open(self, request: pb.OpenRequest, context: Context) -> Message:
        options = requests.open_options(request)

        def work(progress: Progress) -> Awaitable[Opened]:
            return in_thread(self.app.open, options, progress)

        opened = await self.perform(context, pb.OpenResponse, work, writes=True)
        shadow = replies.shadow(Described(opened.shadow))
        if options.fork_of:
            (shadow,) = await self._described(lambda: [opened.shadow])
        return encode(pb.OpenResponse, shadow=shadow, warnings=opened.warnings)

    @rpc
    async def Close(self, request: pb.CloseRequest, context: Context) -> Message:
        def closed() -> list[Shadow]:
            if request.all:
                return close_all(
                    self.app.lifecycle, from_wire(request.workspace), purge=request.purge
                )
            return close(self.app.lifecycle, request.shadow_ids, purge=request.purge)

        return pb.CloseResponse(shadows=await self._described(closed))

    @rpc
    async def Restore(self, request: pb.RestoreRequest, context: Context) -> Message:
        (found,) = await self._described(lambda: [restore(self.app.lifecycle, request.shadow_id)])
        return pb.RestoreResponse(shadow=found)

    @rpc
    async def Log(self, request: pb.LogRequest, context: Context) -> Message:
        shadow, logged = await self.call(log, self.app.lookup, self.app.store, request.shadow_id)
        entries = (
            encode(pb.LogEntry, past, revision=past.number, **replies.some_changes(changes))
            for past, changes in logged
        )
        return pb.LogResponse(revisions=entries, **replies.about(shadow))

    @rpc
    async def Rewind(self, request: pb.RewindRequest, context: Context) -> Message:
        asked = request.shadow_id, request.revision, requests.if_revision(request)
        revised = await self.call(rewind, self.app.drafts, self.app.merger, *asked)
        return pb.RewindResponse(result=replies.revision(revised))

    @rpc
    async def Sync(self, request: pb.SyncRequest, context: Context) -> Message:
        revision = requests.if_revision(request)
        revised, conflicts = await self.call(self.app.sync, request.shadow_id, revision)
        refusal = conflict_error(conflicts, _SYNC_HINT) if conflicts else None
        result = replies.revision(revised)
        return encode(pb.SyncResponse, result=result, conflicts=conflicts, refusal=refusal)
