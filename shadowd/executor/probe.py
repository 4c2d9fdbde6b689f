"""Finds out whether a workspace can have an overlay, by trying one."""

import os
import secrets
import sys
from pathlib import Path

from shadowd.mounts import file_systems
from shadowd.sandbox.base import Access, Sandbox
from shadowd.sandbox.policy import Policy
from shadowd.settings import Confinement
from shadowd.system import remove_tree
from shadowd.tasks import in_thread
from shadowd.views.marks import set_opaque


async def probe_overlay(sandbox: Sandbox, scratch: Path, workspace: Path) -> str:
    """Why this workspace cannot have an overlay; empty if it can."""
    folder = scratch / secrets.token_hex(4)
    try:
        if problem := await in_thread(_lay_out, folder, workspace):
            return problem
        layers = (*(folder / name for name in ("mount", "work", "upper", "lower")), workspace)
        script = "rm -r .probe && mkdir .probe && [ ! -e .probe/file ]"
        return await sandbox.attempt(
            script, Policy(Confinement.NONE), Access(workspace, layers[0]), layers
        )
    finally:
        await in_thread(remove_tree, folder)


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
