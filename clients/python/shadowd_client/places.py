"""Where the socket, the state and the settings are."""

import contextlib
import os
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from shadowd_client import system
from shadowd_client.errors import Unavailable
from shadowd_client.system.address import Address

ENDPOINT_VARIABLE = "SHADOWD_ENDPOINT"
"""For a command in a shadow: a token, a gRPC target and the daemon's state folder."""


class Places(NamedTuple):
    run: Path
    state: Path
    config: Path
    home: Path | None = None
    """The one folder that holds the others, if there is one."""

    @classmethod
    def find(cls, home: str | os.PathLike[str] | None = None) -> "Places":
        """Under `home`, else under SHADOWD_HOME, else where the platform keeps such things."""
        if home := home or os.environ.get("SHADOWD_HOME"):
            root = Path(os.path.abspath(os.path.expanduser(home)))
            return cls(root / "run", root / "state", root / "config.toml", root)
        import warnings

        import platformdirs

        folders = platformdirs.PlatformDirs("shadowd", appauthor=False)
        try:
            state, config = folders.user_state_path, folders.user_config_path
        except (OSError, RuntimeError) as error:
            message = f"There is no place for shadowd's state: {error}."
            raise Unavailable("bad_config", message, "Set HOME or SHADOWD_HOME.") from None
        run = state / "run"
        # platformdirs refuses a runtime folder that others could write to.
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(OSError):
            run = folders.user_runtime_path
        found = cls(run, state, config / "config.toml")
        if os.path.exists(found.run_link / found.socket.name):
            return found._replace(run=found.run_link.readlink())
        # Containers and cron jobs have no runtime folder.
        return (
            found
            if system.HAS_RUNTIME_FOLDER and os.access(run.parent, os.W_OK)
            else found._replace(run=state / "run")
        )

    @property
    def inner(self) -> Address | None:
        """The way to the daemon from a command that it runs, unless another home is asked for."""
        match os.environ.get(ENDPOINT_VARIABLE, "").split(" ", 2):
            case token, target, state if not self.home or self.state == Path(state):
                return Address(target, (("authorization", f"Bearer {token}"),), None)
        return None

    def locate(self) -> Address | None:
        """None unless a daemon is there now."""
        if (inner := self.inner) and inner.target == "none":
            message = "This command runs in a shadow, whose sandbox has no way to shadowd."
            hint = "On this machine, only a --live command with some --connect or --allow-host has."
            raise Unavailable("no_daemon", message, hint)
        return inner or system.locate(self.socket)

    @property
    def run_link(self) -> Path:
        """Leads to the running daemon's socket folder, should it have chosen another than we."""
        return self.state / "running"

    @property
    def socket(self) -> Path:
        """On Windows, a file that names the pipe."""
        return self.run / system.ENDPOINT

    @property
    def log(self) -> Path:
        return self.state / "shadowd.log"

    @property
    def target(self) -> str:
        """The socket as gRPC names it."""
        return system.socket_target(self.socket)

    def check(self) -> None:
        """Refuses a socket that cannot work, or that someone else could be listening on."""
        if self.inner:
            return
        if (length := len(os.fsencode(self.socket))) > system.MAX_ENDPOINT_BYTES:
            raise Unavailable(
                "bad_config",
                f"The socket's path {self.socket} has {length} bytes; "
                f"the limit is {system.MAX_ENDPOINT_BYTES}.",
                "Set SHADOWD_HOME to a shorter path.",
            )
        for folder in (self.run, self.state):
            try:
                status = folder.stat()
            except OSError:
                continue
            if not stat.S_ISDIR(status.st_mode) or not system.is_ours(folder):
                message = f"{folder} is not a folder that belongs to you."
                raise Unavailable("bad_config", message, "Remove it, or set SHADOWD_HOME.")


def find_workspace(start: str | os.PathLike[str] = ".") -> Path:
    """The repository that encloses a folder, else that folder."""
    here = Path(os.path.realpath(start))
    return next((up for up in (here, *here.parents) if os.path.lexists(up / ".git")), here)


def active_python(environment: Mapping[str, str] = os.environ) -> str:
    return environment.get("VIRTUAL_ENV") or environment.get("CONDA_PREFIX") or ""
