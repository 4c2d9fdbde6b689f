"""Runs an action on this machine, in a view."""

import sys
import weakref
from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from shadowd.errors import Code, ShadowError
from shadowd.executor.base import Action, Execution, Executor
from shadowd.executor.execution import LocalExecution
from shadowd.executor.probe import probe_overlay
from shadowd.executor.staging import Staging
from shadowd.paths import RelPath
from shadowd.sandbox.base import Sandbox, SandboxInfo
from shadowd.sandbox.choice import Sandboxes
from shadowd.store.gate import Gate
from shadowd.store.store import Store
from shadowd.tasks import to_the_end
from shadowd.views.own_files import OwnFiles
from shadowd.views.pool import Views
from shadowd.views.view import ViewKind
from shadowd.workspace.workspace import Workspace


@dataclass
class LocalExecutor(Executor):
    _store: Store
    _views: Views
    _sandboxes: Sandboxes
    _gate: Gate
    _secret: Sequence[Path]
    _no_overlay: MutableMapping[Workspace, str] = field(default_factory=weakref.WeakKeyDictionary)

    async def why_no_overlay(self, sandbox: Sandbox, workspace: Workspace) -> str:
        if not sandbox.abilities.mounts:
            return sandbox.abilities.problem
        if workspace not in self._no_overlay:
            probing = probe_overlay(sandbox, self._store.scratch, workspace.root)
            self._no_overlay[workspace] = await to_the_end(probing)
        return self._no_overlay[workspace]

    async def admit(self, action: Action) -> SandboxInfo:
        return (await self._staging(action)).sandbox.info(action.policy)

    async def shows_sockets(self, action: Action) -> bool:
        if not action.policy.confined:
            return sys.platform != "win32"
        return (await self._sandboxes.choose(confined=True)).abilities.mounts

    async def _staging(self, action: Action) -> Staging:
        sandbox = await self._sandboxes.choose(confined=action.policy.confined)
        wish, kind = action.command.view, ViewKind.COPY
        sandbox.require(action.policy)
        if wish is not ViewKind.COPY:
            if not (problem := await self.why_no_overlay(sandbox, action.workspace)):
                kind = ViewKind.OVERLAY
            elif wish:
                hint = f"{sandbox.abilities.remedy}\n--view copy works everywhere.".strip()
                raise ShadowError(Code.NO_SANDBOX, f"There can be no overlay: {problem}.", hint)
        return Staging(action, sandbox, kind, self._views, self._store, self._secret)

    def leftovers(self, owner: str) -> Mapping[RelPath, int]:
        return self._views.leftovers(owner)

    def own_files(self, owner: str, workspace: Workspace) -> OwnFiles | None:
        return self._views.own_files(owner, workspace)

    async def start(self, action: Action) -> Execution:
        def probe_again() -> None:
            self._sandboxes.forget()
            self._no_overlay.pop(action.workspace, None)

        return LocalExecution(await self._staging(action), self._gate, probe_again)
