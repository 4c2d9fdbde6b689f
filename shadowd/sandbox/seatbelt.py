"""The sandbox on macOS: a Seatbelt profile. It was never run on a Mac, so it must prove itself."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from shadowd.process.launch import Launch
from shadowd.sandbox.base import Abilities, Access, Sandbox
from shadowd.sandbox.paths import Grant, grants
from shadowd.sandbox.policy import Policy
from shadowd.sandbox.proof import fault_of

_ALWAYS = """(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty file-read-metadata)
(allow file-read-data (vnode-type DIRECTORY))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-write-data file-ioctl
  (literal "/dev/null" "/dev/zero" "/dev/tty" "/dev/ptmx") (regex #"^/dev/(ttys|fd/)[0-9]+$"))
(allow system-socket (socket-domain AF_UNIX))"""
_CERTIFICATES = '(allow mach-lookup (global-name "com.apple.trustd.agent"))'
_NETWORK = """(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip "*:*"))
(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd"))
(allow mach-lookup (global-name "com.apple.SystemConfiguration.DNSConfiguration"))"""


@dataclass(frozen=True)
class Seatbelt(Sandbox):
    name = "seatbelt"
    program: str = "/usr/bin/sandbox-exec"

    async def probe(self, scratch: Path) -> Self:
        able = replace(self, abilities=Abilities(True, problem="Seatbelt mounts nothing"))
        missing = "" if os.access(self.program, os.X_OK) else f"there is no {self.program}"
        if fault := missing or await fault_of(able, scratch):
            return replace(self, abilities=Abilities(problem=f"Seatbelt does not work ({fault})"))
        return able

    def gaps(self) -> tuple[str, ...]:
        return (
            "the shadow is not at the workspace's path",
            "it has no loopback, so a server needs --network, or --publish and a free port",
            "$TMPDIR is private, but /tmp itself cannot be used",
            "hidden names can be listed",
            "caches start empty",
        )

    def wrap(self, launch: Launch, policy: Policy, access: Access) -> Launch:
        self.require(policy)
        if not policy.confined:
            return launch
        names: dict[Path, str] = {}
        text = "\n".join(_profile(policy, access, names))
        values = (f"-D{name}={path}" for path, name in names.items())
        return replace(launch, command=[self.program, "-p", text, *values, "--", *launch.command])


def _profile(policy: Policy, access: Access, names: dict[Path, str]) -> Iterator[str]:
    """Paths are parameters, so that none is read as part of the profile. It fills `names`."""

    def named(path: Path) -> str:
        name = names.setdefault(path, f"P{len(names)}")
        return f'(param "{name}")'

    def place(grant: Grant) -> str:
        kinds = ("literal", "subpath")
        left = (f" (require-not ({kind} {named(path)}))" for path in grant.but for kind in kinds)
        return f"(require-all (subpath {named(grant.top)}){''.join(left)})"

    yield _ALWAYS
    reads, writes = grants(policy, access)
    yield from (f"(allow file-read* {place(grant)})" for grant in reads)
    for grant in writes:
        yield f"(allow file-read* file-write* network-bind network-outbound {place(grant)})"
    for top, but in writes:  # moving a folder would uncover what is left out below it
        above = {top, *(up for path in but for up in path.parents if up.is_relative_to(top))}
        yield from (f"(deny file-write-unlink (literal {named(up)}))" for up in sorted(above))
    if not policy.offline:
        yield _CERTIFICATES
    if policy.network:
        yield _NETWORK
        return
    served = [each.port for each in policy.publish]
    yield from (f'(allow network-bind network-inbound (local ip "localhost:{p}"))' for p in served)
    for port in filter(None, (access.proxy, *policy.connect, *served)):
        yield f'(allow network-outbound (remote ip "localhost:{port}"))'
