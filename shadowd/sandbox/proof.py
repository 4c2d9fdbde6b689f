"""Has a sandbox that mounts nothing show, on this machine, that it confines."""

import secrets
import shlex
import socket
from pathlib import Path

from shadowd.process.launch import PYTHON
from shadowd.sandbox.base import Access, Sandbox
from shadowd.sandbox.policy import Policy
from shadowd.system import remove_tree

_TRIAL = """
import _socket, sys
def connect(): _socket.socket().connect(("127.0.0.1", int(sys.argv[1])))
open("inside", "w")
for what, do in ("a write outside", lambda: open("../real/a", "w")), ("a connection", connect):
    try: do()
    except OSError: continue
    sys.exit(f"it let {what} through")
"""


async def fault_of(sandbox: Sandbox, scratch: Path) -> str:
    """A write inside must work, and a write outside and a connection must both fail."""
    folder = scratch / secrets.token_hex(4)
    real, view = folder / "real", folder / "view"
    try:
        real.mkdir(parents=True)
        view.mkdir()
        with socket.create_server(("127.0.0.1", 0)) as server:
            script = shlex.join([*PYTHON, "-c", _TRIAL, str(server.getsockname()[1])])
            access = Access(real, view, needed=[Path(PYTHON[0]).parent.parent])
            fault = await sandbox.attempt(script, Policy(), access)
        return fault or ("" if (view / "inside").exists() else "it did not start the command")
    except OSError as error:
        return str(error)
    finally:
        remove_tree(folder)
