"""Reads one file of a workspace as it is now, following no link."""

import contextlib
import errno
import hashlib
import itertools
import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from shadowd.entries import Digest, Entry, Kind
from shadowd.errors import Code, ShadowError
from shadowd.paths import RelPath, basename, parent
from shadowd.store.blobs import CHUNK, digest_of
from shadowd.system import OpenFolder, open_folder

Signature = tuple[int, int, int, int, int]
"""Change time, modification time, size, inode and mode."""

MAX_FILE_BYTES = 2 << 30
_ATTEMPTS = 5


class Sink(Protocol):
    """Takes a file's bytes: the store's blobs, or `HashOnly`."""

    def put(self, data: bytes) -> Digest: ...

    def put_chunks(self, chunks: Iterable[bytes]) -> Digest: ...


class HashOnly:
    def put(self, data: bytes) -> Digest:
        return digest_of(data)

    def put_chunks(self, chunks: Iterable[bytes]) -> Digest:
        hasher = hashlib.sha256()
        for chunk in chunks:
            hasher.update(chunk)
        return Digest(hasher.digest())


def signature(status: os.stat_result) -> Signature:
    """What changes when a file does. The change time cannot be set back as the mtime can."""
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino, status.st_mode


def kind_of(status: os.stat_result) -> Kind | None:
    """None stands for a socket, pipe or device."""
    if stat.S_ISREG(status.st_mode):
        return Kind.EXECUTABLE if status.st_mode & stat.S_IXUSR else Kind.FILE
    if stat.S_ISLNK(status.st_mode):
        return Kind.SYMLINK
    return Kind.FOLDER if stat.S_ISDIR(status.st_mode) else None


def require_workspace(root: Path) -> os.stat_result:
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        if stat.S_ISDIR((status := root.stat()).st_mode):
            return status
    hint = "Put it back, or save the shadow's changes with `shadowctl diff`."
    raise ShadowError(Code.WORKSPACE_GONE, f"The workspace {root} no longer exists.", hint)


def status_of(root: Path, path: RelPath) -> os.stat_result | None:
    """None if nothing is there, as when the path leads through a file or a link."""
    try:
        with open_folder(root, parent(path)) as folder:
            return folder.status(basename(path))
    except (FileNotFoundError, NotADirectoryError):
        return None


def capture(root: Path, path: RelPath, blobs: Sink) -> tuple[Entry, os.stat_result] | None:
    """Stores the file or link at a path. None if there is none."""
    try:
        with open_folder(root, parent(path)) as folder:
            return capture_in(folder, basename(path), blobs)
    except (FileNotFoundError, NotADirectoryError):
        return None


def capture_in(folder: OpenFolder, name: str, blobs: Sink) -> tuple[Entry, os.stat_result] | None:
    """As `capture`. A file that is saved meanwhile is read again.

    One that never rests, like a log, is taken as last read, with the status from before that.
    """
    captured = None
    for left in reversed(range(_ATTEMPTS)):
        try:
            status = folder.status(name)
            kind = kind_of(status)
            if kind is None or kind is Kind.FOLDER:
                return None
            captured = _store(folder, name, kind, status.st_size, blobs), status
            if signature(folder.status(name)) == signature(status):
                break
        except FileNotFoundError as error:
            if error.filename != name:  # the store's trouble, not a file that has gone
                raise OSError(errno.EIO, f"{error.filename} is missing") from error
            return None
        except OSError as error:
            changed_kind = error.errno in (errno.ELOOP, errno.EINVAL, errno.EISDIR)
            if not changed_kind or not (left or captured):
                raise
    return captured


def _store(folder: OpenFolder, name: str, kind: Kind, size: int, blobs: Sink) -> Entry:
    if size > MAX_FILE_BYTES:
        message = f"{name} has over {MAX_FILE_BYTES >> 30} GB, so it cannot be part of a shadow."
        raise ShadowError(Code.TOO_LARGE, message, "Commands can still read it.")
    if kind is Kind.SYMLINK:
        return Entry(kind, blobs.put(os.fsencode(folder.read_link(name))))
    descriptor = folder.open(name)

    def read() -> bytes:
        try:
            return os.read(descriptor, min(CHUNK, size + 4096))
        except OSError as error:  # as on Windows, where a program has locked a part of it
            error.filename = name
            raise

    try:
        chunks = iter(read, b"")
        if size <= CHUNK:
            return Entry(kind, blobs.put(b"".join(chunks)))
        # Bounded, so that a file which grows as fast as it is read comes to an end.
        return Entry(kind, blobs.put_chunks(itertools.islice(chunks, 2 * size // CHUNK + 2)))
    finally:
        os.close(descriptor)
