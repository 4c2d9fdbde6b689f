"""A policy, and the bubblewrap command line that enforces it."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from shadowd.settings import Confinement
from shadowd.views.gitdirs import LFS, GitFolder
from shadowd.views.view import Mounting

CACHE = Path("/run/shadowd-cache")
"""Where a sandboxed command finds a cache folder of its shadow's."""

# Sockets live in these, and a read-only mount does not stop connect().
_TEMPORARY = (Path("/tmp"), Path("/var/tmp"))
_RUNTIME = Path("/run")
_CREDENTIALS = (
    *(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".netrc", ".git-credentials"),
    *(".pypirc", ".password-store", ".config/gh", ".config/gcloud", ".local/share/keyrings"),
)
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


@dataclass(frozen=True, slots=True)
class Policy:
    sandbox: Confinement = Confinement.SHADOW_WRITE
    network: bool = False
    git_writes: bool = False
    private_tmp: bool = True
    writable: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()


@dataclass(frozen=True, slots=True)
class Access:
    """What surrounds one command."""

    workspace: Path
    view: Mounting
    git: Sequence[GitFolder] = ()
    cache: Path | None = None
    secret: Sequence[Path] = ()
    """The daemon's own files, which no policy but `none` shows."""
    needed: Sequence[Path] = ()
    """Programs, which stay readable where they lie in a folder that is replaced."""
    environment: Mapping[str, str] = field(default_factory=dict)


class _Mount(NamedTuple):
    option: str
    target: Path
    source: Path | None = None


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


def explain(output: bytes, policy: Policy) -> str:
    """The remedy, if a command's words suggest that the sandbox refused it a write."""
    if policy.sandbox is Confinement.NONE or b"read-only file system" not in output.lower():
        return ""
    ways = "--writable PATH allows a folder outside the workspace, and --git-writes commits"
    return f"The sandbox ({policy.sandbox}) refused a write. {ways}."


def bubblewrap_arguments(policy: Policy, site: Access) -> list[str]:
    if policy.sandbox is Confinement.NONE:
        arguments, mounts = ["--dev-bind", "/", "/"], list(_view(policy, site))
    else:
        arguments = ["--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--ro-bind", "/", "/"]
        arguments += ["--share-net"] if policy.network else []
        mounts = [*_machine(policy, site), *_view(policy, site)]
    # A mount covers what lies below it, so outer ones go first. Among equals the later one wins.
    for option, target, source in sorted(mounts, key=lambda mount: len(mount.target.parts)):
        arguments += [option, *([str(source)] if source else []), str(target)]
    return [*arguments, "--die-with-parent"]


def _machine(policy: Policy, site: Access) -> Iterator[_Mount]:
    env = site.environment
    runtime = [_RUNTIME, *(Path(v) for v in [env.get("XDG_RUNTIME_DIR", "")] if v[:1] == "/")]
    temporary = [*_TEMPORARY, *(Path(v) for v in [env.get("TMPDIR", "")] if v[:1] == "/")]
    replaced = _existing([*runtime, *(_TEMPORARY if policy.private_tmp else ())])
    needed = [*site.needed, *(path for g in site.git for path in (g.real.top, g.real.common))]
    needed += [Path("/etc/resolv.conf").resolve()] if policy.network else []
    credentials = _existing(
        [Path(home, n) for home in [env.get("HOME")] if home for n in _CREDENTIALS]
    )
    granted = (*policy.readable, *policy.writable)

    def outside(paths: Sequence[Path]) -> Iterator[Path]:
        barred = (site.workspace, *site.secret)
        return (p for p in dict.fromkeys(paths) if not any(map(p.is_relative_to, barred)))

    yield from (_Mount("--dev", Path("/dev")), _Mount("--proc", Path("/proc")))
    yield from (_Mount("--tmpfs", folder) for folder in outside(replaced))
    if not policy.private_tmp:
        yield from (_Mount("--bind", path, path) for path in outside(_existing(temporary)))
    shown = list(granted)
    for path in sorted(outside([path for path in needed if os.path.exists(path)])):
        lost = any(folder in path.parents for folder in replaced)
        if lost and not any(map(path.is_relative_to, shown)):
            shown.append(path)
            yield _Mount("--ro-bind", path, path)
    yield from (
        _mask(p) for p in outside(credentials) if not any(map(p.is_relative_to, policy.readable))
    )
    yield from (_Mount("--ro-bind", path, path) for path in outside(policy.readable))
    yield from (_Mount("--bind", path, path) for path in outside(policy.writable))
    yield from (_Mount("--ro-bind", p, p) for p in outside([g.real.common for g in site.git]))
    writable = [*policy.writable, *([] if policy.private_tmp else _existing(temporary))]
    for path in (path for path in site.secret if not path.is_relative_to(site.workspace)):
        if above := [up for up in path.parents if any(map(up.is_relative_to, writable))]:
            if not path.exists():  # or the command could write the settings that bind it
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch()
            yield from (_Mount("--bind", up, up) for up in above)  # a mount point cannot be moved
        if path.exists():
            yield _mask(path)
    if site.cache:
        yield _Mount("--bind", CACHE, site.cache)


def _existing(paths: Sequence[Path]) -> list[Path]:
    """Masking a path that does not exist would create it."""
    return [path.resolve() for path in paths if os.path.exists(path)]


def _mask(path: Path) -> _Mount:
    return (
        _Mount("--tmpfs", path) if path.is_dir() else _Mount("--dev-bind", path, Path(os.devnull))
    )


def _view(policy: Policy, site: Access) -> Iterator[_Mount]:
    root = site.workspace
    yield _Mount(
        "--ro-bind" if policy.sandbox is Confinement.READ_ONLY else "--bind", root, site.view.root
    )
    for path in site.view.shared:
        if not (root / path).is_symlink():
            yield _Mount("--ro-bind", root / path, root / path)
    for folder in site.git:
        target = folder.seen_at
        yield _Mount("--bind" if policy.git_writes else "--ro-bind", target, folder.private)
        yield from (_Mount("--ro-bind", target / n, source) for n, source in folder.shared.items())
        yield _Mount(
            "--bind", target / LFS, folder.private / LFS
        )  # its filter stores what it reads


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
