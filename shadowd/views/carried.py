"""Private copies of ignored files, which follow the real ones until a command changes them."""

import contextlib
import os
import stat
from collections.abc import Callable, Mapping
from pathlib import Path

from shadowd.paths import RelPath
from shadowd.system import lstat, read_link
from shadowd.views.layer import Layer
from shadowd.workspace.files import Signature, signature

Statuses = Mapping[RelPath, os.stat_result]


class Carried:
    def __init__(self, workspace: Path, retarget: Callable[[RelPath, str], str]) -> None:
        self._workspace = workspace
        self._retarget = retarget
        self._by_top: dict[RelPath, dict[RelPath, Signature]] = {}
        """The status of the originals."""
        self.copies: dict[RelPath, Signature] = {}

    @property
    def tops(self) -> set[RelPath]:
        return set(self._by_top)

    def sync(self, layer: Layer, top: RelPath, listed: Statuses) -> list[RelPath]:
        """Takes a file or folder as it is now, outermost first. Returns the files that changed."""
        known, copied = self._by_top.setdefault(top, {}), []
        for path in sorted(known.keys() - listed.keys(), reverse=True):
            if self._is_ours(layer, path):
                layer.remove(path)
                copied.append(path)
            elif stat.S_ISDIR(known[path][4]) and layer.is_folder(path):
                with contextlib.suppress(OSError):
                    os.rmdir(layer.folder / path)
            del known[path]
            self.copies.pop(path, None)
        for path, status in listed.items():
            if known.get(path) == signature(status) or layer.is_blocked(path):
                continue
            if self._is_ours(layer, path) or not (path in self.copies or layer.status(path)):
                with contextlib.suppress(FileNotFoundError, PermissionError, IsADirectoryError):
                    copied += [path] if self._copy(layer, path, status) else []
            known[path] = signature(status)
        if not known:
            del self._by_top[top]
        return copied

    def forget_changed(self, layer: Layer) -> None:
        """The next `sync` then copies again whatever a command has changed or removed."""
        self.copies = {path: s for path, s in self.copies.items() if self._is_ours(layer, path)}
        for top, known in self._by_top.items():
            self._by_top[top] = {path: s for path, s in known.items() if path in self.copies}

    def _is_ours(self, layer: Layer, path: RelPath) -> bool:
        status = layer.status(path)
        return status is not None and signature(status) == self.copies.get(path)

    def _copy(self, layer: Layer, path: RelPath, status: os.stat_result) -> bool:
        if stat.S_ISLNK(status.st_mode):
            layer.link(path, self._retarget(path, read_link(self._workspace / path)))
        elif stat.S_ISREG(status.st_mode):
            layer.copy(path, self._workspace / path, status)
        else:
            if stat.S_ISDIR(status.st_mode):
                layer.make_folder(path)
            return False
        self.copies[path] = signature(lstat(layer.folder / path))
        return True
