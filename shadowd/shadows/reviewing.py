"""A shadow's hunks, and what a reviewer has said of them."""

from collections import defaultdict
from dataclasses import dataclass

from shadowd.diff.hunks import ReviewHunk, applied
from shadowd.diff.patch import FilePatch, tree_patches
from shadowd.entries import Digest
from shadowd.errors import Code, ShadowError
from shadowd.shadows.standing import Standings
from shadowd.store.reviews import Decision, Verdict
from shadowd.store.shadows import Shadow
from shadowd.store.store import Store


@dataclass(frozen=True, slots=True)
class Reviewed:
    shadow: Shadow
    patches: list[FilePatch]
    accepted: set[str]
    rejected: list[Decision]
    """Those that the shadow has not made again since."""

    @property
    def hunks(self) -> list[ReviewHunk]:
        return [hunk for patch in self.patches for hunk in patch.hunks]


@dataclass(frozen=True, slots=True)
class Reviews:
    store: Store
    standings: Standings

    def hunks(self, base: Digest, head: Digest) -> list[ReviewHunk]:
        return [hunk for patch in tree_patches(self.store, base, head) for hunk in patch.hunks]

    def state(self, shadow: Shadow) -> Reviewed:
        patches = tree_patches(self.store, self.standings.as_shown(shadow).base, shadow.head)
        present = {hunk.id for patch in patches for hunk in patch.hunks}
        decisions = self.store.reviews.of(shadow.id).values()
        accepted = {d.hunk_id for d in decisions if d.verdict is Verdict.ACCEPTED}
        rejected = [
            d for d in decisions if d.verdict is Verdict.REJECTED and d.hunk_id not in present
        ]
        return Reviewed(shadow, patches, accepted, rejected)

    def tree_with(self, shadow: Shadow, hunks: list[ReviewHunk]) -> Digest:
        trees, updates = self.store.trees, applied(hunks, self.store.blobs)
        for path, other in trees.clashes(shadow.base, updates):
            message = f"{path} and {other} cannot both exist, as one would be a folder."
            raise ShadowError(Code.BAD_ARGUMENT, message, "Accept or reject both together.")
        return trees.update(shadow.base, updates)

    def accepted_tree(self, shadow: Shadow) -> Digest:
        """The base with the accepted hunks. Where a hunk is pending, what was promoted stays."""
        state, shadow = self.state(shadow), self.standings.as_shown(shadow)
        chosen = [hunk for hunk in state.hunks if hunk.id in state.accepted]
        pending: dict[str, list[ReviewHunk]] = defaultdict(list)
        for hunk in state.hunks:
            if hunk.id not in state.accepted:
                pending[hunk.change.old_path].append(hunk)
        standing = [
            hunk
            for hunk in self.hunks(shadow.base, shadow.promoted)
            if any(map(hunk.overlaps, pending[hunk.change.old_path]))
            and not any(map(hunk.overlaps, chosen))
        ]
        return self.tree_with(shadow, chosen + standing)
