"""The call that an agent's hooks make."""

import functools

from google.protobuf.message import Message

from shadowd.errors import Code, ShadowError
from shadowd.server import replies, requests
from shadowd.server.calls.base import Calls, Context, rpc
from shadowd.usecases.hook.hook import Event, HookCall
from shadowd_client.escapes import from_wire
from shadowd_client.v1 import shadow_pb2 as pb

_EVENTS = {pb.HookEvent.Value(f"HOOK_EVENT_{event.name}"): event for event in Event}


class HookingCalls(Calls):
    @rpc
    async def Hook(self, request: pb.HookRequest, context: Context) -> Message:
        if request.event not in _EVENTS:
            raise ShadowError(Code.BAD_ARGUMENT, "No event is given.", "Set `event`.")
        call = HookCall(
            request.host[:40],
            request.session_id[:200],
            _EVENTS[request.event],
            from_wire(request.workspace),
            request.shadow_id,
            request.prompt,
            request.sent_back,
            requests.lint_options(pb.LintOptions(), request.python_prefix),
            requests.check_options(request.check),
        )
        work = functools.partial(self.app.hook, call)
        answer = await self.perform(context, pb.HookResponse, work, writes=False, gated=False)
        return pb.HookResponse(
            report=replies.report(answer.linted) if answer.linted else None,
            send_back=answer.send_back,
            checkpoint_id=answer.checkpoint_id,
        )
