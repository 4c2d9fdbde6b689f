"""`doctor`: checks what the daemon depends on, and says how to mend what is wrong."""

import contextlib
import itertools
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from shadowd.checks.catalog import find_steps, other_tools
from shadowd.checks.step import in_a_shell
from shadowd.daemon.disk import Disk
from shadowd.entries import Change
from shadowd.errors import ShadowError
from shadowd.executor.local import LocalExecutor
from shadowd.lint.engine import LintEngine
from shadowd.lint.examiner import Examiner
from shadowd.lint.job import LintOptions, Proposal
from shadowd.lint.linter import Linter
from shadowd.lint.project import Project
from shadowd.linters.catalog import BUNDLED, REMEDIES
from shadowd.linters.python.server import bundled
from shadowd.paths import ROOT, RelPath, basename, suffix
from shadowd.project.file_types import is_source
from shadowd.project.python import NO_ENVIRONMENT, find_environment
from shadowd.project.python_source import PYTHON_SUFFIXES
from shadowd.promote.journal import open_problems
from shadowd.remote.cluster import Cluster
from shadowd.remote.executor import RemoteExecutor
from shadowd.sandbox.choice import Sandboxes
from shadowd.settings import CheckSettings, Settings
from shadowd.settings_files import workspace_settings
from shadowd.store.store import Store
from shadowd.tasks import in_thread, together
from shadowd.testing.engine import TestEngine
from shadowd.testing.runner import Runner
from shadowd.text import size_text, some
from shadowd.views.ignored import walk
from shadowd.views.pool import Views
from shadowd.workspace.git import Git, GitFailed
from shadowd.workspace.ignore import TOOL_FOLDERS
from shadowd.workspace.registry import Workspaces

_LOW_DISK = 500 * 10**6
_MAX_KINDS = 8
_MAX_FILES, _MAX_BYTES = 20_000, 200 << 20


@dataclass(frozen=True, slots=True)
class Diagnosis:
    name: str
    ok: bool
    detail: str
    hint: str = ""


def problems(store: Store, workspaces: Workspaces, views: Views, disk: Disk) -> list[str]:
    """What needs a person. `status` shows them too."""
    found = open_problems(store, lambda root: workspaces.get(root).busy)
    found += (
        f"What a command changed in {work.shadow_id} is not recorded: {work.why}. It is kept in "
        f"{work.written}. `shadowctl restart` tries again, and `close --purge` drops it."
        for work in views.unrecorded()
    )
    found += store.orphans.warnings()
    if disk.used > disk.limit:
        found.append(
            f"shadowd's state has {size_text(disk.used)}, which is over max_disk. What is in "
            "use and unpromoted work are never evicted: `close --purge` some, then `gc`."
        )
    return found


@dataclass(frozen=True, slots=True)
class Doctor:
    store: Store
    git: Git
    workspaces: Workspaces
    sandboxes: Sandboxes
    executor: LocalExecutor
    remotes: RemoteExecutor
    engine: LintEngine
    testing: TestEngine
    settings: Settings
    problems: Callable[[], list[str]]

    async def __call__(self, folder: str, python_prefix: str) -> list[Diagnosis]:
        """A machine without a sandbox still does every other job, so that is no failure."""
        self.sandboxes.forget()
        checks, sandbox = await in_thread(list, self._daemon()), await self.sandboxes.choose()
        checks += await together(map(_remote, self.remotes.clusters.values()))
        able = sandbox.abilities
        detail = " at ".join(filter(None, (sandbox.name, sandbox.program)))
        detail += f", as {able.problem}" if able.remedy else ""
        gaps = [f"Under it, {gap}." for gap in sandbox.gaps() if able.confines]
        detail = detail if able.confines else f"none: {able.problem}"
        confined = Diagnosis("sandbox", True, detail, "\n".join([*gaps, able.remedy]).strip())
        try:
            workspace = self.workspaces.get(await in_thread(self.workspaces.root_of, folder))
        except ShadowError as error:  # doctor may be run from anywhere, the home folder included
            none = Diagnosis("workspace", True, f"none here. {error.message}", error.hint)
            return [*checks, none, confined] if folder else [*checks, confined]
        checks += await in_thread(list, self._workspace(workspace.root, python_prefix))
        problem = await self.executor.why_no_overlay(sandbox, workspace)
        place = "at the workspace's own path" if able.mounts else "in the state folder"
        view = f"copy, {place}, as {problem}" if problem else f"overlay, {place}"
        checks += confined, Diagnosis("view", True, view)
        if await in_thread(lambda: not workspace.repositories() and _is_vast(workspace.root)):
            detail = "not listed, as this large folder is no repository"
            return [*checks, Diagnosis("linter", True, detail)]
        with contextlib.suppress(ShadowError):  # the other checks say why
            tree = (await in_thread(workspace.snapshot)).tree
            options = LintOptions(python_prefix=python_prefix)
            async with self.engine.survey(Proposal(workspace, tree, tree, options)) as surveyed:
                for part in (_python, _linters, _commands):
                    checks += await in_thread(list, part(surveyed.project, surveyed.linters))
            about = (tree, tree), os.environ, python_prefix
            checks += map(_runner, (await in_thread(self.testing.survey, workspace, *about))[1])
        return checks

    def _daemon(self) -> Iterator[Diagnosis]:
        try:
            yield Diagnosis("git", True, self.git.version())
        except GitFailed as error:
            yield Diagnosis("git", False, str(error), "Install git, then run `shadowctl restart`.")
        for name in BUNDLED:
            tool = bundled(name)
            detail = f"{tool.version} at {tool.program}" if tool.program else "not installed"
            yield Diagnosis(
                name, bool(tool.program), detail, "" if tool.program else "Reinstall shadowd."
            )
        free = shutil.disk_usage(self.store.folder).free
        detail = f"{self.store.folder}, {free / 10**9:.1f} GB free"
        yield Diagnosis(
            "store", free > _LOW_DISK, detail, "" if free > _LOW_DISK else "Free some space."
        )
        yield from (Diagnosis("store", False, problem) for problem in self.problems())

    def _workspace(self, root: Path, python_prefix: str) -> Iterator[Diagnosis]:
        try:
            find_environment(root, workspace_settings(self.settings, root).python, python_prefix)
        except ShadowError as error:
            yield Diagnosis("workspace", False, error.message, error.hint)
            return
        yield Diagnosis(
            "workspace", True, f"{root}, trusted" if self.store.trust.has(root) else str(root)
        )


def _is_vast(root: Path) -> bool:
    """doctor may be run from anywhere, and must not take a snapshot of a folder of downloads."""
    found = itertools.islice(walk(root, ROOT, TOOL_FOLDERS), _MAX_FILES)
    sizes = [status.st_size for _, status in found]
    return len(sizes) == _MAX_FILES or sum(sizes) > _MAX_BYTES


def _runner(runner: Runner) -> Diagnosis:
    """Linting works without one, so a missing one is no failure."""
    tool, place = runner.tool, f"{runner.name} in {runner.root or '.'}"
    if runner.enabled is False:
        return Diagnosis("tests", True, f"{place}: disabled")
    if not tool.program:
        return Diagnosis(
            "tests", True, f"{place}: not installed", f"To get it: {runner.definition.install}"
        )
    return Diagnosis("tests", True, f"{place}: {f'{tool.version} at {tool.program}'.strip()}")


def _has_files(project: Project, wanted: Callable[[RelPath], bool]) -> bool:
    return any(wanted(path) for path, _ in project.job.store.trees.walk(project.job.head))


def _python(project: Project, linters: list[Linter]) -> Iterator[Diagnosis]:
    if not _has_files(project, lambda path: suffix(path) in PYTHON_SUFFIXES):
        return
    if project.python:
        yield Diagnosis("python", True, str(project.python.interpreter))
    else:
        yield Diagnosis("python", True, "none", NO_ENVIRONMENT)
    for folder, python in project.packages.items():
        yield Diagnosis("python", True, f"{python.interpreter}, for {folder}")


def _commands(project: Project, linters: list[Linter]) -> Iterator[Diagnosis]:
    """Linting works without them, so a missing one is no failure."""
    steps = find_steps(project, linters, project.job.originals[1])
    for step in steps:
        shown = step.words[-1:] if step.words[:-1] == in_a_shell("")[:-1] else step.words
        state, hint = " ".join(shown).replace(f"{project.workspace}{os.sep}", ""), step.left_out
        if project.job.settings.checks.get(step.name, CheckSettings()).enabled is False:
            state, hint = "disabled", ""
        elif not step.tool.program:
            state, hint = "not installed", f"To get it: {step.tool.install}"
        elif not step.words:
            state = "not run" if step.left_out else "done by the others"
        elif project.host.obstacle(step.tool):
            state, hint = "not run", "It needs a sandbox, or `shadowctl trust`."
        yield Diagnosis("check", True, f"{step.name} in {step.root or '.'}: {state}", hint)
    for name in other_tools(project, linters, steps):
        hint = f"To run it, give [checks.{name}] a command in .shadowd.toml."
        yield Diagnosis("check", True, f"{name}: configured, and not run", hint)


def _linters(project: Project, linters: list[Linter]) -> Iterator[Diagnosis]:
    job = project.job
    used = (each for each in linters if _has_files(project, each.checks))
    for linter in (e for e in used if not e.is_supplement and not isinstance(e, Examiner)):
        tool, hint = linter.tool, ""
        state = f"{tool.version} at {tool.program}".strip()
        if job.settings.linter(linter.name).enabled is False:
            state = "disabled"
        elif not tool.program:
            state, hint = "not installed", f"To get it: {tool.install}"
        elif project.host.obstacle(tool):
            state, hint = "not run", "It needs a sandbox, or `shadowctl trust`."
        ok = not hint or linter.definition.optional or not linter.lints
        yield Diagnosis("linter", ok, f"{linter.name} in {linter.root or '.'}: {state}", hint)
    files = job.store.trees.walk(job.head)
    left = (Change(p, None, e) for p, e in files if not any(each.reads(p) for each in linters))
    kinds = Counter(suffix(c.path) or basename(c.path) for c in left if is_source(job.store, c))
    for kind, number in kinds.most_common(_MAX_KINDS):
        hint = REMEDIES.get(kind, "Name a language server or a command for them in [linters].")
        yield Diagnosis(
            "unchecked", True, f"{kind}: {number:,} file{'s' if number > 1 else ''}", hint
        )


async def _remote(cluster: Cluster) -> Diagnosis:
    title = f"remote {cluster.name}"
    try:
        able = await cluster.able(within=0)
        others = [each for each in await cluster.workers() if each not in able]
    except ShadowError as error:
        return Diagnosis(title, False, error.message, error.hint)
    names, slots = some([each.name for each in able]), sum(each.slots for each in able)
    unused = (f"{w.name} is not used, as it {w.obstacle or f'has {w.kind}'}." for w in others[:10])
    return Diagnosis(title, True, f"{names}; {able[0].kind}; slots: {slots}", "\n".join(unused))
