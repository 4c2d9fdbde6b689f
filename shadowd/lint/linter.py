"""What the stage needs to know of a linter. A new one subclasses this and joins `linters.py`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from shadowd.entries import Change, Digest
from shadowd.lint.job import Job
from shadowd.lint.layout import Layout
from shadowd.lint.report import Finding, LinterFailed, Unchecked
from shadowd.paths import RelPath, suffix
from shadowd.store.store import Store

Findings = Mapping[RelPath, tuple[Finding, ...]]


class Linter(ABC):
    """A description, with no state: `Session` runs the server."""

    name: ClassVar[str]
    language: ClassVar[str]
    suffixes: ClassVar[frozenset[str]]
    crosses_files: ClassVar[bool]
    """Whether a change in one file can cause a finding in another.

    Such a server reads files from disk and answers `workspace/diagnostic`. Any other is sent
    each file as an open document.
    """
    never_valid: ClassVar[str]
    """Text that it must object to in any file that it checks at all."""

    def __init__(self, store: Store, layout: Layout) -> None:
        self.store = store
        self.layout = layout

    @staticmethod
    @abstractmethod
    def command() -> Sequence[str]:
        """Starts the language server. Raises OSError or ImportError if it is not installed."""

    @classmethod
    @abstractmethod
    def version(cls) -> str: ...

    @abstractmethod
    def changes_config(self, change: Change) -> bool:
        """Whether the change may alter its rules."""

    def needs_restart(self, change: Change) -> bool:
        """A running server says nothing when a new config is broken, so a fresh one reads it."""
        return self.changes_config(change)

    def is_affected_by(self, change: Change) -> bool:
        paths = (change.path, change.old_path)
        return any(map(self.checks, paths)) or self.needs_restart(change)

    def checks(self, path: RelPath) -> bool:
        return suffix(path) in self.suffixes

    def is_narrowed(self, tree: Digest) -> bool:
        """Whether it crosses files, and the tree's config keeps it to some of them."""
        return False

    def settings(self) -> Mapping[str, object]:
        """The answer to `workspace/configuration`."""
        return {}

    def helper_files(self, tree: Digest) -> Mapping[RelPath, bytes]:
        """Files to stage beside the tree's own."""
        return {}

    def judge(
        self, job: Job, tree: Digest, findings: list[Finding], before: Findings | None
    ) -> list[Finding]:
        """Gives findings in one of the job's trees their final severity.

        Where they are new, `before` holds all those of the base.
        """
        return findings

    def unreadable(self, job: Job, change: Change) -> str:
        """Why a changed file is not source text in its language at all; empty if it is."""
        return ""

    def complaint(self, job: Job, before: Findings, after: Findings) -> LinterFailed | None:
        """A failure that the server reported among its findings."""
        return None

    def blind_spots(self, job: Job, findings: Findings) -> list[Unchecked]:
        """Changed files whose effects it cannot have seen, judging by the base's findings."""
        return []
