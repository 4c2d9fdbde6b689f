"""A manifest that has changed: is its lock file in step, and is what it drops still imported?"""

import re
from collections.abc import Iterator

from shadowd.entries import Change, Digest
from shadowd.lint.examiner import Examined, Examiner
from shadowd.lint.report import Finding, Unchecked
from shadowd.linters.python.imports import optional_lines
from shadowd.paths import ROOT, RelPath, ancestors, basename, is_within, join, parent, path_within
from shadowd.project import node
from shadowd.project.file_types import may_be_faulty_on_purpose
from shadowd.project.python_source import PYTHON_SUFFIXES
from shadowd.project.sources import source_bytes
from shadowd.project.toml import lookup
from shadowd.project.web_modules import CODE, read_module
from shadowd.text import readable, some

_INSTALL = "install it with `shadowctl run --network`"


class Manifests(Examiner):
    def examine(self) -> Examined:
        found = Examined(self.name)
        changes = [c for c in self.job.changes if c.new and self.reads(c.path)]
        if changes := [change for change in changes if not may_be_faulty_on_purpose(change.path)]:
            found.introduced += self._locks({change.path for change in changes})
        for change in (c for c in changes if c.old and not self.job.options.quick):
            if basename(change.path) == node.PACKAGE:
                self._node(change, found)
            elif basename(change.path) == "pyproject.toml" or change.path.endswith(".txt"):
                self._python(change, found)
        return found

    def _locks(self, changed: set[RelPath]) -> Iterator[Finding]:
        from shadowd.project.locks import LOCKS, out_of_step

        job = self.job

        def differing(tree: Digest, manifest: RelPath, lock: RelPath) -> set[str]:
            folder = path_within(parent(manifest), parent(lock))
            texts = job.read(tree, manifest), job.read(tree, lock)
            return set(out_of_step(basename(lock), *texts, folder)) if all(texts) else set()

        for name, (kind, remedy, _) in LOCKS.items():
            for manifest in self.project.named(job.head, (kind,)):
                places = (join(up, name) for up in (*ancestors(manifest), ROOT))
                lock = next((p for p in places if self.store.trees.file(job.head, p)), None)
                if not lock or changed.isdisjoint((manifest, lock)):
                    continue
                new = differing(job.head, manifest, lock) - differing(job.base, manifest, lock)
                text = readable(job.read(job.head, manifest))
                for each in sorted(new):
                    at = re.search(rf"(?im)(^|[\"']){re.escape(each)}\b(?![./-])", text)
                    message = f"{lock} is out of step on `{each}`: run `{remedy}` in the shadow"
                    yield self.error_at(manifest, text[: at.start() if at else 0], "lock", message)

    def _sources(self, folder: RelPath, kinds: tuple[str, ...]) -> Iterator[tuple[RelPath, str]]:
        for path, entry in self.store.trees.walk(self.job.head):
            is_source = path.endswith(kinds) and not may_be_faulty_on_purpose(path)
            if is_source and is_within(path, folder):
                yield path, readable(source_bytes(self.store, entry))

    def _removed(self, change: Change, path: RelPath, before: str, name: str) -> Finding:
        message = f"`{name}` is no longer a dependency in {change.path}"
        return self.error_at(path, before, "removed-dependency", message)

    def _node(self, change: Change, found: Examined) -> None:
        folder, packages = parent(change.path), self.project.node_packages(self.job.head)
        old = node.requirements(node.parse_package(source_bytes(self.store, change.old)))
        if not isinstance(packages.get(folder), dict):
            return
        new = node.requirements(packages[folder])
        stale = [
            n for n in new if old.get(n, new[n]) != new[n] and self._is_other(folder, n, new[n])
        ]
        used = set()
        for path, text in self._sources(folder, CODE) if stale or old.keys() - new else ():
            if not any(name in text for name in (*stale, *(old.keys() - new))):
                continue
            above = (node.requirements(packages.get(up)) for up in (*ancestors(path), ROOT))
            known = {name for each in above for name in each}
            for each in read_module(path, data := text.encode()).imports:
                parts = each.source.text.split("/")
                used.add(name := "/".join(parts[: 2 if parts[0].startswith("@") else 1]))
                if name in old and name not in known:
                    before = data[: each.source.offset].decode()
                    found.introduced.append(self._removed(change, path, before, name))
        self._not_installed(change, [name for name in stale if name in used], found)

    def _is_other(self, folder: RelPath, name: str, wanted: str) -> bool:
        """Whether the installed version is known to be outside a plain range."""
        place = self.project.node_package(folder, name)
        about = place and node.parse_package((place / node.PACKAGE).read_bytes())
        have = [int(part) for part in re.findall(r"\d+", str(lookup(about, "version")))[:3]]
        if not have or not (plain := re.fullmatch(r"([~^]|>=)?(\d+)\.(\d+)\.(\d+)", wanted)):
            return False
        least = [int(part) for part in plain.groups()[1:]]
        fixed = {"^": 1 if least[0] else 2, "~": 2, ">=": 0}.get(plain[1], 3)
        return have < least or have[:fixed] != least[:fixed]

    def _python(self, change: Change, found: Examined) -> None:
        from shadowd.project import requirements as needs

        job, folder = self.job, parent(change.path)
        old, new = (
            needs.declared(change.path, source_bytes(self.store, entry))
            for entry in (change.old, change.new)
        )
        if old is None or new is None or set(map(str, old)) == set(map(str, new)):
            return
        have = needs.installed(self.project.packages.get(folder, self.project.python))
        others = self.project.named(job.head, ("pyproject.toml", "*requirements*.txt"))
        near = (p for p in others if is_within(folder, parent(p)) or is_within(p, folder))
        still = [each for p in near for each in needs.declared(p, job.read(job.head, p)) or ()]
        gone = {each.name for each in old} - needs.with_their_needs([*new, *still], have)
        stale = {
            each.name
            for each in new
            if each not in old and each.name in have and not each.marker
            if not each.specifier.contains(have[each.name].version, prereleases=True)
        }
        owners = {module: name for name in gone | stale for module in needs.modules_of(name, have)}
        names = "|".join(map(re.escape, owners))
        statement = re.compile(rf"(?m)^[ \t]*(?:import (?:[\w. ]+,)*|from ) *({names})\b")
        used = set()
        for path, text in self._sources(folder, tuple(PYTHON_SUFFIXES)) if owners else ():
            for each in statement.finditer(text):
                used.add(name := owners[each[1]])
                error = self._removed(change, path, text[: each.start(1)], name)
                own = (f"{top}{each[1]}{end}" for top in ("", "src/") for end in (".py", ""))
                is_own = any(self.store.trees.find(job.head, join(folder, p)) for p in own)
                if name in gone and not is_own and error.line not in optional_lines(text.encode()):
                    found.introduced.append(error)
        self._not_installed(change, sorted(stale & used), found)

    def _not_installed(self, change: Change, names: list[str], found: Examined) -> None:
        reason = f"it asks for another version of {some(names)} than was linted; {_INSTALL}"
        found.unchecked += [Unchecked(change.path, reason, True)] if names else []
