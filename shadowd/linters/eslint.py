"""eslint, where the project configures it."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from shadowd.entries import Digest
from shadowd.lint.linter import Checked, Linter
from shadowd.lint.place import Place
from shadowd.lint.positions import Texts
from shadowd.lint.project import Project
from shadowd.lint.report import Finding, Fix, Outcome, Severity, TextEdit
from shadowd.lint.resident import Resident, ResidentLinter
from shadowd.linters.node import node_start
from shadowd.paths import RelPath, basename, is_within, join, path_within
from shadowd.project.node import PACKAGE, owner_of
from shadowd.project.sources import matcher
from shadowd.project.toml import lookup
from shadowd.text import loosely

# Rules that use types or follow imports, and shared configs, which may hold such rules.
_CROSSES_FILES = (
    rb"TypeChecked|type-check|project|tsconfig|plugin-import|eslint-config(?!-prettier)"
)
_CONFIGS = ("tsconfig*.json", "jsconfig.json")
_GLOBAL = re.compile(rb"declare\s+(global|module)\b")
_MODULE = re.compile(rb"\b(import|exports?|require)\b")
_ALIAS = re.compile(r'"([^"*]+)"\s*:\s*(\[[^\]]*\]|\{[^}]*\}|"[^"]*")')


def callers(project: Project, linter: Linter, sign: bytes) -> set[RelPath]:
    """All that import a changed file, at any remove, if the linter's config matches `sign`.
    Where a compiler's option or a global may have changed, that is every file."""
    job = project.job
    configs = project.named(job.head, linter.definition.markers)
    own = (c for c in configs if is_within(c, linter.root) and linter.owns(c))
    if not any(re.search(sign, project.read(config)) for config in own):
        return set()
    changed = {path for c in job.changes for path in (c.path, c.old_path)}
    users = _importers(project, linter, changed)
    sides = (
        (path, tree) for path in filter(linter.is_source, changed) for tree in (job.base, job.head)
    )
    if any(map(matcher(_CONFIGS), changed)) or any(
        _may_be_global(path, job.read(tree, path))
        for path, tree in (*sides, *((user, job.head) for user in users))
    ):
        return {path for path, _ in job.store.trees.walk(job.head)}
    return users


def _importers(project: Project, linter: Linter, changed: set[RelPath]) -> set[RelPath]:
    head, packages = project.job.head, project.node_packages(project.job.head)

    def package_of(path: RelPath) -> str:
        name = lookup(packages.get(owner_of(packages, path)), "name")
        return str(name or "") if linter.is_source(path) else ""

    aliases, names = list(_aliases(project)), set(changed)
    while True:
        users = project.markers.importers.of(
            head, names, linter.is_source, transitive=True, package_of=package_of
        )
        reached = set(map(_module_name, changed | users))
        if not (more := {alias for alias, target in aliases if target in reached} - names):
            return users
        names |= more


def _aliases(project: Project) -> Iterator[tuple[RelPath, str]]:
    """Names in a config's `paths` or a package's `imports`, each with a module that it leads to."""
    for config in project.named(project.job.head, (*_CONFIGS, PACKAGE)):
        for table in re.split(r'"(?:paths|imports)"\s*:\s*\{', loosely(project.read(config)))[1:]:
            for alias, targets in _ALIAS.findall(table):
                paths = re.findall(r'"([^"]*/[^"]*)"', targets)
                yield from ((RelPath(alias), _module_name(path)) for path in paths)


def _module_name(path: str) -> str:
    return basename(re.sub(r"/index\.[^/]*$", "", path)).partition(".")[0]


def _may_be_global(path: RelPath, text: bytes) -> bool:
    is_script = not _MODULE.search(text) and not path.endswith((".vue", ".svelte"))
    return bool(text and (is_script or re.search(r"\.d\.[cm]?ts$", path) or _GLOBAL.search(text)))


class Eslint(ResidentLinter):
    @classmethod
    def find(cls, project: Project, name: str) -> Iterator[Linter]:
        """An `.eslintrc` inside a package adds to the one above, from where eslint is run."""
        folders = project.folders(project.definitions[name].markers)
        apart = project.folders(("eslint.config.*", PACKAGE))
        inner = {f for f in folders for top in folders if f != top and is_within(f, top)}
        roots = [folder for folder in folders if folder in apart or folder not in inner]
        return (cls(project, name, root, roots) for root in roots)

    def __init__(self, project: Project, name: str, root: RelPath, roots: list[RelPath]) -> None:
        super().__init__(project, name, project.from_node(root, name, name), root)
        self._inner = tuple(other for other in self._inner if other in roots)

    def reach(self, project: Project) -> set[RelPath]:
        return callers(project, self, _CROSSES_FILES)

    async def check(
        self, place: Place, tree: Digest, paths: list[RelPath], resident: Resident | None = None
    ) -> Checked:
        texts, findings, covered = Texts(self.store, tree), list[Finding](), set()
        batches = list(self.arguments(paths))
        program, *words = self.words(place, [name for names in batches for name in names])
        start = node_start("eslint.cjs", program, self.root, self.environment(place))
        said = await resident(start, words) if resident else None
        for names in batches[: 1 if said else None]:
            completed = said or await self.run(place, self.words(place, names))
            if "couldn't find a" in completed.err and "config" in completed.err:
                break  # the other tree has it
            unpruned = "--prune-suppressions" in completed.err  # it has reported all the same
            if completed.status > 1 and not unpruned:
                raise completed.failure(Outcome.BAD_CONFIG)
            for result in json.loads(completed.out[completed.out.rfind('[{"filePath"') :]):
                path, messages = place.relative(result["filePath"]), result["messages"]
                if path and not any(m["message"].startswith("File ignored") for m in messages):
                    covered.add(path)
                    findings += (self._finding(texts, path, message) for message in messages)
                    findings += self._unpruned(texts, path, result)
        return Checked(findings, covered)

    def _unpruned(self, texts: Texts, path: RelPath, result: Any) -> Iterator[Finding]:
        """Mending a suppressed violation is a good edit, but eslint then wants its list pruned."""
        listed = json.loads(texts.text(join(self.root, "eslint-suppressions.json")) or "{}")
        said = (*result["messages"], *result.get("suppressedMessages", ()))
        found = Counter(message["ruleId"] for message in said)
        for rule, entry in listed.get(path_within(path, self.root), {}).items():
            if found[rule] < entry["count"]:
                text = f"{rule} needs fewer suppressions now: run `eslint --prune-suppressions`."
                yield Finding(path, 1, 1, 1, 1, Severity.INFORMATION, self.name, "unpruned", text)

    def _finding(self, texts: Texts, path: RelPath, said: Any) -> Finding:
        def fix(title: str, safe: bool, given: Any) -> Fix:
            start, end = (texts.place_of(path, max(at, 0), self.columns) for at in given["range"])
            return Fix(title, safe, (TextEdit(path, *start, *end, given["text"]),))

        code = said["ruleId"] or ""
        start = (said.get("line") or 1, said.get("column") or 1)
        end = said.get("endLine", start[0]), said.get("endColumn", start[1])
        severity = Severity.ERROR if said["severity"] == 2 else Severity.WARNING
        fixes = [fix(f"Fix {code}", True, said["fix"])] if "fix" in said else []
        fixes += (fix(each["desc"], False, each["fix"]) for each in said.get("suggestions", ()))
        words = (self.name, code, said["message"])
        return Finding(path, *start, *end, severity, *words, fixes=tuple(fixes))
