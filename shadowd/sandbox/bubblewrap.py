"""The sandbox on Linux: bubblewrap, with user namespaces."""

import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

from shadowd.errors import Code, ShadowError
from shadowd.process.launch import PYTHON, REPORT, Launch, Wrapper
from shadowd.sandbox import paths
from shadowd.sandbox.base import Abilities, Access, Mount, Sandbox
from shadowd.sandbox.policy import Policy
from shadowd.settings import Confinement

_INSTALL = "Install bubblewrap: sudo apt install bubblewrap (or dnf, or pacman -S)."
_APPARMOR = (
    "AppArmor forbids user namespaces, as on Ubuntu 24.04. Allow them for bubblewrap: "
    "echo 'abi <abi/4.0>, profile bwrap {program} flags=(unconfined) {{ userns, }}' "
    "| sudo tee /etc/apparmor.d/bwrap && sudo systemctl reload apparmor"
)
_NAMESPACES = (
    "bubblewrap needs unprivileged user namespaces. Check `sysctl user.max_user_namespaces`; a "
    "container needs a seccomp profile that allows them, and Ubuntu 24.04 an AppArmor profile."
)
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_FIRST_FREE_PORT = 1024


class _Mount(NamedTuple):
    option: str
    target: Path
    source: Path | None = None


class Bubblewrap(Sandbox):
    name = "bubblewrap"

    async def probe(self, scratch: Path) -> Self:
        if not (program := shutil.which("bwrap")):
            return type(self)("", Abilities(False, False, "bubblewrap is not installed", _INSTALL))
        able, access = type(self)(program, Abilities(True, True)), Access(scratch, scratch)
        if not (problem := await able.attempt(":", Policy(), access)):
            return able
        mounts = not await able.attempt(":", Policy(Confinement.NONE), access)
        restricted = _APPARMOR_SWITCH.exists() and _APPARMOR_SWITCH.read_text().strip() == "1"
        remedy = _APPARMOR.format(program=program) if restricted else _NAMESPACES
        problem = f"bubblewrap does not work ({problem})"
        return type(self)(program, Abilities(False, mounts, problem, remedy))

    def require(self, policy: Policy) -> None:
        super().require(policy)
        served = [each.port for each in policy.publish if policy.has_holes]
        for port in (port for port in (*policy.connect, *served) if port < _FIRST_FREE_PORT):
            message = f"In the sandbox, listening on the port {port} would take privileges."
            hint = f"Serve on {_FIRST_FREE_PORT} or higher."
            hint = hint if port in served else f"Use --allow-host localhost:{port}."
            raise ShadowError(Code.NO_SANDBOX, message, hint)

    def wrap(self, launch: Launch, policy: Policy, access: Access) -> Launch:
        self.require(policy)
        if not self.abilities.mounts:
            return launch
        words = [self.program, *_arguments(policy, access), "--chdir", str(launch.cwd)]
        words += (
            ["--json-status-fd", REPORT, "--"] if launch.supervised else ["--new-session", "--"]
        )
        if launch.terminal or policy.has_holes:
            ports = [port for port in (access.proxy, *policy.connect) if port]
            order = int(launch.terminal), access.channel, len(policy.publish), *ports
            words += [*PYTHON, "-c", Path(__file__).with_name("attach.py").read_text()]
            words.append(" ".join(map(str, order)))
        # It reports an exit code only for a command that it has started.
        wrapper = Wrapper(words, "bwrap", '"exit-code"')
        own = [Path("/dev"), *paths.replaced(policy, access)] if policy.confined else []
        return replace(launch, wrapper=wrapper, in_memory=own)


def _arguments(policy: Policy, access: Access) -> list[str]:
    if policy.sandbox is Confinement.NONE:
        arguments, mounts = ["--dev-bind", "/", "/"], list(_view(policy, access))
    else:
        arguments = ["--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--ro-bind", "/", "/"]
        arguments += ["--share-net"] if policy.network else []
        mounts = [*_machine(policy, access), *_view(policy, access)]
    # A mount covers what lies below it, so outer ones go first. Among equals the later one wins.
    for option, target, source in sorted(mounts, key=lambda mount: len(mount.target.parts)):
        arguments += [option, *([str(source)] if source else []), str(target)]
    return [*arguments, "--die-with-parent"]


def _machine(policy: Policy, access: Access) -> Iterator[_Mount]:
    replaced, temporary = paths.replaced(policy, access), paths.shared_temporary(policy, access)

    def outside(given: Sequence[Path]) -> Iterator[Path]:
        barred = (access.workspace, *access.secret)
        return (p for p in dict.fromkeys(given) if not any(map(p.is_relative_to, barred)))

    yield from (_Mount("--dev", Path("/dev")), _Mount("--proc", Path("/proc")))
    yield from (_Mount("--tmpfs", folder) for folder in outside(replaced))
    yield from (_Mount("--bind", path, path) for path in outside(temporary))
    shown = [*policy.readable, *policy.writable]
    for path in sorted(outside([p for p in paths.needed(policy, access) if os.path.exists(p)])):
        lost = any(folder in path.parents for folder in replaced)
        if lost and not any(map(path.is_relative_to, shown)):
            shown.append(path)
            yield _Mount("--ro-bind", path, path)
    yield from map(_mask, outside(paths.credentials(policy, access)))
    yield from (_Mount("--ro-bind", path, path) for path in outside(policy.readable))
    yield from (_Mount("--bind", path, path) for path in outside(policy.writable))
    yield from (_Mount("--ro-bind", p, p) for p in outside(access.protected))
    writable = [*policy.writable, *temporary]
    for path in (path for path in access.secret if not path.is_relative_to(access.workspace)):
        if above := [up for up in path.parents if any(map(up.is_relative_to, writable))]:
            if not path.exists():  # or the command could write the settings that bind it
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch()
            yield from (_Mount("--bind", up, up) for up in above)  # a mount point cannot be moved
        if path.exists():
            yield _mask(path)


def _mask(path: Path) -> _Mount:
    return (
        _Mount("--tmpfs", path) if path.is_dir() else _Mount("--dev-bind", path, Path(os.devnull))
    )


def _view(policy: Policy, access: Access) -> Iterator[_Mount]:
    view = Mount(access.workspace, access.view, policy.sandbox is not Confinement.READ_ONLY)
    for target, source, writable in (view, *access.mounts):
        yield _Mount("--bind" if writable else "--ro-bind", target, source)
