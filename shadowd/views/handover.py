"""Copies installed dependencies between two views of one shadow."""

import contextlib
import os
import stat
from collections.abc import Callable, Mapping

from shadowd.paths import RelPath, basename, parent
from shadowd.store.blobs import Blobs
from shadowd.system import open_folder
from shadowd.views.ignored import walk
from shadowd.views.layer import Layer, Stamp
from shadowd.views.marks import is_opaque
from shadowd.views.view import View


def take_installs(view: View, others: list[View], blobs: Blobs) -> None:
    """Otherwise a command that runs beside another would lack what an earlier one installed."""
    for other in others:
        _take(view, other, other.installs.copy(), blobs)


def take_leftovers(
    view: View, others: list[View], wanted: Callable[[RelPath], bool], blobs: Blobs
) -> None:
    """For a view in which a shadow is checked, so that the shadow's own stay as they are."""
    for other in others:
        _take(view, other, {p: t for p, t in other.leftovers.copy().items() if wanted(p)}, blobs)


def _take(view: View, other: View, tops: Mapping[RelPath, int], blobs: Blobs) -> None:
    for top, time in tops.items():
        alike = (other.kind, other.bound) == (view.kind, view.bound)
        if alike and time > view.installs.get(top, 0):
            layer = Layer(view.written, blobs)
            layer.remove(top)
            for path, status in walk(other.written, top):
                with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                    copy_from(other, layer, path, status)
            view.installs[top] = time


def copy_from(source: View, layer: Layer, path: RelPath, status: os.stat_result) -> None:
    """A command may be at work in the source, so it is read by descriptor, following no link."""
    with open_folder(source.written, parent(path)) as folder:
        if stat.S_ISDIR(status.st_mode):
            layer.make_folder(path)
            layer.set_opaque(path, is_opaque(f"{source.written}/{path}"))
        elif stat.S_ISLNK(status.st_mode):
            target = folder.read_link(basename(path))
            layer.link(path, target.replace(str(source.written), str(layer.folder)))
        elif stat.S_ISCHR(status.st_mode):
            layer.white_out(path)
        elif stat.S_ISREG(status.st_mode):
            with open(folder.open(basename(path)), "rb") as file:
                layer.put(path, file.read(), Stamp(status.st_mtime_ns, status.st_mode))
