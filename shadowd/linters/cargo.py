"""Rust: `cargo check`. rust-analyzer's answers are empty at first, and miss borrow errors."""

import json
import os
import re
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from shadowd.entries import Change, Digest, Entry
from shadowd.lint.job import Job
from shadowd.lint.linter import Checked, CommandLinter, Linter
from shadowd.lint.outputs import LEVELS
from shadowd.lint.place import Place
from shadowd.lint.project import Project
from shadowd.lint.report import Finding, Fix, Outcome, Severity, TextEdit
from shadowd.paths import ROOT, RelPath, basename, is_within, join
from shadowd.project.cargo import cargo_workspaces
from shadowd.project.sources import source_bytes
from shadowd.project.toml import lookup, parse_toml
from shadowd.store.blobs import digest_of
from shadowd.tasks import in_thread

_KEEPS_GOING_SINCE = (1, 74)
_UNIT = re.compile(r"-([0-9a-f]{16})(?=[./])")
_BEFORE_TYPES = ("", "E0432", "E0433", "E0583")  # syntax, macros, imports and modules
_TICK = 0.02


class Cargo(CommandLinter):
    @classmethod
    def find(cls, project: Project, name: str) -> Iterator[Linter]:
        """One for each cargo workspace, and for each package outside any."""
        definition = project.definitions[name]
        folders = project.folders(definition.markers)
        for root in cargo_workspaces(folders, project.read):
            # It runs build scripts.
            tool = replace(project.on_path(name, definition.install), supplied=True)
            linter = cls(project, name, tool, root)
            linter.variant = sum(is_within(folder, root) for folder in folders) > 1
            yield linter

    def changes_config(self, change: Change) -> bool:
        def rules(entry: Entry | None) -> object:
            table = parse_toml(source_bytes(self.store, entry))
            return lookup(table, "lints"), lookup(table, "workspace", "lints")

        if basename(change.path) == "Cargo.toml":
            return rules(change.old) != rules(change.new)
        return super().changes_config(change)

    def is_affected_by(self, change: Change) -> bool:
        return super().is_affected_by(change) or self.may_include(change)

    async def check(self, place: Place, tree: Digest, paths: list[RelPath]) -> Checked:
        if not self.store.trees.file(tree, join(self.root, "Cargo.toml")):
            return Checked([], set())
        target = f"cargo-{digest_of(os.fsencode(self.root)).hex()[:8]}"
        words = [*self.words(place), "--target-dir", str(place.cache / target)]
        words += ["--keep-going"] if self.tool.numbers >= _KEEPS_GOING_SINCE else []
        started = time.time() - _TICK
        completed = await self.run(place, words, writes=True)  # Cargo.lock
        records = [
            json.loads(line) for line in completed.out.splitlines() if line.startswith('{"reason"')
        ]
        messages = (r["message"] for r in records if r["reason"] == "compiler-message")
        findings = [f for message in messages if (f := self._finding(place, tree, message))]
        if completed.status and not any(finding.severity is Severity.ERROR for finding in findings):
            raise completed.failure(Outcome.CRASHED if records else Outcome.BAD_CONFIG)
        if completed.crashed:  # a build script, perhaps, beside an old error in another crate
            raise completed.failure()
        units = {
            unit for r in records for name in r.get("filenames", ()) for unit in _UNIT.findall(name)
        }
        folder = place.cache_folder / target
        return Checked(findings, await in_thread(self._compiled, place, folder, units, started))

    def _compiled(
        self, place: Place, target: Path, units: set[str], started: float
    ) -> set[RelPath]:
        """A file that no `mod` names is never read. rustc lists those that it did read."""
        found: set[RelPath | None] = set()
        for listing in (*target.glob("**/deps/*.d"), *target.glob("*/build/**/build_script*.d")):
            # The folder also holds what other shadows left. A unit that failed is only new.
            built = not units.isdisjoint(_UNIT.findall(str(listing)))
            ours = (built or listing.stat().st_mtime >= started) and listing.is_file()
            lines = os.fsdecode(listing.read_bytes()).splitlines() if ours else []
            names = (line[:-1].replace("\\ ", " ") for line in lines if line.endswith(".rs:"))
            found.update(place.relative(name, self.root) for name in names)
        return set(filter(None, found))

    def _finding(self, place: Place, tree: Digest, message: Any) -> Finding | None:
        first = primary = next((span for span in message["spans"] if span["is_primary"]), None)
        if not first or message["level"] not in LEVELS:
            return None
        while primary and not self.store.trees.file(tree, self._place(place, primary)[0]):
            primary = (primary["expansion"] or {}).get("span")  # it arose in a library's macro
        code = (message["code"] or {}).get("code", "")
        if not primary:  # as in generated code; the build fails all the same
            text = f"{message['message']}\nin {basename(first['file_name'])}"
            start = (join(self.root, "Cargo.toml"), 1, 1, 1, 1)
            failed = message["level"] == "error"
            return Finding(*start, Severity.ERROR, self.name, code, text) if failed else None
        text = "\n".join(filter(None, (message["message"], primary["label"])))
        fixes = tuple(filter(None, (self._fix(place, child) for child in message["children"])))
        words = (LEVELS[message["level"]], self.name, code, text)
        return Finding(*self._place(place, primary), *words, fixes=fixes)

    def _place(self, place: Place, span: Any) -> tuple[RelPath, int, int, int, int]:
        path = place.relative(span["file_name"], self.root) or ROOT
        return path, span["line_start"], span["column_start"], span["line_end"], span["column_end"]

    def _fix(self, place: Place, child: Any) -> Fix | None:
        spans = [span for span in child["spans"] if span["suggested_replacement"] is not None]
        edits = tuple(TextEdit(*self._place(place, s), s["suggested_replacement"]) for s in spans)
        safe = all(span["suggestion_applicability"] == "MachineApplicable" for span in spans)
        return Fix(child["message"], safe, edits) if edits and all(e.path for e in edits) else None

    def stops_at(self, job: Job, finding: Finding) -> bool:
        """A crate is not checked while one that it needs has an error."""
        both = all(
            job.store.trees.file(job.head, join(self.root, f"src/{n}.rs")) for n in ("lib", "main")
        )
        several = bool(self.variant)
        far = several or both or finding.code in _BEFORE_TYPES
        return finding.severity is Severity.ERROR and far
