"""Prints what programs may rely on, one fact a line, of whichever shadowd is on the path."""

import argparse
import asyncio
import dataclasses
import inspect
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from mcp import Client, StdioServerParameters

import shadowd_client
from shadowctl.main import build_parser
from shadowd.errors import Code
from shadowd.server.main import load_settings
from shadowd.views.leases import Lease

SHADOWCTL = [sys.executable, "-P", "-m", "shadowctl"]
EDIT = "a.py\n```\ndef g(): ...\n```\n"
SESSION = (
    *("start", "doctor", "try", "try --run true --sandbox none", "open --name s --group g"),
    *("apply s --lint", "write s c.txt", "mv s c.txt d.txt", "ls s", "diff s", "prompt s a.py"),
    *("lint s --all --fixes", "lint s --fix", "grep s def", "nav s symbols a.py", "compare g"),
    *("review s --reject d.txt", "log s", "rewind s 3", "rm s d.txt", "status", "status s"),
    *("promote s --dry-run", "promote s", "history", "undo s", "sync s", "export s --dir ../out"),
    *(
        "rename-symbol s a.py:1:5 h",
        "stats",
        "trust",
        "close s",
        "restore s",
        "ls no",
        "gc",
        "stop",
    ),
)


def python():
    for name in shadowd_client.__all__:
        yield name
        thing = getattr(shadowd_client, name)
        members = inspect.getmembers(thing) if inspect.isclass(thing) else [("", thing)]
        for key, member in members:
            if not key.startswith("_"):
                yield f"{name}.{key}"
                yield from parameters(f"{name}.{key}", member)
        if dataclasses.is_dataclass(thing):
            yield from (f"{name}[{n}] {f.name}" for n, f in enumerate(dataclasses.fields(thing)))


def parameters(name, function):
    found = inspect.signature(function).parameters if inspect.isfunction(function) else {}
    for number, each in enumerate(found.values()):
        place = "" if each.kind in (each.KEYWORD_ONLY, each.VAR_KEYWORD) else number
        yield f"{name}({place} {each.name}={each.default!r})"


def flags(parser):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            yield from (fact for inner in action.choices.values() for fact in flags(inner))
            continue
        for word in action.option_strings or [action.dest]:
            # A positional that has become optional still takes all that it took.
            narrower = {"?": None, "*": "+"} if not action.option_strings else {}
            for nargs in {action.nargs, narrower.get(action.nargs, action.nargs)}:
                yield f"{parser.prog} {word} nargs={nargs} default={action.default!r}"
            yield from (f"{parser.prog} {word} {choice}" for choice in action.choices or ())


def keys(value, path, *, values=False):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from keys(inner, f"{path}.{key}", values=values)
    elif isinstance(value, list):
        yield from (fact for inner in value for fact in keys(inner, f"{path}[]", values=values))
    else:
        yield f"{path} {value if values else type(value).__name__}"


def session(ws):
    for line in SESSION:
        words = [*SHADOWCTL, *line.split(), "--json"]
        done = subprocess.run(words, cwd=ws, input=EDIT, capture_output=True, text=True)
        yield f"{line}: exit {done.returncode}"
        yield from keys(json.loads(done.stdout), f"{line}: ")


async def tools(ws, environment):
    words = [*SHADOWCTL[1:], "mcp", "--workspace", str(ws), "--allow-promote"]
    server = StdioServerParameters(command=sys.executable, args=words, env=environment)
    async with Client(server) as client:
        found = (await client.list_tools()).tools
    facts = [f"{tool.name} requires {tool.input_schema.get('required')}" for tool in found]
    return facts + [f for tool in found for f in keys(tool.input_schema, tool.name, values=True)]


def stored():
    known = load_settings.__globals__  # its module differs between releases
    tables = (name for name in known if name.endswith("_KEYS"))
    yield from (f"{table} {key}" for table in tables for key in known[table])
    yield from (f"linter {name}" for name in known["BUILT_IN_LINTERS"])
    yield from (f"error {code}" for code in Code)
    yield f"lease.json {[field.name for field in dataclasses.fields(Lease)]}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        (ws := Path(folder, "ws")).mkdir()
        (ws / "a.py").write_text("def f(): ...\n")
        (ws / "b.py").write_text("import os\nfrom a import f\n\nf()\n")
        served = asyncio.run(tools(ws, dict(os.environ)))
        print(*python(), *flags(build_parser()), *served, *session(ws), *stored(), sep="\n")
