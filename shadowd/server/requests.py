"""From protobuf requests to the daemon's types."""

from enum import StrEnum
from typing import Any, TypeVar

from shadowd.addresses import PORTS, HostRule, Published
from shadowd.edits.apply import check_size, edit_text
from shadowd.errors import Code, ShadowError
from shadowd.executor.base import Command
from shadowd.executor.remote import Remote
from shadowd.lint.job import Lines, LintOptions
from shadowd.paths import RelPath
from shadowd.process.launch import TerminalSize
from shadowd.settings import Confinement, SandboxSettings
from shadowd.system import basic_environment, variable_name
from shadowd.usecases.check.judging import CheckOptions
from shadowd.usecases.edit.apply import Edit
from shadowd.usecases.open import OpenOptions
from shadowd.usecases.run.judging import Tests
from shadowd.views.view import ViewKind
from shadowd_client.escapes import from_wire
from shadowd_client.v1 import shadow_pb2 as pb

E = TypeVar("E", bound=StrEnum)


def optional(message: Any, name: str) -> Any:
    return getattr(message, name) if message.HasField(name) else None


def if_revision(request: Any) -> int | None:
    return int(request.if_revision) if request.HasField("if_revision") else None


def umask(request: Any) -> int | None:
    return int(request.umask) & 0o777 if request.HasField("umask") else None


def open_options(request: pb.OpenRequest) -> OpenOptions:
    return OpenOptions(
        from_wire(request.workspace),
        from_wire(request.name),
        request.idle_timeout_seconds,
        _prefix(request.python_prefix),
        from_wire(request.group),
        request.from_shadow_id,
        {from_wire(buffer.path): buffer.data for buffer in request.buffers},
    )


def lint_options(options: pb.LintOptions, python_prefix: str) -> LintOptions:
    ranges = tuple(Lines(RelPath(from_wire(r.path)), r.first, r.last) for r in options.ranges)
    switches = options.quick, options.all, options.allow_unchecked
    return LintOptions(*switches, _prefix(python_prefix), options.fixes, ranges)


def _prefix(text: str) -> str:
    return from_wire(text).replace("\0", "")


def edit(message: pb.Edit) -> Edit:
    data = message.data or message.text.encode()
    check_size(len(data))
    return Edit(
        edit_text(data), from_wire(message.path), message.format, message.repair, message.model
    )


def choice(kind: type[E], name: str, what: str) -> E | None:
    if name and name not in list(kind):
        message = f"There is no {what} {name[:40]!r}."
        raise ShadowError(Code.BAD_ARGUMENT, message, f"The choices are {', '.join(kind)}.")
    return kind(name) if name else None


def size(message: pb.TerminalSize) -> TerminalSize:
    return TerminalSize(message.rows, message.columns)


def command(message: pb.Command, terminal: TerminalSize | None = None) -> Command:
    policy = message.policy
    given = {
        variable_name(from_wire(variable.name)): from_wire(variable.value)
        for variable in message.environment
    }
    wishes = SandboxSettings(
        choice(Confinement, policy.sandbox, "sandbox policy"),
        optional(policy, "network"),
        optional(policy, "git_writes"),
        optional(policy, "private_tmp"),
        tuple(map(from_wire, policy.writable)),
        tuple(map(from_wire, policy.readable)),
        tuple(map(_host, policy.allow_hosts)),
        tuple(map(_port, policy.connect)),
        tuple(Published(_port(p.port), p.outer and _port(p.outer)) for p in policy.publish),
        policy.memory or None,
        policy.processes or None,
        policy.disk or None,
    )
    environment = {k: v for k, v in (given or basic_environment()).items() if k and "=" not in k}
    words, cwd = tuple(map(from_wire, message.arguments)), from_wire(message.cwd)
    timeout, view = message.timeout_seconds, choice(ViewKind, message.view, "view")
    parts = words, environment, cwd, timeout, terminal, wishes, view, umask(message)
    remote = Remote(message.remote) if message.remote else None
    return Command(*parts, default_limits=message.default_limits, remote=remote)


def _host(text: str) -> HostRule:
    try:
        return HostRule.parse(text)
    except ValueError as error:
        hint = "Leave out the scheme and the path."
        raise ShadowError(Code.BAD_ARGUMENT, f"{text[:200]!r} {error}.", hint) from None


def _port(number: int) -> int:
    if number not in PORTS:
        raise ShadowError(Code.BAD_ARGUMENT, f"{number} is no port.", "Give one from 1 to 65535.")
    return number


def tests(request: pb.TryEditRequest | pb.CompareRequest) -> Tests | None:
    if not request.HasField("tests"):
        return None
    return Tests(command(request.tests.command), tuple(map(from_wire, request.tests.keep_base)))


def check(request: Any) -> CheckOptions | None:
    return check_options(request.check) if request.HasField("check") else None


def check_options(message: pb.CheckOptions) -> CheckOptions:
    return CheckOptions(command(message.command), message.all_tests, message.fail_fast)
