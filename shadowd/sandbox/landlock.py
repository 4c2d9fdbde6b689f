"""The sandbox on Linux without user namespaces: Landlock, with seccomp."""

import os
import socket
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import landlockpy
from landlockpy import AccessFS, AccessNet
from landlockpy.flags import fs_for_abi, scope_for_abi

from shadowd.errors import Code, ShadowError
from shadowd.process.launch import PYTHON, REPORT, Launch
from shadowd.sandbox import seccomp
from shadowd.sandbox.base import Abilities, Access, Sandbox
from shadowd.sandbox.holes import received
from shadowd.sandbox.paths import grants
from shadowd.sandbox.policy import Policy
from shadowd.sandbox.proof import fault_of

assert sys.platform == "linux"

# The versions of Landlock from which it guards each.
_TRUNCATING, _PORTS, _SIGNALS, _UNIX_SOCKETS = 3, 4, 6, 9
_START = "import sys; sys.path.append(sys.argv[1]); import restrict; restrict.start()"
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm")
_OF_FILES = AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE | AccessFS.RESOLVE_UNIX
_UNGUARDED = AccessFS.READ_DIR | AccessFS.EXECUTE | AccessFS.IOCTL_DEV


@dataclass(frozen=True)
class Landlock(Sandbox):
    name = "landlock"
    abi: int = 0

    async def probe(self, scratch: Path) -> Self:
        if (abi := self.abi or landlockpy.abi_version()) < _TRUNCATING:
            state = "too old" if abi else "missing"
            return self._unable(
                f"Landlock is {state}", "Landlock needs Linux 6.2, with it enabled."
            )
        try:
            seccomp.library()
        except (RuntimeError, OSError):
            return self._unable("libseccomp is missing", "For Landlock, install libseccomp2.")
        able = replace(self, abi=abi, abilities=Abilities(True, problem="Landlock mounts nothing"))
        fault = await fault_of(able, scratch)
        return self._unable(f"Landlock does not work ({fault})") if fault else able

    def _unable(self, problem: str, remedy: str = "") -> Self:
        return replace(self, abilities=Abilities(problem=problem, remedy=remedy))

    def gaps(self) -> tuple[str, ...]:
        older = {
            _PORTS: "--allow-host, --connect and --publish are refused",
            _SIGNALS: "signals reach your other processes",
            _UNIX_SOCKETS: "there are no Unix sockets, even with --network",
        }
        return (
            "the shadow is not at the workspace's path",
            "it has no loopback, so a server needs --network, or --publish and a free port",
            "$TMPDIR is private, but /tmp itself cannot be used",
            "modes and times of files outside can be changed, and hidden names listed",
            "/dev/shm and your terminals in /dev/pts can be read and written",
            "caches start empty",
            *(gap for since, gap in older.items() if self.abi < since),
        )

    def require(self, policy: Policy) -> None:
        super().require(policy)
        if policy.confined and policy.has_holes and self.abi < _PORTS:
            message = "This kernel's Landlock cannot open single hosts or ports."
            hint = "That needs Linux 6.7, or bubblewrap. --network allows them all."
            raise ShadowError(Code.NO_SANDBOX, message, hint)

    def wrap(self, launch: Launch, policy: Policy, access: Access) -> Launch:
        self.require(policy)
        if not policy.confined:
            return launch
        files = fs_for_abi(self.abi) & ~_UNGUARDED
        ports = AccessNet.BIND_TCP | AccessNet.CONNECT_TCP if policy.has_holes else 0
        numbers = seccomp.call_number(), access.channel, files, ports, scope_for_abi(self.abi)
        unix = self.abi >= _UNIX_SOCKETS
        program = seccomp.program(network=policy.network, holes=policy.has_holes, unix=unix)
        report = REPORT if launch.supervised else "2"
        words = [*PYTHON, "-c", _START, os.path.dirname(__file__), report]
        words += " ".join(str(int(number)) for number in numbers), program.hex()
        words += (f"{rights:d} {subject}" for rights, subject in _rules(policy, access, files))
        return replace(launch, command=[*words, "--", *launch.command])

    async def serve(self, channel: socket.socket) -> None:
        for listener in await received(channel):
            await seccomp.make_sockets(listener)


def _rules(policy: Policy, access: Access, files: AccessFS) -> Iterator[tuple[int, Path | int]]:
    reads, writes = grants(policy, access)
    for grant in reads:
        yield from ((AccessFS.READ_FILE, path) for path in _around(*grant))
    writable = [path for grant in writes for path in _around(*grant)]
    for path in (*writable, *(Path("/dev", name) for name in _DEVICES)):
        yield files if path.is_dir() else files & _OF_FILES, path
    if policy.has_holes:
        served = [each.port for each in policy.publish]
        yield from ((AccessNet.BIND_TCP, port) for port in served)
        reached = (port for port in (access.proxy, *policy.connect, *served) if port)
        yield from ((AccessNet.CONNECT_TCP, port) for port in reached)


def _around(top: Path, but: Sequence[Path]) -> Iterator[Path]:
    """Rules only allow, so a path is left out by naming all beside it. A rule follows a link."""
    if not but:
        yield top
    elif top not in but and top.is_dir() and os.access(top, os.R_OK):
        below: dict[str, list[Path]] = {}
        for path in but:
            below.setdefault(path.parts[len(top.parts)], []).append(path)
        for entry in list(os.scandir(top)):
            if not entry.is_symlink():
                yield from _around(top / entry.name, below.get(entry.name, ()))
