"""Carries a record of Python tests from one tree to another, less what the difference affects."""

import functools
from collections import defaultdict

from shadowd.entries import Change, Digest
from shadowd.paths import RelPath, ancestors, basename, is_within, parent, suffix
from shadowd.project.file_types import is_prose
from shadowd.project.sources import matcher, source_bytes
from shadowd.runners.python import uses
from shadowd.runners.python.impact import Impact
from shadowd.runners.python.outline import parse
from shadowd.runners.python.sources import Everything, Sources, module_name
from shadowd.testing.record import Key, Record, Status
from shadowd.testing.runner import CarriedRecord, Runner, changed
from shadowd.text import some


def carry(runner: Runner, record: Record, old: Digest, new: Digest) -> CarriedRecord:
    changes = list(runner.subject.store.trees.diff(old, new))
    carrying = _Carrying(runner, record, old, new)
    try:
        return carrying.across(changes)
    except Everything as why:
        first = carrying.likeliest(changes, set(record.results))
        return CarriedRecord(Record(), f"all, as {why}", first)


class _Carrying:
    def __init__(self, runner: Runner, record: Record, old: Digest, new: Digest) -> None:
        self.runner, self.record, self.trees = runner, record, (old, new)
        self.store, self.used = runner.subject.store, uses.of(record)
        self.loaded = uses.files_run(self.used)
        self.is_test_file = matcher(runner.definition.test_files)
        # A source file with doctests is a group, but is not a test module.
        groups = {r.group for r in record.results.values() if uses.ANY_NAME not in r.uses}
        modules = {str(runner.file(group)): group for group in groups}
        modules = {path: g for path, g in modules.items() if self.is_test_file(path)}
        self.impact = Impact(record, Sources(self.store, old, self.loaded), modules)
        self.direct: set[str] = set()

    def across(self, changes: list[Change]) -> CarriedRecord:
        record, impact = self.record, self.impact
        for group in filter(self.runner.stops_all, record.broken()):
            raise Everything(f"{group or self.runner.name} did not load")
        for change in changes:
            self._file(change)
        self.direct = set(impact.words)
        tests = impact.tests()
        # Little is known of a file that did not load, or of a test that was cut short.
        if impact.reloaded or impact.stale_groups or impact.relisted:
            tests |= {key for key in record.results if not key[1]}
        if uses.SPAWNS in impact.words:
            results = record.results.items()
            tests |= {
                k
                for k, r in results
                if r.status is Status.FLAKY or (k[1] and r.failed and not r.uses)
            }
        kept = record.without(tests, impact.stale_groups)
        kept.whole &= not impact.reloaded and not impact.relisted
        kept.listed -= self._importers() | impact.relisted
        tests |= {key for key in record.results if key[0] in impact.stale_groups}
        return CarriedRecord(kept, self._reason(changes, tests), self.likeliest(changes, tests))

    def _file(self, change: Change) -> None:
        runner, impact, path = self.runner, self.impact, change.path
        if runner.is_manifest(path) and self._bears_on_root(change):
            raise Everything(changed([path]))
        old, new = (functools.partial(self.store.trees.find, tree) for tree in self.trees)
        listed = (f"{parent(p)}/" for p in (path, *ancestors(path)) if not (old(p) and new(p)))
        for word in self.used.intersection(map(uses.read, (path, *listed))):
            impact.file_read(word)
        impact.words |= {uses.SPAWNS_TOOL} if suffix(path) == ".py" else uses.SPAWNING
        if suffix(path) == ".py":
            self._module(change)
        elif is_prose(path):
            if not change.old and is_within(path, runner.root):  # it may hold doctests
                impact.relisted.add(runner.group_of(path))
        elif uses.read(path) not in self.used and not self._is_foreign(change):
            raise Everything(f"no test is known to read {path}")

    def _bears_on_root(self, change: Change) -> bool:
        folder = parent(change.path)
        in_use = any(is_within(path, folder) for path in self.loaded)
        return in_use or is_within(self.runner.root, folder) or basename(folder) == "requirements"

    def _is_foreign(self, change: Change) -> bool:
        """Whether it is another runner's source, or belongs to another project."""
        others = self.runner.subject.definitions.values()
        if any(matcher((*each.files, *each.manifests))(change.path) for each in others):
            return True
        folder = parent(change.path)
        near_code = any(is_within(folder, parent(RelPath(p))) for p in self.loaded)
        return not is_within(change.path, self.runner.root) and not near_code

    def _module(self, change: Change) -> None:
        runner, impact, path = self.runner, self.impact, change.path
        old, new = (parse(source_bytes(self.store, entry)) for entry in (change.old, change.new))
        is_there = bool(change.old and change.new and change.old.kind is change.new.kind)
        if is_there and old and new and old.texts == new.texts and not old.changed_bodies(new):
            return
        impact.words |= uses.SPAWNING
        is_inside = is_within(path, runner.root)
        if not change.old and self.is_test_file(path):
            impact.groups[path] = runner.group_of(path)
            # pytest cannot import two test modules of one name, unless they are in packages.
            twins = (p for p in impact.groups if module_name(p) == module_name(path))
            impact.stale_groups.update(map(impact.groups.__getitem__, twins) if is_inside else ())
        elif not is_there and path not in impact.groups and (is_inside or path in self.loaded):
            raise Everything(f"{path} is {'new' if change.new else 'gone'}")
        elif path not in self.loaded:
            # A file that did not load has left no trace.
            impact.stale_groups |= self.record.broken()
            return
        if path in impact.groups and not (old and new and change.new):
            impact.stale_groups.add(impact.groups[path])
            impact.reloaded.add(path)
            new = parse(b"")
        if not old or not new:
            raise Everything(f"{path} does not parse")
        impact.module_changed(path, old, new)

    def _importers(self) -> set[str]:
        """The groups to load again, so that an import which now fails is seen."""
        marks = {uses.imported(path) for path in self.impact.reloaded}
        shared = self.record.shared.items()
        return {where[1:] for where, used in shared if where[:1] == "[" and marks & used}

    def _reason(self, changes: list[Change], tests: set[Key]) -> str:
        functions = sorted({f[1] for f in map(uses.function, self.direct & self.used) if f})
        files = sorted(uses.files_read(self.direct))
        parts = [f"run {some(functions, 3)}"] if functions else []
        parts += [f"read {some(files, 3)}"] if files else []
        if modules := sorted(self.impact.reloaded - self.impact.groups.keys()):
            parts.append(f"use what changed in {some(modules, 3)}")
        if keepers := sorted(word.rpartition(":")[2] for word in self.impact.caches.keepers):
            parts.append(f"may get a result that is kept by {some(keepers, 3)}")
        if groups := sorted(self.impact.stale_groups | self.impact.relisted):
            parts.append(f"are affected in {some(groups, 3)}")
        if self.direct & self.used & uses.SPAWNING:
            parts.append("start a process")
        if not parts or not (tests or groups):
            return f"none runs or reads what changed in {some([c.path for c in changes], 3)}"
        return f"those that {', or '.join(parts)}"

    def likeliest(self, changes: list[Change], tests: set[Key]) -> tuple[str, ...]:
        """Changed test files, then those named after a changed module, then the most specific."""
        paths = {change.path for change in changes}
        direct = (self.direct or self.impact.words) - uses.SPAWNING
        names = {module_name(path).lstrip("_") for path in paths}
        breadths: dict[str, list[int]] = defaultdict(list)
        for result in map(self.record.results.__getitem__, tests):
            is_direct = not direct.isdisjoint(result.uses)
            breadths[result.group].append(len(result.uses) + (0 if is_direct else 1 << 20))

        def rank(group: str) -> tuple[object, ...]:
            is_named = module_name(group).removeprefix("test_").removesuffix("_test") in names
            return (
                self.runner.file(group) not in paths,
                not is_named,
                min(breadths[group], default=0),
            )

        return tuple(sorted({*breadths, *self.impact.stale_groups}, key=lambda g: (rank(g), g)))
