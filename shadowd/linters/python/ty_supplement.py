"""A second ty, for what fails at run time where the first does not look.

The first obeys the project's config, reads a stub in place of its module, and passes over scripts
that have no extension. None of that makes an ImportError acceptable.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from shadowd.entries import Digest
from shadowd.lint.job import Job
from shadowd.lint.linter import Findings, Linter
from shadowd.lint.project import Project
from shadowd.lint.report import Finding, LinterFailed, Severity
from shadowd.linters.python.server import bundled
from shadowd.linters.python.severity import BREAKING, TyJudge
from shadowd.linters.python.ty import Ty
from shadowd.paths import RelPath, path_within

_GLOB = re.compile(r"[*?\[\]{}\\]|^!")


class TySupplement(Ty):
    is_supplement = True
    navigates = False

    def __init__(self, project: Project, name: str, root: RelPath) -> None:
        super().__init__(project, name, root)
        job, self.tool = project.job, bundled(self.name)
        sides = job.base, job.head
        found = project.markers.passed_over
        self._stubs = frozenset(path for tree in sides for path in found.stubs(tree))
        self._scripts = frozenset(p for tree in sides for p in found.scripts(tree) if self.owns(p))
        self._everywhere = bool(self._stubs) or any(map(self.is_configured, sides))
        self.variant = self.variant, self._scripts, self._everywhere

    @classmethod
    def find(cls, project: Project, name: str) -> Iterator[Linter]:
        """Each with the ty that it supplements."""
        for first in Ty.find(project, name):
            second = cls(project, name, first.root)
            yield from (first, second) if second._everywhere or second._scripts else (first,)

    def checks(self, path: RelPath) -> bool:
        return path in self._scripts or (self._everywhere and super().checks(path))

    def passes_over(self, path: RelPath) -> bool:
        """It takes a file without an extension only by a pattern that is a plain name."""
        return super().passes_over(path) or (path in self._scripts and bool(_GLOB.search(path)))

    def language(self, path: RelPath) -> str:
        return "python"

    def notices(self) -> Iterable[str]:
        return ()

    def helper_files(self, tree: Digest) -> Mapping[RelPath, bytes]:
        return {}

    def hidden_files(self) -> Collection[RelPath]:
        return self._stubs

    def configuration(self) -> dict[str, object]:
        """These lists are added to the project's, and the later entry wins."""
        named = sorted(path for path in self._scripts if not self.passes_over(path))
        include = [path_within(path, self.root) for path in named]
        rules = {"all": "ignore"} | dict.fromkeys(BREAKING, "error")
        analysis: dict[str, object] = {"respect-type-ignore-comments": False}
        analysis |= {"allowed-unresolved-imports": ["!**"], "replace-imports-with-any": ["!**"]}
        return super().configuration() | {
            "src": {
                "respect-ignore-files": False,
                "include": [*include, "**"] if self._everywhere else include,
                "exclude": ["!**"],
            },
            "overrides": [{"include": ["**"], "rules": rules, "analysis": analysis}],
        }

    def judge(
        self, job: Job, tree: Digest, findings: list[Finding], before: Findings | None
    ) -> list[Finding]:
        judge = TyJudge(job, tree, before, False, self.python is not None)
        judged = (finding._replace(severity=judge.severity(finding)) for finding in findings)
        sure = ((f, f.path in self._scripts or judge.is_certain(f)) for f in judged)
        return [f if counts else f._replace(severity=Severity.INFORMATION) for f, counts in sure]

    def complaint(self, job: Job, before: Findings, after: Findings) -> LinterFailed | None:
        """The first ty speaks of the config."""
        return super().complaint(job, before, {p: f for p, f in after.items() if self.checks(p)})
