"""agent."""

import argparse
import contextlib
import os
import shlex
import signal
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shadowctl import arguments as shared
from shadowctl import console
from shadowctl.commands.running import add_run_options, attach, run_options
from shadowctl.exits import Exit, UsageError
from shadowctl.hosts import NAMES
from shadowctl.invocation import Invocation
from shadowctl.terminal import Line, Styled
from shadowctl.wording import report_lines
from shadowd_client.errors import ShadowdError
from shadowd_client.places import find_workspace

if TYPE_CHECKING:
    from shadowd_client import Shadow

_SETTINGS = (".claude/", ".codex/", ".gemini/", ".opencode/", ".mcp.json", "opencode.json")
_NOT_FOR_CHECKS = ("cwd", "timeout", "publish", "git_writes")


def register(commands: shared.Commands) -> None:
    summary = "run a whole agent in a new shadow, then check what it did"
    parser = shared.command(commands, "agent", _agent, summary, json=False)
    shared.takes_command(parser, "", " -- CMD...")
    parser.usage = "%(prog)s [OPTIONS] -- CMD..."
    parser.add_argument("--name", metavar="N", help="a name for its shadow")
    parser.add_argument("--group", metavar="G", help="agents of one group are rivals")
    text = "by default the enclosing repository, else this folder"
    parser.add_argument("--workspace", metavar="DIR", help=text)
    parser.add_argument("--shadow", metavar="ID", help="go on in this shadow, not in a new one")
    add_run_options(parser, on=False)


def _agent(arguments: argparse.Namespace, invocation: Invocation) -> int:
    if not arguments.words:
        raise UsageError("No command is given.", "usage: shadowctl agent -- claude")
    if arguments.shadow and (arguments.name or arguments.group or arguments.workspace):
        raise UsageError("--shadow takes no --name, --group or --workspace.")
    options, shadow = run_options(arguments), None
    try:
        if arguments.shadow:
            shadow = invocation.daemon().shadow(arguments.shadow)
        else:
            workspace = arguments.workspace or find_workspace()
            shadow = invocation.daemon().open(workspace, name=arguments.name, group=arguments.group)
        invocation.warn(shadow.warnings)
        here = Path(os.path.realpath(os.curdir))
        if options["cwd"] is None and here.is_relative_to(shadow.workspace):
            options["cwd"] = here.relative_to(shadow.workspace).as_posix()
        with _equipped(shadow, arguments.words, options) as (words, equipped, advice):
            live = equipped | {"live": True}
            status = attach(shadow, words, live, invocation, draws=True, advice=advice)
    except ShadowdError as error:  # any other status could be the command's own
        invocation.fail(error)
        if shadow and error.code == "no_answer":
            invocation.err.print([f"Its work is kept. See it with: shadowctl diff {shadow.id}"])
        elif shadow and not arguments.shadow:
            with contextlib.suppress(ShadowdError):
                if not shadow.info().changed_files:
                    shadow.close(purge=True)
        return Exit.CANNOT_RUN
    for number in console.ENDING:
        signal.signal(number, signal.default_int_handler)
    _conclude(shadow, arguments, invocation)
    return status


@contextlib.contextmanager
def _equipped(
    shadow: "Shadow", words: list[str], options: dict[str, Any]
) -> Iterator[tuple[list[str], dict[str, Any], Mapping[str, str]]]:
    from shadowctl.hosts import catalog, confining, health

    if options["git_writes"] is None and not confining.rules_out_commits(shadow.workspace):
        options = options | {"git_writes": True}
    if (name := Path(words[0]).stem.lower()) not in NAMES:
        yield words, options, {}
        return
    host = catalog.load(name)
    with confining.private_home(host, shadow.id) as (folder, variables):
        trust = health.trust_variables(host, Path(shadow.workspace, options["cwd"] or ""))
        options = options | {"env": trust | os.environ | variables}
        options["writable"] = [*options["writable"], folder]
        if options["network"] is None and options["sandbox"] != "none":
            hosts, ports = confining.model_servers(host, words)
            options["allow_hosts"] = [*options["allow_hosts"], *hosts]
            options["connect"] = [*options["connect"], *ports]
        flags = (flag for flag in host.flags if flag not in words)
        yield [words[0], *flags, *words[1:]], options, host.advice


def _conclude(shadow: "Shadow", arguments: argparse.Namespace, invocation: Invocation) -> None:
    """On stderr, as stdout is the agent's."""
    options = {k: v for k, v in run_options(arguments).items() if k not in _NOT_FOR_CHECKS}
    lines: list[Line] = [""]
    try:
        if not (paths := [file.path for file in shadow.diff(stat=True).files]):
            invocation.err.print(["", f"shadowctl: nothing was changed in the shadow {shadow.id}."])
            return
        invocation.err.show_progress("Checking its changes")
        lines += report_lines(shadow.check(**options))
        if settings := [path for path in paths if path.startswith(_SETTINGS)]:
            text = "It changed settings that can run commands outside any sandbox, once promoted: "
            lines.append([Styled(text, "yellow"), ", ".join(settings[:5])])
    except ShadowdError as error:
        lines.append([Styled("Not checked: ", "yellow"), f"{error.message} {error.hint}"])
    except KeyboardInterrupt:
        lines.append([Styled("Not checked: ", "yellow"), "the check was interrupted."])
    name = shlex.quote(shadow.name or shadow.id)
    steps = [f"diff {name}", f"promote {name}", f"export {name} --branch NAME", f"close {name}"]
    steps.append(f"agent --shadow {name} -- {shlex.quote(arguments.words[0])}")
    rivals = [f"compare {shlex.quote(arguments.group)} --check"] if arguments.group else []
    lines += "", f"Its work is in the shadow {name}, which stays open. Next:"
    invocation.err.print([*lines, *(f"  shadowctl {step}" for step in (*rivals, *steps))])
