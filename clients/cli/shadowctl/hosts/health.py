"""Whether a host will really run the hooks that are installed for it."""

import json
import os
import shutil
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shadowctl.hosts import NAMES, catalog, json_text
from shadowctl.hosts.catalog import Host
from shadowctl.hosts.installing import installed_programs, obstacle
from shadowd_client import Check
from shadowd_client.errors import Refused

_PATIENCE = 20
_GEMINI_TRUST = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}


def checks(project: Path) -> Iterator[Check]:
    found = [check for name in NAMES if (check := _check(catalog.load(name), project))]
    yield from found or [Check("hooks", True, "none; `shadowctl install HOST` adds them", "")]


def _check(host: Host, project: Path) -> Check | None:
    files = [host.files(project).hooks, host.files(None).hooks]
    try:
        programs = {file: installed_programs(host, file) for file in files}
    except Refused as error:
        return Check(host.name, False, error.message, "") if _mention_us(files) else None
    if not (programs := {file: found for file, found in programs.items() if found}):
        return None
    where = f"hooks in {' and '.join(map(str, programs))}"
    again = f"Run `shadowctl install {host.name}` again."
    for file in programs:
        if why := obstacle(host, file):
            return Check(host.name, False, f"the {where} will not run", why)
    if max(map(len, programs.values())) < len(host.events):
        return Check(host.name, False, f"some {where} are missing", again)
    for program in {program for found in programs.values() for program in found}:
        if not shutil.which(program):
            return Check(host.name, False, f"the {where} run {program}, which is missing", again)
    ask = {"claude": _claude, "codex": _codex, "gemini": _gemini}.get(host.name)
    ok, state, hint = ask(host, project) if ask else (True, "will run", "")
    return Check(host.name, ok, f"the {where} {state}", hint)


def _mention_us(files: list[Path]) -> bool:
    return any(os.access(f, os.R_OK) and b"shadowctl" in f.read_bytes() for f in files)


def _setting(files: list[Path], *keys: str) -> Any:
    """From the first file that has it."""
    for file in files:
        try:
            found = json_text.read(file.read_bytes())
            for key in keys:
                found = found[key]
        except (OSError, ValueError, LookupError, TypeError):
            continue
        return found
    return None


def _claude(host: Host, project: Path) -> tuple[bool, str, str]:
    own, user = host.files(project).hooks, host.files(None)
    if _setting([own.with_name("settings.local.json"), own, user.hooks], "disableAllHooks"):
        return False, "are switched off", "Remove disableAllHooks from its settings."
    folders = (folder.as_posix() for folder in (project, *project.parents))
    if any(_setting([user.mcp], "projects", f, "hasTrustDialogAccepted") for f in folders):
        return True, "will run", ""
    return True, "will run with -p, but the folder is not trusted yet", host.trust


def _gemini(host: Host, project: Path) -> tuple[bool, str, str]:
    user = host.files(None).hooks
    if _setting([host.files(project).hooks, user], "hooksConfig", "enabled") is False:
        return False, "are switched off", "Remove hooksConfig.enabled from its settings."
    if _gemini_trusts(host, project):
        return True, "will run", ""
    return False, "will not run, as the folder is not trusted", host.trust


def trust_variables(host: Host, project: Path) -> dict[str, str]:
    """They carry the user's trust in a project over to a view of it at another path."""
    return _GEMINI_TRUST if host.name == "gemini" and _gemini_trusts(host, project) else {}


def _gemini_trusts(host: Host, project: Path) -> bool:
    user = host.files(None).hooks
    asks = _setting([user], "security", "folderTrust", "enabled") is not False
    rules = _setting([user.with_name("trustedFolders.json")]) or {}
    covering = (
        (len(path), rule)
        for path, rule in rules.items()
        if project.is_relative_to(Path(path).parent if rule == "TRUST_PARENT" else path)
    )
    trusted = max(covering, default=(0, ""))[1] in ("TRUST_FOLDER", "TRUST_PARENT")
    return trusted or not asks or _GEMINI_TRUST.items() <= os.environ.items()


def _codex(host: Host, project: Path) -> tuple[bool, str, str]:
    if not (program := shutil.which(host.name)):
        return False, "may not be trusted: there is no codex on PATH to ask", host.trust
    listed = [hook for hook in codex_hooks(program, project) if "shadowctl" in str(hook)]
    running = {h["eventName"] for h in listed if h["enabled"] and h["trustStatus"] == "trusted"}
    if len(running) < len(host.events):
        return False, "will not run, as they are not trusted", host.trust
    return True, "will run", ""


def codex_hooks(program: str, project: Path) -> list[Any]:
    """Only Codex can tell whether a hook is still the one that the user approved."""
    greeting = {"clientInfo": {"name": "shadowctl", "version": "1"}}
    requests = (
        {"id": 1, "method": "initialize", "params": greeting},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(project)]}},
    )
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([program, "app-server"], stderr=subprocess.DEVNULL, **pipes) as server:
        assert server.stdin and server.stdout
        (timer := threading.Timer(_PATIENCE, server.terminate)).start()
        try:
            os.write(
                server.stdin.fileno(), "".join(f"{json.dumps(r)}\n" for r in requests).encode()
            )
            reply = next(r for r in map(json.loads, server.stdout) if r.get("id") == 2)
            return list(reply["result"]["data"][0]["hooks"])
        except (OSError, ValueError, LookupError, StopIteration):
            return []
        finally:
            timer.cancel()
            server.terminate()
