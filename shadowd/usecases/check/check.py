"""`check`: lints a change, and runs the commands and tests that it can affect."""

import contextlib
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from pathlib import Path

from shadowd.entries import Digest, Entry
from shadowd.errors import Code, ShadowError
from shadowd.executor.base import Command
from shadowd.lint.engine import Linted
from shadowd.lint.job import LintOptions
from shadowd.paths import relative
from shadowd.shadows.events import EventKind, Events
from shadowd.shadows.lookup import Lookup
from shadowd.store.gate import Gate
from shadowd.store.shadows import Shadow
from shadowd.tasks import in_thread
from shadowd.testing.launcher import Launcher
from shadowd.usecases.check.judging import CheckOptions, Judge
from shadowd.usecases.run.run import Run
from shadowd.views.gitdirs import Origin, shared_owner
from shadowd.workspace.committed import Blob, committed
from shadowd.workspace.scanner import Progress


@dataclass(frozen=True, slots=True)
class Check:
    """It takes the gate by itself, and not while tests run."""

    judge: Judge
    run: Run
    lookup: Lookup
    events: Events
    gate: Gate

    async def __call__(
        self, reference: str, lint: LintOptions, options: CheckOptions, progress: Progress
    ) -> Linted:
        shadow = await self.gate.run(self.lookup.find_open, reference)
        return await self.revision(shadow, lint, options, progress)

    async def revision(
        self, shadow: Shadow, lint: LintOptions, options: CheckOptions | None, progress: Progress
    ) -> Linted:
        """Without `options` it only lints."""
        lint = replace(lint, python_prefix=lint.python_prefix or shadow.python_prefix)
        with self.lookup.using(shadow), self.gate.keeping(shadow.base, shadow.head):
            origin = await in_thread(self.run.origin, shadow)
            linted = await self.judge(origin, shadow.head, lint, options, progress)
        self.events.publish(EventKind.LINTED, shadow, linted.report.verdict)
        return replace(linted, shadow_id=shadow.id, revision=shadow.revision)

    async def result(
        self,
        root: Path,
        shadow_id: str,
        now: Digest,
        then: Digest,
        lint: LintOptions,
        options: CheckOptions | None,
        progress: Progress,
    ) -> Linted:
        """The workspace as a promotion would leave it. The tests have the shadow's installs."""
        with self.gate.keeping(now, then):
            origin = replace(await in_thread(self._origin, root, now), owner=shadow_id)
            return await self.judge(origin, then, lint, options, progress)

    async def trees(
        self,
        root: Path,
        base: Digest,
        head: Digest,
        lint: LintOptions,
        options: CheckOptions | None,
        progress: Progress,
    ) -> Linted:
        """Two snapshots of a workspace."""
        return await self.result(root, shared_owner(root), base, head, lint, options, progress)

    async def admit(self, shadow: Shadow, options: CheckOptions) -> None:
        """Refuses a policy or a cluster that cannot be had."""
        await self.judge.admit(origin := await in_thread(self.run.origin, shadow), options)
        await in_thread(self.judge.action, origin, shadow.base, options)

    def _origin(self, root: Path, base: Digest) -> Origin:
        checkout = self.run.workspaces.get(root).checkout()
        return Origin(shared_owner(root), root, base, *checkout, time.time(), base.hex())

    async def workspace(
        self, folder: str, since: str, lint: LintOptions, options: CheckOptions, progress: Progress
    ) -> Linted:
        """The workspace as it is now, against a commit."""
        async with self.since_commit(folder, since, options, progress) as (origin, now):
            return await self.judge(origin, now, lint, options, progress)

    @contextlib.asynccontextmanager
    async def since_commit(
        self, folder: str, since: str, options: CheckOptions, progress: Progress
    ) -> AsyncIterator[tuple[Origin, Digest]]:
        """The commit as an origin, and the workspace as it is now."""
        store, workspaces = self.run.store, self.run.workspaces
        with contextlib.ExitStack() as kept:
            async with self.gate.shared():
                root = await in_thread(workspaces.root_of, folder)
                progress("Reading the workspace", 0, 0)
                found = await in_thread(committed, workspaces.get(root), store, since)
                kept.enter_context(self.gate.keeping(found.tree, found.now.tree))
            now, base = found.now, found.tree
            origin = await in_thread(self._origin, root, now.tree)
            for path, blob in found.filtered.items():
                data = await self._through_its_filter(origin, blob, options)
                async with self.gate.shared():
                    entry = Entry(blob.kind, await in_thread(store.blobs.put, data))
                    base = await in_thread(store.trees.update, base, {path: entry})
                    kept.enter_context(self.gate.keeping(base))
            yield replace(origin, base=base), now.tree

    async def _through_its_filter(self, origin: Origin, blob: Blob, options: CheckOptions) -> bytes:
        """In the sandbox, since a filter may write into the repository."""
        action = await in_thread(self.judge.action, origin, origin.base, options)
        words = "git", "cat-file", "--filters", f"--path={blob.name}", blob.object_id
        folder = relative(max(blob.top, origin.workspace), origin.workspace).removesuffix(".")
        launcher = Launcher(self.run.executor, self.run.commands, action, origin.owner)
        ended, data, complaint = await launcher.output(Command(words, cwd=folder))
        if ended.status:
            message = f"git's filter could not give the committed {blob.name}: {complaint[-500:]}"
            raise ShadowError(Code.GIT_FAILED, message, "For Git LFS, run `git lfs fetch --all`.")
        return data
