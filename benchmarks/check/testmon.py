"""pytest-testmon on a change, warm on the same base."""

import dataclasses
import shutil
from dataclasses import dataclass
from pathlib import Path

from benchmarks.check.cases import Case
from benchmarks.check.clones import Clone
from benchmarks.check.suites import Outcome, compile_tests, run_reported

PACKAGE = "pytest-testmon==2.4.2"
# A `-m` in the project's options would otherwise turn its selection off.
_OPTIONS = ("--testmon", "--testmon-forceselect")
_DATA = ".testmondata"


@dataclass(frozen=True)
class Testmon:
    copy: Clone
    folder: Path
    """Its record of each base, as making one is not timed."""

    def record(self, commit: str, earlier: str | None) -> None:
        """Brings the record of the earlier commit, if there is one, up to this one."""
        if (self.folder / commit).exists():
            return
        self.copy.move(commit)
        self._restore(earlier)
        run_reported(self.copy, *_OPTIONS)
        (partial := self.folder / "partial").mkdir(parents=True, exist_ok=True)
        for file in self.copy.root.glob(f"{_DATA}*"):
            shutil.move(file, partial / file.name)
        partial.rename(self.folder / commit)

    def run(self, case: Case) -> Outcome:
        self.copy.move(case.base)
        compile_tests(self.copy)
        self.copy.move(case.base, case.change)
        self._restore(case.base)
        outcome = run_reported(self.copy, *_OPTIONS)
        # Status 5 is for no tests, which is a selection like any other.
        return dataclasses.replace(outcome, trouble="") if outcome.trouble[:2] == "5:" else outcome

    def _restore(self, commit: str | None) -> None:
        for file in self.copy.root.glob(f"{_DATA}*"):
            file.unlink()
        if commit:
            shutil.copytree(self.folder / commit, self.copy.root, dirs_exist_ok=True)
