"""Compares one runner's tests on the two trees."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from shadowd.entries import Digest
from shadowd.tasks import in_thread
from shadowd.testing.confirm import confirm, question_excuses
from shadowd.testing.memory import Memory
from shadowd.testing.record import Result, Status
from shadowd.testing.report import Difference, Part, RunnerFailed, RunnerOutcome, RunnerRun
from shadowd.testing.runner import Runner
from shadowd.testing.side import Interrupted, Side
from shadowd.testing.verdict import difference, is_suspect, unconfirmed


@dataclass(eq=False)
class Suite:
    runner: Runner
    base: Side
    head: Side
    memory: Memory
    lock: Callable[[str, Digest], asyncio.Lock]
    """Rivals wait for one run on their base."""
    all_tests: bool
    fail_fast: bool
    _reason: str = ""
    _is_all: bool = False
    _base_failure: str = ""

    async def run(self) -> tuple[RunnerRun, Difference]:
        runner, base, head, started = self.runner, self.base, self.head, time.perf_counter()
        outcome, detail = RunnerOutcome.OK, ""
        try:
            if not await self._compare():
                outcome = RunnerOutcome.STOPPED
        except RunnerFailed as failure:
            outcome, detail = failure.outcome, failure.detail
            with contextlib.suppress(RunnerFailed):
                await self._confirm()
        finally:
            for side in (base, head):
                await in_thread(self.memory.save, side)
        found = await in_thread(difference, runner, base.record, head.record)
        total = await in_thread(self._total)
        if outcome is RunnerOutcome.OK and not found.introduced:
            outcome, detail = await in_thread(self._doubt, total)
        detail = detail or self._base_failure
        about = runner.name, runner.root, runner.tool.version, outcome, self._reason, detail
        ran = sum(bool(id) for _, id in head.ran)
        workers = sorted({*head.workers, *base.workers})
        parts = tuple(Part(name, head.workers[name], base.workers[name]) for name in workers)
        seconds = round(time.perf_counter() - started, 3)
        return RunnerRun(*about, seconds, ran, total, parts), found

    async def _compare(self) -> bool:
        """Whether it went to the end."""
        runner, base, head = self.runner, self.base, self.head
        await in_thread(self.memory.recall, base)
        if runner.traces and not (self.fail_fast or self.all_tests):
            await self._fill_base(None)
        if (head.environment, head.tree) == (base.environment, base.tree) and not self.all_tests:
            head.record, head.ran, self._reason = base.record, base.ran, "nothing has changed"
        elif not self.all_tests:
            self._reason = await in_thread(self.memory.recall, head, base)
        groups, base_groups = await self._choose()
        if not runner.traces and not self.fail_fast:
            await self._fill_base(base_groups)
        head.earlier = base.record if base.record.results else head.earlier

        def stop_at(result: Result) -> bool:
            is_news = result.key not in head.record.repeated and is_suspect(base.record, result)
            return self.fail_fast and is_news

        while True:
            try:
                if any(map(stop_at, head.record.results.values())):
                    raise Interrupted
                await head.fill(groups, stop_at)
                if runner.traces and head.record.broken() - base.record.broken():
                    await head.load_the_rest()  # what keeps one file from loading may keep others
                break
            except Interrupted:
                await self._confirm()
                if difference(runner, base.record, head.record).introduced:
                    return False
                await self._fill_base(base_groups)  # or each old failure would stop it again
        head.record.whole |= self._is_all
        hung = (r.key for r in head.record.results.values() if r.status is Status.TIMED_OUT)
        head.record.hung |= head.ran.intersection(hung)
        head.changed |= bool(head.record.hung)
        await in_thread(self.memory.save, head)
        await self._fill_base(base_groups)
        await question_excuses(
            base, (r.key for r in head.record.results.values() if r.failed and r.key in head.ran)
        )
        await self._confirm()
        return True

    async def _choose(self) -> tuple[frozenset[str] | None, frozenset[str] | None]:
        """The groups to run on the change and on the base. None is all."""
        runner, chosen = self.runner, None
        if self.all_tests:
            self._reason = "all, as asked"
        elif self.base.environment != self.head.environment:
            self._reason = "all, as commands have installed or built something in the shadow"
        elif not runner.traces:
            chosen, self._reason = await runner.choose(self.head.ask)
        if chosen is not None or runner.traces:
            return chosen, chosen
        groups, base_groups, self._is_all = await runner.groups(self.head.ask), None, True
        with self._on_the_base():
            base_groups = await runner.groups(self.base.ask)
        # A group that only the base has is known to have no tests now.
        self.head.record.listed |= (base_groups or set()) - (groups or set())
        return groups, base_groups

    async def _fill_base(self, groups: Collection[str] | None) -> None:
        base = self.base
        if self._base_failure or base.record.whole:
            return
        async with self.lock(base.environment, base.tree):
            try:
                await in_thread(self.memory.recall, base)  # a rival may have run them meanwhile
                with self._on_the_base():
                    await base.fill(groups)
                    await question_excuses(base, base.ran if self.runner.traces else ())
            finally:
                await in_thread(self.memory.save, base)

    @contextlib.contextmanager
    def _on_the_base(self) -> Iterator[None]:
        """The change may be the very thing that makes the tests run."""
        try:
            yield
        except RunnerFailed as failure:
            self._base_failure = f"On the base, it failed. {failure.detail}"

    async def _confirm(self) -> None:
        base, head = self.base, self.head
        if suspects := unconfirmed(base.record, head.record):
            await self._fill_base({g for g, id in suspects if (g, id) not in base.record.results})
        if suspects := unconfirmed(base.record, head.record):
            base.activity = head.activity = "Running the failures again"
            await confirm(base, head, suspects)
        for key, status in head.record.repeated.items():  # this tree may become a base
            if status is not Status.FAILED and key in head.record.results:
                head.record.results[key] = head.record.results[key]._replace(status=status)

    def _total(self) -> int:
        base, head = self.base.record, self.head.record
        keys = {result.key for result in head.tests()}
        broken = head.broken()
        if head.whole and not broken:
            return len(keys)
        keys |= {r.key for r in base.tests() if r.group in broken or r.group not in head.listed}
        known = (head.listed - broken) | {group for group, _ in keys}
        return len(keys) + self.runner.estimate(self.head.tree, known)

    def _doubt(self, total: int) -> tuple[RunnerOutcome, str]:
        """No test is broken. Whether that says anything."""
        results = list(self.head.record.results.values())
        if hung := [r for r in results if r.failed and r.key in self.head.record.hung]:
            name = hung[0].id or self.runner.label(hung[0].group)
            hint = f"`timeout` under [tests.{self.runner.name}] allows more."
            return RunnerOutcome.TIMED_OUT, f"{name} gives no result, on the base either. {hint}"
        failures = [result for result in results if result.failed]
        everywhere = (*results, *self.base.record.results.values())
        if failures and not any(r.status in (Status.PASSED, Status.FLAKY) for r in everywhere):
            message = f"No test passes, on the base either. {failures[0].path}: "
            return RunnerOutcome.CRASHED, message + failures[0].message
        if not total:
            return RunnerOutcome.NO_TESTS, "It found no tests."
        if problem := self.runner.blind_spot(self.head.record):
            return RunnerOutcome.MISSING, problem
        return RunnerOutcome.OK if results else RunnerOutcome.SKIPPED, ""
