"""The answers that `shadowctl mcp` gives before it has loaded the SDK, on the wire."""

import contextlib
import json
import subprocess

import pytest

from shadowctl.mcp.offer import containment
from shadowd.server import info
from shadowd.settings_files import load_settings
from tests.support import BIN, started, write

CLIENT = {"name": "claude-code", "version": "1"}
KEY = "io.modelcontextprotocol/"


def initialize(version="2025-06-18"):
    return "initialize", {"protocolVersion": version, "capabilities": {}, "clientInfo": CLIENT}


def enveloped(method, version="2026-07-28"):
    meta = {"protocolVersion": version, "clientCapabilities": {}, "clientInfo": CLIENT}
    return method, {"_meta": {KEY + key: value for key, value in meta.items()}}


HANDSHAKE = [initialize(), ("notifications/initialized", {}), ("ping", {}), ("tools/list", {})]
DISCOVERY = [enveloped("server/discover"), enveloped("server/discover"), enveloped("tools/list")]


@contextlib.contextmanager
def host(home, ws, env=()):
    """Gives a function that sends its messages all at once, and returns the answers in order."""
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": home.env | dict(env)}
    with started([BIN / "shadowctl", "mcp", "--workspace", ws], **options) as server:

        def ask(*messages):
            ids = []
            for number, (method, params) in enumerate(messages):
                message = {"jsonrpc": "2.0", "method": method, "params": params}
                if not method.startswith("notifications/"):
                    ids.append(number)
                    message["id"] = number
                server.stdin.write(json.dumps(message).encode() + b"\n")
            server.stdin.flush()
            answers = {(a := json.loads(server.stdout.readline()))["id"]: a for _ in ids}
            return [answers[id].get("result", answers[id].get("error")) for id in ids]

        yield ask
        server.stdin.close()
        assert (server.stdout.read(), server.wait()) == (b"", 0)


@pytest.mark.parametrize("opening", [HANDSHAKE, DISCOVERY])
def test_the_first_answers_need_no_sdk_or_daemon_and_are_the_sdks_own(home, ws, tmp_path, opening):
    heavy = {f"{name}.py": "import os; os._exit(0)" for name in ("mcp", "grpc", "asyncio")}
    with host(home, ws, {"PYTHONPATH": str(write(tmp_path / "heavy", heavy))}) as ask:
        quick = ask(*opening)
    with host(home, ws) as ask:
        call = "tools/call", opening[-1][1] | {"name": "no_such_tool"}
        *first, refusal = ask(*opening, call)
        assert first == quick == ask(*opening), "the second time, the SDK answers"
    # The SDK has learnt who the client is: Claude Code gets the text alone.
    assert "try_edit" in refusal["content"][0]["text"] and "structuredContent" not in refusal
    assert not (home.path / "run").exists()


def test_the_sdk_negotiates_any_other_version(home, ws):
    with host(home, ws) as ask:
        assert ask(initialize("1999-01-01"))[0]["protocolVersion"] == "2025-11-25"
    with host(home, ws) as ask:
        assert ask(enveloped("server/discover", "2099-01-01"))[0]["data"]["supported"]


@pytest.mark.parametrize(
    "sandbox",
    [
        *("", 'policy = "none"', 'policy = "read-only"', "network = true", "network = false"),
        *('allow_hosts = ["example.invalid"]', "connect = [5432]", "publish = [8000]"),
        *('writable = ["/srv"]', "writable = []", "private_tmp = false", "git_writes = true"),
    ],
)
def test_the_settings_are_read_as_the_daemon_reads_them(tmp_path, monkeypatch, sandbox):
    monkeypatch.setenv("SHADOWD_HOME", str(tmp_path))
    (config := tmp_path / "config.toml").write_text(f"[sandbox]\r\n{sandbox}", "utf-8-sig")
    assert containment() == set(info.containment(load_settings(config, {}).sandbox))
