"""Seeded mutations of a project at its pinned commit, with every kind in turn."""

import ast
import fnmatch
import itertools
import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from benchmarks.check.cases import Case
from benchmarks.check.clones import Clone
from benchmarks.check.rewrites import rewrites
from benchmarks.check.traps import TRAPS, Trap

_ORDINARY = ("operator", "condition", "return value", "deleted statement")
_TWICE_A_ROUND = (*_ORDINARY, "module constant", "data file", "new file")


class _Mutation(NamedTuple):
    kind: str
    path: str
    line: int
    content: Callable[[], bytes | None]


def draw(clone: Clone, count: int) -> list[Case]:
    """A smaller count gives the first of the same cases."""
    if not count:
        return []
    project, pools = clone.project, defaultdict(list)
    for mutation in (*_of_code(clone), *_of_data(clone), *_written(clone)):
        pools[mutation.kind].append(mutation)
    for kind, pool in pools.items():
        random.Random(f"{project.name} {kind}").shuffle(pool)
    turns = {kind: iter(pools[kind]) for kind in sorted(pools)}
    again = [turns[kind] for kind in _TWICE_A_ROUND if kind in turns]
    rounds = itertools.zip_longest(*turns.values(), *again)
    drawn = itertools.islice(filter(None, itertools.chain.from_iterable(rounds)), count)
    return [
        Case(
            f"{project.name}-m{number:03}",
            "mutation",
            f"{kind}: {path}:{line}" if line else f"{kind}: {path}",
            project.commit,
            {path: content()},
        )
        for number, (kind, path, line, content) in enumerate(drawn, 1)
    ]


def _files(clone: Clone, *patterns: str) -> dict[str, bytes]:
    commit = clone.project.commit
    return {
        path: clone.read(commit, path) or b""
        for path in clone.paths("ls-tree", "-r", commit)
        if any(fnmatch.fnmatchcase(path, pattern) for pattern in patterns)
    }


def _of_code(clone: Clone) -> Iterator[_Mutation]:
    lazy = _files(clone, *clone.project.lazy)
    fixtures = _files(clone, "tests/conftest.py")
    sources = _files(clone, f"{clone.project.source}/*.py") | lazy | fixtures
    # Code for Windows cannot break a test here.
    modules = {path: ast.parse(text) for path, text in sources.items() if "/_win" not in path}
    nodes = (node for module in modules.values() for node in module.body)
    classes = {node.name: node for node in nodes if isinstance(node, ast.ClassDef)}
    for path, module in modules.items():
        place = "lazy import" if path in lazy else "fixture" if path in fixtures else None
        for rewrite in rewrites(module, classes):
            content = partial(rewrite.apply, sources[path])
            yield _Mutation(place or rewrite.kind, path, rewrite.node.lineno, content)


def _of_data(clone: Clone) -> Iterator[_Mutation]:
    for path, content in _files(clone, *clone.project.data).items():
        yield _Mutation("data file", path, 0, content.swapcase)
        yield _Mutation("data file", path, 0, lambda: None)


def _written(clone: Clone) -> Iterator[_Mutation]:
    for trap in TRAPS.get(clone.project.name, ()):
        yield _Mutation(trap.kind, trap.path, 0, partial(_spring, clone, trap))


def _spring(clone: Clone, trap: Trap) -> bytes:
    text = (clone.read(clone.project.commit, trap.path) or b"").decode()
    if trap.old not in text:
        raise RuntimeError(f"{trap.path} does not contain {trap.old!r}")
    return (text.replace(trap.old, trap.new, 1) if trap.old else text + trap.new).encode()
