"""One running command on Windows: three pipes and a job object."""

import asyncio
import contextlib
import sys
from collections.abc import AsyncIterator
from typing import Self

from shadowd.errors import Code, ShadowError
from shadowd.process.child import Child
from shadowd.process.launch import Ended, Launch, Output, TerminalSize

assert sys.platform == "win32"

_CHUNK = 1 << 16


class Process:
    IS_COMMAND = True

    def __init__(self, terminal: TerminalSize | None, inherited: int = -1) -> None:
        if terminal:
            message = "On Windows a command gets no terminal."
            raise ShadowError(Code.BAD_ARGUMENT, message, "Run it on pipes.")
        loop = asyncio.get_running_loop()
        self._order: asyncio.Future[Launch | None] = loop.create_future()
        self._child: asyncio.Future[Child | None] = loop.create_future()
        self._stopped = asyncio.Event()
        self._outputs: asyncio.Queue[Output | None] = asyncio.Queue(2)
        self._readers: list[asyncio.Task[None]] = []
        self._complaint = ""
        self._closed = False

    async def spawn(self) -> Self:
        return self

    def launch(self, order: Launch) -> None:
        self._order.set_result(order)

    async def pid(self) -> int:
        return child.pid if (child := await asyncio.shield(self._child)) else 0

    def stop(self, *, at_once: bool = False) -> None:
        """Windows has no polite way to ask."""
        self._stopped.set()
        if not self._order.done():
            self._order.set_result(None)

    async def wait(self) -> Ended:
        child = None
        try:
            if order := await self._order:
                child = await Child.spawn(order.command, order.cwd, order.environment)
        except OSError as error:
            self._complaint = (error.strerror or str(error)).removesuffix(".")
        finally:
            self._child.set_result(child)
        if not child:
            return Ended(125, self._complaint)
        streams = {False: child.stdout, True: child.stderr}
        self._readers = [asyncio.create_task(self._read(*stream)) for stream in streams.items()]
        waits = [asyncio.create_task(self._stopped.wait()), asyncio.create_task(child.exited())]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            waits[0].cancel()
            child.kill_all()
        return Ended(await waits[1], "")

    async def _read(self, is_error: bool, stream: asyncio.StreamReader) -> None:
        with contextlib.suppress(OSError):
            while data := await stream.read(_CHUNK):
                if not self._closed:
                    await self._outputs.put(Output(data, is_error))
        if not self._closed:
            await self._outputs.put(None)

    def complaint(self) -> str:
        return self._complaint

    async def output(self) -> AsyncIterator[Output]:
        for _ in range(2 if await asyncio.shield(self._child) else 0):
            while output := await self._outputs.get():
                yield output

    async def write(self, data: bytes) -> None:
        if data and (child := await asyncio.shield(self._child)) and not child.stdin.is_closing():
            with contextlib.suppress(OSError):
                child.stdin.write(data)
                await child.stdin.drain()

    async def end_input(self) -> None:
        if child := await asyncio.shield(self._child):
            child.stdin.close()

    def resize(self, size: TerminalSize) -> None:
        pass

    def close(self) -> None:
        self._closed = True
        while not self._outputs.empty():  # the readers then drain their pipes, which closes them
            self._outputs.get_nowait()
