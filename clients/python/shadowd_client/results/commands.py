"""Commands that ran in a shadow."""

from dataclasses import dataclass
from typing import Literal

from shadowd_client.results.files import FileChange

Sandbox = Literal["shadow-write", "read-only", "none"]
View = Literal["overlay", "copy"]


@dataclass(frozen=True)
class Published:
    port: int
    outer: int


@dataclass(frozen=True)
class RunningCommand:
    run_id: str
    command: list[str]
    published: list[Published]
    live: bool


@dataclass(frozen=True)
class SandboxInfo:
    backend: Literal["bubblewrap", "landlock", "seatbelt", "none"]
    gaps: list[str]


@dataclass(frozen=True)
class Policy:
    sandbox: Sandbox
    network: bool
    git_writes: bool
    private_tmp: bool
    writable: list[str]
    readable: list[str]
    allow_hosts: list[str]
    connect: list[int]
    publish: list[Published]
    memory: int
    processes: int
    disk: int


@dataclass(frozen=True)
class Output:
    """One of the two holds something."""

    stdout: bytes
    stderr: bytes


@dataclass(frozen=True)
class _Ended:
    shadow_id: str
    revision: int
    exit_code: int
    timed_out: bool
    cancelled: bool
    seconds: float
    policy: Policy
    view: View
    files: list[FileChange]
    changed_files: int
    fork_id: str
    warnings: list[str]
    output_tail: bytes
    changed_tests: list[str]


@dataclass(frozen=True)
class CommandResult(_Ended):
    sandbox: SandboxInfo
    limit: Literal["", "memory", "processes", "disk"]
    worker: str

    @property
    def passed(self) -> bool:
        return self.exit_code == 0 and not self.cancelled


@dataclass(frozen=True)
class _Captured(_Ended):
    stdout: bytes
    stderr: bytes
    truncated: bool
    """The middle of one of them was left out, to keep within `max_output`."""


# With these bases, a field that CommandResult gains comes after the output, whose positions stay.
@dataclass(frozen=True)
class Completed(CommandResult, _Captured):
    pass


@dataclass(frozen=True)
class Trust:
    workspace: str
    trusted: bool
