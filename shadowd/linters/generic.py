"""Linters that are data alone: any language server, or any command."""

import functools
import os
import shutil
from collections.abc import Container, Iterator
from pathlib import Path

from shadowd.entries import Change, Digest
from shadowd.lint.linter import FILES, Asking, Checked, CommandLinter, Linter, ServerLinter
from shadowd.lint.outputs import gcc_findings, github_findings, sarif_findings
from shadowd.lint.place import Completed, Place
from shadowd.lint.positions import Texts, Unit
from shadowd.lint.project import Project
from shadowd.lint.report import Finding, LinterFailed, Outcome
from shadowd.paths import ROOT, RelPath
from shadowd.project.tools import OWN_PROGRAMS, Tool, search_path
from shadowd.settings import LinterSettings
from shadowd.tasks import in_thread
from shadowd.workspace.change_feed import signatures

# The programs that tell of findings by more than the status 1.
_EXIT_CODES: dict[str, Container[int]] = {
    "pylint": range(2, 32, 2),
    "phpcs": (1, 2, 3),
    "checkstyle": range(1, 126),
    **dict.fromkeys(("tsc", "vue-tsc", "luacheck"), (1, 2)),
    **dict.fromkeys(("psalm", "perlcritic"), (2,)),
    **dict.fromkeys(("stylelint", "swiftlint", "detekt", "tflint", "ansible-lint", "make"), (2,)),
}


class _Plain(Linter):
    @classmethod
    def find(cls, project: Project, name: str) -> Iterator[Linter]:
        definition, workspace, job = project.definitions[name], project.workspace, project.job
        for root in project.folders(definition.markers) if definition.markers else [ROOT]:
            linter = cls(project, name, _tool(project, definition), root)
            # An ignored config may be a link, or lie in a folder that is too large to follow.
            named = (each.lstrip("/") for each in definition.config_files)
            tracked = functools.partial(job.store.trees.find, job.base)
            loose = (n for n in named if (workspace / n).is_symlink() or not tracked(n))
            linter.variant = tuple(signatures(workspace / each for each in loose))
            yield linter

    def changes_config(self, change: Change) -> bool:
        """Changing the linter's own script is a way to silence it too."""
        words = set(map(os.path.normpath, (*self.definition.command, *self.definition.server)))
        return super().changes_config(change) or bool(words & {change.path, change.old_path})

    def environment(self, place: Place) -> dict[str, str]:
        environment = place.environment()
        own = [str(place.root / folder) for folder in OWN_PROGRAMS if self.tool.supplied]
        path = os.pathsep.join([*own, environment["PATH"]])
        return environment | {"PATH": path, "XDG_CACHE_HOME": str(place.cache)}


def _tool(project: Project, definition: LinterSettings) -> Tool:
    words, workspace = definition.command or definition.server, project.workspace
    own, name = [str(workspace / folder) for folder in OWN_PROGRAMS], os.path.expanduser(words[0])
    path = os.pathsep.join([*own, search_path(project.host.environment)])
    program = shutil.which(str(workspace / name) if os.path.dirname(name) else name, path=path)
    program = os.path.normpath(program) if program else ""
    scripted = any(os.path.isfile(workspace / w) for w in words[1:] if not os.path.isabs(w))
    supplied = definition.from_workspace or scripted or Path(program).is_relative_to(workspace)
    return Tool(program, "", supplied, definition.install or f"install {words[0]}")


class PlainServer(_Plain, ServerLinter):
    asking = Asking.OPENED


class PlainCommand(_Plain, CommandLinter):
    @property
    def columns(self) -> Unit:
        """SARIF may say what it counts, so `check` converts them itself."""
        return Unit.CODE_POINTS

    def is_outdated_by(self, path: RelPath) -> bool:
        """Nothing tells which files it reads."""
        return True

    async def check(self, place: Place, tree: Digest, paths: list[RelPath]) -> Checked:
        findings = []
        for names in self.arguments(paths) if FILES in self.definition.command else [[]]:
            done = await self.run(place, self.words(place, names), writes=True)
            found = await in_thread(list, self._read(place, tree, done))
            if done.crashed or (done.status and not found):  # a failure must name a place
                raise done.failure()
            if done.status and done.status not in self._exit_codes():
                setting = f"linters.{self.name}.exit_codes"
                remedy = f"If that status only means findings, list it in {setting}."
                raise LinterFailed(Outcome.CRASHED, f"{done.failure().detail}\n{remedy}")
            findings += found
        return Checked(findings)

    def _exit_codes(self) -> Container[int]:
        names = (Path(word).stem for word in self.definition.command)
        return self.definition.exit_codes or next(filter(None, map(_EXIT_CODES.get, names)), (1,))

    def _read(self, place: Place, tree: Digest, done: Completed) -> Iterator[Finding]:
        locate = functools.partial(self.locate, place, tree)
        texts, chosen = Texts(self.store, tree), super().columns
        if self.definition.output != "sarif":
            read = github_findings if self.definition.output == "github" else gcc_findings
            for found in read(f"{done.out}\n{done.err}", self.name, locate):
                yield texts.finding(found, chosen)
        elif done.out.strip() or not done.status:
            for found, unit in sarif_findings(done.out, self.name, locate):
                yield texts.finding(found, chosen if self.definition.columns else unit)
