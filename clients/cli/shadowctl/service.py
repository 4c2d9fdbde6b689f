"""The systemd user unit. `systemd/shadowd.service` is this text, for a program in ~/.local/bin."""

import os
import sys
from pathlib import Path

from shadowd_client.errors import Refused
from shadowd_client.launch import ALREADY_RUNNING
from shadowd_client.places import Places

_UNIT = """\
[Unit]
Description=shadowd: try changes in shadows of a workspace

[Service]
# Not socket activation: grpcio cannot adopt a socket, and the call that started it would hang.
Type=notify
ExecStart={command}
{environment}Restart=on-failure
# Another shadowd is running.
RestartPreventExitStatus={already_running}
# The daemon ends its linters itself, and survives losing one to the OOM killer.
KillMode=mixed
OOMPolicy=continue
# No ProtectHome, PrivateTmp, RestrictNamespaces, SystemCallFilter or MemoryDenyWriteExecute:
# each hides workspaces or breaks the programs that check them.

[Install]
WantedBy=default.target
"""


def unit_text(command: str, home: Path | None = None) -> str:
    environment = f"Environment={_quoted(f'SHADOWD_HOME={home}')}\n" if home else ""
    return _UNIT.format(command=command, environment=environment, already_running=ALREADY_RUNNING)


def _quoted(word: str) -> str:
    """One word, as systemd.syntax(7) reads it."""
    word = word.replace("%", "%%")
    if not any(character in word for character in " \t\n\"'\\"):
        return word
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def install_unit() -> Path:
    import sysconfig

    if sys.platform != "linux":
        message = "There is systemd on Linux only."
        raise Refused("bad_argument", message, "Clients start the daemon.")

    program = Path(sysconfig.get_path("scripts"), "shadowd")
    words = [str(program)] if program.is_file() else [sys.executable, "-P", "-m", "shadowd"]
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    path = config / "systemd" / "user" / "shadowd.service"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(os.fsencode(unit_text(" ".join(map(_quoted, words)), Places.find().home)))
    except OSError as error:
        message = f"Could not write {path}: {error.strerror}."
        raise Refused("io_error", message, "Check that folder's permissions.") from None
    return path
