"""Finds out what this machine allows, by trying it."""

import asyncio
import os
import secrets
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from shadowd.mounts import file_systems
from shadowd.process.launch import Launch
from shadowd.process.supervised import Process
from shadowd.sandbox.bubblewrap import Access, Policy, bubblewrap_arguments
from shadowd.settings import Confinement
from shadowd.system import remove_tree
from shadowd.views.marks import set_opaque
from shadowd.views.view import Mounting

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
_PATIENCE = 10.0


@dataclass(frozen=True, slots=True)
class Bubblewrap:
    program: str = ""
    """Empty if it cannot even put a view at the workspace's path."""
    problem: str = ""
    """Why it cannot be a sandbox."""
    remedy: str = ""


async def probe_bubblewrap(scratch: Path) -> Bubblewrap:
    if sys.platform != "linux":
        return Bubblewrap("", "there is a sandbox on Linux only", "")
    if not (program := shutil.which("bwrap")):
        return Bubblewrap("", "bubblewrap is not installed", _INSTALL)
    site = Access(scratch, Mounting(scratch))
    if not (problem := await _attempt(program, Policy(), site, ":")):
        return Bubblewrap(program)
    binds = not await _attempt(program, Policy(Confinement.NONE), site, ":")
    restricted = _APPARMOR_SWITCH.exists() and _APPARMOR_SWITCH.read_text().strip() == "1"
    remedy = _APPARMOR.format(program=program) if restricted else _NAMESPACES
    return Bubblewrap(program if binds else "", f"bubblewrap does not work ({problem})", remedy)


async def probe_overlay(bubblewrap: Bubblewrap, scratch: Path, workspace: Path) -> str:
    """Why this workspace cannot have an overlay; empty if it can."""
    if not bubblewrap.program:
        return bubblewrap.problem
    folder = scratch / secrets.token_hex(4)
    try:
        if problem := await asyncio.to_thread(_lay_out, folder, workspace):
            return problem
        layers = (*(folder / name for name in ("work", "upper", "lower")), workspace)
        site = Access(workspace, Mounting(folder / "mount", layers))
        script = "rm -r .probe && mkdir .probe && [ ! -e .probe/file ]"
        return await _attempt(bubblewrap.program, Policy(Confinement.NONE), site, script)
    finally:
        await asyncio.to_thread(remove_tree, folder)


def _lay_out(folder: Path, workspace: Path) -> str:
    if len(file_systems(workspace)) > 1:
        return "another file system is mounted inside the workspace"
    for name in ("work", "upper", "lower/.probe", "mount"):
        (folder / name).mkdir(parents=True)
    (folder / "lower/.probe/file").touch()
    try:
        set_opaque(f"{folder}/lower/.probe", True)
        with os.scandir(workspace) as scan:
            statuses = [item.stat(follow_symlinks=False) for item in scan]
    except OSError as error:
        return f"the state folder cannot hold its layers ({error.strerror})"
    owners = {(status.st_uid, status.st_gid) for status in statuses}
    if sys.platform == "linux" and owners - {(os.getuid(), os.getgid())}:
        return "the workspace has files of another owner or group, which it could not copy up"
    return ""


async def _attempt(program: str, policy: Policy, site: Access, script: str) -> str:
    """What went wrong, if anything did."""
    process = await Process(None).spawn()
    try:
        overlay = (site.view.root, *site.view.overlay) if site.view.overlay else ()
        wrapper = [program, *bubblewrap_arguments(policy, site)]
        environment = {"PATH": os.pathsep.join(os.get_exec_path() + os.defpath.split(os.pathsep))}
        process.launch(Launch(["sh", "-c", script], site.workspace, environment, wrapper, overlay))
        timer = asyncio.get_running_loop().call_later(_PATIENCE, process.stop)
        ended = await process.wait()
        timer.cancel()
        said = b"".join([output.data async for output in process.output()])
    finally:
        process.close()
    words = said.decode(errors="replace").strip()[:300] or process.complaint()
    return (words or f"exit status {ended.status}") if ended.status else ""
