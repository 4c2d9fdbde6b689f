"""`ask`: opens a shadow for each rival, lets them work, ranks them, and perhaps promotes."""

import contextlib
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from shadowd.context.files import Files
from shadowd.errors import Code, ShadowError
from shadowd.lint.engine import Linted
from shadowd.lint.job import LintOptions
from shadowd.project.sources import source_bytes
from shadowd.promote.unsaved import Unsaved
from shadowd.settings import ModelSettings
from shadowd.shadows.draft import Drafts
from shadowd.shadows.lifecycle import Lifecycle
from shadowd.store.shadows import Shadow
from shadowd.tasks import side_by_side
from shadowd.text import some
from shadowd.usecases.ask.models import choose, without_keys
from shadowd.usecases.ask.question import DEFAULT_TOKENS, Brief, Task, brief, check_budget, wanting
from shadowd.usecases.ask.rival import Rival, Round
from shadowd.usecases.ask.steps import Steps
from shadowd.usecases.check.check import Check
from shadowd.usecases.check.judging import CheckOptions
from shadowd.usecases.check.lint import Lint
from shadowd.usecases.compare import Candidate
from shadowd.usecases.edit.apply import Apply
from shadowd.usecases.open import Open, OpenOptions
from shadowd.usecases.promote.promote import Promote, PromoteOptions
from shadowd.usecases.promote.writing import WriteOptions, Written
from shadowd.usecases.run.judging import changed_tests
from shadowd.workspace.scanner import Progress

_ROUNDS, _MOST_ROUNDS, _MOST_RIVALS = 3, 20, 16
_MEND = (
    "Uncommitted work has broken what is listed below. Mend that, and keep what the work is for."
)


@dataclass(frozen=True, slots=True)
class Order:
    """The proto explains it. Each 0 stands for the default."""

    open: OpenOptions
    task: Task
    models: Sequence[str]
    rivals: int
    rounds: int
    tokens: int
    promote: bool
    lint: LintOptions
    check: CheckOptions
    umask: int | None


@dataclass(frozen=True, slots=True)
class Asked:
    group: str
    linted: Linted | None
    """The best one's, or the workspace's if there was nothing to mend."""
    ranking: list[Candidate] = field(default_factory=list)
    rounds: list[Round] = field(default_factory=list)
    warnings: Sequence[str] = ()
    promoted: Written | None = None
    refusal: ShadowError | None = None

    @property
    def passed(self) -> bool:
        if self.linted is None:
            return False
        return self.linted.report.clean and not (self.ranking and self.linted.report.suppressions)


@dataclass(frozen=True, slots=True)
class Ask:
    open: Open
    apply: Apply
    lint: Lint
    check: Check
    promote: Promote
    drafts: Drafts
    lifecycle: Lifecycle
    unsaved: Unsaved
    models: Callable[[Mapping[str, str]], Mapping[str, ModelSettings]]
    """Reads them, given the caller's variables."""

    async def __call__(
        self, order: Order, on_round: Callable[[Round], None], progress: Progress
    ) -> Asked:
        _validate(order)
        gate, variables = self.check.gate, order.check.command.environment
        known = await gate.run(self.models, variables)
        models = choose(known, order.models, order.rivals)
        command = replace(order.check.command, environment=without_keys(variables, known))
        order = replace(order, check=replace(order.check, command=command))
        shadows: list[Shadow] = []
        async with contextlib.AsyncExitStack() as ending:
            ending.push_async_callback(gate.run, self._close_if_empty, shadows)
            warnings = await gate.run(self._open, order.open, len(models), shadows, progress)
            for shadow in shadows:
                ending.enter_context(self.lifecycle.lookup.using(shadow))
            first, services = shadows[0], (self.drafts, self.apply, self.lint, self.check)
            steps = Steps(*services, order.lint, order.check, progress, first.base)
            await self.check.admit(first, order.check)
            if order.task.text.strip():
                found = await self._brief(first, order.task, progress)
            else:
                root = str(first.workspace)
                commit = self.check.since_commit(root, "", order.check, progress)
                steps.base = (await ending.enter_async_context(commit))[0].base
                steps.start = await steps.judge(first)
                if not steps.start.report.has_findings:
                    return Asked("", steps.start, warnings=warnings)
                found = await self._brief_to_mend(first, order.task, steps, steps.start)
            rivals = [
                Rival(steps, shadow, name, model, found, _budget(order.tokens, model), on_round)
                for shadow, (name, model) in zip(shadows, models, strict=True)
            ]
            await side_by_side(rival.work(order.rounds or _ROUNDS) for rival in rivals)
            asked = await self._ranked(rivals, steps, warnings)
            return await self._promote(asked, order, progress) if order.promote else asked

    def _open(
        self, options: OpenOptions, number: int, shadows: list[Shadow], progress: Progress
    ) -> tuple[str, ...]:
        """Adds each to `shadows` at once, so that none is left behind by a failure."""
        group = options.group or f"ask-{secrets.token_hex(2)}"
        names = [f"{group}-{n}" for n in range(1, number + 1)] if number > 1 else [group]
        opened = self.open(replace(options, name=names[0], group=group), progress)
        shadows.append(opened.shadow)
        for name in names[1:]:
            fork = replace(options, name=name, group=group, fork_of=opened.shadow.id, buffers={})
            shadows.append(self.open(fork, progress).shadow)
        return opened.warnings

    def _close_if_empty(self, shadows: list[Shadow]) -> None:
        now = list(filter(None, (self.drafts.store.shadows.get(each.id) for each in shadows)))
        if all(shadow.head == shadow.base for shadow in now):
            self.lifecycle.close(now, purge=not any(shadow.revision for shadow in now))

    async def _brief(self, shadow: Shadow, task: Task, progress: Progress) -> Brief:
        def make() -> Brief:
            draft = self.drafts.of(shadow)
            files = Files(draft.store, draft.workspace, shadow.head)
            return brief(draft, files, task, self.unsaved.within(shadow.workspace))

        progress("Choosing files", 0, 0)
        return await self.check.gate.run(make)

    async def _brief_to_mend(
        self, shadow: Shadow, task: Task, steps: Steps, start: Linted
    ) -> Brief:
        said = await steps.feedback(shadow, start.report)
        found = await self._brief(shadow, replace(task, text=said.text), steps.progress)
        work = await steps.uncommitted(shadow)
        steps.findings_at_the_start = f"## What is wrong\n\n{said.text}\n\n{work}".strip()
        return wanting(replace(found, task=_MEND), said.wanted)

    async def _ranked(self, rivals: list[Rival], steps: Steps, warnings: Sequence[str]) -> Asked:
        rounds = [each for rival in rivals for each in rival.rounds]
        warnings = *warnings, *_undercounted(rounds)
        if not any(rival.best for rival in rivals):
            failures = (rival.failure for rival in rivals if rival.failure)
            refusal = next(failures, ShadowError(Code.NO_EDIT, "The model changed nothing."))
            return Asked("", None, [], rounds, warnings, refusal=refusal)
        ranking = [rival.best or await steps.unchanged(rival.shadow) for rival in rivals]
        ranking.sort(key=lambda candidate: candidate.rank)
        best = ranking[0].shadow
        warnings += tuple(await self.check.gate.run(list, self._warnings(best, steps)))
        warnings += tuple(
            f"{r.shadow.name}: {r.stopped_by.message}" for r in rivals if r.stopped_by
        )
        warnings += tuple(
            w for rival in rivals if rival.shadow.id == best.id for w in rival.warnings
        )
        linted = replace(ranking[0].linted, shadow_id=best.id, revision=best.revision)
        return Asked(best.group_name, linted, ranking, rounds, warnings)

    def _warnings(self, best: Shadow, steps: Steps) -> Iterator[str]:
        store = self.drafts.store
        changes = list(store.trees.diff(best.base, best.head))
        sides = ((source_bytes(store, c.old), source_bytes(store, c.new)) for c in changes)
        if all(old and old.split() == new.split() for old, new in sides):
            yield "It changes nothing but white space."
        if tests := changed_tests(store, changes):
            yield f"It changes tests, so see that they still test what they did: {some(tests)}."
        if undone := [c.path for c in changes if c.new == store.trees.file(steps.base, c.path)]:
            yield f"It takes back your uncommitted change to {some(undone)}."

    async def _promote(self, asked: Asked, order: Order, progress: Progress) -> Asked:
        """The user may have saved meanwhile, so the merged result is judged too."""
        if not asked.passed:
            return asked
        best = asked.ranking[0].shadow
        write = WriteOptions(
            require_clean=True, lint=order.lint, umask=order.umask, check=order.check
        )
        try:
            done = await self.promote(best.id, PromoteOptions(write, best.revision), progress)
        except ShadowError as error:
            return replace(asked, refusal=error)
        return replace(asked, promoted=done, refusal=done.refusal)


def _validate(order: Order) -> None:
    check_budget(order.tokens)
    if order.rounds > _MOST_ROUNDS or max(order.rivals, len(order.models)) > _MOST_RIVALS:
        message = f"There can be up to {_MOST_RIVALS} rivals and {_MOST_ROUNDS} rounds."
        raise ShadowError(Code.BAD_ARGUMENT, message, "Ask for fewer.")
    if order.open.fork_of or order.open.name or order.lint.quick:
        message = "`ask` opens and names its own shadows, and checks the whole project."
        raise ShadowError(Code.BAD_ARGUMENT, message, "Leave out from_shadow_id, name and quick.")


def _undercounted(rounds: list[Round]) -> Iterable[str]:
    """Some servers cut a long question short, and say nothing."""
    return {
        each.model: f"{each.model} counted {each.input_tokens:,} of about {each.tokens:,} tokens, "
        "and may have dropped the rest. Set its `context` to what its server allows."
        for each in rounds
        if 0 < 2 * each.input_tokens < each.tokens
    }.values()


def _budget(asked: int, model: ModelSettings) -> int:
    return min(asked or DEFAULT_TOKENS, model.question_tokens)
