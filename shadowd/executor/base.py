"""What every executor does. `tests/run/test_executor.py` holds each to this contract."""

import asyncio
import os
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from shadowd.entries import Digest
from shadowd.executor.remote import Remote
from shadowd.paths import RelPath
from shadowd.process.launch import Output, TerminalSize
from shadowd.sandbox.base import SandboxInfo
from shadowd.sandbox.policy import Policy
from shadowd.settings import SandboxSettings
from shadowd.store.commits import Commits
from shadowd.views.gitdirs import Origin
from shadowd.views.own_files import OwnFiles
from shadowd.views.view import ViewKind
from shadowd.workspace.workspace import Workspace

T = TypeVar("T")

TIMED_OUT = 124
FILES = "{shadowd-files}"
"""In a command's words and variables: the folder that holds its `files`."""


@dataclass(frozen=True, slots=True)
class Command:
    words: tuple[str, ...]
    environment: Mapping[str, str] = field(default_factory=dict)
    cwd: str = ""
    timeout: float = 0.0
    """0 is none."""
    terminal: TerminalSize | None = None
    wishes: SandboxSettings = field(default_factory=SandboxSettings)
    view: ViewKind | None = None
    umask: int | None = None
    files: Mapping[str, bytes] | None = None
    """By path. If given, they lie in a folder beside the tree, in which it may write more."""
    outputs: tuple[RelPath, ...] = ()
    """Ignored files and folders that count among its changes all the same."""
    default_limits: bool = False
    live: bool = False
    remote: Remote | None = None
    is_repeated: bool = False
    """Whether the caller starts it again after `WorkerLost`. If not, the executor does."""

    @property
    def action(self) -> str:
        """As `log` shows it. Arguments are left out, since they may hold secrets."""
        return f"run {os.fsencode(self.words[0]).decode(errors='replace')[-60:]}"


@dataclass(frozen=True, slots=True)
class Action:
    workspace: Workspace
    tree: Digest
    command: Command
    policy: Policy
    origin: Origin
    python: str = ""
    """The setting of that name."""
    revision: int | None = None
    """The owner's, if the changes are to be kept. After a crash they are then still to be had."""
    without: frozenset[RelPath] = frozenset()
    """Ignored files and folders of the workspace that must not show."""
    socket: Path | None = None
    """One of this machine's that it may reach."""


@dataclass(frozen=True, slots=True)
class Exit:
    status: int
    timed_out: bool
    cancelled: bool
    seconds: float
    limit: str = ""
    """The name of the one that ended it."""


@dataclass(frozen=True, slots=True)
class Captured:
    tree: Digest
    """The action's, with the command's changes to files that are not ignored."""
    warnings: tuple[str, ...] = ()
    left_behind: tuple[RelPath, ...] = ()
    """What it has made that no tree holds: dependency folders, and `.git` for commits."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """What it has added to its `files`, once it has ended."""
    agreed: Digest | None = None
    """If there has been an exchange, the tree up to which its changes are known."""
    commits: Commits | None = None
    """All that its repository has beside the user's, if it has changed them since the last time."""


class Execution(ABC):
    """A command that runs to its end, or until it is cancelled, whoever waits for it."""

    view: ViewKind
    sandbox: SandboxInfo
    policy: Policy
    """With the ports that it has published."""
    notices: asyncio.Queue[str]
    """What the sandbox refuses it, while it runs."""
    is_remote = False
    worker = ""

    async def started(self) -> None:  # noqa: B027
        """Waits until it has a machine, which is set up. Only then do the others here hold."""

    @abstractmethod
    def output(self) -> AsyncIterator[Output]:
        """For one reader. A command that prints a lot waits for it."""

    @abstractmethod
    async def write(self, data: bytes, *, last: bool = False) -> None: ...

    @abstractmethod
    def resize(self, size: TerminalSize) -> None: ...

    @abstractmethod
    def cancel(self) -> None:
        """Ends it, and all that it has started."""

    @abstractmethod
    async def capture(self) -> Captured:
        """Its changes so far. It goes on undisturbed."""

    @abstractmethod
    async def exchange(self, merge: Callable[[Captured], Digest]) -> None:
        """Gives `merge` its changes so far, and shows it the tree that comes back; it may block."""

    @abstractmethod
    async def finish(self, record: Callable[[Captured], T]) -> tuple[Exit, T]:
        """Waits for its end, once. The changes are kept until `record` returns; it may block."""

    @abstractmethod
    def trouble(self) -> tuple[str, list[str]]:
        """After all output: why it never started, and the remedies if the policy made it fail."""

    @abstractmethod
    def close(self) -> None:
        """Nobody reads or writes any more."""


class Executor(ABC):
    @abstractmethod
    async def admit(self, action: Action) -> SandboxInfo:
        """Refuses what it could not start."""

    @abstractmethod
    async def shows_sockets(self, action: Action) -> bool:
        """Whether it could reach its `socket`."""

    def unseen(self, action: Action) -> Sequence[RelPath]:
        """The changed files that its command would not be shown. It blocks."""
        return ()

    @abstractmethod
    def leftovers(self, owner: str) -> Mapping[RelPath, int]:
        """The ignored files and folders that an owner's commands wrote, and when. No caches."""

    @abstractmethod
    def own_files(self, owner: str, workspace: Workspace) -> OwnFiles | None:
        """A copy of the `leftovers`. It blocks."""

    @abstractmethod
    async def start(self, action: Action) -> Execution:
        """Nothing that the command writes reaches the workspace, if its policy says so."""
