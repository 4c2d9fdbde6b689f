"""mypy and pyright, where the project configures them."""

import itertools
import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import quote

from shadowd.entries import Change, Digest, Entry, Kind
from shadowd.lint.job import Job
from shadowd.lint.linter import Checked, Linter
from shadowd.lint.lsp import span
from shadowd.lint.outputs import LEVELS, gcc_findings
from shadowd.lint.place import Completed, Place
from shadowd.lint.positions import Texts
from shadowd.lint.project import Project
from shadowd.lint.report import Finding, Outcome, Severity
from shadowd.lint.resident import Resident, ResidentDriver, ResidentLinter, Start, is_edit
from shadowd.linters.python.layout import layout_of
from shadowd.linters.python.pyright_reach import PyrightReach
from shadowd.linters.python.resident import script
from shadowd.paths import RelPath, ancestors, basename, join, suffix
from shadowd.project.python import PythonEnvironment
from shadowd.project.recipes import recipes
from shadowd.project.sources import read_source, source_bytes
from shadowd.project.toml import lookup, parse_toml
from shadowd.project.tools import from_python

_RULES = re.compile(
    r"--(strict(-\w+)*|ignore-missing-imports|explicit-package-bases|namespace-packages"
    r"|check-untyped-defs|(no-)?(warn|(dis)?allow|implicit)-[a-z-]+|follow-imports=\w+)"
)
_MYPY_TARGETS = re.compile(rb"(?m)^\s*(files|packages|modules)\s*=")
_IMPORTABLE = re.compile(r"(\.(py[iwcd]?|so|pth)|py\.typed)$")
_EXTENDS = re.compile(rb"""\bextends["']?\s*[:=]""")
# The scripts use the tools' internals. These are the versions that they are compared with.
_RESIDENT_MYPY, _RESIDENT_PYRIGHT = ((1, 19), (2, 6)), ((1, 1, 407), (1, 2))
# With -c, Python would import from the project's folder first. mypy counts on that entry.
_WITHOUT_CWD = "import sys; sys.path[0] = sys.path[0] or sys.executable; exec(sys.argv.pop(1))"


class _Checker(ResidentLinter):
    python: PythonEnvironment | None = None

    @classmethod
    def find(cls, project: Project, name: str) -> Iterator[Linter]:
        files = project.definitions[name].markers
        for root in project.folders(files):
            configs = (cls.config(name, file, project.read(join(root, file))) for file in files)
            if any(config is not None for config in configs):
                python = layout_of(project).python_for(root)
                own = from_python(python, name), project.from_node(root, name, name)
                tool = next((each for each in own if each.program), None)
                tool = tool or project.on_path(name, own[0].install, "")
                linter = cls(project, name, replace(tool, supplied=True), root)  # it runs Python
                linter.variant = linter.python = python
                yield linter

    @staticmethod
    def config(tool: str, name: str, data: bytes) -> object:
        """The part of a file that configures it; None if none does."""
        if name == "pyproject.toml":
            return lookup(parse_toml(data), "tool", tool)
        if name == "setup.cfg":
            return data[data.find(b"[mypy") :] if b"[mypy]" in data else None
        return data or None

    def changes_config(self, change: Change) -> bool:
        def part(path: RelPath, entry: Entry | None) -> object:
            known = basename(path) in self.definition.markers
            data = source_bytes(self.store, entry) if known else b""
            return self.config(self.name, basename(path), data)

        return part(change.old_path, change.old) != part(change.path, change.new)

    def follows(self, old: Digest, new: Digest, changes: list[Change]) -> bool:
        """The process finds edited files by itself, but no other change to what imports lead to."""
        trees = self.store.trees

        def alters_imports(change: Change) -> bool:
            if is_edit(change):
                return change.path.endswith("py.typed")
            folders = (trees.find(tree, up) for up in ancestors(change.path) for tree in (old, new))
            return change.has_link or bool(_IMPORTABLE.search(change.path)) or not all(folders)

        return not any(
            alters_imports(change) or self.needs_restart(change) or self._may_extend(new, change)
            for change in changes
        )

    def _may_extend(self, tree: Digest, change: Change) -> bool:
        """Whether its config may take in the changed file."""
        is_data = suffix(change.path) in (".json", ".toml")
        return is_data and any(map(_EXTENDS.search, self._configs(tree)))

    def _configs(self, tree: Digest) -> list[bytes]:
        names = self.definition.markers
        texts = ((name, read_source(self.store, tree, join(self.root, name))) for name in names)
        return [data for name, data in texts if self.config(self.name, name, data) is not None]

    def _as_the_project_runs_it(self, tree: Digest) -> list[str]:
        """The paths and rules that its Makefile, tox or CI gives, if any names paths."""
        start = re.compile(rf"""(?m)(?<![\w.\[-]){self.name}["']?,? +([^\n#;&|\]]+)""")
        for text in recipes(self.store, tree, self.root):
            found: list[str] = []
            for words in (re.findall(r"[\w./=-]+", line) for line in start.findall(text)):
                found += self._arguments(tree, words)
            if not all(map(_RULES.fullmatch, found)):
                return list(dict.fromkeys(found))
        return []

    def _arguments(self, tree: Digest, words: list[str]) -> Iterator[str]:
        for before, word in itertools.pairwise(["", *words]):
            names = (word, f"src/{word}") if before in ("-p", "--package") else (word,)
            for name in (posixpath.normpath(name) for name in names):
                entry = self.store.trees.find(tree, join(self.root, name))
                is_code = entry and (entry.kind is Kind.FOLDER or self.is_source(name))
                yield from [f"./{name}"] if is_code or word == "." else ()
            yield from [word] if self.name == "mypy" and _RULES.fullmatch(word) else ()

    def _interpreter(self, place: Place, option: str) -> list[str]:
        return [option, place.seen(str(self.python.interpreter))] if self.python else []


class Mypy(_Checker):
    async def check(
        self, place: Place, tree: Digest, paths: list[RelPath], resident: Resident | None = None
    ) -> Checked:
        if not (configs := self._configs(tree)):
            return Checked([], set())
        is_listed = _MYPY_TARGETS.search(configs[0])
        targets = [] if is_listed else self._as_the_project_runs_it(tree) or ["."]
        completed, findings = await self._run(place, "mypy", targets, resident)
        names = "|".join(map(re.escape, self.definition.markers))
        if re.search(rf"(?m)^\S*({names}): ", completed.err) or (completed.status and not findings):
            raise completed.failure(Outcome.BAD_CONFIG)
        texts = Texts(self.store, tree)
        if not all(texts.line(finding.path, finding.line).isascii() for finding in findings):
            # After other than ASCII, only its older parser gives true columns.
            _, again = await self._run(place, "mypy-columns", ["--no-native-parser", *targets])
            first, second = ([(f.path, f.line, f.code) for f in run] for run in (findings, again))
            findings = again if first == second else findings
        return Checked(findings)

    async def _run(
        self, place: Place, cache: str, rest: list[str], resident: Resident | None = None
    ) -> tuple[Completed, list[Finding]]:
        program, *words = [*self.words(place), *self._interpreter(place, "--python-executable")]
        words += ["--hide-error-context", *rest, "--cache-dir"]
        completed = None
        if resident and self.python and _RESIDENT_MYPY[0] <= self.tool.numbers < _RESIDENT_MYPY[1]:
            # It reads its cache later too, so no other stage may write there.
            own = place.cache / ("mypy-own" if place.host.own else "mypy-resident") / self.root
            python = place.seen(str(self.python.interpreter)), "-c", _WITHOUT_CWD
            command = [*python, script("for_mypy.py"), *words, str(own)]
            completed = await resident(Start(command, self.root, self.environment(place)), ())
        words.append(str(place.cache / cache / self.root))
        completed = completed or await self.run(place, [program, *words])
        if completed.crashed:
            raise completed.failure()
        found = gcc_findings(completed.out, self.name, lambda name: place.relative(name, self.root))
        return completed, [f for f in found if f.severity is not Severity.INFORMATION]

    def stops_at(self, job: Job, finding: Finding) -> bool:
        return finding.code == "syntax"


class _PyrightDriver(ResidentDriver):
    def __init__(self, linter: ResidentLinter, place: Place) -> None:
        super().__init__(linter, place)
        self._reach = PyrightReach(linter.store, linter.is_source)

    def trees_in_use(self) -> list[Digest]:
        return [*super().trees_in_use(), self._reach.users.tree]

    def hints(self, old: Digest, new: Digest, paths: list[RelPath]) -> dict[str, object]:
        if (reached := self._reach.between(old, new)) is None:
            return {}
        return {"root": str(self.place.root), "known": paths, "reached": list(reached)}


class Pyright(_Checker):
    driver_type = _PyrightDriver

    async def check(
        self, place: Place, tree: Digest, paths: list[RelPath], resident: Resident | None = None
    ) -> Checked:
        if not self._configs(tree):
            return Checked([], set())
        words = [*self.words(place), *self._interpreter(place, "--pythonpath")]
        words += self._as_the_project_runs_it(tree)
        environment = self.environment(place) | {"PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"}
        completed = None
        if resident and _RESIDENT_PYRIGHT[0] <= self.tool.numbers < _RESIDENT_PYRIGHT[1]:
            # By the environment, as pip's pyright starts Node by itself.
            ahead = f"--import=data:text/javascript,{quote(script('for_pyright.mjs'))}"
            options = f"{environment.get('NODE_OPTIONS', '')} {ahead}"
            start = Start(words, self.root, environment | {"NODE_OPTIONS": options})
            completed = await resident(start, ())
        completed = completed or await place.run(words, self.root, environment)
        if completed.status > 1 or "Config " in completed.err:
            crashed = completed.status == 2
            raise completed.failure(Outcome.CRASHED if crashed else Outcome.BAD_CONFIG)
        findings = []
        for each in json.loads(completed.out[completed.out.find("{") :])["generalDiagnostics"]:
            if path := place.relative(each["file"]):
                severity = LEVELS.get(each["severity"], Severity.INFORMATION)
                where = span(each.get("range", (0, 0, 0, 0)))
                said = self.name, each.get("rule", ""), each["message"]
                findings.append(Finding(path, *where, severity, *said))
        return Checked(findings)
