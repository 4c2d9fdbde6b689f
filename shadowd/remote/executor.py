"""Sends an action to the cluster that its command names. Any other stays on this machine."""

from collections.abc import Mapping, Sequence

from shadowd.executor.base import Action, Execution, Executor
from shadowd.executor.remote import Installs, Remote
from shadowd.paths import RelPath
from shadowd.project.markers import Markers
from shadowd.remote.border import Border
from shadowd.remote.cluster import Cluster
from shadowd.remote.execution import RemoteExecution
from shadowd.sandbox.base import SandboxInfo
from shadowd.settings import RemoteSettings
from shadowd.store.gate import Gate
from shadowd.store.store import Store
from shadowd.tasks import together
from shadowd.views.own_files import OwnFiles
from shadowd.workspace.workspace import Workspace


class RemoteExecutor(Executor):
    def __init__(
        self, local: Executor, store: Store, gate: Gate, remotes: Mapping[str, RemoteSettings]
    ) -> None:
        self._local, self._store, self._gate, self._markers = local, store, gate, Markers(store)
        self.clusters = {name: Cluster(name, settings) for name, settings in remotes.items()}

    async def admit(self, action: Action) -> SandboxInfo:
        """The first time, it settles which workers serve the request."""
        if not (remote := action.command.remote):
            return await self._local.admit(action)
        cluster = self.clusters[remote.name]
        workers = await cluster.able(remote.kind)
        if cluster.installs.have_changed:
            cluster.installs = Installs()
        remote.earlier = remote.earlier or cluster.installs
        remote.kind, remote.slots = workers[0].kind, sum(each.slots for each in workers)
        return remote.sandbox

    async def start(self, action: Action) -> Execution:
        if not (remote := action.command.remote):
            return await self._local.start(action)
        await self.admit(action)
        return RemoteExecution(self.clusters[remote.name], self._border(action, remote), self._gate)

    def unseen(self, action: Action) -> Sequence[RelPath]:
        remote = action.command.remote
        return self._border(action, remote).unseen() if remote else ()

    def _border(self, action: Action, remote: Remote) -> Border:
        return Border(self._store, self._markers, action, self.clusters[remote.name].settings)

    async def shows_sockets(self, action: Action) -> bool:
        return not action.command.remote and await self._local.shows_sockets(action)

    def leftovers(self, owner: str) -> Mapping[RelPath, int]:
        """Nothing that is left on a worker is kept."""
        return self._local.leftovers(owner)

    def own_files(self, owner: str, workspace: Workspace) -> OwnFiles | None:
        return self._local.own_files(owner, workspace)

    async def close(self) -> None:
        await together(cluster.close() for cluster in self.clusters.values())
