"""Starts a check's commands on one side of a change."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, replace

from shadowd.entries import Digest
from shadowd.errors import Code, ShadowError
from shadowd.executor.base import Action, Captured, Command, Execution, Executor, Exit
from shadowd.executor.commands import Commands, Running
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
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
        return max(min(cores, self.commands.limit // 2) - len(self.commands.running), 1)

    @contextlib.asynccontextmanager
    async def start(
        self, command: Command, spare: Callable[[Digest], object] = lambda _: None
    ) -> AsyncIterator[tuple[Execution, Awaitable[tuple[Exit, Captured]]]]:
        """Read its output, then wait for its end. Leaving ends it.

        `spare` is given the tree that it leaves, before garbage collection can take that.
        """
        given = self.action.command
        variables = {**given.environment, **command.environment}
        chosen = {"wishes": given.wishes, "view": given.view, "umask": given.umask}
        timeout = given.timeout or command.timeout
        command = replace(command, environment=variables, timeout=timeout, **chosen)  # type: ignore[arg-type]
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
            await execution.write(b"", last=True)
            yield execution, asyncio.shield(task)
        finally:
            execution.cancel()
            execution.close()

    async def output(self, command: Command) -> tuple[Exit, bytes, str]:
        """Its standard output, and what it or its sandbox complained of."""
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
