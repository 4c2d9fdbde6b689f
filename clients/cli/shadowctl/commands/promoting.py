"""promote, undo."""

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

from shadowctl import arguments as shared
from shadowctl.invocation import Invocation, fields
from shadowctl.terminal import Line, styled
from shadowctl.wording import count, file_lines

if TYPE_CHECKING:
    from shadowctl.arguments import Commands
    from shadowd_client import Promotion


def register(commands: "Commands") -> None:
    promote = shared.command(commands, "promote", _promote, "merge a shadow into its workspace")
    shared.add_id(promote)
    undo = shared.command(commands, "undo", _undo, "take a promotion back, keeping later edits")
    undo.add_argument("id", metavar="ID", help="a promotion's id, or a shadow's for its last one")
    for parser in (promote, undo):
        parser.add_argument("--dry-run", action="store_true", help="only say what would be written")
        shared.add_if_revision(parser)


def promotion_lines(promotion: "Promotion") -> Iterator[Line]:
    files = count(len(promotion.files), "file")
    if not promotion.files:
        yield "Nothing new to promote."
    elif promotion.dry_run:
        yield f"Would promote {files}. Nothing was written."
    else:
        yield [styled(f"Promoted {files}", "bold green"), f" as {promotion.id}"]
    yield from file_lines(promotion.files)
    if promotion.id:
        yield f"Take it back with: shadowctl undo {promotion.id}"


def _promote(arguments: argparse.Namespace, invocation: Invocation) -> None:
    shadow = invocation.shadow(arguments)
    promotion = shadow.promote(dry_run=arguments.dry_run, if_revision=arguments.if_revision)
    invocation.result(fields(promotion), promotion_lines(promotion))


def _undo(arguments: argparse.Namespace, invocation: Invocation) -> None:
    undone = invocation.daemon().undo(
        arguments.id, dry_run=arguments.dry_run, if_revision=arguments.if_revision
    )
    verb = "Would undo" if undone.dry_run else "Undid"
    verdict: Line = [
        styled(f"{verb} {undone.id}", "bold green"),
        f": {count(len(undone.files), 'file')}",
    ]
    invocation.result(fields(undone), [verdict, *file_lines(undone.files)])
