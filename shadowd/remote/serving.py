"""One command on a cluster, as its worker sees it."""

import asyncio
import contextlib
import logging
import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import IO, NoReturn

from shadowd.entries import Digest, Entry, Kind
from shadowd.errors import Code, ShadowError, from_os_error
from shadowd.executor.base import Action, Captured, Execution
from shadowd.process.launch import Output
from shadowd.remote import messages as said
from shadowd.remote.link import Link, pack, unpack
from shadowd.remote.machine import Machine
from shadowd.store.store import Store
from shadowd.store.trees import decode
from shadowd.tasks import first_of, in_thread, to_the_end

log = logging.getLogger(__name__)


async def serve(link: Link, machine: Machine, address: str) -> None:
    await link.send(said.Hello(address))
    with contextlib.suppress(ConnectionError):
        job = await link.receive()
        try:
            await _serve(link, machine, job)
        except ConnectionError:
            raise
        except (ShadowError, OSError) as error:
            found = error if isinstance(error, ShadowError) else from_os_error(error, "run it")
            await link.send(said.Failed(found.code, found.message, found.hint))
        finally:
            machine.tidy_soon(job.max_disk)


async def _serve(link: Link, machine: Machine, job: said.Job) -> None:
    with machine.gate.keeping(*(roots := (job.base, job.tree, job.setup.tree))):
        async with machine.fetching, machine.gate.shared():
            folders = [Entry(Kind.FOLDER, root) for root in roots]
            await _fetch(link, machine.store, [*folders, *job.likely_new])
        async with machine.site(job, lambda text: link.send(said.Notice(text))) as site:
            async with machine.gate.shared():
                action = await in_thread(site.action, job)
            with machine.gate.keeping(action.tree):
                execution = await machine.executor.start(action)
                ending = asyncio.create_task(_end(machine.store, execution, action))
                try:
                    await link.send(said.Started(execution.view, execution.sandbox, site.installed))
                    telling = _tell(link, execution, ending, site.root, job.root)
                    inputs = asyncio.Queue[said.Input]()
                    obeying = _obey(link, machine, execution, action, inputs)
                    works = _feed(link, execution, inputs), _pass_on_notices(link, execution)
                    await first_of(telling, obeying, *works)
                finally:
                    execution.cancel()
                    execution.close()
                    await to_the_end(asyncio.wait([ending]))


async def _fetch(link: Link, store: Store, wanted: list[Entry]) -> None:
    """Listings are stored last, so that having a folder means having all in it."""
    listings: dict[Digest, bytes] = {}

    def missing(entries: Iterable[Entry]) -> tuple[Entry, ...]:
        def has(entry: Entry) -> bool:
            if entry.kind is Kind.FOLDER:
                return entry.digest in listings or store.trees.has(entry.digest)
            return store.blobs.file(entry.digest).exists()

        return tuple(entry for entry in set(entries) if not has(entry))

    def take(archive: IO[bytes], asked: tuple[Entry, ...]) -> tuple[Entry, ...]:
        listings.update(new := unpack(store, archive))
        if missing(asked):
            hint = "If the workspace still has those bytes, opening a new shadow mends it."
            raise ShadowError(Code.DAMAGED, "A file has arrived damaged.", hint)
        return missing(entry for data in new.values() for entry in decode(data).values())

    lacking = await in_thread(missing, wanted)
    while lacking:
        await link.send(said.Want(lacking))
        await link.receive()
        lacking = await in_thread(take, await link.receive_archive(store.scratch), lacking)
    await in_thread(store.trees.put, listings)


Packed = tuple[said.Changed, IO[bytes] | None]


def _packed(store: Store, action: Action, captured: Captured) -> Packed:
    changes = list(store.trees.diff(action.tree, captured.tree))
    at_home = {change.old.digest for change in changes if change.old}
    new = {change.new for change in changes if change.new and change.new.digest not in at_home}
    changed = said.Changed({change.path: change.new for change in changes}, bool(new), captured)
    return changed, pack(store, new) if new else None


async def _end(store: Store, execution: Execution, action: Action) -> Packed:
    ended, (changed, archive) = await execution.finish(lambda got: _packed(store, action, got))
    return replace(changed, exit=ended), archive


async def _tell(
    link: Link, execution: Execution, ending: "asyncio.Task[Packed]", root: Path, home: str
) -> None:
    """Paths in its output are put as at home, unless that could spoil the quoting around them."""
    here = os.fsencode(root)
    there = os.fsencode(home) if re.fullmatch(r"[\w./+@~-]+", home, re.ASCII) else here
    async for data, is_error in execution.output():
        await link.send(Output(data.replace(here, there), is_error))
    changed, archive = await asyncio.shield(ending)
    files = {path: data.replace(here, there) for path, data in changed.captured.files.items()}
    complaint, remedies = execution.trouble()
    captured = replace(changed.captured, files=files)
    await link.send(replace(changed, captured=captured, trouble=(complaint, (*remedies,))), archive)


async def _obey(
    link: Link,
    machine: Machine,
    execution: Execution,
    action: Action,
    inputs: asyncio.Queue[said.Input],
) -> NoReturn:
    while True:
        if isinstance(message := await link.receive(), said.Input):
            inputs.put_nowait(message)
        elif isinstance(message, said.Cancel):
            execution.cancel()
        else:
            with machine.gate.keeping((captured := await execution.capture()).tree):
                await link.send(*await machine.gate.run(_packed, machine.store, action, captured))


async def _feed(link: Link, execution: Execution, inputs: asyncio.Queue[said.Input]) -> NoReturn:
    while True:
        piece = await inputs.get()
        await execution.write(piece.data, last=piece.last)
        await link.send(said.Taken())


async def _pass_on_notices(link: Link, execution: Execution) -> NoReturn:
    while True:
        await link.send(said.Notice(await execution.notices.get()))
