"""The cases chosen for one project, with the clones and the truths that they need."""

import itertools
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from benchmarks.check import history, mutations, suites, testmon
from benchmarks.check.cases import Case
from benchmarks.check.clones import Clone, prepare
from benchmarks.check.projects import Project
from benchmarks.check.testmon import Testmon
from benchmarks.check.truths import Truth, Truths

PARTS = ("costs", "merged", "regressions", "mutations")


@dataclass(frozen=True)
class Plan:
    workspace: Clone
    cases: list[tuple[Case, Truth]]
    """Oldest first, so that the base moves as it does for a user."""
    testmon: Testmon | None
    costs: bool


def make(
    project: Project, origin: str, folder: Path, parts: Collection[str], names: Collection[str]
) -> Plan:
    """Runs whatever is not yet cached in the folder. No names means every case."""
    python = project.runner == "pytest"
    workspace = prepare(project, origin, folder / "workspace")
    extras = (suites.REPORTER, testmon.PACKAGE) if python else ()
    copy = prepare(project, str(workspace.root), folder / "copy", extras)
    truths, cases = Truths(copy, folder / "truths"), []

    def wanted(part: str, case: Case) -> bool:
        return part in parts and (not names or case.name in names)

    historical = "merged" in parts or "regressions" in parts
    for commit in history.recent(truths, project.regressions if historical else 0):
        if wanted("merged", commit.merged):
            cases.append((commit.merged, history.merged_truth(truths, commit)))
        if wanted("regressions", commit.regression):
            cases.append((commit.regression, truths.of(commit.regression)))

    peer = Testmon(copy, folder / "testmon") if python else None
    if peer:
        bases = [case.base for case, _ in cases if case.kind == "regression"]
        for earlier, base in itertools.pairwise([None, *bases]):
            peer.record(base, earlier)

    drawn = mutations.draw(copy, project.mutations if "mutations" in parts else 0)
    cases += [(case, truths.of(case)) for case in drawn if wanted("mutations", case)]
    return Plan(workspace, cases, peer, "costs" in parts and not names)
