"""What a command may do: the caller's wishes, the user's defaults and the workspace's limits."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from shadowd.errors import Code, ShadowError
from shadowd.settings import WORKSPACE_FILE, Confinement, SandboxSettings, Settings

_ORDER = list(Confinement)


@dataclass(frozen=True, slots=True)
class Policy:
    sandbox: Confinement = Confinement.SHADOW_WRITE
    network: bool = False
    git_writes: bool = False
    private_tmp: bool = True
    writable: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()


def resolve_policy(
    wishes: SandboxSettings, settings: Settings, workspace: Path, secret: Sequence[Path]
) -> Policy:
    """A default gives way to a limit. A wish beyond one is refused."""
    defaults, limits = settings.sandbox, settings.sandbox_limits

    def forbidden(what: str) -> ShadowError:
        message = f"The workspace's {WORKSPACE_FILE} rules out {what}."
        return ShadowError(Code.FORBIDDEN, message, "Do without it, or change [sandbox] there.")

    ceiling = limits.policy or Confinement.NONE
    needs_sandbox = limits.network is False or limits.git_writes is False or limits.private_tmp
    if needs_sandbox or limits.writable == () or limits.readable == ():
        ceiling = min(ceiling, Confinement.SHADOW_WRITE, key=_ORDER.index)
    sandbox = wishes.policy or min(defaults.policy or Policy().sandbox, ceiling, key=_ORDER.index)
    if _ORDER.index(sandbox) > _ORDER.index(ceiling):
        raise forbidden(f"the policy {sandbox}")
    if sandbox is Confinement.NONE:
        if wishes.network is False or wishes.git_writes is False or wishes.private_tmp:
            message = "Without a sandbox, the network, git and /tmp cannot be restricted."
            raise ShadowError(Code.NO_SANDBOX, message, "Choose shadow-write or read-only.")
        return Policy(sandbox, network=True, git_writes=True, private_tmp=False)

    def switch(name: str, safe: bool, what: str) -> bool:
        wish, default, limit = (getattr(each, name) for each in (wishes, defaults, limits))
        if limit is safe and wish is (not safe):
            raise forbidden(what)
        return next(
            v for v in (safe if limit is safe else None, wish, default, safe) if v is not None
        )

    def paths(name: str) -> tuple[Path, ...]:
        wished, usual = (getattr(each, name) or () for each in (wishes, defaults))
        if getattr(limits, name) == ():
            if wished:
                raise forbidden(f"extra {name} paths")
            return ()
        usual = [path for path in map(os.path.expanduser, usual) if os.path.exists(path)]
        barred = (workspace, *secret) if name == "writable" else secret
        return tuple(dict.fromkeys(_extra(path, name, barred) for path in (*usual, *wished)))

    return Policy(
        sandbox,
        network=switch("network", False, "the network"),
        git_writes=switch("git_writes", False, "git writes"),
        private_tmp=switch("private_tmp", True, "the shared temporary folder"),
        writable=paths("writable"),
        readable=paths("readable"),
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
