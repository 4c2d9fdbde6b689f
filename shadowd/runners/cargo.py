"""`cargo test`, crate by crate."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import ClassVar

from shadowd.entries import Change, Digest
from shadowd.executor.base import Command
from shadowd.paths import RelPath, ancestors, is_within, join, relative
from shadowd.project.cargo import cargo_workspaces
from shadowd.project.node import dependants
from shadowd.project.tools import on_path
from shadowd.runners.graph import GraphRunner
from shadowd.testing.events import Began, Event, Finished, Idle, Listed, OutputReader, brief
from shadowd.testing.record import Result, Status
from shadowd.testing.runner import Ask, Runner, Selection, Subject

_STARTED = re.compile(r"test (.+?)(?: - should panic)? \.\.\. $")
_ENDED = re.compile(r"(?:(ok)|(FAILED)|ignored(?:, .*)?)$")
_DOC_LINE = re.compile(r" \(line (\d+)\)( - compile( fail)?)?$")
_PANIC = re.compile(r"panicked at (\S+?):(\d+):\d+:\n((?:.+\n?)*)")
_OLD_PANIC = re.compile(r"(?s)panicked at '(.*)', (\S+?):(\d+):\d+")  # before Rust 1.73
_PATH_ABOVE = re.compile(rb"""path\s*=\s*["']\.\./""")
_COMPILER = re.compile(r"(?m)^(error.*)\n(?:\s*--> (\S+?):(\d+):)?")


class CargoTest(GraphRunner):
    """A group is a crate's folder, or `.`."""

    most_groups = 1  # its output does not say whose tests these are

    @classmethod
    def find(cls, subject: Subject, name: str) -> Iterator[Runner]:
        folders = subject.folders(subject.definitions[name].markers)
        for root in cargo_workspaces(folders, subject.read):
            yield cls(subject, name, root, on_path(name, subject.search_path, subject.root, ""))

    def group_of(self, path: RelPath) -> str:
        folders = (up for up in ancestors(path) if self.subject.read(join(up, "Cargo.toml")))
        return self.inside(next(folders, self.root)) or "."

    def label(self, group: str) -> str:
        return posixpath.normpath(self.file(f"{group}/Cargo.toml"))

    def reads_beside(self, path: RelPath) -> bool:
        paths = (p for p in self.subject.named(self.definition.markers) if is_within(p, self.root))
        reaches = any(map(_PATH_ABOVE.search, map(self.subject.read, paths)))
        return super().reads_beside(path) or (reaches and self.covers(path))

    def _matters(self, change: Change) -> bool:
        """A crate's README is often its documentation, with tests in it."""
        library = self.file(f"{self.group_of(change.path)}/src/lib.rs")
        source = self.subject.read(posixpath.normpath(library))
        return super()._matters(change) or f'{posixpath.basename(change.path)}")'.encode() in source

    async def _crates(self, ask: Ask) -> dict[str, list[str]]:
        """The crates that each depends on."""
        words = self.tool.program, "metadata", "--no-deps", "--offline", "--format-version=1"
        about = json.loads(await ask(Command(words, cwd=self.root)))

        def group(folder: str) -> str:
            return relative(folder, Path(about["workspace_root"]))

        return {
            posixpath.dirname(group(crate["manifest_path"])) or ".": [
                group(each["path"]) for each in crate["dependencies"] if each.get("path")
            ]
            for crate in about["packages"]
        }

    async def groups(self, ask: Ask) -> frozenset[str]:
        return frozenset(await self._crates(ask))

    async def related(self, ask: Ask, paths: list[RelPath]) -> frozenset[str] | None:
        crates, owners = await self._crates(ask), set(map(self.group_of, paths))
        known = owners <= crates.keys() and all(is_within(path, self.root) for path in paths)
        return frozenset(dependants(owners, crates)) if known else None

    def command(self, selection: Selection, tree: Digest) -> Command:
        (group,) = selection.groups or ["."]
        program, *rest = (word for word in self.words if word not in ("--workspace", "--all"))
        at = rest.index("--") if "--" in rest else len(rest)
        words = [*rest[:at], "--no-fail-fast", f"--manifest-path={group}/Cargo.toml"]
        words += ["--", *rest[at + 1 :]]
        if selection.careful:
            names = (id for _, id in sorted(selection.skip) if " " not in id)
            words += ["--test-threads=1", "--exact", *(f"--skip={name}" for name in names)]
        variables = {"CARGO_TERM_COLOR": "never", "RUST_BACKTRACE": "0"}
        program = self.tool.program if program == self.name else program
        return Command((program, *words), variables, self.root)

    def reader(self, selection: Selection, tree: Digest) -> OutputReader:
        (group,) = selection.groups or ["."]
        return _CargoOutput(self.root, group, self.label(group))


class _CargoOutput(OutputReader):
    # One test at a time, a test's name is printed before it runs, and the rest of the line after.
    separator: ClassVar[re.Pattern[bytes]] = re.compile(rb"\r?\n|(?<= \.\.\. )")

    def __init__(self, root: str, group: str, manifest: str) -> None:
        super().__init__(root)
        self._group, self._manifest = group, manifest
        self._test = self._explained = ""
        self._failures: dict[str, list[str]] = {}
        self._errors: list[str] = []
        self._is_open = self._has_died = self._has_run = False

    def line(self, text: str, *, is_error: bool) -> Iterator[Event]:
        if is_error:
            self._errors.append(text)
        elif self._has_died:
            return
        elif re.fullmatch(r"running \d+ tests?", text):
            # Once a test program has died, the next ones are left to the run that follows.
            self._has_died, self._is_open, self._has_run = self._is_open, True, True
            yield from [] if self._has_died else [Began(self._group, "", self._manifest)]
        elif text.startswith("test result: "):
            yield from map(self._failure, self._failures)
            self._is_open, self._failures, self._explained = False, {}, ""
            yield Idle(self._group)
        elif found := re.fullmatch(r"---- (.+) stdout ----|failures:", text):
            self._explained = found[1] or ""
        elif self._explained:
            self._failures.get(self._explained, []).append(text)
        elif found := _STARTED.match(text):
            self._test = found[1]
            yield Began(self._group, _DOC_LINE.sub("", self._test), self._manifest)
        elif self._test and (found := _ENDED.search(text)):
            test, self._test = self._test, ""
            if found[2]:
                self._failures[test] = []
                yield Idle(self._group, _DOC_LINE.sub("", test))
            else:
                status = Status.PASSED if found[1] else Status.SKIPPED
                yield Result(self._group, _DOC_LINE.sub("", test), status, self._manifest)

    def _failure(self, test: str) -> Result:
        said, path, line = "\n".join(self._failures[test]), self._manifest, 0
        if found := _PANIC.search(said):
            path, line, said = self.place(found[1]), int(found[2]), found[3]
        elif found := _OLD_PANIC.search(said):
            path, line, said = self.place(found[2]), int(found[3]), found[1]
        if found := _DOC_LINE.search(test):
            path, line = self.place(test.partition(" - ")[0]), int(found[1])
        message = brief(said.partition("note: run with")[0])
        return Result(self._group, _DOC_LINE.sub("", test), Status.FAILED, path, line, message)

    def end(self, files: Mapping[str, bytes]) -> Iterator[Event]:
        said = "\n".join(self._errors) + "\n"
        if self._is_open:
            return
        if not self._has_run and "could not compile" in said and (found := _COMPILER.search(said)):
            path = self.place(found[2]) if found[2] else self._manifest
            yield Result(self._group, "", Status.FAILED, path, int(found[3] or 0), found[1])
        elif not self._has_run and "Finished" not in said:
            return
        yield from (Listed(self._group), Finished())
