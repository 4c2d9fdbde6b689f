"""Running a project's tests on a change in order to judge it. What they write is not kept."""

import asyncio
import re
from dataclasses import dataclass

from pathspec import GitIgnoreSpec

from shadowd.entries import Change, Digest
from shadowd.errors import Code, ShadowError
from shadowd.lint.job import source_bytes
from shadowd.paths import RelPath, basename
from shadowd.shadows.core import Core
from shadowd.shadows.running import Ran, decide, run_to_the_end
from shadowd.shadows.staging import Command
from shadowd.store.shadows import Shadow

_TEST = re.compile(
    r"(^|/)(tests?|__tests__|specs?|testing|testdata|__snapshots__)/"
    r"|(^|/)(test_[^/]*|tests?\.\w+|[^/]*[._](test|spec)s?\.\w+|[^/]*Tests?\.\w+)$"
)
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


async def run_tests(core: Core, shadow: Shadow, tests: Tests, cancel: asyncio.Event) -> Tested:
    tree, changed = await core.thread(_tree, shadow, tests.keep_base)
    setting = await decide(core, shadow, tests.command, tree)
    return Tested(await run_to_the_end(core, setting, cancel), changed)


def _tree(
    core: Core, shadow: Shadow, keep_base: tuple[str, ...]
) -> tuple[Digest, tuple[RelPath, ...]]:
    """The files to run on, and the tests that the shadow has changed or deleted."""
    trees = core.store.trees
    patterns = [text.removeprefix(str(shadow.workspace)).removeprefix("./") for text in keep_base]
    for pattern in patterns:
        if not _matches_any(core, shadow, pattern):
            message = f"No file matches {pattern!r}, so nothing would be taken from the base."
            raise ShadowError(Code.BAD_ARGUMENT, message, "Write it as in .gitignore: tests/")
    kept = GitIgnoreSpec.from_lines(patterns)
    changes = list(trees.diff(shadow.base, shadow.head))
    tree = trees.update(shadow.head, {c.path: c.old for c in changes if kept.match_file(c.path)})
    return tree, tuple(
        change.path
        for change in changes
        if _sets_tests_up(core, change)
        or (change.old and (_TEST.search(change.path) or kept.match_file(change.path)))
    )


def _matches_any(core: Core, shadow: Shadow, pattern: str) -> bool:
    try:
        spec = GitIgnoreSpec.from_lines([pattern.removeprefix("!")])
    except ValueError:
        return False
    files = (path for tree in (shadow.base, shadow.head) for path, _ in core.store.trees.walk(tree))
    return any(map(spec.match_file, files))


def _sets_tests_up(core: Core, change: Change) -> bool:
    if basename(change.path) in ("pyproject.toml", "setup.cfg", "tox.ini", "package.json"):
        old, new = (
            _TEST_TABLE.findall(source_bytes(core.store, e)) for e in (change.old, change.new)
        )
        return old != new
    return _TEST_SETUP.search(change.path) is not None
