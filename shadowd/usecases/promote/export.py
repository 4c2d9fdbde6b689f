"""`export`: a shadow as a folder, or as commits on a new branch."""

import contextlib
import functools
import os
import secrets
from dataclasses import dataclass
from pathlib import Path

from shadowd.chat import NoAnswer, ask_once
from shadowd.diff.patch import FilePatch, tree_patches
from shadowd.entries import Change, Digest, Kind
from shadowd.errors import Code, ShadowError, from_os_error
from shadowd.paths import ROOT, RelPath, basename, is_git_name, parent
from shadowd.promote.commits import create_branch, unpack_commits
from shadowd.settings import ModelSettings
from shadowd.shadows.lookup import Lookup, check_revision
from shadowd.store.gate import Writing
from shadowd.store.shadows import Shadow
from shadowd.store.store import Store
from shadowd.system import at, creation_mode, open_folder, remove_tree
from shadowd.tasks import in_thread
from shadowd.text import some
from shadowd.workspace.files import require_workspace
from shadowd.workspace.git import Git, GitFailed
from shadowd.workspace.registry import Workspaces
from shadowd.workspace.surroundings import folders_of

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
    damaged: tuple[RelPath, ...] = ()
    commits: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Export:
    lookup: Lookup
    store: Store
    workspaces: Workspaces
    git: Git
    writing: Writing
    model: ModelSettings | None

    def to_folder(
        self, reference: str, folder: str, umask: int | None, if_revision: int | None
    ) -> Exported:
        """Every file of the shadow. A new folder appears whole or not at all."""
        target = Path(os.path.realpath(folder.replace("\0", "")))
        private = any(target.is_relative_to(own) for own in self.workspaces.private)
        if not os.path.isabs(folder) or private or any(map(is_git_name, target.parts)):
            message = f"Nothing can be exported to {folder}."
            raise ShadowError(Code.BAD_PATH, message, "Choose another folder.")
        if os.path.lexists(target) and (not target.is_dir() or any(target.iterdir())):
            message = f"{target} already exists, and is not an empty folder."
            raise ShadowError(Code.FILE_EXISTS, message, "Name a new folder.")
        with self.lookup.reading(reference) as shadow, self.writing.outside():
            check_revision(shadow, if_revision)
            building = target.with_name(f".shadowd-{secrets.token_hex(4)}")
            try:
                _make_folders(building, umask)
                count, damaged = _fill(self.store, building, shadow.head, umask)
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
            return Exported(shadow, count, warnings=_damage(damaged), damaged=damaged)

    async def to_branch(
        self, reference: str, branch: str, message: str, plain: bool, if_revision: int | None
    ) -> Exported:
        """The changed files only, on the commit of its snapshot, so no other work goes along."""
        shadow = await in_thread(self.lookup.find_open, reference)
        check_revision(shadow, if_revision)
        with self.lookup.using(shadow):
            patches, damaged, warnings = await in_thread(self._committable, shadow)
            tip, taken_back = await in_thread(self._own_commits, shadow, patches, warnings)
            if not message.strip() and self.model and not plain:
                data = b"".join(patch.text for patch in patches)[:_MAX_PATCH_SENT]
                text = data.decode(errors="replace")
                try:
                    message = (
                        (await ask_once(self.model, _TASK, text)).strip().strip("`").strip()[:2000]
                    )
                except NoAnswer as failure:
                    warnings.append(f"The message is a plain summary, as {failure}.")
            message = message.replace("\0", "").strip() or _summary(patches)
            changes = [*(patch.change for patch in patches), *taken_back]
            commits, mixed = await in_thread(self._commit, shadow, changes, branch, message, tip)
            if commits[-1] == tip:
                shown = "log", "-1", "--no-show-signature", "--format=%B", tip
                message = (await in_thread(self.git.run, shadow.workspace, *shown)).strip()
        warnings += (
            f"{path} also holds work that was uncommitted at the opening." for path in mixed
        )
        about = message, tuple(warnings), damaged, tuple(commits)
        return Exported(shadow, len(patches), commits[-1], *about)

    def _own_commits(
        self, shadow: Shadow, patches: list[FilePatch], warnings: list[str]
    ) -> tuple[str, list[Change]]:
        """The last of them, and the files that they change though the shadow has them as before."""
        made, root = self.store.commits.of(shadow.id, shadow.commit_id), shadow.workspace
        if not made or made.refs["HEAD"] == shadow.commit_id:
            return shadow.commit_id, []
        try:
            with self.writing.outside():
                touched = unpack_commits(self.git, self.store.blobs, root, made)
        except (GitFailed, ShadowError) as error:
            warnings.append(f"The shadow's own commits were made into one: {error}")
            return shadow.commit_id, []
        changed = {path for p in patches for path in (p.change.path, p.change.old_path)}
        rest = self.workspaces.get(root).not_ignored([p for p in touched if p not in changed])
        entries = ((path, self.store.trees.file(shadow.head, path)) for path in rest)
        return made.refs["HEAD"], [Change(path, entry, entry) for path, entry in entries]

    def _committable(
        self, shadow: Shadow
    ) -> tuple[list[FilePatch], tuple[RelPath, ...], list[str]]:
        require_workspace(shadow.workspace)
        patches = tree_patches(self.store, shadow.base, shadow.head)
        workspace, is_sound = self.workspaces.get(shadow.workspace), self.store.blobs.is_sound
        changes = [patch.change for patch in patches]
        workspace.refuse_sparse(
            change.path for change in changes if change.path != change.old_path or not change.old
        )
        tracked = set(workspace.not_ignored([change.path for change in changes]))
        if not tracked:
            message = f"The shadow {shadow.id} has no change that git would track."
            raise ShadowError(Code.NO_EDIT, message, "Export to a folder with --dir.")
        ignored = [patch.change.path for patch in patches if patch.change.path not in tracked]
        warnings = [f"{path} is ignored by git, and was left out." for path in ignored]
        damaged = tuple(c.path for c in changes if c.new and not is_sound(c.new.digest))
        if not (tracked := tracked.difference(damaged)):
            message = f"No branch was made: the stored copy of {some(damaged)} is damaged."
            raise ShadowError(Code.DAMAGED, message, "Make that change again.")
        kept = [patch for patch in patches if patch.change.path in tracked]
        return kept, damaged, [*warnings, *_damage(damaged)]

    def _commit(
        self, shadow: Shadow, changes: list[Change], branch: str, message: str, tip: str
    ) -> tuple[list[str], list[str]]:
        about = shadow.workspace, shadow.commit_id, changes, branch, message, tip
        with self.writing.outside():
            return create_branch(self.git, self.store.blobs, *about)


def _make_folders(folder: Path, umask: int | None) -> None:
    if not folder.is_dir():
        _make_folders(folder.parent, umask)
        with open_folder(folder.parent, ROOT) as above:
            above.make_folder(folder.name, creation_mode(folder.parent, 0o777, umask))


def _fill(
    store: Store, top: Path, tree: Digest, umask: int | None
) -> tuple[int, tuple[RelPath, ...]]:
    """The number of files written, and those that are damaged."""
    for folder in filter(None, folders_of(store.trees, tree)):
        with open_folder(top, parent(folder)) as above:
            above.make_folder(basename(folder), creation_mode(top, 0o777, umask))
    count, damaged = 0, []
    for path, entry in store.trees.walk(tree):
        if not store.blobs.is_sound(entry.digest):
            damaged.append(path)
            continue
        count += 1
        if entry.kind is Kind.SYMLINK:
            with open_folder(top, parent(path)) as above:
                above.make_link(basename(path), os.fsdecode(store.blobs.read(entry.digest)))
            continue
        mode = 0o777 if entry.kind is Kind.EXECUTABLE else 0o666
        with open(at(top, path), "xb", opener=functools.partial(os.open, mode=mode)) as out:
            if (exact := creation_mode(top, mode, umask)) is not None:
                with contextlib.suppress(PermissionError):  # FAT has no permissions
                    os.chmod(at(top, path), exact)
            out.writelines(store.blobs.chunks(entry.digest))
    return count, tuple(damaged)


def _damage(paths: tuple[RelPath, ...]) -> tuple[str, ...]:
    return (f"{some(paths)} was left out: its stored copy is damaged.",) if paths else ()


def _summary(patches: list[FilePatch]) -> str:
    changes = [patch.change for patch in patches]
    what = changes[0].path if len(changes) == 1 else f"{len(changes)} files"
    lines = (f"{change.kind.value} {change.path}" for change in changes[:50])
    return f"Change {what}\n\n" + "\n".join(lines)
