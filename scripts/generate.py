"""Generates the gRPC stubs, the asyncio client, the CLI reference and the MCP listing.

With --check it writes nothing, and fails if one is out of date.
"""

import argparse
import asyncio
import importlib.resources
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from grpc_tools import protoc

ROOT = Path(__file__).resolve().parent.parent
CLIENT = ROOT / "clients/python/shadowd_client"


def grpc_stubs() -> dict[str, str]:
    with tempfile.TemporaryDirectory() as out:
        status = protoc.main(
            [
                "protoc",
                f"-I{ROOT / 'proto'}",
                f"-I{importlib.resources.files('grpc_tools') / '_proto'}",
                *(f"--{kind}_out={out}" for kind in ("python", "pyi", "grpc_python")),
                "shadowd/v1/shadow.proto",
            ]
        )
        if status != 0:
            sys.exit(status)
        files = {file.name: file.read_text() for file in Path(out, "shadowd/v1").iterdir()}
    # The proto's package is shadowd.v1, but its Python home is the client.
    return {"__init__.py": '"""Generated from proto/ by `make stubs`. Do not edit."""\n'} | {
        name: text.replace("from shadowd.v1 import", "from shadowd_client.v1 import").replace(
            "'shadowd.v1.shadow_pb2'", "'shadowd_client.v1.shadow_pb2'"
        )
        for name, text in files.items()
    }


def asyncio_client() -> str:
    text = (CLIENT / "sync.py").read_text().partition("\n")[2]
    for pattern, replacement in (
        (r"\b(Daemon|Shadow|Transport|Stream|Process|Hold)\b", r"Async\1"),
        (r"def connect\(", "def connect_async("),
        (r"__(enter|exit)__", r"__a\1__"),
        (r"    def (?!__init__|__repr__|read\(reply)", "    async def "),
        (r"(self\.(?:_transport\.\w+|_change|disconnect)\()", r"await \1"),
        (r"return (AsyncProcess|AsyncHold)", r"return await \1"),
        (r"abc import (Callable, )?", r"abc import \1Generator, "),
        (
            r"    async def __aenter__",
            "    def __await__(self) -> Generator[Any, None, Self]:\n"
            "        return self.__aenter__().__await__()\n\n    async def __aenter__",
        ),
    ):
        text = re.sub(pattern, replacement, text)
    text = (
        '"""The asyncio client. Generated from `sync.py` by `make stubs`: do not edit."""\n' + text
    )
    command = [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(CLIENT / "aio.py")]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def commands(parser: argparse.ArgumentParser) -> Iterator[argparse.ArgumentParser]:
    if parser.get_default("run"):
        yield parser
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for inner in action.choices.values():
                yield from commands(inner)


def option(action: argparse.Action) -> tuple[str, str]:
    """Its value's name, and its row."""
    name = action.metavar or action.dest.upper()
    value = "" if action.nargs == 0 else name if isinstance(name, str) else " ".join(name)
    return value, f"- `{' '.join([*action.option_strings, value]).strip()}`: {action.help}\n"


def section(command: argparse.ArgumentParser, shared: set[str]) -> str:
    usage, rows = command.prog.removeprefix("shadowctl "), ""
    for action in command._actions:
        value, row = option(action)
        if not action.option_strings:
            forms = {"?": f" [{value}]", "*": f" [{value}...]", "+": f" {value}..."}
            usage += forms.get(str(action.nargs), f" {value}")
        if action.dest not in ("help", "json") and (action.dest != "id" or action.nargs):
            rows += "" if row in shared else row
    usage += command.get_default("after_dashes") or ""
    summary = f"{str(command.description)[0].upper()}{str(command.description)[1:]}."
    own = {option(action)[1] for action in command._actions}
    if own & shared:
        lacking = " and ".join(f"`{row.split()[1].strip('`:')}`" for row in sorted(shared - own))
        summary += " It takes the [flags for commands](#flags-for-commands)"
        summary += f", but for {lacking}." if lacking else "."
    return f"\n### `{usage}`\n\n{summary}\n" + (rows and f"\n{rows}")


def cli_reference(page: Path) -> str:
    from shadowctl.main import JOBS, build_parser

    marker = "<!-- Generated from the help text by `make stubs`. -->\n"
    text = page.read_text().partition(marker)[0] + marker
    found = list(commands(build_parser()))
    run = next(command for command in found if command.prog == "shadowctl run")
    shared = [option(action)[1] for action in run._action_groups[-1]._group_actions]
    for job, names in JOBS.items():
        text += f"\n## {job.capitalize()}\n"
        for name in names.split():
            text += "".join(section(c, set(shared)) for c in found if c.prog.split()[1] == name)
    return f"{text}\n## Flags for commands\n\n{''.join(shared)}"


def mcp_listing() -> str:
    from mcp_types import version

    from shadowctl.mcp.scope import Scope
    from shadowctl.mcp.toolbox import registry
    from shadowd_client import connect_async

    async def tools() -> list[dict[str, object]]:
        found = await registry(Scope(connect_async(start=False), "")).list_tools()
        return [tool.model_dump(by_alias=True, exclude_none=True) for tool in found]

    listing = {
        "handshake_versions": version.HANDSHAKE_PROTOCOL_VERSIONS,
        "envelope_versions": version.MODERN_PROTOCOL_VERSIONS,
        "tools": asyncio.run(tools()),
    }
    return json.dumps(listing, indent=2) + "\n"


def main() -> None:
    files = {CLIENT / "v1" / name: text for name, text in grpc_stubs().items()}
    files[CLIENT / "aio.py"] = asyncio_client()
    files[ROOT / "docs/cli.md"] = cli_reference(ROOT / "docs/cli.md")
    files[ROOT / "clients/cli/shadowctl/mcp/listing.json"] = mcp_listing()
    for file, text in files.items():
        if "--check" not in sys.argv:
            file.parent.mkdir(exist_ok=True)
            file.write_text(text)
        elif not file.exists() or file.read_text() != text:
            sys.exit(f"{file.relative_to(ROOT)} is out of date: run `make stubs`.")


if __name__ == "__main__":
    main()
