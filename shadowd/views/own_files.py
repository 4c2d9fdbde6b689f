"""A copy of the ignored files that a shadow's commands have written, for those who only read."""

import contextlib
import stat
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from shadowd.paths import RelPath, basename, is_within
from shadowd.store.blobs import Blobs
from shadowd.system import read_link
from shadowd.views.handover import copy_from
from shadowd.views.ignored import CACHES, holds_dependencies, walk
from shadowd.views.layer import Layer
from shadowd.views.links import Redirection
from shadowd.views.marks import is_opaque
from shadowd.views.view import View, ViewKind
from shadowd.workspace.workspace import Workspace

_REPORTS = frozenset({"htmlcov", "coverage", ".tox", ".nox"})


@dataclass(frozen=True, slots=True)
class OwnFiles:
    root: Path
    """It is laid out as the workspace is, and holds only the `tops`, each of them whole."""
    tops: tuple[RelPath, ...]
    times: tuple[int, ...]

    def has(self, path: str) -> bool:
        return any(is_within(path, top) for top in self.tops)

    def others(self) -> list[RelPath]:
        """The files that are not installed dependencies."""
        tops = (top for top in self.tops if not holds_dependencies(self.root / top))
        return [p for top in tops for p, s in walk(self.root, top) if not stat.S_ISDIR(s.st_mode)]


class OwnCopy:
    """An overlay's upper layer has only what a command wrote, so it is laid over the real files."""

    def __init__(self, folder: Path, blobs: Blobs) -> None:
        self.folder, self._blobs = folder, blobs
        self._copied: dict[RelPath, int] = {}
        self._lock = threading.Lock()

    def update(self, workspace: Workspace, views: Sequence[View]) -> OwnFiles | None:
        written = (
            (time, top, view) for view in views for top, time in view.leftovers.copy().items()
        )
        latest = {top: (time, view) for time, top, view in sorted(written, key=lambda w: w[0])}
        hidden = workspace.hidden()
        tops = sorted(
            t for t in latest if t not in _REPORTS and not hidden.covers(t, is_folder=True)
        )
        with self._lock:
            for top in (top for top in tops if self._copied.get(top) != latest[top][0]):
                self.folder.mkdir(exist_ok=True)
                self._copy(workspace, latest[top][1], top)
                self._copied[top] = latest[top][0]
        times = tuple(latest[top][0] for top in tops)
        return OwnFiles(self.folder, tuple(tops), times) if tops else None

    def _copy(self, workspace: Workspace, view: View, top: RelPath) -> None:
        layer, root = Layer(self.folder, self._blobs), workspace.root
        layer.remove(top)
        is_partial = view.kind is ViewKind.OVERLAY and not is_opaque(f"{view.written}/{top}")
        for path, status in walk(root, top, CACHES) if is_partial else ():
            with contextlib.suppress(FileNotFoundError, PermissionError):
                if stat.S_ISLNK(status.st_mode):
                    layer.link(path, read_link(root / path))
                elif stat.S_ISREG(status.st_mode):
                    layer.copy(path, root / path, status)
        back = Redirection(view.written, root)
        for path, status in walk(view.written, top, CACHES):
            is_folder = stat.S_ISDIR(status.st_mode)
            if stat.S_ISCHR(status.st_mode) or (is_folder and is_opaque(f"{view.written}/{path}")):
                layer.remove(path)
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                if is_folder:
                    layer.make_folder(path)
                elif not stat.S_ISCHR(status.st_mode):
                    copy_from(view, layer, path, status)
                is_pointer = path.endswith(".pth") or "editable" in basename(path)
                if is_pointer and not view.bound and stat.S_ISREG(status.st_mode):
                    back.rewrite(layer, path, layer.folder / path)
        for path in workspace.hidden().on_disk({top: (root / top).is_dir()}):
            layer.remove(path)
