"""eslint, where the project configures it."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from shadowd.entries import Digest
from shadowd.lint.linter import Checked, CommandLinter, Linter
from shadowd.lint.place import Place
from shadowd.lint.positions import Texts
from shadowd.lint.project import Project
from shadowd.lint.report import Finding, Fix, Outcome, Severity, TextEdit
from shadowd.paths import RelPath, join, parent
from shadowd.project.node import owner_of
from shadowd.project.toml import lookup

# Rules that use types or follow imports, and shared configs, which may hold such rules.
_CROSSES_FILES = (
    rb"TypeChecked|type-check|project|tsconfig|plugin-import|eslint-config(?!-prettier)"
)


def callers(project: Project, linter: Linter, sign: bytes) -> set[RelPath]:
    """All that import a changed file, at any remove, if the linter's config matches `sign`."""
    job, packages = project.job, project.node_packages(project.job.head)
    configs = project.named(job.head, linter.definition.markers)
    if not any(re.search(sign, project.read(c)) for c in configs if parent(c) == linter.root):
        return set()
    changed = {path for c in job.changes for path in (c.path, c.old_path) if linter.is_source(path)}
    if any(path.endswith(".d.ts") for path in changed):  # it may declare globals
        return {path for path, _ in job.store.trees.walk(job.head)}
    return project.markers.importers.of(
        job.head,
        changed,
        linter.is_source,
        transitive=True,
        package_of=lambda path: str(lookup(packages.get(owner_of(packages, path)), "name") or ""),
    )


class Eslint(CommandLinter):
    @classmethod
    def find(cls, project: Project, name: str) -> Iterator[Linter]:
        roots = project.folders(project.definitions[name].markers)
        return (cls(project, name, project.from_node(root, name, name), root) for root in roots)

    def reach(self, project: Project) -> set[RelPath]:
        return callers(project, self, _CROSSES_FILES)

    async def check(self, place: Place, tree: Digest, paths: list[RelPath]) -> Checked:
        texts, findings, covered = Texts(self.store, tree), list[Finding](), set()
        for names in self.arguments(paths):
            completed = await self.run(place, self.words(place, names))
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
        for rule, entry in listed.get(path[len(self.root) :].lstrip("/"), {}).items():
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
