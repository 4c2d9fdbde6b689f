"""What the full suite says of a change, from a run on a real copy, remembered on disk."""

import dataclasses
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from benchmarks.check.cases import Case
from benchmarks.check.clones import Clone
from benchmarks.check.suites import Outcome, run_reported
from benchmarks.twins import Change


@dataclass(frozen=True)
class Truth:
    broken: list[str]
    """The tests that fail with the change and not without it."""
    trouble: str = ""
    file: str = ""
    """Where the run is remembered. Remove it to run the suite again."""

    @property
    def caught(self) -> bool:
        return bool(self.broken or self.trouble)


@dataclass(frozen=True)
class Truths:
    copy: Clone
    folder: Path

    def of(self, case: Case) -> Truth:
        after = self.outcome(case.base, case.change)
        before = self.outcome(case.base, {}).failed if after.failed else []
        broken = sorted(set(after.failed) - set(before))
        return Truth(broken, after.trouble, str(self._file(case.base, case.change)))

    def outcome(self, commit: str, change: Change) -> Outcome:
        file = self._file(commit, change)
        if not file.exists():
            self.copy.move(commit, change)
            outcome = run_reported(self.copy)
            self.folder.mkdir(exist_ok=True)
            file.write_text(json.dumps(dataclasses.asdict(outcome)))
        return Outcome(**json.loads(file.read_text()))

    def _file(self, commit: str, change: Change) -> Path:
        key = repr((self.copy.project.packages, sorted(change.items())))
        return self.folder / f"{commit[:12]}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.json"
