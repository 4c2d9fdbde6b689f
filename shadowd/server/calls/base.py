"""What every call shares."""

import asyncio
import functools
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from shadowd.errors import Code, ShadowError
from shadowd.server.statuses import abort
from shadowd.server.streams import parts
from shadowd.shadows.core import Core
from shadowd.store.damage import with_file_names
from shadowd_client.places import Places
from shadowd_client.v1 import shadow_pb2 as pb

Context = grpc.aio.ServicerContext[Any, Any]
R = TypeVar("R")
C = TypeVar("C", bound="Calls")

_METHODS = pb.DESCRIPTOR.services_by_name["ShadowService"].methods_by_name


def rpc(
    handler: Callable[[C, R, Context], Awaitable[Message | None]],
) -> Callable[[C, R, Context], Awaitable[Message | None]]:
    """Turns errors into statuses, and splits the reply if the proto streams it."""
    streams = _METHODS[handler.__name__].server_streaming

    @functools.wraps(handler)
    async def handle(self: C, request: R, context: Context) -> Message | None:
        try:
            reply = await handler(self, request, context)
        except ShadowError as error:
            if error.code is Code.DAMAGED:
                error = await asyncio.to_thread(with_file_names, self.core.store, error)
            await abort(context, error, str(self.places.log))
        except Exception as error:
            await abort(context, error, str(self.places.log))
        if not streams or reply is None:
            return reply
        for part in parts(reply):
            await context.write(part)
        return None

    return handle


class Calls:
    def __init__(self, core: Core, places: Places, socket: str, stop: asyncio.Event) -> None:
        self.core = core
        self.places = places
        self.socket = socket
        self.stop = stop
