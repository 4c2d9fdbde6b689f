"""Windows: grpcio cannot dial a pipe, so it takes the port and the token from a private file."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from shadowd_client.system.address import Address

assert sys.platform == "win32"

ENDPOINT = "shadowd.json"
MAX_ENDPOINT_BYTES = 32_000
HAS_RUNTIME_FOLDER = False

_ADMINISTRATORS = "S-1-5-32-544"


def socket_target(endpoint: Path) -> str:
    return f"unix:{json.loads(endpoint.read_bytes())['pipe']}"


def locate(endpoint: Path) -> Address | None:
    """A live daemon keeps others from writing the file. A dead one's port may be anyone's."""
    try:
        try:
            endpoint.open("r+b").close()
        except PermissionError:
            found = json.loads(endpoint.read_bytes())
            metadata = (("authorization", f"Bearer {found['token']}"),)
            return Address(f"ipv4:127.0.0.1:{found['port']}", metadata, found["pipe"])
    except (OSError, ValueError):
        pass
    return None


def umask() -> int | None:
    return None


def is_ours(folder: Path) -> bool:
    """What an elevated program makes belongs to the administrators."""
    import pywintypes
    import win32api
    import win32security as security

    try:
        found = security.GetFileSecurity(str(folder), security.OWNER_SECURITY_INFORMATION)
    except pywintypes.error:
        return False
    token = security.OpenProcessToken(win32api.GetCurrentProcess(), security.TOKEN_QUERY)
    user = security.GetTokenInformation(token, security.TokenUser)[0]
    owner = security.ConvertSidToStringSid(found.GetSecurityDescriptorOwner())
    return owner in (security.ConvertSidToStringSid(user), _ADMINISTRATORS)


def quiet_start() -> dict[str, Any]:
    return {"creationflags": subprocess.CREATE_NO_WINDOW}


def shell(script: str | None) -> list[str]:
    program = os.environ.get("COMSPEC") or "cmd.exe"
    return [program] if script is None else [program, "/c", script]
