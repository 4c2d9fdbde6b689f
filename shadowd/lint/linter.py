"""What the engine needs to know of a linter. Most of it is data, in its `definition`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING

from shadowd.entries import Change, Digest
from shadowd.lint.job import Job
from shadowd.lint.place import Completed, Place
from shadowd.lint.positions import Unit
from shadowd.lint.project import Project
from shadowd.lint.reach import Reach
from shadowd.lint.report import Finding, Fix, LinterFailed, Unchecked
from shadowd.paths import ROOT, RelPath, basename, is_within, path_within, suffix
from shadowd.project.sources import matcher
from shadowd.project.tools import Tool

if TYPE_CHECKING:
    from shadowd.lint.driver import Driver
    from shadowd.lint.stage import Stage

Findings = Mapping[RelPath, tuple[Finding, ...]]


FILES = "{files}"


class Linter(ABC):
    """A description, with no state: a `Driver` runs it."""

    projects: tuple[RelPath, ...] = ()
    """Where it has several, which a server loads only once a file of theirs is open."""
    lints = True
    """False for a server that only navigates."""
    watches_disk = False
    """Nothing tells when such a server has caught up, so it ends when the stage changes."""
    is_supplement = False
    """Whether it only looks where another linter of its name does not."""
    is_narrowed = False
    """Whether it crosses files, and its config keeps it to some of them."""
    stage_type: "type[Stage] | None" = None
    """None is the usual one."""
    driver_type: "type[Driver] | None" = None
    """None is the usual one for a server, or for a command."""

    def __init__(self, project: Project, name: str, tool: Tool, root: RelPath = ROOT) -> None:
        self.store = project.job.store
        self.name = name
        self.definition = definition = project.definitions[name]
        self.tool = tool
        self.root = root
        """The folder of its project."""
        self.is_source = matcher(definition.files, any_case=definition.is_built_in)
        """Whether a file is in its language, in this project or another."""
        whole = definition.whole_project
        self.crosses_files = FILES not in definition.command if whole is None else whole
        """Whether a change in one file can cause a finding in another."""
        self.variant: object = None
        """Whatever else decides its findings."""
        others = (
            ()
            if self.crosses_files or not definition.markers
            else project.folders(definition.markers)
        )
        self._inner = tuple(other for other in others if other != root and is_within(other, root))

    @classmethod
    @abstractmethod
    def find(cls, project: Project, name: str) -> Iterable["Linter"]:
        """One for each part of the project that calls for it."""

    @property
    def identity(self) -> object:
        """A driver lasts as long as this stays equal."""
        place = self.root, self._inner, self.projects
        return type(self), self.name, self.definition, self.tool, place, self.variant

    @property
    def kind(self) -> object:
        """Linters of one kind share a stage, and take turns with other lints on it."""
        return self.stage_type, self.definition.stage or self.name

    def words(self, place: Place, files: Sequence[str] = ()) -> list[str]:
        """Its command line."""
        rest = (self.definition.command or self.definition.server)[1:]
        expanded = (each for word in rest for each in (files if word == FILES else [word]))
        return [place.seen(self.tool.program), *expanded]

    def environment(self, place: Place) -> dict[str, str]:
        return place.environment()

    async def run(self, place: Place, words: Sequence[str], *, writes: bool = False) -> Completed:
        """From its root, in its environment."""
        return await place.run(words, self.root, self.environment(place), writes=writes)

    def checks(self, path: RelPath) -> bool:
        return self.is_source(path) and self.owns(path) and is_within(path, self.root)

    def owns(self, path: RelPath) -> bool:
        """False for a file that another linter of its name is there for."""
        return not any(is_within(path, other) for other in self._inner)

    def reads(self, path: RelPath) -> bool:
        """A project may depend on another one in the workspace."""
        foreign = self.crosses_files and self.is_source(path)
        return foreign or self.checks(path) or matcher(self.definition.manifests)(path)

    def changes_config(self, change: Change) -> bool:
        """Whether the change may alter its rules."""
        return any(map(matcher(self.definition.config_files), (change.path, change.old_path)))

    def needs_restart(self, change: Change) -> bool:
        """A running server says nothing when a new config is broken, so a fresh one reads it."""
        return self.changes_config(change) or matcher(self.definition.manifests)(change.path)

    def is_outdated_by(self, path: RelPath) -> bool:
        """Whether a change to this ignored file may change what it has found."""
        return (
            self.depends_on(Change(path, None, None)) or basename(path) in self.definition.markers
        )

    def depends_on(self, change: Change) -> bool:
        """Whether a report on the change is incomplete without it."""
        return any(map(self.reads, (change.path, change.old_path))) or self.needs_restart(change)

    def is_affected_by(self, change: Change) -> bool:
        """Whether it is worth running."""
        return self.depends_on(change)

    def reach(self, project: Project) -> set[RelPath]:
        """For one that does not cross files: others whose findings the change can alter."""
        return set()

    def new_reach(self) -> Reach | None:
        """For one that crosses files. Without it, every lint asks about the whole project."""
        return None

    def does(self, folder: RelPath, step: str) -> bool:
        """Whether it does the work of a script's step, or of a hook, that runs in a folder."""
        is_same = any(re.fullmatch(each, step) for each in self.definition.same_as)
        return is_same and (is_within(folder, self.root) or is_within(self.root, folder))

    def locate(self, place: Place, tree: Digest, name: str) -> RelPath | None:
        """The tree's file that it means by a name."""
        path = place.relative(name, self.root)
        return path if path and self.store.trees.file(tree, path) else None

    def may_include(self, change: Change) -> bool:
        """For languages whose source can take in a data file of any name."""
        paths = (path for path in (change.path, change.old_path) if is_within(path, self.root))
        return any(
            suffix(path) not in _LANGUAGES or (not change.new and suffix(path) == ".md")
            for path in paths
        )

    def hidden_files(self) -> Collection[RelPath]:
        """Files to keep from its sight."""
        return ()

    def counts(self, finding: Finding) -> bool:
        """False for one that is only due to how its file was staged."""
        return True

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
        """A failure that it reported among its findings."""
        return None

    def blind_spots(self, job: Job, findings: Findings) -> list[Unchecked]:
        """Changed files whose effects it cannot have seen, judging by the base's findings."""
        return []

    def stops_at(self, job: Job, finding: Finding) -> bool:
        """Whether such a finding keeps it from checking other files."""
        return False

    def notices(self) -> Iterable[str]:
        """What a reader of its answer should know."""
        return ()


class Asking(Enum):
    WORKSPACE = auto()
    """One `workspace/diagnostic` request answers for the whole project."""
    UNOPENED = auto()
    """Each file is pulled, and the server reads it from disk."""
    OPENED = auto()
    """Each file is sent as an open document, and pulled if the server can; else it pushes."""


class ServerLinter(Linter):
    asking: Asking
    never_valid = ""
    """Text that it must object to in any file that it checks at all."""
    navigates = True

    def language(self, path: RelPath) -> str:
        return self.definition.language or _LANGUAGES.get(suffix(path), suffix(path)[1:])

    def settings(self) -> Mapping[str, object]:
        """The answer to `workspace/configuration`."""
        return {}

    def options(self, place: Place) -> Mapping[str, object] | None:
        """The `initializationOptions`."""
        return None

    def code(self, given: object) -> str:
        return str(given)

    async def files(self, place: Place, tree: Digest) -> set[RelPath] | None:
        """Those that its project holds. None is all that it `checks`."""
        return None

    def passes_over(self, path: RelPath) -> bool:
        """Whether its answer for the whole workspace lacks a file that it `checks`."""
        return not path.isprintable()  # as for a name that is not UTF-8

    def asks_about(self, path: RelPath) -> bool:
        """For a file among its project's `files`."""
        return self.checks(path)

    def alters_files(self, change: Change, files: set[RelPath]) -> bool:
        return self.is_affected_by(change)

    async def fixes(self, place: Place, findings: list[Finding]) -> list[tuple[Fix, ...]] | None:
        """For each finding of one file. None leaves it to code actions."""
        return None


@dataclass(frozen=True, slots=True)
class Checked:
    findings: list[Finding]
    covered: set[RelPath] | None = None
    """The files that it looked at. None is all that it was asked about."""


class CommandLinter(Linter):
    @property
    def columns(self) -> Unit:
        return _UNITS.get(self.definition.columns, Unit.CODE_POINTS)

    @abstractmethod
    async def check(self, place: Place, tree: Digest, paths: list[RelPath]) -> Checked:
        """One that crosses files checks its whole project, whatever the paths."""

    def arguments(self, paths: Sequence[RelPath]) -> Iterable[list[str]]:
        """From its root, in batches. The ./ keeps a name from being read as an option."""
        names = [f"./{path_within(path, self.root)}" for path in paths]
        return (names[at : at + _BATCH] for at in range(0, len(names), _BATCH))


_BATCH = 300
_UNITS = {"utf-16": Unit.UTF16, "bytes": Unit.BYTES}
_LANGUAGES = {
    **dict.fromkeys((".py", ".pyi", ".pyw"), "python"),
    **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
    **dict.fromkeys((".js", ".mjs", ".cjs"), "javascript"),
    **dict.fromkeys((".cc", ".cxx", ".hpp", ".hh"), "cpp"),
    ".tsx": "typescriptreact",
    ".jsx": "javascriptreact",
    ".h": "c",
    ".rs": "rust",
    ".go": "go",
    ".rb": "ruby",
    ".sh": "shellscript",
    ".cs": "csharp",
    ".kt": "kotlin",
    ".md": "markdown",
}
