"""shellcheck, for any workspace with shell scripts."""

import json
import re
from collections.abc import Iterator
from typing import Any

from shadowd.entries import Digest
from shadowd.lint.linter import Checked, CommandLinter, Linter
from shadowd.lint.outputs import LEVELS
from shadowd.lint.place import Place
from shadowd.lint.project import Project
from shadowd.lint.report import Finding, Fix, Severity, TextEdit
from shadowd.paths import RelPath, suffix
from shadowd.project.sources import matcher

_SHEBANG = re.compile(rb"#! ?\S*/(env +(-S +)?)?(ba|da|k)?sh\b")
_PLACE = ("line", "column", "endLine", "endColumn")


class ShellCheck(CommandLinter):
    scripts: frozenset[RelPath] = frozenset()
    """Changed ones that have no extension."""

    @classmethod
    def find(cls, project: Project, name: str) -> Iterator[Linter]:
        definition = project.definitions[name]
        paths = {p for change in project.job.changes for p in (change.path, change.old_path)}
        scripts = frozenset(p for p in paths if not suffix(p) and _SHEBANG.match(project.read(p)))
        changed = scripts or any(map(matcher(definition.files, any_case=True), paths))
        if changed or project.folders(definition.markers):
            linter = cls(project, name, project.on_path(name, definition.install))
            linter.variant = linter.scripts = scripts
            yield linter

    def checks(self, path: RelPath) -> bool:
        """One serves the whole workspace."""
        return self.is_source(path) or path in self.scripts

    def owns(self, path: RelPath) -> bool:
        return True

    def environment(self, place: Place) -> dict[str, str]:
        """The user's own config shapes no report."""
        return {"PATH": place.environment()["PATH"], "HOME": str(place.cache), "LANG": "C.UTF-8"}

    async def check(self, place: Place, tree: Digest, paths: list[RelPath]) -> Checked:
        findings: list[Finding] = []
        for names in self.arguments(paths):
            words = self.words(place, names)
            if (completed := await place.run(words, "", self.environment(place))).status > 1:
                raise completed.failure()
            for comment in json.loads(completed.out)["comments"]:
                if path := place.relative(comment["file"]):
                    findings.append(self._finding(path, comment))
        return Checked(findings)

    def _finding(self, path: RelPath, said: Any) -> Finding:
        def place(holder: Any) -> tuple[int, int, int, int]:
            line, column, end_line, end_column = (holder[key] for key in _PLACE)
            return line, column, end_line, end_column

        parts = (said.get("fix") or {}).get("replacements", ())
        edits = tuple(TextEdit(path, *place(part), part["replacement"]) for part in parts)
        severity = LEVELS.get(said["level"], Severity.INFORMATION)
        code = f"SC{said['code']}"
        fixes = (Fix(f"Fix {code}", False, edits),) if edits else ()
        return Finding(path, *place(said), severity, self.name, code, said["message"], fixes=fixes)
