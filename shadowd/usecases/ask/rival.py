"""One model in one shadow: ask, apply, check, and ask again."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from shadowd import chat
from shadowd.context.packing import Shown, tokens
from shadowd.edits.prompt import format_for
from shadowd.entries import Digest
from shadowd.errors import Code, ShadowError
from shadowd.settings import ModelSettings
from shadowd.store.shadows import Shadow
from shadowd.text import some
from shadowd.usecases.ask import feedback
from shadowd.usecases.ask.question import FEWEST_TOKENS, Brief, Question, wanting
from shadowd.usecases.ask.steps import Steps
from shadowd.usecases.compare import Candidate
from shadowd.usecases.edit.apply import NOT_THE_EDITS_FAULT, Edit

_SYSTEM = "You change a project's files as asked. Your answer is applied by a program, then tested."
_FREE_REQUESTS = 3
_KEPT_REPLY = 20_000
_SEE_ABOVE = "The files above hold your change so far. Mend this, and give only what must change:"
_CUT_OFF = "Your last answer was cut off, and not applied. Give a shorter one."


class RoundOutcome(Enum):
    SENT = auto()
    PASSED = auto()
    FINDINGS = auto()
    INCOMPLETE = auto()
    SUPPRESSED = auto()
    REFUSED = auto()
    CUT_OFF = auto()
    NEEDS_FILES = auto()
    TOO_LONG = auto()
    FAILED = auto()


@dataclass(frozen=True, slots=True)
class Round:
    """The proto explains it."""

    shadow_id: str
    name: str
    model: str
    number: int
    files: list[Shown]
    tokens: int
    outcome: RoundOutcome = RoundOutcome.SENT
    detail: str = ""
    revision: int = 0
    reply: str = ""
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass
class Rival:
    steps: Steps
    shadow: Shadow
    label: str
    model: ModelSettings
    brief: Brief
    budget: int
    on_round: Callable[[Round], None]
    rounds: list[Round] = field(default_factory=list)
    best: Candidate | None = None
    warnings: list[str] = field(default_factory=list)
    """Those of the edits that led to the best revision."""
    failure: ShadowError | None = None
    """Why the last answer was of no use."""
    stopped_by: ShadowError | None = None

    def __post_init__(self) -> None:
        self._format = self.model.format or format_for(self.model.model, tools=False)
        self._standing = self.steps.findings_at_the_start
        """What is wrong with the shadow as it is."""
        self._remark = ""
        """What was wrong with the last answer, if it left no mark."""
        self._warnings: list[str] = []
        self._taken_back: list[Digest] = []

    async def work(self, most_rounds: int) -> None:
        """Whatever ends it, the shadow is left with the best revision."""
        number, requests = 1, 0
        try:
            while number <= most_rounds:
                outcome = await self._round(number)
                if outcome in (RoundOutcome.PASSED, RoundOutcome.INCOMPLETE, RoundOutcome.FAILED):
                    return
                if len(set(self._taken_back)) < len(self._taken_back):  # the task may call for it
                    return
                if outcome is RoundOutcome.NEEDS_FILES and requests < _FREE_REQUESTS:
                    requests += 1
                elif outcome is not RoundOutcome.TOO_LONG:
                    number += 1
        except ShadowError as error:  # the others go on, as when the user closes this shadow
            self.failure = self.stopped_by = error
        finally:
            if self.best:
                self.shadow = await self.steps.go_back(self.shadow, self.best.shadow)
                self.best = replace(self.best, shadow=self.shadow)

    async def _round(self, number: int) -> RoundOutcome:
        news = "\n\n".join(filter(None, (self._standing, self._remark)))
        asked = await self.steps.question(self.shadow, self.brief, self._format, self.budget, news)
        about = self.shadow.id, self.shadow.name, self.label, number
        self.on_round(sent := Round(*about, asked.files, tokens(asked.text)))

        def tell(doing: str) -> None:
            self.steps.progress(f"{self.shadow.name}, round {number}: {doing}", 0, 0)

        tell(f"waiting for {self.label}")
        try:
            answer = await chat.stream(self.model, _SYSTEM, asked.text, tell)
        except chat.NoAnswer as error:
            outcome, detail = self._no_answer(error, sent.tokens)
        else:
            outcome, detail = await self._take(answer, asked)
            sent = replace(sent, reply=answer.text[:_KEPT_REPLY], input_tokens=answer.input_tokens)
            sent = replace(sent, output_tokens=answer.output_tokens)
        ended = replace(sent, outcome=outcome, detail=detail, revision=self.shadow.revision)
        self.rounds.append(ended)
        self.on_round(ended)
        return outcome

    def _no_answer(self, error: chat.NoAnswer, size: int) -> tuple[RoundOutcome, str]:
        least = FEWEST_TOKENS + tokens(self.brief.task)
        if isinstance(error, chat.TooLong) and min(size, self.budget) > least:
            self.budget = max(size // 2, least)
            return RoundOutcome.TOO_LONG, "too long for the model, whose `context` is set too high"
        self.failure = ShadowError(Code.MODEL_FAILED, f"{self.label}: {error}.", error.hint)
        return RoundOutcome.FAILED, str(error)

    async def _take(self, answer: chat.Answer, asked: Question) -> tuple[RoundOutcome, str]:
        if answer.filtered:
            why = "its answer was withheld by a content filter"
            return self._no_answer(chat.NoAnswer(why, "Word the task otherwise."), 0)
        if not answer.finished:
            hint = "Ask for less at once, or raise the model's `max_tokens`."
            self.failure = ShadowError(Code.CUT_OFF, "The model's answer was cut off.", hint)
            self._remark = _CUT_OFF
            self._format = "pairs" if self._format == "whole" else self._format
            return RoundOutcome.CUT_OFF, "the answer was cut off"
        text, only = answer.text.encode(errors="replace").decode(), self.brief.only_file
        edit = Edit(
            text, only if asked.whole == {only} else "", model=self.label, seen_whole=asked.whole
        )
        try:
            applied = await self.steps.apply(before := self.shadow, edit)
        except ShadowError as error:
            if error.code in NOT_THE_EDITS_FAULT:
                raise
            return await self._refused(error, answer.text, asked)
        self.shadow = applied.revised.shadow
        return await self._judge(before, [*self._warnings, *applied.result.warnings])

    async def _refused(
        self, error: ShadowError, reply: str, asked: Question
    ) -> tuple[RoundOutcome, str]:
        self.failure = ShadowError(error.code, f"No answer could be applied. {error.message}")
        found = await self.steps.refusal(self.shadow, error, reply)
        self.brief, self._remark = wanting(self.brief, found.wanted), found.text
        if found.is_request:
            paths = some(list(found.wanted)) or "files that it cannot have"
            return RoundOutcome.NEEDS_FILES, f"it asks for {paths}"
        if self._format == "whole" and any(
            f.outline and f.path in found.wanted for f in asked.files
        ):
            self._format = "pairs"
        return RoundOutcome.REFUSED, error.message

    async def _judge(self, before: Shadow, warnings: list[str]) -> tuple[RoundOutcome, str]:
        now = await self.steps.check(self.shadow)
        self.shadow, self._remark, report = now.shadow, "", now.linted.report
        if not now.linted.changed_files:
            self._standing = self.steps.findings_at_the_start
            self._remark = "Your last answer only took your change back. The task is still to do."
            return RoundOutcome.REFUSED, "It leaves no change."
        if self.best is None or _order(now) < _order(self.best):
            self.best, self.warnings = now, warnings
        if report.suppressions:
            self._taken_back.append(self.shadow.head)
            self.shadow = await self.steps.go_back(self.shadow, before)
            why = feedback.of_suppressions(report.suppressions)
            self._remark = f"Your last answer was taken back. {why}\n\nFix the cause."
            return RoundOutcome.SUPPRESSED, some(
                [f"{s.path}: {s.text}" for s in report.suppressions], 2
            )
        self._warnings = warnings
        if not report.has_findings:
            return RoundOutcome.PASSED if report.complete else RoundOutcome.INCOMPLETE, ""
        found = await self.steps.feedback(self.shadow, report)
        self.brief = wanting(self.brief, found.wanted)
        self._standing = f"## What is wrong\n\n{_SEE_ABOVE}\n\n{found.text}"
        return RoundOutcome.FINDINGS, _summary(now)


def _order(candidate: Candidate) -> tuple[object, ...]:
    """As `compare` ranks, except that any honest change is better than one that hides problems."""
    return bool(candidate.linted.report.suppressions), *candidate.rank


def _summary(candidate: Candidate) -> str:
    report = candidate.linted.report
    broken = len(report.tests.introduced) if report.tests else 0
    counts = (broken, "broken test"), (len(report.introduced), "finding")
    return ", ".join(f"{n} {noun}{'s' if n > 1 else ''}" for n, noun in counts if n)
