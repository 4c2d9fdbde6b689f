"""nav, rename-symbol, grep."""

import argparse
import re

from shadowctl import arguments as shared
from shadowctl.commands.files import revision_lines
from shadowctl.exits import UsageError
from shadowctl.invocation import Invocation, fields
from shadowctl.wording import location_lines
from shadowd_client.errors import Refused

_PLACE = "PATH:LINE:COL"


def register(commands: shared.Commands) -> None:
    parser = shared.on_shadow(commands, "nav", _nav, "ask a language server about a shadow's code")
    questions = ("definition", "references", "hover", "symbols")
    parser.add_argument(
        "question", choices=questions, metavar="QUESTION", help=", ".join(questions)
    )
    text = "from 1; for symbols, a PATH or a name to seek"
    parser.add_argument("place", metavar=_PLACE, help=text)

    summary = "rename a symbol everywhere in a shadow, as a revision"
    parser = shared.on_shadow(commands, "rename-symbol", _rename, summary)
    parser.add_argument("place", metavar=_PLACE, help="any use of it, counted from 1")
    parser.add_argument("name", metavar="NAME", help="its new name")
    shared.add_if_revision(parser)

    parser = shared.on_shadow(commands, "grep", _grep, "find lines in a shadow's text files")
    text = "a regular expression, in Python's syntax"
    parser.add_argument("pattern", metavar="PATTERN", help=text)
    text = "only these files or folders"
    parser.add_argument("paths", metavar="PATH", nargs="*", default=[], help=text)
    parser.add_argument("-i", "--ignore-case", action="store_true", help="in any letter case")
    parser.add_argument("-F", "--fixed-strings", action="store_true", help="it is plain text")
    text = "show this many lines; 1,000 by default"
    parser.add_argument("--limit", type=shared.positive, default=0, metavar="N", help=text)


def _position(text: str) -> tuple[str, int, int]:
    if not (found := re.fullmatch(r"(.+):([0-9]{1,9}):([0-9]{1,9})", text, re.DOTALL)):
        raise UsageError(f"{text!r} is not {_PLACE}.", "An example is shop/cart.py:3:25.")
    return found[1], int(found[2]), int(found[3])


def _nav(arguments: argparse.Namespace, invocation: Invocation) -> None:
    if arguments.question != "symbols":
        place = _position(arguments.place)
        found = invocation.shadow(arguments).nav(arguments.question, *place)
    else:
        shadow = invocation.shadow(arguments)
        try:
            found = shadow.nav("symbols", re.sub(r"(:[0-9]+){1,2}$", "", arguments.place))
        except Refused as refusal:
            is_path = re.search("[./]", arguments.place)
            if is_path or refusal.code not in ("file_not_found", "not_a_file"):
                raise
            found = shadow.nav("symbols", query=arguments.place)
    invocation.result(fields(found), location_lines(found))


def _rename(arguments: argparse.Namespace, invocation: Invocation) -> None:
    place = _position(arguments.place)
    shadow = invocation.shadow(arguments)
    result = shadow.rename_symbol(*place, arguments.name, if_revision=arguments.if_revision)
    invocation.result(fields(result), revision_lines(result))


def _grep(arguments: argparse.Namespace, invocation: Invocation) -> None:
    options = shared.picked(arguments, "ignore_case", "limit") | {"fixed": arguments.fixed_strings}
    found = invocation.shadow(arguments).grep(arguments.pattern, *arguments.paths, **options)
    invocation.result(fields(found), location_lines(found))
