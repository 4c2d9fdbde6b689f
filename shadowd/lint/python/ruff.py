"""ruff, which sees one file at a time."""

from collections.abc import Sequence

from shadowd.entries import Change, Digest
from shadowd.lint.job import Job
from shadowd.lint.linter import Findings
from shadowd.lint.python.bundled import BundledLinter
from shadowd.lint.python.config import CONFIG_FILES, config_changed, configures, ruff_config
from shadowd.lint.report import Finding, Severity
from shadowd.paths import ROOT, RelPath, ancestors, basename, join

# ruff's own defaults fault correct code for its style. Syntax too new for the project is left to
# ty, which knows its Python version.
DEFAULT_RULES = 'target-version = "py314"\nlint.select = ["F"]\n'


class Ruff(BundledLinter):
    name = "ruff"
    crosses_files = False

    @staticmethod
    def command() -> Sequence[str]:
        from ruff import find_ruff_bin

        return find_ruff_bin(), "server"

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
