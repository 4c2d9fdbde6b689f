"""A request's wish for a cluster."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from shadowd.errors import Code, ShadowError
from shadowd.sandbox.base import SandboxInfo
from shadowd.sandbox.policy import Policy
from shadowd.settings import RemoteProject

T = TypeVar("T")

ATTEMPTS = 3


@dataclass(eq=False, slots=True)
class Remote:
    """All commands of one request share it, and so run in one environment."""

    name: str
    project: RemoteProject = field(default_factory=RemoteProject)
    setup_policy: Policy | None = None
    kind: str = ""
    """Of its workers. `Executor.admit` sets this and `slots`."""
    slots: int = 1
    sandbox: SandboxInfo = field(default_factory=SandboxInfo)
    _installed: dict[str, tuple[str, str]] = field(default_factory=dict)

    @property
    def environment(self) -> object:
        return self.name, self.kind, self.project

    def require_alike(self, setup: str, worker: str, installed: str) -> None:
        other, known = self._installed.setdefault(setup, (worker, installed))
        if known != installed:
            message = f"The set-up has installed different versions on {other} and {worker}."
            hint = "Have `setup` under [remote] install from a lock file, or restart the workers."
            raise ShadowError(Code.SETUP_FAILED, message, hint)


class WorkerLost(ShadowError):
    def __init__(self, names: Sequence[str]) -> None:
        message = f"The command has lost its worker: {', '.join(names)}."
        super().__init__(Code.NO_WORKER, message, "See the worker's log, and try again.")


async def despite_lost_workers(work: Callable[[], Awaitable[T]]) -> T:
    """For work whose command `is_repeated`."""
    for _ in range(ATTEMPTS - 1):
        try:
            return await work()
        except WorkerLost:
            continue
    return await work()
