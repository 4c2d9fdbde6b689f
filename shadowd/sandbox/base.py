"""What every sandbox does. `tests/run/test_sandboxes.py` holds each to this contract."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from shadowd.errors import Code, ShadowError
from shadowd.process.launch import Launch
from shadowd.process.supervised import Process
from shadowd.sandbox.policy import Policy
from shadowd.settings import Confinement

_PATIENCE = 10.0
_SETTING = 'policy = "none" under [sandbox] in config.toml'


@dataclass(frozen=True, slots=True)
class Abilities:
    confines: bool = False
    """Whether it can enforce a policy other than `none`."""
    mounts: bool = False
    """Whether it can show a view at the workspace's own path."""
    problem: str = ""
    """Why it cannot confine."""
    remedy: str = ""


class Mount(NamedTuple):
    target: Path
    source: Path
    writable: bool = False


@dataclass(frozen=True, slots=True)
class Access:
    """What surrounds one command."""

    workspace: Path
    view: Path
    """The folder to show in the workspace's place."""
    mounts: Sequence[Mount] = ()
    """On top of the view."""
    protected: Sequence[Path] = ()
    """Readable and never writable, whatever the policy grants."""
    cache: Path | None = None
    secret: Sequence[Path] = ()
    """The daemon's own files, which no policy but `none` shows."""
    needed: Sequence[Path] = ()
    """Programs and the like, which stay readable where they lie in a folder that is replaced."""
    environment: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Sandbox:
    """This one is none at all: it runs a command as it is, and only under the policy `none`."""

    program: str = ""
    abilities: Abilities = Abilities(problem="there is a sandbox on Linux only")

    async def probe(self, scratch: Path) -> Self:
        """The same, with the abilities that it has shown by trying."""
        return self

    def require(self, policy: Policy) -> None:
        """A policy is enforced or refused."""
        if policy.sandbox is not Confinement.NONE and not self.abilities.confines:
            message = f"The policy {policy.sandbox} cannot be enforced: {self.abilities.problem}."
            way = f"--sandbox none runs it without one, as does {_SETTING}."
            raise ShadowError(Code.NO_SANDBOX, message, f"{self.abilities.remedy}\n{way}".strip())

    def wrap(self, launch: Launch, policy: Policy, access: Access) -> Launch:
        """If it `mounts`, the command sees the view at the workspace's path. It may block."""
        self.require(policy)
        return launch

    def explain(self, output: bytes, policy: Policy) -> str:
        """The remedy, if a command's words suggest that the policy made it fail."""
        return ""

    async def attempt(
        self, script: str, policy: Policy, access: Access, overlay: Sequence[Path] = ()
    ) -> str:
        """What went wrong with a shell script, if anything did."""
        path = os.pathsep.join(os.get_exec_path() + os.defpath.split(os.pathsep))
        launch = Launch(["sh", "-c", script], access.workspace, {"PATH": path}, overlay=overlay)
        launch = self.wrap(launch, policy, access)
        process = await Process(None).spawn()
        try:
            process.launch(launch)
            timer = asyncio.get_running_loop().call_later(_PATIENCE, process.stop)
            ended = await process.wait()
            timer.cancel()
            said = b"".join([output.data async for output in process.output()])
        finally:
            process.close()
        words = said.decode(errors="replace").strip()[:300] or process.complaint()
        return (words or f"exit status {ended.status}") if ended.status else ""
