"""One command on a cluster, as its worker sees it."""

import asyncio
import contextlib
import functools
import os
import re
from collections.abc import Callable, Iterable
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
from shadowd.remote.site import relinked
from shadowd.store.store import Store
from shadowd.store.trees import decode
from shadowd.tasks import first_of, in_thread, to_the_end
from shadowd.views.links import Redirection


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
                home = Redirection(site.root, Path(job.root))
                packed = functools.partial(_packed, machine.store, action, home)
                ending = asyncio.create_task(_end(execution, packed))
                try:
                    await link.send(said.Started(execution.view, execution.sandbox, site.installed))
                    telling = _tell(link, execution, ending, site.root, job.root)
                    inputs = asyncio.Queue[said.Input]()
                    obeying = _obey(link, machine, execution, packed, inputs)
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


def _packed(store: Store, action: Action, home: Redirection, captured: Captured) -> Packed:
    changes = list(store.trees.diff(action.tree, captured.tree))
    updates: dict[str, Entry | None]
    updates = {c.path: c.new and relinked(store, c.new, home) for c in changes}
    at_home = {c.old.digest for c in changes if c.old and c.old.kind is not Kind.SYMLINK}
    new = {entry for entry in updates.values() if entry and entry.digest not in at_home}
    return said.Changed(updates, bool(new), captured), pack(store, new) if new else None


async def _end(execution: Execution, packed: Callable[[Captured], Packed]) -> Packed:
    ended, (changed, archive) = await execution.finish(packed)
    return replace(changed, exit=ended), archive


async def _tell(
    link: Link, execution: Execution, ending: "asyncio.Task[Packed]", root: Path, home: str
) -> None:
    """Paths in its output are put as at home, unless that could spoil the quoting around them."""
    here = os.fsencode(root)
    there = os.fsencode(home) if re.fullmatch(r"[\w./+@~-]+", home, re.ASCII) else here
    held = {False: b"", True: b""}
    async for data, is_error in execution.output():
        data = (held[is_error] + data).replace(here, there)
        starts = range(max(len(data) - len(here), 0), len(data) + 1)
        cut = next(at for at in starts if here.startswith(data[at:]))  # the path may go on
        held[is_error] = data[cut:]
        if cut:
            await link.send(Output(data[:cut], is_error))
    for is_error, data in held.items():
        if data:
            await link.send(Output(data, is_error))
    changed, archive = await asyncio.shield(ending)
    files = {path: data.replace(here, there) for path, data in changed.captured.files.items()}
    complaint, remedies = execution.trouble()
    captured = replace(changed.captured, files=files)
    await link.send(replace(changed, captured=captured, trouble=(complaint, (*remedies,))), archive)


async def _obey(
    link: Link,
    machine: Machine,
    execution: Execution,
    packed: Callable[[Captured], Packed],
    inputs: asyncio.Queue[said.Input],
) -> NoReturn:
    while True:
        if isinstance(message := await link.receive(), said.Input):
            inputs.put_nowait(message)
        elif isinstance(message, said.Cancel):
            execution.cancel()
        else:
            with machine.gate.keeping((captured := await execution.capture()).tree):
                await link.send(*await machine.gate.run(packed, captured))


async def _feed(link: Link, execution: Execution, inputs: asyncio.Queue[said.Input]) -> NoReturn:
    while True:
        piece = await inputs.get()
        await execution.write(piece.data, last=piece.last)
        await link.send(said.Taken())


async def _pass_on_notices(link: Link, execution: Execution) -> NoReturn:
    while True:
        await link.send(said.Notice(await execution.notices.get()))
