"""Puts the tools together, and serves them on standard input and output."""

import inspect
from collections.abc import Awaitable, Callable
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, ToolAnnotations
from pydantic import ValidationError

from shadowctl.mcp import looking, working
from shadowctl.mcp.replies import refusal
from shadowctl.mcp.scope import Scope
from shadowd_client import Refused, ShadowdError, connect_async
from shadowd_client.version import VERSION

Tool = Callable[..., Awaitable[CallToolResult]]

_INSTRUCTIONS = (
    "Try changes in a shadow of {workspace} before they touch the user's files: try_edit until "
    "the report is clean, `check` for broken tests, then {end}. Paths start at that folder."
)
_READS = ToolAnnotations(read_only_hint=True, destructive_hint=False, open_world_hint=False)


def _writes(*, destructive: bool = False, open_world: bool = False) -> ToolAnnotations:
    return ToolAnnotations(
        read_only_hint=False, destructive_hint=destructive, open_world_hint=open_world
    )


class _Server(MCPServer[None]):
    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        """The SDK would drop a misspelt `shadow_id`, and the tool work on the wrong files."""
        tools = {tool.name: tool.input_schema["properties"] for tool in await self.list_tools()}
        given = {key: value for key, value in arguments.items() if value is not None}
        try:
            if name not in tools:
                hint = f"The tools are {', '.join(tools)}."
                raise Refused("bad_argument", f"There is no tool {name[:100]!r}.", hint)
            hint = f"{name} takes {', '.join(tools[name])}."
            if unknown := sorted(given.keys() - tools[name].keys()):
                raise Refused("bad_argument", f"There is no argument {unknown[0][:100]!r}.", hint)
            try:
                return await super().call_tool(name, given, context)
            except ToolError as error:
                if not isinstance(cause := error.__cause__, ValidationError):
                    raise
                faults = (f"{fault['loc'][0]}: {fault['msg']}." for fault in cause.errors())
                raise Refused("bad_argument", " ".join(faults), hint) from None
        except Refused as error:
            return refusal(error)


def _bound(tool: Tool, scope: Scope) -> Tool:
    async def call(**arguments: Any) -> CallToolResult:
        try:
            return await tool(scope, **arguments)
        except ShadowdError as error:
            return refusal(error)

    signature = inspect.signature(tool)
    given = list(signature.parameters.values())[1:]
    call.__signature__ = signature.replace(parameters=given)  # type: ignore[attr-defined]
    call.__name__ = tool.__name__
    return call


async def _for_commands(scope: Scope) -> ToolAnnotations:
    """What a command can reach depends on the user's settings."""
    try:
        able = (await scope.daemon.info()).capabilities
    except ShadowdError:  # each call will say why
        able = []
    return _writes(destructive="run.contained" not in able, open_world="run.offline" not in able)


async def serve(workspace: str, *, allow_promote: bool) -> None:
    scope = Scope(connect_async(), workspace)
    commands = await _for_commands(scope)
    tools: dict[Tool, ToolAnnotations] = {
        working.try_edit: _writes(),
        **dict.fromkeys((looking.read, looking.search, looking.navigate, looking.diff), _READS),
        working.check: commands,
        working.run: commands,
        working.rewind: _writes(),
        working.fork: _writes(),
        working.compare: commands,
        working.close: _writes(),
    }
    if allow_promote:
        tools[working.promote] = _writes(destructive=True)
    end = "promote" if allow_promote else "tell the user the shadow_id, to review and promote"
    server = _Server(
        "shadowd",
        instructions=_INSTRUCTIONS.format(workspace=ascii(workspace), end=end),
        version=VERSION,
        log_level="WARNING",
    )
    for tool, annotations in tools.items():
        description = " ".join((tool.__doc__ or "").split())
        server.add_tool(_bound(tool, scope), description=description, annotations=annotations)
    try:
        await server.run_stdio_async()
    finally:
        await scope.daemon.disconnect()
