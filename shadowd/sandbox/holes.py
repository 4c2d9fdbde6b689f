"""The daemon's side of the hosts and ports that a policy opens for one command."""

import asyncio
import contextlib
import errno
import functools
import itertools
import os
import socket
import sys
from collections.abc import Awaitable, Callable
from dataclasses import replace

from shadowd.addresses import HostRule, Published
from shadowd.errors import Code, ShadowError
from shadowd.sandbox.base import Sandbox
from shadowd.sandbox.policy import Policy
from shadowd.sandbox.proxy import Proxy, Stream, closing, relay

_LOOPBACK = "127.0.0.1"
_PROXY_PORT = 3128
_MAX_SOCKETS = 250
_MAX_CONNECTIONS = 256
_TO_DRAIN = 30.0
_RESERVED: dict[int, object] = {}
_Handler = Callable[[Stream], Awaitable[None]]


async def received(channel: socket.socket) -> list[int]:
    """The descriptors of its next message."""
    if sys.platform == "win32":
        return []
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(channel, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(channel)
    return socket.recv_fds(channel, 1, _MAX_SOCKETS)[1]


class Holes:
    """It takes this machine's ports at once. `serve` must be started, or `close` called."""

    def __init__(self, policy: Policy, sandbox: Sandbox, tell: Callable[[str], None]) -> None:
        self._sandbox, self._tell = sandbox, tell
        self._is_apart = policy.has_holes and sandbox.abilities.mounts
        ports = (HostRule(name, p) for p in policy.connect for name in ("localhost", _LOOPBACK))
        self._proxy = Proxy((*policy.allow_hosts, *ports), tell)
        self._listeners: list[tuple[socket.socket, _Handler]] = []
        self._dialling = asyncio.Lock()
        self._connections: set[asyncio.Task[None]] = set()
        self.proxy, self.channel = 0, -1
        with contextlib.ExitStack() as self._open:
            self._ports = self._open.enter_context(contextlib.ExitStack())
            if policy.has_holes:
                self._channel, theirs = map(self._open.enter_context, socket.socketpair())
                self.channel = theirs.fileno()
            self.policy = replace(policy, publish=tuple(map(self._publish, policy.publish)))
            """With the outer ports that it got."""
            if policy.allow_hosts and self._is_apart:
                taken = {*policy.connect, *(each.port for each in policy.publish)}
                self.proxy = next(p for p in itertools.count(_PROXY_PORT) if p not in taken)
            elif policy.allow_hosts:
                self.proxy = self._listen(0, self._proxy.serve)
            kept = self._open.pop_all()
        self._open = kept

    def _listen(self, port: int, handler: _Handler) -> int:
        listener = self._ports.enter_context(socket.create_server((_LOOPBACK, port)))
        self._listeners.append((listener, handler))
        return int(listener.getsockname()[1])

    def _publish(self, wish: Published) -> Published:
        port, handler = wish.port, functools.partial(self._inwards, wish.port)
        outer = wish.outer or port
        if not self._is_apart:
            self._reserve(port)
            if outer == port:
                return Published(port, port)
        try:
            with contextlib.suppress(OSError):
                return Published(port, self._listen(outer, handler))
            return Published(port, self._listen(wish.outer, handler))
        except OSError as error:
            raise _unpublished(outer, error, "Choose another OUTER, or leave it out.") from None

    def _reserve(self, port: int) -> None:
        """The command will listen on this machine's own, and may take its time."""
        try:
            if _RESERVED.setdefault(port, self) is not self:
                raise OSError(errno.EADDRINUSE, "")
            self._ports.callback(_RESERVED.pop, port, None)
            socket.create_server((_LOOPBACK, port)).close()
        except OSError as error:
            hint = "It has no loopback of its own here, so give its server another port."
            raise _unpublished(port, error, hint) from None

    async def serve(self) -> None:
        """Once it is cancelled, what the command has sent still gets some time to arrive."""
        try:
            async with asyncio.TaskGroup() as group:
                if self._is_apart:
                    self._adopt(await received(self._channel))
                elif self.channel >= 0:
                    group.create_task(self._sandbox.serve(self._channel))
                for listener, handler in self._listeners:
                    group.create_task(self._accept(listener, handler))
                await asyncio.Event().wait()
        finally:
            if self.channel >= 0:
                self._channel.shutdown(socket.SHUT_RDWR)
            for task in self._connections:
                asyncio.get_running_loop().call_later(_TO_DRAIN, task.cancel)
            try:
                self._ports.close()
                await self._dialling.acquire()  # nothing watches the channel any more
            finally:
                self.close()

    async def _accept(self, listener: socket.socket, handler: _Handler) -> None:
        """A command must not use up the daemon's descriptors."""
        loop, room = asyncio.get_running_loop(), asyncio.Semaphore(_MAX_CONNECTIONS)

        async def handle(connection: socket.socket) -> None:
            with contextlib.suppress(OSError, ValueError):
                async with closing(client := await asyncio.open_connection(sock=connection)):
                    await handler(client)
            room.release()

        listener.setblocking(False)
        while await room.acquire():
            try:
                connection, _ = await loop.sock_accept(listener)
            except OSError:
                room.release()
                await asyncio.sleep(0.1)
            else:
                self._connections.add(task := asyncio.create_task(handle(connection)))
                task.add_done_callback(self._connections.discard)

    def close(self) -> None:
        self._open.close()

    def _adopt(self, descriptors: list[int]) -> None:
        for descriptor in descriptors:
            listener = self._open.enter_context(socket.socket(fileno=descriptor))
            port = listener.getsockname()[1]
            outwards = functools.partial(self._outwards, port)
            self._listeners.append(
                (listener, self._proxy.serve if port == self.proxy else outwards)
            )

    async def _outwards(self, port: int, client: Stream) -> None:
        try:
            server = await asyncio.open_connection("localhost", port)
        except OSError:
            self._tell(f"The port {port} is allowed, but nothing on this machine listens on it.")
        else:
            await relay(client, server)

    async def _inwards(self, port: int, client: Stream) -> None:
        if not self._is_apart:
            await relay(client, await asyncio.open_connection("localhost", port))
            return
        async with self._dialling:
            self._channel.send(port.to_bytes(2))
            made = await received(self._channel)
        for descriptor in made[1:]:
            os.close(descriptor)
        if made:
            await relay(client, await asyncio.open_connection(sock=socket.socket(fileno=made[0])))


def _unpublished(port: int, error: OSError, hint: str) -> ShadowError:
    message = f"The port {port} cannot be published: {os.strerror(error.errno or 0)}."
    return ShadowError(Code.BAD_ARGUMENT, message, hint)
