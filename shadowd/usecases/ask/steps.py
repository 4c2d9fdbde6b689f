"""What the rivals of one `ask` do to their shadows. Each step takes the gate by itself."""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from shadowd.context.files import Files
from shadowd.diff.patch import tree_patches
from shadowd.entries import Digest
from shadowd.errors import Code, ShadowError
from shadowd.lint.engine import Linted
from shadowd.lint.job import LintOptions
from shadowd.lint.report import Report, Suppression
from shadowd.shadows.draft import Drafts
from shadowd.store.renames import tree_changes
from shadowd.store.shadows import Shadow
from shadowd.usecases.ask.cheating import weakened_tests
from shadowd.usecases.ask.feedback import Feedback, of_refusal, of_report, of_uncommitted
from shadowd.usecases.ask.question import Brief, Question, question, wanting
from shadowd.usecases.check.check import Check
from shadowd.usecases.check.fix import fix
from shadowd.usecases.check.judging import CheckOptions
from shadowd.usecases.check.lint import Lint
from shadowd.usecases.check.rewriting import commit_tree
from shadowd.usecases.compare import Candidate, candidate
from shadowd.usecases.edit.apply import Applied, Apply, Edit
from shadowd.workspace.scanner import Progress


@dataclass
class Steps:
    _drafts: Drafts
    _apply: Apply
    _lint: Lint
    _check: Check
    lint_options: LintOptions
    check_options: CheckOptions
    progress: Progress
    base: Digest
    """What a change is judged against: the shadows' base, or the last commit when mending."""
    start: Linted | None = None
    """When mending, what was found before the first round."""
    findings_at_the_start: str = ""
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    def _files(self, shadow: Shadow) -> Files:
        draft = self._drafts.of(shadow)
        return Files(draft.store, draft.workspace, shadow.head)

    async def question(
        self, shadow: Shadow, brief: Brief, format_name: str, budget: int, news: str
    ) -> Question:
        def make() -> Question:
            changes = self._drafts.store.trees.diff(shadow.base, shadow.head)
            own = {change.path: brief.wanted.get(change.path, ()) for change in changes}
            return question(wanting(brief, own), self._files(shadow), format_name, budget, news)

        return await self._check.gate.run(make)

    async def apply(self, shadow: Shadow, edit: Edit) -> Applied:
        applied = await self._check.gate.finish(self._apply(shadow.id, edit, shadow.revision))
        if not applied.revised.changes:
            raise ShadowError(Code.ALREADY_APPLIED, "It changes nothing.")
        return applied

    async def judge(self, shadow: Shadow) -> Linted:
        options = self.lint_options, self.check_options, self.progress
        return await self._check.trees(shadow.workspace, self.base, shadow.head, *options)

    async def check(self, shadow: Shadow) -> Candidate:
        """What `check --fix` can mend is not left to the model."""
        async with self._turn:  # tests that ran side by side could meet on a port
            linted = await self.judge(shadow)
            if linted.report.introduced:
                about = shadow.id, self.lint_options, self.check_options, shadow.revision
                fixed = await self._check.gate.finish(
                    fix(self._drafts, self._lint, *about, self.progress)
                )
                if fixed.changes:
                    shadow, linted = fixed.shadow, await self.judge(fixed.shadow)
            own = linted
            if self.base != shadow.base:  # what the user has silenced is not the model's doing
                options = self.lint_options, self.check_options, self.progress
                own = await self._check.trees(shadow.workspace, shadow.base, shadow.head, *options)
        return await self._check.gate.run(self._candidate, shadow, linted, own.report.suppressions)

    async def unchanged(self, shadow: Shadow) -> Candidate:
        options = shadow.base, shadow.base, self.lint_options, None, self.progress
        linted = self.start or await self._check.trees(shadow.workspace, *options)
        empty = replace(shadow, head=shadow.base)
        return await self._check.gate.run(self._candidate, empty, linted, ())

    def _candidate(
        self, shadow: Shadow, linted: Linted, hiding: Sequence[Suppression]
    ) -> Candidate:
        store = self._drafts.store
        changes = tree_changes(store, shadow.base, shadow.head)
        if not any(each.kind == "test" for each in hiding):
            hiding = *hiding, *weakened_tests(store, changes)
        report = replace(linted.report, suppressions=tuple(hiding))
        return candidate(store, shadow, replace(linted, report=report, changed_files=len(changes)))

    async def refusal(self, shadow: Shadow, error: ShadowError, reply: str) -> Feedback:
        return await self._check.gate.run(lambda: of_refusal(error, reply, self._files(shadow)))

    async def feedback(self, shadow: Shadow, report: Report) -> Feedback:
        variables = self.check_options.command.environment
        return await self._check.gate.run(lambda: of_report(report, self._files(shadow), variables))

    async def uncommitted(self, shadow: Shadow) -> str:
        def make() -> str:
            patches = tree_patches(self._drafts.store, self.base, shadow.base)
            committed = self._files(replace(shadow, head=self.base))
            return of_uncommitted(patches, committed, self._files(shadow))

        return await self._check.gate.run(make)

    async def go_back(self, shadow: Shadow, past: Shadow) -> Shadow:
        """Not if someone else has changed or closed the shadow meanwhile."""

        action = f"rewind to {past.revision}"

        def rewind() -> Shadow:
            with contextlib.suppress(ShadowError):
                return commit_tree(self._drafts, shadow, past.head, action).shadow
            return past

        return await self._check.gate.run(rewind)
