"""`run`: a command in a shadow."""

import asyncio
import contextlib
import functools
import logging
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from shadowd.entries import Digest
from shadowd.errors import Code, ShadowError
from shadowd.executor.base import Action, Command, Execution, Executor, Exit
from shadowd.executor.commands import Commands, Running
from shadowd.remote.restrictions import for_a_remote
from shadowd.sandbox.base import SandboxInfo
from shadowd.sandbox.policy import Policy, resolve_policy
from shadowd.settings import Settings
from shadowd.settings_files import workspace_settings
from shadowd.shadows.events import EventKind
from shadowd.shadows.lookup import Lookup
from shadowd.store.shadows import Shadow
from shadowd.store.store import Store
from shadowd.usecases.run.recording import Recorded, Recorder, Recording
from shadowd.views.gitdirs import Origin
from shadowd.views.view import ViewKind
from shadowd.workspace.files import require_workspace
from shadowd.workspace.registry import Workspaces

log = logging.getLogger(__name__)

_PAUSE = 0.25


@dataclass(frozen=True, slots=True)
class Ran:
    action: Action
    view: ViewKind
    exit: Exit
    recorded: Recorded
    sandbox: SandboxInfo
    policy: Policy
    worker: str
    tail: bytes = b""

    @property
    def passed(self) -> bool:
        return self.exit.status == 0 and not self.exit.cancelled


@dataclass(frozen=True, slots=True)
class Started:
    id: str
    action: Action
    execution: Execution
    exchange: Callable[[], Awaitable[None]]
    """Records its changes so far, and shows it the shadow's."""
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
            hint += " On a worker, `setup` under [remote] installs it." if command.remote else ""
            raise ShadowError(Code.CANNOT_RUN, message, hint)
        if ended.status:
            recorded = replace(recorded, warnings=(*recorded.warnings, *remedies))
        done = self.execution
        return Ran(self.action, done.view, ended, recorded, done.sandbox, done.policy, done.worker)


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
        if command.remote:
            command, settings = for_a_remote(command, settings, root)
        about = command.wishes, settings, root, self.secret
        policy = resolve_policy(*about, default_limits=command.default_limits)
        return Action(self.workspaces.get(root), tree, command, policy, origin, settings.python)

    @contextlib.asynccontextmanager
    async def __call__(self, shadow: Shadow, action: Action) -> AsyncIterator[Started]:
        """Leaving ends the command. Its work is recorded even if the caller is gone."""
        with self.commands.admitting():
            execution = await self.executor.start(action)

        recording = Recording(self.recorder, shadow, action)
        exchange = functools.partial(_exchange, execution, recording)

        async def run() -> tuple[Exit, Recorded]:
            with self.lookup.using(shadow):
                return await execution.finish(recording.at_the_end)

        task = asyncio.create_task(run())
        if action.command.live:
            following = asyncio.create_task(_follow(exchange, execution))
            task.add_done_callback(lambda _: following.cancel())
        try:
            run_id = self.commands.add(Running(shadow.id, execution, task, action.command))
            announce = functools.partial(
                self.recorder.drafts.events.publish, EventKind.COMMAND, shadow
            )
            announce("started")
            task.add_done_callback(lambda _: announce("ended"))
            yield Started(run_id, action, execution, exchange, task)
        finally:
            execution.cancel()
            execution.close()


async def _exchange(execution: Execution, recording: Recording) -> None:
    await execution.exchange(recording.meanwhile)
    while recording.notices:
        execution.notices.put_nowait(recording.notices.pop(0))


async def _follow(exchange: Callable[[], Awaitable[None]], execution: Execution) -> None:
    """Ignored folders are not looked into, so an idle command costs a few calls of `stat`."""
    complained = False
    while True:
        started = time.perf_counter()
        try:
            await exchange()
        except (ShadowError, OSError) as error:
            if not complained:
                log.exception("a live command's changes could not be recorded")
                execution.notices.put_nowait(f"Its changes are not being recorded yet: {error}")
            complained = True
        await asyncio.sleep(min(max(_PAUSE, 4 * (time.perf_counter() - started)), 4 * _PAUSE))
