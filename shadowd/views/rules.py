"""The ignore rules by which a command's files are read back."""

import functools
from collections.abc import Sequence
from pathlib import Path

from shadowd.entries import Digest
from shadowd.paths import RelPath, ancestors, is_within
from shadowd.store.store import Store
from shadowd.workspace.ignore import IgnoreRules, is_tool_folder, read_rules
from shadowd.workspace.workspace import Workspace


class Rules:
    """Which new files are ignored. By the base's rules, so that a command cannot hide its work."""

    def __init__(
        self, workspace: Workspace, base: Digest, store: Store, kept: Sequence[RelPath] = ()
    ) -> None:
        """`kept` are files and folders that no rule ignores."""
        self._kept = kept
        self._workspace = workspace
        self._base = base
        self._store = store
        self._hidden = workspace.hidden()
        self._repositories = {found.top: found for found in workspace.repositories()}
        self._in = functools.cache(self._rules_in)

    def ignores(self, path: RelPath, *, is_folder: bool, view: Path | None = None) -> bool:
        """With `view`, a folder of caches or dependencies is ignored without any rule."""
        if self._hidden.covers(path, is_folder=is_folder):
            return True
        if any(is_within(path, top) for top in self._kept):
            return False
        real = self._workspace.root / path
        verdict = self._in(real.parent).verdict(_key(real), is_folder=is_folder)
        if verdict is None and view:
            return is_tool_folder(f"{view}/{path}") or is_tool_folder(str(real))
        return bool(verdict)

    def covers(self, path: RelPath) -> bool:
        """Whether a file is ignored, or a folder above it."""
        return any(self.ignores(p, is_folder=p != path) for p in (path, *ancestors(path)))

    def _rules_in(self, folder: Path) -> IgnoreRules:
        rules, root = IgnoreRules(folder), self._workspace.root
        if repository := self._repositories.get(folder):
            for file in repository.exclude_files(self._workspace.git):
                rules = rules.adding(_key(folder), read_rules(file))
        elif root in folder.parents or any(top in folder.parents for top in self._repositories):
            rules = self._in(folder.parent)
        return rules.adding(_key(folder), self._read(folder / ".gitignore"))

    def _read(self, file: Path) -> bytes:
        if file.is_relative_to(self._workspace.root):
            path = RelPath(file.relative_to(self._workspace.root).as_posix())
            if entry := self._store.trees.file(self._base, path):
                return self._store.blobs.read(entry.digest)
            if self._workspace.status(path):  # saved since; one that ignores itself has none
                return b""
        return read_rules(file)


def _key(real: Path) -> RelPath:
    """Rules may come from above the workspace, so they go by the whole path."""
    return RelPath("/".join(real.parts[1:]))
