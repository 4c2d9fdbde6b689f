"""Makes the services, and hands each command those that it uses. Only the server holds this."""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path

from shadowd.checks.engine import CheckEngine
from shadowd.daemon.disk import Disk
from shadowd.daemon.doctor import Doctor, problems
from shadowd.daemon.gc import Gc
from shadowd.daemon.housekeeping import Housekeeping
from shadowd.daemon.statistics import statistics
from shadowd.daemon.survival import Sampler
from shadowd.daemon.watching import Watches
from shadowd.executor.commands import Commands
from shadowd.executor.local import LocalExecutor
from shadowd.lint.engine import LintEngine
from shadowd.lint.place import Host
from shadowd.lint.pool import Stages
from shadowd.linters import catalog
from shadowd.promote.merge import Merger
from shadowd.promote.unsaved import Unsaved
from shadowd.remote.executor import RemoteExecutor
from shadowd.runners import catalog as runners
from shadowd.sandbox.choice import Sandboxes
from shadowd.settings import ModelSettings, Settings
from shadowd.settings_files import load_models
from shadowd.shadows.activity import Activity
from shadowd.shadows.draft import Drafts
from shadowd.shadows.events import Events
from shadowd.shadows.lifecycle import Lifecycle
from shadowd.shadows.lookup import Lookup
from shadowd.shadows.reviewing import Reviews
from shadowd.shadows.standing import Standings
from shadowd.store.gate import Gate, Writing
from shadowd.store.store import Store
from shadowd.tasks import in_thread
from shadowd.testing.engine import TestEngine
from shadowd.testing.record_files import RecordFiles
from shadowd.usecases.ask.ask import Ask
from shadowd.usecases.ask.prompt import Prompt
from shadowd.usecases.check.check import Check
from shadowd.usecases.check.judging import Judge
from shadowd.usecases.check.lint import Lint
from shadowd.usecases.compare import Compare
from shadowd.usecases.edit.apply import Apply
from shadowd.usecases.edit.sync import Sync
from shadowd.usecases.hook.hook import Hook
from shadowd.usecases.open import Open
from shadowd.usecases.promote.export import Export
from shadowd.usecases.promote.promote import Promote
from shadowd.usecases.promote.undo import Undo
from shadowd.usecases.promote.undoing import Undoing
from shadowd.usecases.promote.writing import WorkspaceWriter
from shadowd.usecases.run.judging import RunTests
from shadowd.usecases.run.recording import Recorder
from shadowd.usecases.run.run import Run
from shadowd.usecases.trial import Try
from shadowd.views.leases import remove_unleased
from shadowd.views.pool import Views
from shadowd.workspace.git import Git
from shadowd.workspace.registry import Workspaces
from shadowd.workspace.workspace import Workspace


class App:
    def __init__(
        self,
        state: Path,
        settings: Settings,
        clock: Callable[[], float],
        private: list[Path],
        config: Path | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        """`private` are the daemon's own folders. Sandboxes hide those, and `config` too."""
        secret = [*private, *([config] if config else [])]
        secret += (remote.key.resolve() for remote in settings.remotes.values())
        self.settings = settings
        self.stopping = False
        self.store = store = Store(state)
        self.git = git = Git(store.scratch)
        self.gate, self._writing = gate, writing = Gate(), Writing()
        self.merger = merger = Merger(store.blobs, git)
        self.events = events = Events(clock)
        self.activity = activity = Activity(clock)
        self.unsaved = Unsaved(state / "editors")
        make = functools.partial(Workspace, store=store, git=git, limits=settings.limits)
        self.workspaces = workspaces = Workspaces(make, private, activity.touch_workspace)
        self.lookup = lookup = Lookup(store.shadows, activity)
        self.drafts = drafts = Drafts(store, workspaces, lookup, events)
        self.lifecycle = lifecycle = Lifecycle(
            store, lookup, events, settings.limits.shadows, clock
        )
        self.standings = standings = Standings(store, merger, workspaces)
        self.reviews = reviews = Reviews(store, standings)

        sandboxes = Sandboxes(store.scratch, settings.sandbox.backend)
        host = Host(dict(environment or {}), secret)
        self.stages = stages = Stages(store, settings.max_warm_workspaces)
        self.engine = engine = LintEngine(store, stages, sandboxes, catalog, settings, host)
        self.views = views = Views(store, git, workspaces.is_cold)
        local = LocalExecutor(store, views, sandboxes, gate, secret)
        self.executor = executor = RemoteExecutor(local, store, gate, settings.remotes)
        self.commands = commands = Commands(settings.limits.commands)
        self.recorder = recorder = Recorder(store, drafts, lifecycle, merger)

        self.run = Run(executor, commands, recorder, lookup, store, workspaces, settings, secret)
        records = RecordFiles(state / "tests")
        testing = TestEngine(store, gate, executor, commands, records, runners, settings)
        checking = CheckEngine(executor, commands)
        judge = Judge(engine, checking, testing, self.run, gate)
        self.check = check = Check(judge, self.run, lookup, events, gate)

        writer = WorkspaceWriter(
            store, workspaces, merger, git, check, gate, activity, self.unsaved, writing
        )
        undoing = functools.partial(Undoing, store, merger, activity, events)
        self.open = Open(lifecycle, lookup, workspaces, store, settings, clock)
        self.apply = Apply(drafts, lookup, store.figures, settings.repair)
        self.sync = Sync(lookup, store, workspaces, merger, reviews, events)
        self.lint = Lint(lookup, judge, events)
        self.promote = Promote(
            lookup, store, workspaces, writer, undoing, standings, reviews, events
        )
        self.undo = Undo(lookup, store, workspaces, writer, undoing, clock)
        self.export = Export(lookup, store, workspaces, git, writing, settings.repair)
        self.hook = Hook(store, workspaces, lookup, check, gate, events)
        tests = RunTests(self.run, store, gate)
        self.try_edit = Try(self.open, self.apply, check, tests, self.promote, lifecycle, gate)
        self.compare = Compare(check, tests, lookup, store, gate, max(commands.limit // 2, 1))

        self.prompt = Prompt(self.open, drafts, lifecycle, self.unsaved, self.try_edit.failures)

        def models(callers: Mapping[str, str]) -> Mapping[str, ModelSettings]:
            variables = {**(environment or {}), **callers}
            return load_models(config, variables) if config else settings.models

        steps = self.apply, self.lint, check, self.promote
        self.ask = Ask(self.open, *steps, drafts, lifecycle, self.unsaved, models)

        self.watches = Watches(store, workspaces, events, gate)
        self.disk = disk = Disk(store, views, stages, records, activity, settings.max_disk)
        self.gc = gc = Gc(
            store,
            gate,
            disk,
            lifecycle,
            workspaces,
            views,
            stages,
            records,
            checking.memory,
            settings,
            clock,
        )
        self.problems = functools.partial(problems, store, workspaces, views, disk)
        self.doctor = Doctor(
            store,
            git,
            workspaces,
            sandboxes,
            local,
            executor,
            engine,
            testing,
            settings,
            self.problems,
        )
        self.statistics = functools.partial(statistics, store, stages, views, disk)
        samples = Sampler(store, workspaces, clock)
        self.housekeeping = Housekeeping(
            gc, gate, disk, clock, commands, self.watches, samples, activity
        )

    async def finish_writing(self) -> None:
        """Afterwards the process may end at any moment, and nothing is lost or left half done."""
        self.stopping = True
        await self.commands.stop()
        await in_thread(self._writing.end)

    def save(self) -> None:
        self.store.figures.save()
        self.activity.save(self.store.shadows.save_activity)

    async def close(self) -> None:
        await self.finish_writing()
        await self.executor.close()
        async with self.gate.alone():  # the calls under way end first
            await self.stages.evict(lambda _: True)
            self.watches.close()
            remove_unleased(self.views.folder)
            self.git.close()
            self.save()
            self.store.close()
