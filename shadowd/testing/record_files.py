"""Keeps records as files, by runner, environment and tree. All of it can be made again."""

import contextlib
import json
import math
import os
import secrets
import zlib
from pathlib import Path

from shadowd.entries import Digest
from shadowd.store.blobs import digest_of
from shadowd.testing.record import Record, Result, Status

_FORMAT = 1
_KEPT = 24  # for each runner and environment


class RecordFiles:
    """It blocks."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _file(self, environment: str, tree: Digest) -> Path:
        name = digest_of(f"{_FORMAT} {environment}".encode(errors="replace")).hex()[:24]
        return self._folder / f"{name}-{tree.hex()}.record"

    def _files(self, pattern: str = "*") -> list[tuple[float, Path]]:
        """The last used first."""
        found = []
        for file in self._folder.glob(pattern):
            with contextlib.suppress(FileNotFoundError):
                found.append((file.stat().st_mtime, file))
        return sorted(found, reverse=True)

    def _of(self, environment: str) -> list[Path]:
        return [file for _, file in self._files(self._file(environment, Digest(b"")).stem + "*")]

    def trees(self, environment: str) -> list[Digest]:
        return list(map(_tree, self._of(environment)))

    def load(self, environment: str, tree: Digest) -> Record | None:
        try:
            os.utime(file := self._file(environment, tree))
            return _decode(file.read_bytes())
        except (OSError, ValueError, zlib.error):
            return None

    def save(self, environment: str, tree: Digest, record: Record) -> None:
        with contextlib.suppress(OSError):  # on a full disk, the tests run again next time
            self._folder.mkdir(exist_ok=True)
            (part := self._folder / secrets.token_hex(8)).write_bytes(_encode(record))
            part.replace(self._file(environment, tree))
            for file in self._of(environment)[_KEPT:]:
                file.unlink(missing_ok=True)

    def drop(self, unused_since: float = math.inf) -> bool:
        """Whether there were any."""
        old = [file for used, file in self._files() if used < unused_since]
        for file in old:
            file.unlink(missing_ok=True)
        return bool(old)

    def trees_in_use(self) -> list[Digest]:
        """A record is carried to another tree by the difference between the two."""
        return [_tree(file) for _, file in self._files("*.record")]


def _tree(file: Path) -> Digest:
    return Digest(bytes.fromhex(file.stem.partition("-")[2]))


def _encode(record: Record) -> bytes:
    names = sorted(set().union(*(result.uses for result in record.results.values())))
    number = {name: index for index, name in enumerate(names)}.__getitem__
    results = [(*r[:-1], list(map(number, r.uses))) for r in record.results.values()]
    parts = names, results, record.listed, record.whole, record.shared, record.inputs
    more = record.slowest, record.repeated.items(), record.hung, record.answers
    text = json.dumps([*parts, *more], default=list)
    return zlib.compress(text.encode(), 1)


def _decode(data: bytes) -> Record:
    parts = json.loads(zlib.decompress(data))
    names, rows, listed, whole, shared, inputs, slowest, repeated, hung, answers = parts
    name = names.__getitem__
    results = (
        Result(group, id, Status(status), path, line, message, seconds, tuple(map(name, uses)))
        for group, id, status, path, line, message, seconds, uses in rows
    )
    return Record(
        {result.key: result for result in results},
        set(listed),
        whole,
        {where: set(uses) for where, uses in shared.items()},
        inputs,
        slowest,
        {(group, id): Status(status) for (group, id), status in repeated},
        {(group, id) for group, id in hung},
        answers,
    )
