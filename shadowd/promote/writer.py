"""Carries out a plan in the workspace, and takes it back.

Step N has two temporary names beside its file: `.new` holds the bytes to come, and `.old` what
they displaced. Nothing displaced is deleted before the commit, so going back needs only renames,
and no disk space. What the names hold tells how far a step got, also after a crash.
"""

import contextlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from shadowd.entries import Entry, Kind
from shadowd.errors import Code, ShadowError
from shadowd.paths import ROOT, RelPath, basename, join, parent
from shadowd.store.blobs import Blobs
from shadowd.store.plans import Folder, Plan, Step, Version
from shadowd.system import OpenFolder, open_folder
from shadowd.workspace.files import HashOnly, capture_in

T = TypeVar("T")

_GONE = (FileNotFoundError, NotADirectoryError)


class Raced(Exception):
    """The workspace changed at this path after the plan was made."""

    def __init__(self, path: RelPath) -> None:
        super().__init__(path)
        self.path = path


@dataclass(frozen=True, slots=True)
class _Slot:
    step: Step
    aside: RelPath
    """The folder of its temporary files: its own, unless the plan removes that."""
    new: str
    old: str

    @property
    def name(self) -> str:
        return basename(self.step.path)


class Writer:
    def __init__(self, root: OpenFolder, plan: Plan, journal_id: str, blobs: Blobs) -> None:
        """By its open root, it ends its work also in a workspace that is moved meanwhile."""
        self._root = root
        self._plan = plan
        self._blobs = blobs
        self._saved_suffix = f".shadowd-{journal_id}-saved"
        self._slots = []
        for number, step in enumerate(plan.steps):
            cleared = [f.path for f in plan.cleared if step.path.startswith(f"{f.path}/")]
            stem = f".shadowd-{journal_id}-{number}"
            aside = parent(min(cleared, key=len, default=step.path))
            self._slots.append(_Slot(step, aside, f"{stem}.new", f"{stem}.old"))
        self._never_created: set[RelPath] = set()
        self.at = ROOT
        """The path being worked on, to name in an error."""

    def write(self) -> None:
        deletions = [slot for slot in self._slots if not slot.step.after]
        writes = [slot for slot in self._slots if slot.step.after]
        self._never_created = {slot.step.path for slot in writes}
        for slot in deletions:
            with self._at(slot.step.path) as folder, open_folder(self._root, slot.aside) as aside:
                folder.rename(slot.name, aside, slot.old)
            self._check(slot)
        for cleared in self._plan.cleared:
            with self._at(cleared.path) as folder:
                folder.remove_folder(basename(cleared.path))
        for made in self._plan.made:
            with self._at(made.path) as folder:
                _make_folder(folder, made)
        for slot in writes:
            with self._at(slot.step.path) as folder:
                self._prepare(folder, slot)
        for slot in writes:
            with self._at(slot.step.path) as folder:
                self._install(folder, slot)
            self._check(slot)
        self._flush()
        for slot in self._slots:  # a slow save may have reached a displaced file only now
            self._check(slot)

    @contextlib.contextmanager
    def _at(self, path: RelPath) -> Iterator[OpenFolder]:
        """The folder that holds a path. A surprise there means that the user got in between."""
        self.at = path
        try:
            with open_folder(self._root, parent(path)) as folder:
                yield folder
        except (*_GONE, FileExistsError):
            raise Raced(path) from None

    def _prepare(self, folder: OpenFolder, slot: _Slot) -> None:
        assert slot.step.after
        entry, mode = slot.step.after.entry, slot.step.after.mode
        if entry.kind is Kind.SYMLINK:
            folder.make_link(slot.new, os.fsdecode(self._blobs.read(entry.digest)))
            return
        default = 0o777 if entry.kind is Kind.EXECUTABLE else 0o666
        replaces = slot.step.before and slot.step.before.entry.kind is not Kind.SYMLINK
        folder.create(
            slot.new,
            self._blobs.chunks(entry.digest),
            default if mode is None else mode,
            exact=mode is not None,
            replaces=slot.name if replaces else "",
        )

    def _install(self, folder: OpenFolder, slot: _Slot) -> None:
        if slot.step.before:
            folder.rename(slot.new, folder, slot.old)
            if folder.exchange(slot.old, slot.name):
                return
            folder.rename(slot.old, folder, slot.new)
            folder.rename(slot.name, folder, slot.old)
        folder.rename_if_free(slot.new, folder, slot.name)
        self._never_created.discard(slot.step.path)

    def _check(self, slot: _Slot) -> None:
        """The bytes displaced must be those that the plan was made on."""
        if slot.step.before:
            with self._at(join(slot.aside, slot.name)) as aside:
                if not aside.writers_are_done(slot.old):  # what it writes next would be lost
                    message = f"Another program has {slot.step.path} open for writing."
                    hint = "Nothing was changed. Close the file there, then try again."
                    raise ShadowError(Code.IO_ERROR, message, hint)
                if not _holds(aside, slot.old, slot.step.before):
                    raise Raced(slot.step.path)

    def _flush(self) -> None:
        made = (parent(folder.path) for folder in self._plan.made)
        for path in {*made, *(slot.aside for slot in self._slots)}:
            with contextlib.suppress(*_GONE), open_folder(self._root, path) as folder:
                folder.flush()

    def finish(self) -> None:
        """After the commit: removes what was displaced, and the folders that this empties."""
        self._despite_locks(self._finish)

    def _finish(self) -> None:
        failures = []
        for slot in self._slots:
            try:
                with contextlib.suppress(*_GONE), open_folder(self._root, slot.aside) as aside:
                    aside.remove(slot.old)
            except OSError as error:  # as for a program that is running, on Windows
                failures.append(error)
        if failures:
            raise failures[0]
        self._remove_if_empty(self._plan.pruned)

    def _despite_locks(self, work: Callable[[], T]) -> T:
        """A folder that was made read-only half-way is opened up for just as long as it takes."""
        try:
            return work()
        except PermissionError:
            with self._unlocked():
                return work()

    @contextlib.contextmanager
    def _unlocked(self) -> Iterator[None]:
        plan = self._plan
        paths = [*plan.paths, *(f.path for f in (*plan.made, *plan.cleared, *plan.pruned))]
        with contextlib.ExitStack() as stack:
            for path in set(map(parent, paths)):
                with contextlib.suppress(OSError), open_folder(self._root, path) as folder:
                    folder.unlock_within(stack)
            yield

    def roll_back(self) -> list[RelPath]:
        """Returns the paths that could not go back, because the user has changed them since."""
        leftovers: list[RelPath] = []
        self._despite_locks(lambda: self._roll_back(leftovers))
        return sorted(set(leftovers))

    def _roll_back(self, leftovers: list[RelPath]) -> None:
        for slot in reversed(self._slots):
            if slot.step.after:
                with contextlib.suppress(*_GONE), open_folder(self._root, slot.aside) as folder:
                    leftovers += self._take_back(folder, slot)
        self._remove_if_empty(self._plan.made[::-1])
        for cleared in reversed(self._plan.cleared):
            with contextlib.suppress(Raced), self._at(cleared.path) as folder:
                _make_folder(folder, cleared)
        for slot in self._slots:
            if not slot.step.after:
                with contextlib.suppress(*_GONE), open_folder(self._root, slot.aside) as aside:
                    leftovers += self._put_back(aside, slot)
        self._flush()

    def _take_back(self, folder: OpenFolder, slot: _Slot) -> list[RelPath]:
        step = slot.step
        assert step.after
        installed = _same_file(folder, slot.new, folder, slot.name)  # half of a rename by linking
        waiting = _unlink(folder, slot.new)
        if _holds(folder, slot.old, step.after):  # about to be swapped in, or just swapped out
            folder.remove(slot.old)
            return []
        displaced = _exists(folder, slot.old)
        if not displaced and not installed:
            if step.before or waiting or step.path in self._never_created:
                return []
            if (found := _entry_at(folder, slot.name)) != step.after.entry:
                return [step.path] if found else []
        if _holds(folder, slot.name, step.after):
            if displaced and folder.exchange(slot.old, slot.name):
                ours = slot.old
            else:
                ours = slot.new if displaced else slot.old
                folder.rename(slot.name, folder, ours)
            if not (folder.writers_are_done(ours) and _holds(folder, ours, step.after)):
                return self._keep(folder, ours, slot)
            folder.remove(ours)
        return self._put_back(folder, slot)

    def _put_back(self, aside: OpenFolder, slot: _Slot) -> list[RelPath]:
        if not _exists(aside, slot.old):
            return []
        try:
            with open_folder(self._root, parent(slot.step.path), create=True) as folder:
                if _same_file(aside, slot.old, folder, slot.name):
                    aside.remove(slot.old)
                else:
                    aside.rename_if_free(slot.old, folder, slot.name)
        except (FileExistsError, NotADirectoryError):
            return self._keep(aside, slot.old, slot)
        return []

    def _keep(self, aside: OpenFolder, temporary: str, slot: _Slot) -> list[RelPath]:
        """Two versions claim one name. The user's later one has it; the other goes beside it."""
        saved = os.fsdecode(os.fsencode(slot.name)[:200]) + self._saved_suffix
        aside.rename(temporary, aside, saved)
        if temporary != slot.old:
            self._put_back(aside, slot)
        return [slot.step.path, join(slot.aside, saved)]

    def _remove_if_empty(self, folders: tuple[Folder, ...]) -> None:
        for folder in folders:
            with contextlib.suppress(*_GONE), open_folder(self._root, parent(folder.path)) as above:
                try:
                    above.remove_folder(basename(folder.path))
                except OSError:
                    if above.is_locked:
                        raise


def _entry_at(folder: OpenFolder, name: str) -> Entry | None:
    captured = capture_in(folder, name, HashOnly())
    return captured[0] if captured else None


def _holds(folder: OpenFolder, name: str, version: Version) -> bool:
    return _entry_at(folder, name) == version.entry


def _exists(folder: OpenFolder, name: str) -> bool:
    try:
        folder.status(name)
    except FileNotFoundError:
        return False
    return True


def _same_file(folder: OpenFolder, name: str, other_folder: OpenFolder, other: str) -> bool:
    try:
        return os.path.samestat(folder.status(name), other_folder.status(other))
    except FileNotFoundError:
        return False


def _unlink(folder: OpenFolder, name: str) -> bool:
    if found := _exists(folder, name):  # asking first gives no error on a read-only disk
        folder.remove(name)
    return found


def _make_folder(above: OpenFolder, folder: Folder) -> None:
    with contextlib.suppress(FileExistsError):
        above.make_folder(basename(folder.path), folder.mode)
