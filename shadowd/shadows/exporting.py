"""A shadow as a folder, or as a commit on a new branch."""

import contextlib
import functools
import os
import secrets
from dataclasses import dataclass
from pathlib import Path

from shadowd.entries import Kind
from shadowd.errors import Code, ShadowError, from_os_error
from shadowd.paths import basename, is_git_name, parent
from shadowd.promote.commits import create_branch
from shadowd.shadows.core import Core
from shadowd.shadows.lookup import check_revision, find_open, reading
from shadowd.shadows.model import NoAnswer, ask
from shadowd.shadows.patch import FilePatch, tree_patches
from shadowd.store.shadows import Shadow
from shadowd.system import at, open_folder, remove_tree
from shadowd.workspace.files import require_workspace

_TASK = (
    "Write a git commit message for this patch: an imperative subject of at most 72 characters, "
    "and a short body only if it is needed. Answer with the message alone."
)
_MAX_PATCH_SENT = 100_000


@dataclass(frozen=True, slots=True)
class Exported:
    shadow: Shadow
    files: int
    commit: str = ""
    message: str = ""
    warnings: tuple[str, ...] = ()


def to_folder(core: Core, reference: str, folder: str, if_revision: int | None) -> Exported:
    """Every file of the shadow. A new folder appears whole or not at all."""
    target = Path(os.path.realpath(folder.replace("\0", "")))
    private = any(target.is_relative_to(own) for own in core.private)
    if not os.path.isabs(folder) or private or any(map(is_git_name, target.parts)):
        raise ShadowError(
            Code.BAD_PATH, f"Nothing can be exported to {folder}.", "Choose another folder."
        )
    if os.path.lexists(target) and (not target.is_dir() or any(target.iterdir())):
        message = f"{target} already exists, and is not an empty folder."
        raise ShadowError(Code.FILE_EXISTS, message, "Name a new folder.")
    with reading(core, reference) as shadow:
        check_revision(shadow, if_revision)
        files = list(core.store.trees.walk(shadow.head))
        building = target.with_name(f".shadowd-{secrets.token_hex(4)}")
        try:
            building.mkdir(parents=True)
            for path, entry in files:  # in one tree no file lies below a link
                os.makedirs(at(building, parent(path)), exist_ok=True)
                if entry.kind is Kind.SYMLINK:
                    with open_folder(building, parent(path)) as above:
                        link = os.fsdecode(core.store.blobs.read(entry.digest))
                        above.make_link(basename(path), link)
                    continue
                mode = 0o777 if entry.kind is Kind.EXECUTABLE else 0o666
                with open(
                    at(building, path), "xb", opener=functools.partial(os.open, mode=mode)
                ) as out:
                    out.writelines(core.store.blobs.chunks(entry.digest))
            if target.is_dir():  # someone may be standing in it
                for inner in building.iterdir():
                    inner.rename(target / inner.name)
            else:
                building.rename(target)
        except OSError as error:
            raise from_os_error(error, f"export to {target}") from error
        finally:
            with contextlib.suppress(OSError):
                remove_tree(building)
        return Exported(shadow, len(files))


async def to_branch(
    core: Core, reference: str, branch: str, message: str, *, plain: bool, if_revision: int | None
) -> Exported:
    """The changed files only, on the commit that was checked out, so no other work goes along."""
    shadow = await core.thread(find_open, reference)
    check_revision(shadow, if_revision)
    with core.activity.using(shadow):
        patches, warnings = await core.thread(_committable, shadow)
        if not message.strip() and core.settings.repair and not plain:
            text = b"".join(patch.text for patch in patches)[:_MAX_PATCH_SENT].decode(
                errors="replace"
            )
            try:
                message = (
                    (await ask(core.settings.repair, _TASK, text)).strip().strip("`").strip()[:2000]
                )
            except NoAnswer as failure:
                warnings.append(f"The message is a plain summary, as {failure}.")
        message = message.replace("\0", "").strip() or _summary(patches)
        commit, mixed = await core.thread(_commit, shadow, patches, branch, message)
    warnings += (f"{path} also holds work that was uncommitted at the opening." for path in mixed)
    return Exported(shadow, len(patches), commit, message, tuple(warnings))


def _committable(core: Core, shadow: Shadow) -> tuple[list[FilePatch], list[str]]:
    require_workspace(shadow.workspace)
    patches = tree_patches(core.store, shadow.base, shadow.head)
    tracked = set(core.workspace(shadow.workspace).not_ignored([p.change.path for p in patches]))
    if not tracked:
        message = f"The shadow {shadow.id} has no change that git would track."
        raise ShadowError(Code.NO_EDIT, message, "Export to a folder with --dir.")
    ignored = [patch.change.path for patch in patches if patch.change.path not in tracked]
    warnings = [f"{path} is ignored by git, and was left out." for path in ignored]
    return [patch for patch in patches if patch.change.path in tracked], warnings


def _summary(patches: list[FilePatch]) -> str:
    changes = [patch.change for patch in patches]
    what = changes[0].path if len(changes) == 1 else f"{len(changes)} files"
    lines = (f"{change.kind.value} {change.path}" for change in changes[:50])
    return f"Change {what}\n\n" + "\n".join(lines)


def _commit(
    core: Core, shadow: Shadow, patches: list[FilePatch], branch: str, message: str
) -> tuple[str, list[str]]:
    changes = [patch.change for patch in patches]
    root, start = shadow.workspace, shadow.commit_id
    return create_branch(core.git, core.store.blobs, root, start, changes, branch, message)
