"""Changed files that other code may use in a way that their linter has not judged.

A linter may leave a file out, or pass over a part of it. The text is then all there is to go by, so
this makes a report incomplete, and finds nothing.
"""

import re

from shadowd.entries import Change
from shadowd.lint.job import Job
from shadowd.lint.linter import Linter
from shadowd.lint.report import Severity, Unchecked
from shadowd.lint.task import LinterTask
from shadowd.paths import RelPath, basename, parent
from shadowd.project.sources import source_bytes
from shadowd.project.web_modules import COMPONENTS
from shadowd.text import readable

_DECLARED = re.compile(
    r"^(export +)?(?:(?:default|declare|abstract|async|unsafe|pub(?:\(\w+\))?) +)*"
    r"(?:def|class|function\*?|const|let|var|interface|type|enum|struct|trait|static|fn|func)"
    r" +(?:\([^)]*\) +)?([\w$]+)",
    re.MULTILINE,
)
_IMPORTS = (
    re.compile(r"^[ \t]*from +(?P<module>[\w.]+) +import +(?P<names>\([^)]*\)|[^#\n]*)", re.M),
    re.compile(
        r"""^[ \t]*(?:import|export|const)[\w ,]*\{(?P<names>[^}]*)\}\s*"""
        r"""(?:from|= *require\() *["'](?P<module>[^"']+?)(?:\.[cm]?[jt]sx?)?["']""",
        re.MULTILINE,
    ),
)
_PASSES_ON = re.compile(r"import \*|export \*|__getattr__")
_STANDS_FOR_ITS_FOLDER = ("index", "mod", "lib", "__init__")


def unseen_users(job: Job, tasks: list[LinterTask]) -> list[Unchecked]:
    wide = [task for task in tasks if task.runs and task.linter.crosses_files]
    findings = (finding for task in tasks for finding in task.compared.introduced)
    broken = any(finding.severity is not Severity.INFORMATION for finding in findings)
    found: dict[RelPath, str] = {}
    for linter in () if job.options.quick else (task.linter for task in wide):
        absent = next((path for path in job.absent if linter.checks(path)), None)
        for change in (c for c in job.changes if c.old and _is_its_source(linter, c.old_path)):
            if absent:
                found[change.path] = (
                    f"{absent} may use it, but was not checked: {job.absent[absent]}"
                )
    # This reads every file, which is worth it only before saying "clean".
    for path, (user, name) in () if broken or job.options.quick else _users(job, wide).items():
        found.setdefault(
            path, f"{user} mentions `{name}`, which is gone, but no linter judged that"
        )
    return [Unchecked(path, reason, True) for path, reason in found.items()]


def _is_its_source(linter: Linter, path: RelPath) -> bool:
    """Of its own project or of another."""
    return linter.is_source(path) or linter.checks(path)


def _users(job: Job, tasks: list[LinterTask]) -> dict[RelPath, tuple[RelPath, str]]:
    """For each changed file, one that still asks it for a name that it has lost; and that name."""

    def is_source(path: RelPath) -> bool:
        return any(_is_its_source(task.linter, path) for task in tasks)

    lost = {c: names for c in job.changes if is_source(c.old_path) and (names := _lost(job, c))}
    if not lost:
        return {}
    wanted = re.compile("|".join(map(re.escape, set().union(*lost.values()))).encode())
    everything = job.store.trees.walk(job.head)
    files = ((p, e) for p, e in everything if is_source(p) or p.endswith(COMPONENTS))
    sources = ((path, source_bytes(job.store, entry)) for path, entry in files)
    texts = {path: readable(data) for path, data in sources if wanted.search(data)}
    found = {}
    for change, names in lost.items():
        module = _module(change.old_path)
        others = {p: t for p, t in texts.items() if p != change.path}
        for path in (path for path in others if _module(path) == module):
            # Another module of that name may have it, or another file of a Go package.
            names -= _declared(others[path]) if path.endswith(".go") else _words(others[path])
        nowhere = names.difference(*map(_declared, others.values()))
        for path, text in others.items():
            used = names & _imported(text, rf"(.*[/.])?{re.escape(module)}")
            if not any(task.looked_at(path) for task in tasks):
                used |= nowhere & _imported(text, r"\..*")  # through a file that passes it on
                reaches = re.search(rf"(?:[/.]|::|import ){re.escape(module)}\b", text)
                if reaches or (path.endswith(".go") and _module(path) == module):
                    used |= names & _words(text) - _declared(text)
            if used:
                found[change.path] = path, min(used)
    return found


def _imported(text: str, module: str) -> set[str]:
    """The names that it imports from the modules that match a pattern."""
    statements = (found for pattern in _IMPORTS for found in pattern.finditer(text))
    names = (found["names"] for found in statements if re.fullmatch(module, found["module"]))
    return _words(re.sub(r"\bas +\w+", "", " ".join(names)))


def _lost(job: Job, change: Change) -> set[str]:
    old, new = (readable(job.read(tree, change.old_path)) for tree in (job.base, job.head))
    if _PASSES_ON.search(new):
        return set()
    exported = ({name for export, name in _DECLARED.findall(text) if export} for text in (old, new))
    listed = _words(" ".join(re.findall(r"export\s*(?:type\s*)?\{[^}]*", new)))
    return (_declared(old) - _words(new)) | (next(exported) - next(exported) - listed)


def _module(path: RelPath) -> str:
    name = basename(path).partition(".")[0]
    return (
        basename(parent(path)) if path.endswith(".go") or name in _STANDS_FOR_ITS_FOLDER else name
    )


def _declared(text: str) -> set[str]:
    return {name for _, name in _DECLARED.findall(text)}


def _words(text: str) -> set[str]:
    return set(re.findall(r"[\w$]+", text))
