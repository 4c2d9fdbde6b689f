"""All that was measured for one case. It is one line of the log."""

import dataclasses
import json
from dataclasses import dataclass

from benchmarks.check.cases import Case
from benchmarks.check.clones import Clone
from benchmarks.check.suites import Outcome
from benchmarks.check.truths import Truth
from benchmarks.check.verdicts import Verdict, false_blames, missed_tests, misses_case


@dataclass(frozen=True)
class Result:
    case: Case
    truth: Truth
    check: Verdict
    fail_fast: Verdict | None = None
    testmon: Outcome | None = None

    @property
    def ran(self) -> int:
        """With `fail_fast`'s, which the full check did not have to run again."""
        return self.check.ran + (self.fail_fast.ran if self.fail_fast else 0)

    @property
    def time(self) -> float:
        return self.check.time + (self.fail_fast.time if self.fail_fast else 0)

    @property
    def missed(self) -> bool:
        return misses_case(self.check, self.truth)

    @property
    def missed_tests(self) -> list[str]:
        return missed_tests(self.check.blamed, self.truth)

    @property
    def false_blames(self) -> list[str]:
        return false_blames(self.check.blamed, self.truth)

    def summary(self) -> str:
        faults = {
            "MISSED": self.missed,
            f"{len(self.missed_tests)} tests missed": self.missed_tests,
            f"{len(self.false_blames)} blamed falsely": self.false_blames,
            self.check.error: self.check.error,
        }
        figures = f"{len(self.truth.broken)} broken, ran {self.ran} of {self.check.total}"
        said = "".join(f"; {fault}" for fault, present in faults.items() if present)
        return f"{self.case.name}: {figures} in {self.time:.1f} s{said}"

    def line(self, clone: Clone) -> str:
        case = self.case
        fields = {
            "name": case.name,
            "project": clone.project.name,
            "kind": case.kind,
            "description": case.description,
            "base": case.base,
            "missed": self.missed,
            "missed_tests": self.missed_tests,
            "false_blames": self.false_blames,
            **{key: value for key, value in dataclasses.asdict(self).items() if key != "case"},
            "diff": case.diff(clone),
        }
        return json.dumps(fields, default=str)
