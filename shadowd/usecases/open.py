"""`open`: a new shadow, from a snapshot or as a fork."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from shadowd.errors import Code, ShadowError
from shadowd.promote.journal import require_settled
from shadowd.settings import Settings
from shadowd.settings_files import workspace_settings
from shadowd.shadows.buffers import with_buffers
from shadowd.shadows.lifecycle import Lifecycle
from shadowd.shadows.lookup import Lookup, check_name, new_id
from shadowd.store.shadows import Shadow, State
from shadowd.store.store import Store
from shadowd.workspace.registry import Workspaces
from shadowd.workspace.scanner import Progress

_MAX_IDLE_TIMEOUT = 10 * 365 * 24 * 3600.0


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


@dataclass(frozen=True, slots=True)
class Open:
    lifecycle: Lifecycle
    lookup: Lookup
    workspaces: Workspaces
    store: Store
    settings: Settings
    clock: Callable[[], float]

    def __call__(self, options: OpenOptions, progress: Progress) -> Opened:
        check_name(options.name)
        check_name(options.group)
        if not 0 <= options.idle_timeout <= _MAX_IDLE_TIMEOUT:
            message = f"{options.idle_timeout} seconds cannot be an idle timeout."
            raise ShadowError(Code.BAD_ARGUMENT, message, "Give a time of up to ten years.")
        if options.fork_of:
            return Opened(self._fork(options), ())
        root = self.workspaces.root_of(options.workspace)
        workspace_settings(self.settings, root)  # a broken file is better refused now than at lint
        self.lifecycle.require_free(root, options.name)
        self.lifecycle.require_room()
        workspace = self.workspaces.get(root)
        with workspace.lock:
            require_settled(self.store, root)
            snapshot = workspace.snapshot(progress)
        if options.buffers:
            snapshot = with_buffers(self.store, root, snapshot, options.buffers)
        now = self.clock()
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
            idle_timeout=options.idle_timeout or self.settings.idle_timeout,
            opened_at=now,
            active_at=now,
        )
        return Opened(self.lifecycle.add(shadow), snapshot.warnings)

    def _fork(self, options: OpenOptions) -> Shadow:
        """It shares its parent's base, and what that has promoted so far."""
        if options.buffers:
            message = "A fork has its parent's base, so it takes no buffers."
            raise ShadowError(Code.BAD_ARGUMENT, message, "Write them into it afterwards.")
        with self.lookup.changing(options.fork_of, None) as parent:
            if options.workspace and self.workspaces.root_of(options.workspace) != parent.workspace:
                message = f"The shadow {parent.id} belongs to {parent.workspace}."
                raise ShadowError(Code.BAD_ARGUMENT, message, "For a fork, leave the folder out.")
            self.lifecycle.require_room()
            prefix = options.python_prefix or parent.python_prefix
            timeout = options.idle_timeout or self.settings.idle_timeout
            model = replace(parent, python_prefix=prefix, idle_timeout=timeout)
            return self.lifecycle.fork(model, options.name, options.group)
