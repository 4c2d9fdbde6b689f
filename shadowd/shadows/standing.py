"""What has become of a shadow's promoted work: the user may have taken it off the disk again."""

import contextlib
import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from shadowd.entries import Change, Digest, Entry
from shadowd.errors import ShadowError
from shadowd.linediff import changed_spans
from shadowd.paths import RelPath
from shadowd.promote.merge import Merger
from shadowd.store.blobs import MAX_IN_MEMORY, Blobs
from shadowd.store.renames import tree_changes
from shadowd.store.shadows import Shadow
from shadowd.store.store import Store
from shadowd.text import some
from shadowd.workspace.files import capture, require_workspace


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

    def of(self, shadow: Shadow) -> Standing:
        trees, holds = self.store.trees, self.merger.holds
        past = (p for p in self.store.promotions.of_family(shadow.family) if p.undone_at is None)
        earlier = [promotion.promoted_before for promotion in past if promotion.shadow_id]
        earlier = list(dict.fromkeys([shadow.base, *earlier]))
        paths = {change.path for tree in earlier for change in trees.diff(tree, shadow.promoted)}
        if not paths or shadow.base == shadow.promoted == shadow.head:
            return Standing(shadow.promoted)
        require_workspace(shadow.workspace)
        gone: dict[RelPath, Entry | None] = {}
        altered = []
        for path in sorted(paths):
            promoted, captured = trees.file(shadow.promoted, path), None
            with contextlib.suppress(PermissionError):
                captured = capture(shadow.workspace, path, self.store.blobs)
            if (real := captured[0] if captured else None) == promoted:
                continue
            versions = [entry for tree in earlier if (entry := trees.file(tree, path)) != promoted]
            if back := [entry for entry in versions if holds(Change(path, promoted, entry), real)]:
                gone[path] = back[0]
            elif not holds(Change(path, versions[0], promoted), real):
                altered.append(path)
        return Standing(trees.update(shadow.promoted, gone), tuple(gone), tuple(altered))

    def tree_of(self, shadow: Shadow) -> Digest:
        """For looking at a shadow, which must work without its workspace and on a full disk."""
        with contextlib.suppress(ShadowError, OSError):
            return self.of(shadow).tree
        return shadow.promoted

    def as_shown(self, shadow: Shadow) -> Shadow:
        """With the base that `diff` compares with, so that it shows all that `promote` would write.

        A file in which the shadow has taken promoted work back has its promoted version there.
        """
        store, updates = self.store, dict[RelPath, Entry | None]()
        with contextlib.suppress(ShadowError):
            for change in tree_changes(store, shadow.base, self.tree_of(shadow)):
                moved_back = change.renamed_from and store.trees.file(shadow.head, change.old_path)
                head = store.trees.file(shadow.head, change.path)
                if moved_back or _takes_back(store.blobs, change, head):
                    updates |= {change.old_path: None, change.path: change.new}
            return replace(shadow, base=store.trees.update(shadow.base, updates))
        return shadow


def _takes_back(blobs: Blobs, promoted: Change, head: Entry | None) -> bool:
    """Whether going on to the head changes something that its diff with the base does not."""
    old, new = promoted.old, promoted.new
    if new == head:
        return False
    if not new or not head or new.kind is not head.kind:
        return True
    if any(side and blobs.size(side.digest) > MAX_IN_MEMORY for side in (old, new, head)):
        return True
    return not _changed_lines(blobs, new, head) <= _changed_lines(blobs, old, head)


def _changed_lines(blobs: Blobs, old: Entry | None, new: Entry) -> Counter[tuple[str, bytes]]:
    left, right = (io.BytesIO(blobs.read(e.digest) if e else b"").readlines() for e in (old, new))
    found: Counter[tuple[str, bytes]] = Counter()
    for span in changed_spans(left, right):
        found.update(("-", line) for line in left[span.old_start : span.old_end])
        found.update(("+", line) for line in right[span.new_start : span.new_end])
    return found
