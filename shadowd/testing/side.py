"""One runner's tests on one of the two trees: runs those whose results are not known."""

import functools
import itertools
import math
import signal
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace

from shadowd.entries import Digest
from shadowd.executor.base import Command
from shadowd.executor.remote import despite_lost_workers
from shadowd.tasks import in_thread, side_by_side
from shadowd.testing.attempt import NOBODY, Attempt
from shadowd.testing.batches import split
from shadowd.testing.events import Counted, Event, Listed, Shared, brief
from shadowd.testing.launcher import Launcher
from shadowd.testing.record import Key, Record, Result, Status
from shadowd.testing.report import RunnerFailed, RunnerOutcome
from shadowd.testing.runner import Runner, Selection
from shadowd.workspace.scanner import Progress

_UNKNOWN, _NEW, _QUIET = 300.0, 60.0, 900.0  # seconds for a test, a new test, and a build
_SLACK, _SLACK_AFTER_A_HANG, _SLOWER = 10.0, 2.0, 10
_MAX_INTERRUPTIONS = 25
_SIGNALS = {128 + each.value: each.name for each in signal.Signals}


class Interrupted(Exception):
    """A failure has been seen, and the caller wants to know at once."""


@dataclass(eq=False)
class Side:
    runner: Runner
    launcher: Launcher
    environment: str
    """A record holds for one such environment."""
    activity: str
    progress: Progress
    record: Record = field(default_factory=Record)
    earlier: Record = field(default_factory=Record)
    """Of another tree, for how long the tests take."""
    first: tuple[str, ...] = ()
    ran: set[Key] = field(default_factory=set)
    batches: dict[str, Selection] = field(default_factory=dict)
    """The one in which each group ran."""
    interrupting: set[Key] = field(default_factory=set)
    """The tests that have hung or died."""
    workers: Counter[str] = field(default_factory=Counter)
    """How many tests each has run, repeats included."""
    changed: bool = False
    """Whether the record holds something that is not saved."""
    _done: int = 0
    _planned: int = 0
    _slack: float = _SLACK

    @property
    def tree(self) -> Digest:
        return self.launcher.action.tree

    async def ask(self, command: Command) -> str:
        question = repr((command.words, command.cwd))
        if question not in self.record.answers:
            self.progress(f"Asking {self.runner.name} for its tests", 0, 0)
            command = replace(command, timeout=self.runner.timeout or _UNKNOWN)
            ended, output, complaint = await self.launcher.output(command)
            if ended.status:
                outcome = RunnerOutcome.TIMED_OUT if ended.timed_out else RunnerOutcome.CRASHED
                raise RunnerFailed(outcome, f"It could not list its tests:\n{brief(complaint)}")
            self.record.answers[question], self.changed = output.decode(errors="replace"), True
        return self.record.answers[question]

    async def fill(
        self, groups: Collection[str] | None, stop_at: Callable[[Result], bool] = lambda _: False
    ) -> None:
        """Afterwards the record lists these groups, or all."""
        record = self.record
        wanted = None if groups is None else frozenset(groups) - record.listed
        if record.whole or wanted == frozenset():
            return
        known = frozenset(key for key in record.results if key[0] not in record.listed)
        selection = Selection(wanted, frozenset(record.listed), skip=known, first=self.first)
        spreads = not self.runner.is_parallel or self.launcher.action.command.remote
        lanes = self.launcher.lanes() if spreads else 1
        waiting = await in_thread(split, self.runner, selection, self.earlier, self.tree, lanes)
        self.changed, self._done, self._planned = True, 0, 0

        def note(result: Result) -> None:
            self.ran.add(result.key)
            if result.failed and stop_at(result):
                raise Interrupted

        async def lane() -> None:
            while waiting:
                await self._run(waiting.pop(0), record, note)

        try:
            await side_by_side(lane() for _ in range(lanes))
        except RunnerFailed:
            record.sound = False
            raise
        record.whole = groups is None

    async def load_the_rest(self) -> None:
        """Loads the groups whose results were carried over, and runs none of those tests."""
        stuck = any(map(self.runner.stops_all, self.record.broken()))
        if self.ran and not stuck and (carried := self.record.listed - self.batches.keys()):
            self.record.listed, self.record.whole = self.record.listed - carried, False
            await self.fill(None)

    async def again(self, selections: Collection[Selection]) -> Record:
        """Runs tests whatever is known of them, and leaves the record as it is."""
        found, self._done, self._planned = Record(), 0, 0
        for selection in selections:
            for part in split(self.runner, selection, Record(), self.tree, 1):
                await self._run(part, found, lambda _: None)
        return found

    async def _run(
        self, selection: Selection, record: Record, note: Callable[[Result], None]
    ) -> None:
        """Goes on past the tests that hang or die."""
        fresh: dict[Key, Result] = {}
        listed: set[str] = set()
        skipped: frozenset[Key] = frozenset()

        def hear(event: Event) -> None:
            if isinstance(event, Result) and not (event.id and event.key in skipped):
                event = event if self.runner.traces else _told_apart(event, fresh)
                record.results[event.key] = fresh[event.key] = event
                self.batches.setdefault(event.group, selection)
                self._done += 1
                self.progress(self.activity, self._done, max(self._planned, self._done))
                note(event)
            elif isinstance(event, Listed):
                _forget_others(record, event, fresh)
                listed.add(event.group)
            elif isinstance(event, Shared):
                record.shared.setdefault(event.where, set()).update(event.uses)
            elif isinstance(event, Counted):
                self._planned += event.tests

        async def run(part: Selection, command: Command, before: int) -> Attempt:
            for key in list(fresh)[before:]:  # from a worker that was lost
                del fresh[key]
            attempt = Attempt(self.runner.reader(part, self.tree), hear, self._patience)
            await attempt.run(self.launcher, command)
            if attempt.worker:
                self.workers[attempt.worker] += sum(bool(id) for _, id in list(fresh)[before:])
            return attempt

        self.progress(self.activity, self._done, self._planned)
        waiting, interruptions = [selection], 0
        while waiting:
            part, before = waiting.pop(0), len(fresh)
            skipped = part.skip
            command = await in_thread(self.runner.command, part, self.tree)
            attempt = await despite_lost_workers(functools.partial(run, part, command, before))
            self.runner.subject.notices += attempt.remedies if attempt.status else []
            record.slowest = max(record.slowest, attempt.slowest)
            if not attempt.running:
                self._require_sound(attempt, list(fresh.values())[before:])
                record.listed |= part.groups or set()
                continue
            outcome = RunnerOutcome.TIMED_OUT if attempt.hung else RunnerOutcome.CRASHED
            loading = (group for group, began in attempt.running.items() if not began[-1].id)
            if any(map(self.runner.stops_all, loading)):
                how = "hung" if attempt.hung else f"ended with {_status(attempt.status)}"
                raise RunnerFailed(outcome, f"It {how} before its first test.\n{attempt.tail}")
            if (interruptions := interruptions + 1) > _MAX_INTERRUPTIONS:
                message = f"{_MAX_INTERRUPTIONS} tests hung or died, so the rest did not run."
                raise RunnerFailed(outcome, message)
            self._slack = _SLACK_AFTER_A_HANG if attempt.hung else self._slack
            for event in self._blame(attempt, part):
                hear(event)
            done = frozenset(listed)
            waiting += self._rest(attempt, replace(part, skip=part.skip.union(fresh)), done)

    def _require_sound(self, attempt: Attempt, results: list[Result]) -> None:
        explained = any(result.failed for result in results)
        if attempt.finished and (explained or attempt.status in self.runner.definition.exit_codes):
            return
        how = "though no test failed" if attempt.finished else "before it gave its results"
        message = f"It ended with {_status(attempt.status)}, {how}.\n{attempt.tail}"
        raise RunnerFailed(RunnerOutcome.CRASHED, message.strip())

    def _blame(self, attempt: Attempt, part: Selection) -> Iterator[Event]:
        """Nothing where it is not yet plain which test is at fault."""
        sure = part.careful or not self.runner.is_parallel
        for group, (*_, last) in attempt.running.items():
            if last.resumes or not (sure or (last.id and group in attempt.hung)):
                continue
            status = Status.FAILED
            message = f"It ended its process, with {_status(attempt.status)}."
            if seconds := attempt.hung.get(group, 0.0):
                status, message = Status.TIMED_OUT, f"It hung: no result after {seconds:.0f} s."
            elif cause := attempt.limit or attempt.reader.cause_of_death(attempt.tail):
                message += f" {cause}"
            self.interrupting.add((group, last.id))
            yield Result(group, last.id, status, last.path, last.line, message, seconds)
            yield from [] if last.id else [Listed(group)]

    def _rest(self, attempt: Attempt, part: Selection, done: frozenset[str]) -> list[Selection]:
        if part.groups is None or not self.runner.is_parallel:
            groups = part.groups and part.groups - done
            rest = replace(part, groups=groups, other_groups=part.other_groups | done)
            return [] if groups == frozenset() else [rest]
        broken = sorted(attempt.running.keys() - done)
        singly = [replace(part, groups=frozenset([group]), careful=True) for group in broken]
        others = part.groups.difference(done, broken)
        return [*singly, *([replace(part, groups=others)] if others else [])]

    def _patience(self, key: Key) -> float:
        most, results = self.runner.timeout, self.earlier.results
        if key == NOBODY:
            return most or _QUIET
        set_up = 3 * self.earlier.slowest
        if (known := results.get(key)) and known.id and known.status is Status.PASSED:
            return min(self._slack + set_up + _SLOWER * known.seconds, most or math.inf)
        if key[0] not in self.earlier.listed:
            return most or _UNKNOWN
        seconds = sum(result.seconds for result in results.values() if result.group == key[0])
        return most or (_NEW if key[1] else 2 * _SLACK) + set_up + _SLOWER * seconds


def _told_apart(result: Result, others: Collection[Key]) -> Result:
    """The second test of one name in a group is `name (2)`."""
    ids = itertools.chain([result.id], (f"{result.id} ({n})" for n in itertools.count(2)))
    return result._replace(id=next(i for i in ids if not i or (result.group, i) not in others))


def _forget_others(record: Record, event: Listed, fresh: Collection[Key]) -> None:
    """An id can differ from run to run, as when it holds a random value."""
    if event.group not in record.listed:
        left_out = set(event.left_out)
        own = [key for key in record.results if key[0] == event.group]
        for key in (key for key in own if key not in fresh and key[1] not in left_out):
            del record.results[key]
        record.listed.add(event.group)


def _status(status: int) -> str:
    return _SIGNALS.get(status, f"status {status}")
