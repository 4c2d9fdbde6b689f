"""Carries calls to the daemon, blocking or with asyncio, and starts it when it is not there."""

import asyncio
import contextlib
import os
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import grpc

from shadowd_client.calls.base import (
    CHANNEL_OPTIONS,
    CLIENT,
    EARLY_FINDINGS,
    Call,
    OnFindings,
    OnProgress,
    whole,
)
from shadowd_client.decode import error_of
from shadowd_client.errors import OldDaemon, Unavailable
from shadowd_client.launch import ensure_running, is_listening, wait_until_gone
from shadowd_client.places import Places
from shadowd_client.streams import AsyncStream, Stream
from shadowd_client.system.address import Address
from shadowd_client.v1 import shadow_pb2 as pb
from shadowd_client.v1.shadow_pb2_grpc import ShadowServiceStub
from shadowd_client.version import VERSION

T = TypeVar("T")

_GREETING = 15.0


def _greet(reply: pb.GetInfoResponse) -> None:
    """Warns of an older daemon, which would pass over what it does not know."""
    theirs, ours = ([int(n) for n in re.findall(r"\d+", v)[:3]] for v in (reply.version, VERSION))
    if (theirs, reply.api_level) < (ours, len(pb.DESCRIPTOR.serialized_pb)):
        message = f"The running shadowd ({reply.version}) is older than this client ({VERSION})."
        warnings.warn(f"{message} `shadowctl restart` keeps every shadow.", OldDaemon, 1)


class _Endpoint:
    """Knows whether the daemon at the socket is still the one that the channel was made for."""

    def __init__(
        self,
        places: Places,
        start: bool,
        on_progress: OnProgress | None,
        on_findings: OnFindings | None = None,
    ) -> None:
        self._places = places
        self._start = start
        self._on_progress, self._on_findings = on_progress, on_findings
        self._address: Address | None = None
        self._stub: Any = None

    def _connected(self) -> bool:
        """A killed daemon leaves its socket behind, and gRPC may notice only in mid-call."""
        return self._address is not None and self._address == self._places.locate()

    def _use(self, channel: Any, address: Address) -> None:
        self._stub = ShadowServiceStub(channel)
        self._address = address
        self._metadata = (*address.metadata, (CLIENT, os.urandom(8).hex()))

    def _invoke(self, call: Call[Any], timeout: float | None = None) -> Any:
        call.on_progress, call.on_findings = self._on_progress, self._on_findings
        metadata = (*self._metadata, *([EARLY_FINDINGS] if self._on_findings else ()))
        return getattr(self._stub, call.method)(call.request, metadata=metadata, timeout=timeout)

    @contextlib.contextmanager
    def _greeting(self) -> Iterator[Call[None]]:
        """A daemon that does not answer this would leave any call waiting."""
        try:
            yield Call(pb.GetInfoRequest(), _greet)
        except grpc.RpcError as failure:  # of any other failure, the call itself will tell
            if failure.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
                self._address = None
                message = f"shadowd has not answered at {self._places.socket} in {_GREETING:g} s."
                hint = f"It may be suspended or overloaded. {self._places.log} names its pid."
                raise Unavailable("no_answer", message, hint) from None

    def _never_sent(self, failure: Any, call: Call[Any]) -> bool:
        """Only then may a call be repeated. It happens after the daemon was killed."""
        if failure.code() is not grpc.StatusCode.UNAVAILABLE:
            return False
        self._address = None
        return "failed to connect" in (failure.details() or "") and call.repeatable


class Transport(_Endpoint):
    """Safe to share between threads."""

    def __init__(
        self,
        places: Places,
        start: bool,
        on_progress: OnProgress | None,
        on_findings: OnFindings | None = None,
    ) -> None:
        super().__init__(places, start, on_progress, on_findings)
        self._channel: grpc.Channel | None = None
        self._lock = threading.Lock()

    def reach(self) -> None:
        with self._lock:
            if not self._connected():
                address = ensure_running(self._places, start=self._start)
                # The old channel is dropped, not closed: another thread may be mid-call on it.
                self._channel = grpc.insecure_channel(address.target, CHANNEL_OPTIONS)
                self._use(self._channel, address)
                with self._greeting() as greeting:
                    greeting.read(self._invoke(greeting, _GREETING))

    def send(self, request: object, read: Callable[[Any], T], method: str = "") -> T:
        return self.carry(Call(request, read, method))

    def carry(self, call: Call[T], *, again: bool = True) -> T:
        self.reach()
        reply = None
        try:
            reply = self._invoke(call)
            for part in reply if call.streams else [reply]:
                call.take(part)
        except grpc.RpcError as failure:
            if self._never_sent(failure, call) and again:
                return self.carry(call, again=False)
            raise error_of(failure) from None
        finally:
            if call.streams and reply is not None:  # as after Ctrl-C; a command must not run on
                reply.cancel()
        return call.result()

    def follow(self, call: Call[T]) -> Stream[T]:
        call.repeatable = False
        self.reach()
        return Stream(self._invoke(call), call.read).start()

    def stop_daemon(self) -> int | None:
        self._places.check()
        if not is_listening(self._places):
            return None
        start, self._start = self._start, False
        try:
            pid = self.send(pb.StopRequest(), lambda reply: int(reply.pid))
        except Unavailable:
            if is_listening(self._places):
                raise
            return None
        finally:
            self._start = start
        self.close()
        wait_until_gone(pid)
        return pid

    def close(self) -> None:
        with self._lock:
            if self._channel:
                self._channel.close()
            self._channel = self._address = None


class AsyncTransport(_Endpoint):
    def __init__(
        self,
        places: Places,
        start: bool,
        on_progress: OnProgress | None,
        on_findings: OnFindings | None = None,
    ) -> None:
        super().__init__(places, start, on_progress, on_findings)
        self._channel: grpc.aio.Channel | None = None
        self._lock = asyncio.Lock()

    async def reach(self) -> None:
        async with self._lock:
            if not self._connected():
                address = await asyncio.to_thread(ensure_running, self._places, start=self._start)
                self._channel = grpc.aio.insecure_channel(address.target, CHANNEL_OPTIONS)
                self._use(self._channel, address)
                with self._greeting() as greeting:
                    greeting.read(await self._invoke(greeting, _GREETING))

    async def send(self, request: object, read: Callable[[Any], T], method: str = "") -> T:
        return await self.carry(Call(request, read, method))

    async def carry(self, call: Call[T], *, again: bool = True) -> T:
        await self.reach()
        reply = self._invoke(call)
        try:
            if call.streams:
                async for part in reply:
                    call.take(part)
            else:
                call.take(await reply)
        except grpc.RpcError as failure:
            if self._never_sent(failure, call) and again:
                return await self.carry(call, again=False)
            raise error_of(failure) from None
        finally:
            reply.cancel()
        return call.result()

    async def follow(self, call: Call[T]) -> AsyncStream[T]:
        call.repeatable = False
        await self.reach()
        return await AsyncStream(self._invoke(call), call.read).start()

    async def converse(self, method: str, first: object) -> tuple[Any, AsyncStream[Any]]:
        """A call to go on writing to, and its replies."""
        call = Call(None, whole, method)
        await self.reach()
        reply = self._invoke(call)
        try:
            await reply.write(first)
        except grpc.RpcError as failure:
            raise error_of(failure) from None
        return reply, await AsyncStream(reply, call.read).start()

    async def stop_daemon(self) -> int | None:
        await self.close()
        return await asyncio.to_thread(Transport(self._places, False, None).stop_daemon)

    async def close(self) -> None:
        channel, self._channel, self._address = self._channel, None, None
        if channel:
            await channel.close(None)
