"""What a command may do: the caller's wishes, the user's defaults and the workspace's limits."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psutil

from shadowd.addresses import HostRule, Published
from shadowd.errors import Code, ShadowError
from shadowd.settings import WORKSPACE_FILE, Confinement, SandboxSettings, Settings

_ORDER = list(Confinement)
_HOLES = ("allow_hosts", "connect", "publish")


@dataclass(frozen=True, slots=True)
class Policy:
    sandbox: Confinement = Confinement.SHADOW_WRITE
    network: bool = False
    git_writes: bool = False
    private_tmp: bool = True
    writable: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()
    allow_hosts: tuple[HostRule, ...] = ()
    connect: tuple[int, ...] = ()
    publish: tuple[Published, ...] = ()
    memory: int = 0
    """0 is no limit, as for the next two."""
    processes: int = 0
    disk: int = 0

    @property
    def confined(self) -> bool:
        return self.sandbox is not Confinement.NONE

    @property
    def offline(self) -> bool:
        """Whether no host can be reached by its name."""
        return not self.network and not self.allow_hosts

    @property
    def has_holes(self) -> bool:
        return not self.network and bool(self.allow_hosts or self.connect or self.publish)


def _generous(defaults: SandboxSettings) -> SandboxSettings:
    """For commands that nobody watches, and so nobody visits."""
    return replace(
        defaults,
        memory=defaults.memory or psutil.virtual_memory().total * 3 // 4 // 10**8 * 10**8,
        processes=defaults.processes or 2000,
        disk=defaults.disk or 20 * 10**9,
        publish=None,
    )


def _forbidden(what: str) -> ShadowError:
    message = f"The workspace's {WORKSPACE_FILE} rules out {what}."
    return ShadowError(Code.FORBIDDEN, message, "Do without it, or change [sandbox] there.")


def resolve_policy(
    wishes: SandboxSettings,
    settings: Settings,
    workspace: Path,
    secret: Sequence[Path],
    *,
    default_limits: bool = False,
) -> Policy:
    """A default gives way to a limit. A wish beyond one is refused."""
    defaults, limits = settings.sandbox, settings.sandbox_limits
    defaults = _generous(defaults) if default_limits else defaults
    if wishes.network is False:
        defaults = replace(defaults, allow_hosts=None, connect=None, publish=None)
    if limits.allow_hosts is not None or limits.connect is not None:
        limits = replace(limits, network=False)
    if limits.network is False:
        closed: dict[str, Any] = {name: getattr(limits, name) or () for name in _HOLES}
        limits = replace(limits, **closed)
    if wishes.allow_hosts or wishes.connect:  # they would mean nothing beside the whole network
        defaults = replace(defaults, network=False)

    def holes(name: str, flag: str, covers: Callable[[Any, Any], bool]) -> tuple[Any, ...]:
        wished, usual, most = (getattr(each, name) for each in (wishes, defaults, limits))
        asked = dict.fromkeys((*(usual or ()), *(wished or ())))
        kept = [hole for hole in asked if most is None or any(covers(m, hole) for m in most)]
        for hole in set(wished or ()).difference(kept):
            raise _forbidden(f"{flag} {getattr(hole, 'port', hole) if name == 'publish' else hole}")
        return tuple(kept)

    def amount(name: str) -> int:
        wish, default, limit = (getattr(each, name) for each in (wishes, defaults, limits))
        if wish and limit and wish > limit:
            raise _forbidden(f"so high a limit on {name}")
        return int(wish or min(filter(None, (default, limit)), default=0))

    policy = Policy(
        publish=holes("publish", "--publish", lambda most, hole: most.port == hole.port),
        memory=amount("memory"),
        processes=amount("processes"),
        disk=amount("disk"),
    )
    ceiling = limits.policy or Confinement.NONE
    needs_sandbox = limits.network is False or limits.git_writes is False or limits.private_tmp
    if needs_sandbox or limits.writable == () or limits.readable == ():
        ceiling = min(ceiling, Confinement.SHADOW_WRITE, key=_ORDER.index)
    sandbox = wishes.policy or min(defaults.policy or Policy().sandbox, ceiling, key=_ORDER.index)
    if _ORDER.index(sandbox) > _ORDER.index(ceiling):
        raise _forbidden(f"the policy {sandbox}")
    if sandbox is Confinement.NONE:
        narrows = wishes.network is False or wishes.allow_hosts or wishes.connect
        if narrows or wishes.git_writes is False or wishes.private_tmp:
            message = "Without a sandbox, the network, git and /tmp cannot be restricted."
            raise ShadowError(Code.NO_SANDBOX, message, "Choose shadow-write or read-only.")
        return replace(policy, sandbox=sandbox, network=True, git_writes=True, private_tmp=False)

    def switch(name: str, safe: bool, what: str) -> bool:
        wish, default, limit = (getattr(each, name) for each in (wishes, defaults, limits))
        if limit is safe and wish is (not safe):
            raise _forbidden(what)
        return next(
            v for v in (safe if limit is safe else None, wish, default, safe) if v is not None
        )

    def paths(name: str) -> tuple[Path, ...]:
        wished, usual = (getattr(each, name) or () for each in (wishes, defaults))
        if getattr(limits, name) == ():
            if wished:
                raise _forbidden(f"extra {name} paths")
            return ()
        usual = [path for path in map(os.path.expanduser, usual) if os.path.exists(path)]
        barred = (workspace, *secret) if name == "writable" else secret
        return tuple(dict.fromkeys(_extra(path, name, barred) for path in (*usual, *wished)))

    network = switch("network", False, "the network")
    return replace(
        policy,
        sandbox=sandbox,
        network=network,
        git_writes=switch("git_writes", False, "git writes"),
        private_tmp=switch("private_tmp", True, "the shared temporary folder"),
        writable=paths("writable"),
        readable=paths("readable"),
        allow_hosts=() if network else holes("allow_hosts", "--allow-host", HostRule.covers),
        connect=() if network else holes("connect", "--connect", int.__eq__),
    )


def _extra(text: str, how: str, barred: Sequence[Path]) -> Path:
    def refuse(why: str, hint: str) -> ShadowError:
        return ShadowError(Code.BAD_PATH, f"{text[:200]!r} cannot be made {how}: {why}.", hint)

    if not os.path.isabs(text) or not os.path.exists(text):
        raise refuse("it does not exist", "Give the absolute path of a file or folder.")
    path = Path(text).resolve()
    if not path.parents:
        raise refuse("that is the whole machine", "Name less, or use --sandbox none.")
    if inside := next(filter(path.is_relative_to, barred), None):
        raise refuse(
            f"it lies in {inside}", "Commands write the shadow, and never see shadowd's files."
        )
    return path
