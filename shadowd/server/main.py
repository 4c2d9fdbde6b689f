"""The `shadowd` program. It takes its lock before it imports anything slow."""

import argparse
import gc
import os
import sys
from typing import NoReturn

from shadowd.errors import FREE_SPACE, ShadowError, is_disk_full
from shadowd.process.child import GIT_LOCATIONS
from shadowd.server.instance import AlreadyRunning, claim
from shadowd.settings_files import load_settings
from shadowd.system import begin, notify_systemd
from shadowd_client.errors import ShadowdError
from shadowd_client.launch import ALREADY_RUNNING, DISK_FULL
from shadowd_client.places import Places
from shadowd_client.version import VERSION


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="shadowd",
        description="Runs the shadowd daemon in the foreground. shadowctl starts it when needed.",
        epilog="SHADOWD_HOME=DIR keeps the socket, the state and config.toml in one folder.",
    )
    parser.add_argument("--detach", action="store_true", help="go to the background once ready")
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    arguments = parser.parse_args()
    if arguments.version:
        print(f"shadowd {VERSION}")
        return
    try:
        _run(Places.find(), background=arguments.detach)
    except AlreadyRunning as error:
        _fail(str(error), ALREADY_RUNNING)
    except (ShadowError, ShadowdError, OSError) as error:
        if is_disk_full(error):
            _fail(f"The disk that holds {Places.find().state} is full.\n{FREE_SPACE}", DISK_FULL)
        if isinstance(error, OSError):
            _fail(f"{error}.\nCheck that folder, or point SHADOWD_HOME at another.")
        _fail(f"{error.message}\n{error.hint}")


def _fail(text: str, status: int = 1) -> NoReturn:
    print(f"shadowd: {text}", file=sys.stderr)
    sys.exit(status)


def _run(places: Places, *, background: bool) -> None:
    places.check()
    systemd = os.environ.pop("NOTIFY_SOCKET", "")
    for name in GIT_LOCATIONS:
        os.environ.pop(name, None)
    leave_terminal = begin(detach=background)
    with claim(places):
        settings = load_settings(places.config, os.environ)
        os.chdir("/")
        gc.set_threshold(20_000)  # at the usual 700, collecting takes a third of a parse's time

        def announce(state: str) -> None:
            leave_terminal()
            notify_systemd(systemd, state)

        # gRPC's fork handlers kill children. It reads this once, and our children need not see it.
        os.environ |= {"GRPC_ENABLE_FORK_SUPPORT": "0", "GIT_PYTHON_REFRESH": "quiet"}
        from shadowd.server.serve import serve

        serve(places, settings, announce, to_stderr=not background)
