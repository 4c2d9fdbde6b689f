"""The typed client for shadowd.

    with connect() as daemon:
        shadow = daemon.open("path/to/project")
        shadow.apply(model_reply)
        if shadow.lint().clean:
            shadow.promote()

Names are imported on first use, so that the daemon can find its socket before it loads gRPC and
`shadowctl --help` loads none of it.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from shadowd_client.aio import AsyncDaemon as AsyncDaemon
    from shadowd_client.aio import AsyncShadow as AsyncShadow
    from shadowd_client.aio import connect_async as connect_async
    from shadowd_client.errors import *  # noqa: F403
    from shadowd_client.holds import AsyncHold as AsyncHold
    from shadowd_client.holds import Hold as Hold
    from shadowd_client.places import Places as Places
    from shadowd_client.places import find_workspace as find_workspace
    from shadowd_client.processes import AsyncProcess as AsyncProcess
    from shadowd_client.processes import Process as Process
    from shadowd_client.results import *  # noqa: F403
    from shadowd_client.streams import AsyncStream as AsyncStream
    from shadowd_client.streams import Stream as Stream
    from shadowd_client.sync import Daemon as Daemon
    from shadowd_client.sync import Shadow as Shadow
    from shadowd_client.sync import connect as connect

_HOMES = {
    "aio": ("AsyncDaemon", "AsyncShadow", "connect_async"),
    "errors": ("NeedsAttention", "OldDaemon", "Refused", "ShadowdError", "Unavailable"),
    "holds": ("AsyncHold", "Hold"),
    "places": ("Places", "find_workspace"),
    "processes": ("AsyncProcess", "Process"),
    "streams": ("AsyncStream", "Stream"),
    "sync": ("Daemon", "Shadow", "connect"),
}


def __getattr__(name: str) -> object:
    if name == "__all__":
        results = importlib.import_module(f"{__name__}.results").__all__
        return [*results, *(key for keys in _HOMES.values() for key in keys)]
    home = next((module for module, names in _HOMES.items() if name in names), "results")
    if home != "results" or name[:1].isupper():
        module = importlib.import_module(f"{__name__}.{home}")
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
