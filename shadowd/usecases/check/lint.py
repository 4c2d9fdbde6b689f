"""`lint`."""

from dataclasses import dataclass, replace

from shadowd.entries import Digest
from shadowd.lint.engine import Linted
from shadowd.lint.job import LintOptions
from shadowd.paths import parse_path
from shadowd.shadows.events import EventKind, Events
from shadowd.shadows.lookup import Lookup
from shadowd.store.shadows import Shadow
from shadowd.tasks import in_thread
from shadowd.usecases.check.judging import Judge
from shadowd.workspace.scanner import Progress


@dataclass(frozen=True, slots=True)
class Lint:
    lookup: Lookup
    judge: Judge
    events: Events

    async def __call__(self, reference: str, options: LintOptions, progress: Progress) -> Linted:
        """Speaks of the revision that the shadow has now, whatever edits arrive meanwhile."""
        return await self.revision(
            await in_thread(self.lookup.find_open, reference), options, progress
        )

    async def revision(self, shadow: Shadow, options: LintOptions, progress: Progress) -> Linted:
        ranges = (r._replace(path=parse_path(r.path, shadow.workspace)) for r in options.ranges)
        linted = await self.tree(
            shadow, shadow.head, replace(options, ranges=tuple(ranges)), progress
        )
        self.events.publish(EventKind.LINTED, shadow, linted.report.verdict)
        return linted

    async def tree(
        self, shadow: Shadow, head: Digest, options: LintOptions, progress: Progress
    ) -> Linted:
        options = replace(options, python_prefix=options.python_prefix or shadow.python_prefix)
        with self.lookup.using(shadow):
            origin = await in_thread(self.judge.run.origin, shadow)
            linted = await self.judge(origin, head, options, None, progress)
        return replace(linted, shadow_id=shadow.id, revision=shadow.revision)
