"""Serves the tools on standard input and output, from where the greeting stopped."""

import sys
from collections.abc import AsyncIterator
from typing import Any, cast

import anyio
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp.types import CallToolRequestParams, CallToolResult, ListToolsResult

from shadowctl.mcp.greeting import REPLAY_ID
from shadowctl.mcp.offer import Offer
from shadowctl.mcp.replies import for_client
from shadowctl.mcp.scope import Scope
from shadowctl.mcp.toolbox import Toolbox
from shadowd_client import connect_async
from shadowd_client.version import VERSION


async def serve(workspace: str, offer: Offer, first_lines: list[bytes]) -> None:
    scope = Scope(connect_async(), workspace)
    toolbox = Toolbox(scope, offer)

    async def list_tools(*_: object) -> ListToolsResult:
        return ListToolsResult.model_validate({"tools": offer.tools})

    async def call(
        context: ServerRequestContext[Any], asked: CallToolRequestParams
    ) -> CallToolResult:
        client = context.session.client_params
        result = await toolbox.call(asked.name, asked.arguments or {})
        return for_client(result, client.client_info.name if client else "")

    server = Server(
        "shadowd",
        version=VERSION,
        instructions=offer.instructions,
        on_list_tools=list_tools,
        on_call_tool=call,
    )
    try:
        await _run(server, first_lines)
    finally:
        await scope.daemon.disconnect()


async def _run(server: Server[Any], first_lines: list[bytes]) -> None:
    async def lines() -> AsyncIterator[str]:
        for line in first_lines:
            yield line.decode(errors="replace")
        async for line in anyio.wrap_file(sys.stdin.buffer):
            yield line.decode(errors="replace")

    stdin = cast("anyio.AsyncFile[str]", lines())  # the SDK only iterates over it
    send, sent = anyio.create_memory_object_stream[SessionMessage]()
    async with stdio_server(stdin) as (read, write), anyio.create_task_group() as tasks, write:
        tasks.start_soon(server.run, read, send, server.create_initialization_options())
        async with sent:
            async for each in sent:
                if getattr(each.message, "id", None) != REPLAY_ID:
                    await write.send(each)
