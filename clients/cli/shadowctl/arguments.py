"""What several commands take, and the reading of their input."""

import argparse
import contextlib
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, TypeAlias

from shadowctl.exits import UsageError
from shadowctl.invocation import Invocation
from shadowd_client.errors import Refused

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

Run = Callable[[argparse.Namespace, Invocation], int | None]

_SECONDS = {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600, "d": 86400}
_EDIT_READ_LIMIT = (16 << 20) + 1  # one byte more than the daemon takes


def command(
    commands: Commands, name: str, run: Run, summary: str, *, json: bool = True
) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
    parser.set_defaults(run=run, parser=parser)
    if json:
        switch(parser, "--json", "print one JSON object")
    return parser


def takes_command(parser: argparse.ArgumentParser, subject: str, usage: str) -> None:
    """All that follows `--` is then `words`, untouched."""
    parser.set_defaults(after_dashes=usage, words=None)
    parser.usage = f"%(prog)s {subject} [OPTIONS]{usage}"


def on_shadow(
    commands: Commands, name: str, run: Run, summary: str, *, json: bool = True
) -> argparse.ArgumentParser:
    """A command whose first argument names a shadow."""
    parser = command(commands, name, run, summary, json=json)
    text = "a shadow's id, a unique prefix of it, or its name"
    parser.add_argument("id", metavar="ID", help=text)
    return parser


def switch(parser: argparse.ArgumentParser, flag: str, text: str) -> None:
    parser.add_argument(flag, action="store_true", help=text)


def picked(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The options that the client takes by the same names."""
    return {name: getattr(arguments, name) for name in names}


def add_if_revision(parser: argparse.ArgumentParser) -> None:
    text = "refuse unless the shadow is at this revision"
    parser.add_argument("--if-revision", type=revision, metavar="N", help=text)


def add_workspace(parser: argparse.ArgumentParser) -> None:
    text = "the project; by default the enclosing repository, else this folder"
    parser.add_argument("--workspace", metavar="DIR", help=text)


def add_names(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--name", metavar="N", help="a name to use instead of the shadow's id")
    parser.add_argument("--group", metavar="G", help="make it a rival of the others in this group")


def add_edit(parser: argparse.ArgumentParser) -> None:
    add_file(parser, "the edit text")
    parser.add_argument("--path", help="the file to change, for text that names none")
    text = "take only this format: v4a, diff, pairs, json, notebook, truncated or whole"
    parser.add_argument("--format", metavar="F", help=text)
    switch(parser, "--repair", "if it is refused, let the configured model try once to mend it")
    parser.add_argument("--model", metavar="NAME", help="the model that wrote it, for `stats`")
    parser.add_argument("--encoding", metavar="NAME", help="the text's encoding, if not Unicode")


def add_file(parser: argparse.ArgumentParser, what: str) -> None:
    text = f"{what}; standard input if left out or -"
    parser.add_argument("file", metavar="FILE", nargs="?", default="-", help=text)


def add_lint_options(parser: argparse.ArgumentParser) -> None:
    switch(parser, "--quick", "check the changed files only")
    add_allow_unchecked(parser)


def add_allow_unchecked(parser: argparse.ArgumentParser) -> None:
    text = "source files that no linter covers do not make the report incomplete"
    switch(parser, "--allow-unchecked", text)


def duration(text: str) -> float:
    found = re.fullmatch(r"(\d{1,12}(?:\.\d+)?)(ms|[smhd]?)", text.strip())
    if not found or not float(found[1]):
        raise argparse.ArgumentTypeError(f"{text!r} is not a time such as 90s, 15m or 2h")
    return float(found[1]) * _SECONDS[found[2]]


def size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([kmgt])(i?)b?", text.strip().lower())
    if not found or not float(found[1]):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 500MB or 2GB")
    unit: int = (1024 if found[3] else 1000) ** ("kmgt".index(found[2]) + 1)
    return max(int(float(found[1]) * unit), 1)


def port(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,4}", text) or int(text) >> 16:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 1 to 65535")
    return int(text)


def ports(text: str) -> tuple[int, int]:
    outer, colon, inner = text.rpartition(":")
    return port(outer) if colon else 0, port(inner)


def positive(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,5}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1")
    return int(text)


def revision(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a revision, which counts from 0")
    return int(text)


@contextlib.contextmanager
def open_input(name: str, invocation: Invocation) -> Iterator[BinaryIO]:
    if name == "-":
        if sys.stdin.isatty():
            invocation.err.print(["Reading standard input. End it with Ctrl-D."])
        yield sys.stdin.buffer
        return
    try:
        file = open(name, "rb")  # noqa: SIM115
    except OSError as error:
        hint = "FILE is relative to the current folder; - reads standard input."
        raise UsageError(f"Cannot read {name}: {error.strerror}.", hint) from None
    with file:
        yield file


def read_edit(arguments: argparse.Namespace, invocation: Invocation) -> bytes | str:
    with open_input(arguments.file, invocation) as file:
        data = file.read(_EDIT_READ_LIMIT)
    if not arguments.encoding or len(data) == _EDIT_READ_LIMIT:
        return data
    try:
        return data.decode(arguments.encoding)
    except LookupError:
        message = f"The encoding {arguments.encoding!r} is unknown."
        raise UsageError(message, "Examples are cp1252, latin-1 and shift_jis.") from None
    except UnicodeError as error:
        message = f"The edit text is not {arguments.encoding}: {error}."
        raise Refused("not_text", message, "Name the encoding that it was saved in.") from None
