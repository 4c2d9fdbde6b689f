"""vitest and jest, with the options that the project's `test` script gives them."""

import contextlib
import json
import posixpath
import re
import shlex
import shutil
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from shadowd.entries import Digest
from shadowd.executor.base import FILES, Command
from shadowd.paths import ROOT, RelPath, ancestors, is_within, join, parent
from shadowd.project.toml import lookup
from shadowd.project.tools import from_node
from shadowd.runners.graph import GraphRunner, dependants
from shadowd.testing.report import RunnerFailed, RunnerOutcome
from shadowd.testing.runner import Ask, Runner, Selection, Subject
from shadowd.text import readable

_REPORTER = f"{FILES}/reporter.cjs"
_INSTALLED = ("", ".package-lock.json", ".modules.yaml", ".yarn-state.yml", ".yarn-integrity")
_OURS_TO_SET = re.compile(r"run|watch|dev|--(run|ui|watch\w*|coverage\S*|(bail|reporters?)=\S*)")
_LISTS_PROJECTS = re.compile(rb"\b(?:projects|workspace)\b")


def _scripts() -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in Path(__file__).parent.glob("*.[cm]js")}


def _package(subject: Subject, folder: str) -> Any:
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(readable(subject.read(join(folder, "package.json"))))
    return None


def _script(package: Any, name: str) -> tuple[dict[str, str], list[str]] | None:
    """The variables and the arguments with which a script starts a program."""
    scripts = lookup(package, "scripts")
    names = (
        sorted(each for each in scripts if each.startswith("test"))
        if isinstance(scripts, dict)
        else []
    )
    for step in (s for each in names for s in re.split(r"&&|\|\||;", str(scripts[each]))):
        with contextlib.suppress(ValueError, StopIteration):
            words = shlex.split(step)
            at = next(i for i, w in enumerate(words) if re.fullmatch(rf"(.*/)?{name}(\.m?js)?", w))
            variables = dict(w.split("=", 1) for w in words[:at] if re.match(r"\w+=", w))
            if flags := [
                word for word in words[:at] if words[0] == "node" and word.startswith("--")
            ]:
                variables["NODE_OPTIONS"] = " ".join(flags)
            given = re.sub(
                r"(?:^|\0)(--reporters?|--bail)\0(?!-)", r"\0\1=", "\0".join(words[at + 1 :])
            )
            return variables, [w for w in given.split("\0") if w and not _OURS_TO_SET.fullmatch(w)]
    return None


class NodeRunner(GraphRunner):
    sees_beside: ClassVar[bool]
    """Whether its graph reaches beyond its own folder."""

    @classmethod
    def find(cls, subject: Subject, name: str) -> Iterator[Runner]:
        configs, roots = subject.named(subject.definitions[name].markers), dict[RelPath, bool]()
        packages = {f: _package(subject, f) for f in subject.folders(("package.json",))}
        own = subject.settings.tests.get(name)
        for root, package in sorted(({ROOT: None} | packages).items()):
            texts = [subject.read(path) for path in configs if parent(path) == root]
            named = _script(package, name) or texts or lookup(package, name)
            is_asked = not root and own and (own.enabled or own.command)
            depends = lookup(package, "devDependencies", name) and not lookup(
                package, "scripts", "test"
            )
            inner = any(
                _script(p, name) for f, p in packages.items() if f != root and is_within(f, root)
            )
            has_tests = any(
                is_within(p, root) for p in subject.named(subject.definitions[name].test_files)
            )
            # An outer one that lists projects runs theirs. Otherwise each runs its own.
            outer = [roots[up] for up in (*ancestors(root), ROOT) if root and up in roots]
            if (
                named or is_asked or (depends and has_tests and not inner and not outer)
            ) and not any(outer):
                has_list = any(parent(p) == root and "workspace" in p for p in configs)
                roots[root] = has_list or any(map(_LISTS_PROJECTS.search, texts))
                yield cls(subject, name, root, from_node(subject.root / root, name, name))

    def environment(self) -> object:
        folders = (self.root, *ancestors(self.root), ROOT)
        paths = (join(up, f"node_modules/{name}") for up in folders for name in _INSTALLED[1:])
        packages = sorted(
            p.name for p in (self.subject.root / self.root).glob("node_modules/[!.]*")
        )
        return self.tool, self._node(), packages, list(map(self.status, paths))

    def _node(self) -> str:
        return shutil.which("node", path=self.subject.search_path) or "node"

    def reads_beside(self, path: RelPath) -> bool:
        """Shared config and source above it, and the packages that it depends on."""
        packages = {f: _package(self.subject, f) for f in self.subject.folders(("package.json",))}
        owner = next((up for up in ancestors(path) if up in packages), ROOT)
        if is_within(self.root, owner):
            return self.is_manifest(path) or self.covers(path)
        kinds = "dependencies", "devDependencies", "peerDependencies"
        needs = {
            str(lookup(package, "name") or folder): [
                n for k in kinds for n in lookup(package, k) or ()
            ]
            for folder, package in packages.items()
        }
        name, own = (str(lookup(packages.get(f), "name") or f) for f in (owner, self.root))
        return own in dependants([name], needs) or (self.sees_beside and self.covers(path))

    async def groups(self, ask: Ask) -> frozenset[str]:
        return self._listed(await ask(self._listing([])))

    async def related(self, ask: Ask, paths: list[RelPath]) -> frozenset[str] | None:
        inside = [path for path in paths if is_within(path, self.root)]
        if len(paths) > self.most_groups or (inside != paths and not self.sees_beside):
            return None
        files = [self._argument(posixpath.relpath(path, self.root or ".")) for path in paths]
        found = self._listed(await ask(self._listing(files)))
        return found if found or not inside else None

    def _argument(self, path: str) -> str:
        return f"./{path}"

    def _listed(self, output: str) -> frozenset[str]:
        for line in reversed(output.splitlines()):
            with contextlib.suppress(ValueError, TypeError):
                return frozenset(map(self._group, json.loads(line[line.index("[") :])))
        raise RunnerFailed(RunnerOutcome.CRASHED, f"It did not list its tests: {output[-300:]}")

    def _group(self, path: str) -> str:
        """An absolute path may be one in a copy of the workspace."""
        parts, trees = path.replace("\\", "/").split("/"), self.subject.store.trees
        ends = ("/".join(parts[start:]) for start in range(len(parts)))
        sides = self.subject.head, self.subject.base
        return next(
            (end for end in ends if any(trees.file(t, self.file(end)) for t in sides)), path
        )

    @abstractmethod
    def _listing(self, files: list[str]) -> Command:
        """It prints the test files, or those related to these, as JSON."""

    def _command(self, first: list[str], last: list[str]) -> Command:
        variables, given = _script(_package(self.subject, self.root), self.name) or ({}, [])
        program = [self._node(), self.tool.program]
        if self.is_customised:
            variables, given = {}, []
            program = [word for word in self.words if word != "run" or word == self.words[1]]
            program = program[:-1] if program[-2:] == [self.name, "run"] else program
        # Filters in the script would widen each selection again.
        options = given if any(word.startswith("-") for word in given[:1]) or not last else []
        variables = {"NO_COLOR": "1", "CI": "true"} | variables
        return Command((*program, *first, *options, *last), variables, self.root, files=_scripts())


class Vitest(NodeRunner):
    sees_beside = True

    def _listing(self, files: list[str]) -> Command:
        first = ["related", *files, "--run"] if files else ["run"]
        command = self._command([*first, f"--reporter={_REPORTER}", "--passWithNoTests"], [])
        return replace(command, environment={**command.environment, "SHADOWD_LIST": "1"})

    def command(self, selection: Selection, tree: Digest) -> Command:
        files = map(self._argument, sorted(selection.groups or ()))
        options = [
            f"--reporter={_REPORTER}",
            "--passWithNoTests",
            "--coverage.enabled=false",
            "--bail=0",
        ]
        command = self._command(["run", *files], options)
        if not selection.careful:
            return command
        skipped = {"skip.json": json.dumps([id for _, id in selection.skip]).encode()}
        variables = {**command.environment, "SHADOWD_SKIP": f"{FILES}/skip.json"}
        return replace(command, environment=variables, files=_scripts() | skipped)


class Jest(NodeRunner):
    sees_beside = False

    def _listing(self, files: list[str]) -> Command:
        related = ["--findRelatedTests", *files] if files else []
        return self._command([*related, "--listTests", "--json"], [])

    def command(self, selection: Selection, tree: Digest) -> Command:
        trees = self.subject.store.trees
        groups = (g for g in sorted(selection.groups or ()) if trees.file(tree, self.file(g)))
        files = list(map(self._argument, groups)) or ["./none"]
        options = [f"--reporters={_REPORTER}", "--passWithNoTests", "--coverage=false", "--bail=0"]
        options += ["--testLocationInResults", "--watchman=false"]
        if selection.careful:
            done = "|".join(re.sub(r"[^\w ]", r"\\\g<0>", id) for _, id in selection.skip)
            options += ["--runInBand", f"--testNamePattern=^(?!(?:{done})$)"]
        return self._command(["--runTestsByPath", *files], options)
