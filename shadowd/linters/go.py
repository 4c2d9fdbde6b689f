"""Go: gopls, or else `go vet`."""

import os
import re
from collections.abc import Iterator, Mapping

from shadowd.entries import Change, Digest
from shadowd.lint.job import Job
from shadowd.lint.linter import Asking, Checked, CommandLinter, Linter, ServerLinter
from shadowd.lint.outputs import gcc_findings
from shadowd.lint.place import Place
from shadowd.lint.project import Project
from shadowd.lint.report import Finding, Outcome, Severity
from shadowd.paths import RelPath, join, suffix
from shadowd.project.tools import Tool

_PULLS_SINCE = (0, 17)
_LISTS = ("GoFiles", "CgoFiles", "TestGoFiles", "XTestGoFiles", "InvalidGoFiles")
_TEMPLATE = "{{if or .EmbedPatterns .TestEmbedPatterns}}embeds\n{{end}}{{$d := .Dir}}" + "".join(
    f"{{{{range .{key}}}}}{{{{$d}}}}/{{{{.}}}}\n{{{{end}}}}" for key in _LISTS
)


def _usable_gopls(project: Project) -> Tool | None:
    go, gopls = (project.on_path(name, "", "version") for name in ("go", "gopls"))
    too_old = gopls.version and gopls.numbers < _PULLS_SINCE  # some builds name no version
    wanted = project.job.settings.linter("gopls").enabled is not False
    return gopls if go.program and gopls.program and not too_old and wanted else None


def _comes_or_goes(change: Change) -> bool:
    return not (change.old and change.new) or bool(change.renamed_from)


class _Go(Linter):
    embeds = False
    """Whether some package has been seen to embed files."""

    def is_affected_by(self, change: Change) -> bool:
        return super().is_affected_by(change) or (
            self.may_include(change) and _comes_or_goes(change)
        )

    def environment(self, place: Place) -> dict[str, str]:
        caches = {"GOCACHE": str(place.cache / "go"), "GOPLSCACHE": str(place.cache / "gopls")}
        return place.environment() | caches | {"GOPROXY": "off", "GOTELEMETRY": "off"}

    async def files(self, place: Place, tree: Digest) -> set[RelPath]:
        """Without those that build constraints leave out."""
        if not self.store.trees.file(tree, join(self.root, "go.mod")):
            return set()
        words = ["go", "list", "-e", "-f", _TEMPLATE, "./..."]
        if (completed := await self.run(place, words)).status:
            raise completed.failure(Outcome.BAD_CONFIG)
        lines = completed.out.splitlines()
        self.embeds |= "embeds" in lines
        return {path for line in lines if os.path.isabs(line) and (path := place.relative(line))}


class Gopls(_Go, ServerLinter):
    asking = Asking.UNOPENED

    @classmethod
    def find(cls, project: Project, name: str) -> Iterator[Linter]:
        for root in project.folders(project.definitions[name].markers):
            if tool := _usable_gopls(project):
                yield cls(project, name, tool, root)

    def needs_restart(self, change: Change) -> bool:
        """It does not notice that an embedded file has come or gone."""
        embedded = self.embeds and suffix(change.path) != ".go" and _comes_or_goes(change)
        return embedded or super().needs_restart(change)

    def settings(self) -> Mapping[str, object]:
        return {"pullDiagnostics": True}

    def options(self, place: Place) -> Mapping[str, object]:
        return self.settings()


class Vet(_Go, CommandLinter):
    @classmethod
    def find(cls, project: Project, name: str) -> Iterator[Linter]:
        definition = project.definitions[name]
        for root in project.folders(definition.markers):
            if not _usable_gopls(project):
                yield cls(project, name, project.on_path("go", definition.install, "version"), root)

    async def check(self, place: Place, tree: Digest, paths: list[RelPath]) -> Checked:
        if not (covered := await self.files(place, tree)):
            return Checked([], covered)
        # vet names only a package's first type error; the compiler names them all.
        findings = await self._run(place, "build", "-gcflags=-e", "-o", os.devnull)
        known = {finding[:3] for finding in findings}
        findings += (f for f in await self._run(place, "vet") if f[:3] not in known)
        return Checked(findings, covered)

    async def _run(self, place: Place, *words: str) -> list[Finding]:
        completed = await self.run(place, [self.tool.program, *words, "./..."])
        findings: list[Finding] = []
        for line in completed.err.splitlines():
            fatal = re.search(r"^vet: |is not in std|no required module|cannot find", line)
            compiles = words[0] == "vet" and not fatal
            severity, code = (Severity.WARNING, "vet") if compiles else (Severity.ERROR, "compiler")
            found = gcc_findings(
                line.removeprefix("vet: "), self.name, lambda n: place.relative(n, self.root)
            )
            findings += (finding._replace(severity=severity, code=code) for finding in found)
        if completed.crashed or (completed.status and not findings):
            raise completed.failure()
        return findings

    def stops_at(self, job: Job, finding: Finding) -> bool:
        return finding.code == "compiler" and not finding.path.endswith("_test.go")
