"""The daemon's life: logging, recovery, the gRPC server, and an orderly end."""

import asyncio
import contextlib
import logging
import logging.handlers
import os
import signal
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from shadowd.daemon.app import App
from shadowd.errors import ShadowError
from shadowd.promote.journal import recover
from shadowd.server.calls.base import SERVER_OPTIONS
from shadowd.server.endpoint import Endpoint
from shadowd.server.servicer import Servicer
from shadowd.settings import Settings
from shadowd.system import STOP_SIGNALS
from shadowd_client.places import Places
from shadowd_client.v1 import shadow_pb2, shadow_pb2_grpc
from shadowd_client.version import VERSION

log = logging.getLogger(__name__)

_SERVICE = shadow_pb2.DESCRIPTOR.services_by_name["ShadowService"].full_name
_GRACE, _TIDYING = 3.0, 3.0
_THREADS = 128  # most of them wait, on git or on a workspace's lock
_LOG_BYTES = 2 << 20
_LOG_BACKUPS = 3


def serve(
    places: Places, settings: Settings, announce: Callable[[str], None], *, to_stderr: bool
) -> None:
    file = logging.handlers.RotatingFileHandler(
        places.log, "a", _LOG_BYTES, _LOG_BACKUPS, "utf-8", errors="backslashreplace"
    )
    logging.basicConfig(
        format="%(asctime)s %(levelname)s %(message)s",
        handlers=[file, logging.StreamHandler()] if to_stderr else [file],
    )
    logging.getLogger("shadowd").setLevel(logging.INFO)
    asyncio.run(_serve(places, settings, announce))


async def _serve(places: Places, settings: Settings, announce: Callable[[str], None]) -> None:
    stop = asyncio.Event()
    loop, endpoint = asyncio.get_running_loop(), Endpoint(places)
    loop.set_default_executor(ThreadPoolExecutor(_THREADS))
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    private = [places.state.resolve(), places.run.resolve()]
    environment = {k: v for k, v in os.environ.items() if k != "GRPC_ENABLE_FORK_SUPPORT"}
    app = App(private[0], settings, time.time, private, places.config.resolve(), environment)
    try:
        server = grpc.aio.server(options=SERVER_OPTIONS, interceptors=endpoint.interceptors)
        os.environ.pop("GRPC_ENABLE_FORK_SUPPORT", None)
        recover(app.store)
        app.store.reserve.refill()  # or the commands' work would use it up
        app.recorder.recover(app.views, app.gate)
        app.store.reserve.release()
        with contextlib.suppress(ShadowError):  # on a full disk, `gc` must still be reachable
            await app.housekeeping.tidy()
        servicer = Servicer(app, places, endpoint.name, stop)
        shadow_pb2_grpc.add_ShadowServiceServicer_to_server(servicer, server)
        checks = health.aio.HealthServicer()
        await checks.set(_SERVICE, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(checks, server)
        services = (_SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME)
        reflection.enable_server_reflection(services, server)
        async with endpoint.serving(server):
            chores = [
                asyncio.create_task(app.housekeeping.run()),
                asyncio.create_task(_watch(places, stop)),
            ]
            log.info("shadowd %s (pid %d) listens on %s", VERSION, os.getpid(), endpoint.name)
            app.store.reserve.refill()
            announce("READY=1")

            await stop.wait()
            announce("STOPPING=1")
            for chore in chores:
                chore.cancel()
            app.unsaved.close()
            app.events.close()
            await app.finish_writing()
            loop.call_later(_GRACE + _TIDYING, _leave, app)
            await checks.enter_graceful_shutdown()
            await servicer.inner.close()
            await server.stop(_GRACE)
    finally:
        await app.close()
    log.info("stopped")


def _leave(app: App) -> None:
    """No cancellation reaches a thread that copies a stage. The next start removes what is left."""
    with contextlib.suppress(ShadowError):
        app.save()
    log.info("stopped without waiting for the linters")
    os._exit(0)


async def _watch(places: Places, stop: asyncio.Event) -> None:
    """Without its socket, as after a logout, a daemon only keeps the next one from starting."""
    while places.socket.exists():
        await asyncio.sleep(1)
    log.warning("%s is gone", places.socket)
    stop.set()
