"""One linter at work on a stage, and what it has said of each tree."""

import asyncio
import contextlib
import functools
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field

from shadowd.entries import Digest, Kind
from shadowd.lint.linter import Checked, CommandLinter, Findings, Linter
from shadowd.lint.place import Place
from shadowd.lint.positions import Texts
from shadowd.lint.reach import Scope
from shadowd.lint.report import Finding, Fix, LinterFailed, Outcome
from shadowd.paths import RelPath
from shadowd.tasks import in_thread, to_the_end

_REMEMBERED_TREES = 8
_LEAST_PATIENCE = 0.5


@dataclass(slots=True)
class Answers:
    findings: dict[RelPath, tuple[Finding, ...]] = field(default_factory=dict)
    whole: bool = False
    """Whether a file that has no entry has no findings, unless it is `outdated`."""
    outdated: set[RelPath] = field(default_factory=set)
    covered: set[RelPath] = field(default_factory=set)

    def knows(self, path: RelPath) -> bool:
        return path in self.findings or (self.whole and path not in self.outdated)

    def without(self, paths: frozenset[RelPath]) -> "Answers":
        """Those of a tree in which only these files can have other findings."""
        findings = self.findings.copy()
        for path in paths:
            findings.pop(path, None)
        unknown = (self.outdated - self.findings.keys()) | paths if self.whole else set()
        return Answers(findings, self.whole, unknown, self.covered - paths)


class Driver(ABC):
    """Findings are remembered per process: two cold runs of ty can disagree."""

    def __init__(self, linter: Linter, place: Place) -> None:
        self.linter = linter
        self.place = place
        self.tree: Digest | None = None
        """The tree that a server believes to be on the stage."""
        self._answers: dict[Digest, Answers] = {}
        self._slowest = 0.0
        self.reach = linter.new_reach()
        self.base: Digest | None = None
        """That of the last lint that was for the whole project."""
        self._head: Digest | None = None

    def trees_in_use(self) -> list[Digest]:
        held = self.reach.trees_in_use() if self.reach else []
        return [tree for tree in (self.tree, self.base, self._head, *held) if tree]

    async def narrow(self, base: Digest, head: Digest) -> Scope:
        """The files that a change reaches. What is known of the others carries over to this base
        from the last one, or from the last head if that was promoted, and on to the head."""
        known = [tree for tree in (self.base, self._head) if tree and tree in self._answers]
        if known and base != self.base and not self._is_whole(base):
            diff = self.linter.store.trees.diff
            last = await in_thread(lambda: min(known, key=lambda t: len(list(diff(t, base)))))
            if last != base:
                await self._carry_over(last, base)
        self.base, self._head = base, head
        return await self._carry_over(base, head)

    async def _carry_over(self, old: Digest, new: Digest) -> Scope:
        assert self.reach
        is_warm = any(map(self._is_whole, self._answers))
        reached = await in_thread(functools.partial(self.reach.between, old, new, is_warm=is_warm))
        if reached is not None and old in self._answers and not self._is_whole(new):
            carried = self._answers[old].without(reached)
            carried.findings |= self._answers.get(new, Answers()).findings
            self._keep(old, self._answers.pop(old))
            self._keep(new, carried)
        return reached

    def _is_whole(self, tree: Digest) -> bool:
        return tree in self._answers and self._answers[tree].whole

    def _keep(self, tree: Digest, answers: Answers) -> None:
        self._answers[tree] = answers
        for old in list(self._answers)[:-_REMEMBERED_TREES]:
            del self._answers[old]

    def recall(self, tree: Digest, scope: Scope) -> Findings | None:
        if (answers := self._answers.pop(tree, None)) is None:
            return None
        self._answers[tree] = answers
        if scope is None:
            is_known = answers.whole and answers.outdated <= answers.findings.keys()
            return answers.findings if is_known else None
        if all(map(answers.knows, scope)):
            return {path: answers.findings.get(path, ()) for path in scope}
        return None

    async def check(self, tree: Digest, scope: Scope, timeout: float) -> Findings:
        """Checks the tree, which must be on the stage."""
        async with self.guarded(timeout):
            started = time.monotonic()
            await self.catch_up(tree)
            answers = self._answers.pop(tree, None) or Answers()
            await self._ask(tree, scope, answers)
            self._slowest = max(self._slowest, time.monotonic() - started)
            if scope is None:
                answers.whole, answers.outdated = True, set()
            self._keep(tree, answers)
        findings = self.recall(tree, scope)
        assert findings is not None
        return findings

    async def catch_up(self, tree: Digest) -> None:  # noqa: B027
        """Tells it that the tree is on the stage."""

    @abstractmethod
    async def _ask(self, tree: Digest, scope: Scope, answers: Answers) -> None: ...

    async def covers(self, tree: Digest, path: RelPath, timeout: float) -> bool:
        """Whether its check of the tree took in this file."""
        return self.coverage(tree)(path)

    def coverage(self, tree: Digest) -> Callable[[RelPath], bool]:
        """As `covers`, as far as is known without asking. It stays valid."""
        return self._answers.get(tree, Answers()).covered.__contains__

    async def fixes(self, tree: Digest, findings: list[Finding]) -> list[tuple[Fix, ...]]:
        """For each finding of one file. The tree must be on the stage."""
        return [finding.fixes for finding in findings]

    @property
    def patience(self) -> float:
        """How long a process is given to come to rest: what starting it again would cost."""
        return max(self._slowest, _LEAST_PATIENCE)

    @property
    def dead(self) -> bool:
        return False

    async def stop(self) -> str:
        """Returns the errors that it logged."""
        self._answers, self.tree = {}, None
        return ""

    async def interrupt(self) -> None:  # noqa: B027
        """After a cancellation, which has ended any command."""

    @contextlib.asynccontextmanager
    async def guarded(self, timeout: float) -> AsyncIterator[None]:
        """After any failure it is in no known state, so the next lint starts it afresh."""
        try:
            async with asyncio.timeout(timeout):
                yield
        except TimeoutError:
            await self.stop()
            setting = f"linters.{self.linter.name}.timeout"
            detail = f"no answer in {timeout:g} s; try again, or raise {setting}"
            raise LinterFailed(Outcome.TIMED_OUT, detail) from None
        except LinterFailed as failure:
            detail = self.place.in_real_terms(await self.stop() or failure.detail)
            raise LinterFailed(failure.outcome, detail[:1500]) from None
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            await self.stop()
            detail = f"its answer was not understood ({type(error).__name__}: {error})"
            raise LinterFailed(Outcome.CRASHED, detail[:500]) from error
        except asyncio.CancelledError:
            await to_the_end(self.interrupt())
            raise
        except BaseException:
            await self.stop()
            raise

    def _files(self, tree: Digest) -> list[RelPath]:
        walked = self.linter.store.trees.walk(tree)
        return [
            p for p, entry in walked if entry.kind is not Kind.SYMLINK and self.linter.checks(p)
        ]


class CommandDriver(Driver):
    linter: CommandLinter

    async def _ask(self, tree: Digest, scope: Scope, answers: Answers) -> None:
        linter = self.linter
        whole = scope is None or linter.crosses_files
        paths = sorted(await in_thread(self._files, tree) if whole else scope or ())
        paths = paths if linter.crosses_files else [p for p in paths if p not in answers.findings]
        if paths:
            checked = await self._check(tree, paths)
            by_path = await in_thread(self._by_path, tree, checked.findings)
            answers.findings |= {**dict.fromkeys(paths, ()), **by_path}
            answers.covered |= set(paths) if checked.covered is None else checked.covered
        answers.whole |= whole

    async def _check(self, tree: Digest, paths: list[RelPath]) -> Checked:
        return await self.linter.check(self.place, tree, paths)

    def _by_path(self, tree: Digest, findings: list[Finding]) -> Findings:
        texts, by_path = Texts(self.linter.store, tree), defaultdict(list)
        for found in sorted(dict.fromkeys(findings), key=lambda found: found[:5]):
            found = found._replace(message=self.place.in_real_terms(found.message))
            by_path[found.path].append(texts.finding(found, self.linter.columns))
        return {path: tuple(found) for path, found in by_path.items()}
