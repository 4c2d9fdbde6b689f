"""One running command on Linux or macOS: its pipes or terminal, and its launcher."""

import asyncio
import contextlib
import fcntl
import marshal
import os
import re
import signal
import socket
import struct
import sys
import termios
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Self

from shadowd.process.launch import PYTHON, REPORT, Ended, Launch, Output, TerminalSize, Wrapper

assert sys.platform != "win32"

_HERE = Path(__file__).parent
_LAUNCH = "import sys; sys.path.append(sys.argv[2]); import launcher; launcher.start()"
_CHUNK = 1 << 16
# Plain, and as kitty's and xterm's keyboard protocols send it.
_CTRL_Z = re.compile(rb"\x1a|\x1b\[(122[\d:]*;[\d:]+u|27;5;122~)")
_RESUME_AFTER = (0.3, 1, 3, 10)


class Process:
    """Its launcher starts first, while the view is being made ready, and waits for `launch`."""

    IS_COMMAND = False
    """Whether `pid` is the command's own, or else that of the parent of all its processes."""

    def __init__(self, terminal: TerminalSize | None, inherited: int = -1) -> None:
        self._terminal = terminal is not None
        self._inherited = [inherited] if inherited >= 0 else []
        if terminal:
            ours, theirs = os.openpty()
            self._input, self._outputs, self._theirs = os.dup(ours), [ours], [theirs] * 3
            self.resize(terminal)
        else:
            (reads, self._input), out, err = os.pipe(), os.pipe(), os.pipe()
            self._outputs, self._theirs = [out[0], err[0]], [reads, out[1], err[1]]
        for descriptor in (self._input, *self._outputs):
            os.set_blocking(descriptor, False)
        self._launched = False
        self._wrapper: Wrapper | None = None
        self._ended: asyncio.Future[Ended] = asyncio.get_running_loop().create_future()
        self._held = b""

    async def spawn(self) -> Self:
        ours, theirs = socket.socketpair()
        try:
            with theirs:
                stdin, stdout, stderr = self._theirs
                self._launcher = await asyncio.create_subprocess_exec(
                    *(*PYTHON, "-c", _LAUNCH, str(theirs.fileno()), str(_HERE)),
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    pass_fds=[theirs.fileno(), *self._inherited],
                    start_new_session=True,
                )
        except BaseException:
            ours.close()
            raise
        finally:
            for descriptor in set(self._theirs):
                os.close(descriptor)
        self._replies, self._control = await asyncio.open_unix_connection(sock=ours)
        return self

    def launch(self, launch: Launch) -> None:
        wrapper = launch.wrapper
        data = marshal.dumps(
            {
                "command": [None if word == REPORT else os.fsencode(word) for word in launch.words],
                "cwd": os.fsencode(launch.first_cwd),
                "environment": {
                    os.fsencode(k): os.fsencode(v) for k, v in launch.environment.items()
                },
                "overlay": [os.fsencode(folder) for folder in launch.overlay],
                "caches": [list(map(os.fsencode, cache)) for cache in launch.caches],
                "limits": dict(launch.limits),
                "lock": launch.lock and os.fsencode(launch.lock),
                "umask": launch.umask,
                "take_terminal": self._terminal and not wrapper,
                "wrapper": wrapper.name.encode() if wrapper else b"",
            }
        )
        self._control.write(len(data).to_bytes(4) + data)
        self._launched, self._wrapper = True, wrapper

    async def pid(self) -> int:
        return self._launcher.pid

    def stop(self, *, at_once: bool = False) -> None:
        """Asks its processes to end, and kills them a second later."""
        if not self._control.is_closing():
            self._control.write(b"!" if self._launched and not at_once else bytes(4))

    async def wait(self) -> Ended:
        """Returns when none of its processes is left. Only one task may call this."""
        reply = b""
        try:
            with contextlib.suppress(ConnectionError):
                reply = await self._replies.read(1 << 16)
        finally:
            self._control.close()
            await self._launcher.wait()
        code, _, said = reply.decode(errors="replace").partition("\n")
        complaints = [line[1:] for line in said.split("\n") if line.startswith("!")]
        status = int(code) if code else 137
        if self._wrapper and status == 1 and self._wrapper.started not in said:
            complaints.append(f"{self._wrapper.name} could not set it up")
        self._ended.set_result(Ended(status, next(iter(complaints), "")))
        return self._ended.result()

    def complaint(self) -> str:
        """Why it never started, if so. Ask once it has ended and its output has been read."""
        said, held = self._ended.result().complaint, self._held.decode(errors="replace").strip()
        if held.partition(": ")[2].startswith("execvp"):
            return held.rpartition(": ")[2]
        return held or said

    async def output(self) -> AsyncIterator[Output]:
        """A wrapper complains on the command's own stream. That is kept for `complaint`."""
        held: Output | None = None
        first = True
        async for output in self._read():
            if held and output.is_error == held.is_error and not held.data.endswith(b"\n"):
                output, held = Output(held.data + output.data, held.is_error), None
                first = len(output.data) < _CHUNK  # it writes one line, in pieces
            elif held:
                yield held
            prefix = f"{self._wrapper.name}: ".encode() if self._wrapper else None
            suspect = first and prefix and output.data.startswith(prefix)
            first, held = False, output if suspect else None
            if not held:
                yield output
        if held:
            ended = await asyncio.shield(self._ended)
            if ended.complaint or (self._wrapper and ended.status == 125):
                self._held = held.data
            else:
                yield held

    async def _read(self) -> AsyncIterator[Output]:
        """Reads no faster than it is taken, so a command that prints a lot just waits."""
        waiting = list(self._outputs)
        while waiting:
            await self._ready(waiting, writing=False)
            over = self._ended.done()
            for descriptor in list(waiting):
                try:
                    data = os.read(descriptor, _CHUNK)
                except BlockingIOError:
                    if not over:
                        continue
                    data = b""
                except OSError:  # a terminal's way of ending
                    data = b""
                if data:
                    yield Output(data, descriptor != self._outputs[0])
                else:
                    waiting.remove(descriptor)

    async def write(self, data: bytes) -> None:
        """What the command no longer reads is dropped."""
        if self._terminal and _CTRL_Z.search(data):
            for seconds in _RESUME_AFTER:
                asyncio.get_running_loop().call_later(seconds, self._resume)
        while data and self._input >= 0 and not self._ended.done():
            try:
                data = data[os.write(self._input, data) :]
            except BlockingIOError:
                await self._ready([self._input], writing=True)
            except OSError:
                return

    def _resume(self) -> None:
        """A program that suspends itself waits in line mode for `fg`, but has no shell above it."""
        with contextlib.suppress(OSError, termios.error):
            for ours in self._outputs:
                group = os.tcgetpgrp(ours)
                if group > 1 and termios.tcgetattr(ours)[3] & termios.ICANON:
                    os.killpg(group, signal.SIGCONT)

    async def end_input(self) -> None:
        if self._terminal:
            await self.write(b"\x04")
        elif self._input >= 0:
            os.close(self._input)
            self._input = -1

    def resize(self, size: TerminalSize) -> None:
        if self._terminal and self._outputs:
            rows, columns = (min(number, 0xFFFF) for number in size)
            fcntl.ioctl(
                self._outputs[0], termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0)
            )

    async def _ready(self, descriptors: list[int], *, writing: bool) -> None:
        loop = asyncio.get_running_loop()
        ready: asyncio.Future[Ended] = loop.create_future()
        for descriptor in descriptors:
            (loop.add_writer if writing else loop.add_reader)(descriptor, ready.cancel)
        try:
            await asyncio.wait([ready, self._ended], return_when=asyncio.FIRST_COMPLETED)
        finally:
            for descriptor in descriptors:
                (loop.remove_writer if writing else loop.remove_reader)(descriptor)

    def close(self) -> None:
        """No task may be reading or writing."""
        for descriptor in (self._input, *self._outputs):
            if descriptor >= 0:
                os.close(descriptor)
        self._input, self._outputs = -1, []
