"""Imports that ty could not resolve: whose module is it, and what does that hide?"""

import ast
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from shadowd.entries import Digest
from shadowd.lint.job import Job
from shadowd.lint.linter import Findings
from shadowd.lint.report import Finding, Unchecked
from shadowd.paths import ROOT, RelPath, ancestors, join, path_within, suffix
from shadowd.project.python_source import PYTHON_SUFFIXES, as_utf8, syntax_tree
from shadowd.store.store import Store

UNRESOLVED = "import-not-found"

_MODULE = re.compile(r"`([^`]*)`")
_SOURCE_FOLDERS = ("", "src/", "lib/", "python/")
_CAUGHT = {"ImportError", "ModuleNotFoundError"}


def module_of(finding: Finding) -> str:
    found = _MODULE.search(finding.summary)
    return found[1] if found else ""


def _is_package(store: Store, tree: Digest, folder: RelPath) -> bool:
    return any(store.trees.file(tree, join(folder, f"__init__.{s}")) for s in ("py", "pyi"))


def import_name(store: Store, tree: Digest, path: RelPath) -> tuple[RelPath, str]:
    """The folder from which a file can be imported, and its name from there."""
    root = next((f for f in ancestors(path) if not _is_package(store, tree, f)), ROOT)
    dotted = path_within(path, root).rpartition(".")[0].replace("/", ".")
    return root, dotted.removesuffix(".__init__")


def is_own_module(job: Job, finding: Finding) -> bool:
    """Whether it is the project's, before or after the change, rather than a library's."""
    top = module_of(finding).partition(".")[0]
    if not top:
        return True
    for change in job.changes:
        gone = change.old and (not change.new or change.renamed_from)
        if gone and import_name(job.store, job.base, change.old_path)[1].partition(".")[0] == top:
            return suffix(change.old_path) in PYTHON_SUFFIXES or _is_nearby(job, finding, top)
    return _is_nearby(job, finding, top)


def _is_nearby(job: Job, finding: Finding, top: str) -> bool:
    trees = job.store.trees
    for tree in (job.base, job.head):
        for folder in (*ancestors(finding.path), ROOT):
            if folder and _is_package(job.store, tree, folder):
                continue
            for source in _SOURCE_FOLDERS:
                stem = join(folder, source + top)
                if trees.file(tree, f"{stem}.py") or trees.file(tree, f"{stem}.pyi"):
                    return True
                entry = trees.find(tree, stem)
                inside = trees.walk(entry.digest) if entry and not trees.file(tree, stem) else ()
                if any(suffix(path) in PYTHON_SUFFIXES for path, _ in inside):
                    return True
    return False


def is_standard(finding: Finding) -> bool:
    return module_of(finding).partition(".")[0] in sys.stdlib_module_names


def optional_lines(source: bytes) -> set[int]:
    """The lines under a `try` that catches ImportError, and those of its fallback."""
    if not any(name.encode() in source for name in _CAUGHT):
        return set()
    try:
        module = syntax_tree(as_utf8(source).decode())
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return set()
    lines: set[int] = set()
    for node in ast.walk(module):
        if not isinstance(node, ast.Try):
            continue
        caught = (part for h in node.handlers if h.type for part in ast.walk(h.type))
        if any(isinstance(part, ast.Name) and part.id in _CAUGHT for part in caught):
            lines.update(range(node.lineno, (node.handlers[-1].end_lineno or node.lineno) + 1))
    return lines


def unseen_importers(job: Job, findings: Findings) -> list[Unchecked]:
    """Changed modules that some file imports by a name that ty never could resolve."""
    failures: dict[str, list[Finding]] = defaultdict(list)
    for path, found in findings.items():
        for finding in found:
            if finding.code == UNRESOLVED and job.store.trees.file(job.base, path):
                failures[module_of(finding)].append(finding)
    unseen = []
    for change in job.changes if failures else ():
        python = change.old and suffix(change.old_path) in PYTHON_SUFFIXES
        if python and (use := next(_failed_imports(job, change.old_path, failures), None)):
            root, finding = use
            reason = (
                f"ty cannot follow the import of `{module_of(finding)}` in {finding.path}, so it "
                f'cannot see what this breaks there; add "{root or "."}" to its '
                "environment.extra-paths, or install the project editable"
            )
            unseen.append(Unchecked(change.path, reason, True))
    return unseen


class Name(NamedTuple):
    """A file's module as seen from a folder, of whose parts an import gives the first few."""

    folder: str
    parts: list[str]
    length: int
    is_sure: bool
    """A library may share a plain folder's name."""


def names_of(job: Job, path: RelPath) -> Iterator[Name]:
    root, name = import_name(job.store, job.base, path)
    folders, parts = root.split("/") if root else [], name.split(".")
    for depth in range(len(folders), -1, -1):  # the folders below `depth` are namespace packages
        dotted = folders[depth:] + parts
        for length in range(len(dotted), 0, -1):
            yield Name("/".join(folders[:depth]), dotted, length, length > len(folders) - depth)


def _failed_imports(
    job: Job, path: RelPath, failures: Mapping[str, list[Finding]]
) -> Iterator[tuple[str, Finding]]:
    """The imports that would reach a file if some folder, given with each, were searched."""
    for folder, parts, length, is_sure in names_of(job, path):
        for finding in failures.get(".".join(parts[:length]), ()):
            if is_sure or parts[length] in job.line(job.base, finding.path, finding.line):
                yield folder, finding
