"""A Language Server Protocol connection. Hand-written: pygls decodes three times slower."""

import asyncio
import collections
import contextlib
import functools
import itertools
import json
from collections.abc import Mapping
from typing import Any

from shadowd.lint.report import LinterFailed, Outcome
from shadowd.process.child import Child
from shadowd.system import path_of_uri
from shadowd.tasks import in_thread

_ERROR_MESSAGE = 1
_CONTENT_MODIFIED, _SERVER_CANCELLED = -32801, -32802
_DECODE_IN_THREAD = 1 << 20
_UNUSED = ("codeDescription", "relatedInformation", "data", "tags")


def _slim(value: dict[str, Any]) -> object:
    """Shrinks diagnostics as they are parsed; a project's first answer can hold 20,000."""
    if "character" in value:
        return value["line"], value["character"]
    if "start" in value and "end" in value:
        return (*value["start"], *value["end"])
    if "range" in value and "message" in value:
        for key in _UNUSED:
            value.pop(key, None)
    return value


def _parse(body: bytes, frugal: bool) -> dict[str, Any]:
    message: dict[str, Any] = json.loads(body, object_hook=_slim if frugal else None)
    return message


def span(given: Any) -> tuple[int, int, int, int]:
    """A range as its line, column, end line and end column, from 1."""
    if isinstance(given, dict):
        given = [given[end][key] for end in ("start", "end") for key in ("line", "character")]
    return given[0] + 1, given[1] + 1, given[2] + 1, given[3] + 1


class RequestFailed(LinterFailed):
    """The server said no to one request, and goes on."""


class Connection:
    """Once the server exits or shows an error, every request fails with `failure`."""

    def __init__(self, child: Child, settings: Mapping[str, object]) -> None:
        self.failure: LinterFailed | None = None
        self.registered: set[str] = set()
        self._frugal = self._versioned = False
        self._pushes: dict[str, tuple[int, asyncio.Future[dict[str, Any] | None]]] = {}
        self._child = child
        self._settings = settings
        self._ids = itertools.count(1)
        self._pending: dict[int, asyncio.Future[dict[str, Any] | None]] = {}
        self._log: collections.deque[str] = collections.deque(maxlen=200)
        self._readers = [asyncio.create_task(self._read()), asyncio.create_task(self._read_log())]

    def notify(self, method: str, params: object) -> None:
        self._send({"method": method, "params": params})

    async def request(self, method: str, params: object, *, frugal: bool = False) -> Any:
        """Asks again for as long as the server says to. The caller sets the time limit."""
        pause = 0.01
        while error := (reply := await self._exchange(method, params, frugal)).get("error"):
            data = error.get("data")
            declined = isinstance(data, dict) and data.get("retriggerRequest") is False
            if declined or error.get("code") not in (_CONTENT_MODIFIED, _SERVER_CANCELLED):
                raise RequestFailed(Outcome.CRASHED, f"{method} failed: {error.get('message')}")
            await asyncio.sleep(pause)
            pause = min(2 * pause, 0.5)
        return reply.get("result")

    async def _exchange(self, method: str, params: object, frugal: bool) -> dict[str, Any]:
        if self.failure:
            raise self.failure
        number = next(self._ids)
        waiter = self._pending[number] = asyncio.get_running_loop().create_future()
        self._frugal = frugal
        try:
            self._send({"id": number, "method": method, "params": params})
            reply: dict[str, Any] | None = await waiter
        except asyncio.CancelledError:
            # No `$/cancelRequest`: a server answers that at once, and may go on reading files.
            self._pending[number] = asyncio.get_running_loop().create_future()
            raise
        finally:
            if self._pending[number].done():
                del self._pending[number]
            self._frugal = False
        if reply is None:
            assert self.failure
            raise self.failure
        return reply

    async def comes_to_rest(self, seconds: float) -> bool:
        """Whether it answers the requests that nobody waits for any more."""
        waiting = list(self._pending.values())
        busy = waiting and (await asyncio.wait(waiting, timeout=seconds))[1]
        self._pending.clear()
        return not busy and not self.failure

    async def published(self, uri: str, version: int) -> list[Any]:
        """Waits for the diagnostics of the version that was just opened."""
        waiter = asyncio.get_running_loop().create_future()
        self._pushes[path_of_uri(uri)] = version, waiter
        try:
            params = None if self.failure else await waiter
        finally:
            del self._pushes[path_of_uri(uri)]
        if params is None:
            assert self.failure
            raise self.failure
        return list(params["diagnostics"] or ())

    async def settle(self) -> None:
        """A server clears a closed file's diagnostics, which must not pass for its next answer."""
        with contextlib.suppress(RequestFailed):
            await self.request("$/shadowd/barrier", {})

    async def close(self) -> list[str]:
        """Kills the server, and returns the end of its log."""
        await self._child.kill()
        await asyncio.gather(*self._readers)
        return list(self._log)

    def _send(self, message: dict[str, object]) -> None:
        if not self.failure and not self._child.stdin.is_closing():
            body = json.dumps({"jsonrpc": "2.0", **message}).encode()
            self._child.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))

    async def _read(self) -> None:
        stream = self._child.stdout
        try:
            while True:
                headers = (await stream.readuntil(b"\r\n\r\n")).lower()
                length = int(headers.partition(b"content-length:")[2].split()[0])
                body = await stream.readexactly(length)
                large = length > _DECODE_IN_THREAD
                parse = functools.partial(_parse, body, self._frugal)
                self._handle(await in_thread(parse) if large else parse())
        except (asyncio.IncompleteReadError, OSError):
            self._fail(Outcome.CRASHED, "it exited without answering")
        except (asyncio.LimitOverrunError, ValueError, LookupError, TypeError):
            self._fail(Outcome.CRASHED, "its answer is not in the Language Server Protocol")
            while await stream.read(1 << 16):
                pass

    async def _read_log(self) -> None:
        with contextlib.suppress(OSError):
            while chunk := await self._child.stderr.read(1 << 16):
                self._log.append(chunk.decode(errors="replace")[-4000:])

    def _handle(self, message: dict[str, Any]) -> None:
        method = message.get("method")
        if method is None:
            if (waiter := self._pending.get(message["id"])) and not waiter.done():
                waiter.set_result(message)
        elif method == "textDocument/publishDiagnostics":
            self._take_push(message["params"])
        elif "id" in message:
            if method == "client/registerCapability":
                self.registered |= {each["method"] for each in message["params"]["registrations"]}
            asked = message["params"]["items"] if method == "workspace/configuration" else None
            self._send({"id": message["id"], "result": asked and [self._settings] * len(asked)})
        elif method == "window/showMessage" and message["params"]["type"] == _ERROR_MESSAGE:
            # With a broken config, ruff and ty say only this, and go on answering by other rules.
            text = message["params"]["message"]
            self._fail(Outcome.CRASHED if "panic" in text else Outcome.BAD_CONFIG, text)

    def _take_push(self, params: dict[str, Any]) -> None:
        self._versioned |= params.get("version") is not None
        if waiting := self._pushes.get(path_of_uri(params["uri"])):
            version, waiter = waiting
            if (params.get("version") == version or not self._versioned) and not waiter.done():
                waiter.set_result(params)

    def _fail(self, outcome: Outcome, detail: str) -> None:
        self.failure = self.failure or LinterFailed(outcome, detail)
        for waiter in (*self._pending.values(), *(push for _, push in self._pushes.values())):
            if not waiter.done():
                waiter.set_result(None)
