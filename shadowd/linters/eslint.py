"""eslint, where the project configures it."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from shadowd.entries import Digest
from shadowd.lint.linter import Checked, CommandLinter, Linter
from shadowd.lint.place import Place
from shadowd.lint.positions import Texts, Unit
from shadowd.lint.project import Project
from shadowd.lint.report import Finding, Fix, Outcome, Severity, TextEdit
from shadowd.linters.typescript import SUFFIXES
from shadowd.paths import RelPath, is_within, join

_CONFIG = r"eslint\.config\.\w+|\.eslintrc(\.\w+)?"


def find(project: Project) -> Iterator[Linter]:
    folders = project.folders(_CONFIG)
    for root in folders:
        tool = project.from_node(root, "eslint", "eslint")
        linter = Eslint(project.job.store, tool, root)
        linter.inner = tuple(other for other in folders if other != root and is_within(other, root))
        linter.alone = not project.files(r"[tj]sconfig\.json")
        yield linter


class Eslint(CommandLinter):
    name = "eslint"
    suffixes = SUFFIXES | {".vue", ".svelte"}
    crosses_files = False
    columns = Unit.UTF16
    config_names = re.compile(rf"{_CONFIG}|\.eslintignore|eslint-suppressions\.json")
    inner: tuple[RelPath, ...] = ()
    """Folders with a config of their own."""
    alone = False

    @property
    def identity(self) -> object:
        return super().identity, self.inner, self.alone

    def checks(self, path: RelPath) -> bool:
        return super().checks(path) and not any(is_within(path, other) for other in self.inner)

    def notices(self) -> Iterable[str]:
        text = "eslint sees one file at a time. With a tsconfig.json, imports would be checked too."
        return [text] if self.alone else []

    async def check(self, place: Place, tree: Digest, paths: list[RelPath]) -> Checked:
        texts, findings, covered = Texts(self.store, tree), list[Finding](), set()
        for names in self.arguments(paths):
            words = [place.seen(self.tool.program), "--format", "json", *names]
            completed = await place.run(words, self.root, self.environment(place))
            if (
                "couldn't find a" in completed.err and "config" in completed.err
            ):  # the other tree has it
                break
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

        code, start = (
            said["ruleId"] or "",
            (said.get("line") or 1, said.get("column") or 1),
        )
        end = said.get("endLine", start[0]), said.get("endColumn", start[1])
        severity = Severity.ERROR if said["severity"] == 2 else Severity.WARNING
        fixes = [fix(f"Fix {code}", True, said["fix"])] if "fix" in said else []
        fixes += (fix(each["desc"], False, each["fix"]) for each in said.get("suggestions", ()))
        words = (self.name, code, said["message"])
        return Finding(path, *start, *end, severity, *words, fixes=tuple(fixes))
