"""Swaps a tree's notebooks for scripts before a lint, and tells its report by cell afterwards."""

import functools
from dataclasses import replace

from shadowd.entries import Content, Digest, Entry, Kind
from shadowd.lint.report import Finding, Report, Suppression
from shadowd.paths import RelPath
from shadowd.project.notebooks import SCRIPT, Script, as_script, cell_of, notebook_path
from shadowd.project.search import searcher
from shadowd.store.store import Store

_MAX_NOTEBOOK_BYTES = 200 << 20


def _is_notebook(name: str, entry: Entry) -> bool:
    return name.endswith(".ipynb") and entry.kind is not Kind.SYMLINK


class NotebookScripts:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._notebooks = searcher(store.trees, _is_notebook)
        self._script = functools.lru_cache(1024)(self._convert)

    def _script_at(self, tree: Digest, path: RelPath) -> Script | None:
        entry = self._store.trees.file(tree, path)
        return self._script(entry.digest) if entry else None

    def _convert(self, digest: Digest) -> Script | None:
        blobs = self._store.blobs
        return as_script(blobs.read(digest)) if blobs.size(digest) <= _MAX_NOTEBOOK_BYTES else None

    def tree(self, tree: Digest) -> Digest:
        updates: dict[RelPath, Entry | None] = {}
        for path in self._notebooks(tree):
            if script := self._script_at(tree, path):
                entry = self._store.blobs.store(Content(Kind.FILE, script.text.encode()))
                updates |= {path: None, RelPath(path + SCRIPT): entry}
        return self._store.trees.update(tree, updates) if updates else tree

    def by_cell(self, report: Report, base: Digest, head: Digest) -> Report:
        """Takes the trees as they were before `tree` changed them."""
        if not self._notebooks(base) and not self._notebooks(head):
            return report
        return replace(
            report,
            introduced=tuple(self._finding(found, head) for found in report.introduced),
            fixed=tuple(self._finding(found, base) for found in report.fixed),
            existing=tuple(self._finding(found, head) for found in report.existing),
            unchecked=tuple(replace(u, path=notebook_path(u.path)) for u in report.unchecked),
            suppressions=tuple(self._suppression(found, head) for found in report.suppressions),
        )

    def _place(self, tree: Digest, path: RelPath, line: int) -> tuple[int, int] | None:
        script = self._script_at(tree, notebook_path(path)) if notebook_path(path) != path else None
        return cell_of(script, line) if script else None

    def _finding(self, found: Finding, tree: Digest) -> Finding:
        if (place := self._place(tree, found.path, found.line)) is None:
            return found
        moved = found._replace(line=found.line - place[1], end_line=found.end_line - place[1])
        return moved._replace(path=notebook_path(found.path), cell=place[0], fixes=())

    def _suppression(self, found: Suppression, tree: Digest) -> Suppression:
        if (place := self._place(tree, found.path, found.line)) is None:
            return found
        return replace(
            found, path=notebook_path(found.path), line=found.line - place[1], cell=place[0]
        )
