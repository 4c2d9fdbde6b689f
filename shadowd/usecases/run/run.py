"""`run`: a command in a shadow."""

import asyncio
import contextlib
import functools
import math
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from shadowd.entries import Digest
from shadowd.errors import Code, ShadowError
from shadowd.executor.base import Action, Captured, Command, Execution, Executor, Exit
from shadowd.executor.commands import Commands, Running
from shadowd.sandbox.base import SandboxInfo
from shadowd.sandbox.policy import Policy, resolve_policy
from shadowd.settings import Settings, workspace_settings
from shadowd.shadows.lookup import Lookup
from shadowd.store.installs import COMMITS
from shadowd.store.renames import tree_changes
from shadowd.store.shadows import Shadow
from shadowd.store.store import Store
from shadowd.usecases.run.recording import Recorded, Recorder
from shadowd.views.gitdirs import Origin
from shadowd.views.view import ViewKind
from shadowd.workspace.files import require_workspace
from shadowd.workspace.registry import Workspaces

_PRIVATE_COMMITS = (
    "The command's commits, branches and stashes are in a private copy of the repository. They are "
    "never promoted, and go when the shadow is closed or synced or the daemon stops. Only its "
    "files are kept, of which `export --branch` makes a commit."
)


@dataclass(frozen=True, slots=True)
class Ran:
    action: Action
    view: ViewKind
    exit: Exit
    recorded: Recorded
    sandbox: SandboxInfo
    policy: Policy
    tail: bytes = b""

    @property
    def passed(self) -> bool:
        return self.exit.status == 0 and not self.exit.cancelled


@dataclass(frozen=True, slots=True)
class Started:
    id: str
    action: Action
    execution: Execution
    _task: asyncio.Task[tuple[Exit, Recorded]]

    async def result(self) -> Ran:
        """Read its output first."""
        ended, recorded = await asyncio.shield(self._task)
        (complaint, remedies), command = self.execution.trouble(), self.action.command
        if complaint and not ended.cancelled:
            where = f" in {command.cwd}" if command.cwd else ""
            message = f"Could not run {command.words[0][:200]!r}{where}: {complaint}."
            hint = "Give a program and its arguments. For shell syntax, use sh -c or cmd /c."
            hint += " --cwd takes a folder of the shadow." if command.cwd else ""
            raise ShadowError(Code.CANNOT_RUN, message, hint)
        if ended.status:
            recorded = replace(recorded, warnings=(*recorded.warnings, *remedies))
        done = self.execution
        return Ran(self.action, done.view, ended, recorded, done.sandbox, done.policy)


@dataclass(frozen=True, slots=True)
class Run:
    executor: Executor
    commands: Commands
    recorder: Recorder
    lookup: Lookup
    store: Store
    workspaces: Workspaces
    settings: Settings
    secret: Sequence[Path]

    def action(self, shadow: Shadow, command: Command, tree: Digest | None = None) -> Action:
        """It blocks. Given a `tree`, the command runs on that, and its changes are not kept."""
        action = self.action_at(self.origin(shadow), command, tree or shadow.head)
        return action if tree else replace(action, revision=shadow.revision)

    def origin(self, shadow: Shadow) -> Origin:
        taken = self.store.shadows.snapshot_time(shadow.id)
        about = shadow.base, shadow.branch, shadow.commit_id, taken, shadow.family
        return Origin(shadow.id, shadow.workspace, *about)

    def action_at(self, origin: Origin, command: Command, tree: Digest) -> Action:
        texts = (*command.words, *command.environment, *command.environment.values())
        if not command.words or not command.words[0] or any("\0" in text for text in texts):
            message = "The command is empty, or holds a NUL character."
            raise ShadowError(Code.BAD_ARGUMENT, message, "Give a program and its arguments.")
        if not 0 <= command.timeout < math.inf:
            message = f"{command.timeout} seconds cannot be a time-out."
            raise ShadowError(Code.BAD_ARGUMENT, message, "Give a positive time, or none.")
        require_workspace(root := origin.workspace)
        settings = workspace_settings(self.settings, root)
        about = command.wishes, settings, root, self.secret
        policy = resolve_policy(*about, default_limits=command.default_limits)
        return Action(self.workspaces.get(root), tree, command, policy, origin, settings.python)

    @contextlib.asynccontextmanager
    async def __call__(self, shadow: Shadow, action: Action) -> AsyncIterator[Started]:
        """Leaving ends the command. Its work is recorded even if the caller is gone."""
        with self.commands.admitting():
            execution = await self.executor.start(action)

        async def live() -> tuple[Exit, Recorded]:
            with self.lookup.using(shadow):
                return await execution.finish(functools.partial(self._record, shadow, action))

        task = asyncio.create_task(live())
        try:
            yield Started(
                self.commands.add(Running(shadow.id, execution, task)), action, execution, task
            )
        finally:
            execution.cancel()
            execution.close()

    def _record(self, shadow: Shadow, action: Action, captured: Captured) -> Recorded:
        warnings, left = captured.warnings, set(captured.left_behind)
        if action.revision is None:
            changes = tree_changes(self.store, action.tree, captured.tree)
            recorded, left = Recorded(shadow.revision, tuple(changes)), left - {COMMITS}
        else:
            recorded = self.recorder.record_changes(shadow, captured.tree, action.command.action)
        for path in left:
            self.store.installs.add(shadow.id, path)
        warnings = (_PRIVATE_COMMITS, *warnings) if COMMITS in left else warnings
        return replace(recorded, warnings=(*recorded.warnings, *warnings))
