"""svelte-check, in place of tsc."""

import json
import re
from collections.abc import Iterator

from shadowd.entries import Change, Digest
from shadowd.lint.linter import Checked, Linter
from shadowd.lint.outputs import LEVELS
from shadowd.lint.place import Place
from shadowd.lint.project import Project
from shadowd.lint.report import Finding, LinterFailed, Outcome
from shadowd.lint.resident import Resident
from shadowd.linters.typescript import Compiler
from shadowd.paths import RelPath, basename, is_within, parent
from shadowd.project.sources import read_source
from shadowd.project.tools import Tool

_SAID = re.compile(r'(?m)^\d+ (ERROR|WARNING) (".*?") (\d+):(\d+) (".*")\r?$')


class SvelteCheck(Compiler):
    def __init__(
        self, project: Project, name: str, tool: Tool, root: RelPath, folders: list[RelPath]
    ) -> None:
        super().__init__(project, name, tool, root, folders)
        self._kit = project.from_node(folders[0], "@sveltejs/kit", "svelte-kit")
        self.compiler = project.from_node(folders[0], "typescript", "tsc").program

    def changes_config(self, change: Change) -> bool:
        return super().changes_config(change) or Linter.changes_config(self, change)

    async def check(
        self, place: Place, tree: Digest, paths: list[RelPath], resident: Resident | None = None
    ) -> Checked:
        """A config that takes in no component is tsc's, as the templates have it."""
        configs = [c for c in self._configs(tree) if not self._is_empty(tree, c)]
        texts = {config: read_source(self.store, tree, config) for config in configs}
        plain = [c for c in configs if b'"include"' in texts[c] and b"svelte" not in texts[c]]
        plain = [c for c in plain if basename(c) != "tsconfig.json" and self.compiler]
        checked = await self._compile(place, [["-p", f"./{c}", "--noEmit"] for c in plain])
        findings, covered = checked.findings, checked.covered or set()
        for config in (config for config in configs if config not in plain):
            folder, environment = parent(config), self.environment(place)
            if self._kit.program:  # it makes the types of routes
                sync = [place.seen(self._kit.program), "sync"]
                await place.run(sync, folder, environment, writes=True)
            words = [*self.words(place), "--tsconfig", f"./{basename(config)}"]
            done = await place.run(words, folder, environment, writes=True)
            if " COMPLETED " not in done.out:
                is_config = "config" in (done.out + done.err).lower()
                raise done.failure(Outcome.BAD_CONFIG if is_config else Outcome.CRASHED)
            findings += self._read(place, folder, done.out)
            own = {path for path in paths if is_within(path, folder)}
            covered.update(p for p in own if p.endswith(".svelte") or "/src/" in f"/{p}")
            if own - covered and self.compiler:  # svelte-check does not say what it read
                listing = ["-p", f"./{config}", "--listFilesOnly"]
                covered |= (await self._compile(place, [listing], writes=True)).covered or set()
        return Checked(findings, covered)

    def _read(self, place: Place, folder: RelPath, text: str) -> Iterator[Finding]:
        for level, name, line, column, quoted in _SAID.findall(text):
            path, message = place.relative(json.loads(name), folder), json.loads(quoted)
            if path and path.endswith(".json") and level == "ERROR":
                raise LinterFailed(Outcome.BAD_CONFIG, f"{path}({line},{column}): {message}")
            code = "".join(re.findall(r"https://svelte\.dev/e/(\w+)", message)[:1])
            start, severity = (int(line), int(column)), LEVELS[level.lower()]
            yield from (
                [Finding(path, *start, *start, severity, self.name, code, message)] if path else ()
            )
