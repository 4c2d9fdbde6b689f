"""Checks what the daemon depends on, and says how to mend what is wrong."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass

from shadowd.errors import ShadowError
from shadowd.linters.python.server import bundled
from shadowd.project.python import NO_ENVIRONMENT, find_environment
from shadowd.settings import workspace_settings
from shadowd.shadows.core import Core
from shadowd.shadows.inspecting import problems
from shadowd.shadows.lifecycle import workspace_root
from shadowd.workspace.git import GitFailed

_LOW_DISK = 500 * 10**6


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    ok: bool
    detail: str
    hint: str = ""


def examine(core: Core, workspace: str, python_prefix: str) -> list[Check]:
    checks = [*_programs(core), *_store(core)]
    return [*checks, *_workspace(core, workspace, python_prefix)] if workspace else checks


async def examine_views(core: Core, workspace: str) -> list[Check]:
    """A machine without a sandbox still does every other job, so that is no failure."""
    bubblewrap = await core.views.bubblewrap()
    detail = f"none: {bubblewrap.problem}" if bubblewrap.problem else bubblewrap.program
    try:
        root = await core.thread(workspace_root, workspace)
    except ShadowError:
        return [Check("sandbox", True, detail, bubblewrap.remedy)]
    problem = await core.views.why_no_overlay(bubblewrap, root)
    place = "at the workspace's own path" if bubblewrap.program else "in the state folder"
    view = f"copy, {place}, as {problem}" if problem else f"overlay, {place}"
    return [Check("sandbox", True, detail, bubblewrap.remedy), Check("view", True, view)]


def _programs(core: Core) -> Iterator[Check]:
    try:
        yield Check("git", True, core.git.version())
    except GitFailed as error:
        yield Check("git", False, str(error), "Install git, then run `shadowctl restart`.")
    for name in ("ruff", "ty"):
        tool = bundled(name)
        detail = f"{tool.version} at {tool.program}" if tool.program else "not installed"
        yield Check(name, bool(tool.program), detail, "" if tool.program else "Reinstall shadowd.")


def _store(core: Core) -> Iterator[Check]:
    free = shutil.disk_usage(core.store.folder).free
    detail = f"{core.store.folder}, {free / 10**9:.1f} GB free"
    yield Check("store", free > _LOW_DISK, detail, "" if free > _LOW_DISK else "Free some space.")
    for problem in problems(core):
        yield Check("store", False, problem)


def _workspace(core: Core, folder: str, python_prefix: str) -> Iterator[Check]:
    try:
        root = workspace_root(core, folder)
    except ShadowError as error:  # doctor may be run from anywhere, the home folder included
        yield Check("workspace", True, f"none here. {error.message}", error.hint)
        return
    try:
        python = find_environment(
            root, workspace_settings(core.settings, root).python, python_prefix
        )
    except ShadowError as error:
        yield Check("workspace", False, error.message, error.hint)
        return
    yield Check("workspace", True, f"{root}, trusted" if core.store.trust.has(root) else str(root))
    if python:
        yield Check("python", True, str(python.interpreter))
    else:
        yield Check("python", True, "none", NO_ENVIRONMENT)
