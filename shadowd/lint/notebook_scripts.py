"""Swaps a tree's notebooks for scripts before a lint, and tells its report by cell afterwards."""

import functools
from dataclasses import replace

from shadowd.entries import Content, Digest, Entry, Kind
from shadowd.lint.report import Finding, Report, Suppression
from shadowd.paths import RelPath, join
from shadowd.project.notebooks import SCRIPT, Script, as_script, cell_of, notebook_path
from shadowd.store.store import Store

_MAX_NOTEBOOK_BYTES = 200 << 20


class NotebookScripts:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._notebooks = functools.lru_cache(1 << 16)(self._find)
        self._script = functools.lru_cache(1024)(self._convert)

    def _find(self, tree: Digest) -> tuple[tuple[str, Digest], ...]:
        found: list[tuple[str, Digest]] = []
        for name, entry in self._store.trees.listing(tree).items():
            if entry.kind is Kind.FOLDER:
                found += (
                    (join(name, path), digest) for path, digest in self._notebooks(entry.digest)
                )
            elif name.endswith(".ipynb") and entry.kind is not Kind.SYMLINK:
                found.append((name, entry.digest))
        return tuple(found)

    def _convert(self, digest: Digest) -> Script | None:
        blobs = self._store.blobs
        return as_script(blobs.read(digest)) if blobs.size(digest) <= _MAX_NOTEBOOK_BYTES else None

    def tree(self, tree: Digest) -> Digest:
        updates: dict[RelPath, Entry | None] = {}
        for path, digest in self._notebooks(tree):
            if script := self._script(digest):
                entry = self._store.blobs.store(Content(Kind.FILE, script.text.encode()))
                updates |= {RelPath(path): None, RelPath(path + SCRIPT): entry}
        return self._store.trees.update(tree, updates) if updates else tree

    def by_cell(self, report: Report, base: Digest, head: Digest) -> Report:
        """Takes the trees as they were before `tree` changed them."""
        if not self._notebooks(base) and not self._notebooks(head):
            return report
        return replace(
            report,
            introduced=self._findings(report.introduced, head),
            fixed=self._findings(report.fixed, base),
            existing=self._findings(report.existing, head),
            unchecked=tuple(replace(u, path=notebook_path(u.path)) for u in report.unchecked),
            suppressions=tuple(self._suppression(found, head) for found in report.suppressions),
        )

    def _place(self, tree: Digest, path: RelPath, line: int) -> tuple[int, int] | None:
        entry = (
            self._store.trees.file(tree, notebook_path(path))
            if notebook_path(path) != path
            else None
        )
        script = self._script(entry.digest) if entry else None
        return cell_of(script, line) if script else None

    def _findings(self, findings: tuple[Finding, ...], tree: Digest) -> tuple[Finding, ...]:
        told = []
        for found in findings:
            if (place := self._place(tree, found.path, found.line)) is None:
                told.append(found)
            else:
                cell, above = place
                moved = found._replace(line=found.line - above, end_line=found.end_line - above)
                told.append(moved._replace(path=notebook_path(found.path), cell=cell, fixes=()))
        return tuple(told)

    def _suppression(self, found: Suppression, tree: Digest) -> Suppression:
        if (place := self._place(tree, found.path, found.line)) is None:
            return found
        return replace(
            found, path=notebook_path(found.path), line=found.line - place[1], cell=place[0]
        )
