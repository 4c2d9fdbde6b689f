"""What a host's settings are with shadowd's hooks and MCP server, and without them."""

import contextlib
import json
import os
import re
import shlex
import shutil
import sys
import sysconfig
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shadowctl.hosts import json_text
from shadowctl.hosts.catalog import FOLDER, Files, Host
from shadowctl.hosts.hook import SECONDS
from shadowd_client.errors import Refused

Contents = dict[Path, bytes | None]

_MARK = {"SHADOWD_INSTALLED": "1"}
"""Tells our entry for the MCP server from one that the user wrote, which is left alone."""
_PLUGIN_START = b"// Written by `shadowctl install"
_TOML_START = "[mcp_servers.shadowd]  # from `shadowctl install`"
_TOML_KEYS = rb"(\r?\n[^\[#\r\n][^\r\n]*)*"
_TOML_TABLE = re.compile(rb"(\A|\r?\n)%b%b(\r?\n)?" % (re.escape(_TOML_START.encode()), _TOML_KEYS))
_TOML_APPROVALS = re.compile(rb"(\r?\n)+\[mcp_servers\.shadowd\.[^\r\n]*" + _TOML_KEYS)
# Codex hands a server no others.
_PASSED_ON = ["SHADOWD_HOME", "SHADOWD_ENDPOINT", "XDG_STATE_HOME", "XDG_CONFIG_HOME"]


def program(*, shared: bool) -> str:
    """Settings that are `shared` with a team get the bare name, if any shell would find that."""
    own = shutil.which("shadowctl", path=sysconfig.get_path("scripts"))
    found = shutil.which("shadowctl")
    lasting = found and not Path(found).parent.with_name("pyvenv.cfg").exists()
    if (shared and lasting) or not (own or found):
        return "shadowctl"
    return Path(os.path.abspath(own or found or "")).as_posix()


def installed_programs(host: Host, file: Path) -> list[str]:
    """What our hooks in a file run: one for each event that has one."""
    with _reading(file):
        data = _load(file) or b""
        if host.plugin:
            found = re.search(rb"const PROGRAM = (.*)", data) if _is_our_plugin(data) else None
            return [json.loads(found[1]) for _ in host.events] if found else []
        hooks = json_text.read(data).get("hooks", {})
        groups = (group for event in host.events for group in hooks.get(event, ()))
        return [shlex.split(g["hooks"][0]["command"])[0] for g in groups if _is_ours(host, g)]


def obstacle(host: Host, file: Path) -> str:
    """Why the host will not read the file that is to hold its hooks, if so."""
    data = None if host.plugin else _load(file)
    found = [each for each in json_text.liberties(data or b"{}") if each not in host.tolerates]
    return f"{host.title} cannot read {file}, which has {' and '.join(found)}." if found else ""


def with_ours(host: Host, files: Files, program: str, *, mcp: bool = True) -> Contents:
    contents = {file: _load(file) for file in files}
    with _reading(files.hooks):
        contents[files.hooks] = _add_hooks(host, contents[files.hooks], program)
    with _reading(files.mcp):
        if mcp:
            contents[files.mcp] = _add_server(host, files.mcp, contents[files.mcp], program)
    return _changed(contents)


def without_ours(host: Host, files: Files) -> Contents:
    contents = {file: _load(file) for file in files}
    with _reading(files.mcp):
        contents[files.mcp] = _remove_server(host, files.mcp, contents[files.mcp])
    with _reading(files.hooks):
        data = contents[files.hooks]
        for event in () if host.plugin else reversed(list(host.events)):
            data = json_text.remove(data, ("hooks", event), lambda group: _is_ours(host, group))
        contents[files.hooks] = None if _is_our_plugin(data or b"") else data
    return _changed(contents)


def write(contents: Contents, top: Path | None = None) -> None:
    """Each file changes in one step, and a link to it stays a link.

    Folders below `top` that are left empty go too.
    """
    for file, data in contents.items():
        real = Path(os.path.realpath(file))
        try:
            if data is None and not file.is_symlink():
                file.unlink()
                with contextlib.suppress(OSError):
                    for folder in file.parents[:2]:
                        if top in folder.parents:
                            folder.rmdir()
            elif not real.exists():
                real.parent.mkdir(parents=True, exist_ok=True)
                real.write_bytes(data or b"")
            else:
                with tempfile.TemporaryDirectory(dir=real.parent) as folder_name:
                    empty = b"{}\n" if file.suffix.startswith(".json") else b""
                    (new := Path(folder_name, "new")).write_bytes(data or empty)
                    shutil.copymode(real, new)
                    new.replace(real)
        except OSError as error:
            message = f"Could not write {file}: {error.strerror}."
            raise Refused("io_error", message, "Check its permissions, and try again.") from None


@contextlib.contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, AttributeError) as error:
        why = error if isinstance(error, ValueError) else "a value is of an unexpected kind"
        message = f"The settings in {file} cannot be used: {why}."
        raise Refused("bad_config", message, "Nothing was changed. Mend the file.") from None


def _load(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        message = f"Could not read {file}: {error.strerror}."
        raise Refused("io_error", message, "Nothing was changed. Check that path.") from None


def _changed(contents: Contents) -> Contents:
    return {file: data for file, data in contents.items() if data != _load(file)}


def _is_our_plugin(data: bytes) -> bool:
    return data.startswith(_PLUGIN_START)


def _is_ours(host: Host, group: Any) -> bool:
    match group:
        case {"hooks": [{"command": str(command)}]}:
            ending = rf" hook {host.name}({re.escape(host.command_suffix)})?"
            return bool(re.fullmatch(rf"('[^']*|\S*)shadowctl(\.exe)?'?{ending}", command, re.I))
    return False


def _add_hooks(host: Host, data: bytes | None, program: str) -> bytes | None:
    if host.plugin:
        if data and not _is_our_plugin(data):
            raise ValueError("it is a plugin that shadowctl did not write")
        plugin = (FOLDER / host.plugin).read_bytes()
        return plugin.replace(b'"shadowctl"', json.dumps(program).encode())
    suffix = "" if sys.platform == "win32" else host.command_suffix
    command = f"{shlex.quote(program)} hook {host.name}{suffix}"
    for name, event in host.events.items():
        timeout = SECONDS[event] * host.timeout_scale
        group = {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
        if group not in json_text.read(data).get("hooks", {}).get(name, ()):
            data = json_text.remove(data, ("hooks", name), lambda old: _is_ours(host, old))
            data = json_text.add(data, ("hooks", name), group, append=True)
    return data


def _server_path(host: Host) -> tuple[str, str]:
    return "mcp" if host.plugin else "mcpServers", "shadowd"


def _toml_servers(data: bytes | None) -> Any:
    return tomllib.loads((data or b"").decode("utf-8-sig")).get("mcp_servers", {})


def _add_server(host: Host, file: Path, data: bytes | None, program: str) -> bytes | None:
    if file.suffix == ".toml":
        if _toml_servers(data).get("shadowd", {}).get("command") == program:
            return data
        if "shadowd" in _toml_servers(data := _remove_server(host, file, data)):
            return data
        keys = {"command": program, "args": ["mcp"], "env_vars": _PASSED_ON}
        lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items())
        newline = b"\r\n" if data and b"\r\n" in data else b"\n"
        table = newline.join(map(str.encode, (_TOML_START, *lines, "")))
        _toml_servers(data := data + newline + table if data else table)
        return data
    entry: object = {"command": program, "args": ["mcp"], "env": _MARK}
    if host.plugin:
        entry = {"type": "local", "command": [program, "mcp"], "environment": _MARK}
    table_name, name = path = _server_path(host)
    if json_text.read(data).get(table_name, {}).get(name) == entry:
        return data
    if name in json_text.read(data := _remove_server(host, file, data)).get(table_name, {}):
        return data
    return json_text.add(data, path, entry, append=False)


def _remove_server(host: Host, file: Path, data: bytes | None) -> bytes | None:
    if file.suffix != ".toml":
        return json_text.remove(data, _server_path(host), lambda entry: _MARK in entry.values())
    if not data or _TOML_START.encode() not in data:
        return data
    _toml_servers(data := _TOML_TABLE.sub(b"", _TOML_APPROVALS.sub(b"", data)))
    return data or None
