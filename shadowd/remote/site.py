"""A project as it is installed on a worker: the workspace of its commands there."""

import asyncio
import os
import secrets
import shutil
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from shadowd.entries import Digest, Entry, Kind
from shadowd.errors import Code, ShadowError
from shadowd.executor.base import Action, Command, Executor
from shadowd.paths import RelPath
from shadowd.project.python import find_environment
from shadowd.project.search import searcher
from shadowd.remote.messages import Job
from shadowd.sandbox.policy import Policy
from shadowd.store.blobs import digest_of
from shadowd.store.gate import Gate
from shadowd.store.store import Store
from shadowd.store.trees import EMPTY_TREE
from shadowd.system import remove_tree
from shadowd.tasks import in_thread, to_the_end
from shadowd.views.gitdirs import Origin, shared_owner
from shadowd.views.layer import Layer, Stamp
from shadowd.views.links import Redirection
from shadowd.workspace.git import Git
from shadowd.workspace.workspace import Workspace

_TIMEOUT, _TAIL_BYTES = 3600.0, 2000
# These tools install outside the project.
_MOVED = ("GOMODCACHE", "CARGO_HOME", "UV_PYTHON_INSTALL_DIR", "PNPM_HOME", "COREPACK_HOME")


class Site:
    def __init__(self, parent: Path, store: Store, git: Git, job: Job) -> None:
        self.folder = parent / secrets.token_hex(4)
        name = "".join(c if c.isalnum() and c.isascii() else "-" for c in _name(job.root))
        self.root, self._tools = self.folder / "project" / name, self.folder / "tools"
        self.users = 0
        self.installed = ""
        self._store, self._lock = store, asyncio.Lock()
        self._open: Callable[[Path], Workspace] = lambda root: Workspace(
            root, store, git, job.limits
        )
        self._workspace: Workspace | None = None
        self._tree = EMPTY_TREE
        self._links = searcher(store.trees, lambda _, entry: entry.kind is Kind.SYMLINK)
        self._made: dict[RelPath, Entry] = {}
        """By the set-up, and not ignored."""
        self._unlisted: set[RelPath] = set()
        """Tracked at home, though they are ignored."""

    def trees_in_use(self) -> list[Digest]:
        return [self._tree, *(self._workspace.trees_in_use() if self._workspace else ())]

    async def prepare(
        self, job: Job, executor: Executor, gate: Gate, tell: Callable[[str], Awaitable[None]]
    ) -> None:
        async with self._lock:
            if self._workspace:
                return
            try:
                await gate.run(self._write, job.setup.tree)
                if job.setup.words:
                    await tell(f"Running the set-up on a worker: {job.setup.words[0][:100]}")
                    await self._set_up(job, executor)
                await gate.run(self._survey, job)
            except BaseException:
                await in_thread(remove_tree, self.folder)
                raise

    def _write(self, tree: Digest) -> None:
        self.root.mkdir(parents=True)
        self._tools.mkdir()
        layer, stamp, self._tree = Layer(self.root, self._store.blobs), Stamp(time.time_ns()), tree
        for path, entry in self._store.trees.walk(tree):
            layer.write(path, entry, stamp)

    async def _set_up(self, job: Job, executor: Executor) -> None:
        """It writes the site itself, so the workspace of its action is an empty folder."""
        (empty := self.folder / "empty").mkdir()
        words = "sh", "-c", 'cd "$0" && exec "$@"', str(self.root), *job.setup.words
        command = Command(
            words, self._variables(job) | dict(job.setup.environment), timeout=_TIMEOUT
        )
        policy = replace(job.setup.policy, writable=(self.root, self._tools))
        execution = await executor.start(_action(self._open(empty), EMPTY_TREE, command, policy))
        ending, tail = asyncio.create_task(execution.finish(lambda _: None)), b""
        try:
            await execution.write(b"", last=True)
            async for output in execution.output():
                tail = (tail + output.data)[-_TAIL_BYTES:]
            ended, _ = await asyncio.shield(ending)
        finally:
            execution.cancel()
            execution.close()
            await to_the_end(asyncio.wait([ending]))
        if ended.status:
            how = "took over an hour" if ended.timed_out else f"ended with status {ended.status}"
            said = [tail.decode(errors="replace").strip(), *execution.trouble()[1]]
            raise _failed("\n".join([f"{how}.", *filter(None, said)]), "Correct it.")

    def _survey(self, job: Job) -> None:
        workers_own = "" if job.setup.words else shutil.which("python3") or ""
        python = find_environment(self.root, "", workers_own)
        copies = (each for e in (python.editables if python else ()) for each in e.copies)
        for name in (name for name, folder in copies if folder.is_relative_to(self.root)):
            raise _failed(f"has installed a copy of {name}, which no change reaches.", "Use -e.")
        records = [
            r.name for site in (python.site_folders if python else ()) for r in site.iterdir()
        ]
        versions = list[object](sorted(name for name in records if name.endswith(".dist-info")))
        for name in (".package-lock.json", ".pnpm/lock.yaml", ".yarn-integrity"):
            versions += (
                [f.read_bytes()] if (f := self.root / "node_modules" / name).is_file() else []
            )
        self.installed = digest_of(ascii(versions).encode()).hex()
        workspace = self._open(self.root)
        changes = list(self._store.trees.diff(job.setup.tree, workspace.snapshot().tree))
        self._made = {c.path: c.new for c in changes if c.new and not c.old}
        self._unlisted = {change.path for change in changes if not change.new}
        self._workspace = workspace

    def _variables(self, job: Job) -> dict[str, str]:
        own = {name: value for name, value in os.environ.items() if "DASK_" not in name}
        moved = {name: str(self._tools / name.lower()) for name in _MOVED if job.setup.words}
        return {name: own[name] for name in own.keys() - {"VIRTUAL_ENV", "CONDA_PREFIX"}} | moved

    def action(self, job: Job) -> Action:
        """It blocks."""
        assert self._workspace
        trees, command = self._store.trees, job.command
        here = Redirection(Path(job.root), self.root)
        updates = {p: e for p, e in self._made.items() if trees.is_free(p, job.tree)}
        links = ((path, trees.file(job.tree, path)) for path in self._links(job.tree))
        updates |= {path: relinked(self._store, entry, here) for path, entry in links if entry}
        tree = trees.update(job.tree, updates)
        given = {name: here.text(value) for name, value in command.environment.items()}
        words = tuple(map(here.text, command.words))
        command = replace(command, words=words, environment=self._variables(job) | given)
        action = _action(
            self._workspace, job.base, command, replace(job.policy, readable=(self._tools,))
        )
        without = frozenset(path for path in self._unlisted if not trees.find(tree, path))
        return replace(action, tree=tree, without=without)


def relinked(store: Store, entry: Entry, redirection: Redirection) -> Entry:
    """For a link that has the project's whole path in it."""
    if entry.kind is not Kind.SYMLINK:
        return entry
    target = redirection.text(os.fsdecode(store.blobs.read(entry.digest)))
    return entry._replace(digest=store.blobs.put(os.fsencode(target)))


def _name(root: str) -> str:
    """Whichever system the daemon runs on."""
    return PureWindowsPath(root).name or "project"


def _action(workspace: Workspace, base: Digest, command: Command, policy: Policy) -> Action:
    """As for a check, a view in which a command has left more than caches is not used again."""
    origin = Origin(shared_owner(workspace.root), workspace.root, base, "", "", 0.0, "")
    return Action(workspace, base, command, policy, origin)


def _failed(how: str, remedy: str) -> ShadowError:
    hint = f"{remedy} It is `setup` under [remote] in .shadowd.toml."
    return ShadowError(Code.SETUP_FAILED, f"The set-up {how}", hint)
