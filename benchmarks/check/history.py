"""Cases from a project's commits that changed both source and tests."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.check.cases import Case
from benchmarks.check.truths import Truth, Truths


@dataclass(frozen=True)
class Commit:
    merged: Case
    """All of the commit, made to its parent."""
    regression: Case
    """The source part of the commit, undone."""


def recent(truths: Truths, count: int) -> list[Commit]:
    """The last commits whose regression breaks a test, oldest first."""
    breaking = (commit for commit in _commits(truths) if truths.of(commit.regression).broken)
    return list(itertools.islice(breaking, count))[::-1]


def merged_truth(truths: Truths, commit: Commit) -> Truth:
    """Needs a run of the parent only if something fails at the commit."""
    failed = truths.outcome(commit.regression.base, {}).failed
    before = truths.outcome(commit.merged.base, {}).failed if failed else []
    return Truth(sorted(set(failed) - set(before)))


def _commits(truths: Truths) -> Iterator[Commit]:
    clone, project = truths.copy, truths.copy.project
    log = clone.git("log", "--first-parent", "--format=%H %s", project.commit).decode()
    entries = [line.partition(" ") for line in log.splitlines()]
    for (commit, _, subject), (parent, _, _) in itertools.pairwise(entries):
        paths = clone.paths("diff", "--no-renames", parent, commit)
        source = [path for path in paths if project.is_source(path)]
        if source and any(map(project.is_test, paths)):
            name, about = f"{project.name}-{commit[:8]}", f"{commit} {subject}"
            whole = {path: clone.read(commit, path) for path in paths}
            undone = {path: clone.read(parent, path) for path in source}
            yield Commit(
                Case(f"{name}-merged", "merged", about, parent, whole),
                Case(f"{name}-undone", "regression", about, commit, undone),
            )
