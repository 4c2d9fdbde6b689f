"""Linux and macOS: a Unix socket."""

import contextlib
import errno
import os
import socket
import struct
import sys
import threading
from pathlib import Path
from typing import Any
from urllib.parse import quote

from shadowd_client.errors import Unavailable
from shadowd_client.system.address import Address

assert sys.platform != "win32"

ENDPOINT = "shadowd.sock"
"""What a running daemon puts into its folder."""
MAX_ENDPOINT_BYTES = 103 if sys.platform == "darwin" else 107
HAS_RUNTIME_FOLDER = sys.platform != "darwin"  # its stand-in is a cache, and a long path

_setting_umask = threading.Lock()


def socket_target(endpoint: Path) -> str:
    return f"unix://{quote(os.fsencode(endpoint))}"


def locate(endpoint: Path) -> Address | None:
    """None unless a daemon is there now. A killed one leaves its endpoint behind."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(5)
        try:
            status = endpoint.stat()
            probe.connect(os.fspath(endpoint))
        except (BlockingIOError, TimeoutError):  # there, but busy
            pass
        except OSError as error:
            if error.errno != errno.EPERM:
                return None
            message = f"A sandbox around this command keeps it from {endpoint}."
            hint = "Run it outside that sandbox. An agent's hooks and MCP servers are outside."
            raise Unavailable("no_daemon", message, hint) from None
        if pid := _if_suspended(probe):
            message = f"shadowd (pid {pid}) is suspended, and cannot answer."
            raise Unavailable("no_answer", message, f"`kill -CONT {pid}` lets it go on.")
    return Address(socket_target(endpoint), (), (status.st_ino, status.st_ctime_ns))


def _if_suspended(probe: socket.socket) -> int:
    """The listener's pid, if a signal has stopped it; else 0. Only Linux tells."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            pid: int = struct.unpack(
                "3i", probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
            )[0]
            if Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2].startswith(b"T"):
                return pid
    return 0


def umask() -> int | None:
    """Without /proc it can be read only by setting it, which other threads would notice."""
    with contextlib.suppress(OSError, IndexError):
        return int(Path("/proc/self/status").read_bytes().partition(b"\nUmask:")[2].split()[0], 8)
    with _setting_umask:
        os.umask(found := os.umask(0o077))
    return found


def is_ours(folder: Path) -> bool:
    return folder.stat().st_uid == os.geteuid()


def quiet_start() -> dict[str, Any]:
    """The `subprocess` options that keep a child apart from our terminal."""
    return {"start_new_session": True}


def shell(script: str | None) -> list[str]:
    """The words that run a script, or else the user's own shell."""
    return [os.environ.get("SHELL") or "sh"] if script is None else ["sh", "-c", script]
