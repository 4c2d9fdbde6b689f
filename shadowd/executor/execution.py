"""One command on this machine, from its view being made ready to its changes being read."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from typing import TypeVar

from shadowd.entries import Digest
from shadowd.errors import Code, ShadowError, is_disk_full
from shadowd.executor.base import TIMED_OUT, Captured, Execution, Exit
from shadowd.executor.changes import Changes
from shadowd.executor.files import take_files
from shadowd.executor.limits import Meter, limit_text
from shadowd.executor.staging import Staged, Staging
from shadowd.process.launch import Output, TerminalSize
from shadowd.process.supervised import Process
from shadowd.sandbox.holes import Holes
from shadowd.sandbox.refusals import VAGUE, Refusals
from shadowd.store.gate import Gate
from shadowd.system import remove_tree
from shadowd.tasks import to_the_end
from shadowd.views.leases import end_lease
from shadowd.views.pool import UnrecordedWork

T = TypeVar("T")

_MAX_REMEDIES = 5
_DOUBT = 1.0
"""What only its output suggests is said if it goes on for so long, or fails."""


class LocalExecution(Execution):
    def __init__(self, staging: Staging, gate: Gate, probe_again: Callable[[], None]) -> None:
        self.view = staging.kind
        self._staging = staging
        self._action = staging.action
        self._gate = gate
        self._probe_again = probe_again
        self.sandbox = staging.sandbox.info(self._action.policy)
        self.notices = asyncio.Queue()
        self._remedies: list[str] = []
        self._holes = Holes(self._action.policy, staging.sandbox, self._tell)
        self.policy = self._holes.policy
        self._process = Process(self._action.command.terminal, self._holes.channel)
        self._cancelled = asyncio.Event()
        self._reading = asyncio.Lock()
        self._last: Captured | None = None
        self._changes: Changes | None = None
        self._staged: asyncio.Future[Staged | None] = asyncio.get_running_loop().create_future()
        self._exit = asyncio.create_task(self._live())

    def _tell(self, remedy: str, after: float = 0.0) -> None:
        if remedy not in self._remedies and len(self._remedies) < _MAX_REMEDIES:
            self._remedies.append(remedy)
            if remedy not in VAGUE:
                asyncio.get_running_loop().call_later(after, self.notices.put_nowait, remedy)

    async def _live(self) -> Exit:
        process, staged, holes = self._process, None, self._holes
        try:
            ending = asyncio.create_task((await process.spawn()).wait())
            try:
                staged = await self._gate.run(self._staging.stage, holes.proxy, holes.channel)
                self._changes = Changes(self._action, staged, self._staging.store)
            except BaseException:
                process.stop()
                await ending
                raise
        finally:
            self._staged.set_result(staged)
            if not staged or self._cancelled.is_set():
                holes.close()
        started, timed_out, limit = time.perf_counter(), False, ""
        meter = Meter(self.policy, staged.writable, staged.launch, staged.since)
        if not self._cancelled.is_set():
            process.launch(staged.launch)
            waits = self._cancelled.wait(), holes.serve(), meter.watch(process)
            cancel, serving, watch = map(asyncio.create_task, waits)
            timeout = self._action.command.timeout
            done, _ = await asyncio.wait(
                (ending, cancel, watch), timeout=timeout or None, return_when="FIRST_COMPLETED"
            )
            timed_out, limit = not done, str(watch.result()) if watch in done else ""
            ending.add_done_callback(lambda _: [t.cancel() for t in (cancel, serving, watch)])
        cancelled = not ending.done() and not timed_out and not limit
        process.stop(at_once=bool(limit))
        if (ended := await ending).complaint:  # the machine may have changed since it was probed
            self._probe_again()
        seconds, status = time.perf_counter() - started, TIMED_OUT if timed_out else ended.status
        if limit := (limit or await meter.at_the_end(status)) if status else "":
            self._remedies.insert(0, limit_text(self.policy, limit))
        return Exit(status, timed_out, cancelled, seconds, limit)

    async def output(self) -> AsyncIterator[Output]:
        staged = await asyncio.shield(self._staged)
        about = self._staging.sandbox, self.policy
        readers = [Refusals(*about, staged.access) for _ in range(2)] if staged else []
        async for output in self._process.output():
            for remedy in readers[output.is_error].read(output.data) if readers else ():
                self._tell(remedy, _DOUBT)
            yield output
        for remedy in (remedy for reader in readers for remedy in reader.read(b"\n")):
            self._tell(remedy, _DOUBT)

    async def write(self, data: bytes, *, last: bool = False) -> None:
        await self._process.write(data)
        if last:
            await self._process.end_input()

    def resize(self, size: TerminalSize) -> None:
        self._process.resize(size)

    def cancel(self) -> None:
        self._cancelled.set()

    def trouble(self) -> tuple[str, list[str]]:
        precise = [remedy for remedy in self._remedies if remedy not in VAGUE]
        return self._process.complaint(), precise or self._remedies

    def close(self) -> None:
        self._process.close()

    async def capture(self) -> Captured:
        await asyncio.shield(self._staged)
        if not (changes := self._changes):
            return Captured(self._action.tree)
        async with self._reading:
            return self._last or await self._gate.run(changes.so_far)

    async def exchange(self, merge: Callable[[Captured], Digest]) -> None:
        await asyncio.shield(self._staged)
        await to_the_end(self._exchange(merge))

    async def _exchange(self, merge: Callable[[Captured], Digest]) -> None:
        async with self._reading:
            if self._changes and not self._exit.done():
                await self._gate.run(self._changes.exchange, merge, await self._process.pid())

    async def finish(self, record: Callable[[Captured], T]) -> tuple[Exit, T]:
        with self._gate.keeping(self._action.tree, self._action.origin.base):
            ended, changes = await self._exit, self._changes
            assert changes
            async with self._reading:
                return ended, await self._gate.run(self._end, changes, record)

    def _end(self, changes: Changes, record: Callable[[Captured], T]) -> T:
        staged = changes.staged
        views, view, sound, keep = self._staging.views, staged.view, False, False
        try:
            self._last = Captured(self._action.tree)  # whatever fails, the view is gone afterwards
            self._last = changes.at_the_end()
            remove_tree(view.temporary)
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
