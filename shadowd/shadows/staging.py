"""Makes a view ready for one command."""

import os
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from shadowd.entries import Digest, Kind
from shadowd.executor.environment import command_environment, redirected
from shadowd.paths import RelPath, ancestors, basename, join, parse_path, relative
from shadowd.process.launch import Launch, TerminalSize
from shadowd.project.python import find_environment
from shadowd.sandbox.bubblewrap import Access, Policy, bubblewrap_arguments, programs
from shadowd.settings import SandboxSettings, Settings
from shadowd.shadows.core import Core
from shadowd.store.shadows import Shadow, State
from shadowd.store.trees import Updates
from shadowd.views.gitdirs import GitFolder, Since
from shadowd.views.handover import take_installs
from shadowd.views.layer import Layer, Stamp
from shadowd.views.leases import note_lease
from shadowd.views.links import Redirection
from shadowd.views.pool import ViewSet
from shadowd.views.rules import Rules
from shadowd.views.view import View, ViewContents, ViewKind
from shadowd.workspace.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Command:
    words: tuple[str, ...]
    environment: Mapping[str, str] = field(default_factory=dict)
    cwd: str = ""
    timeout: float = 0.0
    """0 is none."""
    terminal: TerminalSize | None = None
    wishes: SandboxSettings = field(default_factory=SandboxSettings)
    view: ViewKind | None = None
    umask: int | None = None

    @property
    def action(self) -> str:
        """As `log` shows it. Arguments are left out, since they may hold secrets."""
        return f"run {os.fsencode(self.words[0]).decode(errors='replace')[-60:]}"


@dataclass(frozen=True, slots=True)
class Setting:
    """All that is decided before a view is touched."""

    shadow: Shadow
    tree: Digest
    command: Command
    settings: Settings
    policy: Policy
    kind: ViewKind
    bubblewrap: str
    keep: bool
    """Whether what the command changes becomes a revision."""


@dataclass(frozen=True, slots=True)
class Staged:
    view_set: ViewSet
    view: View
    order: Launch
    since: int
    """The file system's time when the view was ready."""
    lent: frozenset[RelPath]
    """Shown as part of the tree, though they are ignored."""
    refs: list[tuple[GitFolder, object]]
    """As they were before a command that may change them."""


def stage(core: Core, setting: Setting) -> Staged:
    """The caller releases the view."""
    shadow, workspace = setting.shadow, core.workspace(setting.shadow.workspace)
    cwd = parse_path(setting.command.cwd, shadow.workspace, root_ok=True)
    workspace.hidden().refuse(cwd, is_folder=True)
    if setting.kind is ViewKind.COPY and shadow.id not in core.views.shadow_ids():
        evict_views(core)  # a shadow that was just closed may leave its copy to this one
    with workspace.lock:
        snapshot = workspace.snapshot()
        lent = _ignored_by_the_base(core, workspace, setting, snapshot.tree)
        contents = _contents(core, workspace, setting, snapshot.tree, lent)
        bound = bool(setting.bubblewrap)
        view_set, view = core.views.lease(shadow.id, workspace, setting.kind, bound=bound)
        try:
            checkout = snapshot.branch, snapshot.commit
            git = list(_git_folders(core, setting, contents, view_set, view, checkout))
            inner = (g.real.top for g in git if g.real.top.is_relative_to(workspace.root))
            points = [
                join("/".join(top.relative_to(workspace.root).parts), ".git") for top in inner
            ]
            mounting = view.show(contents, points)
            take_installs(view, list(view_set.views), core.store.blobs)
            lease = note_lease(
                view, shadow.id if setting.keep else "", shadow.revision, setting.command.action
            )
            order = _order(
                core,
                setting,
                cwd,
                Access(workspace.root, mounting, git, view_set.cache),
                view,
                lease,
            )
            refs = [(folder, folder.refs()) for folder in git if setting.policy.git_writes]
            since = lease.stat().st_ctime_ns
        except BaseException:
            core.views.release(view_set, view, sound=False)
            raise
    return Staged(
        view_set, view, replace(order, umask=setting.command.umask), since, frozenset(lent), refs
    )


def _ignored_by_the_base(
    core: Core, workspace: Workspace, setting: Setting, live: Digest
) -> Updates:
    """After a switch to a branch with other rules, `.env` is no longer among the surroundings."""
    trees, base = core.store.trees, setting.shadow.base
    changes = list(trees.diff(base, live))
    if not any(basename(change.path) == ".gitignore" for change in changes):
        return {}
    rules = Rules(workspace, base, core.store, core.git)
    new = {change.path: change.new for change in changes if not change.old}
    return {
        path: entry
        for path, entry in new.items()
        if not trees.find(setting.tree, path)
        and not any(trees.file(setting.tree, up) for up in ancestors(path))
        and any(rules.ignores(p, is_folder=p != path) for p in (path, *ancestors(path)))
    }


def _contents(
    core: Core, workspace: Workspace, setting: Setting, live: Digest, lent: Updates
) -> ViewContents:
    trees, hidden, surroundings = core.store.trees, workspace.hidden(), workspace.surroundings()
    tree = trees.update(setting.tree, lent)
    tree = trees.update(tree, dict.fromkeys(hidden.files(tree)))
    deleted = (c.path for c in trees.diff(setting.shadow.base, setting.tree) if not c.new)
    ignored = (p for p in deleted if any(up in surroundings.paths for up in (p, *ancestors(p))))
    absent = frozenset((*hidden.on_disk(surroundings.paths), *ignored))
    return ViewContents(tree, live, surroundings, absent)


def _git_folders(
    core: Core,
    setting: Setting,
    contents: ViewContents,
    view_set: ViewSet,
    view: View,
    checkout: tuple[str, str],
) -> Iterator[GitFolder]:
    workspace = core.workspace(setting.shadow.workspace)
    hidden = workspace.hidden().files(setting.shadow.base)

    def since() -> Since:
        revisions = core.store.shadows.revisions(setting.shadow.id)
        taken = max((r.made_at for r in revisions if r.action in ("open", "sync")), default=0)
        saved = core.store.trees.diff(setting.shadow.base, contents.live)
        return Since(taken, checkout, {workspace.root / change.path for change in saved})

    for repository in workspace.repositories():
        place = relative(repository.top, workspace.root)
        if workspace.root in repository.top.parents:
            entry = core.store.trees.find(contents.tree, place)
            if not entry or entry.kind is not Kind.FOLDER:
                continue
        top = None if view.bound else Path(os.path.normpath(view.written / place))
        yield view_set.git.get(repository, setting.shadow, since, hidden, top)


def _order(
    core: Core, setting: Setting, cwd: RelPath, site: Access, view: View, lease: Path
) -> Launch:
    shadow, command, root = setting.shadow, setting.command, site.workspace
    python = find_environment(root, setting.settings.python, "")
    env = command_environment(command.environment, root, cwd, python, setting.policy, shadow.id)
    if not view.bound:
        redirection, layer = Redirection(root, view.written), Layer(view.folder, core.store.blobs)
        for folder in site.git:
            top = relative(view.written / os.path.relpath(folder.real.top, root), view.folder)
            layer.put(join(top, ".git"), os.fsencode(f"gitdir: {folder.private}\n"), Stamp(0))
        active = env.get("VIRTUAL_ENV") or env.get("CONDA_PREFIX") or ""
        python = python or find_environment(root, "", active)
        words = [redirection.text(w) if os.path.isabs(w) else w for w in command.words]
        return Launch(
            words, view.written / cwd, redirected(env, redirection, python, view.folder), lock=lease
        )
    if any(folder.real.top in root.parents for folder in site.git):
        env["GIT_DISCOVERY_ACROSS_FILESYSTEM"] = "1"  # the view is a file system of its own
    needed = [*programs(env, command.words[0]), Path(sys.base_prefix)]
    site = replace(site, secret=core.secret, needed=needed, environment=command.environment)
    wrapper = [setting.bubblewrap, *bubblewrap_arguments(setting.policy, site)]
    overlay = (site.view.root, *site.view.overlay) if site.view.overlay else ()
    return Launch(command.words, root / cwd, env, wrapper, overlay, lease)


def evict_views(core: Core) -> dict[str, bool]:
    """Says of each shadow that has a view whether it is open."""
    found: dict[str, bool] = {}
    for shadow_id in core.views.shadow_ids():
        shadow = core.store.shadows.get(shadow_id)
        found[shadow_id] = shadow is not None and shadow.state is State.OPEN
    core.views.evict({key for key, is_open in found.items() if not is_open}, core.is_cold)
    for work in core.views.unrecorded():
        if not core.store.shadows.get(work.shadow_id):
            core.views.abandon(work)
    return found
