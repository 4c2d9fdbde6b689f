"""The variables and programs that a sandboxed command needs."""

import functools
import importlib.util
import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from shadowd.sandbox.policy import Policy

_PROXY = re.compile(r"(npm_config_)?(https?|ftp|grpc|all)_proxy|npm_config_proxy", re.IGNORECASE)
_TO_THE_PROXY = ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"]
_TO_THE_PROXY += ["YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"]
# They would try again for up to a minute, in silence.
_OFFLINE = {"npm_config_prefer_offline": "true", "UV_OFFLINE": "1"}
_OFFLINE |= dict.fromkeys(
    ("npm_config_fetch_retries", "pnpm_config_fetch_retries", "CARGO_NET_RETRY"), "0"
)


def sandbox_environment(
    given: Mapping[str, str], policy: Policy, temporary: Path | None = None, proxy: int = 0
) -> dict[str, str]:
    """Without the variables that lead to what the sandbox keeps out of reach.

    `temporary` stands for /tmp, where that cannot be replaced.
    """
    # A proxy would be asked even for the command's own servers.
    env = {k: v for k, v in given.items() if policy.network or not _PROXY.fullmatch(k)}
    if policy.private_tmp:
        names = [name for name in ("TMPDIR", "TMP", "TEMP") if name in env or temporary]
        env |= dict.fromkeys(names, str(temporary or "/tmp"))
    if proxy:
        named = {rule.name for rule in policy.allow_hosts}
        direct = ",".join(name for name in ("localhost", "127.0.0.1", "::1") if name not in named)
        env |= dict.fromkeys(_TO_THE_PROXY, f"http://127.0.0.1:{proxy}")
        env |= {"no_proxy": direct, "NO_PROXY": direct, "NODE_USE_ENV_PROXY": "1"}
    return _OFFLINE | env if policy.offline else env


@functools.cache
def own_installation() -> list[Path]:
    """What `shadowctl` needs inside. An editable install has its code outside its environment."""
    specs = filter(None, map(importlib.util.find_spec, ("shadowctl", "shadowd_client")))
    sources = (Path(spec.origin).parent for spec in specs if spec.origin)
    return [Path(sys.base_prefix), Path(sys.prefix), *sources]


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
