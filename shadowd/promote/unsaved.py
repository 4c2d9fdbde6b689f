"""Which files editors hold with unsaved changes."""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from shadowd.errors import Code, ShadowError
from shadowd.paths import RelPath

_RETURN = 5.0


class Unsaved:
    """Safe from any thread.

    Holds end with the daemon, and a promote may be what starts the next one. So a file on disk
    counts the editors, and that promote gives them a moment to come back.
    """

    def __init__(self, note: Path) -> None:
        self._note = note
        self._holds: dict[object, frozenset[Path]] = {}
        self._changed = threading.Condition()
        self._awaited = 0
        self._awaited_until = time.monotonic() + _RETURN
        with contextlib.suppress(OSError, ValueError):
            self._awaited = int(note.read_text())
            note.unlink()
        self._closed = False

    @contextlib.contextmanager
    def editor(self) -> Iterator[Callable[[frozenset[Path]], None]]:
        """Gives a function that replaces this editor's holds."""
        key = object()

        def hold(paths: frozenset[Path]) -> None:
            with self._changed:
                arrived = key not in self._holds
                self._holds[key] = paths
                if arrived:
                    self._awaited -= 1
                    self._save_count()
                    self._changed.notify_all()

        try:
            yield hold
        finally:
            with self._changed:
                if not self._closed and self._holds.pop(key, None) is not None:
                    self._save_count()

    def _save_count(self) -> None:
        with contextlib.suppress(OSError):
            self._note.write_text(str(len(self._holds)))

    def within(self, root: Path) -> set[RelPath]:
        with self._changed:
            left = self._awaited_until - time.monotonic()
            self._changed.wait_for(lambda: self._awaited <= 0, max(left, 0))
            held = [path for paths in self._holds.values() for path in paths]
        return {RelPath(p.relative_to(root).as_posix()) for p in held if p.is_relative_to(root)}

    def close(self) -> None:
        """Editors that leave from now on are only cut off by our stopping."""
        self._closed = True


def real_paths(names: list[str]) -> frozenset[Path]:
    for name in names:
        if "\0" in name or not os.path.isabs(name):
            message = f"The path {name[:200]!r} is not absolute."
            raise ShadowError(Code.BAD_PATH, message, "Name each unsaved file by its full path.")
    return frozenset(Path(os.path.realpath(name)) for name in names)
