"""Runs an action on this machine, in a view."""

import asyncio
import time
import weakref
from collections.abc import AsyncIterator, Callable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from shadowd.errors import Code, ShadowError, is_disk_full
from shadowd.executor.base import TIMED_OUT, Action, Captured, Execution, Executor, Exit
from shadowd.executor.files import take_files
from shadowd.executor.probe import probe_overlay
from shadowd.executor.staging import Staged, Staging
from shadowd.paths import RelPath
from shadowd.process.launch import Output, TerminalSize
from shadowd.process.supervised import Process
from shadowd.sandbox.base import Sandbox
from shadowd.sandbox.choice import Sandboxes
from shadowd.store.gate import Gate
from shadowd.store.installs import COMMITS
from shadowd.store.store import Store
from shadowd.tasks import to_the_end
from shadowd.views.ignored import holds_dependencies, is_cache, written_since
from shadowd.views.leases import end_lease
from shadowd.views.own_files import OwnFiles
from shadowd.views.pool import UnrecordedWork, Views
from shadowd.views.readback import ReadBack
from shadowd.views.rules import Rules
from shadowd.views.view import ViewKind
from shadowd.workspace.workspace import Workspace

T = TypeVar("T")


@dataclass
class LocalExecutor(Executor):
    _store: Store
    _views: Views
    _sandboxes: Sandboxes
    _gate: Gate
    _secret: Sequence[Path]
    _no_overlay: MutableMapping[Workspace, str] = field(default_factory=weakref.WeakKeyDictionary)

    async def why_no_overlay(self, sandbox: Sandbox, workspace: Workspace) -> str:
        if not sandbox.abilities.mounts:
            return sandbox.abilities.problem
        if workspace not in self._no_overlay:
            probing = probe_overlay(sandbox, self._store.scratch, workspace.root)
            self._no_overlay[workspace] = await to_the_end(probing)
        return self._no_overlay[workspace]

    async def admit(self, action: Action) -> Staging:
        sandbox, wish, kind = await self._sandboxes.choose(), action.command.view, ViewKind.COPY
        sandbox.require(action.policy)
        if wish is not ViewKind.COPY:
            if not (problem := await self.why_no_overlay(sandbox, action.workspace)):
                kind = ViewKind.OVERLAY
            elif wish:
                hint = f"{sandbox.abilities.remedy}\n--view copy works everywhere.".strip()
                raise ShadowError(Code.NO_SANDBOX, f"There can be no overlay: {problem}.", hint)
        return Staging(action, sandbox, kind, self._views, self._store, self._secret)

    def leftovers(self, owner: str) -> Mapping[RelPath, int]:
        return self._views.leftovers(owner)

    def own_files(self, owner: str, workspace: Workspace) -> OwnFiles | None:
        return self._views.own_files(owner, workspace)

    async def start(self, action: Action) -> Execution:
        def probe_again() -> None:
            self._sandboxes.forget()
            self._no_overlay.pop(action.workspace, None)

        return _LocalExecution(await self.admit(action), self._gate, probe_again)


class _LocalExecution(Execution):
    def __init__(self, staging: Staging, gate: Gate, probe_again: Callable[[], None]) -> None:
        self.view = staging.kind
        self._staging = staging
        self._action = staging.action
        self._gate = gate
        self._probe_again = probe_again
        self._process = Process(self._action.command.terminal)
        self._cancelled = asyncio.Event()
        self._reading = asyncio.Lock()
        self._last: Captured | None = None
        self._remedy = ""
        self._staged: asyncio.Future[Staged | None] = asyncio.get_running_loop().create_future()
        self._exit = asyncio.create_task(self._live())

    async def _live(self) -> Exit:
        process, staged = self._process, None
        try:
            ending = asyncio.create_task((await process.spawn()).wait())
            try:
                staged = await self._gate.run(self._staging.stage)
            except BaseException:
                process.stop()
                await ending
                raise
        finally:
            self._staged.set_result(staged)
        started, timed_out = time.perf_counter(), False
        if not self._cancelled.is_set():
            process.launch(staged.launch)
            cancel = asyncio.create_task(self._cancelled.wait())
            timeout = self._action.command.timeout
            done, _ = await asyncio.wait(
                (ending, cancel), timeout=timeout or None, return_when="FIRST_COMPLETED"
            )
            cancel.cancel()
            timed_out = not done
        cancelled = not ending.done() and not timed_out
        process.stop()
        if (ended := await ending).complaint:  # the machine may have changed since it was probed
            self._probe_again()
        status = TIMED_OUT if timed_out else ended.status
        return Exit(status, timed_out, cancelled, time.perf_counter() - started)

    async def output(self) -> AsyncIterator[Output]:
        end, explain = b"", self._staging.sandbox.explain
        async for output in self._process.output():
            self._remedy = self._remedy or explain(end + output.data, self._action.policy)
            end = (end + output.data[-100:])[-100:]
            yield output

    async def write(self, data: bytes, *, last: bool = False) -> None:
        await self._process.write(data)
        if last:
            await self._process.end_input()

    def resize(self, size: TerminalSize) -> None:
        self._process.resize(size)

    def cancel(self) -> None:
        self._cancelled.set()

    def trouble(self) -> tuple[str, str]:
        return self._process.complaint(), self._remedy

    def close(self) -> None:
        self._process.close()

    async def capture(self) -> Captured:
        if not (staged := await asyncio.shield(self._staged)):
            return Captured(self._action.tree)
        async with self._reading:
            return self._last or await self._gate.run(self._read, staged, staged.view.changes)

    async def finish(self, record: Callable[[Captured], T]) -> tuple[Exit, T]:
        with self._gate.keeping(self._action.tree, self._action.origin.base):
            ended, staged = await self._exit, self._staged.result()
            assert staged
            async with self._reading:
                return ended, await self._gate.run(self._end, staged, record)

    def _read(self, staged: Staged, read: Callable[[Rules], ReadBack]) -> Captured:
        action, store, view = self._action, self._staging.store, staged.view
        found = read(Rules(action.workspace, action.origin.base, store, action.command.outputs))
        updates = {path: entry for path, entry in found.updates.items() if path not in staged.lent}
        lasting = (path for path in found.ignored if not is_cache(view.written / path))
        written = [path for path in lasting if written_since(view.written, path, staged.since)]
        places = view.written, action.workspace.root
        left = [path for path in written if any(holds_dependencies(at / path) for at in places)]
        view.installs |= dict.fromkeys(left, staged.since)
        if action.revision is not None or action.origin.is_shared:
            view.leftovers |= dict.fromkeys(written, staged.since)
        left += [COMMITS] if any(git.refs() != refs for git, refs in staged.refs) else []
        tree = store.trees.update(action.tree, updates)
        return Captured(tree, tuple(found.warnings[:20]), tuple(left))

    def _end(self, staged: Staged, record: Callable[[Captured], T]) -> T:
        views, view, sound, keep = self._staging.views, staged.view, False, False
        try:
            self._last = Captured(self._action.tree)  # whatever fails, the view is gone afterwards
            self._last = self._read(staged, view.read_back)
            if (given := self._action.command.files) is not None:
                self._last = replace(self._last, files=take_files(view.files, given))
            recorded = record(self._last)
            end_lease(view)
            # What the tests of one tree have left must not decide those of another.
            sound = not (self._action.origin.is_shared and view.leftovers)
            return recorded
        except (ShadowError, OSError) as error:
            if not (keep := is_disk_full(error)):
                raise
            owner = self._action.origin.owner
            views.keep_unrecorded(
                UnrecordedWork(owner, view.folder, view.written, "The disk is full")
            )
            message = "The command ran, but the disk is too full to record its changes."
            hint = "They are kept. Free some space, and `shadowctl restart` makes them a revision."
            raise ShadowError(Code.DISK_FULL, message, hint) from error
        finally:
            views.release(staged.view_set, view, sound=sound, keep=keep)
