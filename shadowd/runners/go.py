"""`go test`, package by package."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from shadowd.entries import Digest
from shadowd.executor.base import Command
from shadowd.paths import ROOT, RelPath, ancestors, is_within, join, parent
from shadowd.project.node import dependants
from shadowd.project.sources import read_source
from shadowd.project.tools import on_path
from shadowd.runners.graph import GraphRunner
from shadowd.testing.events import Began, Event, Finished, Idle, Listed, OutputReader, brief
from shadowd.testing.record import Result, Status
from shadowd.testing.runner import Ask, Runner, Selection, Subject

_LISTING = (
    '{{.ImportPath}} {{join .Imports " "}}|{{join .TestImports " "}} {{join .XTestImports " "}}'
)
_STATUSES = {"pass": Status.PASSED, "fail": Status.FAILED, "skip": Status.SKIPPED}
_PLACE = re.compile(r"(?m)^\s*(?:\S*/)?([^\s/:]+\.go):(\d+)(?::\d+)?:? ?")
_NOISE = re.compile(r"\s*(=== |--- |FAIL\b|PASS\b|ok\s|# )")


class Go(GraphRunner):
    """A group is a package's folder, or `.`."""

    variant = r"/.*"

    @classmethod
    def find(cls, subject: Subject, name: str) -> Iterator[Runner]:
        for root in subject.folders(subject.definitions[name].markers):
            tool = on_path(name, subject.search_path, subject.root, "", "version")
            yield cls(subject, name, root, tool)

    @property
    def module(self) -> str:
        found = re.search(rb'(?m)^\s*module\s+"?([^\s"]+)', self.subject.read(self.file("go.mod")))
        return found[1].decode(errors="replace") if found else ""

    def group_of(self, path: RelPath) -> str:
        return self.inside(parent(path)) or "."

    def label(self, group: str) -> str:
        return posixpath.normpath(f"{self.module}/{group}")

    def reads_beside(self, path: RelPath) -> bool:
        """Through `replace` or a go.work."""
        works = (join(up, "go.work") for up in (*ancestors(self.root), ROOT))
        in_work = any(map(self.subject.read, works))
        replaced = re.search(rb"=>\s*\.\./", self.subject.read(self.file("go.mod")))
        return bool(in_work or replaced) and (self.covers(path) or self.is_manifest(path))

    def _command(self, *words: str) -> Command:
        program = self.tool.program if words[0] == self.name else words[0]
        return Command((program, *words[1:]), {"GOTELEMETRY": "off"}, self.root)

    async def _packages(self, ask: Ask) -> dict[str, tuple[list[str], list[str]]]:
        """What each imports, and what its tests do."""
        output = await ask(self._command("go", "list", "-e", "-f", _LISTING, "./..."))
        rows = (map(str.split, line.split("|")) for line in output.splitlines() if "|" in line)
        return {name: (imports, for_tests) for (name, *imports), for_tests in rows}

    def group(self, package: str) -> str:
        return package.partition(" ")[0].removeprefix(self.module).lstrip("/") or "."

    async def groups(self, ask: Ask) -> frozenset[str]:
        return frozenset(map(self.group, await self._packages(ask)))

    async def related(self, ask: Ask, paths: list[RelPath]) -> frozenset[str] | None:
        packages = await self._packages(ask)
        owners = {path: self.label(self.group_of(path)) for path in paths}
        if not all(is_within(path, self.root) and owners[path] in packages for path in paths):
            return None
        built = [name for path, name in owners.items() if not path.endswith("_test.go")]
        found = dependants(built, {name: imports for name, (imports, _) in packages.items()})
        found |= {name for name, (_, imports) in packages.items() if not found.isdisjoint(imports)}
        return frozenset(map(self.group, {*found, *owners.values()}))

    def command(self, selection: Selection, tree: Digest) -> Command:
        groups = sorted(selection.groups or ())
        words = [*(word for word in self.words if word != "./..."), "-json"]
        for flag, keys in (("-run", selection.only), ("-skip", selection.skip)):
            names = sorted({id.partition("/")[0] for _, id in keys or ()})
            # A name stands for that test in every package.
            if names and all(names) and (flag == "-run" or len(groups) == 1):
                words.append(f"{flag}=^({'|'.join(names)})$")
        words += ["-count=1"] if selection.only else []
        folders = [f"./{group}" for group in groups if self.sources(tree, group)]
        # With no package named, it would test the one in its own folder.
        return self._command(*words, *folders) if folders else self._command("go", "version")

    def sources(self, tree: Digest, group: str) -> list[RelPath]:
        folder, trees = self.file(group).removesuffix(".").rstrip("/"), self.subject.store.trees
        entry = None if folder and trees.file(tree, folder) else trees.find(tree, folder)
        names = trees.listing(entry.digest) if entry else ()
        return [join(folder, name) for name in names if name.endswith(".go")]

    def reader(self, selection: Selection, tree: Digest) -> OutputReader:
        return _GoOutput(self, tree)


class _GoOutput(OutputReader):
    def __init__(self, runner: Go, tree: Digest) -> None:
        super().__init__(runner.root)
        self._runner, self._tree = runner, tree
        self._said: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._running: dict[str, list[str]] = defaultdict(list)
        self._failed: set[str] = set()
        self._panicked: set[str] = set()
        self._built: list[str] = []
        self._is_silent = True
        self._definitions: dict[str, dict[str, tuple[str, int]]] = {}

    def line(self, text: str, *, is_error: bool) -> Iterator[Event]:
        self._is_silent &= not text.startswith("go version")
        try:
            found = json.loads(text)
            action, test, output = found["Action"], found.get("Test", ""), found.get("Output", "")
        except (ValueError, TypeError, LookupError):  # before Go 1.24, what the compiler says
            self._built += [] if _NOISE.match(text) else [f"{text}\n"]
            return
        if action.startswith("build-"):
            self._built += [] if _NOISE.match(output) else [output]
            return
        group, self._is_silent = self._runner.group(found.get("Package", "")), False
        if action == "output":
            self._said[group, test] += [] if _NOISE.match(output) else [output]
            self._panicked |= {group} if output.startswith("panic: ") else set()
        elif action in ("run", "cont"):
            self._running[group] += [test] if action == "run" else []
            yield Began(group, test, *self._definition(group, test))
        elif action == "pause":
            yield Idle(group, test)
        elif action == "start":
            yield Began(group, "", self.place(group))
        elif action in _STATUSES and test:
            self._running[group] = [each for each in self._running[group] if each != test]
            yield self._result(group, test, _STATUSES[action], found.get("Elapsed", 0))
        elif action in _STATUSES:
            yield from self._package_ended(group, failed=action == "fail")

    def _package_ended(self, group: str, *, failed: bool) -> Iterator[Event]:
        if failed and (self._running[group] or (group in self._panicked and group in self._failed)):
            # Its process has died, so it counts as running, and its other tests are run again.
            culprits = self._running[group]
            yield from (self._result(group, test, Status.FAILED, 0) for test in culprits[-1:])
            yield from (Idle(group, test) for test in culprits)
            yield Began(group, resumes=True)
            return
        if failed and group not in self._failed:
            self._said[group, ""][:0] = self._built
            yield self._result(group, "", Status.FAILED, 0)
        yield Listed(group)

    def _result(self, group: str, test: str, status: Status, seconds: float) -> Result:
        said = "".join(self._said.pop((group, test), ()))
        path, line = self._definition(group, test)
        if status is not Status.FAILED:
            return Result(group, test, status, path, line, seconds=seconds)
        self._failed.add(group)
        files = {posixpath.basename(each): each for each in self._runner.sources(self._tree, group)}
        places = [found for found in _PLACE.finditer(said) if found[1] in files]
        if places:
            place = max(places, key=lambda found: found[1].endswith("_test.go"))
            path, line = files[place[1]], int(place[2])
        text = "\n".join(map(str.strip, said.partition("\ngoroutine ")[0].splitlines()))
        unsaid = "It ended its process." if test in self._running[group] else "A subtest failed."
        return Result(group, test, status, path, line, brief(text) or unsaid, seconds)

    def _definition(self, group: str, test: str) -> tuple[str, int]:
        if group not in self._definitions:
            found = self._definitions[group] = {}
            paths = self._runner.sources(self._tree, group)
            for path in (path for path in paths if path.endswith("_test.go")):
                lines = read_source(self._runner.subject.store, self._tree, path).split(b"\n")
                named = ((re.match(rb"func (\w+)\(", text), n) for n, text in enumerate(lines, 1))
                found |= {name[1].decode(): (path, number) for name, number in named if name}
        return self._definitions[group].get(test.partition("/")[0], (self.place(group), 0))

    def end(self, files: Mapping[str, bytes]) -> Iterator[Event]:
        yield from [] if self._is_silent else [Finished()]
