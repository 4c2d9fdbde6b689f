"""A Unix socket. gRPC sees no peer credentials, so its private folder is the only guard."""

import contextlib
from collections.abc import AsyncIterator

import grpc

from shadowd_client.places import Places


class Endpoint:
    def __init__(self, places: Places) -> None:
        self.name = str(places.socket)
        """What any gRPC client can dial, after `unix:`."""
        self.interceptors: list[grpc.aio.ServerInterceptor] = []
        self._places = places

    @contextlib.asynccontextmanager
    async def serving(self, server: grpc.aio.Server) -> AsyncIterator[None]:
        """Starts the server, and lets clients find it. Hold the daemon's locks."""
        files = (self._places.run_link, self._places.socket)
        for file in files:
            file.unlink(missing_ok=True)
        try:
            self._places.run_link.symlink_to(self._places.run)
            server.add_insecure_port(self._places.target)
            await server.start()
            yield
        finally:
            for file in files:
                file.unlink(missing_ok=True)
