"""Linters that are part of shadowd. They read the two trees, and need no stage and no trust."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from shadowd.lint.linter import Linter
from shadowd.lint.project import Project
from shadowd.lint.report import Finding, Severity, Unchecked
from shadowd.lint.task import LinterTask
from shadowd.paths import RelPath
from shadowd.project.tools import Tool

SYNTAX, CONFLICT = "invalid-syntax", "conflict-marker"


@dataclass(slots=True)
class Examined:
    name: str
    introduced: list[Finding] = field(default_factory=list)
    fixed: list[Finding] = field(default_factory=list)
    covered: set[RelPath] = field(default_factory=set)
    """The changed files that need no other linter."""
    unchecked: list[Unchecked] = field(default_factory=list)


class Examiner(Linter):
    """Good for one job."""

    lints = False

    def __init__(self, project: Project, name: str) -> None:
        super().__init__(project, name, Tool("shadowd"))
        self.project, self.job = project, project.job

    @classmethod
    def find(cls, project: Project, name: str) -> Iterator[Linter]:
        yield cls(project, name)

    @abstractmethod
    def examine(self) -> Examined:
        """It blocks."""

    def error(self, path: RelPath, line: int, column: int, code: str, message: str) -> Finding:
        return Finding(path, line, column, line, column, Severity.ERROR, self.name, code, message)

    def error_at(self, path: RelPath, before: str, code: str, message: str) -> Finding:
        """`before` is the file's text up to that place."""
        line, column = before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1
        return self.error(path, line, column, code, message)


def not_said_by(tasks: Sequence[LinterTask], findings: list[Finding]) -> list[Finding]:
    """The project's own linters know its syntax better, and one fault needs one finding."""
    said = (finding for task in tasks for finding in task.compared.introduced)
    lines = {(f.path, f.line) for f in said if f.severity is not Severity.INFORMATION}
    faulty = {path for path, _ in lines}
    parsed = faulty.union(*(task.covered for task in tasks if task.linter.definition.is_built_in))
    files = {SYNTAX: parsed, CONFLICT: faulty}
    return [f for f in findings if f[:2] not in lines and f.path not in files.get(f.code, ())]
