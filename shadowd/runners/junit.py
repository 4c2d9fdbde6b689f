"""Any command that writes JUnit XML. It runs all its tests, as one group."""

import re
from collections.abc import Callable, Iterator, Mapping
from xml.etree import ElementTree

from shadowd.entries import Digest
from shadowd.executor.base import FILES, Command
from shadowd.paths import ROOT
from shadowd.project.tools import Tool
from shadowd.settings import JUNIT
from shadowd.testing.events import Event, Finished, OutputReader, brief
from shadowd.testing.record import Result, Status
from shadowd.testing.report import RunnerFailed, RunnerOutcome
from shadowd.testing.runner import Ask, Choice, Runner, Selection, Subject, changed

_GROUPS = frozenset(["all"])
_PLACE = re.compile(r"([\w./-]+\.\w+)(?::|\", line )(\d+)")


class JUnit(Runner):
    @classmethod
    def find(cls, subject: Subject, name: str) -> Iterator[Runner]:
        yield cls(subject, name, ROOT, Tool())

    def environment(self) -> object:
        return self.tool, self.status(self.tool.program)

    async def groups(self, ask: Ask) -> frozenset[str]:
        return _GROUPS

    async def choose(self, ask: Ask) -> Choice:
        if paths := [change.path for change in self.subject.changes if self.covers(change.path)]:
            return Choice(None, f"all, as {changed(paths)}")
        return Choice(frozenset(), "none of its files has changed")

    def command(self, selection: Selection, tree: Digest) -> Command:
        return Command(tuple(w.replace(JUNIT, f"{FILES}/junit.xml") for w in self.words), files={})

    def reader(self, selection: Selection, tree: Digest) -> OutputReader:
        return _ReportReader(self.locate)


class _ReportReader(OutputReader):
    def __init__(self, locate: Callable[[str], str]) -> None:
        super().__init__(ROOT)
        self._locate = locate

    def line(self, text: str, *, is_error: bool) -> Iterator[Event]:
        return iter(())

    def end(self, files: Mapping[str, bytes]) -> Iterator[Event]:
        """Some tools take the path for a folder, and write a file for each class."""
        reports = [data for name, data in sorted(files.items()) if name.endswith(".xml")]
        try:
            cases = [c for data in reports for c in ElementTree.fromstring(data).iter("testcase")]
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise RunnerFailed(RunnerOutcome.CRASHED, f"Its report is not XML: {error}.") from None
        yield from map(self._result, cases)
        yield from [Finished()] if reports else []

    def _result(self, case: ElementTree.Element) -> Result:
        id = ".".join(filter(None, (case.get("classname"), case.get("name")))) or "(no name)"
        fault = next((each for each in case if each.tag in ("failure", "error")), None)
        status = Status.PASSED if case.find("skipped") is None else Status.SKIPPED
        own, places, message = self._locate(case.get("file", "")), [], ""
        if fault is not None:
            status, message = Status.FAILED, fault.get("message") or fault.text or fault.tag
            named = ((self._locate(file), int(n)) for file, n in _PLACE.findall(fault.text or ""))
            places = [(path, line) for path, line in named if path and own in ("", path)]
        line = case.get("line", "")
        place = places[0] if places else (own, int(line) if line.isdecimal() else 0)
        return Result(min(_GROUPS), id, status, *place, brief(message))
