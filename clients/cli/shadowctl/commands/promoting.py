"""promote, undo, history, export."""

import argparse
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from shadowctl import arguments as shared
from shadowctl.commands.running import (
    add_check_options,
    add_run_options,
    check_options,
    run_options,
)
from shadowctl.exits import Exit, UsageError, for_report
from shadowctl.invocation import Invocation, fields
from shadowctl.streaming import add_stream, follow
from shadowctl.terminal import Line, Styled
from shadowctl.wording import age, count, file_lines, report_lines, some_files, table
from shadowd_client.errors import Refused

if TYPE_CHECKING:
    from shadowd_client import Promotion

_SHARED = ("on_conflict", "dry_run", "require_clean", "allow_unchecked", "if_revision")
_PROMOTE_ONLY = {
    "--accepted-only": "leave the pending hunks out",
    "--undo-rivals": "undo what others of its group have promoted, in the same step",
    "--ignore-branch": "promote though the workspace is now on another branch",
}


def register(commands: shared.Commands) -> None:
    promote = shared.on_shadow(commands, "promote", _promote, "merge a shadow into its workspace")
    for flag, text in _PROMOTE_ONLY.items():
        promote.add_argument(flag, action="store_true", help=text)
    add_check_options(promote)
    add_run_options(promote, cwd=False)
    add_stream(promote)
    undo = shared.command(commands, "undo", _undo, "take a promotion back, keeping later edits")
    undo.add_argument("id", metavar="ID", help="a promotion's id, or a shadow's for its last one")
    for parser in (promote, undo):
        parser.add_argument(
            "--on-conflict",
            choices=("cancel", "markers", "overwrite", "stash"),
            default="cancel",
            metavar="CHOICE",
            help="cancel (the default), markers, overwrite or stash",
        )
        shared.switch(parser, "--dry-run", "write nothing; lint what would be written")
        shared.switch(parser, "--require-clean", "refuse unless what would be written lints clean")
        shared.add_allow_unchecked(parser)
        shared.add_if_revision(parser)

    parser = shared.command(commands, "history", _history, "list the promotions that are kept")
    parser.add_argument("--workspace", metavar="DIR", help="only this workspace's")

    parser = shared.on_shadow(commands, "export", _export, "save a shadow as a branch or a folder")
    parser.add_argument("--branch", metavar="B", help="commit its changes to this new git branch")
    parser.add_argument("--dir", metavar="D", help="write all its files to this new folder")
    parser.add_argument("-m", "--message", default="", metavar="TEXT", help="the commit message")
    text = "list the files as the message, rather than ask the configured model"
    shared.switch(parser, "--plain", text)
    shared.add_if_revision(parser)


def promotion_lines(promotion: "Promotion") -> Iterator[Line]:
    files = count(len(promotion.files), "file")
    rivals = f", undoing {', '.join(promotion.undone)}" if promotion.undone else ""
    if not promotion.files and not rivals:
        yield "Nothing new to promote."
    elif not promotion.id and not promotion.dry_run:
        yield f"Nothing new to promote, but undid {', '.join(promotion.undone)}."
    elif promotion.dry_run:
        yield f"Would promote {files}{rivals}. Nothing was written."
    else:
        named = promotion.id and f" as {promotion.id}"
        yield [Styled(f"Promoted {files}", "bold green"), named, rivals]
    yield from _file_lines(promotion)
    if promotion.id:
        yield f"Take it back with: shadowctl undo {promotion.id}"


def _undo_lines(undone: "Promotion") -> Iterator[Line]:
    verb = "Would undo" if undone.dry_run else "Undid"
    yield [Styled(f"{verb} {undone.id}", "bold green"), f": {count(len(undone.files), 'file')}"]
    yield from _file_lines(undone)
    if undone.backup_id:
        lost = "your side" if undone.conflicts else "those changes"
        yield f"Get {lost} back with: shadowctl undo {undone.backup_id}"


def _file_lines(promotion: "Promotion") -> Iterator[Line]:
    yield from file_lines(promotion.files)
    for conflict in promotion.conflicts:
        if conflict.line:
            yield [Styled("Conflict markers: ", "bold red"), f"{conflict.path}:{conflict.line}"]
        else:
            yield [Styled("Your side gives way: ", "yellow"), f"{conflict.path} ({conflict.kind})"]


def _write(
    arguments: argparse.Namespace,
    invocation: Invocation,
    call: Callable[..., "Promotion"],
    word: Callable[["Promotion"], Iterator[Line]],
    **options: Any,
) -> Exit:
    try:
        done = call(**shared.picked(arguments, *_SHARED), **options)
    except Refused as refusal:
        if refusal.promotion and refusal.promotion.report and not invocation.as_json:
            invocation.out.print([*report_lines(refusal.promotion.report), ""])
        raise
    lines = [*report_lines(done.report), ""] if done.report else []
    lines += word(done)
    if done.conflicts and arguments.on_conflict == "stash" and not (done.dry_run or done.warnings):
        lines.append("`git stash show -p` shows your side, in the repository that holds the file.")
    invocation.warn(done.warnings)
    invocation.result((fields(done.report) if done.report else {}) | fields(done), lines)
    if done.marked and not done.dry_run:
        return Exit.NEEDS_ATTENTION
    return for_report(done.report) if done.report else Exit.OK


def _promote(arguments: argparse.Namespace, invocation: Invocation) -> Exit:
    if arguments.check and not (arguments.require_clean or arguments.dry_run):
        raise UsageError("--check goes with --require-clean or --dry-run.")
    if arguments.stream:
        follow(arguments, invocation)
    keys = (flag[2:].replace("-", "_") for flag in _PROMOTE_ONLY)
    options = shared.picked(arguments, *keys) | check_options(arguments, run_options(arguments))
    shadow = invocation.shadow(arguments)
    return _write(arguments, invocation, shadow.promote, promotion_lines, **options)


def _undo(arguments: argparse.Namespace, invocation: Invocation) -> Exit:
    return _write(arguments, invocation, invocation.daemon().undo, _undo_lines, id=arguments.id)


def _history(arguments: argparse.Namespace, invocation: Invocation) -> None:
    found = invocation.daemon().history(arguments.workspace)
    rows = [("PROMOTION", "AGE", "STATE", "SHADOW", "WORKSPACE", "FILES")]
    for p in found:
        state, files = "undone" if p.undone_at else "stands", some_files(p.files, p.changed_files)
        rows.append((p.id, age(p.made_at), state, p.name or p.shadow_id, p.workspace, files))
    invocation.result({"promotions": found}, table(rows) if found else ["No promotion is kept."])


def _export(arguments: argparse.Namespace, invocation: Invocation) -> Exit:
    if (arguments.branch is None) == (arguments.dir is None):
        raise UsageError("Give either --branch or --dir.", "usage: shadowctl export ID --branch B")
    if arguments.dir is not None and (arguments.message or arguments.plain):
        raise UsageError("--message and --plain go with --branch.")
    options = shared.picked(arguments, "branch", "dir", "message", "plain", "if_revision")
    done = invocation.shadow(arguments).export(**options)
    subject = done.message.partition("\n")[0]
    target = f"the branch {done.branch}: {done.commit[:12]} {subject}" if done.commit else done.dir
    target += f" (the last of {len(done.commits)} commits)" if done.commits[1:] else ""
    invocation.warn(done.warnings)
    invocation.result(fields(done), [f"Exported {count(done.file_count, 'file')} to {target}"])
    return Exit.NEEDS_ATTENTION if done.damaged else Exit.OK
