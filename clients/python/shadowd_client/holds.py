"""Tells the daemon which files an editor has not saved."""

import asyncio
import queue
from collections.abc import Iterable
from typing import Self

import grpc

from shadowd_client.calls.base import Call, PathLike, whole
from shadowd_client.calls.messages import wire_folder
from shadowd_client.errors import Unavailable
from shadowd_client.streams import Closing
from shadowd_client.transport import AsyncTransport, Transport
from shadowd_client.v1 import shadow_pb2 as pb


def _request(paths: Iterable[PathLike]) -> pb.HoldUnsavedRequest:
    return pb.HoldUnsavedRequest(paths=map(wire_folder, paths))


def _ended() -> Unavailable:
    return Unavailable("no_answer", "The hold has ended.", "Call `hold_unsaved` again.")


class Hold(Closing):
    """It lasts until it is closed, or the daemon or this process ends."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._requests: queue.SimpleQueue[pb.HoldUnsavedRequest | None] = queue.SimpleQueue()

    def start(self, paths: Iterable[PathLike]) -> Self:
        self._requests.put(_request(paths))
        call = Call(iter(self._requests.get, None), whole, "HoldUnsaved")
        try:
            self._replies = self._transport.follow(call)
        except BaseException:
            self._requests.put(None)
            raise
        next(self._replies)
        return self

    def update(self, *paths: PathLike) -> None:
        """Holds these instead. They count from the moment that this returns."""
        self._requests.put(_request(paths))
        if next(self._replies, None) is None:
            raise _ended()

    def close(self) -> None:
        self._requests.put(None)
        try:
            next(self._replies, None)
        except Unavailable:
            return


class AsyncHold:
    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    async def start(self, paths: Iterable[PathLike]) -> Self:
        self._call, self._replies = await self._transport.converse("HoldUnsaved", _request(paths))
        await anext(self._replies)
        return self

    async def update(self, *paths: PathLike) -> None:
        try:
            await self._call.write(_request(paths))
            await anext(self._replies)
        except (asyncio.InvalidStateError, grpc.RpcError, StopAsyncIteration):
            raise _ended() from None

    async def close(self) -> None:
        await self._call.done_writing()
        try:
            await anext(self._replies, None)
        except Unavailable:
            return

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
