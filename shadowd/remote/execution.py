"""One command on a cluster, as the daemon sees it: attempts, until one gets to its end."""

import asyncio
import contextlib
import signal
import threading
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, replace
from typing import IO, Any, NoReturn, TypeVar

from shadowd.entries import Digest
from shadowd.errors import Code, ShadowError
from shadowd.executor.base import Captured, Execution, Exit
from shadowd.executor.remote import ATTEMPTS, WorkerLost
from shadowd.process.launch import Output, TerminalSize
from shadowd.remote import messages as said
from shadowd.remote.border import Border
from shadowd.remote.cluster import PAUSE, Cluster, Worker
from shadowd.remote.link import Link, pack, unpack
from shadowd.sandbox.base import SandboxInfo
from shadowd.store.gate import Gate
from shadowd.tasks import first_of, forget, in_thread
from shadowd.views.view import ViewKind

T = TypeVar("T")

_BUFFERED = 16
_MAX_REPLAY = 16 << 20

Returned = tuple[said.Changed, IO[bytes] | None]


@dataclass(slots=True)
class _Shown:
    """How much of a stream has been passed on. A second attempt's differs in times and the like."""

    lines: int = 0
    columns: int = 0

    def add(self, data: bytes) -> None:
        self.lines += data.count(b"\n")
        self.columns = len(data.rpartition(b"\n")[2]) + (0 if b"\n" in data else self.columns)

    def skip(self, data: bytes) -> bytes:
        """Counts down, and gives what is left."""
        *whole, data = data.split(b"\n", self.lines)
        self.lines -= len(whole)
        if self.lines:
            return b""
        skipped = min(self.columns, len(data.partition(b"\n")[0]))
        self.columns = 0 if b"\n" in data else self.columns - skipped
        return data[skipped:]


class RemoteExecution(Execution):
    is_remote = True

    def __init__(self, cluster: Cluster, border: Border, gate: Gate) -> None:
        remote = border.action.command.remote
        assert remote
        self._cluster, self._border, self._gate, self._remote = cluster, border, gate, remote
        self._action, self._store = border.action, border.store
        self.view, self.sandbox, self.policy = ViewKind.OVERLAY, SandboxInfo(), self._action.policy
        self.notices = asyncio.Queue()
        self._output = asyncio.Queue[Output](_BUFFERED)
        self._shown = _Shown(), _Shown()
        self._input = asyncio.Queue[said.Input](1)
        self._given: list[said.Input] | None = []
        """For another attempt. None once that would be too much."""
        self._cancelled, self._closed, self._started = (asyncio.Event() for _ in range(3))
        self._captures = asyncio.Queue[asyncio.Future[Returned]]()
        self._chosen: Worker | None = None
        self._trouble: tuple[str, tuple[str, ...]] = "", ()
        self._last: Captured | None = None
        self._taking = threading.Lock()
        self._end = asyncio.create_task(self._live())
        self._end.add_done_callback(forget)

    async def _live(self) -> Returned:
        with contextlib.ExitStack() as kept:
            async with self._gate.shared():
                job = await in_thread(self._border.job)
                kept.enter_context(self._gate.keeping(job.base, job.tree, job.setup.tree))
            lost, within = list[str](), PAUSE
            while not self._cancelled.is_set():
                among = await self._cluster.able(self._remote.kind, within=within)
                self._chosen = None
                with contextlib.suppress(*self._cluster.link_errors):
                    async with self._cluster.task(among) as (link, future):
                        works = self._converse(link, job, among), self._watch(future, among)
                        return await first_of(*works, self._until_cancelled())
                # A test on a frozen worker seems to hang, and is cancelled. It is not to blame.
                is_test = self._started.is_set() and self._action.command.is_repeated
                self._started.clear()
                within = 0
                if self._chosen and (is_test or not self._cancelled.is_set()):
                    await self._cluster.workers(within=0)  # it may be the scheduler that is lost
                    lost.append(self._chosen.name)
                    self._require_another_attempt(lost)
        ended = Exit(128 + signal.SIGTERM, False, True, 0.0)
        return said.Changed({}, False, Captured(self._action.tree), ended), None

    def _require_another_attempt(self, lost: list[str]) -> None:
        if self._action.command.is_repeated or len(lost) == ATTEMPTS or self._given is None:
            raise WorkerLost(lost)
        self.notices.put_nowait(
            f"The worker {lost[-1]} was lost. The command starts again, and as many lines of its "
            "output as you have seen are left out."
        )

    async def _until_cancelled(self) -> NoReturn:
        """One that has started is told instead, so that its changes come back."""
        await self._cancelled.wait()
        if not self._started.is_set():
            raise ConnectionError("cancelled")
        await asyncio.Future[NoReturn]()

    async def _watch(self, future: Any, among: list[Worker]) -> NoReturn:
        """One that still waits for a slot starts afresh whenever workers come or go."""
        while True:
            await asyncio.sleep(PAUSE)
            if future.status == "error" and not self._chosen:
                raise await self._cluster.refusal(future)
            able = {each.address for each in await self._cluster.able(self._remote.kind)}
            if self._chosen:
                is_sound = self._chosen.address in able
            else:
                is_sound = able == {each.address for each in among}
            if not is_sound or future.status in ("error", "cancelled"):
                raise ConnectionError("the workers have changed")

    async def _converse(self, link: Link, job: said.Job, among: list[Worker]) -> Returned:
        hello = await link.receive()
        self._chosen = next((each for each in among if each.address == hello.address), None)
        if not self._chosen:
            raise ConnectionError("it is not one that was asked")
        self.worker = self._chosen.name
        await link.send(job)
        while not isinstance(message := await self._receive(link), said.Started):
            await link.send(None, await self._gate.run(pack, self._store, message.entries))
        about = job.setup.key, self.worker, message.installed
        self._remote.require_alike(*about, is_test=job.command.is_repeated)
        self.view, self.sandbox = message.view, message.sandbox
        self._remote.sandbox = message.sandbox
        self._started.set()
        taken, asked = asyncio.Semaphore(0), list[asyncio.Future[Returned]]()
        try:
            works = self._feed(link, taken), self._pass_on_cancel(link), self._ask(link, asked)
            return await first_of(self._listen(link, taken, asked), *works)
        finally:
            for answer in asked:
                self._captures.put_nowait(answer)

    async def _receive(self, link: Link) -> Any:
        while isinstance(message := await link.receive(), said.Notice):
            self.notices.put_nowait(message.text)
        if isinstance(message, said.Failed):
            raise ShadowError(message.code, f"On {self.worker}: {message.message}", message.hint)
        if isinstance(message, said.Hello):
            raise ConnectionError("Dask has given it to another worker")
        return message

    async def _listen(
        self, link: Link, taken: asyncio.Semaphore, asked: list[asyncio.Future[Returned]]
    ) -> Returned:
        to_skip = [replace(each) for each in self._shown]
        while True:
            message = await self._receive(link)
            if isinstance(message, said.Taken):
                taken.release()
            elif isinstance(message, Output):
                if data := to_skip[message.is_error].skip(message.data):
                    putting = self._output.put(Output(data, message.is_error))
                    await first_of(putting, self._closed.wait())
                    self._shown[message.is_error].add(data)
            else:
                scratch = self._store.scratch
                archive = await link.receive_archive(scratch) if message.has_archive else None
                if message.exit:
                    return message, archive
                asked.pop(0).set_result((message, archive))

    async def _feed(self, link: Link, taken: asyncio.Semaphore) -> NoReturn:
        again, size = list(self._given or ()), sum(len(each.data) for each in self._given or ())
        while True:
            if again:
                piece = again.pop(0)
            else:
                size += len((piece := await self._input.get()).data)
                if self._given is None or size > _MAX_REPLAY:
                    self._given = None
                else:
                    self._given.append(piece)
            await link.send(piece)
            await taken.acquire()

    async def _pass_on_cancel(self, link: Link) -> NoReturn:
        await self._cancelled.wait()
        await link.send(said.Cancel())
        await asyncio.Future[NoReturn]()

    async def _ask(self, link: Link, asked: list[asyncio.Future[Returned]]) -> NoReturn:
        while True:
            asked.append(await self._captures.get())
            await link.send(said.Capture())

    async def _unless_it_ends(self, work: Any) -> Any:
        async def end() -> None:
            await asyncio.wait([self._end])

        return await first_of(work, end())

    async def started(self) -> None:
        await self._unless_it_ends(self._started.wait())

    async def output(self) -> AsyncIterator[Output]:
        while not (self._end.done() and self._output.empty()):
            if output := await self._unless_it_ends(self._output.get()):
                yield output

    async def write(self, data: bytes, *, last: bool = False) -> None:
        if data or last:
            await self._unless_it_ends(self._input.put(said.Input(data, last)))

    def resize(self, size: TerminalSize) -> None:
        """It has no terminal."""

    def cancel(self) -> None:
        self._cancelled.set()

    def close(self) -> None:
        self._closed.set()

    def trouble(self) -> tuple[str, list[str]]:
        return self._trouble[0], list(self._trouble[1])

    async def capture(self) -> Captured:
        self._captures.put_nowait(answer := asyncio.Future[Returned]())
        returned = await self._unless_it_ends(answer) or await asyncio.shield(self._end)
        return await self._gate.run(self._take, *returned)

    async def exchange(self, merge: Callable[[Captured], Digest]) -> None:
        raise ShadowError(Code.BAD_ARGUMENT, "A command on a remote cannot be live.")

    async def finish(self, record: Callable[[Captured], T]) -> tuple[Exit, T]:
        with self._gate.keeping(self._action.tree, self._action.origin.base):
            changed, archive = await self._end
            assert changed.exit
            self._trouble = changed.trouble
            return changed.exit, await self._gate.run(lambda: record(self._take(changed, archive)))

    def _take(self, changed: said.Changed, archive: IO[bytes] | None) -> Captured:
        with self._taking:
            if changed.exit and self._last:
                return self._last
            if archive:
                unpack(self._store, archive)
            captured = self._border.admit(changed)
            self._last = captured if changed.exit else self._last
            return captured
