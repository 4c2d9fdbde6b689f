"""The daemon's connection to one scheduler, and which of its workers can serve."""

import asyncio
import contextlib
import importlib
import secrets
import ssl
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass
from typing import Any

from shadowd.errors import Code, ShadowError
from shadowd.executor.remote import Installs
from shadowd.remote import worker
from shadowd.remote.link import Link
from shadowd.settings import RemoteSettings
from shadowd.tasks import forget, in_thread, together

PAUSE = 1.0
_CONNECT = 3.0
_SILENCE = 15.0
"""Workers report to the scheduler at least every few seconds."""
_QUEUED = 4
_INSTALL = "Install the same version of shadow-workspace[remote]"


@dataclass(slots=True)
class Worker:
    address: str
    name: str
    slots: int
    kind: str = ""
    """Its system and the versions of its languages."""
    problem: str = ""
    heartbeat: float = 0.0
    """By the scheduler's clock."""
    heard: float = 0.0
    """When that last changed, by ours."""
    describing: asyncio.Task[None] | None = None

    @property
    def obstacle(self) -> str:
        return self.problem or ("does not answer" if self.is_silent else "")

    @property
    def is_silent(self) -> bool:
        return time.monotonic() - self.heard > _SILENCE


class Cluster:
    def __init__(self, name: str, settings: RemoteSettings) -> None:
        self.name, self.settings = name, settings
        self.installs = Installs()
        self._client: Any = None
        self._workers: dict[str, Worker] = {}
        self._lock = asyncio.Lock()
        self._asked_at = 0.0
        self._failure: ShadowError | None = None
        self.link_errors: tuple[type[Exception], ...] = (ConnectionError,)
        self._tidying: set[asyncio.Task[None]] = set()

    async def workers(self, *, within: float = PAUSE) -> list[Worker]:
        """As of so many seconds ago. Those who ask at once share one answer."""
        wanted = time.monotonic() - within
        async with self._lock:
            if self._asked_at < wanted or (self._failure and self._asked_at < wanted + within):
                try:
                    self._failure = None
                    await self._ask()
                except ShadowError as error:
                    self._failure = error
                self._asked_at = time.monotonic()
            if self._failure:
                raise self._failure
            return list(self._workers.values())

    async def able(self, kind: str = "", *, within: float = PAUSE) -> list[Worker]:
        """Those of that kind, or else of the kind with most slots. There is at least one."""
        workers, by_kind = await self.workers(within=within), defaultdict(list)
        for each in sorted(workers, key=lambda each: (each.kind, each.name)):
            if not each.obstacle and kind in ("", each.kind):
                by_kind[each.kind].append(each)
        if by_kind:
            return max(by_kind.values(), key=lambda alike: sum(each.slots for each in alike))
        if within:
            return await self.able(kind, within=0)
        faults = [f"{each.name} {each.obstacle or 'is unlike the others'}" for each in workers]
        message = f"The remote {self.name} has no worker{' that can serve' if faults else ''}"
        message += f": {'; '.join(faults[:3])}." if faults else "."
        start = f"Start one with `dask worker {self.settings.address}`"
        hint = (
            f"{_INSTALL} there, and restart it"
            if any(w.kind and w.problem for w in workers)
            else start
        )
        raise ShadowError(Code.NO_WORKER, message, f"{hint}. `shadowctl doctor` lists them.")

    async def _ask(self) -> None:
        if self._client and self._client.status != "running":
            self._drop()
        try:
            async with asyncio.timeout(_SILENCE):
                self._client = self._client or await self._connect()
                found = (await self._client.scheduler.identity(n_workers=-1))["workers"]
        except OSError as error:  # a time-out is one, as is a failure of TLS
            self._drop()
            raise self._unreachable(error) from None
        known, self._workers, news = self._workers, {}, []
        for address, facts in found.items():
            each = known.get(address) or Worker(address, str(facts["name"]), facts["nthreads"])
            if each.heartbeat != facts["last_seen"]:
                each.heartbeat, each.heard = facts["last_seen"], time.monotonic()
                if not each.kind and (not each.describing or each.describing.done()):
                    each.describing = asyncio.create_task(self._describe(each))
            news += [each.describing] if each.describing and not (each.kind or each.problem) else []
            self._workers[address] = each
        if news:  # nobody waits a second time for one that cannot be reached
            sound = [each for each in self._workers.values() if not each.is_silent]
            await asyncio.wait(news)
            for each in sound:
                each.heard = time.monotonic()

    async def _connect(self) -> Any:
        settings = self.settings
        try:
            dask = await in_thread(importlib.import_module, "distributed")
        except ImportError:
            hint = "Install shadow-workspace[remote], then run `shadowctl restart`."
            raise ShadowError(
                Code.NO_WORKER, "Remotes need Dask, which is missing.", hint
            ) from None
        self.link_errors = ConnectionError, dask.comm.CommClosedError
        for file in (f for f in settings.files if not f.is_file()):
            message = f"There is no file {file}, which [remotes.{self.name}] names."
            raise ShadowError(Code.BAD_CONFIG, message, "`shadowctl cluster` makes such files.")
        names = "tls_ca_file", "tls_client_cert", "tls_client_key"
        files = dict(zip(names, map(str, settings.files), strict=True))
        security = dask.Security(require_encryption=True, **files)
        options = {"asynchronous": True, "set_as_default": False, "timeout": _CONNECT}
        return await dask.Client(settings.address, security=security, **options)

    def _unreachable(self, error: BaseException) -> ShadowError:
        while error.__cause__ and not isinstance(error, ssl.SSLError):
            error = error.__cause__
        message = f"The scheduler of the remote {self.name}, at {self.settings.address}, "
        if isinstance(error, ssl.SSLError):
            hint = f"The ca, certificate and key in [remotes.{self.name}] must be the cluster's."
            return ShadowError(Code.NO_WORKER, f"{message}fails TLS: {error.reason}.", hint)
        hint = f"Start `dask scheduler` there, or correct [remotes.{self.name}] in config.toml. "
        hint += "It also hangs up on the certificate of another cluster."
        return ShadowError(Code.NO_WORKER, f"{message}does not answer.", hint)

    async def _describe(self, each: Worker) -> None:
        try:
            async with asyncio.timeout(_SILENCE):
                answers = await self._client.run(worker.describe, workers=[each.address])
            version, kind, each.problem = answers[each.address]
        except OSError:
            each.problem = "cannot be reached by the scheduler"
        except Exception:  # whatever unpickling a function that it lacks raises there
            each.kind, each.problem = "unknown", "lacks shadowd, or has another version"
        else:
            each.kind = kind
            if version != worker.version():
                each.problem = f"has {version}, and this is {worker.version()}"

    @contextlib.asynccontextmanager
    async def task(self, among: Collection[Worker]) -> AsyncIterator[tuple[Link, Any]]:
        """Gives the future too. Leaving ends the command."""
        if not (client := self._client):
            raise ConnectionError("the scheduler has gone")
        link = Link(client.scheduler, name := f"shadowd-{secrets.token_hex(8)}", is_worker=False)
        future = None
        try:
            await together(
                client.scheduler.queue_create(name=q, maxsize=_QUEUED) for q in link.queues
            )
            addresses = [each.address for each in among]
            future = client.submit(worker.run, name, key=name, workers=addresses)
            yield link, future
        finally:
            if future:
                future.release()
            self._later(_remove_queues(client, link))

    async def refusal(self, future: Any) -> ShadowError:
        """Of a task that never reached a worker."""
        why = str(await future.exception()).strip().partition("\n")[0][:200]
        message = f"The scheduler of the remote {self.name} did not take the command: {why}"
        return ShadowError(Code.NO_WORKER, message, f"{_INSTALL} there, and restart it.")

    def _later(self, work: Any) -> None:
        self._tidying.add(task := asyncio.create_task(asyncio.wait_for(work, _CONNECT)))
        task.add_done_callback(self._tidying.discard)
        task.add_done_callback(forget)

    def _drop(self) -> None:
        if self._client:
            self._later(self._client.close())
        self._client, self._workers = None, {}

    async def close(self) -> None:
        await asyncio.gather(*self._tidying, return_exceptions=True)
        self._drop()
        await asyncio.gather(*self._tidying, return_exceptions=True)


async def _remove_queues(client: Any, link: Link) -> None:
    """The scheduler would keep for ever whoever waits at one."""
    for name in link.queues:
        await client.scheduler.queue_get(name=name, batch=True)
        await client.scheduler.queue_put(name=name, data=None)
        client.scheduler_comm.send({"op": "queue_release", "name": name})
