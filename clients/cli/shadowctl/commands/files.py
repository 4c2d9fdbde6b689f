"""write, cat, rm, mv, ls, diff."""

import argparse
import contextlib
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from shadowctl import arguments as shared
from shadowctl.exits import Exit
from shadowctl.invocation import Invocation, fields
from shadowctl.terminal import Line
from shadowctl.wording import cell_lines, count, diff_lines, file_lines, some_files, stat_lines
from shadowd_client.errors import Refused

if TYPE_CHECKING:
    from shadowd_client import Diff, Revision

_PATH = "relative to the workspace's root"


def register(commands: shared.Commands) -> None:
    parser = shared.on_shadow(commands, "write", _write, "create or replace a file in a shadow")
    parser.add_argument("path", metavar="PATH", help=_PATH)
    shared.add_file(parser, "the new bytes")
    text = "set or clear the run bit, which is otherwise kept"
    parser.add_argument("--executable", action=argparse.BooleanOptionalAction, help=text)
    shared.add_if_revision(parser)

    parser = shared.on_shadow(commands, "cat", _cat, "print a shadow's file", json=False)
    parser.add_argument("path", metavar="PATH", help=_PATH)
    text = "print a notebook's cells as text; xml unless text or json is named"
    parser.add_argument(
        "--view", nargs="?", const="xml", choices=("xml", "text", "json"), help=text
    )

    parser = shared.on_shadow(commands, "rm", _rm, "remove a file or a folder from a shadow")
    parser.add_argument("path", metavar="PATH", help=_PATH)
    shared.add_if_revision(parser)

    parser = shared.on_shadow(commands, "mv", _mv, "move a file or a folder in a shadow")
    parser.add_argument("old", metavar="OLD", help=_PATH)
    parser.add_argument("new", metavar="NEW", help="the whole new path, which must be free")
    shared.add_if_revision(parser)

    parser = shared.on_shadow(commands, "ls", _ls, "list a shadow's files, at any depth")
    parser.add_argument("path", metavar="PATH", nargs="?", default="", help=f"a folder, {_PATH}")

    summary = "print the changes of a shadow, a promotion or a checkpoint as a git patch"
    parser = shared.on_shadow(commands, "diff", _diff, summary)
    shared.switch(parser, "--stat", "only the files and their line counts")
    text = "only the changed cells of notebooks, which a terminal is shown anyway"
    shared.switch(parser, "--cells", text)


def revision_lines(result: "Revision") -> Iterator[Line]:
    if result.files:
        yield f"Revision {result.revision}: {count(len(result.files), 'file')} changed"
    else:
        yield f"Nothing changed; still revision {result.revision}."
    yield from file_lines(result.files)


def _write(arguments: argparse.Namespace, invocation: Invocation) -> None:
    shadow = invocation.shadow(arguments)
    with shared.open_input(arguments.file, invocation) as file:
        result = shadow.write(
            arguments.path, file, executable=arguments.executable, if_revision=arguments.if_revision
        )
    invocation.result(fields(result), revision_lines(result))


def _cat(arguments: argparse.Namespace, invocation: Invocation) -> None:
    pass_through(invocation.shadow(arguments).read(arguments.path, view=arguments.view))


def pass_through(data: bytes) -> None:
    view = memoryview(data)
    while view:  # unbuffered, as under PYTHONUNBUFFERED, one write may take only a part
        view = view[sys.stdout.buffer.write(view) :]


def _rm(arguments: argparse.Namespace, invocation: Invocation) -> None:
    result = invocation.shadow(arguments).rm(arguments.path, if_revision=arguments.if_revision)
    invocation.result(fields(result), revision_lines(result))


def _mv(arguments: argparse.Namespace, invocation: Invocation) -> None:
    shadow = invocation.shadow(arguments)
    result = shadow.mv(arguments.old, arguments.new, if_revision=arguments.if_revision)
    invocation.result(fields(result), revision_lines(result))


def _ls(arguments: argparse.Namespace, invocation: Invocation) -> None:
    listing = invocation.shadow(arguments).ls(arguments.path)
    invocation.result(fields(listing), (file.path for file in listing.files))


def _shadow_or_promotion(arguments: argparse.Namespace, invocation: Invocation) -> "Diff":
    try:
        shadow = invocation.shadow(arguments)
    except Refused as no_shadow:
        with contextlib.suppress(Refused):
            return invocation.daemon().promotion_diff(arguments.id, stat=arguments.stat)
        raise no_shadow
    return shadow.diff(stat=arguments.stat)


def _diff(arguments: argparse.Namespace, invocation: Invocation) -> Exit:
    diff = _shadow_or_promotion(arguments, invocation)
    if arguments.stat or invocation.as_json:
        invocation.result(fields(diff), stat_lines(diff))
    elif arguments.cells:
        invocation.out.print(line for file in diff.files for line in cell_lines(file))
    elif invocation.out.is_terminal:
        invocation.out.print(diff_lines(diff))
    else:
        pass_through(diff.patch)
    omitted = [file for file in diff.files if file.omitted]
    for why in dict.fromkeys(file.omitted for file in omitted):
        files = [file for file in omitted if file.omitted == why]
        invocation.warn([f"The content of {some_files(files, len(files))} is left out: {why}."])
    return Exit.NEEDS_ATTENTION if omitted else Exit.OK
