"""Starts a check's commands on one side of a change."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from shadowd.entries import Digest
from shadowd.errors import Code, ShadowError
from shadowd.executor.base import Action, Captured, Command, Execution, Executor, Exit
from shadowd.executor.commands import Commands, Running
from shadowd.executor.remote import despite_lost_workers
from shadowd.views.gitdirs import shared_owner


@dataclass(frozen=True, slots=True)
class Launcher:
    executor: Executor
    commands: Commands
    action: Action
    """Its command has the caller's variables and wishes, and no words."""
    owner: str
    """The shadow whose closing ends the commands."""
    alone: bool = False
    """Whether only one view has the ignored files that the tests may need."""

    def lanes(self) -> int:
        """How many commands may run side by side. Each has a network and a /tmp of its own."""
        policy = self.action.policy
        shared = policy.network or policy.writable or policy.connect or policy.publish
        if self.alone or shared or not (policy.confined and policy.private_tmp):
            return 1
        if remote := self.action.command.remote:
            cores = remote.slots
        else:
            cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
        running = self.commands.running.values()
        rivals = sum(each.execution.is_remote == bool(remote) for each in running)
        return max(min(cores - rivals, self.commands.limit // 2 - len(running)), 1)

    @contextlib.asynccontextmanager
    async def start(
        self, command: Command, spare: Callable[[Digest], object] = lambda _: None
    ) -> AsyncIterator[tuple[Execution, Awaitable[tuple[Exit, Captured]]]]:
        """Read its output, then wait for its end. Leaving ends it.

        `spare` is given the tree that it leaves, before garbage collection can take that.
        """
        given = self.action.command
        variables = {**given.environment, **command.environment}
        chosen: dict[str, Any] = {"wishes": given.wishes, "view": given.view, "umask": given.umask}
        if given.remote:
            chosen |= {"remote": given.remote, "is_repeated": True}
            command = replace(command, words=(self._by_name(command.words[0]), *command.words[1:]))
        timeout = given.timeout or command.timeout
        command = replace(command, environment=variables, timeout=timeout, **chosen)
        action = replace(self.action, command=command)
        with self.commands.admitting():
            execution = await self.executor.start(action)

        def record(captured: Captured) -> Captured:
            spare(captured.tree)
            return captured

        task = asyncio.create_task(execution.finish(record))
        is_shadow = self.owner != shared_owner(action.workspace.root)
        self.commands.add(Running(self.owner if is_shadow else "", execution, task))
        try:
            await execution.started()
            await execution.write(b"", last=True)
            yield execution, asyncio.shield(task)
        finally:
            execution.cancel()
            execution.close()

    def _by_name(self, program: str) -> str:
        """A worker has its own of what is installed here."""
        root, path = self.action.workspace.root, Path(program)
        is_the_projects = path.is_relative_to(root) and not path.stem.startswith("python")
        return (
            path.name.removesuffix(".exe")
            if path.is_absolute() and not is_the_projects
            else program
        )

    async def output(self, command: Command) -> tuple[Exit, bytes, str]:
        """Its standard output, and what it or its sandbox complained of."""
        return await despite_lost_workers(lambda: self._output(command))

    async def _output(self, command: Command) -> tuple[Exit, bytes, str]:
        streams = bytearray(), bytearray()
        async with self.start(command) as (execution, end):
            async for data, is_error in execution.output():
                streams[is_error].extend(data)
            ended, _ = await end
            if ended.cancelled:
                raise cancelled()
            complaint = execution.trouble()[0] or streams[1][-2000:].decode(errors="replace")
        return ended, bytes(streams[0]), complaint.strip()


def cancelled() -> ShadowError:
    message = "The check was ended, as the shadow was closed or shadowd is stopping."
    return ShadowError(Code.IO_ERROR, message, "Try again.")
