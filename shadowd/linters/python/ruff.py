"""ruff, which sees one file at a time."""

import json
from typing import Any

from shadowd.entries import Change, Digest
from shadowd.lint.job import Job
from shadowd.lint.linter import Asking, Findings
from shadowd.lint.place import Place
from shadowd.lint.report import Finding, Fix, Severity, TextEdit
from shadowd.linters.python.config import CONFIG_FILES, config_changed, configures, ruff_config
from shadowd.linters.python.server import PythonServer
from shadowd.paths import ROOT, RelPath, ancestors, basename, join


class Ruff(PythonServer):
    asking = Asking.OPENED
    navigates = False
    oldest = (0, 5, 3)

    async def fixes(self, place: Place, findings: list[Finding]) -> list[tuple[Fix, ...]]:
        """Only its command line says which fixes are safe."""
        path = findings[0].path
        words = [self.tool.program, "check", "--no-fix", "--no-fix-only", "--no-cache"]
        words += ["--exit-zero", "--output-format=json", str(place.root / path)]
        if (completed := await self.run(place, words)).status:
            raise completed.failure()

        def ends(holder: Any) -> tuple[int, int, int, int]:
            start, end = holder["location"], holder["end_location"]
            return start["row"], start["column"], end["row"], end["column"]

        by_place = {
            (*ends(each), each["code"]): Fix(
                fix["message"] or f"Fix {each['code']}",
                fix["applicability"] == "safe",
                tuple(TextEdit(path, *ends(edit), edit["content"]) for edit in fix["edits"]),
            )
            for each in json.loads(completed.out)
            if (fix := each["fix"])
        }
        found = (by_place.get((*finding[1:5], finding.code)) for finding in findings)
        return [(fix,) if fix else () for fix in found]

    def changes_config(self, change: Change) -> bool:
        return config_changed(self.store, change, ruff_config)

    def judge(
        self, job: Job, tree: Digest, findings: list[Finding], before: Findings | None
    ) -> list[Finding]:
        """Unless the project says otherwise, a package may import names just to export them."""

        def harmless(finding: Finding) -> bool:
            exported = finding.code == "F401" and basename(finding.path) == "__init__.py"
            return exported and not self._configured(job, tree, finding.path)

        return [f._replace(severity=Severity.INFORMATION) if harmless(f) else f for f in findings]

    def _configured(self, job: Job, tree: Digest, path: RelPath) -> bool:
        return self.name in self.layout.configured_outside or any(
            configures("ruff", name, job.read(tree, join(folder, name)))
            for folder in (*ancestors(path), ROOT)
            for name in CONFIG_FILES
            if self.store.trees.file(tree, join(folder, name))
        )
