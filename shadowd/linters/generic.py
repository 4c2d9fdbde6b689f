"""Linters that the settings define: any language server, or any command."""

import os
import shutil
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from pathspec import GitIgnoreSpec

from shadowd.entries import Change, Digest
from shadowd.lint.linter import Asking, Checked, CommandLinter, Linter, ServerLinter
from shadowd.lint.outputs import gcc_findings, sarif_findings
from shadowd.lint.place import Completed, Place
from shadowd.lint.positions import Texts, Unit
from shadowd.lint.project import Project
from shadowd.lint.report import Finding, LinterFailed, Outcome
from shadowd.paths import RelPath, relative
from shadowd.project.tools import Tool, search_path
from shadowd.settings import LinterSettings
from shadowd.system import SCRIPTS
from shadowd.workspace.change_feed import signatures

_FILES = "{files}"
_OWN_PROGRAMS = (f".venv/{SCRIPTS}", "node_modules/.bin")
_UNITS = {"characters": Unit.CODE_POINTS, "utf-16": Unit.UTF16, "bytes": Unit.BYTES}
# The programs that tell of findings by more than the status 1.
_EXIT_CODES: dict[str, Container[int]] = {
    "pylint": range(2, 32, 2),
    "phpcs": (1, 2, 3),
    "checkstyle": range(1, 126),
    **dict.fromkeys(("tsc", "vue-tsc", "yamllint", "luacheck"), (1, 2)),
    **dict.fromkeys(("psalm", "perlcritic"), (2,)),
    **dict.fromkeys(("stylelint", "swiftlint", "detekt", "tflint", "ansible-lint", "make"), (2,)),
}


def find(project: Project) -> Iterator[Linter]:
    for name, settings in project.job.settings.linters.items():
        if words := settings.command or settings.server:
            kind = Command if settings.command else Server
            yield kind(project, name, settings, _tool(project, words, settings.from_workspace))


def _tool(project: Project, words: Sequence[str], from_workspace: bool) -> Tool:
    own = [str(project.workspace / folder) for folder in _OWN_PROGRAMS]
    name = os.path.expanduser(words[0])
    program = shutil.which(
        str(project.workspace / name) if os.path.dirname(name) else name,
        path=os.pathsep.join([*own, search_path(project.host.environment)]),
    )
    program = os.path.normpath(program) if program else ""
    scripted = any(os.path.isfile(project.workspace / w) for w in words[1:] if not os.path.isabs(w))
    supplied = from_workspace or scripted or Path(program).is_relative_to(project.workspace)
    return Tool(program, "", supplied, f"install {words[0]}")


class _Configured(Linter):
    suffixes: frozenset[str] = frozenset()

    def __init__(self, project: Project, name: str, settings: LinterSettings, tool: Tool) -> None:
        super().__init__(project.job.store, tool)
        self.name = name
        self._settings = settings
        self._files = GitIgnoreSpec.from_lines(settings.files)
        self._config = GitIgnoreSpec.from_lines(settings.config_files)
        # An ignored one may be a link, or lie in a folder that is too large to follow.
        named = (project.workspace / name.lstrip("/") for name in settings.config_files)
        staged = project.job.store.trees
        self._outside = signatures(
            file
            for file in named
            if file.is_symlink()
            or not staged.find(project.job.base, relative(file, project.workspace))
        )
        usual = _FILES not in settings.command
        self.crosses_files = usual if settings.whole_project is None else settings.whole_project

    @property
    def identity(self) -> object:
        return super().identity, self._settings, tuple(self._outside)

    def checks(self, path: RelPath) -> bool:
        return self._files.match_file(path)

    def changes_config(self, change: Change) -> bool:
        """Changing the linter's own script is a way to silence it too."""
        words = (*self._settings.command, *self._settings.server)
        paths = {change.path, change.old_path}
        return any(map(self._config.match_file, paths)) or not paths.isdisjoint(
            map(os.path.normpath, words)
        )

    def environment(self, place: Place) -> dict[str, str]:
        environment = place.environment()
        own = (str(place.root / folder) for folder in _OWN_PROGRAMS)
        path = (
            os.pathsep.join([*own, environment["PATH"]])
            if self.tool.supplied
            else environment["PATH"]
        )
        return environment | {"PATH": path, "XDG_CACHE_HOME": str(place.cache)}


class Server(_Configured, ServerLinter):
    asking = Asking.OPENED

    def command(self, place: Place) -> Sequence[str]:
        return place.seen(self.tool.program), *self._settings.server[1:]

    def language(self, path: RelPath) -> str:
        return self._settings.language or super().language(path)


class Command(_Configured, CommandLinter):
    async def check(self, place: Place, tree: Digest, paths: list[RelPath]) -> Checked:
        rest, findings = self._settings.command[1:], []
        for names in self.arguments(paths) if _FILES in rest else [[]]:
            words = [each for word in rest for each in (names if word == _FILES else [word])]
            program = place.seen(self.tool.program)
            completed = await place.run([program, *words], "", self.environment(place), writes=True)
            found = list(self._read(place, Texts(self.store, tree), completed))
            found = [finding for finding in found if self.store.trees.file(tree, finding.path)]
            # A failure that names no place is not a clean result.
            if completed.crashed or (completed.status and not found):
                raise completed.failure()
            if completed.status and completed.status not in self._exit_codes():
                setting = f"linters.{self.name}.exit_codes"
                remedy = f"If that status only means findings, list it in {setting}."
                raise LinterFailed(Outcome.CRASHED, f"{completed.failure().detail}\n{remedy}")
            findings += found
        return Checked(findings)

    def _exit_codes(self) -> Container[int]:
        names = (Path(word).stem for word in self._settings.command)
        return self._settings.exit_codes or next(filter(None, map(_EXIT_CODES.get, names)), (1,))

    def is_outdated_by(self, path: RelPath) -> bool:
        """Nothing tells which files it reads."""
        return True

    def _read(self, place: Place, texts: Texts, completed: Completed) -> Iterator[Finding]:
        chosen = _UNITS.get(self._settings.columns)
        if self._settings.output == "gcc":
            for found in gcc_findings(
                f"{completed.out}\n{completed.err}", self.name, place.relative
            ):
                yield texts.finding(found, chosen or Unit.CODE_POINTS)
        elif completed.out.strip() or not completed.status:
            for found, unit in sarif_findings(completed.out, self.name, place.relative):
                yield texts.finding(found, chosen or unit)
