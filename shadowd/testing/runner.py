"""What every test runner does. Its data is a `RunnerSettings`."""

import contextlib
import functools
import os
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, NamedTuple

from shadowd.entries import Change, Digest
from shadowd.executor.base import Command
from shadowd.paths import RelPath, is_within, join, parent, path_within
from shadowd.project.markers import Markers
from shadowd.project.sources import matcher, read_source
from shadowd.project.tools import Tool, search_path
from shadowd.settings import RunnerSettings, Settings
from shadowd.store.store import Store
from shadowd.testing.events import OutputReader
from shadowd.testing.record import Key, Record
from shadowd.text import some


@dataclass(eq=False)
class Subject:
    """The two trees whose tests are compared, and their surroundings. It blocks."""

    root: Path
    base: Digest
    head: Digest
    store: Store
    markers: Markers
    ignored: frozenset[RelPath]
    """The outermost of what lies in the workspace beside its snapshot."""
    settings: Settings
    definitions: Mapping[str, RunnerSettings]
    environment: Mapping[str, str]
    python_prefix: str
    notices: list[str] = field(default_factory=list)
    is_built: bool = False
    """Whether commands have built or installed something for the changed tree."""

    @functools.cached_property
    def changes(self) -> list[Change]:
        return list(self.store.trees.diff(self.base, self.head))

    @functools.cached_property
    def search_path(self) -> str:
        return search_path(self.environment)

    def named(self, names: tuple[str, ...]) -> list[RelPath]:
        """The files of either tree whose names match. Removing a project removes its tests."""
        found = (self.markers.named(tree, names, names) for tree in (self.base, self.head))
        return sorted(set().union(*found))

    def folders(self, names: tuple[str, ...]) -> list[RelPath]:
        return sorted(set(map(parent, self.named(names))))

    def read(self, path: str) -> bytes:
        """The base's version first, so that a change cannot make its tests go unseen."""
        return read_source(self.store, self.base, path) or read_source(self.store, self.head, path)


@dataclass(frozen=True, slots=True)
class Selection:
    groups: frozenset[str] | None = None
    """None is all that the runner finds, apart from `other_groups`."""
    other_groups: frozenset[str] = frozenset()
    only: frozenset[Key] | None = None
    """The tests that are wanted. A runner may run more."""
    skip: frozenset[Key] = frozenset()
    first: tuple[str, ...] = ()
    """Groups, in the order in which to run them."""
    careful: bool = False
    """One test at a time, to learn which one hangs or dies."""


class Choice(NamedTuple):
    groups: frozenset[str] | None
    reason: str


class CarriedRecord(NamedTuple):
    """A record of one tree, less what may differ on another."""

    record: Record
    reason: str
    first: tuple[str, ...] = ()
    """The groups most likely to fail."""


Ask = Callable[[Command], Awaitable[str]]
"""Runs a command on a tree, unless its output is remembered, and gives that."""


class Runner(ABC):
    """One runner in one folder. What is not async blocks."""

    traces: ClassVar[bool] = False
    """Whether it records what each test uses, so that `carry` selects rather than `choose`."""
    is_parallel: ClassVar[bool] = True
    """Whether it uses the cores by itself."""
    most_groups: ClassVar[int] = 200
    """For one command."""
    variant: ClassVar[str] = ""
    """A regular expression for the part of an id that tells one test's cases apart."""

    def __init__(self, subject: Subject, name: str, root: RelPath, tool: Tool) -> None:
        self.subject, self.name, self.root, self.tool = subject, name, root, tool
        self.definition = subject.definitions[name]
        own = subject.settings.tests.get(name, RunnerSettings())
        self.enabled, self.timeout = own.enabled, own.timeout
        self.words = own.command or self.definition.command
        if own.command and not tool.program:
            program = shutil.which(own.command[0], path=subject.search_path)
            self.tool = replace(tool, program=program or own.command[0])
        self.covers = matcher(own.files or self.definition.files or ("*",))
        self.is_manifest = matcher(self.definition.manifests)

    @classmethod
    @abstractmethod
    def find(cls, subject: Subject, name: str) -> Iterator["Runner"]: ...

    @abstractmethod
    def command(self, selection: Selection, tree: Digest) -> Command:
        """Its variables are added to the caller's."""

    def reader(self, selection: Selection, tree: Digest) -> OutputReader:
        return OutputReader(self.root)

    def environment(self) -> object:
        """Equal while the same dependencies are installed."""
        return self.tool

    async def groups(self, ask: Ask) -> frozenset[str] | None:
        """All that there are, or None if it finds them as it runs."""
        return None

    async def choose(self, ask: Ask) -> Choice:
        """The groups that the change can affect. It asks about the changed tree."""
        return Choice(None, "")

    def carry(self, record: Record, old: Digest, new: Digest) -> CarriedRecord:
        return CarriedRecord(Record(), "")

    def inputs(self, record: Record, tree: Digest) -> dict[str, list[int]]:
        """As `Record.inputs`, of this moment."""
        return {}

    def inputs_hold(self, record: Record) -> bool:
        return all(self.status(path) == status for path, status in record.inputs.items())

    def status(self, path: str) -> list[int]:
        """Of a file in the real workspace; empty if there is none."""
        with contextlib.suppress(OSError, ValueError):
            found = os.stat(self.subject.root / path)
            return [found.st_size, found.st_mtime_ns]
        return []

    def stops_all(self, group: str) -> bool:
        """Whether no test can run while this group does not load."""
        return not group

    def blind_spot(self, record: Record) -> str:
        """Why these results may not speak of the change, if so."""
        return ""

    def group_of(self, path: RelPath) -> str:
        return self.inside(path)

    def inside(self, path: str) -> str:
        return path_within(path, self.root)

    def locate(self, name: str) -> str:
        """The longest end of a path that is a file in its folder. Tools see a view's own path."""
        parts, trees = name.replace("\\", "/").split("/"), self.subject.store.trees
        ends = ("/".join(parts[start:]) for start in range(len(parts)))
        sides = self.subject.head, self.subject.base
        return next((end for end in ends if any(trees.file(t, self.file(end)) for t in sides)), "")

    def test_files(self, tree: Digest) -> list[RelPath]:
        found = self.subject.markers.named(tree, *[self.definition.test_files] * 2)
        return [path for path in found if is_within(path, self.root)]

    def estimate(self, tree: Digest, known: Collection[str]) -> int:
        """How many tests the other groups have, going by their source."""
        if not self.definition.counted:
            return 0
        paths = (path for path in self.test_files(tree) if self.group_of(path) not in known)
        pattern = re.compile(self.definition.counted.encode())
        return sum(len(pattern.findall(read_source(self.subject.store, tree, p))) for p in paths)

    def label(self, group: str) -> str:
        """Stands for the id of a group that fails as a whole."""
        return group or self.name

    def file(self, name: str) -> RelPath:
        return join(self.root, name)


def changed(paths: Sequence[str]) -> str:
    return f"{some(paths, 3)} changed"
