"""Calls that run commands."""

import asyncio
from collections.abc import AsyncIterator

from google.protobuf.message import Message

from shadowd.executor.base import Execution
from shadowd.server import wire, wire_commands
from shadowd.server.calls.base import Calls, Context, rpc
from shadowd.shadows.lookup import check_revision
from shadowd.usecases.run.trust import trust
from shadowd_client.escapes import from_wire, to_wire
from shadowd_client.v1 import shadow_pb2 as pb


class RunningCalls(Calls):
    @rpc
    async def Run(self, requests: AsyncIterator[pb.RunRequest], context: Context) -> None:
        first = await anext(requests, pb.RunRequest())
        terminal = wire_commands.size(first.terminal) if first.HasField("terminal") else None
        command = wire_commands.command(first.command, terminal)
        shadow = await self.call(self.app.lookup.find_open, first.shadow_id)
        check_revision(shadow, wire.if_revision(first))
        async with self.app.run(
            shadow, await self.call(self.app.run.action, shadow, command)
        ) as run:
            feeding = asyncio.create_task(_feed(run.execution, first, requests))
            try:
                await context.write(pb.RunResponse(run_id=run.id))
                async for data, is_error in run.execution.output():
                    part = pb.RunResponse(stderr=data) if is_error else pb.RunResponse(stdout=data)
                    await context.write(part)
                ran = await run.result()
                await context.write(pb.RunResponse(result=wire_commands.result(ran)))
            finally:
                feeding.cancel()
                await asyncio.gather(feeding, return_exceptions=True)

    @rpc
    async def CancelRun(self, request: pb.CancelRunRequest, context: Context) -> Message:
        if handle := self.app.commands.running.get(request.run_id):
            handle.execution.cancel()
        return pb.CancelRunResponse(running=handle is not None)

    @rpc
    async def Trust(self, request: pb.TrustRequest, context: Context) -> Message:
        root = await self.call(
            trust,
            self.app.workspaces,
            self.app.store.trust,
            from_wire(request.workspace),
            not request.revoke,
        )
        return pb.TrustResponse(workspace=to_wire(str(root)), trusted=not request.revoke)


async def _feed(
    execution: Execution, first: pb.RunRequest, rest: AsyncIterator[pb.RunRequest]
) -> None:
    request: pb.RunRequest | None = first
    ended = False
    while request is not None:
        if request.HasField("terminal"):
            execution.resize(wire_commands.size(request.terminal))
        await execution.write(request.input, last=request.end_input)
        ended, request = ended or request.end_input, await anext(rest, None)
    if not ended:
        await execution.write(b"", last=True)
