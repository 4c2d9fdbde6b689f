"""Finds the Python projects that have tests, and starts pytest or unittest with the probe."""

import functools
import json
import os
import posixpath
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from shadowd.entries import Digest
from shadowd.executor.base import FILES, Command
from shadowd.paths import ROOT, RelPath, ancestors, basename, is_within, join, parent
from shadowd.project.python import PythonEnvironment, find_environment
from shadowd.project.tools import Tool
from shadowd.runners.python.carrying import carry, files_run, used_by
from shadowd.testing.events import MARK
from shadowd.testing.record import Record
from shadowd.testing.runner import Carried, Runner, Selection, Subject

_CONFIGURED = re.compile(rb"(?m)^\[(?:tool[.:])?pytest\b")
_OF_UNITTEST = re.compile(
    rb"(?m)^class \w+\([\w., ]*TestCase\b|^(?:import|from) unittest(?!.*mock)"
)
_OF_PYTEST = re.compile(rb"(?m)^(?:(?:import|from) pytest\b|(?:async )?def test)")
_HAS_TESTS = re.compile(rb"(?m)^\s*(?:async )?def test|^class \w*Test")


@functools.cache
def _probe() -> dict[str, bytes]:
    files = Path(__file__).with_name("probe").glob("*.py")
    return {f"shadowd_probe/{file.name}": file.read_bytes() for file in files}


class PythonRunner(Runner):
    traces = True
    is_parallel = False
    variant = r"\[.*\]$"
    python: PythonEnvironment | None
    nested: list[RelPath]
    """The folders below its own that another runner has."""

    @classmethod
    def find(cls, subject: Subject, name: str) -> Iterator[Runner]:
        found = _projects(subject)
        for root, (kind, python) in found.items():
            if kind == name:
                runner = cls(subject, name, root, _tool(subject, name, python))
                runner.python = python
                runner.nested = [
                    other for other in found if other != root and is_within(other, root)
                ]
                yield runner

    def environment(self) -> object:
        program = Path(self.tool.program)
        return (
            self.tool,
            self.python or find_environment(program.parent, "", str(program)),
            _probe(),
        )

    def test_files(self, tree: Digest) -> list[RelPath]:
        paths = super().test_files(tree)
        return [path for path in paths if not any(is_within(path, inner) for inner in self.nested)]

    def carry(self, record: Record, old: Digest, new: Digest) -> Carried:
        return carry(self, record, old, new)

    def inputs(self, record: Record, tree: Digest) -> dict[str, list[int]]:
        words, trees = used_by(record), self.subject.store.trees
        paths = files_run(words) | {
            word[1:] for word in words if word[0] == "<" and word[-1] != "/"
        }
        return {p: self.status(p) for p in paths if not trees.find(tree, p) and self._is_ignored(p)}

    def _is_ignored(self, path: str) -> bool:
        above = (RelPath(path), *ancestors(RelPath(path)))
        return not self.subject.ignored.isdisjoint(above) or not self.status(path)

    def stops_all(self, group: str) -> bool:
        return not group.endswith(".py") or basename(group) in ("conftest.py", "__init__.py")

    def blind_spot(self, record: Record) -> str:
        """An ordinary install is a copy, and would hide every change."""
        loaded = files_run(used_by(record))
        for change in self.subject.changes if self.python else ():
            if change.path.endswith(".py") and change.old and change.path not in loaded:
                for name, project in self._copies():
                    used = any(f"/{name}/" in f"/{path}" for path in loaded)
                    if (
                        not used
                        and f"/{name}/" in f"/{change.path}"
                        and is_within(change.path, project)
                    ):
                        return f"The tests import an installed copy of {name}. Install it with -e."
        return ""

    def _copies(self) -> Iterator[tuple[str, str]]:
        root = self.subject.root
        for found in self.python.editables if self.python else ():
            own = ((name, folder) for name, folder in found.copies if folder.is_relative_to(root))
            yield from ((name, "/".join(folder.relative_to(root).parts)) for name, folder in own)

    def _command(
        self, words: list[str], selection: Selection, tree: Digest, **files: str
    ) -> Command:
        plan = {
            "mark": MARK,
            "up": posixpath.relpath(".", self.root or "."),
            "groups": selection.groups,
            "other_groups": selection.other_groups,
            "only": selection.only and [id for _, id in selection.only],
            "skip": [id for _, id in selection.skip],
            "first": selection.first,
        }
        given = {
            "plan.json": json.dumps(plan, default=list),
            **{f"{k}.py": v for k, v in files.items()},
        }
        paths = [FILES, *self._sources(tree), self.subject.environment.get("PYTHONPATH", "")]
        variables = {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
        if not self.is_customised:
            is_python = basename(self.tool.program).startswith("py") and "pytest" not in basename(
                self.tool.program
            )
            words = [self.tool.program, *words[1 if is_python else 3 :]]
        texts = {name: text.encode() for name, text in given.items()}
        return Command(tuple(words), variables, self.root, files=_probe() | texts)

    def _sources(self, tree: Digest) -> list[str]:
        """`src`, where its packages are not installed from there, as CI would install them."""
        folder, trees = self.file("src"), self.subject.store.trees
        real = self.subject.root / folder
        if self.python and any(path.is_relative_to(real) for path in self.python.editable_folders):
            return []
        entry = trees.find(tree, folder)
        names = trees.listing(entry.digest) if entry and not trees.file(tree, folder) else {}
        has_package = any(trees.file(tree, f"{folder}/{name}/__init__.py") for name in names)
        has_modules = any(name.endswith(".py") for name in names)
        return [str(real)] if has_package and not has_modules else []


class Pytest(PythonRunner):
    def command(self, selection: Selection, tree: Digest) -> Command:
        ignored = (f"--ignore={self.inside(folder)}" for folder in self.nested)
        words = [*self.words, "-p", "shadowd_probe.for_pytest", *ignored]
        return self._command(words, selection, tree)


class Unittest(PythonRunner):
    def command(self, selection: Selection, tree: Digest) -> Command:
        words = list(self.words)
        if not self.is_customised:
            words = [*words, *self._discovery(tree)]
        return self._command(
            words, selection, tree, sitecustomize="import shadowd_probe.for_unittest"
        )

    def _discovery(self, tree: Digest) -> list[str]:
        trees = self.subject.store.trees
        if trees.file(tree, self.file("manage.py")):
            return ["manage.py", "test", "--noinput"]
        paths = [self.inside(path) for path in self.test_files(tree)]
        start = posixpath.commonpath(list(map(posixpath.dirname, paths)) or [""])
        is_package = trees.file(tree, self.file(join(start, "__init__.py")))
        pattern = (
            "test*.py" if all(basename(path).startswith("test") for path in paths) else "*test*.py"
        )
        # Discovery enters packages only.
        return [
            "-m",
            "unittest",
            "discover",
            "-s",
            "." if is_package else start or ".",
            "-p",
            pattern,
        ]


@functools.lru_cache(1)
def _projects(subject: Subject) -> dict[RelPath, tuple[str, PythonEnvironment | None]]:
    """By folder, the runner's name and its environment."""
    definition, own = subject.definitions["pytest"], subject.settings.tests
    markers = subject.named(definition.markers)
    configured = {
        parent(path)
        for path in markers
        if basename(path).startswith("pytest.") or _CONFIGURED.search(subject.read(path))
    }
    folders, tests = {ROOT, *map(parent, markers)}, dict[RelPath, list[RelPath]]()
    for path in subject.named(subject.definitions["unittest"].test_files):
        tests.setdefault(next(up for up in (*ancestors(path), ROOT) if up in folders), []).append(
            path
        )
    asked = [n for n in ("pytest", "unittest") if n in own and (own[n].enabled or own[n].command)]
    outer = find_environment(subject.root, subject.settings.python, subject.python_prefix)
    found: dict[RelPath, tuple[str, PythonEnvironment | None]] = {}
    for root in sorted({*tests, *configured, *([ROOT] if asked else [])}):
        python = find_environment(subject.root / root, "", "") if root else None
        above = next((up for up in (*ancestors(root), ROOT) if root and up in found), None)
        if above is not None and not python and not _stands_alone(subject, root, above, outer):
            continue
        python = python or outer
        sources = functools.partial(map, subject.read, tests.get(root, ()))
        if (
            root not in configured
            and not (asked and not root)
            and not any(map(_HAS_TESTS.search, sources()))
        ):
            continue
        has_pytest = _tool(subject, "pytest", python).program
        is_django = subject.read(join(root, "manage.py")) and root not in configured
        plain = any(map(_OF_UNITTEST.search, sources())) and not any(
            map(_OF_PYTEST.search, sources())
        )
        kind = "unittest" if plain and (is_django or not has_pytest) else "pytest"
        if plain and "pytest" in own and own["pytest"].enabled is False:
            kind = "unittest"
        found[root] = (asked[0] if asked and not root else kind), python
    return found


def _stands_alone(
    subject: Subject, root: RelPath, above: RelPath, python: PythonEnvironment | None
) -> bool:
    """A project within another, with no environment of its own, is run by the outer one's runner.

    Unless that names its test folders. The inner one is then a member if it is installed, and
    otherwise an example.
    """
    names = subject.definitions["pytest"].markers
    configs = (subject.read(join(above, name)) for name in names)
    listed = next(
        filter(
            None, (re.search(rb"(?m)^testpaths\b[^\]\n]*(?:\n\s+[^\]\n]*)*", c) for c in configs)
        ),
        None,
    )
    top = root[len(above) :].lstrip("/").partition("/")[0]
    if not listed or os.fsencode(top) in listed[0]:
        return False
    real = subject.root / root
    if python and any(path.is_relative_to(real) for path in python.editable_folders):
        return True
    if any(is_within(change.path, root) for change in subject.changes):
        subject.notices.append(f"The tests in {root} did not run, as it is not installed.")
    return False


def _tool(subject: Subject, name: str, python: PythonEnvironment | None) -> Tool:
    """Without an environment, it is what the caller's shell would start."""
    if not python:
        programs = ("pytest",) if name == "pytest" else ("python3", "python")
        found = (shutil.which(program, path=subject.search_path) for program in programs)
        return Tool(next(filter(None, found), ""))
    if name != "pytest":
        return Tool(str(python.interpreter), python.version)
    records = (info for site in python.site_folders for info in site.glob("pytest-[0-9]*-info"))
    if not (record := next(records, None)):
        return Tool()
    return Tool(str(python.interpreter), record.stem.partition("-")[2])
