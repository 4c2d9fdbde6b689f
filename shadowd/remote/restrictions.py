"""What a command has to do without on a cluster."""

from dataclasses import replace
from pathlib import Path

from shadowd.errors import Code, ShadowError
from shadowd.executor.base import Command
from shadowd.sandbox.policy import resolve_policy
from shadowd.settings import Confinement, SandboxSettings, Settings


def for_a_remote(command: Command, settings: Settings, root: Path) -> tuple[Command, Settings]:
    """A wish that cannot hold there is refused. Such a default is left out, which only tightens."""
    remote, wishes, usual = command.remote, command.wishes, settings.sandbox
    assert remote
    if not (cluster := settings.remotes.get(remote.name)):
        message = f"config.toml has no [remotes.{remote.name[:100]}]."
        hint = "`shadowctl cluster` prints such settings. After adding them, `shadowctl restart`."
        known = f"The remotes are {', '.join(settings.remotes)}. " if settings.remotes else ""
        raise ShadowError(Code.BAD_ARGUMENT, message, known + hint)
    for given, what, why in (
        (command.terminal, "A terminal", "its input and output are pipes"),
        (command.live, "--live", "its changes come back at its end"),
        (wishes.policy is Confinement.NONE, "--sandbox none", "it could read the cluster's keys"),
        (wishes.git_writes, "--git-writes", "the repository stays here"),
        (wishes.writable, "--writable", "this machine's files are not there"),
        (wishes.readable, "--readable", "this machine's files are not there"),
        (wishes.connect, "--connect", "this machine's ports are not there"),
        (wishes.publish, "--publish", "its ports are the worker's"),
    ):
        if given:
            message = f"{what} cannot be had on a remote, as {why}."
            raise ShadowError(Code.BAD_ARGUMENT, message, "Do without it, or without --on.")
    policy = None if usual.policy is Confinement.NONE else usual.policy
    usual = replace(usual, writable=None, readable=None, connect=None, publish=None)
    settings = replace(settings, sandbox=replace(usual, policy=policy, git_writes=None))
    # The set-up has the network, as far as the workspace's own limits allow.
    hosts = settings.sandbox_limits.allow_hosts
    for_setup = replace(settings, sandbox=SandboxSettings(network=True, allow_hosts=hosts))
    remote.setup_policy = resolve_policy(SandboxSettings(), for_setup, root, ())
    remote.project = settings.remote
    variables = {name: v for name, v in command.environment.items() if name in cluster.env}
    return replace(command, environment=variables), settings
