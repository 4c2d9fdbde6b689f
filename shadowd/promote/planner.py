"""Works out, without writing, what merging some changes into the workspace would do."""

import itertools
import stat
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from shadowd.entries import Change, Entry, Kind
from shadowd.paths import RelPath, ancestors, folders_above, is_git_name
from shadowd.promote.merge import Conflict, ConflictKind, Merger, OnConflict
from shadowd.promote.survey import Survey
from shadowd.store.plans import Folder, Plan, Step, Version
from shadowd.workspace.spelling import fold

Versions = dict[RelPath, Version | None]

_MAX_OVERWRITTEN = 10_000


@dataclass(frozen=True, slots=True)
class Transfer:
    """Changes to merge in. Several in a row are written as one."""

    changes: Sequence[Change]
    label: str
    """Names their side in conflict markers."""
    undoing: Plan | None = None
    """Permissions and folders go back to how this plan found them."""


@dataclass(frozen=True, slots=True)
class Planned:
    conflicts: tuple[Conflict, ...] = ()
    plan: Plan = field(default_factory=Plan)
    """Empty if a conflict is not resolved."""
    last: Plan = field(default_factory=Plan)
    """What the last transfer does, had those before it been written by themselves."""
    overwritten: Mapping[RelPath, Entry | None] = field(default_factory=dict)
    """The user's side, where it gives way."""
    inseparable: bool = False
    """Whether the earlier transfers met a conflict. `last` is then the whole plan."""
    hard_linked: tuple[RelPath, ...] = ()
    """The files to be replaced that have another name."""

    @property
    def blocked(self) -> bool:
        return not all(conflict.resolved for conflict in self.conflicts)


def reverse(plan: Plan) -> list[Change]:
    """The changes that undo a plan."""
    changes = (step.change for step in plan.steps)
    return sorted((Change(c.path, c.new, c.old) for c in changes), key=lambda c: c.path)


class Planner:
    """Good for one plan."""

    def __init__(self, survey: Survey, merger: Merger, choice: OnConflict) -> None:
        self._survey = survey
        self._merger = merger
        self._choice = choice
        self._versions: Versions = {}
        self._conflicts: dict[RelPath, Conflict] = {}
        self._overwritten: set[RelPath] = set()

    def plan(self, transfers: Sequence[Transfer], unsaved: Collection[RelPath] = ()) -> Planned:
        earlier: Versions = {}
        inseparable = False
        for transfer in transfers:
            earlier, inseparable = dict(self._versions), bool(self._conflicts)
            self._merge(transfer)
        merged = dict(self._versions)
        self._make_room()
        inseparable |= bool(earlier) and merged != self._versions
        self._spare(unsaved)
        conflicts = tuple(self._conflicts[path] for path in sorted(self._conflicts))
        if Planned(conflicts).blocked:
            return Planned(conflicts)
        plan = self._with_folders(self._steps({}), transfers)
        # A folder that an undone plan made, and this one fills again, goes when this is undone.
        inherited = [f for t in transfers[:-1] if t.undoing for f in t.undoing.made]
        last = replace(plan, steps=self._steps(earlier), made=(*inherited, *plan.made))
        theirs = ((path, self._survey.version(path)) for path in sorted(self._overwritten))
        overwritten = {path: version.entry if version else None for path, version in theirs}
        return Planned(conflicts, plan, plan if inseparable else last, overwritten, inseparable)

    def _current(self, path: RelPath) -> Version | None:
        return self._versions[path] if path in self._versions else self._survey.version(path)

    def _entry(self, path: RelPath) -> Entry | None:
        version = self._current(path)
        return version.entry if version else None

    def _merge(self, transfer: Transfer) -> None:
        merged = self._merger.merge(transfer.changes, self._entry, self._choice, transfer.label)
        for conflict in merged.conflicts:
            folder = self._survey.is_folder(conflict.path)
            kind = ConflictKind.FILE_FOLDER if folder else conflict.kind
            nested = bool(conflict.line) and conflict.path in self._conflicts
            self._conflicts[conflict.path] = (
                Conflict(conflict.path, kind) if nested else replace(conflict, kind=kind)
            )
            self._overwritten |= {conflict.path} if self._choice.overwrites else set()
        sources = {change.path: change.old_path for change in transfer.changes}
        undone = {step.path: step for step in transfer.undoing.steps} if transfer.undoing else {}

        def version(path: RelPath, entry: Entry) -> Version:
            current = self._current(path) or self._current(sources[path])
            mode = _mode(entry, current, undone.get(path))
            return Version(entry, self._survey.new_mode(path, entry.kind) if mode is None else mode)

        self._versions |= {
            path: entry and version(path, entry) for path, entry in merged.updates.items()
        }

    def _make_room(self) -> None:
        """Finds what stands in the way of each file, and removes that too if told to overwrite."""
        survey = self._survey
        written = [path for path, version in self._versions.items() if version]
        for path in written:
            if blockers := self._blockers(path):
                self._give_way(path, ConflictKind.FILE_FOLDER, blockers)
        if survey.spelling:
            deleted = {path for path, version in self._versions.items() if not version}
            for path in survey.spelling.collisions(written, deleted):
                self._give_way(path, ConflictKind.CASE, [survey.spelling.twin(path) or path])

    def _spare(self, unsaved: Collection[RelPath]) -> None:
        """No choice resolves these: the editor's side is in no file, so undo could not bring it."""
        if not unsaved:
            return
        spelt = fold if self._survey.spelling else str
        held = set(map(spelt, unsaved))
        for path in {*(step.path for step in self._steps({})), *self._conflicts}:
            if spelt(path) in held:
                self._conflicts[path] = Conflict(path, ConflictKind.UNSAVED)

    def _blockers(self, path: RelPath) -> list[RelPath]:
        survey = self._survey

        def stays(other: RelPath) -> bool:
            if other in self._versions:
                return self._versions[other] is not None
            return survey.status(other) is not None and not survey.is_folder(other)

        if survey.is_folder(path):
            found = itertools.islice(filter(stays, survey.below(path)), _MAX_OVERWRITTEN + 1)
            return list(found if self._choice.overwrites else itertools.islice(found, 1))
        special = survey.status(path) and not survey.version(path)
        return [path] if special else list(filter(stays, ancestors(path)))

    def _give_way(self, path: RelPath, kind: ConflictKind, blockers: list[RelPath]) -> None:
        """Only what undo can bring back is removed: no repository, socket or device."""
        resolved = (
            self._choice.overwrites
            and len(blockers) <= _MAX_OVERWRITTEN
            and not any(is_git_name(name) for other in blockers for name in other.split("/"))
            and all(other != path and self._survey.version(other) for other in blockers)
        )
        self._conflicts[path] = Conflict(path, kind, resolved)
        if resolved:
            self._versions |= dict.fromkeys(blockers)
            self._overwritten.update(blockers)

    def _steps(self, earlier: Versions) -> tuple[Step, ...]:
        steps = (
            Step(path, earlier[path] if path in earlier else self._survey.version(path), after)
            for path, after in self._versions.items()
        )
        real = (step for step in steps if step.change.old != step.change.new)
        return tuple(sorted(real, key=lambda step: (step.after is not None, step.path)))

    def _with_folders(self, steps: tuple[Step, ...], transfers: Sequence[Transfer]) -> Plan:
        survey = self._survey
        written = [step.path for step in steps if step.after]
        cleared = {
            folder
            for path in filter(survey.is_folder, written)
            for folder in (path, *filter(survey.is_folder, survey.below(path)))
        }
        needed = folders_above(written)
        deleted = {step.path for step in steps if not step.after}
        emptied: set[RelPath] = set()
        modes: dict[RelPath, int | None] = {}
        for transfer in transfers:
            gone = folders_above(c.old_path for c in transfer.changes if c.old_path in deleted)
            if undoing := transfer.undoing:  # a folder that was there before, though empty, stays
                gone &= {folder.path for folder in undoing.made}
                modes |= {f.path: f.mode for f in (*undoing.cleared, *undoing.pruned)}
            emptied |= gone - needed - cleared
            for change in transfer.changes:  # a folder that is moved keeps its permissions
                folders = ancestors(change.path), ancestors(change.old_path)
                for new, old in zip(*folders, strict=False):
                    if old in emptied:
                        modes.setdefault(new, survey.folder(old).mode)
        made = (folder for folder in sorted(needed) if not survey.is_folder(folder))
        return Plan(
            steps,
            tuple(map(survey.folder, sorted(cleared, reverse=True))),
            tuple(Folder(f, modes.get(f) or survey.new_mode(f, Kind.FOLDER)) for f in made),
            tuple(map(survey.folder, sorted(emptied, reverse=True))),
        )


def _mode(entry: Entry, current: Version | None, undone: Step | None) -> int | None:
    """A file keeps its permissions; only its run bit belongs to the shadow."""
    if undone and undone.before and (current is None or current == undone.after):
        current = undone.before
    if current is None or current.mode is None or Kind.SYMLINK in (entry.kind, current.entry.kind):
        return None
    if entry.kind is current.entry.kind:
        return current.mode
    if entry.kind is Kind.EXECUTABLE:
        return current.mode | stat.S_IXUSR | (current.mode & 0o044) >> 2
    return current.mode & ~0o111
