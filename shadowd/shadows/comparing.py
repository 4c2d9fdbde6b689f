"""Best of N: lints a group's shadows and ranks them."""

from dataclasses import dataclass

from shadowd.errors import Code, ShadowError
from shadowd.lint.job import LintOptions
from shadowd.lint.report import Severity
from shadowd.shadows.core import Core
from shadowd.shadows.linting import Linted, lint_revision
from shadowd.shadows.lookup import nearest
from shadowd.shadows.patch import tree_patches
from shadowd.store.shadows import Shadow
from shadowd.workspace.scanner import Progress


@dataclass(frozen=True, slots=True)
class Candidate:
    shadow: Shadow
    linted: Linted
    added: int
    removed: int

    def count(self, severity: Severity) -> int:
        return sum(finding.severity is severity for finding in self.linted.report.introduced)

    @property
    def rank(self) -> tuple[int, ...]:
        """Less is better. The order is public: see docs/review.md."""
        report = self.linted.report
        return (
            self.linted.changed_files == 0,
            self.count(Severity.ERROR),
            not report.complete,
            len(report.suppressions),
            self.count(Severity.WARNING),
            self.added + self.removed,
        )


async def compare(
    core: Core, group: str, cwd: str, options: LintOptions, progress: Progress
) -> list[Candidate]:
    """Best first; equals stay in the order of their opening."""
    candidates = []
    for shadow in await core.thread(_members, group, cwd):
        linted = await lint_revision(core, shadow, options, progress)
        candidates.append(Candidate(shadow, linted, *await core.thread(_size, shadow)))
    return sorted(candidates, key=lambda candidate: candidate.rank)


def _members(core: Core, group: str, cwd: str) -> list[Shadow]:
    members = nearest(core.store.shadows.in_group(group) if group.isprintable() else [], cwd)
    if not members:
        message = f"No open shadow is in a group {group[:100]!r}."
        raise ShadowError(Code.UNKNOWN_ID, message, "`shadowctl open --group G` puts one there.")
    if len(roots := sorted({str(member.workspace) for member in members})) > 1:
        message = f"Several workspaces have a group {group!r}: {', '.join(roots[:5])}."
        raise ShadowError(Code.AMBIGUOUS_ID, message, "Ask from inside the one that you mean.")
    return members


def _size(core: Core, shadow: Shadow) -> tuple[int, int]:
    patches = tree_patches(core.store, shadow.base, shadow.head)
    return sum(patch.added for patch in patches), sum(patch.removed for patch in patches)
