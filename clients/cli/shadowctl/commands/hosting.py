"""install, uninstall, hook."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from shadowctl import arguments as shared
from shadowctl.hosts import NAMES
from shadowctl.invocation import Invocation
from shadowctl.terminal import Line
from shadowctl.wording import patch_lines
from shadowd_client.places import find_workspace

if TYPE_CHECKING:
    from shadowctl.hosts.installing import Contents

_HOST = "claude, codex, gemini or opencode"


def register(commands: shared.Commands) -> None:
    for name, run, summary in (
        ("install", _install, "have an agent told what it breaks, as it works in the real folder"),
        ("uninstall", _uninstall, "take the hooks and the MCP server out of its settings again"),
    ):
        parser = shared.command(commands, name, run, summary)
        parser.add_argument("host", metavar="HOST", choices=NAMES, help=_HOST)
        shared.switch(parser, "--user", "in your own settings, for every project")
        shared.switch(parser, "--dry-run", "only show what would change")
    summary = "answer one call of an agent's hook, which comes on standard input"
    parser = shared.command(commands, "hook", _hook, summary, json=False)
    parser.add_argument("host", metavar="HOST", help=_HOST)
    text = "give up after this long; by default 50s, and 590s at a stop"
    parser.add_argument("--timeout", type=shared.duration, metavar="TIME", help=text)


def _hook(arguments: argparse.Namespace, invocation: Invocation) -> None:
    from shadowctl.hosts.hook import answer

    print(json.dumps(answer(arguments.host, arguments.timeout)))


def _project(arguments: argparse.Namespace) -> Path | None:
    return None if arguments.user else find_workspace()


def _install(arguments: argparse.Namespace, invocation: Invocation) -> None:
    import importlib.util

    from shadowctl.hosts import catalog, installing

    host, mcp = catalog.load(arguments.host), bool(importlib.util.find_spec("mcp"))
    program = installing.program(shared=not arguments.user)
    files = host.files(_project(arguments))
    contents = installing.with_ours(host, files, program, mcp=mcp)
    notes = [] if mcp else ["The MCP server is left out, as the `mcp` extra is not installed."]
    notes += filter(None, [installing.obstacle(host, files.hooks), host.trust])
    notes.append("`shadowctl doctor` says whether the hooks will run.")
    _carry_out(arguments, invocation, contents, "The hooks are there already.", notes)


def _uninstall(arguments: argparse.Namespace, invocation: Invocation) -> None:
    from shadowctl.hosts import catalog, installing

    host = catalog.load(arguments.host)
    contents = installing.without_ours(host, host.files(_project(arguments)))
    other = "the project's, leave out --user" if arguments.user else "your own, add --user"
    _carry_out(arguments, invocation, contents, f"Nothing is in these settings. For {other}.", [])


def _carry_out(
    arguments: argparse.Namespace,
    invocation: Invocation,
    contents: "Contents",
    unchanged: str,
    notes: list[str],
) -> None:
    from shadowctl.hosts.installing import write

    if arguments.dry_run:
        lines = [*_differences(contents), "Nothing was written."]
    else:
        write(contents, _project(arguments) or Path.home())
        lines = [f"{'Wrote' if data else 'Removed'} {file}" for file, data in contents.items()]
    data = {"host": arguments.host, "files": list(map(str, contents)), "notes": notes}
    shown = lines if contents else [unchanged]
    invocation.result(data | {"dry_run": arguments.dry_run}, [*shown, *notes])


def _differences(contents: "Contents") -> Iterator[Line]:
    import difflib

    for file, data in contents.items():
        sides = file.read_bytes() if file.exists() else b"", data or b""
        old, new = (side.decode(errors="replace").splitlines() for side in sides)
        # With no context, which in the user's settings may hold keys.
        lines = difflib.unified_diff(old, new, str(file), str(file), n=0, lineterm="")
        yield from patch_lines("".join(f"{line}\n" for line in lines))
