"""mypy and pyright, where the project configures them."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from shadowd.entries import Change, Digest, Entry
from shadowd.lint.job import Job, source_bytes
from shadowd.lint.linter import Checked, CommandLinter, Linter
from shadowd.lint.lsp import span
from shadowd.lint.outputs import gcc_findings
from shadowd.lint.place import Completed, Place
from shadowd.lint.positions import Texts, Unit
from shadowd.lint.project import Project
from shadowd.lint.report import Finding, Outcome, Severity
from shadowd.linters.python.config import lookup, parse
from shadowd.paths import RelPath, basename, join
from shadowd.project.python import PythonEnvironment
from shadowd.project.python_source import PYTHON_SUFFIXES
from shadowd.project.tools import from_python

_LEVELS = {"error": Severity.ERROR, "warning": Severity.WARNING}
_MYPY_TARGETS = re.compile(rb"(?m)^\s*(files|packages|modules)\s*=")


def find(project: Project) -> Iterator[Linter]:
    for root in project.folders(r"pyproject\.toml|setup\.cfg|\.?mypy\.ini|pyrightconfig\.json"):
        python = project.layout.python_for(root)
        for kind in (Mypy, Pyright):
            if any(kind.config(n, project.read(join(root, n))) is not None for n in kind.files):
                found = (
                    from_python(python, kind.name),
                    project.from_node(root, kind.name, kind.name),
                )
                tool = next((t for t in found if t.program), None) or project.on_path(
                    kind.name, found[0].install, ""
                )
                linter = kind(
                    project.job.store, replace(tool, supplied=True), root
                )  # it runs Python
                linter.python = python
                yield linter


class _Checker(CommandLinter):
    suffixes = PYTHON_SUFFIXES
    crosses_files = True
    optional = True
    """Many projects run it only in CI or a commit hook, and ty covers the same files."""
    files: tuple[str, ...]
    python: PythonEnvironment | None = None

    @property
    def identity(self) -> object:
        return super().identity, self.python

    @classmethod
    def config(cls, name: str, data: bytes) -> object:
        """The part of a file that configures it; None if none does."""
        if name == "pyproject.toml":
            return lookup(parse(data), "tool", cls.name)
        if name == "setup.cfg":
            return data[data.find(b"[mypy") :] if b"[mypy]" in data else None
        return data or None

    def changes_config(self, change: Change) -> bool:
        def part(path: RelPath, entry: Entry | None) -> object:
            known = basename(path) in self.files
            return self.config(basename(path), source_bytes(self.store, entry)) if known else None

        return part(change.old_path, change.old) != part(change.path, change.new)

    def is_outdated_by(self, path: RelPath) -> bool:
        return super().is_outdated_by(path) or basename(path) in self.files

    def _configs(self, tree: Digest) -> list[bytes]:
        entries = (
            (name, self.store.trees.file(tree, join(self.root, name))) for name in self.files
        )
        texts = ((name, source_bytes(self.store, entry)) for name, entry in entries)
        return [data for name, data in texts if self.config(name, data) is not None]

    def _interpreter(self, place: Place, option: str) -> list[str]:
        return [option, place.seen(str(self.python.interpreter))] if self.python else []


class Mypy(_Checker):
    name = "mypy"
    columns = Unit.BYTES
    files = ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg")

    async def check(self, place: Place, tree: Digest, paths: list[RelPath]) -> Checked:
        if not (configs := self._configs(tree)):
            return Checked([], set())
        targets = [] if _MYPY_TARGETS.search(configs[0]) else ["."]
        completed, findings = await self._run(place, "mypy", targets)
        names = "|".join(map(re.escape, self.files))
        if re.search(rf"(?m)^\S*({names}): ", completed.err) or (completed.status and not findings):
            raise completed.failure(Outcome.BAD_CONFIG)
        texts = Texts(self.store, tree)
        if not all(texts.line(finding.path, finding.line).isascii() for finding in findings):
            # After other than ASCII, only its older parser gives true columns.
            _, again = await self._run(place, "mypy-columns", ["--no-native-parser", *targets])
            if [(f.path, f.line, f.code) for f in again] == [
                (f.path, f.line, f.code) for f in findings
            ]:
                findings = again
        return Checked(findings)

    async def _run(
        self, place: Place, cache: str, rest: list[str]
    ) -> tuple[Completed, list[Finding]]:
        words = [place.seen(self.tool.program), *self._interpreter(place, "--python-executable")]
        words += ["--show-column-numbers", "--show-error-end", "--no-pretty", "--no-color-output"]
        words += ["--hide-error-context", "--cache-dir", str(place.cache / cache / self.root)]
        completed = await place.run([*words, *rest], self.root, self.environment(place))
        if completed.crashed:
            raise completed.failure()
        found = gcc_findings(completed.out, self.name, lambda name: place.relative(name, self.root))
        return completed, [
            finding for finding in found if finding.severity is not Severity.INFORMATION
        ]

    def stops_at(self, job: Job, finding: Finding) -> bool:
        return finding.code == "syntax"


class Pyright(_Checker):
    """Its server answers for open files only, so this runs its command line."""

    name = "pyright"
    columns = Unit.UTF16
    files = ("pyrightconfig.json", "pyproject.toml")

    async def check(self, place: Place, tree: Digest, paths: list[RelPath]) -> Checked:
        if not self._configs(tree):
            return Checked([], set())
        words = [
            place.seen(self.tool.program),
            "--outputjson",
            *self._interpreter(place, "--pythonpath"),
        ]
        quiet = {"PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"}
        completed = await place.run(words, self.root, self.environment(place) | quiet)
        if completed.status > 1 or "Config " in completed.err:
            raise completed.failure(
                Outcome.BAD_CONFIG if completed.status != 2 else Outcome.CRASHED
            )
        findings = []
        for each in json.loads(completed.out[completed.out.find("{") :])["generalDiagnostics"]:
            if path := place.relative(each["file"]):
                severity = _LEVELS.get(each["severity"], Severity.INFORMATION)
                where = span(each.get("range", (0, 0, 0, 0)))
                findings.append(
                    Finding(
                        path, *where, severity, self.name, each.get("rule", ""), each["message"]
                    )
                )
        return Checked(findings)
