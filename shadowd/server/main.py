"""The `shadowd` program. It takes its lock before it imports anything slow."""

import argparse
import os
import sys

from shadowd.errors import ShadowError
from shadowd.processes import GIT_LOCATIONS
from shadowd.server.instance import AlreadyRunning, claim
from shadowd.settings import load_settings
from shadowd.system import begin, notify_systemd
from shadowd_client.errors import ShadowdError
from shadowd_client.launch import ALREADY_RUNNING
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
        print(f"shadowd: {error}", file=sys.stderr)
        sys.exit(ALREADY_RUNNING)
    except (ShadowError, ShadowdError) as error:
        sys.exit(f"shadowd: {error.message}\n{error.hint}")
    except OSError as error:
        sys.exit(f"shadowd: {error}.\nCheck that folder, or point SHADOWD_HOME at another.")


def _run(places: Places, *, background: bool) -> None:
    places.check()
    systemd = os.environ.pop("NOTIFY_SOCKET", "")
    for name in GIT_LOCATIONS:
        os.environ.pop(name, None)
    leave_terminal = begin(detach=background)
    with claim(places):
        settings = load_settings(places.config, os.environ)
        os.chdir("/")

        def announce(state: str) -> None:
            leave_terminal()
            notify_systemd(systemd, state)

        # gRPC's fork handlers kill children. It reads this once, and our children need not see it.
        os.environ |= {"GRPC_ENABLE_FORK_SUPPORT": "0", "GIT_PYTHON_REFRESH": "quiet"}
        from shadowd.server.serve import serve

        serve(places, settings, announce, to_stderr=not background)
