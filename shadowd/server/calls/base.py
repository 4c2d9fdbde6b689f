"""What every call shares."""

import asyncio
import contextlib
import functools
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from shadowd.daemon.app import App
from shadowd.edits.apply import MAX_EDIT_BYTES
from shadowd.errors import Code, ShadowError
from shadowd.server.statuses import abort
from shadowd.server.streams import parts, with_progress
from shadowd.store.damage import with_file_names
from shadowd.tasks import Shares, client, in_thread, to_the_end
from shadowd.workspace.scanner import Progress
from shadowd_client.calls.base import CLIENT
from shadowd_client.places import Places
from shadowd_client.v1 import shadow_pb2 as pb

Context = grpc.aio.ServicerContext[Any, Any]
R = TypeVar("R")
T = TypeVar("T")
C = TypeVar("C", bound="Calls")

SERVER_OPTIONS = (
    ("grpc.max_receive_message_length", 2 * MAX_EDIT_BYTES),
    ("grpc.so_reuseport", 0),
    # By default, calls are cancelled at random once 1,000 have arrived together.
    ("grpc.server.max_pending_requests", 100_000),
    ("grpc.server.max_pending_requests_hard_limit", 100_000),
)

_AT_ONCE = 16  # long calls of one kind and client; hundreds would take every thread
METHODS = pb.DESCRIPTOR.services_by_name["ShadowService"].methods_by_name


def rpc(
    handler: Callable[[C, R, Context], Awaitable[Message | None]],
) -> Callable[[C, R, Context], Awaitable[Message | None]]:
    """Turns errors into statuses, and splits the reply if the proto streams it."""
    streams = METHODS[handler.__name__].server_streaming

    @functools.wraps(handler)
    async def handle(self: C, request: R, context: Context) -> Message | None:
        client.set(str(dict(iter(context.invocation_metadata() or ())).get(CLIENT, "")))
        try:
            reply = await handler(self, request, context)
        except Exception as error:
            if isinstance(error, ShadowError) and error.code is Code.DAMAGED:
                error = await in_thread(with_file_names, self.app.store, error)
            await abort(context, error, str(self.places.log))
        if not streams or reply is None:
            return reply
        for part in parts(reply):
            await context.write(part)
        return None

    return handle


class Calls:
    def __init__(self, app: App, places: Places, socket: str, stop: asyncio.Event) -> None:
        self.app = app
        self.places = places
        self.socket = socket
        self.stop = stop
        self.call = app.gate.run
        self._shares = Shares(_AT_ONCE)

    async def perform(
        self,
        context: Context,
        reply_type: Callable[..., Message],
        work: Callable[[Progress], Awaitable[T]],
        *,
        writes: bool,
        gated: bool = True,
        news: "asyncio.Queue[pb.Progress] | None" = None,
    ) -> T:
        """A write outlives its client, and a read is cancelled with it."""

        async def run(progress: Progress) -> T:
            async with self.app.gate.shared() if gated else contextlib.nullcontext():
                return await work(progress)

        def begin(progress: Progress) -> Awaitable[T]:
            return to_the_end(run(progress)) if writes else run(progress)

        async with self._shares.of(reply_type):
            about = begin, lambda: self.app.stopping, news or asyncio.Queue()
            return await with_progress(context, reply_type, *about)
