"""open, status, close, restore, log, rewind, sync."""

import argparse
import os
import shlex

from shadowctl import arguments as shared
from shadowctl.commands.files import revision_lines
from shadowctl.exits import UsageError
from shadowctl.invocation import Invocation, fields
from shadowctl.terminal import Line
from shadowctl.wording import age, count, shadow_table, some_files, span, table
from shadowd_client.places import find_workspace


def register(commands: shared.Commands) -> None:
    parser = shared.command(commands, "open", _open, "open a shadow and print its id")
    text = "the project; by default the enclosing repository, else this folder"
    parser.add_argument("dir", metavar="DIR", nargs="?", help=text)
    shared.add_names(parser)
    text = "start from this shadow's base and changes, instead of the workspace"
    parser.add_argument("--from", dest="parent", metavar="ID", help=text)
    text = "close it after this long unused, such as 90s or 2h"
    parser.add_argument("--idle-timeout", type=shared.duration, metavar="TIME", help=text)
    text = "for editors: the base has FILE's bytes as PATH, in place of the saved ones; may repeat"
    parser.add_argument(
        "--unsaved", nargs=2, action="append", default=[], metavar=("PATH", "FILE"), help=text
    )

    parser = shared.command(commands, "status", _status, "show the daemon and its open shadows")
    parser.add_argument("id", metavar="ID", nargs="?", help="show this shadow only")

    parser = shared.command(commands, "close", _close, "close shadows; they can be restored")
    parser.add_argument("ids", metavar="ID", nargs="*", help="the shadows to close")
    shared.switch(parser, "--all", "every shadow")
    parser.add_argument("--workspace", metavar="DIR", help="with --all: only this workspace's")
    shared.switch(parser, "--purge", "drop their changes for good")

    parser = shared.command(commands, "restore", _restore, "reopen a closed or expired shadow")
    parser.add_argument("id", metavar="ID", nargs="?", help="left out, they are listed")

    shared.on_shadow(commands, "log", _log, "list a shadow's revisions")

    summary = "go back to a revision, as a new revision"
    parser = shared.on_shadow(commands, "rewind", _rewind, summary)
    parser.add_argument("revision", metavar="REVISION", type=shared.revision, help="as in `log`")
    shared.add_if_revision(parser)

    summary = "move a shadow onto the workspace as it is now"
    parser = shared.on_shadow(commands, "sync", _sync, summary)
    shared.add_if_revision(parser)


def _open(arguments: argparse.Namespace, invocation: Invocation) -> None:
    daemon = invocation.daemon()
    options = shared.picked(arguments, "name", "group", "idle_timeout")
    if arguments.parent is None:
        buffers = {}
        for path, name in arguments.unsaved:
            with shared.open_input(name, invocation) as file:
                buffers[path] = file.read()
        shadow = daemon.open(arguments.dir or find_workspace(), **options, buffers=buffers)
    elif arguments.unsaved:
        raise UsageError("A fork has the base of its parent.", "With --from, leave --unsaved out.")
    else:
        parent = daemon.shadow(arguments.parent)
        if arguments.dir and os.path.realpath(arguments.dir) != parent.workspace:
            message = f"The shadow {parent.id} belongs to {parent.workspace}."
            raise UsageError(message, "With --from, leave DIR out.")
        shadow = parent.fork(**options)
    invocation.warn(shadow.warnings)
    data = fields(shadow.info()) | {"warnings": shadow.warnings} if invocation.as_json else {}
    invocation.result(data, [shadow.id])


def _status(arguments: argparse.Namespace, invocation: Invocation) -> None:
    daemon = invocation.daemon(start=False)
    status = daemon.status()
    data, shadows = fields(status), status.shadows
    if arguments.id is not None:
        data["shadows"] = shadows = [daemon.shadow(arguments.id).info()]
        data |= fields(shadows[0])
    lines: list[Line] = [
        f"shadowd {status.version} (pid {status.pid}), "
        f"{count(len(status.shadows), 'open shadow')}, "
        f"idle timeout {span(status.idle_timeout_seconds)}",
        f"Log: {status.log_path}",
    ]
    lines += ["", *shadow_table(shadows)] if shadows else []
    for shadow in shadows:
        for each in shadow.commands:
            ports = (f", port {p.port} at http://127.0.0.1:{p.outer}" for p in each.published)
            how = f"{'live ' if each.live else ''}in {shadow.name or shadow.id}"
            lines.append(f"Running {how}: {shlex.join(each.command)[:100]}{''.join(ports)}")
    invocation.result(data, lines)
    invocation.warn(status.warnings)


def _close(arguments: argparse.Namespace, invocation: Invocation) -> None:
    if bool(arguments.ids) == arguments.all or (arguments.workspace and not arguments.all):
        hint = "usage: shadowctl close ID... | shadowctl close --all [--workspace DIR]"
        raise UsageError("Give either ids or --all.", hint)
    daemon = invocation.daemon()
    if arguments.all:
        closed = daemon.close_all(arguments.workspace, purge=arguments.purge)
    else:
        closed = daemon.close_shadows(*arguments.ids, purge=arguments.purge)
    lines = [f"{'Purged' if arguments.purge else 'Closed'} {shadow.id}." for shadow in closed]
    invocation.result({"shadows": closed}, lines or ["There was no shadow to close."])


def _restore(arguments: argparse.Namespace, invocation: Invocation) -> None:
    daemon = invocation.daemon()
    if arguments.id is None:
        shadows = daemon.restorable()
        lines = shadow_table(shadows) if shadows else ["There is no shadow to restore."]
        invocation.result({"shadows": shadows}, lines)
    else:
        info = daemon.restore(arguments.id).info()
        invocation.result(fields(info), [info.id])


def _log(arguments: argparse.Namespace, invocation: Invocation) -> None:
    log = invocation.shadow(arguments).log()
    rows = [
        (str(e.revision), age(e.made_at), e.action, some_files(e.files, e.changed_files))
        for e in log.revisions
    ]
    invocation.result(fields(log), table([("REVISION", "AGE", "ACTION", "FILES"), *rows]))


def _rewind(arguments: argparse.Namespace, invocation: Invocation) -> None:
    shadow = invocation.shadow(arguments)
    result = shadow.rewind(arguments.revision, if_revision=arguments.if_revision)
    invocation.result(fields(result), revision_lines(result))


def _sync(arguments: argparse.Namespace, invocation: Invocation) -> None:
    shadow = invocation.shadow(arguments)
    before, result = shadow.revision, shadow.sync(if_revision=arguments.if_revision)
    lines = list(revision_lines(result))
    if result.revision != before:
        lines[0] = f"Revision {result.revision}: {count(len(result.files), 'file')} came in"
    invocation.warn(result.warnings)
    invocation.result(fields(result) | {"conflicts": []}, lines)
