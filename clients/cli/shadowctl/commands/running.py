"""run, shell, trust."""

import argparse
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from shadowctl import arguments as shared
from shadowctl import console
from shadowctl.exits import Exit, UsageError
from shadowctl.invocation import Invocation, fields
from shadowctl.terminal import Line, Styled
from shadowctl.wording import count, outcome, policy_text, some_files
from shadowd_client.errors import ShadowdError
from shadowd_client.places import find_workspace
from shadowd_client.system import shell

if TYPE_CHECKING:
    from shadowd_client import CommandResult, Shadow

_OPTIONS = ("cwd", "timeout", "sandbox", "network", "git_writes", "private_tmp", "view", "on")
_HOLES_AND_LIMITS = ("allow_hosts", "connect", "publish", "memory", "processes", "disk")
_TAIL_LINES = 12


def register(commands: shared.Commands) -> None:
    run = shared.on_shadow(commands, "run", _run, "run a command in a shadow", json=False)
    shared.takes_command(run, "ID", " -- CMD...")
    own = shared.on_shadow(commands, "shell", _shell, "open your shell in a shadow", json=False)
    for parser in (run, own):
        add_run_options(parser)
        shared.switch(parser, "--live", "pass changes both ways while it runs")
        shared.add_if_revision(parser)

    summary = "let a workspace's own linters run where there is no sandbox"
    parser = shared.command(commands, "trust", _trust, summary)
    parser.add_argument("dir", metavar="DIR", nargs="?", help="by default the enclosing repository")
    shared.switch(parser, "--revoke", "take that back")


def add_run_options(parser: argparse.ArgumentParser, *, cwd: bool = True, on: bool = True) -> None:
    add = parser.add_argument_group("running a command").add_argument
    policies = ("shadow-write", "read-only", "none")
    text = "shadow-write (the default), read-only or none"
    add("--sandbox", choices=policies, metavar="POLICY", help=text)
    for flag, text in (
        ("--network", "allow the network"),
        ("--git-writes", "allow commits, to a private repository"),
        ("--private-tmp", "give it an empty /tmp, as by default"),
    ):
        add(flag, action=argparse.BooleanOptionalAction, help=text)
    for flag, text in (("--writable", "let it write"), ("--readable", "let it read")):
        add(flag, action="append", default=[], metavar="PATH", help=f"{text} this too; may repeat")
    for flag, name, kind, shape, text in (
        ("--allow-host", "allow_hosts", str, "HOST[:PORT]", "let it reach this host, by a proxy"),
        ("--connect", "connect", shared.port, "PORT", "let it reach this port of this machine"),
        ("--publish", "publish", shared.ports, "[OUTER:]PORT", "let this machine reach its port"),
    ):
        text += "; may repeat"
        add(flag, dest=name, type=kind, action="append", default=[], metavar=shape, help=text)
    add("--memory", type=shared.size, metavar="SIZE", help="end it above 2GB or the like")
    add("--processes", type=shared.positive, metavar="N", help="end it above so many at once")
    add("--disk", type=shared.size, metavar="SIZE", help="end it once it has written so much")
    add("--timeout", type=shared.duration, metavar="TIME", help="end it after 60s, 5m or the like")
    parser.set_defaults(cwd=None, on=None)
    if on:
        add("--on", metavar="NAME", help="run on the cluster [remotes.NAME] of config.toml")
    if cwd:
        add("--cwd", metavar="PATH", help="the folder to run in; by default the workspace's root")
    add("--view", choices=("overlay", "copy"), metavar="KIND", help="overlay or copy")


def add_test_options(parser: argparse.ArgumentParser) -> None:
    add_check_options(parser)
    add_run_options(parser)
    text = "run it with the base's version of the files that match; may repeat"
    parser.add_argument("--keep-base", action="append", default=[], metavar="GLOB", help=text)


def run_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return shared.picked(arguments, *_OPTIONS, *_HOLES_AND_LIMITS, "writable", "readable")


def add_check_options(parser: argparse.ArgumentParser, *, optional: bool = True) -> None:
    if optional:
        shared.switch(parser, "--check", "judge as `check` does: run the affected tests too")
    shared.switch(parser, "--all-tests", "run every test, whatever is known of it")
    shared.switch(parser, "--fail-fast", "answer at the first test that is confirmed broken")


def check_options(arguments: argparse.Namespace, others: dict[str, Any]) -> dict[str, Any]:
    """With `others`, which need --check too."""
    options = shared.picked(arguments, "all_tests", "fail_fast") | others
    if not arguments.check and (given := _first_given(options)):
        raise UsageError(f"{given} goes with --check.")
    return options | {"check": arguments.check}


def test_options(arguments: argparse.Namespace, command: object, how: str) -> dict[str, Any]:
    options = run_options(arguments) | {"keep_base": arguments.keep_base}
    needy = shared.picked(arguments, "cwd", "keep_base") if arguments.check else options
    if command is None and (given := _first_given(needy)):
        raise UsageError(f"{given} needs a command.", f"Give one {how}.")
    return options | check_options(arguments, {})


def _first_given(options: dict[str, Any]) -> str:
    flags = ("network", "git_writes", "private_tmp")  # these can be switched off
    given = (k for k, v in options.items() if v or (v is False and k in flags))
    return next((f"--{key.replace('_', '-').replace('hosts', 'host')}" for key in given), "")


def test_lines(run: "CommandResult", subject: str) -> Iterator[Line]:
    yield [
        Styled(f"{subject} {outcome(run)}", "bold green" if run.passed else "bold red"),
        f" ({run.seconds:.1f} s, {_conditions(run)})",
    ]
    tail = run.output_tail.decode(errors="replace").splitlines()
    yield from (f"  | {line}" for line in tail[-(3 if run.passed else _TAIL_LINES) :])
    yield from ([Styled(warning, "yellow")] for warning in run.warnings)
    if tests := run.changed_tests:
        more = f" and {len(tests) - 3} more" if tests[3:] else ""
        yield [Styled("It changes or deletes tests: ", "yellow"), ", ".join(tests[:3]), more]
    if run.files:
        yield f"The command changed {some_files(run.files, run.changed_files)}, which is not kept."


def _run(arguments: argparse.Namespace, invocation: Invocation) -> int:
    if not arguments.words:
        raise UsageError("No command is given.", "usage: shadowctl run ID -- CMD...")
    return _attach(arguments, invocation, arguments.words)


def _shell(arguments: argparse.Namespace, invocation: Invocation) -> int:
    if arguments.on:
        raise UsageError("A terminal cannot be had on a remote.", "Use `run --on` with a command.")
    return _attach(arguments, invocation, shell(None))


def _attach(arguments: argparse.Namespace, invocation: Invocation, words: list[str]) -> int:
    options = run_options(arguments) | shared.picked(arguments, "live", "if_revision")
    try:
        return attach(invocation.shadow(arguments), words, options, invocation)
    except ShadowdError as error:  # any other status could be the command's own
        invocation.fail(error)
        return Exit.CANNOT_RUN


def attach(
    shadow: "Shadow",
    words: list[str],
    options: dict[str, Any],
    invocation: Invocation,
    *,
    draws: bool = False,
    advice: Mapping[str, str] | None = None,
) -> int:
    """Runs a command on our own streams, and gives its status.

    If it `draws` on the whole terminal, notices wait for its end. `advice` is by sandbox backend,
    for when it has changed nothing.
    """
    from shadowctl.relay import relay

    size = None if options["on"] else console.terminal_size()
    told, held = set[str](), list[str]()

    def tell(notice: str) -> None:
        told.add(notice)
        invocation.err.print([[Styled("shadowctl: ", "yellow"), notice]])
        console.write(2, b"\r" if size else b"")  # the terminal is raw

    with shadow.spawn(words, terminal=size, **options) as process:
        process.on_notice = held.append if draws and size else tell
        for each in process.published:
            tell(f"Its port {each.port} is at http://127.0.0.1:{each.outer}")
        interrupted = relay(process, on_terminal=size is not None)
        result = process.wait()
    if advice and not result.changed_files and result.sandbox.backend in advice:
        held.append(advice[result.sandbox.backend])
    invocation.warn(w for w in dict.fromkeys((*held, *result.warnings)) if w not in told)
    invocation.err.print(_notes(result, chatty=invocation.err.is_terminal))
    return 128 + interrupted if interrupted else result.exit_code


def _conditions(result: "CommandResult") -> str:
    return policy_text(result.policy, result.sandbox) + (result.worker and f", on {result.worker}")


def _notes(result: "CommandResult", *, chatty: bool) -> Iterator[Line]:
    """A program that reads the command's stderr gets nothing added but what it must know."""
    policy = _conditions(result)
    if result.timed_out or result.cancelled or (chatty and result.exit_code):
        yield [Styled(f"shadowctl: the command {outcome(result)} ({policy}).", "dim")]
    if result.files and chatty:
        files = f"{count(result.changed_files, 'file')} changed"
        yield [Styled(f"shadowctl: revision {result.revision}, {files} ({policy}).", "dim")]


def _trust(arguments: argparse.Namespace, invocation: Invocation) -> None:
    done = invocation.daemon().trust(arguments.dir or find_workspace(), revoke=arguments.revoke)
    invocation.result(
        fields(done), [f"{done.workspace} is {'' if done.trusted else 'not '}trusted."]
    )
