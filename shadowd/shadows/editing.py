"""The calls that change a shadow's files."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from shadowd.edits.apply import apply_edit
from shadowd.edits.result import EditResult
from shadowd.entries import Entry, Kind
from shadowd.errors import Code, ShadowError
from shadowd.paths import is_within, parse_path
from shadowd.shadows.core import Core
from shadowd.shadows.draft import Draft, Revised
from shadowd.shadows.lookup import changing


@dataclass(frozen=True, slots=True)
class Edit:
    text: str
    path: str = ""
    """For text that names no file."""
    format: str = ""
    repair: bool = False
    model: str = ""
    """Who wrote it. Only `stats` looks at this."""


@dataclass(frozen=True, slots=True)
class Applied:
    revised: Revised
    result: EditResult
    repaired_text: str = ""
    """What was applied instead, if a model repaired the edit."""


def apply(core: Core, reference: str, edit: Edit, if_revision: int | None = None) -> Applied:
    with changing(core, reference, if_revision) as shadow:
        draft = Draft(core, shadow)
        hint = draft.path(edit.path) if edit.path else None
        result = apply_edit(edit.text, draft.read, shadow.workspace, hint, edit.format, draft.spelt)
        return Applied(commit_result(core, draft, result, "apply"), result)


def commit_result(core: Core, draft: Draft, result: EditResult, action: str) -> Revised:
    for path, content in result.files.items():
        draft.put(path, core.store.blobs.store(content) if content else None)
    return draft.commit(action)


def write(
    core: Core,
    reference: str,
    name: str,
    chunks: Iterable[bytes],
    executable: bool | None,
    if_revision: int | None,
) -> Revised:
    """With `executable` None, a file keeps its run bit."""
    with changing(core, reference, if_revision) as shadow:
        draft = Draft(core, shadow)
        path = draft.path(name)
        old = draft.find(path)
        if old and old.kind is Kind.SYMLINK:
            target = os.fsdecode(core.store.blobs.read(old.digest))
            hint = "Write the file that it names, or remove the link first."
            raise ShadowError(Code.NOT_A_FILE, f"{path} is a symlink to {target}.", hint)
        if executable is None:
            executable = old is not None and old.kind is Kind.EXECUTABLE
        kind = Kind.EXECUTABLE if executable else Kind.FILE
        draft.put(path, Entry(kind, core.store.blobs.put_chunks(chunks)))
        return draft.commit("write")


def remove(core: Core, reference: str, name: str, if_revision: int | None) -> Revised:
    with changing(core, reference, if_revision) as shadow:
        draft = Draft(core, shadow)
        for path, _ in draft.files_under(draft.path(name)):
            draft.put(path, None)
        return draft.commit("rm")


def move(core: Core, reference: str, old: str, new: str, if_revision: int | None) -> Revised:
    with changing(core, reference, if_revision) as shadow:
        draft = Draft(core, shadow)
        source, target = draft.path(old), draft.path(new)
        if target == source:  # it may be meant to change the name's Unicode form
            target = parse_path(new, shadow.workspace)
        files = draft.files_under(source)
        if draft.find(target):
            hint = "Give the whole new path, or remove what is there first."
            raise ShadowError(Code.FILE_EXISTS, f"{target} already exists.", hint)
        if is_within(target, source) and draft.require(source).kind is Kind.FOLDER:
            message = f"The folder {source} cannot be moved into itself."
            raise ShadowError(Code.BAD_PATH, message, "Move its files instead.")
        for path, entry in files:
            destination = parse_path(target + path[len(source) :])
            if draft.find(destination):
                hint = "It is an ignored file of the workspace. Choose another path."
                raise ShadowError(Code.FILE_EXISTS, f"{destination} already exists.", hint)
            draft.put(path, None)
            draft.put(destination, entry)
        return draft.commit("mv")
