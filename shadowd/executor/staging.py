"""Makes a view ready for one command."""

import functools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from shadowd.entries import Digest, Kind
from shadowd.executor.base import Action, Command
from shadowd.executor.environment import command_environment, redirected
from shadowd.executor.files import IN_SANDBOX, give_files
from shadowd.executor.limits import backstops
from shadowd.paths import RelPath, basename, is_within_any, join, parse_path, relative
from shadowd.process.launch import Launch
from shadowd.project.python import find_environment
from shadowd.sandbox.base import Access, Mount, Sandbox
from shadowd.sandbox.caches import CACHE, Caches
from shadowd.sandbox.environment import own_installation, programs, sandbox_environment
from shadowd.store.store import Store
from shadowd.store.trees import Updates
from shadowd.views.git_mv import write_git
from shadowd.views.gitdirs import LFS, GitFolder, Since
from shadowd.views.handover import take_installs, take_leftovers
from shadowd.views.layer import Layer, Stamp
from shadowd.views.leases import note_lease
from shadowd.views.links import Redirection
from shadowd.views.pool import Views, ViewSet
from shadowd.views.rules import Rules
from shadowd.views.view import Mounting, View, ViewContents, ViewKind
from shadowd.workspace.workspace import Snapshot

_PROGRAMS = Path("/run/shadowd-bin")
_LAYERS = "caches"


@dataclass(frozen=True, slots=True)
class Staged:
    view_set: ViewSet
    view: View
    launch: Launch
    access: Access
    writable: list[Path]
    """Where the files that it writes end up, besides the paths of its policy."""
    since: int
    """The file system's time when the view was ready."""
    lent: frozenset[RelPath]
    """Shown as part of the tree, though they are ignored."""
    refs: list[tuple[GitFolder, dict[Path, bytes]]]
    """As they were before a command that may change them."""


@dataclass(frozen=True, slots=True)
class Staging:
    """Good for one action."""

    action: Action
    sandbox: Sandbox
    kind: ViewKind
    views: Views
    store: Store
    secret: Sequence[Path]

    def stage(self, proxy: int, channel: int) -> Staged:
        """The caller releases the view."""
        action, workspace, owner = self.action, self.action.workspace, self.action.origin.owner
        cwd = parse_path(action.command.cwd, workspace.root, root_ok=True)
        workspace.hidden().refuse(cwd, is_folder=True)
        with workspace.lock:
            snapshot = workspace.snapshot()
            lent = self._ignored_by_the_base(snapshot.tree)
            contents, bound = self._contents(snapshot.tree, lent), self.sandbox.abilities.mounts
            view_set, view = self.views.lease(owner, workspace, self.kind, bound=bound)
            try:
                git = list(self._git_folders(contents.tree, snapshot, view_set, view))
                inner = (g.real.top for g in git if g.real.top.is_relative_to(workspace.root))
                mounting = view.show(
                    contents, [RelPath(relative(top / ".git", workspace.root)) for top in inner]
                )
                self._take_over(view, view_set)
                keeper = "" if action.revision is None else owner
                lease = note_lease(view, keeper, action.revision or 0, action.command.action)
                command, mounts = self._with_files(view)
                launch = self._launch(command, cwd, view, git)
                launch = replace(launch, overlay=mounting.overlay, lock=lease)
                launch, more = self._with_tools(launch, view, view_set, proxy)
                access = self._access(launch, mounting, mounts + more, git)
                hidden = () if bound else self._hidden(snapshot.tree)
                access = replace(access, hidden=hidden, proxy=proxy, channel=channel)
                launch = self.sandbox.wrap(launch, action.policy, access)
                writable = [view.written, view.files, view.temporary, view.folder / _LAYERS]
                writable += view_set.cache, *(g.private for g in git)
                refs = [(folder, folder.refs()) for folder in git if action.policy.git_writes]
                about = writable, lease.stat().st_ctime_ns, frozenset(lent), refs
                return Staged(view_set, view, launch, access, *about)
            except BaseException:
                self.views.release(view_set, view, sound=False)
                raise

    def _take_over(self, view: View, view_set: ViewSet) -> None:
        action, blobs = self.action, self.store.blobs

        def wanted(top: RelPath) -> bool:
            return top not in action.without and not self.store.trees.find(action.tree, top)

        if action.origin.is_shared:
            take_leftovers(view, self.views.of(action.origin.lender), wanted, blobs)
        else:
            take_installs(view, list(view_set.views), blobs)

    def _ignored_by_the_base(self, live: Digest) -> Updates:
        """On a branch with other rules, `.env` is no longer among the surroundings."""
        trees, base = self.store.trees, self.action.origin.base
        changes = list(trees.diff(base, live))
        if not any(basename(change.path) == ".gitignore" for change in changes):
            return {}
        rules = Rules(self.action.workspace, base, self.store)
        new = (c for c in changes if not c.old and trees.is_free(c.path, self.action.tree))
        return {c.path: c.new for c in new if rules.covers(c.path)}

    def _contents(self, live: Digest, lent: Updates) -> ViewContents:
        action, trees = self.action, self.store.trees
        hidden, surroundings = action.workspace.hidden(), action.workspace.surroundings()
        tree = trees.update(action.tree, lent)
        tree = trees.update(tree, dict.fromkeys(hidden.files(tree)))
        deleted = (c.path for c in trees.diff(action.origin.base, action.tree) if not c.new)
        ignored = (p for p in deleted if is_within_any(p, surroundings.paths))
        absent = frozenset((*hidden.on_disk(surroundings.paths), *ignored))
        old = (path for top in action.without for path in self._beside(tree, top))
        return ViewContents(tree, live, surroundings, absent.union(old))

    def _beside(self, tree: Digest, top: RelPath) -> Iterator[RelPath]:
        """The outermost of what the workspace has at a path and the tree does not."""
        real, entry = self.action.workspace.root / top, self.store.trees.find(tree, top)
        if not entry and os.path.lexists(real):
            yield top
        elif entry and entry.kind is Kind.FOLDER and real.is_dir():
            yield from (p for name in os.listdir(real) for p in self._beside(tree, join(top, name)))

    def _git_folders(
        self, tree: Digest, now: Snapshot, view_set: ViewSet, view: View
    ) -> Iterator[GitFolder]:
        workspace, origin, trees = self.action.workspace, self.action.origin, self.store.trees
        hidden = workspace.hidden().files(origin.base)
        saved = (workspace.root / change.path for change in trees.diff(origin.base, now.tree))
        since = functools.cache(lambda: Since((now.branch, now.commit), set(saved)))
        for repository in workspace.repositories():
            place = relative(repository.top, workspace.root)
            if workspace.root in repository.top.parents:
                entry = trees.find(tree, place)
                if not entry or entry.kind is not Kind.FOLDER:
                    continue
            top = None if view.bound else Path(os.path.normpath(view.written / place))
            yield view_set.git.get(repository, origin, since, hidden, top)

    def _with_files(self, view: View) -> tuple[Command, list[Mount]]:
        command = self.action.command
        if command.files is None:
            return command, []
        mount = Mount(self._seen_at(IN_SANDBOX, view.files), view.files, True)
        return give_files(command, view.files, mount.target, self.store.blobs), [mount]

    def _seen_at(self, inside: Path, real: Path) -> Path:
        return inside if self.action.policy.confined and self.sandbox.abilities.mounts else real

    def _with_tools(
        self, launch: Launch, view: View, view_set: ViewSet, proxy: int
    ) -> tuple[Launch, list[Mount]]:
        """What everyday tools need in a sandbox and in an overlay."""
        policy, env, mounts = self.action.policy, dict(launch.environment), []
        if launch.overlay and policy.git_writes:
            write_git(folder := view.folder / "bin", env["PATH"])
            mounts.append(Mount(self._seen_at(_PROGRAMS, folder), folder))
            env["PATH"] = f"{mounts[0].target}{os.pathsep}{env['PATH']}"
        if not policy.confined:
            return replace(launch, environment=env), mounts
        if socket := self.action.socket:
            mounts.append(Mount(socket, socket))
        mounts.append(cache := Mount(self._seen_at(CACHE, view_set.cache), view_set.cache, True))
        if not view.bound:
            view.temporary.mkdir(exist_ok=True)
            mounts.append(Mount(view.temporary, view.temporary, True))
        env = sandbox_environment(env, policy, None if view.bound else view.temporary, proxy)
        layers = view.folder / _LAYERS if launch.overlay else None
        root = self.action.workspace.root if view.bound else view.written
        caches = Caches(policy, root, cache.target, layers, self.secret)
        launch = replace(launch, environment=caches.provide(env), caches=caches.overlays)
        return launch, mounts + caches.mounts

    def _hidden(self, live: Digest) -> list[Path]:
        workspace, hidden = self.action.workspace, self.action.workspace.hidden()
        paths = (*hidden.files(live), *hidden.on_disk(workspace.surroundings().paths))
        return [workspace.root / path for path in paths]

    def _launch(self, command: Command, cwd: RelPath, view: View, git: list[GitFolder]) -> Launch:
        action, root = self.action, self.action.workspace.root
        python = find_environment(root, action.python, "")
        env = command_environment(command.environment, root, cwd, python, action.origin.owner)
        terminal, limits = bool(command.terminal), backstops(action.policy)
        launch = functools.partial(Launch, terminal=terminal, umask=command.umask, limits=limits)
        if view.bound:
            if any(folder.real.top in root.parents for folder in git):
                env["GIT_DISCOVERY_ACROSS_FILESYSTEM"] = "1"  # the view is a file system of its own
            return launch(command.words, root / cwd, env)
        redirection, layer = Redirection(root, view.written), Layer(view.folder, self.store.blobs)
        for folder in git:
            top = relative(view.written / os.path.relpath(folder.real.top, root), view.folder)
            layer.put(join(top, ".git"), os.fsencode(f"gitdir: {folder.private}\n"), Stamp(0))
        active = env.get("VIRTUAL_ENV") or env.get("CONDA_PREFIX") or ""
        python = python or find_environment(root, "", active)
        words = [redirection.text(w) if os.path.isabs(w) else w for w in command.words]
        return launch(words, view.written / cwd, redirected(env, redirection, python, view.folder))

    def _access(
        self, launch: Launch, mounting: Mounting, own: list[Mount], git: list[GitFolder]
    ) -> Access:
        mounts = [*own, *(Mount(path, path) for path in mounting.shared)]
        for folder in git:
            mounts.append(Mount(folder.seen_at, folder.private, self.action.policy.git_writes))
            mounts += (Mount(folder.seen_at / name, real) for name, real in folder.shared.items())
            # The filter of Git LFS stores whatever it reads.
            mounts.append(Mount(folder.seen_at / LFS, folder.private / LFS, True))
        needed = [*programs(launch.environment, launch.command[0]), *own_installation()]
        needed += (folder.real.top for folder in git)
        protected, given = [folder.real.common for folder in git], self.action.command.environment
        access = Access(self.action.workspace.root, mounting.root, mounts, protected)
        return replace(access, secret=self.secret, needed=needed, environment=given)
