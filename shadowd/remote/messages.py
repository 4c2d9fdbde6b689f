"""What the daemon and a worker say to each other about one command, in this order."""

from collections.abc import Mapping
from dataclasses import dataclass

from shadowd.entries import Digest, Entry
from shadowd.errors import Code
from shadowd.executor.base import Captured, Command, Exit
from shadowd.sandbox.base import SandboxInfo
from shadowd.sandbox.policy import Policy
from shadowd.settings import Limits
from shadowd.views.view import ViewKind


@dataclass(frozen=True, slots=True)
class Hello:
    """A worker has a slot for it."""

    address: str


@dataclass(frozen=True, slots=True)
class Setup:
    key: str
    """Equal for commands that can share what is installed."""
    words: tuple[str, ...]
    tree: Digest
    policy: Policy
    environment: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Job:
    root: str
    """The workspace's path at home."""
    base: Digest
    tree: Digest
    likely_new: tuple[Entry, ...]
    """The files and folders in which the two differ, which spares a round trip for each level."""
    command: Command
    policy: Policy
    setup: Setup
    limits: Limits
    max_disk: int


@dataclass(frozen=True, slots=True)
class Want:
    """The answer is an archive of them."""

    entries: tuple[Entry, ...]


@dataclass(frozen=True, slots=True)
class Notice:
    text: str


@dataclass(frozen=True, slots=True)
class Started:
    view: ViewKind
    sandbox: SandboxInfo
    installed: str
    """Equal on workers whose set-up has installed the same versions."""


@dataclass(frozen=True, slots=True)
class Input:
    """The next one waits for `Taken`, so that `Cancel` never waits behind it."""

    data: bytes
    last: bool


class Taken:
    pass


class Cancel:
    pass


class Capture:
    """The answer is `Changed`."""


@dataclass(frozen=True, slots=True)
class Changed:
    """An archive of the new contents follows, if there are any."""

    updates: Mapping[str, Entry | None]
    has_archive: bool
    captured: Captured
    """Its tree means nothing at home."""
    exit: Exit | None = None
    trouble: tuple[str, tuple[str, ...]] = "", ()


@dataclass(frozen=True, slots=True)
class Failed:
    code: Code
    message: str
    hint: str
