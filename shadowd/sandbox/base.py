"""What every sandbox does. `tests/run/test_sandboxes.py` holds each to this contract."""

import asyncio
import os
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

from shadowd.errors import Code, ShadowError
from shadowd.process.launch import Launch
from shadowd.process.supervised import Process
from shadowd.sandbox.policy import Policy

_PATIENCE = 10.0
_SETTING = 'policy = "none" under [sandbox] in config.toml'


@dataclass(frozen=True, slots=True)
class Abilities:
    confines: bool = False
    """Whether it can enforce a policy other than `none`."""
    mounts: bool = False
    """Whether it can show a view at the workspace's own path, and give a network of its own."""
    problem: str = ""
    """Why it cannot confine, or else why it cannot mount."""
    remedy: str = ""


class SandboxInfo(NamedTuple):
    backend: str = "none"
    gaps: tuple[str, ...] = ()
    """What it cannot do."""


class Mount(NamedTuple):
    target: Path
    source: Path
    writable: bool = False


@dataclass(frozen=True, slots=True)
class Access:
    """What surrounds one command."""

    workspace: Path
    view: Path
    """The folder to show in the workspace's place, or else to run in."""
    mounts: Sequence[Mount] = ()
    """On top of the view. Where nothing can be mounted, each is used at its source."""
    protected: Sequence[Path] = ()
    """Readable and never writable, whatever the policy grants."""
    secret: Sequence[Path] = ()
    """The daemon's own files, which no policy but `none` shows."""
    needed: Sequence[Path] = ()
    """Programs and the like, which stay readable where they lie in a folder that is replaced."""
    environment: Mapping[str, str] = field(default_factory=dict)
    hidden: Sequence[Path] = ()
    """Files of the real workspace that must not be read, where the view does not cover it."""
    proxy: int = 0
    """The port on which it finds the daemon's proxy."""
    channel: int = -1
    """If the policy has holes: a socket that the command inherits. `serve` gets the other end."""


@dataclass(frozen=True)
class Sandbox:
    """This one is none at all: it runs a command as it is, and only under the policy `none`."""

    name: ClassVar[str] = "none"
    program: str = ""
    abilities: Abilities = Abilities(problem="there is a sandbox on Linux and macOS only")

    async def probe(self, scratch: Path) -> Self:
        """The same, with the abilities that it has shown by trying."""
        return self

    def gaps(self) -> tuple[str, ...]:
        return ()

    def info(self, policy: Policy) -> SandboxInfo:
        return SandboxInfo(self.name, self.gaps()) if policy.confined else SandboxInfo()

    def require(self, policy: Policy) -> None:
        """A policy is enforced or refused."""
        if policy.confined and not self.abilities.confines:
            message = f"The policy {policy.sandbox} cannot be enforced: {self.abilities.problem}."
            way = f"--sandbox none runs it without one, as does {_SETTING}."
            raise ShadowError(Code.NO_SANDBOX, message, f"{self.abilities.remedy}\n{way}".strip())

    def wrap(self, launch: Launch, policy: Policy, access: Access) -> Launch:
        """If it `mounts`, the command sees the view at the workspace's path. It may block."""
        self.require(policy)
        return launch

    async def serve(self, channel: socket.socket) -> None:
        """Does the daemon's part for a command with holes that shares this machine's network."""

    async def attempt(
        self, script: str, policy: Policy, access: Access, overlay: Sequence[Path] = ()
    ) -> str:
        """What went wrong with a shell script, if anything did."""
        path = os.pathsep.join(os.get_exec_path() + os.defpath.split(os.pathsep))
        cwd = access.workspace if self.abilities.mounts else access.view
        launch = self.wrap(Launch(["sh", "-c", script], cwd, {"PATH": path}), policy, access)
        process = await Process(None).spawn()
        try:
            process.launch(replace(launch, overlay=overlay))
            timer = asyncio.get_running_loop().call_later(_PATIENCE, process.stop)
            ended = await process.wait()
            timer.cancel()
            said = b"".join([output.data async for output in process.output()])
        finally:
            process.close()
        words = said.decode(errors="replace").strip()[:300] or process.complaint()
        return (words or f"exit status {ended.status}") if ended.status else ""
