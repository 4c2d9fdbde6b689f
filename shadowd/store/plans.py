"""A plan: exactly what a promotion or an undo does to a workspace, and its stored form."""

import json
from dataclasses import dataclass
from typing import Any

from shadowd.entries import Change, Digest, Entry, Kind
from shadowd.errors import Code, ShadowError
from shadowd.paths import RelPath
from shadowd.store.blobs import digest_of


@dataclass(frozen=True, slots=True)
class Version:
    """A file as it is, or will be, in the workspace."""

    entry: Entry
    mode: int | None
    """Its permission bits. None leaves those of a new file to the umask."""


@dataclass(frozen=True, slots=True)
class Step:
    path: RelPath
    before: Version | None
    after: Version | None

    @property
    def change(self) -> Change:
        before, after = self.before, self.after
        return Change(self.path, before.entry if before else None, after.entry if after else None)


@dataclass(frozen=True, slots=True)
class Folder:
    path: RelPath
    mode: int | None = None


@dataclass(frozen=True, slots=True)
class Plan:
    steps: tuple[Step, ...] = ()
    """Deletions come first."""
    cleared: tuple[Folder, ...] = ()
    """Folders that give way to a file once the deletions have emptied them; deepest first."""
    made: tuple[Folder, ...] = ()
    """Folders that do not exist yet; outermost first."""
    pruned: tuple[Folder, ...] = ()
    """Folders to remove at the end if they are empty by then; deepest first."""

    @property
    def paths(self) -> list[RelPath]:
        return sorted(step.path for step in self.steps)

    def blobs(self) -> set[Digest]:
        return {v.entry.digest for step in self.steps for v in (step.before, step.after) if v}


_FOLDER_LISTS = ("cleared", "made", "pruned")


def encode_plan(plan: Plan) -> str:
    """A checksum, a space and JSON. An undo must not act on a record that has been damaged."""

    def version(value: Version | None) -> list[object] | None:
        return [value.entry.kind.value, value.entry.digest.hex(), value.mode] if value else None

    body = json.dumps(
        {"steps": [[step.path, version(step.before), version(step.after)] for step in plan.steps]}
        | {key: [[f.path, f.mode] for f in getattr(plan, key)] for key in _FOLDER_LISTS}
    )
    return f"{digest_of(body.encode()).hex()} {body}"


def decode_plan(text: str) -> Plan:
    def version(value: Any) -> Version | None:
        if value is None:
            return None
        return Version(Entry(Kind(value[0]), Digest(bytes.fromhex(value[1]))), value[2])

    checksum, _, body = str(text).partition(" ")
    if digest_of(body.encode()).hex() != checksum:
        hint = "Nothing was changed. Restore the files from version control or a backup."
        raise ShadowError(Code.DAMAGED, "The record of that promotion is damaged.", hint)
    data = json.loads(body)
    return Plan(
        tuple(Step(path, version(before), version(after)) for path, before, after in data["steps"]),
        *(tuple(Folder(*folder) for folder in data[key]) for key in _FOLDER_LISTS),
    )
