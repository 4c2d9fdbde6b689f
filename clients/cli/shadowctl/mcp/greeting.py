"""Answers a host's opening requests before the SDK is loaded, which takes most of a second.

Codex does not wait that long: its model would start without the tools. Only a plainly valid
request is answered here. Any other ends the greeting, and is left to the SDK.
"""

import json
import sys
from typing import Any

from shadowctl.mcp.offer import Offer
from shadowd_client.version import VERSION

REPLAY_ID = "shadowd-replay"
"""Of a request that was answered here, and that the SDK must see to know the client."""

_KEY = "io.modelcontextprotocol/"
_SERVER = {"name": "shadowd", "version": VERSION}
_CAPABILITIES = {"tools": {"listChanged": False}}


def greet(offer: Offer) -> list[bytes] | None:
    """Returns the lines that the SDK must read first, or None if the host has left."""
    lines: list[bytes] = []
    opened_by = ""
    for line in sys.stdin.buffer:
        try:
            message = json.loads(line.decode())
        except (ValueError, RecursionError):
            message = None
        match message:
            case {"method": "notifications/initialized"} if "id" not in message:
                lines.append(line)
                continue
            case {"jsonrpc": "2.0", "method": str(method), "id": id} if type(id) in (int, str):
                result = _result(offer, opened_by, method, message.get("params", {}))
            case _:
                result = None
        if result is None:
            return [*lines, line]
        answer = {"jsonrpc": "2.0", "id": id, "result": result}
        sys.stdout.buffer.write(json.dumps(answer).encode() + b"\n")
        sys.stdout.buffer.flush()
        if not opened_by:
            opened_by = method
            lines.append(json.dumps(message | {"id": REPLAY_ID}).encode())
        if method == "tools/list":  # the SDK loads while the model thinks
            return lines
    return None


def _result(offer: Offer, opened_by: str, method: str, params: Any) -> dict[str, Any] | None:
    if not isinstance(params, dict) or not isinstance(meta := params.get("_meta", {}), dict):
        return None
    about = {"capabilities": _CAPABILITIES, "instructions": offer.instructions}
    results: dict[str, dict[str, Any]] = {"tools/list": {"tools": offer.tools}}
    if method == "initialize":
        match params:
            case {
                "protocolVersion": version,
                "capabilities": dict(),
                "clientInfo": {"name": str(), "version": str()},
            } if version in offer.handshake_versions and not opened_by:
                return about | {"protocolVersion": version, "serverInfo": _SERVER}
    elif params.keys() - {"_meta"}:
        return None
    elif opened_by == "initialize":
        return None if f"{_KEY}protocolVersion" in meta else (results | {"ping": {}}).get(method)
    elif meta.get(f"{_KEY}protocolVersion") in offer.envelope_versions:
        results["server/discover"] = about | {"supportedVersions": offer.envelope_versions}
        if method in results and isinstance(meta.get(f"{_KEY}clientCapabilities"), dict):
            envelope = {"resultType": "complete", "cacheScope": "private", "ttlMs": 0}
            return results[method] | envelope | {"_meta": {f"{_KEY}serverInfo": _SERVER}}
    return None
