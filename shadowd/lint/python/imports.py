"""Imports that ty could not resolve: whose module is it, and what does that hide?"""

import ast
import re
import sys
import warnings

from shadowd.entries import Digest
from shadowd.lint.job import Job
from shadowd.lint.linter import Findings
from shadowd.lint.python.source import PYTHON_SUFFIXES, as_utf8
from shadowd.lint.report import Finding, Unchecked
from shadowd.paths import ROOT, RelPath, ancestors, join, suffix

UNRESOLVED = "import-not-found"

_MODULE = re.compile(r"`([^`]*)`")
_SOURCE_FOLDERS = ("", "src/", "lib/", "python/")
_CAUGHT = {"ImportError", "ModuleNotFoundError"}


def module_of(finding: Finding) -> str:
    found = _MODULE.search(finding.summary)
    return found[1] if found else ""


def _is_package(job: Job, tree: Digest, folder: RelPath) -> bool:
    return any(job.store.trees.file(tree, join(folder, f"__init__.{s}")) for s in ("py", "pyi"))


def _import_name(job: Job, path: RelPath) -> tuple[RelPath, str]:
    """The folder from which a file of the base can be imported, and its name from there."""
    root = next((f for f in ancestors(path) if not _is_package(job, job.base, f)), ROOT)
    dotted = path[len(root) :].lstrip("/").rpartition(".")[0].replace("/", ".")
    return root, dotted.removesuffix(".__init__")


def is_own_module(job: Job, finding: Finding) -> bool:
    """Whether it is the project's, before or after the change, rather than a library's."""
    top = module_of(finding).partition(".")[0]
    if not top:
        return True
    for change in job.changes:
        gone = change.old and (not change.new or change.renamed_from)
        if gone and _import_name(job, change.old_path)[1].partition(".")[0] == top:
            return suffix(change.old_path) in PYTHON_SUFFIXES or _is_nearby(job, finding, top)
    return _is_nearby(job, finding, top)


def _is_nearby(job: Job, finding: Finding, top: str) -> bool:
    trees = job.store.trees
    for tree in (job.base, job.head):
        for folder in (*ancestors(finding.path), ROOT):
            if folder and _is_package(job, tree, folder):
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
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(as_utf8(source).decode())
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
    importers = {
        module_of(finding): path
        for path, found in findings.items()
        for finding in found
        if finding.code == UNRESOLVED and job.store.trees.file(job.base, path)
    }
    unseen = []
    for change in job.changes if importers else ():
        if not change.old or suffix(change.old_path) not in PYTHON_SUFFIXES:
            continue
        root, name = _import_name(job, change.old_path)
        parts = name.split(".")
        names = (".".join(parts[:count]) for count in range(len(parts), 0, -1))
        if used := next((candidate for candidate in names if candidate in importers), None):
            reason = (
                f"ty cannot follow the import of `{used}` in {importers[used]}, so it cannot see "
                f'what this breaks there; add "{root or "."}" to its environment.extra-paths, '
                "or install the project editable"
            )
            unseen.append(Unchecked(change.path, reason, True))
    return unseen
