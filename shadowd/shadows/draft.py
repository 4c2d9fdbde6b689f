"""Changes to a shadow in the making, which become one revision or none."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

from shadowd.entries import Change, Content, Digest, Entry, Kind
from shadowd.errors import Code, ShadowError
from shadowd.paths import RelPath, ancestors, parent, parse_path, refuse_below_link
from shadowd.shadows.events import EventKind, Events
from shadowd.shadows.lookup import Lookup
from shadowd.store.blobs import MAX_IN_MEMORY
from shadowd.store.renames import tree_changes
from shadowd.store.shadows import Shadow
from shadowd.store.store import Store
from shadowd.system import HAS_RUN_BITS
from shadowd.workspace.registry import Workspaces
from shadowd.workspace.spelling import composed, in_existing_form, twins
from shadowd.workspace.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Revised:
    shadow: Shadow
    changes: tuple[Change, ...]
    warnings: tuple[str, ...] = ()


class Draft:
    def __init__(self, shadow: Shadow, store: Store, workspace: Workspace, events: Events) -> None:
        self.shadow = shadow
        self.store = store
        self.workspace = workspace
        self._events = events
        self._trees = store.trees
        self._hidden = workspace.hidden()
        self._ignored: dict[RelPath, Entry | None] = {}
        self._updates: dict[RelPath, Entry | None] = {}

    def path(self, text: str, *, root_ok: bool = False) -> RelPath:
        return self.spelt(parse_path(text, self.shadow.workspace, root_ok=root_ok))

    def spelt(self, path: RelPath) -> RelPath:
        """In the Unicode form that the shadow's names have, as no reader can tell forms apart."""
        return in_existing_form(self._trees, self.shadow.head, path)

    def find(self, path: RelPath) -> Entry | None:
        """What the shadow held at a path before this draft. An ignored file is read live."""
        shadow = self.shadow
        entry = self._trees.find(shadow.head, path)
        self._hidden.refuse(path, is_folder=entry is not None and entry.kind is Kind.FOLDER)
        if entry:
            return entry
        if path not in self._ignored:
            known = any(self._trees.find(tree, path) for tree in (shadow.base, shadow.promoted))
            covered = known or any(
                self._trees.file(tree, above)
                for above in ancestors(path)
                for tree in (shadow.base, shadow.head, shadow.promoted)
            )
            self._ignored[path] = None if covered else self.workspace.ignored_file(path)
        return self._ignored[path]

    def is_ignored(self, path: RelPath) -> bool:
        return self.find(path) is not None and self._ignored.get(path) is not None

    def require(self, path: RelPath) -> Entry:
        if entry := self.find(path):
            return entry
        refuse_below_link(path, self.read_link)
        raise ShadowError(
            Code.FILE_NOT_FOUND,
            f"The shadow has no file {path}.",
            "Paths start at the workspace's root. Files saved after `open` are not in the shadow.",
        )

    def read_link(self, path: RelPath) -> bytes | None:
        return self._target(self.find(path))

    def _target(self, entry: Entry | None) -> bytes | None:
        is_link = entry and entry.kind is Kind.SYMLINK
        return self.store.blobs.read(entry.digest) if entry and is_link else None

    def files_under(self, path: RelPath) -> list[tuple[RelPath, Entry]]:
        """The file at a path, or the files of the folder there that are not hidden."""
        files = self._trees.files_of(self.require(path), path)
        hidden = set(self._hidden.files(self.shadow.head))
        return [file for file in files if file[0] not in hidden]

    def read(self, path: RelPath) -> Content | None:
        entry = self.find(path)
        if entry is None:
            return None
        if entry.kind is Kind.FOLDER:
            return Content(Kind.FOLDER, b"")
        if self.store.blobs.size(entry.digest) > MAX_IN_MEMORY:
            message = f"{path} has over {MAX_IN_MEMORY >> 20} MB, which is too much for edit text."
            raise ShadowError(Code.TOO_LARGE, message, "Use `write`, `rm`, `mv` or a command.")
        return self.store.blobs.load(entry)

    def put(self, path: RelPath, entry: Entry | None) -> None:
        if entry and entry.kind is Kind.EXECUTABLE and not HAS_RUN_BITS:
            entry = entry._replace(kind=Kind.FILE)
        if entry != self.find(path):
            self._updates[path] = entry

    def commit(self, action: str) -> Revised:
        shadow, trees = self.shadow, self._trees
        if not self._updates:
            return Revised(shadow, ())
        self._check_shape()
        new = [path for path, entry in self._updates.items() if entry and not self.find(path)]
        self.workspace.refuse_sparse(new)
        # An ignored file that is changed joins the base, as it was just before.
        adopted = {path: self._ignored[path] for path in self._updates if self._ignored.get(path)}
        with self.store.database.transaction():
            if adopted:
                base, head, promoted = (
                    trees.update(tree, adopted)
                    for tree in (shadow.base, shadow.head, shadow.promoted)
                )
                self.shadow = replace(shadow, base=base, head=head, promoted=promoted)
            head = trees.update(self.shadow.head, self._updates)
            self._check_spelling(head, new)
            revised = self._record(head, action)
        return self._announce(revised, action)

    def become(self, head: Digest, action: str) -> Revised:
        """Takes a whole tree, instead of what was `put`."""
        if head == self.shadow.head:
            return Revised(self.shadow, ())
        return self._announce(self._record(head, action), action)

    def _record(self, head: Digest, action: str) -> Shadow:
        shadow = replace(self.shadow, revision=self.shadow.revision + 1, head=head)
        self.store.shadows.add_revision(shadow, action, self._events.clock())
        return shadow

    def _announce(self, shadow: Shadow, action: str) -> Revised:
        changes = tuple(tree_changes(self.store, self.shadow.head, shadow.head))
        self._events.publish(EventKind.CHANGED, shadow, action, (c.path for c in changes))
        return Revised(shadow, changes)

    def _check_spelling(self, head: Digest, new: list[RelPath]) -> None:
        for path, other in twins(self._trees, head, (p for p in new if not p.isascii()), composed):
            if not self._trees.find(self.shadow.head, path):
                message = f"{path!a} and {other!a} differ only in their Unicode form."
                raise ShadowError(Code.BAD_PATH, message, "Spell them the same.")
        if self.workspace.folds_names:
            written = [path for path, entry in self._updates.items() if entry]
            # A promotion can respell a file, but not a folder.
            folders = twins(self._trees, self.shadow.promoted, filter(None, map(parent, written)))
            for path, other in (*twins(self._trees, head, written), *folders):
                message = f"{path} and {other} would be one name on the workspace's file system."
                hint = "Spell it the same, or choose another name."
                raise ShadowError(Code.BAD_PATH, message, hint)

    def _check_shape(self) -> None:
        """No file may end up inside another file or a link, or in the place of a folder."""

        def read_link(path: RelPath) -> bytes | None:
            return (
                self._target(self._updates[path]) if path in self._updates else self.read_link(path)
            )

        for path in (path for path, entry in self._updates.items() if entry):
            refuse_below_link(path, read_link, Code.BAD_PATH)
        for path, other in self._trees.clashes(self.shadow.head, self._updates):
            if len(other) > len(path):
                raise ShadowError(Code.NOT_A_FILE, f"{path} is a folder.", "Name a file in it.")
            message = f"{path} cannot be written: {other} is a file."
            raise ShadowError(Code.BAD_PATH, message, "Remove that file first.")


@dataclass(frozen=True, slots=True)
class Drafts:
    store: Store
    workspaces: Workspaces
    lookup: Lookup
    events: Events

    def of(self, shadow: Shadow) -> Draft:
        return Draft(shadow, self.store, self.workspaces.get(shadow.workspace), self.events)

    @contextlib.contextmanager
    def reading(self, reference: str) -> Iterator[Draft]:
        with self.lookup.reading(reference) as shadow:
            yield self.of(shadow)

    @contextlib.contextmanager
    def changing(self, reference: str, if_revision: int | None) -> Iterator[Draft]:
        with self.lookup.changing(reference, if_revision) as shadow:
            yield self.of(shadow)
