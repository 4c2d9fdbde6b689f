"""Accepting and rejecting a shadow's hunks."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from shadowd.diff.hunks import ReviewHunk, applied
from shadowd.diff.patch import FilePatch, tree_patches
from shadowd.entries import Digest
from shadowd.errors import Code, ShadowError
from shadowd.paths import is_within, parse_path
from shadowd.shadows.core import Core
from shadowd.shadows.draft import Draft
from shadowd.shadows.events import EventKind
from shadowd.shadows.lookup import changing, could_be_id, reading
from shadowd.shadows.standing import as_shown
from shadowd.store.reviews import Decision, Verdict
from shadowd.store.shadows import Shadow

Wishes = Mapping[Verdict, Sequence[str]]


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


def _hunks(core: Core, base: Digest, head: Digest) -> list[ReviewHunk]:
    return [hunk for patch in tree_patches(core.store, base, head) for hunk in patch.hunks]


def review_state(core: Core, shadow: Shadow) -> Reviewed:
    patches = tree_patches(core.store, as_shown(core, shadow).base, shadow.head)
    present = {hunk.id for patch in patches for hunk in patch.hunks}
    decisions = core.store.reviews.of(shadow.id).values()
    accepted = {d.hunk_id for d in decisions if d.verdict is Verdict.ACCEPTED}
    rejected = [d for d in decisions if d.verdict is Verdict.REJECTED and d.hunk_id not in present]
    return Reviewed(shadow, patches, accepted, rejected)


def diff(core: Core, reference: str) -> Reviewed:
    with reading(core, reference) as shadow:
        return review_state(core, shadow)


def review(core: Core, reference: str, wishes: Wishes, if_revision: int | None) -> Reviewed:
    """Each wish is a hunk's id or a prefix of it, a file or folder, or "all"."""
    with changing(core, reference, if_revision) as shadow:
        if not any(wishes.values()):
            return review_state(core, shadow)
        shown = as_shown(core, shadow)
        hunks = _hunks(core, shown.base, shadow.head)
        verdicts = _verdicts(shadow, hunks, wishes)
        decisions = [
            Decision(
                h.id,
                verdicts[h.id],
                h.change.path,
                h.patch if verdicts[h.id] is Verdict.REJECTED else b"",
            )
            for h in hunks
            if h.id in verdicts
        ]
        kept = [hunk for hunk in hunks if verdicts.get(hunk.id) is not Verdict.REJECTED]
        with core.store.database.transaction():
            if len(kept) < len(hunks):
                shadow = Draft(core, shadow).become(_tree(core, shown, kept), "reject").shadow
            core.store.reviews.save(shadow.id, decisions)
        core.events.publish(
            EventKind.CHANGED, shadow, "review", sorted({d.path for d in decisions})
        )
        return review_state(core, shadow)


def _verdicts(shadow: Shadow, hunks: list[ReviewHunk], wishes: Wishes) -> dict[str, Verdict]:
    """The narrower wish wins, so `--accept all --reject ID` does what it says."""
    found: dict[str, tuple[int, Verdict]] = {}
    for verdict, names in wishes.items():
        for name in names:
            narrowness, chosen = _choose(shadow, hunks, name)
            for hunk in chosen:
                earlier = found.setdefault(hunk.id, (narrowness, verdict))
                if earlier[0] == narrowness and earlier[1] is not verdict:
                    message = f"The hunk {hunk.id} is to be both {earlier[1]} and {verdict}."
                    raise ShadowError(Code.BAD_ARGUMENT, message, "Choose one.")
                found[hunk.id] = earlier if earlier[0] > narrowness else (narrowness, verdict)
    return {hunk_id: verdict for hunk_id, (_, verdict) in found.items()}


def _choose(shadow: Shadow, hunks: list[ReviewHunk], name: str) -> tuple[int, list[ReviewHunk]]:
    if name == "all":
        return 0, hunks
    by_id = [hunk for hunk in hunks if could_be_id(name) and hunk.id.startswith(name)]
    if len(by_id) > 1:
        raise ShadowError(
            Code.AMBIGUOUS_ID, f"{name!r} could mean several hunks.", "Give more of it."
        )
    if by_id:
        return 1 << 20, by_id
    path = parse_path(name, shadow.workspace)
    if inside := [h for h in hunks if is_within(h.change.path, path) or h.change.old_path == path]:
        return len(path), inside
    hint = "A hunk that changes gets a new id. `shadowctl review ID --list` shows them."
    raise ShadowError(Code.UNKNOWN_ID, f"No hunk or changed file is called {name[:100]!r}.", hint)


def _tree(core: Core, shadow: Shadow, hunks: list[ReviewHunk]) -> Digest:
    trees, updates = core.store.trees, applied(hunks, core.store.blobs)
    for path, other in trees.clashes(shadow.base, updates):
        message = f"{path} and {other} cannot both exist, as one would be a folder."
        raise ShadowError(Code.BAD_ARGUMENT, message, "Accept or reject both together.")
    return trees.update(shadow.base, updates)


def accepted_tree(core: Core, shadow: Shadow) -> Digest:
    """The base with the accepted hunks. Where a hunk is pending, what was promoted stays."""
    state, shadow = review_state(core, shadow), as_shown(core, shadow)
    chosen = [hunk for hunk in state.hunks if hunk.id in state.accepted]
    pending: dict[str, list[ReviewHunk]] = defaultdict(list)
    for hunk in state.hunks:
        if hunk.id not in state.accepted:
            pending[hunk.change.old_path].append(hunk)
    standing = [
        hunk
        for hunk in _hunks(core, shadow.base, shadow.promoted)
        if any(map(hunk.overlaps, pending[hunk.change.old_path]))
        and not any(map(hunk.overlaps, chosen))
    ]
    return _tree(core, shadow, chosen + standing)
