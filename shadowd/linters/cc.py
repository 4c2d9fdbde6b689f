"""C and C++, compiled for errors alone with the commands in `compile_commands.json`."""

import asyncio
import functools
import json
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from shadowd.entries import Digest
from shadowd.lint.linter import Checked, CommandLinter, Linter
from shadowd.lint.outputs import gcc_findings
from shadowd.lint.place import Place
from shadowd.lint.project import Project
from shadowd.lint.report import Finding
from shadowd.paths import ROOT, RelPath, is_within, parent, relative, suffix
from shadowd.project.tools import Tool
from shadowd.tasks import in_thread, together
from shadowd.text import readable

DATABASE = "compile_commands.json"

_PLACES = (DATABASE, f"*/{DATABASE}", f"build/*/{DATABASE}", f"out/build/*/{DATABASE}")
_UNITS = (".c", ".cc", ".cpp", ".cxx")
_WITH_A_VALUE = ("-o", "-MF", "-MT", "-MQ", "--serialize-diagnostics")
_NEEDLESS = re.compile(r"-c|-MM?D|-MP|-Wp,-MM?D,.*|-f(no-)?(diagnostics-color|color-diagnostics).*")
_ERROR = re.compile(r"(?m)^\S.*:\d+:\d+: (?:fatal )?error: .*")
_INCLUDED = re.compile(r"(?m)^\.+[ x!]+(.*)")


class _Unit(NamedTuple):
    folder: str
    words: tuple[str, ...]
    """Without the source file and the outputs."""


@functools.lru_cache(4)
def _read(file: Path, workspace: Path, stamp: int) -> dict[RelPath, _Unit]:
    """Empty if it cannot be read, or is another checkout's."""
    units: dict[RelPath, _Unit] = {}
    try:
        for entry in json.loads(readable(file.read_bytes())):
            folder = os.path.join(workspace, entry["directory"])
            source = os.path.normpath(os.path.join(folder, entry["file"]))
            given = entry.get("arguments") or shlex.split(entry["command"], posix=os.name != "nt")
            words = (
                word
                for before, word in zip(["", *given], given, strict=False)
                if before not in _WITH_A_VALUE and word not in _WITH_A_VALUE
                if not _NEEDLESS.fullmatch(word) and not word.endswith(("ccache", "distcc"))
                if os.path.normpath(os.path.join(folder, word)) != source
            )
            if Path(source).is_relative_to(workspace):
                units.setdefault(RelPath(relative(source, workspace)), _Unit(folder, tuple(words)))
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}
    return units


class CCompiler(CommandLinter):
    def __init__(self, project: Project, name: str, root: RelPath, file: Path) -> None:
        stamp = file.stat().st_mtime_ns
        self._units, self._importers = (
            _read(file, project.workspace, stamp),
            project.markers.importers,
        )
        program = next((unit.words[0] for unit in self._units.values() if unit.words), "")
        super().__init__(project, name, Tool(program, "", True), root)
        self.variant = file, stamp

    @classmethod
    def find(cls, project: Project, name: str) -> Iterator[Linter]:
        """The database is nearly always ignored, and serves the outermost project below it."""
        folders = project.folders(project.definitions[name].markers)
        roots = [f for f in folders if not any(f != up and is_within(f, up) for up in folders)]
        for root in roots or [ROOT]:
            files = (
                file for top in project.disks for p in _PLACES for file in (top / root).glob(p)
            )
            linters = (cls(project, name, root, file) for file in files if file.is_file())
            if linter := next((each for each in linters if each._units), None):
                yield linter

    def owns(self, path: RelPath) -> bool:
        return True

    def is_outdated_by(self, path: RelPath) -> bool:
        """Headers may be generated."""
        return self.is_source(path) or path.endswith(DATABASE)

    def reach(self, project: Project) -> set[RelPath]:
        job = project.job
        changed = {p for c in job.changes for p in (c.path, c.old_path) if self.is_source(p)}
        return self._importers.of(job.head, changed, self.is_source, transitive=True)

    def _unit(self, path: RelPath) -> _Unit | None:
        """A file that the build does not list yet is compiled as its neighbours are."""
        alike = (p for p in self._units if suffix(p) == suffix(path) and parent(p) == parent(path))
        return self._units.get(path) or next(map(self._units.get, alike), None)

    async def check(self, place: Place, tree: Digest, paths: list[RelPath]) -> Checked:
        users = await in_thread(self._importers.of, tree, paths, self.is_source, transitive=True)
        turns = asyncio.Semaphore(os.cpu_count() or 1)
        findings, covered = list[Finding](), set[RelPath]()

        async def compile_one(path: RelPath, unit: _Unit) -> None:
            inside = Path(unit.folder).is_relative_to(place.workspace)
            folder = relative(unit.folder, place.workspace) if inside else ""
            words = [*map(place.seen, unit.words), "-fsyntax-only", "-H", str(place.root / path)]
            async with turns:
                done = await place.run(words, folder, self.environment(place) | {"LC_ALL": "C"})
            errors = _ERROR.findall(done.err)
            if done.crashed or (done.status and not errors):
                raise done._replace(err=_INCLUDED.sub("", done.err)).failure()
            included = (place.relative(name, folder) for name in _INCLUDED.findall(done.err))
            covered.update([path], filter(None, included))
            for found in gcc_findings("\n".join(errors), self.name, RelPath):
                if (where := place.relative(found.path, folder)) in known:
                    findings.append(found._replace(path=RelPath(where or path)))
                else:  # in a header that is not at fault itself
                    message = f"{found.message} (in {place.in_real_terms(found.path)})"
                    findings.append(Finding(path, 1, 1, 1, 1, *found[5:8], message))

        known = {*paths, *users}
        units = ((p, self._unit(p)) for p in sorted(known) if suffix(p) in _UNITS)
        await together(compile_one(path, unit) for path, unit in units if unit)
        return Checked(findings, covered)
