"""A request's wish for a cluster."""

import secrets
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from shadowd.errors import Code, ShadowError
from shadowd.sandbox.base import SandboxInfo
from shadowd.sandbox.policy import Policy
from shadowd.settings import RemoteProject
from shadowd.text import some

T = TypeVar("T")

ATTEMPTS = 3


@dataclass(eq=False, slots=True)
class Installs:
    """What the workers have installed, by their kind and the set-up."""

    id: str = field(default_factory=lambda: secrets.token_hex(8))
    have_changed: bool = False
    _first: dict[object, tuple[str, str]] = field(default_factory=dict)

    def other_than(self, key: object, worker: str, installed: str) -> str:
        """The name of a worker that had something else, if any."""
        other, known = self._first.setdefault(key, (worker, installed))
        self.have_changed |= known != installed
        return "" if known == installed else other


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
    earlier: Installs | None = None
    """Under which the remembered results came about."""
    _own: Installs = field(default_factory=Installs)

    @property
    def environment(self) -> object:
        return self.name, self.kind, self.project, self.earlier and self.earlier.id

    def require_alike(self, setup: str, worker: str, installed: str, *, is_test: bool) -> None:
        about = (self.kind, setup), worker, installed
        hint = "Have `setup` install from a lock file."
        before = self.earlier and self.earlier.other_than(*about)
        if other := self._own.other_than(*about):
            message = f"{other} and {worker} have different versions of packages installed."
            raise ShadowError(Code.SETUP_FAILED, message, f"{hint} Or restart the workers.")
        if before and is_test:
            message = f"{worker} has other versions of packages than earlier tests ran with."
            hint = f"Check again, as those results are now forgotten. {hint}"
            raise ShadowError(Code.SETUP_FAILED, message, hint)


def stays_at_home(paths: Sequence[str]) -> str:
    return (
        f"The workers do not get the change to {some(paths)}, as ignored files stay here "
        "unless `send` under [remotes] names them."
    )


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
