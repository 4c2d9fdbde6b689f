"""Takes a workspace through a plan's commits, and asks `check` about each case."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from benchmarks.check.cases import Case
from benchmarks.check.plans import Plan
from benchmarks.check.results import Result
from benchmarks.check.suites import compile_tests, run_plain
from benchmarks.check.truths import Truth
from benchmarks.check.verdicts import Verdict, ask
from benchmarks.twins import Change, put
from shadowd_client import Daemon, Shadow


@dataclass
class Walk:
    plan: Plan
    daemon: Daemon
    """A new one, which has no record of the project."""
    results: list[Result] = field(default_factory=list)
    costs: dict[str, Verdict] = field(default_factory=dict)
    plain: float = 0
    altered: list[str] = field(default_factory=list)
    """The commits at which the workspace was not the same afterwards."""

    def run(self, log: Callable[[Result], None]) -> None:
        plan, project = self.plan, self.plan.workspace.project
        bases = [case.base for case, _ in plan.cases] or [project.commit]
        plan.workspace.move(bases[0])
        compile_tests(plan.workspace)
        if plan.costs or (project.slow and any(c.kind == "regression" for c, _ in plan.cases)):
            self.plain = run_plain(plan.workspace)
        with self._at(bases[0]):
            self.costs["first"] = self._record()
        for base, cases in itertools.groupby(plan.cases, lambda pair: pair[0].base):
            with self._at(base):
                for case, truth in cases:
                    self.results.append(self._judge(case, truth))
                    log(self.results[-1])
        if plan.costs:
            with self._at(bases[-1]):
                self._record()
                self._small_edits(bases[-1])

    def _judge(self, case: Case, truth: Truth) -> Result:
        timed = case.kind == "regression"
        # The other kinds also show that a check brings the record up to date by itself.
        if timed:
            self._record()
        with self._shadow(case.change) as shadow:
            slow = timed and self.plan.workspace.project.slow
            first = ask(shadow, fail_fast=True) if slow else None
            verdict = ask(shadow)
        peer = self.plan.testmon.run(case) if timed and self.plan.testmon else None
        return Result(case, truth, verdict, first, peer)

    def _small_edits(self, base: str) -> None:
        workspace = self.plan.workspace
        path, python = workspace.project.core, workspace.project.runner == "pytest"
        source = (workspace.root / path).read_bytes()
        comment = b"# A comment.\n" if python else b"// A comment.\n"
        with self._shadow({path: comment + source}) as shadow:
            self.costs["comment"] = ask(shadow)
        # One of the cases if there is any, as it leaves more to remember than a comment.
        changes = [case.change for case, _ in self.plan.cases if case.base == base]
        with self._shadow(changes[-1] if changes else {path: source + comment}) as shadow:
            ask(shadow)
            self.costs["second"] = ask(shadow)

    def _record(self) -> Verdict:
        with self._shadow({}) as shadow:
            return ask(shadow)

    @contextlib.contextmanager
    def _at(self, commit: str) -> Iterator[None]:
        workspace = self.plan.workspace
        workspace.move(commit)
        before = workspace.digest()
        yield
        if workspace.digest() != before:
            self.altered.append(commit)

    @contextlib.contextmanager
    def _shadow(self, change: Change) -> Iterator[Shadow]:
        shadow = put(self.daemon.open(self.plan.workspace.root), change)
        yield shadow
        shadow.close(purge=True)
