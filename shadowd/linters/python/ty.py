"""ty, which sees across files and so finds what a rename breaks."""

import re
from collections.abc import Iterable, Mapping

from shadowd.entries import Change, Digest
from shadowd.lint.job import Job
from shadowd.lint.linter import Asking, Findings
from shadowd.lint.reach import Reach
from shadowd.lint.report import Finding, LinterFailed, Outcome, Unchecked
from shadowd.linters.python.config import config_changed, configures, ty_config
from shadowd.linters.python.imports import unseen_importers
from shadowd.linters.python.server import PythonServer, bundled
from shadowd.linters.python.severity import TyJudge
from shadowd.linters.python.ty_reach import TyReach
from shadowd.paths import RelPath, join
from shadowd.project.python import NO_ENVIRONMENT, TY_TABLES
from shadowd.project.sources import source_bytes

_SHAPES_SEARCH_PATH = re.compile(r"(src|python)(/__init__\.pyi?)?")

# Check the code for every platform and in a tracked dist/. `severity.py` weighs `type: ignore`.
_DEFAULTS = b"""\
environment.python-platform = "all"
src.exclude = ["!**/dist/"]
analysis.respect-type-ignore-comments = false
"""


class Ty(PythonServer):
    asking = Asking.WORKSPACE
    oldest = (0, 0, 2)

    def notices(self) -> Iterable[str]:
        return [*super().notices(), *([] if self.python else [NO_ENVIRONMENT])]

    def changes_config(self, change: Change) -> bool:
        return config_changed(self.store, change, ty_config)

    def needs_restart(self, change: Change) -> bool:
        # ty settles its search paths when it starts, and keeps what it read through a link.
        inner = change.path.removeprefix(f"{self.root}/")
        if not (change.old and change.new) and _SHAPES_SEARCH_PATH.fullmatch(inner):
            return True
        return change.has_link or self.changes_config(change)

    def new_reach(self) -> Reach | None:
        """What shows of a module differs between versions."""
        return TyReach(self) if self.tool.numbers[:2] == bundled(self.name).numbers[:2] else None

    def settings(self) -> Mapping[str, object]:
        return {"diagnosticMode": "workspace", "configuration": self.configuration()}

    def configuration(self) -> dict[str, object]:
        return {
            "environment": {"python": str(self.layout.python_folder(self.root))},
            # The stage holds only what should be checked, so no ignore file may silence it.
            "src": {"respect-ignore-files": False},
        }

    def is_configured(self, tree: Digest) -> bool:
        return self.name in self.layout.configured_outside or any(
            configures("ty", name, source_bytes(self.store, entry))
            for name, _ in TY_TABLES
            if (entry := self.store.trees.file(tree, join(self.root, name)))
        )

    def helper_files(self, tree: Digest) -> Mapping[RelPath, bytes]:
        """A config of our own also stops ty's search for a project from leaving the stage."""
        in_outer_project = (
            not self.root
            and not self.store.trees.file(tree, "pyproject.toml")
            and any(file.name == "pyproject.toml" for file, _ in self.layout.outer_config)
        )
        has_config = in_outer_project or self.is_configured(tree)
        return {} if has_config else {join(self.root, "ty.toml"): _DEFAULTS}

    def judge(
        self, job: Job, tree: Digest, findings: list[Finding], before: Findings | None
    ) -> list[Finding]:
        has_environment = self.python is not None
        judge = TyJudge(job, tree, before, self.is_configured(tree), has_environment)
        return [finding._replace(severity=judge.severity(finding)) for finding in findings]

    def complaint(self, job: Job, before: Findings, after: Findings) -> LinterFailed | None:
        for path, findings in after.items():
            if findings and path.endswith(".toml"):
                return LinterFailed(Outcome.BAD_CONFIG, f"{path}: {findings[0].summary}")
            if any(finding.code == "panic" for finding in findings):
                return LinterFailed(Outcome.CRASHED, f"it failed while checking {path}")
        return None

    def blind_spots(self, job: Job, findings: Findings) -> list[Unchecked]:
        return [] if job.options.quick else unseen_importers(job, findings)
