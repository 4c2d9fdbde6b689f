"""oxlint and biome, where the project has them."""

import functools
from collections.abc import Iterator
from typing import ClassVar

from shadowd.entries import Digest
from shadowd.lint.linter import Checked, CommandLinter, Linter
from shadowd.lint.outputs import github_findings
from shadowd.lint.place import Place
from shadowd.lint.project import Project
from shadowd.lint.report import Finding, Outcome
from shadowd.linters.eslint import callers
from shadowd.paths import RelPath, is_within
from shadowd.project.node import table


class Oxlint(CommandLinter):
    package: ClassVar[str] = "oxlint"

    @classmethod
    def find(cls, project: Project, name: str) -> Iterator[Linter]:
        """It needs no config, so a script that starts it counts too."""
        roots = project.folders(project.definitions[name].markers)
        for folder, package in project.node_packages(project.job.head).items():
            scripts = " ".join(table(package, "scripts").values()).split()
            if name in scripts and not any(is_within(folder, root) for root in roots):
                roots.append(folder)
        return (cls(project, name, project.from_node(r, cls.package, name), r) for r in roots)

    def reach(self, project: Project) -> set[RelPath]:
        return callers(project, self, rb'"import["/]|[tT]ypeAware|"project"|"nursery"')

    async def check(self, place: Place, tree: Digest, paths: list[RelPath]) -> Checked:
        findings: list[Finding] = []
        for names in self.arguments(paths):
            done = await self.run(place, self.words(place, names))
            locate = functools.partial(self.locate, place, tree)
            found = list(github_findings(done.out, self.name, locate))
            if done.status and not found and "No files found" not in done.out:
                is_config = "config" in (done.out + done.err).lower()
                raise done.failure(Outcome.BAD_CONFIG if is_config else Outcome.CRASHED)
            findings += found
        # Neither tells which files it leaves out, and neither sees types.
        return Checked(findings, {finding.path for finding in findings})


class Biome(Oxlint):
    package = "@biomejs/biome"
