"""Disk space that is set aside, because making room on a full disk itself takes some."""

import contextlib
import os
import shutil
import threading
from collections.abc import Iterator
from pathlib import Path

_BYTES = 4 << 20


def is_scarce(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < _BYTES


class Reserve:
    def __init__(self, folder: Path) -> None:
        self._file = folder / "reserve"
        self._lock = threading.RLock()

    def size(self) -> int:
        try:
            return self._file.stat().st_size
        except OSError:
            return 0

    def release(self) -> None:
        """Only if space is scarce."""
        with self._lock, contextlib.suppress(OSError):
            if is_scarce(self._file.parent):
                self._file.unlink()

    def refill(self) -> None:
        """As far as there is room. The bytes are random, as some file systems compress."""
        with self._lock, contextlib.suppress(OSError), open(self._file, "ab", buffering=0) as file:
            file.write(os.urandom(max(_BYTES - file.tell(), 0)))

    @contextlib.contextmanager
    def lent(self) -> Iterator[None]:
        """Takes it back afterwards, before ordinary calls can use it up."""
        with self._lock:
            self.release()
            try:
                yield
            finally:
                self.refill()
