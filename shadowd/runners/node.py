"""vitest and jest, with the options that the project's `test` script gives them."""

import contextlib
import itertools
import json
import os
import posixpath
import re
import shutil
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from shadowd.entries import Digest
from shadowd.executor.base import FILES, Command
from shadowd.paths import ROOT, RelPath, ancestors, is_within, join, parent
from shadowd.project.node import PACKAGE, dependants, dependencies, owner_of, parse_package
from shadowd.project.sources import read_source
from shadowd.project.tools import from_node
from shadowd.runners import packages
from shadowd.runners.graph import GraphRunner
from shadowd.runners.packages import Script
from shadowd.testing.record import Record
from shadowd.testing.report import RunnerFailed, RunnerOutcome
from shadowd.testing.runner import Ask, Runner, Selection, Subject

_REPORTER = f"{FILES}/reporter.cjs"
_BUILDS = ("dist", "lib", "build", "out", "cjs", "esm")
_INSTALLED = (".package-lock.json", ".modules.yaml", ".yarn-state.yml", ".yarn-integrity")


def _reporter_files() -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in Path(__file__).parent.glob("*.[cm]js")}


class NodeRunner(GraphRunner):
    sees_beside: ClassVar[bool]
    """Whether its graph reaches beyond its own folder."""
    step = 0
    """Which of the script's runs of the tool it stands for."""

    @classmethod
    def find(cls, subject: Subject, name: str) -> Iterator[Runner]:
        for root in packages.users_of(subject, name):
            first = cls(subject, name, root, from_node(subject.root / root, name, name))
            yield first
            steps = max(len(first._scripts(tree)) for tree in (subject.base, subject.head))
            for step in range(1, steps):
                runner = cls(subject, name, root, first.tool)
                runner.step = step
                yield runner

    def environment(self) -> object:
        folders = (self.root, *ancestors(self.root), ROOT)
        records = (join(up, f"node_modules/{name}") for up in folders for name in _INSTALLED)
        installed = sorted((self.subject.root / self.root).glob("node_modules/[!.]*"))
        return self.tool, self.step, self._node(), installed, list(map(self.status, records))

    def _node(self) -> str:
        return shutil.which("node", path=self.subject.search_path) or "node"

    def reads_beside(self, path: RelPath) -> bool:
        """Shared config and source above it, and the packages that it depends on."""
        found = packages.packages_of(self.subject)
        owner = owner_of(found, path)
        if is_within(self.root, owner):
            return self.is_manifest(path) or self.covers(path)
        is_needed = self.root in dependants([owner], dependencies(found))
        return is_needed or (self.sees_beside and self.covers(path))

    async def groups(self, ask: Ask) -> frozenset[str]:
        return self._listed(await ask(self._listing([])))

    async def related(self, ask: Ask, paths: list[RelPath]) -> frozenset[str] | None:
        inside = [path for path in paths if is_within(path, self.root)]
        if len(paths) > self.most_groups or (inside != paths and not self.sees_beside):
            return None
        # A changed test file is related to itself, and must not stand in for the other files.
        tests = set(self.test_files(self.subject.head)).intersection(paths)
        found = frozenset[str]()
        for some in filter(None, (sorted(tests), sorted(set(paths) - tests))):
            files = [f"./{posixpath.relpath(path, self.root or '.')}" for path in some]
            if not (more := self._listed(await ask(self._listing(files)))) and inside:
                return None
            found |= more
        script = self._script(self.subject.head)
        is_narrowed = script.filters or any("testPath" in option for option in script.options)
        return found & await self.groups(ask) if is_narrowed else found

    def blind_spot(self, record: Record) -> str:
        """Tests that import a build do not see its source change."""
        subject, tests = self.subject, self.test_files(self.subject.head)
        built = [name for name in _BUILDS if self.file(name) in subject.ignored]
        paths = (c.path for c in subject.changes if is_within(c.path, self.root))
        if built and not subject.is_built and any(self.covers(p) and p not in tests for p in paths):
            imports = re.compile(rb"""["'][./]*\./(%b)["'/]""" % "|".join(built).encode())
            if found := next(filter(None, map(imports.search, map(subject.read, tests))), None):
                folder = self.file(found[1].decode())
                return f"The tests use an older build in {folder}. Build it with `shadowctl run`."
        return ""

    def _listed(self, output: str) -> frozenset[str]:
        for line in reversed(output.splitlines()):
            with contextlib.suppress(ValueError, TypeError):
                names = json.loads(line[line.index("[") :])
                return frozenset(self.locate(name) or name for name in names)
        raise RunnerFailed(RunnerOutcome.CRASHED, f"It did not list its tests: {output[-300:]}")

    @abstractmethod
    def _listing(self, files: list[str]) -> Command:
        """It prints the test files, or those related to these, as JSON."""

    def _script(self, tree: Digest) -> Script:
        """A step that only one tree has is run on both."""
        found = (self._scripts(each) for each in (tree, self.subject.base, self.subject.head))
        return next((s[self.step] for s in found if s[self.step :]), Script({}, [], []))

    def _scripts(self, tree: Digest) -> list[Script]:
        own = read_source(self.subject.store, tree, self.file(PACKAGE))
        return [] if self.words else packages.test_scripts(parse_package(own), self.name)

    def _command(self, tree: Digest, first: list[str], last: list[str]) -> Command:
        """The project's own options go between the two."""
        script, program, given = self._script(tree), [self._node(), self.tool.program], []
        if self.words:
            ends = [at for at, word in enumerate(self.words, 1) if self.name in word]
            program = list(self.words[: ends[0] if ends else None])
            given = list(itertools.dropwhile("run".__eq__, self.words[len(program) :]))
        words = *program, *first, *script.options, *given, *last
        variables = {"NO_COLOR": "1", "CI": "true"} | script.variables
        return Command(words, variables, self.root, files=_reporter_files())


class Vitest(NodeRunner):
    sees_beside = True
    _OPTIONS = (f"--reporter={_REPORTER}", "--passWithNoTests", "--coverage.enabled=false")

    def _listing(self, files: list[str]) -> Command:
        head = self.subject.head
        first = ["related", *files, "--run"] if files else ["run", *self._script(head).filters]
        command = self._command(head, first, [*self._OPTIONS])
        return replace(command, environment={**command.environment, "SHADOWD_LIST": "1"})

    def command(self, selection: Selection, tree: Digest) -> Command:
        files = (f"./{group}" for group in sorted(selection.groups or ()))
        command = self._command(tree, ["run", *files], [*self._OPTIONS, "--bail=0"])
        if not selection.careful:
            return command
        skipped = {"skip.json": json.dumps([id for _, id in selection.skip]).encode()}
        variables = {**command.environment, "SHADOWD_SKIP": f"{FILES}/skip.json"}
        return replace(command, environment=variables, files=_reporter_files() | skipped)


class Jest(NodeRunner):
    sees_beside = False

    async def related(self, ask: Ask, paths: list[RelPath]) -> frozenset[str] | None:
        """Its graph has only the files in its `roots`."""
        names = self.subject.named((*self.definition.markers, PACKAGE))
        configs = (self.subject.read(path) for path in names if parent(path) == self.root)
        lists = (each for config in configs for each in re.findall(rb"\broots\b[^]]*", config))
        roots = {os.fsdecode(top) for each in lists for top in re.findall(rb"[\w.-]+", each)}
        outside = roots and any(self.inside(path).partition("/")[0] not in roots for path in paths)
        return None if outside else await super().related(ask, paths)

    def _listing(self, files: list[str]) -> Command:
        head = self.subject.head
        first = ["--findRelatedTests", *files] if files else self._script(head).filters
        return self._command(head, first, ["--listTests", "--json"])

    def command(self, selection: Selection, tree: Digest) -> Command:
        trees = self.subject.store.trees
        files = [f"./{g}" for g in sorted(selection.groups or ()) if trees.file(tree, self.file(g))]
        options = [f"--reporters={_REPORTER}", "--passWithNoTests", "--coverage=false", "--bail=0"]
        options += ["--testLocationInResults", "--watchman=false"]
        if selection.careful:
            done = "|".join(re.sub(r"[^\w ]", r"\\\g<0>", id) for _, id in selection.skip)
            options += ["--runInBand", f"--testNamePattern=^(?!(?:{done})$)"]
        return self._command(tree, ["--runTestsByPath", *(files or ["./none"])], options)
