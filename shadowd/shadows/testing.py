"""Running a project's tests on a change in order to judge it. What they write is not kept."""

import asyncio
import re
from dataclasses import dataclass

from pathspec import GitIgnoreSpec

from shadowd.entries import Digest
from shadowd.errors import Code, ShadowError
from shadowd.paths import RelPath
from shadowd.shadows.core import Core
from shadowd.shadows.running import Ran, decide, run_to_the_end
from shadowd.shadows.staging import Command
from shadowd.store.shadows import Shadow

_TEST = re.compile(
    r"(^|/)(tests?|__tests__|specs?|testing|testdata|__snapshots__)/"
    r"|(^|/)(test_[^/]*|tests?\.\w+|[^/]*[._](test|spec)s?\.\w+|[^/]*Tests?\.\w+)$"
)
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


async def run_tests(core: Core, shadow: Shadow, tests: Tests, cancel: asyncio.Event) -> Tested:
    tree, changed = await core.thread(_tree, shadow, tests.keep_base)
    setting = await decide(core, shadow, tests.command, tree)
    return Tested(await run_to_the_end(core, setting, cancel), changed)


def _tree(
    core: Core, shadow: Shadow, keep_base: tuple[str, ...]
) -> tuple[Digest, tuple[RelPath, ...]]:
    """The files to run on, and the tests that the shadow has changed or deleted."""
    trees = core.store.trees
    try:
        kept = GitIgnoreSpec.from_lines(pattern.removeprefix("./") for pattern in keep_base)
    except ValueError as error:
        raise ShadowError(Code.BAD_ARGUMENT, f"{error}.", "Write it as in .gitignore.") from None
    changes = list(trees.diff(shadow.base, shadow.head))
    tree = trees.update(shadow.head, {c.path: c.old for c in changes if kept.match_file(c.path)})
    return tree, tuple(
        c.path
        for c in changes
        if _TEST_SETUP.search(c.path)
        or (c.old and (_TEST.search(c.path) or kept.match_file(c.path)))
    )
