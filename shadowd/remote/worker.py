"""What the daemon has Dask call on a worker. Importing it is quick, as the scheduler does too."""

import asyncio
import concurrent.futures
import contextlib
import functools
import importlib.metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shadowd.remote.machine import Machine

_POLL = 0.1


@functools.cache
def version() -> str:
    of = importlib.metadata.version
    return f"shadowd {of('shadow-workspace')} with Dask {of('distributed')}"


async def describe(dask_worker: Any) -> tuple[str, str, str]:
    """Its version, its kind, and why it cannot serve. No later version may change this shape."""
    return version(), *await _machine(dask_worker).describe()


@functools.cache
def _machine(worker: Any) -> "Machine":
    import dask.config

    from shadowd.remote.machine import Machine

    security = worker.security
    roles, parts = ("worker", "scheduler", "client"), ("key", "cert")  # one file may hold both
    named = (getattr(security, f"tls_{role}_{part}") for role in roles for part in parts)
    keys = [Path(file).resolve() for file in named if file and "\n" not in file]
    keys += [
        other for key in keys for end in ("key", "pem") for other in key.parent.glob(f"*.{end}")
    ]
    keys += (Path(path).resolve() for path in dask.config.paths if Path(path).exists())
    return Machine(Path(worker.local_directory).resolve() / "shadowd", sorted(set(keys)))


def run(name: str) -> None:
    """Holds one of the worker's slots. Dask stops no task, so this one looks whether it should."""
    from distributed import get_worker

    from shadowd.remote.link import Link
    from shadowd.remote.serving import serve

    worker: Any = get_worker()

    async def work() -> None:
        link = Link(worker.scheduler, name, is_worker=True)
        await serve(link, _machine(worker), worker.address)

    def is_wanted() -> bool:
        task = worker.state.tasks.get(name)
        return (
            bool(task) and task.state != "cancelled" and not worker.status.name.startswith("clos")
        )

    serving = asyncio.run_coroutine_threadsafe(work(), worker.loop.asyncio_loop)
    while is_wanted():
        with contextlib.suppress(concurrent.futures.TimeoutError):
            serving.result(_POLL)
            break
    serving.cancel()
