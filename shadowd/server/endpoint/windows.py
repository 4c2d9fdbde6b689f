"""A named pipe for this user alone. grpcio cannot listen on one, so a port stands behind it.

Any local user can reach that port, and any can see a pipe's name and take it once it is free. So
the name and the token are new at each start, and clients learn them from a private file.
"""

import asyncio
import contextlib
import json
import logging
import secrets
import sys
from collections.abc import AsyncIterator
from typing import Any

assert sys.platform == "win32"

import grpc

from shadowd.server.endpoint.relay import relay
from shadowd.server.endpoint.token import TokenCheck
from shadowd.system.windows.pipes import new_pipe, published
from shadowd_client.places import Places

log = logging.getLogger(__name__)

_WAITING = 32  # a client that finds none of them free is told that the pipe is busy


class Endpoint:
    def __init__(self, places: Places) -> None:
        self.name = rf"\\.\pipe\shadowd-{secrets.token_hex(12)}"
        self._check = TokenCheck()
        self.interceptors: list[grpc.aio.ServerInterceptor] = [self._check]
        self._places = places
        self._tasks: set[asyncio.Task[None]] = set()

    @contextlib.asynccontextmanager
    async def serving(self, server: grpc.aio.Server) -> AsyncIterator[None]:
        port = server.add_insecure_port("127.0.0.1:0")
        await server.start()
        for number in range(_WAITING):
            pipe = new_pipe(self.name, first=not number)
            self._tasks.add(asyncio.create_task(self._accept(pipe, port)))
        facts = {"pipe": self.name, "port": port, "token": self._check.token}
        try:
            with published(self._places.socket, json.dumps(facts).encode()):
                yield
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _accept(self, waiting: Any, port: int) -> None:
        """asyncio's own pipe server takes no access list, hence its private methods."""
        loop: Any = asyncio.get_running_loop()
        try:
            while True:
                with contextlib.suppress(OSError):  # the client has already left
                    await loop._proactor.accept_pipe(waiting)
                pipe, waiting = waiting, new_pipe(self.name, first=False)
                protocol = asyncio.StreamReaderProtocol(reader := asyncio.StreamReader())
                transport = loop._make_duplex_pipe_transport(pipe, protocol)
                writer = asyncio.StreamWriter(transport, protocol, reader, loop)
                self._tasks.add(
                    task := asyncio.create_task(relay(reader, writer, port, self._check.header))
                )
                task.add_done_callback(self._tasks.discard)
        except OSError:
            log.exception("the pipe takes no more clients")
        finally:
            waiting.close()
