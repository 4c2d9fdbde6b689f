"""The variables and programs that a sandboxed command needs."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from shadowd.sandbox.policy import Policy

CACHE = Path("/run/shadowd-cache")
"""Where a sandboxed command finds a cache folder of its shadow's."""

# These tools fail when their cache is read-only. By variable, with its usual place.
_CACHES = {
    "npm_config_cache": ".npm",
    "GOCACHE": ".cache/go-build",
    "UV_CACHE_DIR": ".cache/uv",
    "CCACHE_DIR": ".cache/ccache",
    "SCCACHE_DIR": ".cache/sccache",
    "GOLANGCI_LINT_CACHE": ".cache/golangci-lint",
    "STATICCHECK_CACHE": ".cache/staticcheck",
}
_PROXY = re.compile(r"(npm_config_)?(https?|ftp|grpc|all)_proxy|npm_config_proxy", re.IGNORECASE)


def sandbox_environment(
    given: Mapping[str, str], policy: Policy, workspace: Path
) -> dict[str, str]:
    """Without the variables that lead to what the sandbox keeps out of reach."""
    # A proxy would be asked even for the command's own servers.
    env = {k: v for k, v in given.items() if policy.network or not _PROXY.fullmatch(k)}
    if policy.private_tmp:
        env |= {name: "/tmp" for name in ("TMPDIR", "TMP", "TEMP") if name in env}
    for name, usual in _CACHES.items():
        place = Path(env.get(name) or f"{env.get('HOME', '')}/{usual}")
        if not any(map(place.is_relative_to, (workspace, *policy.writable))):
            env[name] = str(CACHE / name.lower())
    return env


def programs(env: Mapping[str, str], command: str) -> Iterator[Path]:
    """The installations that a command may need, wherever they lie."""
    folders = [Path(folder) for folder in env["PATH"].split(os.pathsep) if folder.startswith("/")]
    files = [Path(command)] if command.startswith("/") else []
    files += (folder / "python" for folder in folders if os.path.islink(folder / "python"))
    files += [Path(os.path.realpath(file)) for file in files]
    yield from files
    yield from (up for file in files for up in file.parents if up.name == "node_modules")
    for folder in (*folders, *(file.parent for file in files)):
        if folder.name == "bin":
            yield folder.parent
    yield from folders
