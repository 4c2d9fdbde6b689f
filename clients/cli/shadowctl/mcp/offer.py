"""What the server says of itself and of its tools. It needs neither the SDK nor a daemon."""

import json
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shadowd_client.errors import ShadowdError
from shadowd_client.places import Places

COMMANDS = ("check", "run", "compare")
"""The tools that can run the project's code."""
LISTING = Path(__file__).with_name("listing.json")
"""The tools' schemas and the SDK's protocol versions. `make stubs` generates it."""

_READERS = ("read", "search", "navigate", "diff")
_INSTRUCTIONS = (
    "Try changes in a shadow of {workspace} before they touch the user's files: try_edit until "
    "the report is clean, `check` for broken tests, then {end}. Paths start at that folder."
)


@dataclass(frozen=True)
class Offer:
    instructions: str
    tools: list[dict[str, Any]]
    containment: set[str]
    handshake_versions: list[str]
    """Those that open with `initialize`."""
    envelope_versions: list[str]
    """Those in which each request names its version."""


def make_offer(workspace: str, *, allow_promote: bool) -> Offer:
    listing, held = json.loads(LISTING.read_bytes()), containment()
    tools = [
        tool | {"annotations": _annotations(tool["name"], held)}
        for tool in listing.pop("tools")
        if allow_promote or tool["name"] != "promote"
    ]
    end = "promote" if allow_promote else "tell the user the shadow_id, to review and promote"
    return Offer(_INSTRUCTIONS.format(workspace=ascii(workspace), end=end), tools, held, **listing)


def _annotations(name: str, held: set[str]) -> dict[str, bool]:
    return {
        "readOnlyHint": name in _READERS,
        "destructiveHint": name == "promote" or (name in COMMANDS and "run.contained" not in held),
        "openWorldHint": name in COMMANDS and "run.offline" not in held,
    }


def containment() -> set[str]:
    """Of the two capabilities, those that a daemon would have under the user's settings."""
    try:
        settings = tomllib.loads(Places.find().config.read_text("utf-8-sig"))
    except FileNotFoundError:
        settings = {}
    except (OSError, ValueError, ShadowdError):
        return set()
    sandbox = settings.get("sandbox", {})
    if not isinstance(sandbox, dict) or sandbox.get("policy") == "none":
        return set()
    holes = {
        "run.offline": any(map(sandbox.get, ("network", "allow_hosts", "connect"))),
        "run.contained": sandbox.get("writable") or sandbox.get("private_tmp") is False,
    }
    return {name for name, found in holes.items() if not found}
