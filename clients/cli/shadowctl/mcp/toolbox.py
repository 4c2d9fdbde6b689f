"""The tools by name: their schemas, and calling one with a model's arguments."""

import inspect
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult
from pydantic import ValidationError

from shadowctl.mcp import looking, working
from shadowctl.mcp.offer import COMMANDS, Offer, containment
from shadowctl.mcp.replies import refusal
from shadowctl.mcp.scope import Scope
from shadowd_client import Refused, ShadowdError

Tool = Callable[..., Awaitable[CallToolResult]]

_TOOLS: tuple[Tool, ...] = (
    *(working.try_edit, looking.read, looking.search, looking.navigate, looking.diff),
    *(working.check, working.run, working.rename, working.sync, working.rewind, working.fork),
    *(working.compare, working.close, working.promote),
)


def registry(scope: Scope) -> MCPServer[None]:
    """The SDK makes each tool's schema from its signature, and holds arguments to it."""
    tools = MCPServer[None](log_level="WARNING")
    for tool in _TOOLS:
        tools.add_tool(_bound(tool, scope), description=" ".join((tool.__doc__ or "").split()))
    return tools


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


class Toolbox:
    def __init__(self, scope: Scope, offer: Offer) -> None:
        self._scope, self._offer, self._registry = scope, offer, registry(scope)

    async def call(self, name: str, arguments: dict[str, Any]) -> CallToolResult:
        try:
            return await self._call(name, {k: v for k, v in arguments.items() if v is not None})
        except ShadowdError as error:
            return refusal(error)

    async def _call(self, name: str, given: dict[str, Any]) -> CallToolResult:
        tools = {tool["name"]: tool["inputSchema"]["properties"] for tool in self._offer.tools}
        if name not in tools:
            hint = f"The tools are {', '.join(tools)}."
            raise Refused("bad_argument", f"There is no tool {name[:100]!r}.", hint)
        hint = f"{name} takes {', '.join(tools[name])}."
        # The SDK would drop a misspelt `shadow_id`, and the tool work on the wrong files.
        if unknown := sorted(given.keys() - tools[name].keys()):
            raise Refused("bad_argument", f"There is no argument {unknown[0][:100]!r}.", hint)
        if name in COMMANDS:
            await self._require_containment()
        try:
            result = await self._registry.call_tool(name, given)
        except ToolError as error:
            if not isinstance(cause := error.__cause__, ValidationError):
                logging.exception("The tool %s failed", name)
                raise ShadowdError(
                    "internal", f"{error}.", "The host's MCP log has more."
                ) from None
            faults = (f"{fault['loc'][0]}: {fault['msg']}." for fault in cause.errors())
            raise Refused("bad_argument", " ".join(faults), hint) from None
        assert isinstance(result, CallToolResult)
        return result

    async def _require_containment(self) -> None:
        """A host may approve a call by its annotations, which came from the settings file."""
        able = (await self._scope.daemon.info()).capabilities
        if self._offer.containment.difference(able) & containment():
            message = "shadowd is running with a looser sandbox than the settings now give."
            raise Refused("bad_config", message, "`shadowctl stop` makes it read them again.")
