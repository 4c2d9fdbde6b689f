"""Tells from a command's output what its sandbox refused, and which flag allows that.

The kernel reports no refusal to an ordinary user, so only the proxy knows one for certain.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from shadowd.sandbox.base import Access, Sandbox
from shadowd.sandbox.paths import credentials
from shadowd.sandbox.policy import Policy
from shadowd.settings import Confinement

_NAMES = (
    *("could not resolve host", "couldn't resolve host", "name resolution", "eai_again"),
    *("enotfound", "dial tcp: lookup", "unknownhostexception", "name or service not known"),
    *("network is unreachable", "enetunreach", "network was disabled", "connectivity is disabled"),
)
_SOCKETS = ("network is down", "enetdown")
_PORTS = ("connection refused", "econnrefused", "t connect to server", "not connect to server")
_READ_ONLY = ("read-only file system", "erofs")
_DENIED = ("permission denied", "eacces", "operation not permitted")
_SIGNS = [sign.encode() for sign in (*_NAMES, *_SOCKETS, *_PORTS, *_READ_ONLY, *_DENIED)]
_TO_LINE_END = re.compile(rb"(?:%b)\b.*" % b"|".join(_SIGNS))
_SOME_HOST = "The sandbox refused the network. --allow-host HOST allows one, and --network all."
_SOME_PATH = "The sandbox refused a write. --writable PATH allows a folder outside the workspace."
_SOME_PORT = "The sandbox closes other ports than those of --connect PORT and --publish PORT."
VAGUE = _SOME_HOST, _SOME_PATH, _SOME_PORT
"""Worth saying only if the command fails, and nothing more is known."""

_HOST = re.compile(
    r"(?:https?://(?:[^/@\s]+@)?|host(?:name)?[:=]? ?['\"]?|EAI_AGAIN |ENOTFOUND |lookup )"
    r"((?:[a-z\d-]+\.)+[a-z\d-]+)",
    re.IGNORECASE,
)
_PORT = re.compile(
    r"(?:localhost|127\.0\.0\.1|::1)[\])'\"]*(?::|,? port[ =]|, )(\d{1,5})\b|\.s\.PGSQL\.(\d+)"
)
_PATH = re.compile(r"""['"`‘](/[^'"`’\n]+)|(?<![\w:/.])(/[^\s:'"`,()]+)""")  # noqa: RUF001
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_CONTEXT, _MAX_LINES = 2000, 2000


@dataclass
class Refusals:
    sandbox: Sandbox
    policy: Policy
    access: Access
    _before: bytes = b""
    _seen: set[str] = field(default_factory=set)

    def read(self, data: bytes) -> Iterator[str]:
        """Takes output as it comes, and then a last line break."""
        done = self._before.rfind(b"\n") + 1
        text, self._before = self._before + data, (self._before + data[-_CONTEXT:])[-_CONTEXT:]
        if not self.policy.confined or len(self._seen) > _MAX_LINES:
            return
        lowered = text[: text.rfind(b"\n") + 1].lower()
        if not any(sign in lowered for sign in _SIGNS):  # far quicker than the expression
            return
        for found in _TO_LINE_END.finditer(lowered, done):
            near = text[max(found.end() - _CONTEXT, 0) : found.end()].decode(errors="replace")
            near = _COLOUR.sub("", near)
            if (line := near.rpartition("\n")[2]) not in self._seen:
                self._seen.add(line)
                yield from filter(None, [self._network(line, near) or self._file(line)])

    def _network(self, line: str, near: str) -> str:
        policy, is_apart = self.policy, self.sandbox.abilities.mounts
        found = _PORT.search(line)
        port = int(found[1] or found[2]) if found else 0
        if port and not policy.network and _says(line, *_PORTS, *_SOCKETS, *_DENIED):
            if port in (*policy.connect, *(each.port for each in policy.publish)):
                return ""
            if not is_apart and re.search(r"listen|bind", line):
                return f"The sandbox refused the port {port}. --publish {port} allows a server."
            what = f"The sandbox keeps the command from this machine's port {port}"
            return f"{what}. --connect {port} allows it." if _is_in_use(port) else ""
        if not is_apart and _says(line, *_SOCKETS):
            what = f"The sandbox ({self.sandbox.name}) refused a socket"
            ways = "--connect PORT, --publish PORT or --network"
            if policy.network:
                return f"{what}: it cannot allow Unix sockets on this kernel."
            return f"{what}, as it has no loopback of its own. {ways} allows one."
        is_denied = policy.has_holes and not is_apart and line.rstrip().endswith("denied")
        if not policy.network and (_says(line, *_PORTS) or (is_denied and "/" not in line)):
            return _SOME_PORT
        if policy.network or not _says(line, *_NAMES):
            return ""
        host = next(iter(_HOST.findall(line) or _HOST.findall(near)[-1:]), "").lower()
        if any(rule.name == host for rule in policy.allow_hosts):
            return f"{host} is allowed only through the proxy in $https_proxy, which was not used."
        if host:
            return f"The sandbox refused the host {host}. --allow-host {host} allows it."
        return _SOME_HOST

    def _file(self, line: str) -> str:
        policy, access, mounts = self.policy, self.access, self.sandbox.abilities.mounts
        if not _says(line, *_READ_ONLY, *(() if mounts else _DENIED)):
            return ""
        lead = f"The sandbox ({policy.sandbox}) refused"
        named = [Path(os.path.normpath("".join(each))) for each in _PATH.findall(line)]
        if not policy.git_writes and re.search(r"\.git/|/git/\w+/|index\.lock", line):
            return f"{lead} a write to the repository. --git-writes allows it, in a private copy."
        # The first may be the program that complains.
        path = next((p for p in reversed(named) if not _is_program(p)), None)
        inside = not path or any(map(path.is_relative_to, (access.workspace, access.view)))
        if inside and policy.sandbox is Confinement.READ_ONLY and "(publickey" not in line:
            return f"{lead} a write to the shadow. --sandbox shadow-write allows it."
        if not path:
            return _SOME_PATH if mounts else ""
        if inside:
            folder = "a large ignored folder is read-only in a copy view"
            why = folder if mounts else "the real workspace is out of its reach"
            is_real = path.is_relative_to(access.workspace)
            return f"{lead} {path}: {why}." if is_real else ""
        there = next(up for up in (path, *path.parents) if os.path.exists(up))
        if not os.access(there, os.W_OK) or any(map(there.is_relative_to, access.secret)):
            return ""
        if any(map(path.is_relative_to, credentials(policy, access))):
            return f"{lead} {path}. --readable {there} allows reading it."
        if any(map(path.is_relative_to, policy.writable)) or (
            not mounts
            and any(p.is_relative_to(there) for p in (access.workspace, *access.secret))
            and there != Path("/tmp")
        ):
            return f"{lead} {path}. Make it beforehand, and name it with --writable."
        way = "--no-private-tmp" if there == Path("/tmp") else f"--writable {there}"
        return f"{lead} {path}. {way} allows it."


def _says(line: str, *signs: str) -> bool:
    return re.search(rf"(?i)(?:{'|'.join(signs)})\b", line) is not None


def _is_in_use(port: int) -> bool:
    """Tests of what happens when nothing listens say the same as a refusal does."""
    tables = [Path("/proc/net", name) for name in ("tcp", "tcp6")]
    listening = re.compile(rf":{port:04X} 0+:0000 0A ")
    return not tables[0].exists() or any(
        t.exists() and listening.search(t.read_text()) for t in tables
    )


def _is_program(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)
