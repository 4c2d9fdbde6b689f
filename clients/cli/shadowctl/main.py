"""The entry point: parse, run one command, and turn what happens into an exit status."""

import argparse
import contextlib
import gc
import itertools
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from shadowctl import console
from shadowctl.commands import (
    agent,
    asking,
    attaching,
    checking,
    cluster,
    daemon,
    files,
    hosting,
    navigating,
    observing,
    promoting,
    reviewing,
    running,
    serving,
    shadows,
)
from shadowctl.exits import Exit, UsageError, for_error
from shadowctl.invocation import Invocation
from shadowd_client.errors import ShadowdError
from shadowd_client.version import VERSION

JOBS = {
    "learn what a change breaks": "check try lint compare",
    "have a model or an agent make it": "ask prompt agent install uninstall mcp",
    "review it, and take it": "diff review promote undo history export",
    "keep shadows": "open status log rewind sync close restore",
    "work in a shadow": "apply write rm mv rename-symbol cat ls grep nav run shell",
    "set up and look after the daemon": "doctor trust cluster start stop restart service gc stats",
    "for editors and hooks": "events attach hook",
}
_EPILOG = """\
An ID is a shadow's id, a unique prefix of it, or its name. `shadowctl COMMAND --help` has more.

exit status:
  0 done; nothing new is wrong            3 refused, and nothing changed
  1 the change introduces findings        4 no answer: no daemon, or an incomplete report
  2 wrong usage                           5 done, but files need a person
`run` exits with the command's status: 124 after a time-out, and 125 if it could not start.
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{self.prog}: {message}", self.format_usage().strip())


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="shadowctl",
        usage="%(prog)s [-h] [--version] COMMAND ...",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    commands = parser.add_subparsers(metavar="COMMAND", prog="shadowctl", help=argparse.SUPPRESS)
    on_shadows = checking, asking, shadows, files, navigating, running, reviewing, promoting
    for family in (*on_shadows, observing, attaching, agent, hosting, serving, cluster, daemon):
        family.register(commands)
    lines = ["Try a change in a shadow of your workspace, and learn what it breaks."]
    for job, names in JOBS.items():
        lines += "", f"{job}:"
        lines += (f"  {name:<15}{commands.choices[name].description}" for name in names.split())
    parser.description, parser.epilog = "\n".join(lines), _EPILOG
    return parser


def _parse(parser: argparse.ArgumentParser, argv: Sequence[str]) -> argparse.Namespace:
    dashes = argv.index("--") if "--" in argv else len(argv)
    if argv[:1] in (["run"], ["compare"], ["agent"]) and argv[dashes:]:
        arguments = _parse(parser, argv[:dashes])
        arguments.words = list(argv[dashes + 1 :])
        return arguments
    arguments, _ = parser.parse_known_args(argv)
    if "parser" not in arguments:
        return parser.parse_args(argv)
    # A command's own parser can take options between its positionals, as in `apply ID --lint F`.
    own: argparse.ArgumentParser = arguments.parser
    return own.parse_intermixed_args(argv[len(own.prog.split()) - 1 :])


def run(argv: Sequence[str]) -> int:
    parser = build_parser()
    invocation = Invocation(as_json="--json" in itertools.takewhile("--".__ne__, argv))
    try:
        arguments = _parse(parser, argv)
        if "run" in arguments:
            invocation.as_json = getattr(arguments, "json", False)
            return int(arguments.run(arguments, invocation) or Exit.OK)
        if arguments.version:
            print(f"shadowctl {VERSION}")
            return Exit.OK
        parser.print_help(sys.stderr)
        return Exit.USAGE
    except ShadowdError as error:
        invocation.fail(error)
        # To a host, a hook's status 2 is a refusal.
        return Exit.OK if argv[:1] == ["hook"] else for_error(error)
    finally:
        invocation.close()


def main() -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    gc.set_threshold(100_000)  # imports make many objects, and no garbage
    console.prepare()
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:  # as in `shadowctl ls ID | head`
        status = 141
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError):
            stream.flush()
    os._exit(status)  # taking the interpreter and gRPC apart would add a fifth
