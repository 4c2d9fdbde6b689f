"""One lint: the two trees to compare, and what is known of their difference."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from shadowd.entries import Change, Digest, Kind
from shadowd.linediff import Span, changed_spans
from shadowd.paths import RelPath
from shadowd.project.sources import read_source
from shadowd.settings import Settings
from shadowd.store.renames import tree_changes
from shadowd.store.store import Store
from shadowd.text import source_lines
from shadowd.views.own_files import OwnFiles
from shadowd.workspace.workspace import Workspace


class Lines(NamedTuple):
    path: RelPath
    first: int
    last: int


@dataclass(frozen=True, slots=True)
class LintOptions:
    quick: bool = False
    include_existing: bool = False
    allow_unchecked: bool = False
    python_prefix: str = ""
    fixes: bool = False
    ranges: tuple[Lines, ...] = ()
    """Where the old findings are wanted too."""
    tests_run: bool = False
    """Whether the change's tests are run beside it."""


@dataclass(frozen=True, slots=True)
class Rebuilt:
    """Packages that others import through built files, built afresh for both trees."""

    trees: tuple[Digest, Digest]
    outputs: Mapping[RelPath, tuple[RelPath, ...]] = field(default_factory=dict)
    """By package, the ignored files and folders of an earlier build, which must not be seen."""

    @property
    def tops(self) -> frozenset[RelPath]:
        return frozenset(top for tops in self.outputs.values() for top in tops)


@dataclass(frozen=True, slots=True)
class Proposal:
    """The change to be judged."""

    workspace: Workspace
    base: Digest
    head: Digest
    options: LintOptions
    own: OwnFiles | None = None
    """What commands have installed or built for the head."""
    rebuilt: Rebuilt | None = None

    @property
    def shown(self) -> tuple[Digest, Digest]:
        return self.rebuilt.trees if self.rebuilt else (self.base, self.head)


@dataclass(eq=False)
class Job:
    store: Store
    base: Digest
    head: Digest
    options: LintOptions
    settings: Settings
    originals: tuple[Digest, Digest]
    """The two trees before their notebooks were swapped for scripts."""
    absent: Mapping[RelPath, str]
    """The project's files that neither tree has, each with why."""
    shown: tuple[Digest, Digest]
    """The originals with the outputs of what was rebuilt."""
    rebuilt: Mapping[RelPath, tuple[RelPath, ...]]
    """As in `Rebuilt.outputs`."""

    def __post_init__(self) -> None:
        changes = tree_changes(self.store, self.base, self.head)
        # A run bit alone means nothing to a linter.
        self.changes = [change for change in changes if not _mode_only(change)]
        self.lines = functools.lru_cache(64)(self._lines)
        self.spans = functools.cache(self._spans)

    def read(self, tree: Digest, path: str) -> bytes:
        return read_source(self.store, tree, path)

    def _lines(self, tree: Digest, path: RelPath) -> list[str]:
        return source_lines(self.read(tree, path))

    def line(self, tree: Digest, path: RelPath, number: int) -> str:
        lines = self.lines(tree, path)
        return lines[number - 1] if number <= len(lines) else ""

    def _spans(self, change: Change) -> list[Span]:
        old = self.lines(self.base, change.old_path)
        return changed_spans(old, self.lines(self.head, change.path))


def _mode_only(change: Change) -> bool:
    old, new = change.old, change.new
    if not old or not new or change.renamed_from:
        return False
    return old.digest == new.digest and Kind.SYMLINK not in (old.kind, new.kind)
