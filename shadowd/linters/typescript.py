"""TypeScript: the language server from version 7 on, and a resident `tsc` before that."""

import asyncio
import fnmatch
import functools
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from shadowd.entries import Change, Digest
from shadowd.lint.job import Job
from shadowd.lint.linter import Asking, Checked, Findings, Linter, ServerLinter
from shadowd.lint.place import Completed, Place
from shadowd.lint.project import Project
from shadowd.lint.report import Finding, LinterFailed, Outcome, Severity, Unchecked
from shadowd.lint.resident import Resident, ResidentLinter
from shadowd.linters.node import node_start
from shadowd.paths import ROOT, RelPath, ancestors, basename, is_within, join, parent, suffix
from shadowd.project.node import built_files, owner_of, requirements
from shadowd.project.sources import read_source, source_bytes
from shadowd.project.tools import Tool, node_package
from shadowd.tasks import together
from shadowd.text import loosely

CONFIGS = ("tsconfig.json", "jsconfig.json")

_SERVES_SINCE = (7,)
_NAVIGATOR = "typescript-language-server"
_PACKAGES = dict.fromkeys(("tsc", _NAVIGATOR), "typescript")
_DIAGNOSTIC = re.compile(r"^(?:(.+?)\((\d+),(\d+)\): )?error (TS\d+): (.*(?:\n .*){0,2})", re.M)
# No inputs; a reference is not built; the build's notes cannot be written.
_HARMLESS = {"TS18002", "TS18003", "TS6305", "TS5033", "TS6310"}
_INSTALL_HERE = "install the dependencies in this checkout"
_ADD_REFERENCE = "add a project reference to its tsconfig.json"
_PROJECTS_AT_ONCE = 4
_NO_EMIT = ("--noEmit", "--emitDeclarationOnly", "false")  # up to 5.4, the two exclude each other
# The parser's codes, but for the common ones in that range that the checker gives.
_SYNTAX = re.compile(r"TS(?!1(192|20[58]|259|343|3[67]1|37[58]|479|484)$)(1[78]?\d{3}|8\d{3}|2657)")


def _checker_in(project: Project, folder: RelPath) -> str:
    """Plain tsc cannot read components."""
    own = requirements(project.node_packages(project.job.head).get(folder))
    for checker, framework in (("vue-tsc", "vue"), ("svelte-check", "svelte")):
        if checker in own or (framework in own and project.node_package(folder, checker)):
            return checker
    return "tsc"


def _installations(project: Project, name: str) -> Iterator[tuple[Tool, RelPath, list[RelPath]]]:
    """Each installation of a checker, with the folders that it serves and the one above them."""
    packages, source = project.node_packages(project.job.head), _PACKAGES.get(name, name)
    by_package: dict[Path | None, list[RelPath]] = defaultdict(list)
    for folder in project.folders(CONFIGS):
        owner = folder if folder in packages else owner_of(packages, folder)
        if name in (_checker_in(project, owner), _NAVIGATOR):
            package = project.node_package(folder, source)
            by_package[package and package.resolve()].append(folder)
    for package, folders in by_package.items():
        tool = project.from_node(folders[0], source, "tsc" if source == "typescript" else name)
        if source == "typescript" and package is None:
            tool = project.on_path("tsc", tool.install)
        elif source == "typescript" and package and tool.numbers >= _SERVES_SINCE:
            native = next(package.parent.glob("@typescript/typescript-*/lib/tsc"), None)
            tool = replace(tool, program=str(native or tool.program))
        yield tool, RelPath(os.path.commonpath(folders)), folders


class TypeScriptChecker(Linter):
    is_narrowed = True

    def __init__(
        self, project: Project, name: str, tool: Tool, root: RelPath, folders: list[RelPath]
    ) -> None:
        super().__init__(project, name, tool, root)
        self._named = project.named
        self._workspace, self._head = project.workspace, project.job.head
        self._packages = project.node_packages
        self.projects, self.compiler = tuple(folders), tool.program

    @classmethod
    def find(cls, project: Project, name: str) -> Iterator[Linter]:
        for tool, root, folders in _installations(project, name):
            kind = TypeScriptServer if name == "tsc" and tool.numbers >= _SERVES_SINCE else cls
            yield kind(project, name, tool, root, folders)

    def does(self, folder: RelPath, step: str) -> bool:
        """A step that writes JavaScript is part of the build."""
        configs = [c for c in self._configs(self._head) if is_within(c, folder)]
        text = b" ".join(read_source(self.store, self._head, config) for config in configs)
        writes = b'"outDir"' in text or not re.search(rb'"noEmit"\s*:\s*true', text)
        is_quiet = "--noEmit" in step or self.name == "svelte-check" or not writes
        return folder in self.projects and is_quiet and super().does(folder, step)

    def reads(self, path: RelPath) -> bool:
        return super().reads(path) or suffix(path) == ".json"

    def changes_config(self, change: Change) -> bool:
        """A config can extend a file of any name."""
        if suffix(change.path) != ".json":
            return False
        texts = (source_bytes(self.store, entry) for entry in (change.old, change.new))
        named = re.fullmatch(r"[tj]sconfig.*", basename(change.path)) is not None
        return named or any(b'"compilerOptions"' in text for text in texts)

    def _configs(self, tree: Digest) -> dict[RelPath, list[RelPath]]:
        """Each with those that it references."""
        waiting = [c for c in self._named(tree, CONFIGS) if parent(c) in self.projects]
        found: dict[RelPath, list[RelPath]] = {}
        for config in waiting:
            if config not in found and self.store.trees.file(tree, config):
                text = re.sub(rb"(?m)^\s*//.*", b"", read_source(self.store, tree, config))
                names = re.findall(rb'"path"\s*:\s*"([^"]+)"', text.partition(b'"references"')[2])
                paths = (posixpath.join(parent(config), loosely(name)) for name in names)
                found[config] = [
                    RelPath(posixpath.normpath(p if p.endswith(".json") else f"{p}/tsconfig.json"))
                    for p in paths
                ]
                waiting += found[config]
        return found

    def _is_empty(self, tree: Digest, config: RelPath) -> bool:
        text = read_source(self.store, tree, config)
        return bool(re.search(rb'"files"\s*:\s*\[\s*\]', text)) and b'"include"' not in text

    async def _compile(
        self,
        place: Place,
        runs: list[list[str]],
        *,
        writes: bool = False,
        resident: Resident | None = None,
    ) -> Checked:
        turns = asyncio.Semaphore(1 if writes else _PROJECTS_AT_ONCE)

        async def one(words: list[str]) -> Completed:
            command = [place.seen(self.compiler), *words, "--pretty", "false", "--listFiles"]
            if resident:
                start = node_start("tsc.cjs", command[0], ROOT, self.environment(place))
                if said := await resident(start, command[1:]):
                    return said
            async with turns:
                return await place.run(command, "", self.environment(place), writes=writes)

        findings: list[Finding] = []
        covered: set[RelPath] = set()
        for completed in await together(map(one, runs)):
            if completed.crashed or (completed.status and not _DIAGNOSTIC.search(completed.out)):
                raise completed.failure()
            listed = (
                place.relative(line) for line in completed.out.splitlines() if os.path.isabs(line)
            )
            covered.update(filter(None, listed))
            findings += self._findings(place, completed.out, covered)
        return Checked(findings, covered)

    def _findings(self, place: Place, text: str, sources: set[RelPath]) -> Iterator[Finding]:
        for name, line, column, code, message in _DIAGNOSTIC.findall(text):
            if code in _HARMLESS:
                continue
            if not name or (name.endswith(".json") and place.relative(name) not in sources):
                where = f"{name}({line},{column})" if name else "its config"
                raise LinterFailed(Outcome.BAD_CONFIG, f"{where}: {code} {message}")
            if path := place.relative(name):
                start = int(line), int(column)
                yield Finding(path, *start, *start, Severity.ERROR, self.name, code, message)

    def blind_spots(self, job: Job, findings: Findings) -> list[Unchecked]:
        """Another package may import this one by files that do not change with the shadow."""
        packages = {at: p for at, p in self._packages(job.head).items() if isinstance(p, dict)}

        @functools.cache
        def why_unseen(folder: RelPath) -> str:
            name = str(packages[folder].get("name"))
            for user, about in packages.items():
                needs = name in requirements(about)
                if user == folder or not any(is_within(user, top) for top in self.projects):
                    continue
                needs = needs and user in self.projects
                built = (
                    needs
                    and folder not in job.rebuilt
                    and built_files(self.store, job.head, folder, packages[folder])
                )
                elsewhere = self._other_checkout(user, folder, name)
                if (built or elsewhere) and not self._sees_sources(job.head, user, folder, name):
                    how = (
                        f"its package from {elsewhere}"
                        if elsewhere
                        else "its package's built files"
                    )
                    remedy = _INSTALL_HERE if elsewhere else _ADD_REFERENCE
                    unseen = "so what this breaks there is not seen"
                    return f"{user or 'the root'} imports {how}, {unseen}; {remedy}"
            return ""

        changed = (c.path for c in job.changes if self.reads(c.path) and not job.options.quick)
        owners = {
            p: next((up for up in (*ancestors(p), ROOT) if up in packages), None) for p in changed
        }
        reasons = {
            path: why_unseen(folder) for path, folder in owners.items() if folder is not None
        }
        return [Unchecked(path, reason, True) for path, reason in reasons.items() if reason]

    def _other_checkout(self, user: RelPath, folder: RelPath, name: str) -> Path | None:
        """A borrowed `node_modules` links the project's own packages to where it was installed."""
        found = node_package(self._workspace / user, name)
        real = found and found.resolve()
        ours = not real or real == self._workspace / folder or "node_modules" in real.parts
        return None if ours else real

    def _sees_sources(self, tree: Digest, user: RelPath, folder: RelPath, name: str) -> bool:
        """By a project reference, or by an entry in `paths`."""
        references, reached = self._configs(tree), [join(user, "tsconfig.json")]
        for config in reached:
            reached += (other for other in references.get(config, ()) if other not in reached)
        shared = ("tsconfig.json", "tsconfig.base.json")
        text = loosely(
            b"".join(read_source(self.store, tree, config) for config in (*reached, *shared))
        )
        tables = " ".join(re.findall(r'"paths"\s*:\s*\{[^}]*', text))
        aliases = re.findall(r'"([^"]+)"\s*:\s*\[', tables)
        return any(is_within(config, folder) for config in reached) or any(
            fnmatch.fnmatchcase(name, alias) for alias in aliases if alias != "*"
        )


class TypeScriptServer(TypeScriptChecker, ServerLinter):
    asking = Asking.UNOPENED

    def words(self, place: Place, files: Sequence[str] = ()) -> list[str]:
        return [place.seen(self.tool.program), "--lsp", "--stdio"]

    def environment(self, place: Place) -> dict[str, str]:
        """Each lint makes new checkers. Collecting half as often trades memory for their speed."""
        return {"GOGC": "200"} | super().environment(place)

    def settings(self) -> Mapping[str, object]:
        return {"reportStyleChecksAsWarnings": False, "disableAutomaticTypeAcquisition": True}

    def code(self, given: object) -> str:
        return f"TS{given}"

    async def files(self, place: Place, tree: Digest) -> set[RelPath] | None:
        """The server would check any other file by rules that the project never chose."""
        runs = [["-p", f"./{config}", "--noCheck", "--noEmit"] for config in self._configs(tree)]
        return (await self._compile(place, runs)).covered

    def asks_about(self, path: RelPath) -> bool:
        return self.checks(path) or suffix(path) == ".json"

    def alters_files(self, change: Change, files: set[RelPath]) -> bool:
        return self.reads(change.path) and not (change.old and change.new and change.path in files)


class Compiler(TypeScriptChecker, ResidentLinter):
    async def check(
        self, place: Place, tree: Digest, paths: list[RelPath], resident: Resident | None = None
    ) -> Checked:
        configs = self._configs(tree)
        # A project that is referenced must be built, which happens in the stage alone.
        # With nothing to write, each can be checked by itself, and `--build` would want to write.
        texts = (read_source(self.store, tree, c) for some in configs.values() for c in some)
        writes = not all(re.search(rb'"noEmit"\s*:\s*true', text) for text in texts)
        built = [config for config, references in configs.items() if references and writes]
        inside = {*built, *(other for config in built for other in configs[config])}
        alone = (c for c in configs if c not in inside and not self._is_empty(tree, c))
        runs = [["-p", f"./{config}", *_NO_EMIT] for config in alone]
        runs[:0] = [["--build", *(f"./{config}" for config in built), "--force"]] if built else []
        resident = resident if self.name == "tsc" and not built else None
        return await self._compile(place, runs, writes=bool(built), resident=resident)

    def stops_at(self, job: Job, finding: Finding) -> bool:
        return _SYNTAX.fullmatch(finding.code) is not None


class Navigator(TypeScriptChecker, ServerLinter):
    asking = Asking.OPENED
    lints = False
    watches_disk = True

    @classmethod
    def find(cls, project: Project, name: str) -> Iterator[Linter]:
        for compiler, root, folders in _installations(project, name):
            if compiler.numbers < _SERVES_SINCE:
                tool = project.from_node(root, name, name)
                tool = tool if tool.program else project.on_path(name, tool.install, "")
                yield cls(project, name, tool, root, folders)

    def options(self, place: Place) -> Mapping[str, object]:
        """The syntax server would answer from one file while the project loads."""
        return {"tsserver": {"useSyntaxServer": "never"}, "disableAutomaticTypingAcquisition": True}
