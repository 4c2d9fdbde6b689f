"""Running a command in a shadow."""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace

from shadowd.entries import Digest
from shadowd.errors import Code, ShadowError, is_disk_full
from shadowd.process.launch import Output
from shadowd.process.supervised import Process
from shadowd.sandbox.bubblewrap import explain
from shadowd.sandbox.resolve import resolve_policy
from shadowd.settings import Confinement, workspace_settings
from shadowd.shadows.absorbing import Absorbed, absorb
from shadowd.shadows.commands import Handle
from shadowd.shadows.core import Core
from shadowd.shadows.lookup import new_id
from shadowd.shadows.staging import Command, Setting, Staged, stage
from shadowd.store.installs import COMMITS
from shadowd.store.renames import tree_changes
from shadowd.store.shadows import Shadow
from shadowd.views.ignored import holds_dependencies, installed_since
from shadowd.views.leases import end_lease
from shadowd.views.pool import UnrecordedWork
from shadowd.views.rules import Rules
from shadowd.views.view import ViewKind
from shadowd.workspace.files import require_workspace

TIMED_OUT = 124

_TAIL_BYTES = 4096
_SETTING = 'policy = "none" under [sandbox] in config.toml'
_PRIVATE_COMMITS = (
    "The command's commits, branches and stashes are in a private copy of the repository. They are "
    "never promoted, and go when the shadow is closed or synced or the daemon stops. Only its "
    "files are kept, of which `export --branch` makes a commit."
)


@dataclass(frozen=True, slots=True)
class Ran:
    setting: Setting
    exit_code: int
    timed_out: bool
    cancelled: bool
    seconds: float
    absorbed: Absorbed
    tail: bytes = b""

    @property
    def passed(self) -> bool:
        return self.exit_code == 0 and not self.cancelled


@dataclass(slots=True)
class Run:
    id: str
    setting: Setting
    process: Process
    _task: asyncio.Task[Ran]
    _remedy: str = ""

    async def output(self) -> AsyncIterator[Output]:
        end = b""
        async for output in self.process.output():
            self._remedy = self._remedy or explain(end + output.data, self.setting.policy)
            end = (end + output.data[-100:])[-100:]
            yield output

    async def result(self) -> Ran:
        """Read its output first."""
        ran = await asyncio.shield(self._task)
        if not ran.cancelled and (complaint := self.process.complaint()):
            command = self.setting.command
            where = f" in {command.cwd}" if command.cwd else ""
            message = f"Could not run {command.words[0][:200]!r}{where}: {complaint}."
            hint = "Give a program and its arguments. For shell syntax, use sh -c or cmd /c."
            hint += " --cwd takes a folder of the shadow." if command.cwd else ""
            raise ShadowError(Code.CANNOT_RUN, message, hint)
        if ran.exit_code and self._remedy:
            warnings = (*ran.absorbed.warnings, self._remedy)
            return replace(ran, absorbed=replace(ran.absorbed, warnings=warnings))
        return ran


async def decide(
    core: Core, shadow: Shadow, command: Command, tree: Digest | None = None
) -> Setting:
    """Refuses what cannot be had. Given a `tree`, it runs on that, and keeps no change."""
    texts = (*command.words, *command.environment, *command.environment.values())
    if not command.words or not command.words[0] or any("\0" in text for text in texts):
        message = "The command is empty, or holds a NUL character."
        raise ShadowError(Code.BAD_ARGUMENT, message, "Give a program and its arguments.")
    if not 0 <= command.timeout < math.inf:
        message = f"{command.timeout} seconds cannot be a time-out."
        raise ShadowError(Code.BAD_ARGUMENT, message, "Give a positive time, or none.")
    require_workspace(shadow.workspace)
    settings = workspace_settings(core.settings, shadow.workspace)
    policy = resolve_policy(command.wishes, settings, shadow.workspace, core.secret)
    bubblewrap = await core.views.bubblewrap()
    if bubblewrap.problem and policy.sandbox is not Confinement.NONE:
        message = f"The policy {policy.sandbox} cannot be enforced: {bubblewrap.problem}."
        hint = (
            f"{bubblewrap.remedy}\n--sandbox none runs it without one, as does {_SETTING}.".strip()
        )
        raise ShadowError(Code.NO_SANDBOX, message, hint)
    kind = ViewKind.COPY
    if command.view is not ViewKind.COPY:
        if not (problem := await core.views.why_no_overlay(bubblewrap, shadow.workspace)):
            kind = ViewKind.OVERLAY
        elif command.view:
            hint = f"{bubblewrap.remedy}\n--view copy works everywhere.".strip()
            raise ShadowError(Code.NO_SANDBOX, f"There can be no overlay: {problem}.", hint)
    return Setting(
        shadow, tree or shadow.head, command, settings, policy, kind, bubblewrap.program, not tree
    )


@contextlib.asynccontextmanager
async def running(core: Core, setting: Setting) -> AsyncIterator[Run]:
    """Leaving ends the command. Its work is read back even if the caller is gone."""
    run_id = new_id()
    handle = core.commands.admit(run_id, setting.shadow.id)
    try:
        process = Process(setting.command.terminal)
        handle.task = task = asyncio.create_task(_live(core, setting, process, handle))
    except BaseException:
        del core.commands.running[run_id]
        raise

    def forget(_: object) -> None:
        del core.commands.running[run_id]
        if not task.cancelled():
            task.exception()  # marks it as seen, where no client is left to hear of it

    task.add_done_callback(forget)
    try:
        yield Run(run_id, setting, process, task)
    finally:
        handle.cancelled.set()
        process.close()


async def _live(core: Core, setting: Setting, process: Process, handle: Handle) -> Ran:
    with core.activity.using(setting.shadow):
        await process.spawn()
        ending = asyncio.create_task(process.wait())
        try:
            staged = await core.call(stage, setting)
        except BaseException:
            process.stop()
            await ending
            raise
        started, timed_out = time.perf_counter(), False
        if not handle.cancelled.is_set():
            process.launch(staged.order)
            cancel = asyncio.create_task(handle.cancelled.wait())
            timeout = setting.command.timeout or None
            done, _ = await asyncio.wait(
                (ending, cancel), timeout=timeout, return_when="FIRST_COMPLETED"
            )
            cancel.cancel()
            timed_out = not done
        cancelled = not ending.done() and not timed_out
        process.stop()
        ended, seconds = await ending, time.perf_counter() - started
        if ended.complaint:  # the machine may have changed since it was probed
            core.views.probe_again(setting.shadow.workspace)
        absorbed = await core.call(_read_back, setting, staged)
    status = TIMED_OUT if timed_out else ended.status
    return Ran(setting, status, timed_out, cancelled, seconds, absorbed)


def _read_back(core: Core, setting: Setting, staged: Staged) -> Absorbed:
    shadow, view, store, sound = setting.shadow, staged.view, core.store, False
    keep = False
    try:
        shown = view.tree
        found = view.read_back(
            Rules(core.workspace(shadow.workspace), shadow.base, store, core.git)
        )
        if setting.keep:
            updates = {p: e for p, e in found.updates.items() if p not in staged.lent}
            absorbed = absorb(core, shadow, updates, setting.command.action)
        else:
            absorbed = Absorbed(shadow.revision, tuple(tree_changes(store, shown, view.tree)))
        end_lease(view)
        for folder in found.ignored:
            known = any(holds_dependencies(at / folder) for at in (view.written, shadow.workspace))
            if known and installed_since(view.written, folder, staged.since):
                view.installs[folder] = staged.since
                store.installs.add(shadow.id, folder)
        if setting.keep and any(folder.refs() != refs for folder, refs in staged.refs):
            store.installs.add(shadow.id, COMMITS)
            found.warnings.insert(0, _PRIVATE_COMMITS)
        sound = True
        return replace(absorbed, warnings=(*absorbed.warnings, *found.warnings[:20]))
    except (ShadowError, OSError) as error:
        if not (keep := is_disk_full(error)):
            raise
        message = "The command ran, but the disk is too full to record its changes."
        core.views.keep_unrecorded(
            UnrecordedWork(shadow.id, view.folder, view.written, "The disk is full")
        )
        hint = "They are kept. Free some space, and `shadowctl restart` makes them a revision."
        raise ShadowError(Code.DISK_FULL, message, hint) from error
    finally:
        core.views.release(staged.view_set, view, sound=sound, keep=keep)


async def run_to_the_end(core: Core, setting: Setting, cancel: asyncio.Event) -> Ran:
    """With no input, keeping only the end of its output."""
    async with running(core, setting) as run:
        cancelled = core.commands.running[run.id].cancelled
        relay = asyncio.create_task(cancel.wait())
        relay.add_done_callback(lambda _: cancelled.set())
        try:
            await run.process.end_input()
            tail = b""
            async for output in run.output():
                tail = (tail + output.data)[-_TAIL_BYTES:]
            return replace(await run.result(), tail=tail)
        finally:
            relay.cancel()
