"""The daemon and its shadows."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from shadowd_client.results.asking import Round
    from shadowd_client.results.commands import RunningCommand
    from shadowd_client.results.reports import Report


@dataclass(frozen=True)
class Progress:
    activity: str
    done: int
    total: int
    round: "Round | None" = None


@dataclass(frozen=True)
class Info:
    version: str
    capabilities: list[str]
    pid: int
    log_path: str
    socket_path: str
    endpoint_path: str
    idle_timeout_seconds: float


@dataclass(frozen=True)
class ShadowInfo:
    id: str
    name: str
    workspace: str
    state: Literal["open", "closed", "expired"]
    revision: int
    changed_files: int
    unpromoted_files: int
    branch: str
    group: str
    parent_id: str
    idle_timeout_seconds: float
    opened_at: datetime
    active_at: datetime
    closed_at: datetime | None
    commands: "list[RunningCommand]" = field(default_factory=list)


@dataclass(frozen=True)
class Status(Info):
    shadows: list[ShadowInfo]
    warnings: list[str]


@dataclass(frozen=True)
class Collected:
    shadows: int
    promotions: int
    blobs: int
    bytes_freed: int
    dry_run: bool


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str
    hint: str


@dataclass(frozen=True)
class Event:
    sequence: int
    kind: str
    time: datetime
    workspace: str
    shadow_id: str
    revision: int
    detail: str
    paths: list[str]


@dataclass(frozen=True)
class Tally:
    format: str
    model: str
    value: str
    count: int


@dataclass(frozen=True)
class Survival:
    seconds: int
    samples: int
    four_gram: float
    no_revert: float
    branch_changes: int


@dataclass(frozen=True)
class Usage:
    workspace: str
    open_shadows: int
    store_bytes: int
    stage_bytes: int
    linter_memory_bytes: int
    view_bytes: int


@dataclass(frozen=True)
class Stats:
    outcomes: list[Tally]
    passes: list[Tally]
    repairs: list[Tally]
    repair_rate: float
    survival: list[Survival]
    workspaces: list[Usage]
    memory_bytes: int
    disk_bytes: int


@dataclass(frozen=True)
class HookAnswer:
    """It stands here so that a hook with nothing to say loads no other module."""

    report: "Report | None"
    send_back: bool
    checkpoint_id: str
