"""The way in: two trees of a workspace in, a report of their tests out."""

import asyncio
import re
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Protocol

from shadowd.entries import Digest
from shadowd.errors import ShadowError
from shadowd.executor.base import Action, Executor
from shadowd.executor.commands import Commands
from shadowd.executor.remote import stays_at_home
from shadowd.paths import basename, is_within
from shadowd.project.file_types import is_prose
from shadowd.project.markers import Markers
from shadowd.project.sources import matcher
from shadowd.sandbox.base import SandboxInfo
from shadowd.settings import RunnerSettings, Settings
from shadowd.settings_files import workspace_settings
from shadowd.store.gate import Gate
from shadowd.store.store import Store
from shadowd.tasks import in_thread
from shadowd.testing.launcher import Launcher
from shadowd.testing.memory import Memory
from shadowd.testing.record_files import RecordFiles
from shadowd.testing.report import Difference, RunnerOutcome, RunnerRun, TestReport
from shadowd.testing.runner import Runner, Subject
from shadowd.testing.side import Side
from shadowd.testing.suite import Suite
from shadowd.workspace.change_feed import signatures
from shadowd.workspace.scanner import Progress
from shadowd.workspace.workspace import Workspace

NO_TESTS = "No tests were found. [tests.NAME] in .shadowd.toml names a command that runs them."

# These differ between shells, terminals and hooks, and mean nothing to a project's tests.
_PASSING = re.compile(
    r"_|(OLD)?PWD|SHLVL|COLUMNS|LINES|PS\d|PATH|MANPATH|WINDOWID|STY|DISPLAY|INVOCATION_ID"
    r"|JOURNAL_STREAM|LS_COLORS|COLORTERM|PYTEST_(CURRENT_TEST|XDIST_\w+)|\w*SESSION\w*|\w*_PID"
    r"|(TERM|TMUX|SSH|XDG|DBUS|GIT|VSCODE|SHADOWD|KITTY|ITERM|WEZTERM|ALACRITTY|WT|GPG|DIRENV"
    r"|VIRTUAL_ENV|CLAUDE|CODEX|GEMINI_CLI|OPENCODE|CURSOR|STARSHIP|ATUIN|PRE_COMMIT)\w*"
)


def lasting_variables(given: Mapping[str, str]) -> list[tuple[str, str]]:
    return sorted(item for item in given.items() if not _PASSING.fullmatch(item[0]))


class RunnerCatalog(Protocol):
    """Knows the runners by name."""

    def definitions(self, settings: Settings) -> dict[str, RunnerSettings]: ...

    def find(self, subject: Subject) -> list[Runner]: ...


@dataclass(frozen=True, slots=True)
class TestOptions:
    all_tests: bool = False
    fail_fast: bool = False
    may_have_none: bool = False
    """Whether a report on a project without tests is complete."""
    python_prefix: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)
    """The caller's, by which the runners are found on this machine."""


@dataclass
class TestEngine:
    _store: Store
    _gate: Gate
    _executor: Executor
    _commands: Commands
    _records: RecordFiles
    _catalog: RunnerCatalog
    _settings: Settings
    _locks: "weakref.WeakValueDictionary[object, asyncio.Lock]" = field(
        default_factory=weakref.WeakValueDictionary
    )

    def __post_init__(self) -> None:
        self._markers = Markers(self._store)

    def survey(
        self,
        workspace: Workspace,
        trees: tuple[Digest, Digest],
        variables: Mapping[str, str],
        python_prefix: str,
    ) -> tuple[Subject, list[Runner]]:
        """It blocks."""
        root = workspace.root
        workspace.snapshot()  # for its ignored files as they are now
        settings = workspace_settings(self._settings, root)
        about = settings, self._catalog.definitions(settings), variables, python_prefix
        ignored = frozenset(workspace.surroundings().paths)
        subject = Subject(root, trees[0], trees[1], self._store, self._markers, ignored, *about)
        return subject, self._catalog.find(subject)

    async def test(self, action: Action, options: TestOptions, progress: Progress) -> TestReport:
        """Compares the action's tree with its origin's. Its command has no words."""
        about = (action.origin.base, action.tree), options.variables, options.python_prefix
        remote = action.command.remote
        async with self._gate.shared():
            subject, runners = await in_thread(self.survey, action.workspace, *about)
            unseen = await in_thread(self._executor.unseen, action)
        subject.notices += [stays_at_home(unseen)] if unseen else []
        try:
            sandbox = await self._executor.admit(action)
        except ShadowError:
            if remote or any(
                runner.enabled is not False and runner.tool.program for runner in runners
            ):
                raise
            sandbox = SandboxInfo()
        done: list[tuple[RunnerRun, Difference]] = []
        for runner in runners:
            run = RunnerRun(runner.name, runner.root, runner.tool.version, RunnerOutcome.DISABLED)
            if runner.enabled is False:
                done.append((run, Difference()))
            elif not runner.tool.program:
                done.append((await in_thread(_missing, runner, run), Difference()))
            elif options.fail_fast and any(found.introduced for _, found in done):
                done.append((replace(run, outcome=RunnerOutcome.STOPPED), Difference()))
            else:
                sides = await in_thread(self._sides, runner, action, progress)
                switches = options.all_tests, options.fail_fast
                suite = Suite(runner, *sides, Memory(self._records), self._lock, *switches)
                done.append(await suite.run())
        runs = tuple(run for run, _ in done)
        lists: dict[str, Any] = {
            f.name: sum((getattr(d, f.name) for _, d in done), ()) for f in fields(Difference)
        }
        outcomes = {run.outcome for run in runs} - {RunnerOutcome.NO_TESTS}
        found_none, failed = not outcomes, any(outcome.failed for outcome in outcomes)
        return TestReport(
            **lists,
            complete=not (failed or unseen) and (options.may_have_none or not found_none),
            runners=runs,
            notices=(*([NO_TESTS] if found_none else []), *dict.fromkeys(subject.notices)),
            policy=action.policy,
            sandbox=remote.sandbox if remote else sandbox,
        )

    def _lock(self, environment: str, tree: Digest) -> asyncio.Lock:
        return self._locks.setdefault((environment, tree), asyncio.Lock())

    def _sides(self, runner: Runner, action: Action, progress: Progress) -> tuple[Side, Side]:
        workspace, origin = action.workspace, action.origin
        common = origin.for_checks()
        remote = action.command.remote
        has_own = not (origin.is_shared or remote)
        own = sorted(self._executor.leftovers(origin.owner).items()) if has_own else []
        ignored = runner.subject.ignored
        dotenv = sorted(workspace.root / p for p in ignored if basename(p).startswith(".env"))
        parts = workspace.root, runner.name, runner.root, runner.words, runner.timeout
        kept = lasting_variables(action.command.environment)
        about = action.policy, workspace.hidden().patterns, dotenv, signatures(dotenv)
        environment = repr((*parts, runner.environment(), kept, *about))
        if remote:
            environment += repr((remote.environment, self._settings.remotes[remote.name].send))

        def side(action: Action, environment: str, activity: str, *, alone: bool) -> Side:
            launcher = Launcher(self._executor, self._commands, action, origin.owner, alone)
            return Side(runner, launcher, environment, activity, progress)

        doing = f"Running {runner.name}{runner.root and f' in {runner.root}'}"
        on_base = replace(action, tree=origin.base, origin=common)
        base = side(on_base, environment, f"{doing} on the base", alone=False)
        runner.subject.is_built = bool(own)
        if own:
            if action.without:  # the tree holds a build, which must not replace the shadow's own
                action = replace(action, origin=origin.for_checks(with_own_files=True))
            return base, side(action, f"{environment} {origin.owner} {own}", doing, alone=True)
        return base, side(replace(action, origin=common), environment, doing, alone=False)


def _missing(runner: Runner, run: RunnerRun) -> RunnerRun:
    """One that is not installed matters only where the change could reach its tests."""
    subject = runner.subject
    is_code = matcher(tuple(kind for each in subject.definitions.values() for kind in each.files))
    paths = (c.path for c in subject.changes if is_within(c.path, runner.root))
    reached = any(runner.covers(path) or not (is_prose(path) or is_code(path)) for path in paths)
    outcome = RunnerOutcome.MISSING if reached else RunnerOutcome.SKIPPED
    return replace(run, outcome=outcome, detail=f"To get it: {runner.definition.install}")
