"""What a host needs in a sandbox: a copy of its own folders, and the way to its model.

Those folders hold hooks and MCP commands, so what the agent writes there must not reach the real
ones. Only transcripts and a renewed login go back.
"""

import contextlib
import filecmp
import fnmatch
import json
import os
import re
import shutil
import sys
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import urlsplit

import filelock
import platformdirs

from shadowctl.hosts import catalog, installing
from shadowctl.hosts.catalog import Home, Host
from shadowd_client.errors import Refused
from shadowd_client.places import Places

_MAX_TRANSCRIPTS, _MAX_FILE = 100 << 20, 20 << 20
_URL = re.compile(r"""base_?url["']?\s*[:=]\s*["']?(https?://[^\s"',]+)""", re.IGNORECASE)
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_BEGUN = "begun"


def rules_out_commits(workspace: str) -> bool:
    """To ask for them would then be refused."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        settings = tomllib.loads(Path(workspace, ".shadowd.toml").read_text("utf-8-sig"))
        return settings["sandbox"]["git_writes"] is False
    return False


def model_servers(host: Host, words: Sequence[str]) -> tuple[list[str], list[int]]:
    """Hosts, and ports of this machine. The project's settings have no say in them."""
    texts = list(words)
    for file in host.files(None):
        with contextlib.suppress(OSError):
            texts.append(file.read_text("utf-8", "replace"))
    urls = [url for text in texts for url in _URL.findall(text)]
    hosts, ports = list(host.model_hosts), list[int]()
    for url in (*urls, *(os.environ.get(name, "") for name in host.url_variables)):
        with contextlib.suppress(ValueError):
            parts = urlsplit(url)
            port = parts.port or (80 if parts.scheme == "http" else 443)
            if parts.hostname in _THIS_MACHINE:
                ports.append(port)
            elif re.fullmatch(r"[\w.-]+", parts.hostname or ""):
                hosts.append(f"{parts.hostname}:{port}")
    return hosts, ports


@contextlib.contextmanager
def private_home(host: Host, shadow_id: str) -> Iterator[tuple[Path, dict[str, str]]]:
    """The folder, with our hooks in it, and the variables that send the host there."""
    own = Places.find().home
    top = own / "agents" if own else platformdirs.user_cache_path("shadowd", False) / "agents"
    folder = top / f"{host.name}-{shadow_id}"
    with contextlib.ExitStack() as stack:
        try:
            top.mkdir(0o700, parents=True, exist_ok=True)
            _sweep(top)
            stack.callback(_sweep, top)
            stack.enter_context(filelock.FileLock(f"{folder}.lock"))
            variables = {home.variable: str(folder / home.variable) for home in host.homes}
            for home in host.homes:
                _copy_in(home, folder / home.variable)
            program = installing.program(shared=False)
            files = host.files(None, variables)
            installing.write(installing.with_ours(host, files, program, mcp=False))
            real = {home.variable: str(home.top(os.environ)) for home in host.homes}
            Path(f"{folder}.{_BEGUN}").write_text(json.dumps(real))
        except OSError as error:
            message = f"The folders of {host.title} could not be copied to {top}: {error}."
            raise Refused("io_error", message, "Check their permissions and the disk.") from None
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        for name in host.caches:
            with contextlib.suppress(OSError):
                (cache / name).mkdir(parents=True, exist_ok=True)
        # A sandbox shows the installations that are on PATH, wherever they lie.
        path = os.pathsep.join(
            (os.environ.get("PATH", os.defpath), os.path.dirname(sys.executable))
        )
        yield folder, variables | {"PATH": path}


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)


def _copy_in(home: Home, top: Path) -> None:
    real, copy = home.path("", os.environ), top / home.below
    copy.mkdir(parents=True)
    if home.variable.startswith("XDG_"):  # the programs that it runs go by the variable too
        for other in home.top(os.environ).glob("*"):
            if other.name != home.below:
                (top / other.name).symlink_to(other)
    transcripts = []

    def take(source: Path, name: str) -> None:
        if _matches(name, home.left_out) or not source.exists():
            return
        if _matches(name, home.transcripts):
            transcripts.append((source.stat().st_mtime, source.stat().st_size, name))
        elif _matches(name, home.linked) or source.stat().st_size > _MAX_FILE:
            (copy / name).symlink_to(source)
        elif source.is_file():
            shutil.copy2(source, copy / name)
            (copy / name).chmod(source.stat().st_mode | 0o200)
        elif source.is_symlink() and "/" in name:  # it could lead anywhere, or in a circle
            (copy / name).symlink_to(source)
        elif source.is_dir():
            (copy / name).mkdir(exist_ok=True)
            for inner in source.iterdir():
                take(inner, f"{name}/{inner.name}")

    for name in dict.fromkeys((*(each.name for each in real.glob("*")), *home.beside)):
        take(home.path(name, os.environ), name)
    room = _MAX_TRANSCRIPTS
    for _, size, name in sorted(transcripts, reverse=True):
        if (room := room - size) < 0:
            break
        shutil.copy2(real / name, copy / name)


def _sweep(top: Path) -> None:
    """Ends the copies that are no longer in use, also those of a client that was killed."""
    for lock in top.glob("*.lock"):
        folder, note = lock.with_suffix(""), lock.with_suffix(f".{_BEGUN}")
        with contextlib.suppress(filelock.Timeout), filelock.FileLock(lock, blocking=False):
            with contextlib.suppress(OSError, ValueError):
                real, since = json.loads(note.read_bytes()), note.stat().st_mtime_ns
                for home in catalog.load(folder.name.partition("-")[0]).homes:
                    _copy_back(home, folder / home.variable / home.below, real, since)
            shutil.rmtree(folder, ignore_errors=True)
            for file in (note, lock):
                with contextlib.suppress(OSError):
                    file.unlink()


def _copy_back(home: Home, copy: Path, variables: dict[str, str], since: int) -> None:
    """A file that the user's own host has written meanwhile stays as it is."""
    if copy.resolve() != copy.parents[2].resolve() / copy.relative_to(copy.parents[2]):
        return
    for file in (Path(top, name) for top, _, names in os.walk(copy) for name in names):
        name = file.relative_to(copy).as_posix()
        if not _matches(name, (*home.transcripts, *home.logins)) or file.is_symlink():
            continue
        real = home.path(name, variables)
        if not file.is_file() or (real.exists() and real.stat().st_mtime_ns > since):
            continue
        if real.exists() and filecmp.cmp(file, real):
            continue
        with contextlib.suppress(OSError, ValueError, RecursionError):
            if name not in home.logins or _is_renewed(file, real):
                installing.write({real: file.read_bytes()})
                real.chmod(0o600)


def _is_renewed(new: Path, old: Path) -> bool:
    """A login has only other values. With other keys it could name a command or a server."""

    def shape(value: object) -> object:
        return {key: shape(inner) for key, inner in value.items()} if isinstance(value, dict) else 0

    return shape(json.loads(new.read_bytes())) == shape(json.loads(old.read_bytes()))
