"""What has become of a shadow's promoted work: the user may have taken it off the disk again."""

import contextlib
import io
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from shadowd.entries import Change, Digest, Entry, git_ids
from shadowd.errors import ShadowError
from shadowd.linediff import Span, changed_spans
from shadowd.paths import RelPath
from shadowd.project.sources import source_bytes
from shadowd.promote.merge import Merger
from shadowd.store.blobs import MAX_IN_MEMORY, Blobs
from shadowd.store.promotions import Promotion
from shadowd.store.renames import tree_changes
from shadowd.store.shadows import Shadow
from shadowd.store.store import Store
from shadowd.text import some
from shadowd.workspace.files import capture, require_workspace
from shadowd.workspace.registry import Workspaces


@dataclass(frozen=True, slots=True)
class Standing:
    tree: Digest
    """The promoted tree without what is gone, and so the base of the next merge."""
    gone: tuple[RelPath, ...] = ()
    """The files from which whole promotions are gone, as after `git reset --hard`."""
    altered: tuple[RelPath, ...] = ()
    """Those in which the user has changed some of the promoted lines. That is the user's work."""

    def warnings(self) -> Iterator[str]:
        if self.gone:
            yield (
                f"What was promoted to {some(self.gone)} is gone from the workspace, "
                "so it counts as not promoted."
            )
        if self.altered:
            yield (
                f"What was promoted to {some(self.altered)} has been changed in the workspace "
                "since, and is not written again. `undo --on-conflict overwrite`, then `promote`, "
                "would bring it back."
            )


@dataclass(frozen=True, slots=True)
class Standings:
    store: Store
    merger: Merger
    workspaces: Workspaces

    def of(self, shadow: Shadow) -> Standing:
        store, trees, records = self.store, self.store.trees, self.store.promotions
        own = {*records.of_family(shadow.family), *records.of_shadow(shadow.id)}
        past = sorted((p for p in own if p.shadow_id and not p.undone_at), key=lambda p: -p.made_at)
        steps: dict[RelPath, list[Change]] = defaultdict(list)
        for promotion in past:
            for change in trees.diff(promotion.promoted_after, promotion.promoted_before):
                steps[change.path].append(change)
        unsynced = {change.path: change.old for change in trees.diff(shadow.base, shadow.promoted)}
        if not steps and not unsynced:
            return Standing(shadow.promoted)
        require_workspace(shadow.workspace)
        gone: dict[RelPath, Entry | None] = {}
        altered = []
        for path in sorted({*steps, *unsynced}):
            promoted, captured = trees.file(shadow.promoted, path), None
            with contextlib.suppress(PermissionError):
                captured = capture(shadow.workspace, path, store.blobs)
            if (real := captured[0] if captured else None) == promoted:
                continue
            versions = [promoted]  # as it was before each promotion, from the latest
            for step in steps.get(path, ()):
                versions.append(self.merger.into(versions[-1], step))
            versions += [unsynced[path]] if path in unsynced else []
            earlier = (version for version in versions if version != promoted)
            if back := [v for v in earlier if _lacks(store.blobs, v, promoted, real)]:
                gone[path] = back[-1]
            elif path in unsynced and not _has(store.blobs, unsynced[path], promoted, real):
                altered.append(path)
        for path in self._by_the_user(shadow, gone, past) if gone else ():
            del gone[path]
        return Standing(trees.update(shadow.promoted, gone), tuple(gone), tuple(altered))

    def _by_the_user(
        self, shadow: Shadow, gone: Collection[RelPath], past: list[Promotion]
    ) -> set[RelPath]:
        """Work that was moved, committed or left out of a sparse checkout has not been lost."""
        workspace, trees = self.workspaces.get(shadow.workspace), self.store.trees
        changes = tree_changes(self.store, shadow.promoted, workspace.snapshot().tree)
        moved = (c for c in changes if c.renamed_from and not trees.file(shadow.base, c.path))
        kept = {*(change.old_path for change in moved), *workspace.sparse_paths()}
        committed = workspace.committed(min([shadow.opened_at, *(p.made_at for p in past)]))
        for path in committed.keys() & gone:
            entry = trees.file(shadow.promoted, path)
            ids = git_ids(source_bytes(self.store, entry)) if entry else {"0" * 40}
            kept |= {path} if ids & committed[path] else set()
        return kept & set(gone)

    def tree_of(self, shadow: Shadow) -> Digest:
        """For looking at a shadow, which must work without its workspace and on a full disk."""
        with contextlib.suppress(ShadowError, OSError):
            return self.of(shadow).tree
        return shadow.promoted

    def as_shown(self, shadow: Shadow) -> Shadow:
        """With the base that `diff` compares with, so that it shows all that `promote` would write.

        That base holds the promoted work which the shadow has taken back.
        """
        store, updates = self.store, dict[RelPath, Entry | None]()
        with contextlib.suppress(ShadowError):
            for change in tree_changes(store, shadow.base, self.tree_of(shadow)):
                head = store.trees.file(shadow.head, change.path)
                if change.renamed_from and store.trees.file(shadow.head, change.old_path):
                    updates |= {change.old_path: None, change.path: change.new}
                elif change.new != head:
                    shown = _with_what_is_taken_back(store.blobs, change.old, change.new, head)
                    if shown != change.old:
                        updates |= {change.old_path: None, change.path: shown}
            return replace(shadow, base=store.trees.update(shadow.base, updates))
        return shadow


def _texts(blobs: Blobs, *sides: Entry | None) -> list[list[bytes]] | None:
    """Their lines, if they are all files of one kind, and small enough."""
    files = [side for side in sides if side and blobs.size(side.digest) <= MAX_IN_MEMORY]
    if len(files) < len(sides) or len({file.kind for file in files}) > 1:
        return None
    return [io.BytesIO(blobs.read(file.digest)).readlines() for file in files]


def _lacks(blobs: Blobs, old: Entry | None, new: Entry | None, real: Entry | None) -> bool:
    """Whether a file is untouched in each place where a change was made to it."""
    if not (texts := _texts(blobs, old, new, real)):
        return real == old or (new is None and real is not None)
    theirs, ours = (changed_spans(texts[0], text) for text in texts[1:])
    return not any(
        one[:2] == other[:2] or (one.old_start < other.old_end and other.old_start < one.old_end)
        for one in theirs
        for other in ours
    )


def _has(blobs: Blobs, old: Entry | None, new: Entry | None, real: Entry | None) -> bool:
    """Whether a file has every line of a change."""
    if not (texts := _texts(blobs, old or new, new, real)):
        return False
    before = texts[0] if old else []
    return _changed_lines(before, texts[1]) <= _changed_lines(before, texts[2])


def _with_what_is_taken_back(
    blobs: Blobs, base: Entry | None, promoted: Entry | None, head: Entry | None
) -> Entry | None:
    """The base, with the promoted lines whose removal its diff with the head would not show."""
    if not promoted or not (texts := _texts(blobs, base or promoted, promoted, head)):
        return promoted
    old, middle, new = texts if base else ([], *texts[1:])
    shown = _changed_lines(old, new)

    def is_hidden(span: Span) -> bool:  # lines that are merely rewritten show in their new form
        removed, added = middle[span.old_start : span.old_end], new[span.new_start : span.new_end]
        unseen = _changed_lines(removed, added) - shown
        return any(mark == "+" for mark, _ in unseen) or unseen.total() > len(added)

    if not (hidden := list(filter(is_hidden, changed_spans(middle, new)))):
        return base
    for span in reversed(changed_spans(old, middle)):
        if any(h.old_start <= span.new_end and span.new_start <= h.old_end for h in hidden):
            old[span.old_start : span.old_end] = middle[span.new_start : span.new_end]
    return Entry(promoted.kind, blobs.put(b"".join(old)))


def _changed_lines(old: list[bytes], new: list[bytes]) -> Counter[tuple[str, bytes]]:
    found: Counter[tuple[str, bytes]] = Counter()
    for span in changed_spans(old, new):
        found.update(("-", line) for line in old[span.old_start : span.old_end])
        found.update(("+", line) for line in new[span.new_start : span.new_end])
    return found
