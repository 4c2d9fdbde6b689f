"""The daemon's side of the hosts and ports that a policy opens for one command."""

import asyncio
import contextlib
import functools
import itertools
import os
import socket
import sys
from collections.abc import Awaitable, Callable
from dataclasses import replace

from shadowd.addresses import Published
from shadowd.errors import Code, ShadowError
from shadowd.sandbox.base import Sandbox
from shadowd.sandbox.policy import Policy
from shadowd.sandbox.proxy import Proxy, Stream, relay

_LOOPBACK = "127.0.0.1"
_PROXY_PORT = 3128
_MAX_SOCKETS = 250
_MAX_CONNECTIONS = 256
_Handler = Callable[[Stream], Awaitable[None]]


async def received(channel: socket.socket) -> list[int]:
    """The descriptors of its next message."""
    assert sys.platform != "win32"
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
        self._proxy = Proxy(policy.allow_hosts, tell)
        self._listeners: list[tuple[socket.socket, _Handler]] = []
        self._dialling = asyncio.Lock()
        self.proxy, self.channel = 0, -1
        with contextlib.ExitStack() as self._open:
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
        listener = self._open.enter_context(socket.create_server((_LOOPBACK, port)))
        self._listeners.append((listener, handler))
        return int(listener.getsockname()[1])

    def _publish(self, wish: Published) -> Published:
        port, handler = wish.port, functools.partial(self._inwards, wish.port)
        taken = wish.outer or port
        try:
            if self._is_apart:
                with contextlib.suppress(OSError):
                    return Published(port, self._listen(taken, handler))
                return Published(port, self._listen(wish.outer, handler))
            taken = port  # the command will listen on this machine's own
            socket.create_server((_LOOPBACK, port)).close()
            taken = wish.outer or port
            return Published(port, port if taken == port else self._listen(taken, handler))
        except OSError as error:
            message = f"The port {taken} cannot be published: {os.strerror(error.errno or 0)}."
            hint = "Choose another." if taken != port else "Give the server another port."
            hint = "Leave OUTER out, and a free port is chosen." if self._is_apart else hint
            raise ShadowError(Code.BAD_ARGUMENT, message, hint) from None

    async def serve(self) -> None:
        """Until it is cancelled, which ends every connection."""
        with self._open:
            async with asyncio.TaskGroup() as group:
                if self._is_apart:
                    async with self._dialling:
                        self._adopt(await received(self._channel))
                elif self.channel >= 0:
                    group.create_task(self._sandbox.serve(self._channel))
                for listener, handler in self._listeners:
                    group.create_task(_accept(listener, handler, group))
                await asyncio.Event().wait()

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


async def _accept(listener: socket.socket, handler: _Handler, group: asyncio.TaskGroup) -> None:
    """A command must not use up the daemon's descriptors."""
    loop, room = asyncio.get_running_loop(), asyncio.Semaphore(_MAX_CONNECTIONS)

    async def handle(connection: socket.socket) -> None:
        with contextlib.suppress(OSError, ValueError):
            client = await asyncio.open_connection(sock=connection)
            with contextlib.closing(client[1]):
                await handler(client)
        room.release()

    listener.setblocking(False)
    while await room.acquire():
        try:
            group.create_task(handle((await loop.sock_accept(listener))[0]))
        except OSError:
            room.release()
            await asyncio.sleep(0.1)
