"""One of a project's commands, and what finding them has to go on."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from shadowd.entries import Digest
from shadowd.lint.linter import Linter
from shadowd.lint.project import Project
from shadowd.paths import RelPath, is_within, parent
from shadowd.project.tools import Tool

Paths = Callable[[RelPath], bool]


@dataclass(frozen=True, slots=True)
class CheckStep:
    name: str
    root: RelPath
    words: tuple[str, ...]
    """`{files}` stands for the changed files that it `reads`. None at all: linters do its work."""
    tool: Tool
    reads: Paths
    """A change to such a file runs it."""
    covers: Paths = lambda _: False
    """Such a file needs no linter, once this has passed."""
    rewrites: bool = False
    """Whether it fails by changing a file."""
    is_optional: bool = False
    """Whether a report is complete without it, where it is not installed."""
    is_reconfigured: bool = False
    """Whether it must look at unchanged files too."""
    stops_early: bool = True
    """Whether an old error may hide a new one."""
    same_as: str = "(?!)"
    """A regular expression for the script steps and hooks that it makes needless."""
    variables: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, bytes] | None = None
    """As a `Command`'s."""
    left_out: str = ""
    """What part of it will not run, and why."""

    @property
    def title(self) -> str:
        return f"{self.name} in {self.root}" if self.root else self.name


@dataclass(frozen=True, slots=True)
class StepSearch:
    project: Project
    linters: list[Linter]
    tree: Digest
    found: list[CheckStep] = field(default_factory=list)

    def read(self, path: str) -> bytes:
        return self.project.job.read(self.tree, path)

    def folders(self, *names: str) -> list[RelPath]:
        return sorted({parent(path) for path in self.project.named(self.tree, names)})

    def is_done(self, folder: RelPath, step: str) -> bool:
        """Whether a linter, or a command that was found earlier, does that work."""
        able = (each for each in self.linters if each.tool.program or not each.definition.optional)
        near = (s for s in self.found if is_within(folder, s.root) and s.tool.program)
        is_same = any(re.fullmatch(each.same_as, step) for each in near)
        return is_same or any(linter.does(folder, step) for linter in able)


def in_a_shell(script: str) -> tuple[str, ...]:
    return ("cmd", "/d", "/s", "/c", script) if os.name == "nt" else ("sh", "-c", script)
