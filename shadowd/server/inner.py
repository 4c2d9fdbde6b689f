"""The endpoint for commands that run in a shadow. A token gives each its own shadow, and no other.

It is a server apart, so that the daemon's own socket need not be within a sandbox's reach.
"""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, replace
from typing import Any

import grpc

from shadowd.errors import Code, ShadowError
from shadowd.executor.base import Action
from shadowd.server.calls.base import METHODS, SERVER_OPTIONS, Context
from shadowd.server.statuses import abort
from shadowd.settings import Confinement
from shadowd.store.shadows import Shadow
from shadowd.usecases.run.run import Started
from shadowd_client.escapes import from_wire
from shadowd_client.places import ENDPOINT_VARIABLE, Places
from shadowd_client.system import socket_target
from shadowd_client.v1 import shadow_pb2 as pb
from shadowd_client.v1.shadow_pb2_grpc import add_ShadowServiceServicer_to_server

_READS = {"GetInfo", "ListShadows", "GetShadow", "ReadFile", "ListFiles", "Prompt", "Diff", "Log"}
_READS |= {"Lint", "Check", "TryEdit", "Navigate", "Grep", "Hook"}
_WRITES = {"Apply", "WriteFile", "RemoveFile", "MoveFile", "RenameSymbol", "Rewind"}


@dataclass(slots=True)
class Guest:
    shadow: Shadow
    command: pb.Command
    """What its checks run with, so that they can do no more than it can."""
    action: Action
    started: "asyncio.Future[Started]"


def _forbidden(what: str, guest: Guest) -> ShadowError:
    message = f"A command that runs in the shadow {guest.shadow.id} cannot {what}."
    return ShadowError(Code.FORBIDDEN, message, "Ask the user to do that outside it.")


def _confine(name: str, request: Any, guest: Guest) -> None:
    """Refuses a request, or rewrites it to stay within the guest's shadow and policy."""
    shadow, fields = guest.shadow, request.DESCRIPTOR.fields_by_name
    if "shadow_id" in fields:
        asked = from_wire(request.shadow_id)
        if asked != shadow.name and not shadow.id.startswith(asked):
            raise _forbidden("use any other shadow", guest)
        request.shadow_id = shadow.id
    if getattr(request, "promotion_id", "") or getattr(request, "since", ""):
        raise _forbidden("see anything but that shadow", guest)
    writes = name in _WRITES or getattr(request, "fix", False)
    if writes and guest.action.policy.sandbox is Confinement.READ_ONLY:
        raise _forbidden("change it under the policy read-only", guest)
    if "edit" in fields and request.edit.repair:
        raise _forbidden("ask the repair model", guest)
    if name == "TryEdit":
        if request.promote or request.keep or request.HasField("tests"):
            raise _forbidden("use --promote, --keep or --run", guest)
        request.open.CopyFrom(pb.OpenRequest(from_shadow_id=shadow.id))
    for field in ("workspace", "python_prefix", "cwd"):
        if field in fields:
            request.ClearField(field)
    if "check" in fields and (name != "TryEdit" or request.HasField("check")):
        request.check.command.CopyFrom(guest.command)


class Inner:
    def __init__(self, calls: Any, places: Places) -> None:
        """`calls` is the servicer."""
        self._calls, self._places = calls, places
        self._guests: dict[str, Guest] = {}
        self._servers: dict[bool, tuple[grpc.aio.Server, int]] = {}
        self._starting = asyncio.Lock()
        self._socket = places.run / "inner.sock"

    @contextlib.asynccontextmanager
    async def admit(
        self, shadow: Shadow, action: Action, command: pb.Command
    ) -> AsyncIterator[Guest]:
        """Its action is the one to start."""
        started = asyncio.get_running_loop().create_future()
        if action.command.remote:  # it has no way back here
            yield Guest(shadow, command, action, started)
            return
        token, policy, target = secrets.token_hex(16), action.policy, "none"
        if await self._calls.app.executor.shows_sockets(action):
            await self._serve(on_port=False)
            action, target = replace(action, socket=self._socket), socket_target(self._socket)
        elif policy.network or not policy.confined or (policy.has_holes and action.command.live):
            # A port is a hole, and a policy without any does not get one for this.
            target = f"127.0.0.1:{(port := await self._serve(on_port=True))}"
            holes = (*policy.connect, port) if policy.has_holes else policy.connect
            action = replace(action, policy=replace(policy, connect=holes))
        variable = {ENDPOINT_VARIABLE: f"{token} {target} {self._places.state}"}
        environment = {**action.command.environment, **variable}
        action = replace(action, command=replace(action.command, environment=environment))
        for_checks = pb.Command(environment=command.environment, policy=command.policy)
        for_checks.policy.ClearField("publish")
        for_checks.policy.ClearField("git_writes")
        self._guests[token] = guest = Guest(shadow, for_checks, action, started)
        try:
            yield guest
        finally:
            del self._guests[token]
            started.cancel()

    async def _serve(self, *, on_port: bool) -> int:
        async with self._starting:
            if on_port not in self._servers:
                server = grpc.aio.server(options=SERVER_OPTIONS)
                add_ShadowServiceServicer_to_server(self, server)
                if not on_port:
                    self._socket.unlink(missing_ok=True)
                address = "127.0.0.1:0" if on_port else socket_target(self._socket)
                self._servers[on_port] = server, server.add_insecure_port(address)
                await server.start()
            return self._servers[on_port][1]

    async def close(self) -> None:
        for server, _ in self._servers.values():
            await server.stop(None)

    def __getattr__(self, name: str) -> Callable[[Any, Context], Any]:
        """Each of the service's methods."""

        async def handle(request: Any, context: Context) -> Any:
            try:
                return await self._call(name, request, context)
            except ShadowError as error:
                await abort(context, error, str(self._places.log))

        return handle

    async def _call(self, name: str, request: Any, context: Context) -> Any:
        offered = dict(iter(context.invocation_metadata() or ())).get("authorization")
        if not (guest := self._guests.get(str(offered).removeprefix("Bearer "))):
            message = f"The command to which {ENDPOINT_VARIABLE} was given has ended."
            raise ShadowError(Code.FORBIDDEN, message, "Unset that variable.")
        if name not in _READS | _WRITES:
            raise _forbidden(f"call {name}", guest)
        if METHODS[name].client_streaming:
            _confine(name, first := await anext(request, pb.WriteFileRequest()), guest)
            request = _after(first, request)
        else:
            _confine(name, request, guest)
        if name == "GetInfo":
            return await self._calls.GetInfo(request, context)
        started = await asyncio.shield(guest.started)
        await started.exchange()  # or a lint would speak of files that the command no longer has
        if name == "ListShadows":
            asked = pb.GetShadowRequest(shadow_id=guest.shadow.id)
            own = await self._calls.GetShadow(asked, context)
            shadows = [] if request.closed else [own.shadow]
            return await context.write(pb.ListShadowsResponse(shadows=shadows))
        reply = await getattr(self._calls, name)(request, context)
        if name in _WRITES or getattr(request, "fix", False):
            await started.exchange()
        return reply


async def _after(first: Any, rest: AsyncIterator[Any]) -> AsyncIterator[Any]:
    yield first
    async for part in rest:
        yield part
