"""Calls that run commands."""

import asyncio
import functools
from collections.abc import AsyncIterator
from dataclasses import replace

from google.protobuf.message import Message

from shadowd.executor.base import Execution
from shadowd.server import replies, requests
from shadowd.server.calls.base import Calls, Context, rpc
from shadowd.server.encode import encode
from shadowd.server.inner import Inner
from shadowd.shadows.lookup import check_revision
from shadowd.usecases.run.trust import trust
from shadowd_client.escapes import from_wire
from shadowd_client.v1 import shadow_pb2 as pb


class RunningCalls(Calls):
    @functools.cached_property
    def inner(self) -> Inner:
        return Inner(self, self.places)

    @rpc
    async def Run(self, incoming: AsyncIterator[pb.RunRequest], context: Context) -> None:
        first = await anext(incoming, pb.RunRequest())
        terminal = requests.size(first.terminal) if first.HasField("terminal") else None
        command = replace(requests.command(first.command, terminal), live=first.live)
        shadow = await self.call(self.app.lookup.find_open, first.shadow_id)
        check_revision(shadow, requests.if_revision(first))
        action = await self.call(self.app.run.action, shadow, command)
        async with (
            self.inner.admit(shadow, action, first.command) as guest,
            self.app.run(shadow, guest.action) as run,
        ):
            guest.started.set_result(run)
            execution, turn = run.execution, asyncio.Lock()

            async def send(part: pb.RunResponse) -> None:
                async with turn:
                    await context.write(part)

            async def pass_notices_on() -> None:
                while first.notices:
                    await send(encode(pb.RunResponse, notice=await execution.notices.get()))

            await send(encode(pb.RunResponse, run_id=run.id, published=execution.policy.publish))
            works = _feed(execution, first, incoming), pass_notices_on()
            tasks = list(map(asyncio.create_task, works))
            try:
                async for data, is_error in execution.output():
                    part = pb.RunResponse(stderr=data) if is_error else pb.RunResponse(stdout=data)
                    await send(part)
                ran = await run.result()
                await turn.acquire()  # nothing follows the result
                await context.write(pb.RunResponse(result=replies.command_result(ran)))
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

    @rpc
    async def CancelRun(self, request: pb.CancelRunRequest, context: Context) -> Message:
        if handle := self.app.commands.running.get(request.run_id):
            handle.execution.cancel()
        return pb.CancelRunResponse(running=handle is not None)

    @rpc
    async def Trust(self, request: pb.TrustRequest, context: Context) -> Message:
        folder, trusted = from_wire(request.workspace), not request.revoke
        root = await self.call(trust, self.app.workspaces, self.app.store.trust, folder, trusted)
        return encode(pb.TrustResponse, workspace=root, trusted=trusted)


async def _feed(
    execution: Execution, first: pb.RunRequest, rest: AsyncIterator[pb.RunRequest]
) -> None:
    request: pb.RunRequest | None = first
    ended = False
    while request is not None:
        if request.HasField("terminal"):
            execution.resize(requests.size(request.terminal))
        await execution.write(request.input, last=request.end_input)
        ended, request = ended or request.end_input, await anext(rest, None)
    if not ended:
        await execution.write(b"", last=True)
