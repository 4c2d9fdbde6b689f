"""A command that is running in a shadow, for callers that talk to it."""

from __future__ import annotations

import asyncio
import contextlib
import queue
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any, Self

import grpc

from shadowd_client import results
from shadowd_client.calls import running
from shadowd_client.calls.base import Call, whole
from shadowd_client.decode import decode
from shadowd_client.errors import Unavailable
from shadowd_client.streams import Closing
from shadowd_client.transport import AsyncTransport, Transport
from shadowd_client.v1 import shadow_pb2 as pb

_QUEUED = 8


class _Running(Closing):
    """Iterate over it for its output. Leaving its `with` block ends it."""

    id: str
    published: list[results.Published]
    on_notice: Callable[[str], object] | None = None
    """Told what the sandbox refuses, while the output is being read."""
    _result: results.CommandResult | None = None

    def _begin(self, part: Any) -> None:
        self.id = part.run_id
        self.published = [decode(results.Published, each) for each in part.published]

    def _take(self, part: Any) -> list[results.Output]:
        if part.notice and self.on_notice:
            self.on_notice(part.notice)
        if part.HasField("result"):
            self._result = decode(results.CommandResult, part.result)
        return [decode(results.Output, part)] if part.stdout or part.stderr else []

    def _ended(self) -> results.CommandResult:
        if self._result is None:
            raise Unavailable("no_answer", "The call was closed before the command had ended.")
        return self._result


def _resizing(rows: int, columns: int) -> pb.RunRequest:
    return pb.RunRequest(terminal=pb.TerminalSize(rows=rows, columns=columns))


class Process(_Running):
    """One thread may read while others write."""

    def __init__(self, transport: Transport, first: pb.RunRequest) -> None:
        self._transport = transport
        self._first = first
        self._requests: queue.Queue[pb.RunRequest | None] = queue.Queue(_QUEUED)
        self._over = False

    def start(self) -> Self:
        self._requests.put(self._first)
        try:
            call = Call(iter(self._requests.get, None), whole, "Run")
            self._parts = self._transport.follow(call)
        except BaseException:
            self._stop_sending()
            raise
        self._begin(next(self._parts))
        return self

    def _send(self, request: pb.RunRequest) -> None:
        while not self._over:
            with contextlib.suppress(queue.Full):
                return self._requests.put(request, timeout=0.1)
        return None

    def _stop_sending(self) -> None:
        self._over = True
        with contextlib.suppress(queue.Full):  # then gRPC's thread is not waiting on the queue
            self._requests.put_nowait(None)

    def write(self, data: bytes | str) -> None:
        for request in running.inputs(data):
            self._send(request)

    def end_input(self) -> None:
        self._send(pb.RunRequest(end_input=True))

    def resize(self, rows: int, columns: int) -> None:
        self._send(_resizing(rows, columns))

    def cancel(self) -> None:
        """Ends it and all that it started. `wait` still gives its result."""
        self._transport.send(pb.CancelRunRequest(run_id=self.id), whole)

    def __iter__(self) -> Iterator[results.Output]:
        for part in self._parts:
            yield from self._take(part)
        self._stop_sending()

    def wait(self) -> results.CommandResult:
        """Drops the output that has not been read."""
        for _ in self:
            pass
        return self._ended()

    def close(self) -> None:
        self._parts.close()
        self._stop_sending()


class AsyncProcess(_Running):
    def __init__(self, transport: AsyncTransport, first: pb.RunRequest) -> None:
        self._transport = transport
        self._first = first
        self._turn = asyncio.Lock()

    async def start(self) -> Self:
        self._call, self._parts = await self._transport.converse("Run", self._first)
        self._begin(await anext(self._parts))
        return self

    async def _send(self, request: pb.RunRequest) -> None:
        async with self._turn:
            with contextlib.suppress(asyncio.InvalidStateError, grpc.RpcError):  # it has ended
                await self._call.write(request)

    async def write(self, data: bytes | str) -> None:
        for request in running.inputs(data):
            await self._send(request)

    async def end_input(self) -> None:
        await self._send(pb.RunRequest(end_input=True))

    async def resize(self, rows: int, columns: int) -> None:
        await self._send(_resizing(rows, columns))

    async def cancel(self) -> None:
        await self._transport.send(pb.CancelRunRequest(run_id=self.id), whole)

    async def __aiter__(self) -> AsyncIterator[results.Output]:
        async for part in self._parts:
            for output in self._take(part):
                yield output

    async def wait(self) -> results.CommandResult:
        async for _ in self:
            pass
        return self._ended()

    def close(self) -> None:
        self._parts.close()
