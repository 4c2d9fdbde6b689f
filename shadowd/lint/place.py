"""Where a linter's processes run: the folder that they see, and the sandbox around them."""

import asyncio
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from shadowd.lint.report import LinterFailed, Outcome
from shadowd.paths import RelPath
from shadowd.process.child import GIT_LOCATIONS, Child
from shadowd.process.launch import Launch
from shadowd.project.tools import Tool, search_path
from shadowd.sandbox.base import Access, Mount, Sandbox
from shadowd.sandbox.caches import CACHE, Caches
from shadowd.sandbox.environment import programs, sandbox_environment
from shadowd.sandbox.policy import Policy
from shadowd.settings import Confinement
from shadowd.system import path_of_uri, with_slashes
from shadowd.tasks import in_thread, to_the_end
from shadowd.text import loosely
from shadowd.views.links import Redirection
from shadowd.views.own_files import OwnFiles

Environment = Mapping[str, str]

_MAX_OUTPUT = 256 << 20
_SECRET = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)
# As Python, Go, Rust, Java, Node, Ruby and PHP tell of one, and some compilers.
_CRASH = re.compile(
    r"^(Traceback \(most recent call last\)|panic: |thread '.*panicked at|Exception in thread )"
    r"|^Node\.js v\d|^\tfrom \S+\.rb:\d+:in |^PHP Fatal error: +Uncaught"
    r"|error: INTERNAL ERROR|internal compiler error",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class Host:
    """What linters get from the daemon."""

    environment: Mapping[str, str] = field(default_factory=dict)
    secret: Sequence[Path] = ()
    sandbox: Sandbox = field(default_factory=Sandbox)
    trusted: bool = False
    own: OwnFiles | None = None
    """What the shadow's commands have installed or built. It hides the workspace's."""

    @property
    def confines(self) -> bool:
        return self.sandbox.abilities.confines

    @property
    def mounts(self) -> bool:
        return self.confines and self.sandbox.abilities.mounts

    def variables(self) -> dict[str, str]:
        """Without secrets: what a linter says reaches the agent."""
        given = self.environment
        kept = {k: v for k, v in given.items() if not _SECRET.search(k) and k not in GIT_LOCATIONS}
        return kept | {"PATH": search_path(given), "NO_COLOR": "1"}

    def obstacle(self, tool: Tool) -> LinterFailed | None:
        """Why it cannot run at all."""
        if not tool.program:
            return LinterFailed(Outcome.MISSING, f"it is not installed ({tool.install})")
        if tool.supplied and not self.confines and not self.trusted:
            detail = "it runs the workspace's code, which needs a sandbox or `shadowctl trust`"
            return LinterFailed(Outcome.UNTRUSTED, detail)
        return None


class Completed(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def crashed(self) -> bool:
        """Many programs exit from a crash as they do after findings."""
        return bool(self.status and _CRASH.search(f"{self.out}\n{self.err}"))

    def failure(self, outcome: Outcome = Outcome.CRASHED) -> LinterFailed:
        words = (self.err.strip() or self.out.strip())[:1200]
        if not words or (outcome is Outcome.CRASHED and self.status):
            words = f"it exited with status {self.status}\n{words}".strip()
        return LinterFailed(outcome, words)


@dataclass(slots=True)
class Place:
    workspace: Path
    root: Path
    """The staged workspace, as the processes see it."""
    host: Host
    cache_folder: Path
    access: Access | None = None
    """None for no sandbox."""
    links: Mapping[Path, Path] = field(default_factory=dict)
    """Other names under which staged files are seen."""
    written: bool = False
    """Whether a process could write to the stage."""

    @property
    def cache(self) -> Path:
        """A writable folder that outlasts the stage."""
        return CACHE if self.access and self.host.mounts else self.cache_folder

    def in_real_terms(self, text: str) -> str:
        """Rewrites the stage's paths in a linter's words."""
        text = text.replace(f"{self.root}{os.sep}", "")
        above = str(self.root).removesuffix(os.path.splitdrive(self.workspace)[1])
        moved = self.root != self.workspace
        return text.replace(above + os.sep, self.workspace.anchor) if moved else text

    def relative(self, name: str, folder: str = "") -> RelPath | None:
        """Takes a path from a folder of the workspace, or a URI. None if it lies outside."""
        if name.startswith("file://"):
            name = path_of_uri(name)
        file = os.path.normpath(os.path.join(self.root, folder, name))
        top = f"{self.root}{os.sep}"
        inside = os.path.normcase(file).startswith(os.path.normcase(top))
        return RelPath(with_slashes(file[len(top) :])) if inside else None

    def seen(self, text: str) -> str:
        """A real path as the processes should be given it."""
        if own := self.host.own:
            text = Redirection(own.root, self.workspace).text(text)
        return Redirection(self.workspace, self.root).text(text)

    def environment(self) -> dict[str, str]:
        kept = self.host.variables()
        if self.access:
            temporary = Path("/tmp") if self.host.mounts else self.cache / "tmp"
            kept = sandbox_environment(kept, Policy(), temporary)
            kept = Caches(Policy(), self.cache, self.cache).provide(kept)
        if not (self.access and self.host.mounts):
            kept["PYTHONDONTWRITEBYTECODE"] = "1"
        return kept

    async def spawn(
        self,
        words: Sequence[str],
        folder: str,
        environment: Environment,
        *,
        writes: bool = False,
        reads: Sequence[Path] = (),
    ) -> Child:
        """It `reads` those programs besides its own, wherever they lie."""
        cwd = self.root / folder
        launch = Launch(words, cwd, {**environment, "PWD": str(cwd)}, supervised=False)
        self.written |= writes
        if self.access:
            needed = [*programs(environment, words[0]), *self.access.needed, *reads]
            (self.cache_folder / "tmp").mkdir(parents=True, exist_ok=True)
            mounts = [*self.access.mounts, Mount(self.cache, self.cache_folder, True)]
            access = replace(
                self.access, mounts=mounts, needed=needed, environment=self.host.environment
            )
            policy = Policy(Confinement.SHADOW_WRITE if writes else Confinement.READ_ONLY)
            launch = await in_thread(self.host.sandbox.wrap, launch, policy, access)
        try:
            return await Child.spawn(launch.words, launch.first_cwd, launch.environment)
        except OSError as error:
            raise LinterFailed(Outcome.MISSING, f"it could not be started ({error})") from None

    async def run(
        self, words: Sequence[str], folder: str, environment: Environment, *, writes: bool = False
    ) -> Completed:
        child = await self.spawn(words, folder, environment, writes=writes)
        try:
            child.stdin.close()
            out, err = await asyncio.gather(_read(child.stdout), _read(child.stderr))
            completed = Completed(await child.wait(), out, err)
        finally:
            await to_the_end(child.kill())
        if re.match(r"\w+: execvp ", completed.err) or completed.status in (126, 127):
            raise completed.failure(Outcome.MISSING)
        if not 0 <= completed.status < 126:
            raise completed.failure()
        return completed


async def _read(stream: asyncio.StreamReader) -> str:
    data = bytearray()
    while chunk := await stream.read(1 << 20):
        data += chunk
        if len(data) > _MAX_OUTPUT:
            raise LinterFailed(Outcome.CRASHED, f"it printed over {_MAX_OUTPUT >> 20} MB")
    return loosely(bytes(data))
