"""mcp."""

import argparse
import os

from shadowctl import arguments as shared
from shadowctl.exits import UsageError
from shadowctl.invocation import Invocation
from shadowd_client.errors import Refused
from shadowd_client.places import find_workspace


def register(commands: shared.Commands) -> None:
    summary = "serve an agent over MCP, on standard input and output"
    parser = shared.command(commands, "mcp", _mcp, summary, json=False)
    text = "the one project that it may use; by default the enclosing repository, else this folder"
    parser.add_argument("--workspace", metavar="DIR", help=text)
    shared.switch(parser, "--allow-promote", "give it the tool that writes your real files")


def _mcp(arguments: argparse.Namespace, invocation: Invocation) -> None:
    import importlib.util

    from shadowctl.mcp.greeting import greet
    from shadowctl.mcp.offer import make_offer

    if not importlib.util.find_spec("mcp"):
        hint = "Install shadow-workspace with its `mcp` extra: `pipx install '.[mcp]'` in a clone."
        raise UsageError("The MCP SDK is not installed.", hint)
    workspace = os.path.realpath(os.path.expanduser(arguments.workspace or find_workspace()))
    if home := os.environ.get("SHADOWD_HOME"):
        os.environ["SHADOWD_HOME"] = os.path.abspath(os.path.expanduser(home))
    try:
        os.chdir(workspace)
    except OSError as error:
        message = f"The workspace {workspace} cannot be used: {error.strerror}."
        raise Refused("bad_workspace", message, "Give --workspace your project's folder.") from None
    offer = make_offer(workspace, allow_promote=arguments.allow_promote)
    if (first_lines := greet(offer)) is not None:
        import asyncio

        from shadowctl.mcp.server import serve

        asyncio.run(serve(workspace, offer, first_lines))
