"""File contents, each kept once under the name of its hash."""

import contextlib
import hashlib
import os
import tempfile
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path

from shadowd.entries import Content, Digest, Entry
from shadowd.errors import Code, ShadowError
from shadowd.system import PRIVATE, flush, replace

CHUNK = 1 << 20
MAX_IN_MEMORY = 64 << 20
"""A larger file is only ever streamed: never edited, diffed or merged."""


def digest_of(data: bytes) -> Digest:
    return Digest(hashlib.sha256(data).digest())


class Blobs:
    def __init__(self, folder: Path, scratch: Path) -> None:
        self._folder = folder
        self._scratch = scratch
        self._lock = threading.Lock()
        self._local = threading.local()
        self._unflushed: set[str] = set()
        self.damage = 0
        folder.mkdir(mode=PRIVATE, exist_ok=True)

    def put(self, data: bytes) -> Digest:
        """Stores bytes. They reach the disk before this thread's next transaction does."""
        digest = digest_of(data)
        if not self._reuse(digest, len(data)):
            self.put_chunks([data])
        return digest

    def put_chunks(self, chunks: Iterable[bytes]) -> Digest:
        hasher = hashlib.sha256()
        descriptor, temporary = tempfile.mkstemp(dir=self._scratch)
        try:
            with open(descriptor, "wb") as file:
                for chunk in chunks:
                    hasher.update(chunk)
                    file.write(chunk)
            digest = Digest(hasher.digest())
            path = self._path(digest)
            if self._reuse(digest, os.stat(temporary).st_size):  # that copy is already on disk
                os.unlink(temporary)
                return digest
            with self._lock:
                self._unflushed.add(path)
            try:
                replace(temporary, path)
            except FileNotFoundError:
                os.makedirs(os.path.dirname(path), mode=PRIVATE, exist_ok=True)
                flush([os.path.dirname(path)])
                replace(temporary, path)
        except BaseException:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(temporary)
            raise
        self._owed().add(path)
        return digest

    def store(self, content: Content) -> Entry:
        return Entry(content.kind, self.put(content.data))

    def _reuse(self, digest: Digest, size: int) -> bool:
        path = self._path(digest)
        try:
            if os.stat(path).st_size != size:  # cut short by a loss of power
                return False
        except FileNotFoundError:
            return False
        if path in self._unflushed:
            self._owed().add(path)
        return True

    def _owed(self) -> set[str]:
        # Per thread, so that one edit does not wait for another workspace's first snapshot.
        owed: set[str] = self._local.__dict__.setdefault("owed", set())
        return owed

    def flush(self) -> None:
        """Flushes what this thread has stored."""
        if not (owed := self._owed()):
            return
        flush(owed)
        with self._lock:
            self._unflushed -= owed
        owed.clear()

    def read(self, digest: Digest) -> bytes:
        return b"".join(self.chunks(digest))

    def load(self, entry: Entry) -> Content:
        return Content(entry.kind, self.read(entry.digest))

    def chunks(self, digest: Digest) -> Iterator[bytes]:
        """The bytes in pieces. Damage raises at the end, so use nothing until then."""
        hasher = hashlib.sha256()
        with self._present(digest), open(self._path(digest), "rb", buffering=0) as file:
            while chunk := file.read(CHUNK):
                hasher.update(chunk)
                yield chunk
        if hasher.digest() != digest:
            self.remove(digest)  # lets the next snapshot that holds these bytes mend it
            raise self._damaged(digest)

    def is_sound(self, digest: Digest) -> bool:
        """One that is not is removed."""
        try:
            for _ in self.chunks(digest):
                pass
        except ShadowError:
            return False
        return True

    def file(self, digest: Digest) -> Path:
        return Path(self._path(digest))

    def size(self, digest: Digest) -> int:
        with self._present(digest):
            return os.stat(self._path(digest)).st_size

    def sizes(self) -> Iterator[tuple[Digest, int]]:
        for file in self._folder.glob("??/*"):
            with contextlib.suppress(ValueError, FileNotFoundError):
                yield Digest(bytes.fromhex(file.parent.name + file.name)), file.stat().st_size

    def remove(self, digest: Digest) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self._path(digest))

    def _path(self, digest: Digest) -> str:
        name = digest.hex()
        return f"{self._folder}/{name[:2]}/{name[2:]}"

    @contextlib.contextmanager
    def _present(self, digest: Digest) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise self._damaged(digest) from None

    def _damaged(self, digest: Digest) -> ShadowError:
        self.damage += 1
        return ShadowError(
            Code.DAMAGED,
            f"The stored file {self._path(digest)} is missing or damaged.",
            "If the workspace still has those bytes, opening a new shadow mends it.",
            {"digest": digest.hex()},
        )
