"""Commands and their results, between protobuf and the daemon's types."""

from shadowd.executor.base import Command
from shadowd.process.launch import TerminalSize
from shadowd.server import wire
from shadowd.settings import Confinement, SandboxSettings
from shadowd.system import basic_environment, variable_name
from shadowd.usecases.run.judging import Tested, Tests
from shadowd.usecases.run.run import Ran
from shadowd.views.view import ViewKind
from shadowd_client.escapes import from_wire
from shadowd_client.v1 import shadow_pb2 as pb


def size(message: pb.TerminalSize) -> TerminalSize:
    return TerminalSize(message.rows, message.columns)


def command(message: pb.Command, terminal: TerminalSize | None = None) -> Command:
    policy = message.policy
    given = {
        variable_name(from_wire(variable.name)): from_wire(variable.value)
        for variable in message.environment
    }
    wishes = SandboxSettings(
        wire.choice(Confinement, policy.sandbox, "sandbox policy"),
        policy.network if policy.HasField("network") else None,
        policy.git_writes if policy.HasField("git_writes") else None,
        policy.private_tmp if policy.HasField("private_tmp") else None,
        tuple(map(from_wire, policy.writable)),
        tuple(map(from_wire, policy.readable)),
    )
    return Command(
        tuple(map(from_wire, message.arguments)),
        {
            name: value
            for name, value in (given or basic_environment()).items()
            if name and "=" not in name
        },
        from_wire(message.cwd),
        message.timeout_seconds,
        terminal,
        wishes,
        wire.choice(ViewKind, message.view, "view"),
        wire.umask(message),
    )


def tests(request: pb.TryEditRequest | pb.CompareRequest) -> Tests | None:
    if not request.HasField("tests"):
        return None
    return Tests(command(request.tests.command), tuple(map(from_wire, request.tests.keep_base)))


def result(ran: Ran) -> pb.CommandResult:
    policy, recorded = ran.action.policy, ran.recorded
    return pb.CommandResult(
        shadow_id=ran.action.origin.owner,
        revision=recorded.revision,
        exit_code=ran.exit.status,
        timed_out=ran.exit.timed_out,
        cancelled=ran.exit.cancelled,
        seconds=ran.exit.seconds,
        policy=pb.Policy(
            sandbox=policy.sandbox,
            network=policy.network,
            git_writes=policy.git_writes,
            private_tmp=policy.private_tmp,
            writable=wire.texts(map(str, policy.writable)),
            readable=wire.texts(map(str, policy.readable)),
        ),
        view=ran.view,
        fork_id=recorded.fork_id,
        warnings=wire.texts(recorded.warnings),
        output_tail=ran.tail,
        **wire.some_changes(recorded.changes),
    )


def tested(found: Tested | None) -> pb.CommandResult | None:
    if found is None:
        return None
    message = result(found.ran)
    message.changed_tests.extend(wire.texts(found.changed_tests[:1000]))
    return message
