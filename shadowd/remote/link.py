"""Messages and archives between the daemon and a worker, through two queues on the scheduler."""

import asyncio
import io
import pickle
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from shadowd.entries import Digest, Entry, Kind
from shadowd.store.blobs import CHUNK, digest_of
from shadowd.store.store import Store
from shadowd.tasks import in_thread

_FOLDER, _FILE = "d", "f"


class Link:
    """One end. Dask itself unpickles what members send, so pickles add no trust."""

    def __init__(self, scheduler: Any, name: str, *, is_worker: bool) -> None:
        self.queues = f"{name}-to-worker", f"{name}-from-worker"
        self._in, self._out = self.queues if is_worker else self.queues[::-1]
        self._scheduler, self._turn = scheduler, asyncio.Lock()

    async def send(self, message: object, archive: IO[bytes] | None = None) -> None:
        """The archive follows the message at once, and is closed."""
        async with self._turn:
            await self._put(pickle.dumps(message))
            if archive:
                with archive:
                    while piece := archive.read(CHUNK):
                        await self._put(piece)
                await self._put(b"")

    async def _put(self, data: bytes) -> None:
        await self._scheduler.queue_put(name=self._out, data=data)

    async def _get(self) -> bytes:
        if (data := (await self._scheduler.queue_get(name=self._in))["value"]) is None:
            raise ConnectionError("the other end has gone")
        return bytes(data)

    async def receive(self) -> Any:
        return pickle.loads(await self._get())

    async def receive_archive(self, scratch: Path) -> IO[bytes]:
        archive = _spool(scratch)
        try:
            while piece := await self._get():
                await in_thread(archive.write, piece)
        except BaseException:
            archive.close()
            raise
        archive.seek(0)
        return archive


def _spool(scratch: Path) -> IO[bytes]:
    return tempfile.SpooledTemporaryFile(CHUNK, dir=str(scratch))


def pack(store: Store, entries: Iterable[Entry]) -> IO[bytes]:
    """Files' contents and folders' listings. It blocks."""
    archive = _spool(store.scratch)
    with tarfile.open(fileobj=archive, mode="w:gz", compresslevel=1) as tar:
        for entry in entries:
            is_folder = entry.kind is Kind.FOLDER
            member = tarfile.TarInfo(_FOLDER if is_folder else _FILE)
            if is_folder:
                member.size = len(data := store.trees.encoded(entry.digest))
                tar.addfile(member, io.BytesIO(data))
            else:
                member.size = store.blobs.size(entry.digest)
                with store.blobs.file(entry.digest).open("rb") as file:
                    tar.addfile(member, file)
    archive.seek(0)
    return archive


def unpack(store: Store, archive: IO[bytes]) -> dict[Digest, bytes]:
    """Stores the contents, each under the digest that it really has, and gives the listings."""
    listings = {}
    with archive, tarfile.open(fileobj=archive, mode="r|gz") as tar:
        for member in tar:
            if not (file := member.isfile() and tar.extractfile(member)):
                continue
            if member.name == _FOLDER:
                data = file.read()
                listings[digest_of(data)] = data
            else:
                store.blobs.put_chunks(_chunks(file))
    return listings


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    while chunk := file.read(CHUNK):
        yield chunk
