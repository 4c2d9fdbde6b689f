"""Starts pytest or unittest with the probe."""

import contextlib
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
from shadowd.paths import RelPath, ancestors, basename, is_within, join, suffix
from shadowd.project.python import PythonEnvironment, find_environment
from shadowd.runners.python import uses
from shadowd.runners.python.carrying import carry
from shadowd.runners.python.projects import find_projects
from shadowd.testing.events import MARK
from shadowd.testing.record import Record
from shadowd.testing.runner import CarriedRecord, Runner, Selection, Subject

_COMPILED = frozenset({".c", ".h", ".cc", ".cpp", ".hpp", ".pyx", ".pxd", ".rs"})
_BUILDS = re.compile(rb"(?i)maturin|setuptools.rust|cython|scikit.build|meson|ext.modules")
_IGNORES_VARIABLES = re.compile(rb"#! ?(/.*/(?:python|pypy)[\d.]*) -\w*[EI]")


@functools.cache
def _probe() -> dict[str, bytes]:
    files = sorted(Path(__file__).with_name("probe").glob("*.py"))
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
        found = find_projects(subject)
        for root, project in (item for item in found.items() if item[1].runner == name):
            runner = cls(subject, name, root, project.tool)
            runner.python = project.python
            runner.nested = [inner for inner in found if inner != root and is_within(inner, root)]
            yield runner

    def environment(self) -> object:
        program = Path(self.tool.program)
        python = self.python or find_environment(program.parent, "", str(program))
        return self.tool, python, _probe()

    def test_files(self, tree: Digest) -> list[RelPath]:
        paths = super().test_files(tree)
        return [path for path in paths if not any(is_within(path, inner) for inner in self.nested)]

    def carry(self, record: Record, old: Digest, new: Digest) -> CarriedRecord:
        return carry(self, record, old, new)

    def inputs(self, record: Record, tree: Digest) -> dict[str, list[int]]:
        """With the files that were looked for in vain."""
        words, ignored = uses.of(record), self.subject.ignored
        paths = map(RelPath, uses.files_run(words) | uses.files_read(words))
        found = {p: self.status(p) for p in paths if not self.subject.store.trees.find(tree, p)}
        return {p: s for p, s in found.items() if not s or ignored & {p, *ancestors(p)}}

    def stops_all(self, group: str) -> bool:
        return not group.endswith(".py") or basename(group) in ("conftest.py", "__init__.py")

    def blind_spot(self, record: Record) -> str:
        """Tests that import something made from the source do not see it change."""
        subject, loaded = self.subject, uses.files_run(uses.of(record))
        paths = [c.path for c in subject.changes if c.old and is_within(c.path, self.root)]
        recipe = subject.read(self.file("pyproject.toml")) + subject.read(self.file("setup.py"))
        compiled = [path for path in paths if suffix(path) in _COMPILED]
        if compiled and _BUILDS.search(recipe) and not subject.is_built:
            return f"The tests use an older build of {compiled[0]}. Build it with `shadowctl run`."
        copies = (each for e in (self.python.editables if self.python else ()) for each in e.copies)
        for name in (name for name, folder in copies if folder.is_relative_to(subject.root)):
            changed, used = (any(f"/{name}/" in f"/{p}" for p in each) for each in (paths, loaded))
            if changed and not used:
                return f"The tests import an installed copy of {name}. Install it with -e."
        return ""

    def _command(
        self, words: list[str], selection: Selection, tree: Digest, files: dict[str, bytes]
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
        files = _probe() | files | {"plan.json": json.dumps(plan, default=list).encode()}
        paths = [FILES, self._source(tree), self.subject.environment.get("PYTHONPATH", "")]
        variables = {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
        return Command((*self._launch(words[0]), *words[1:]), variables, self.root, files=files)

    def _launch(self, program: str) -> list[str]:
        """pipx's scripts start Python with -E, which would keep the probe off its path."""
        if not self.python and (script := shutil.which(program, path=self.subject.search_path)):
            with contextlib.suppress(OSError), open(script, "rb") as file:
                if found := _IGNORES_VARIABLES.match(file.readline(1000)):
                    return [os.fsdecode(found[1]), script]
        return [program]

    def _source(self, tree: Digest) -> str:
        """`src`, where its packages are not installed from there, as CI would install them."""
        folder, trees = self.file("src"), self.subject.store.trees
        real = self.subject.root / folder
        if self.python and any(path.is_relative_to(real) for path in self.python.editable_folders):
            return ""
        entry = trees.find(tree, folder)
        names = trees.listing(entry.digest) if entry and not trees.file(tree, folder) else {}
        has_package = any(trees.file(tree, f"{folder}/{name}/__init__.py") for name in names)
        return str(real) if has_package and not any(name.endswith(".py") for name in names) else ""


class Pytest(PythonRunner):
    def command(self, selection: Selection, tree: Digest) -> Command:
        words = list(self.words) or [self.tool.program, *(["-m", "pytest"] if self.python else [])]
        words += ["-p", "shadowd_probe.for_pytest"]
        words += (f"--ignore={self.inside(folder)}" for folder in self.nested)
        return self._command(words, selection, tree, {})


class Unittest(PythonRunner):
    def command(self, selection: Selection, tree: Digest) -> Command:
        words = list(self.words) or [self.tool.program, *self._discovery(tree)]
        hook = {"sitecustomize.py": b"import shadowd_probe.for_unittest"}
        return self._command(words, selection, tree, hook)

    def _discovery(self, tree: Digest) -> list[str]:
        trees = self.subject.store.trees
        if trees.file(tree, self.file("manage.py")):
            return ["manage.py", "test", "--noinput"]
        paths = [self.inside(path) for path in self.test_files(tree)]
        start = posixpath.commonpath(list(map(posixpath.dirname, paths)) or [""])
        # Discovery enters packages only.
        if not start or trees.file(tree, self.file(join(start, "__init__.py"))):
            start = "."
        usual = all(basename(path).startswith("test") for path in paths)
        return ["-m", "unittest", "discover", "-s", start, *([] if usual else ["-p", "*test*.py"])]
