"""start, stop, restart, doctor, gc, service install."""

import argparse
import warnings

from shadowctl import arguments as shared
from shadowctl.exits import Exit
from shadowctl.invocation import Invocation, fields
from shadowctl.service import install_unit
from shadowctl.terminal import Line, Styled
from shadowctl.wording import count, size
from shadowd_client.errors import OldDaemon, Unavailable
from shadowd_client.places import Places, find_workspace


def register(commands: shared.Commands) -> None:
    shared.command(commands, "start", _start, "start the daemon, if it is not running")
    shared.command(commands, "stop", _stop, "stop the daemon; shadows are kept")
    shared.command(commands, "restart", _restart, "restart the daemon, as after changing settings")
    shared.command(commands, "doctor", _doctor, "check the installation and this workspace")
    parser = shared.command(commands, "gc", _gc, "reclaim what is past keeping")
    shared.switch(parser, "--dry-run", "only say what would go")
    service = commands.add_parser("service", description="run the daemon as a systemd user service")
    actions = service.add_subparsers(metavar="ACTION", required=True)
    shared.command(actions, "install", _install, "write the systemd user unit")


def _start(arguments: argparse.Namespace, invocation: Invocation) -> None:
    info = invocation.daemon().info()
    invocation.result(fields(info), [f"shadowd {info.version} is running (pid {info.pid})."])


def _stop(arguments: argparse.Namespace, invocation: Invocation) -> None:
    pid = invocation.daemon(start=False).stop()
    text = f"Stopped shadowd (pid {pid})." if pid else "No shadowd was running."
    invocation.result({"stopped": pid is not None, "pid": pid or 0}, [text])


def _restart(arguments: argparse.Namespace, invocation: Invocation) -> None:
    with warnings.catch_warnings(action="ignore", category=OldDaemon):
        invocation.daemon().stop()
    _start(arguments, invocation)


def _doctor(arguments: argparse.Namespace, invocation: Invocation) -> Exit:
    from shadowctl.hosts import health
    from shadowd_client import Check

    daemon = invocation.daemon()
    try:
        info = daemon.info()
        where = f"{info.version} (pid {info.pid}) at {info.socket_path}"
        checks = [Check("daemon", True, where, ""), *daemon.doctor(find_workspace())]
    except Unavailable as error:
        checks = [Check("daemon", False, error.message, error.hint)]
    config = Places.find().config
    checks.insert(1, Check("settings", True, f"{config}{'' if config.exists() else ' (none)'}", ""))
    checks += health.checks(find_workspace())
    lines: list[Line] = []
    width = max(10, *(len(check.name) for check in checks))
    for check in checks:
        mark = Styled("ok    ", "green") if check.ok else Styled("FAILED", "bold red")
        lines.append([mark, f"  {check.name:<{width}} {check.detail}"])
        lines += (f"{'':{width + 9}}{line}" for line in check.hint.splitlines())
    healthy = all(check.ok for check in checks)
    invocation.result({"ok": healthy, "checks": checks}, lines)
    return Exit.OK if healthy else Exit.NO_ANSWER


def _gc(arguments: argparse.Namespace, invocation: Invocation) -> None:
    found = invocation.daemon().gc(dry_run=arguments.dry_run)
    freed = f"{'Would free' if found.dry_run else 'Freed'} {size(found.bytes_freed)}"
    records = f"{count(found.shadows, 'closed shadow')}, {count(found.promotions, 'promotion')}"
    invocation.result(fields(found), [f"{freed}: {records}, {count(found.blobs, 'stored file')}."])


def _install(arguments: argparse.Namespace, invocation: Invocation) -> None:
    path = install_unit()
    steps = (
        "shadowctl stop && systemctl --user daemon-reload && systemctl --user enable --now shadowd"
    )
    invocation.result({"path": str(path)}, [f"Wrote {path}", "Start it with:", f"  {steps}"])
