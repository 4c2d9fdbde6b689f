"""Runs a command on a tree, and remembers how that went."""

import asyncio
import posixpath
import weakref
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from shadowd.checks.step import CheckStep
from shadowd.entries import Digest
from shadowd.executor.base import Command
from shadowd.lint.linter import FILES
from shadowd.lint.outputs import without_colour
from shadowd.lint.project import Project
from shadowd.lint.report import LinterFailed, Outcome
from shadowd.paths import RelPath
from shadowd.settings import CheckSettings
from shadowd.tasks import counting_seconds
from shadowd.testing.launcher import Launcher, cancelled
from shadowd.text import loosely
from shadowd.workspace.scanner import Progress

_REMEMBERED, _MAX_OUTPUT = 256, 1 << 20


@dataclass(frozen=True, slots=True)
class StepRun:
    status: int
    text: str
    tree: Digest
    """With what it has rewritten."""
    seconds: float


class StepMemory:
    """It lasts as long as the daemon."""

    def __init__(self) -> None:
        self.results: dict[object, StepRun] = {}
        """Least recently used first."""
        self.locks = weakref.WeakValueDictionary[object, asyncio.Lock]()

    def keep(self, key: object, result: StepRun) -> None:
        self.results.pop(key, None)
        self.results[key] = result
        for old in list(self.results)[:-_REMEMBERED]:
            self.results.pop(old, None)

    def trees_in_use(self) -> list[Digest]:
        return [result.tree for result in list(self.results.values())]


@dataclass(frozen=True, slots=True)
class StepSide:
    """Where the commands for the base, or those for the change, run."""

    launcher: Launcher
    environment: str
    """All but the tree that may decide a result."""
    project: Project
    memory: StepMemory
    name: str
    progress: Progress

    @property
    def tree(self) -> Digest:
        return self.launcher.action.tree

    def at(self, tree: Digest, without: Iterable[RelPath]) -> "StepSide":
        action = replace(self.launcher.action, tree=tree, without=frozenset(without))
        return replace(self, launcher=replace(self.launcher, action=action))

    def spare(self, tree: Digest) -> None:
        """From garbage collection, for a while."""
        self.memory.keep(tree, StepRun(0, "", tree, 0.0))

    async def run(
        self,
        step: CheckStep,
        paths: Sequence[RelPath] = (),
        outputs: tuple[RelPath, ...] = (),
        inputs: object = None,
    ) -> StepRun:
        """`inputs` stands for the tree, where less of it decides the result."""
        names = [f"./{posixpath.relpath(path, step.root or '.')}" for path in paths]
        words = tuple(each for word in step.words for each in (names if word == FILES else [word]))
        timeout = self.project.job.settings.checks.get(step.name, CheckSettings()).timeout
        variables = {"CI": "true", "NO_COLOR": "1", **step.variables}
        command = Command(words, variables, step.root, timeout, files=step.files, outputs=outputs)
        key = self.environment, repr(command), step.tool, inputs or self.tree
        async with self.memory.locks.setdefault(key, asyncio.Lock()):
            if known := self.memory.results.get(key):
                self.memory.keep(key, known)
                return replace(known, seconds=0.0)
            self.progress(doing := f"Running {step.title} on the {self.name}", 0, 0)
            with counting_seconds(lambda n: self.progress(f"{doing}: {n} s", 0, 0)):
                result = await self._launch(command)
            self.memory.keep(key, result)
            return result

    async def _launch(self, command: Command) -> StepRun:
        output = bytearray()

        async with self.launcher.start(command, self.spare) as (execution, end):
            async for data, _ in execution.output():
                output += data
                del output[_MAX_OUTPUT // 2 : -_MAX_OUTPUT // 2]
            ended, captured = await end
            complaint, remedies = execution.trouble()
        if ended.cancelled:
            raise cancelled()
        if ended.timed_out:
            raise LinterFailed(Outcome.TIMED_OUT, f"it took over {ended.seconds:.0f} s")
        if complaint:
            raise LinterFailed(Outcome.MISSING, f"it could not be started ({complaint})")
        text = without_colour(loosely(bytes(output))).replace("\r\n", "\n")
        return StepRun(ended.status, "\n".join([text, *remedies]), captured.tree, ended.seconds)
