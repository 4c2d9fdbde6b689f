"""Running a project's tests on a change in order to judge it. What they write is not kept."""

import contextlib
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from pathspec import GitIgnoreSpec

from shadowd.entries import Change, Digest
from shadowd.errors import Code, ShadowError
from shadowd.executor.base import Command
from shadowd.paths import RelPath, basename
from shadowd.project.file_types import is_test
from shadowd.project.sources import source_bytes
from shadowd.store.gate import Gate
from shadowd.store.shadows import Shadow
from shadowd.store.store import Store
from shadowd.tasks import in_thread
from shadowd.usecases.run.run import Ran, Run

_TAIL_BYTES = 4096
_TEST_TABLE = re.compile(rb'(?m)^\[(?:tool[.:])?pytest.*(?:\n(?!\[).*)*|"test[\w:]*"\s*:.*')
_TEST_SETUP = re.compile(r"(^|/)(conftest\.py|pytest\.ini|(jest|vitest)\.config\.\w+)$")


@dataclass(frozen=True, slots=True)
class Tests:
    command: Command
    keep_base: tuple[str, ...] = ()
    """Patterns, as in .gitignore, of the files to take from the base."""


@dataclass(frozen=True, slots=True)
class Tested:
    ran: Ran
    changed_tests: tuple[RelPath, ...]


@dataclass(frozen=True, slots=True)
class RunTests:
    run: Run
    store: Store
    gate: Gate

    async def admit(self, shadow: Shadow, tests: Tests) -> None:
        await self.run.executor.admit(await in_thread(self.run.action, shadow, tests.command))

    async def __call__(self, shadow: Shadow, tests: Tests) -> Tested:
        """The command gets no input, and only the end of its output is kept."""
        with contextlib.ExitStack() as kept:
            async with self.gate.shared():
                tree, changed = await in_thread(_tree, self.store, shadow, tests.keep_base)
                action = await in_thread(self.run.action, shadow, tests.command, tree)
                kept.enter_context(self.gate.keeping(tree))
            async with self.run(shadow, action) as started:
                await started.execution.write(b"", last=True)
                tail = b""
                async for output in started.execution.output():
                    tail = (tail + output.data)[-_TAIL_BYTES:]
                return Tested(replace(await started.result(), tail=tail), changed)


def _tree(
    store: Store, shadow: Shadow, keep_base: tuple[str, ...]
) -> tuple[Digest, tuple[RelPath, ...]]:
    """The files to run on, and the tests that the shadow has changed or deleted."""
    trees = store.trees
    patterns = [text.removeprefix(str(shadow.workspace)).removeprefix("./") for text in keep_base]
    for pattern in patterns:
        if not _matches_any(store, shadow, pattern):
            message = f"No file matches {pattern!r}, so nothing would be taken from the base."
            raise ShadowError(Code.BAD_ARGUMENT, message, "Write it as in .gitignore: tests/")
    kept = GitIgnoreSpec.from_lines(patterns)
    changes = list(trees.diff(shadow.base, shadow.head))
    tree = trees.update(shadow.head, {c.path: c.old for c in changes if kept.match_file(c.path)})
    return tree, changed_tests(store, changes, kept.match_file)


def changed_tests(
    store: Store, changes: list[Change], counts_too: Callable[[str], bool] = lambda _: False
) -> tuple[RelPath, ...]:
    """Those that were there before, and what sets tests up."""
    return tuple(
        change.path
        for change in changes
        if _sets_tests_up(store, change)
        or (change.old and (is_test(change.path) or counts_too(change.path)))
    )


def _matches_any(store: Store, shadow: Shadow, pattern: str) -> bool:
    try:
        spec = GitIgnoreSpec.from_lines([pattern.removeprefix("!")])
    except ValueError:
        return False
    files = (path for tree in (shadow.base, shadow.head) for path, _ in store.trees.walk(tree))
    return any(map(spec.match_file, files))


def _sets_tests_up(store: Store, change: Change) -> bool:
    if basename(change.path) in ("pyproject.toml", "setup.cfg", "tox.ini", "package.json"):
        old, new = (_TEST_TABLE.findall(source_bytes(store, e)) for e in (change.old, change.new))
        return old != new
    return _TEST_SETUP.search(change.path) is not None
