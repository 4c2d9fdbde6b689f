"""Opening, closing, restoring and expiring shadows."""

import logging
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from shadowd.errors import Code, ShadowError
from shadowd.paths import is_git_name
from shadowd.promote.journal import require_settled
from shadowd.settings import workspace_settings
from shadowd.shadows.buffers import with_buffers
from shadowd.shadows.core import Core
from shadowd.shadows.events import EventKind
from shadowd.shadows.lookup import changing, check_name, find, new_id
from shadowd.store.shadows import Shadow, State
from shadowd.workspace.scanner import Progress

log = logging.getLogger(__name__)

_MAX_IDLE_TIMEOUT = 10 * 365 * 24 * 3600.0
_NOTICE = 60.0


@dataclass(frozen=True, slots=True)
class OpenOptions:
    workspace: str
    name: str = ""
    idle_timeout: float = 0.0
    """0 takes the daemon's setting."""
    python_prefix: str = ""
    group: str = ""
    fork_of: str = ""
    buffers: Mapping[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Opened:
    shadow: Shadow
    warnings: tuple[str, ...]


def workspace_root(core: Core, folder: str) -> Path:
    """The real path of a folder that can serve as a workspace."""

    def refuse(fault: str, hint: str = "Give the folder of your project.") -> ShadowError:
        return ShadowError(Code.BAD_WORKSPACE, f"The workspace {folder[:500]!r} {fault}.", hint)

    if not os.path.isabs(folder) or "\0" in folder:
        raise refuse("is not an absolute path")
    root = Path(os.path.realpath(folder))
    if not os.path.isdir(root):
        raise refuse("is not a folder" if os.path.exists(root) else "does not exist")
    if not os.access(root, os.R_OK | os.X_OK):
        raise refuse("cannot be read", "Check its permissions.")
    if any(map(is_git_name, root.parts)):
        raise refuse("lies inside a .git folder")
    for private in core.private:
        if private.is_relative_to(root):
            hint = "Open a project folder below it, or point SHADOWD_HOME somewhere else."
            raise refuse(f"contains shadowd's own state ({private})", hint)
        if root.is_relative_to(private):
            raise refuse("lies inside shadowd's own state")
    return root


def trust(core: Core, folder: str, trusted: bool) -> Path:
    core.store.trust.set(root := workspace_root(core, folder), trusted)
    return root


def open_shadow(core: Core, options: OpenOptions, progress: Progress) -> Opened:
    check_name(options.name)
    check_name(options.group)
    if (
        not math.isfinite(options.idle_timeout)
        or not 0 <= options.idle_timeout <= _MAX_IDLE_TIMEOUT
    ):
        message = f"{options.idle_timeout} seconds cannot be an idle timeout."
        raise ShadowError(Code.BAD_ARGUMENT, message, "Give a time of up to ten years.")
    if options.fork_of:
        return Opened(_fork(core, options), ())
    root = workspace_root(core, options.workspace)
    workspace_settings(core.settings, root)  # a broken file is better refused now than at lint
    _require_free(core, root, options.name)
    _require_room(core)
    workspace = core.workspace(root)
    with workspace.lock:
        require_settled(core.store, root)
        snapshot = workspace.snapshot(progress)
    if options.buffers:
        snapshot = with_buffers(core.store, root, snapshot, options.buffers)
    now = core.clock()
    shadow = Shadow(
        id=new_id(),
        name=options.name,
        workspace=root,
        state=State.OPEN,
        revision=0,
        base=snapshot.tree,
        head=snapshot.tree,
        promoted=snapshot.tree,
        branch=snapshot.branch,
        commit_id=snapshot.commit,
        group_name=options.group,
        parent="",
        family=new_id(),
        python_prefix=options.python_prefix,
        idle_timeout=options.idle_timeout or core.settings.idle_timeout,
        opened_at=now,
        active_at=now,
    )
    return Opened(_add(core, shadow), snapshot.warnings)


def _fork(core: Core, options: OpenOptions) -> Shadow:
    """It shares its parent's base, and what that has promoted so far."""
    if options.buffers:
        message = "A fork has its parent's base, so it takes no buffers."
        raise ShadowError(Code.BAD_ARGUMENT, message, "Write them into it afterwards.")
    with changing(core, options.fork_of, None) as parent:
        if options.workspace and workspace_root(core, options.workspace) != parent.workspace:
            message = f"The shadow {parent.id} belongs to {parent.workspace}."
            raise ShadowError(Code.BAD_ARGUMENT, message, "For a fork, leave the folder out.")
        _require_room(core)
        prefix = options.python_prefix or parent.python_prefix
        timeout = options.idle_timeout or core.settings.idle_timeout
        model = replace(parent, python_prefix=prefix, idle_timeout=timeout)
        return add_fork(core, model, options.name, options.group)


def add_fork(core: Core, parent: Shadow, name: str = "", group: str = "") -> Shadow:
    now = core.clock()
    fork = replace(
        parent,
        id=new_id(),
        name=name,
        state=State.OPEN,
        revision=int(parent.head != parent.base),
        group_name=group,
        parent=parent.id,
        opened_at=now,
        active_at=now,
        closed_at=None,
    )
    return _add(core, fork)


def _add(core: Core, shadow: Shadow) -> Shadow:
    with core.store.database.transaction():
        _require_free(core, shadow.workspace, shadow.name)
        core.store.shadows.add(replace(shadow, revision=0, head=shadow.base))
        if shadow.revision:
            core.store.shadows.add_revision(shadow, f"fork of {shadow.parent}", shadow.opened_at)
    log.info("opened %s of %r", shadow.id, str(shadow.workspace))
    core.events.publish(EventKind.OPENED, shadow)
    return shadow


def _require_room(core: Core) -> None:
    if core.store.shadows.count_open() >= (limit := core.settings.limits.shadows):
        hint = "Close some, or raise limits.shadows in config.toml."
        raise ShadowError(Code.TOO_LARGE, f"{limit:,} shadows are open, which is the limit.", hint)


def _holder(core: Core, root: Path, name: str) -> Shadow | None:
    named = core.store.shadows.named(name)
    return next((s for s in named if s.workspace == root and s.state is State.OPEN), None)


def _require_free(core: Core, root: Path, name: str) -> None:
    if holder := _holder(core, root, name):
        message = f"The shadow {holder.id} of this workspace is already named {name!r}."
        raise ShadowError(Code.NAME_TAKEN, message, "Choose another name, or close that shadow.")


def close_shadows(core: Core, references: Sequence[str], *, purge: bool) -> list[Shadow]:
    """One unknown reference refuses them all. Closing a closed shadow is no error."""
    found = {shadow.id: shadow for shadow in (find(core, each) for each in references)}
    return [_close(core, shadow, purge=purge) for shadow in found.values()]


def close_all(core: Core, workspace: str, *, purge: bool) -> list[Shadow]:
    root = Path(os.path.realpath(workspace.replace("\0", ""))) if workspace else None
    shadows = core.store.shadows.open() + (core.store.shadows.closed() if purge else [])
    return [_close(core, s, purge=purge) for s in shadows if root in (None, s.workspace)]


def _close(core: Core, shadow: Shadow, *, purge: bool, state: State = State.CLOSED) -> Shadow:
    with core.activity.lock(shadow.id):
        shadow = core.store.shadows.get(shadow.id) or shadow
        if shadow.state is State.OPEN:
            shadow = replace(core.activity.current(shadow), state=state, closed_at=core.clock())
        if purge:
            with core.store.reserve.lent():
                core.store.shadows.remove(shadow.id)
        else:
            core.store.shadows.save_state(shadow)
    log.info("%s %s", "purged" if purge else shadow.state, shadow.id)
    core.events.publish(EventKind.CLOSED, shadow, "purged" if purge else shadow.state)
    return shadow


def restore_shadow(core: Core, reference: str) -> Shadow:
    """If another shadow has taken its name meanwhile, it comes back without one."""
    shadow_id = find(core, reference).id
    with core.activity.lock(shadow_id), core.store.database.transaction():
        shadow = find(core, shadow_id)
        holder = _holder(core, shadow.workspace, shadow.name)
        name = shadow.name if holder is None or holder.id == shadow.id else ""
        shadow = replace(
            shadow, name=name, state=State.OPEN, active_at=core.clock(), closed_at=None
        )
        core.store.shadows.save_state(shadow)
    core.events.publish(EventKind.OPENED, shadow, "restored")
    return shadow


def expire_idle(core: Core) -> None:
    core.activity.save(core.store.shadows.save_activity)
    for candidate in core.store.shadows.idle(core.clock()):
        with core.activity.lock(candidate.id):
            shadow = core.activity.current(core.store.shadows.get(candidate.id) or candidate)
            if shadow.active_at + shadow.idle_timeout <= core.clock():
                _close(core, shadow, purge=False, state=State.EXPIRED)
    now = core.clock()
    soon = [
        shadow
        for shadow in core.store.shadows.idle(now + _NOTICE)
        if now - shadow.active_at >= shadow.idle_timeout / 2
    ]
    for shadow in core.activity.newly_expiring(soon):
        left = shadow.active_at + shadow.idle_timeout - now
        core.events.publish(EventKind.EXPIRING, shadow, f"in {left:.0f} s")
