"""Every command of a project: those in its settings, and those that are found."""

import re
from collections.abc import Iterator
from dataclasses import replace

from shadowd.checks.cmake import find_cmake
from shadowd.checks.formatters import find_formatters
from shadowd.checks.hooks import find_hooks
from shadowd.checks.scripts import find_scripts
from shadowd.checks.step import CheckStep, StepSearch
from shadowd.entries import Digest
from shadowd.lint.linter import Linter
from shadowd.lint.project import Project
from shadowd.paths import ROOT
from shadowd.project.sources import matcher
from shadowd.project.tools import Tool
from shadowd.settings import CheckSettings

# By the file or the key of a pyproject.toml or a setup.cfg that configures each.
_OTHER_TOOLS = {
    "flake8": (".flake8",),
    "pylint": (".pylintrc", "pylintrc"),
    "isort": (".isort.cfg",),
    "stylelint": (".stylelintrc*", "stylelint.config.*"),
    "markdownlint": (".markdownlint*",),
    "golangci-lint": (".golangci.*",),
    "clippy": ("clippy.toml", ".clippy.toml"),
    "clang-format": (".clang-format",),
    "clang-tidy": (".clang-tidy",),
    "rubocop": (".rubocop.yml",),
    "oxfmt": (".oxfmtrc.*",),
    "dprint": ("dprint.json",),
}


def find_steps(project: Project, linters: list[Linter], tree: Digest) -> list[CheckStep]:
    """It blocks. Each is told of those before it, so that nothing runs twice."""
    search, settings = StepSearch(project, linters, tree), project.job.settings.checks
    for name, own in settings.items():
        if own.command:
            reads = matcher(own.files or ("*",))
            same_as = re.escape(" ".join(own.command))
            tool = Tool(own.command[0], supplied=True)
            covers = matcher(own.files or ("!*",))
            search.found.append(
                CheckStep(name, ROOT, own.command, tool, reads, covers, same_as=same_as)
            )
    for find in (find_formatters, find_scripts, find_cmake, find_hooks):
        for step in list(find(search)):
            own = settings.get(step.name, CheckSettings())
            if not own.command and not _is_named(step, search.found):
                search.found.append(replace(step, reads=matcher(own.files)) if own.files else step)
    return search.found


def _is_named(step: CheckStep, found: list[CheckStep]) -> bool:
    """Whether a command in the settings starts that script."""
    started = rf"(npm|pnpm|yarn|bun)( run)? {step.name}"
    return not step.root and any(re.fullmatch(started, " ".join(each.words)) for each in found)


def other_tools(project: Project, linters: list[Linter], steps: list[CheckStep]) -> Iterator[str]:
    """Those that the project configures, and that nothing will run."""
    head = project.job.head
    used = " ".join([*(each.name for each in linters), *(w for s in steps for w in s.words)])
    used += " ".join(data.decode() for step in steps for data in (step.files or {}).values())
    sections = b"".join(project.read(name) for name in ("pyproject.toml", "setup.cfg", "tox.ini"))
    for name, files in _OTHER_TOOLS.items():
        has_section = re.search(rf"(?m)^\[(tool[.:])?{name}\b".encode(), sections)
        if (has_section or project.named(head, files)) and name not in used:
            yield name
