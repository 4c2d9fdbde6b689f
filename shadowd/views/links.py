"""Links for a view that commands see at its own path, and not at the workspace's."""

import contextlib
import os
import re
import stat
from dataclasses import dataclass
from pathlib import Path

from shadowd.entries import Digest, Kind
from shadowd.paths import RelPath, join, parent
from shadowd.store.store import Store
from shadowd.system import path_pattern, read_link
from shadowd.text import loosely
from shadowd.views.ignored import CACHES, is_link, walk
from shadowd.views.layer import Layer, Stamp

# The folders in which an installer leaves paths, in a Python environment and in node_modules.
_OPENED = re.compile(r"bin|Scripts|[Ll]ib(64)?(/(python|pypy)[^/]*)?(/site-packages)?|\.bin|@[^/]*")
# pip's launchers for Windows hold a first line too.
_LAUNCHED = re.compile(rb'#!"?([^"\r\n\0]+?\.exe)"?')
_MAX_SCRIPT_BYTES = 1 << 18


@dataclass(frozen=True, slots=True)
class Redirection:
    workspace: Path
    view: Path

    def text(self, text: str) -> str:
        def view(found: re.Match[str]) -> str:  # slashes are right even where a backslash escapes
            return str(self.view) if found[0] == str(self.workspace) else self.view.as_posix()

        return re.sub(rf"(?<![\w./-]){path_pattern(self.workspace)}(?![\w.-])", view, text)

    def target(self, path: RelPath, target: str) -> str:
        """A link into the workspace stays inside the view; one that leaves it still arrives."""
        real = Path(os.path.normpath(self.workspace / parent(path) / target))
        if not real.is_relative_to(self.workspace):
            return str(real)
        return (
            str(self.view / real.relative_to(self.workspace)) if os.path.isabs(target) else target
        )

    def restore(self, path: RelPath, target: str, store: Store, tree: Digest) -> str:
        """The way back, for a link that is read from the view."""
        if (old := store.trees.file(tree, path)) and old.kind is Kind.SYMLINK:
            original = os.fsdecode(store.blobs.read(old.digest))
            if self.target(path, original) == target:
                return original
        inside = Path(target).is_relative_to(self.view)
        return str(self.workspace / Path(target).relative_to(self.view)) if inside else target

    def link_packages(self, layer: Layer, top: RelPath, inner: str = "") -> list[Path]:
        """A real folder of links to the packages, in which editable installs lead to the view.

        Returns the real folders that it has listed.
        """
        folder = join(top, inner) if inner else top
        layer.make_folder(folder)
        listed = [self.workspace / folder]
        for name in set(os.listdir(listed[0])) - CACHES:
            path, real = join(folder, name), listed[0] / name
            if is_link(real):
                layer.link(path, self.target(path, read_link(real)))
            elif real.is_dir() and _OPENED.fullmatch(join(inner, name)):
                listed += self.link_packages(layer, top, join(inner, name))
            elif real.is_dir() and folder.endswith("site-packages"):
                self._link_files(layer, path)
            elif not self.rewrite(layer, path, real):
                layer.link(path, real)
        return listed

    def _link_files(self, layer: Layer, package: RelPath) -> None:
        """pip replaces a package's files one by one, which through a linked folder are the real."""
        for path, status in walk(self.workspace, package):
            if stat.S_ISDIR(status.st_mode):
                layer.make_folder(path)
            else:
                layer.link(path, self.workspace / path)

    def _launched(self, found: re.Match[bytes]) -> bytes:
        program = self.text(loosely(found[1])).encode(errors="surrogateescape")
        return found[0] if program == found[1] else b'#!"%b"' % program

    def rewrite(self, layer: Layer, path: RelPath, real: Path) -> bool:
        with contextlib.suppress(OSError):
            status = real.stat()
            if real.is_file() and status.st_size <= _MAX_SCRIPT_BYTES:
                data = real.read_bytes()
                if b"\0" not in data:
                    data = self.text(loosely(data)).encode(errors="surrogateescape")
                else:
                    data = _LAUNCHED.sub(self._launched, data)
                layer.put(path, data, Stamp(status.st_mtime_ns, status.st_mode))
                return True
        return False
