"""shellcheck, for any workspace with shell scripts."""

import json
import re
from collections.abc import Iterator
from typing import Any

from shadowd.entries import Digest
from shadowd.lint.linter import Checked, CommandLinter, Linter
from shadowd.lint.place import Place
from shadowd.lint.project import Project
from shadowd.lint.report import Finding, Fix, Severity, TextEdit
from shadowd.paths import RelPath, suffix

_SHEBANG = re.compile(rb"#! ?\S*/(env +(-S +)?)?(ba|da|k)?sh\b")
_LEVELS = {"error": Severity.ERROR, "warning": Severity.WARNING}
_PLACE = ("line", "column", "endLine", "endColumn")


def find(project: Project) -> Iterator[Linter]:
    paths = {p for change in project.job.changes for p in (change.path, change.old_path)}
    scripts = frozenset(p for p in paths if not suffix(p) and _SHEBANG.match(project.read(p)))
    if (
        scripts
        or project.files(r".*\.(sh|bash)")
        or any(suffix(p) in ShellCheck.suffixes for p in paths)
    ):
        linter = ShellCheck(
            project.job.store, project.on_path("shellcheck", "apt install shellcheck")
        )
        linter.scripts = scripts
        yield linter


class ShellCheck(CommandLinter):
    name = "shellcheck"
    suffixes = frozenset({".sh", ".bash"})
    crosses_files = False
    optional = True
    config_names = re.compile(r"\.?shellcheckrc")
    scripts: frozenset[RelPath] = frozenset()
    """Changed ones that have no extension."""

    @property
    def identity(self) -> object:
        return super().identity, self.scripts

    def checks(self, path: RelPath) -> bool:
        return super().checks(path) or path in self.scripts

    def environment(self, place: Place) -> dict[str, str]:
        """The user's own config shapes no report."""
        return {"PATH": place.environment()["PATH"], "HOME": str(place.cache), "LANG": "C.UTF-8"}

    async def check(self, place: Place, tree: Digest, paths: list[RelPath]) -> Checked:
        findings: list[Finding] = []
        for names in self.arguments(paths):
            words = [self.tool.program, "--format=json1", *names]
            if (completed := await place.run(words, "", self.environment(place))).status > 1:
                raise completed.failure()
            for comment in json.loads(completed.out)["comments"]:
                findings += [
                    self._finding(p, comment) for p in [place.relative(comment["file"])] if p
                ]
        return Checked(findings)

    def _finding(self, path: RelPath, said: Any) -> Finding:
        def place(holder: Any) -> tuple[int, int, int, int]:
            line, column, end_line, end_column = (holder[key] for key in _PLACE)
            return line, column, end_line, end_column

        parts = (said.get("fix") or {}).get("replacements", ())
        edits = tuple(TextEdit(path, *place(part), part["replacement"]) for part in parts)
        severity, code = (
            _LEVELS.get(said["level"], Severity.INFORMATION),
            f"SC{said['code']}",
        )
        fixes = (Fix(f"Fix {code}", False, edits),) if edits else ()
        return Finding(path, *place(said), severity, self.name, code, said["message"], fixes=fixes)
