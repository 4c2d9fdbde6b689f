"""One daemon per socket and per store. gRPC would silently take over a live socket."""

import contextlib
import os
from collections.abc import Iterator

from filelock import FileLock, Timeout

from shadowd.store.reserve import Reserve
from shadowd.system import make_private
from shadowd_client.places import Places


class AlreadyRunning(Exception):
    pass


@contextlib.contextmanager
def claim(places: Places) -> Iterator[None]:
    """Makes the private folders and holds their locks, which the kernel frees however we end."""
    with contextlib.ExitStack() as stack:
        for folder in dict.fromkeys((places.state, places.run)):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            places.check()
            make_private(folder)
            try:
                stack.enter_context(FileLock(folder / "shadowd.lock", timeout=0))
            except Timeout:
                raise AlreadyRunning(_describe(places)) from None
        Reserve(places.state).release()  # until the daemon listens
        (places.state / "shadowd.pid").write_text(f"{os.getpid()}\n")
        stack.callback((places.state / "shadowd.pid").unlink, missing_ok=True)
        yield


def _describe(places: Places) -> str:
    try:
        who = f" (pid {int((places.state / 'shadowd.pid').read_text())})"
    except (OSError, ValueError):
        who = ""
    return f"A shadowd is already running{who} on {places.state}.\n`shadowctl stop` stops it."
