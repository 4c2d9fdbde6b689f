"""`review`: accepting and rejecting hunks."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace

from shadowd.diff.hunks import ReviewHunk
from shadowd.entries import Digest
from shadowd.errors import Code, ShadowError
from shadowd.paths import is_within, parse_path
from shadowd.shadows.draft import Drafts
from shadowd.shadows.events import EventKind
from shadowd.shadows.lookup import could_be_id
from shadowd.shadows.reviewing import Reviewed, Reviews
from shadowd.store.renames import tree_changes
from shadowd.store.reviews import Decision, Verdict
from shadowd.store.shadows import Shadow
from shadowd.text import some

Wishes = Mapping[Verdict, Sequence[str]]


def review(
    drafts: Drafts, reviews: Reviews, reference: str, wishes: Wishes, if_revision: int | None
) -> Reviewed:
    """Each wish is a hunk's id or a prefix of it, a file or folder, or "all"."""
    with drafts.changing(reference, if_revision) as draft:
        shadow = draft.shadow
        if not any(wishes.values()):
            return reviews.state(shadow)
        resets = wishes.get(Verdict.PENDING, ())
        back = [d for d in reviews.state(shadow).rejected if d.hunk_id in resets] if resets else []
        if back:
            if sum(map(len, wishes.values())) > len(back):
                message = "A rejected hunk cannot be put back along with other wishes."
                raise ShadowError(Code.BAD_ARGUMENT, message, "Give those in a call of their own.")
            with drafts.store.database.transaction():
                shadow = draft.become(_with_rejected(reviews, shadow, back), "put back").shadow
                pending = (Decision(d.hunk_id, Verdict.PENDING, d.path, b"") for d in back)
                drafts.store.reviews.save(shadow.id, pending)
            return reviews.state(shadow)
        shown = reviews.standings.as_shown(shadow)
        hunks = reviews.hunks(shown.base, shadow.head)
        verdicts = _verdicts(shadow, hunks, wishes)
        decisions = [_decision(hunk, verdicts[hunk.id]) for hunk in hunks if hunk.id in verdicts]
        kept = [hunk for hunk in hunks if verdicts.get(hunk.id) is not Verdict.REJECTED]
        with drafts.store.database.transaction():
            if len(kept) < len(hunks):
                shadow = draft.become(reviews.tree_with(shown, kept), "reject").shadow
            drafts.store.reviews.save(shadow.id, decisions)
        drafts.events.publish(
            EventKind.CHANGED, shadow, "review", sorted({d.path for d in decisions})
        )
        return reviews.state(shadow)


def _with_rejected(reviews: Reviews, shadow: Shadow, decisions: list[Decision]) -> Digest:
    """Each hunk is merged in from the revision that it was last rejected in."""
    store, head, left = reviews.store, shadow.head, {d.hunk_id for d in decisions}
    revisions = store.shadows.revisions(shadow.id)
    for past in reversed([a for a, b in itertools.pairwise(revisions) if b.action == "reject"]):
        then = reviews.standings.as_shown(replace(shadow, base=past.base, head=past.head))
        hunks = reviews.hunks(then.base, then.head)
        without = reviews.tree_with(then, [hunk for hunk in hunks if hunk.id not in left])
        ours = functools.partial(store.trees.file, head)
        merged = reviews.standings.merger.merge(tree_changes(store, without, then.head), ours)
        if merged.conflicts or any(store.trees.clashes(head, merged.updates)):
            break
        head = store.trees.update(head, merged.updates)
        if not (left := left - {hunk.id for hunk in hunks}):
            return head
    paths = some(sorted({d.path for d in decisions if d.hunk_id in left}))
    message = f"The rejected hunk cannot be put back, as that part of {paths} has changed since."
    raise ShadowError(Code.CONFLICT, message, "`log` and `rewind` lead to the revision before.")


def _decision(hunk: ReviewHunk, verdict: Verdict) -> Decision:
    patch = hunk.patch if verdict is Verdict.REJECTED else b""
    return Decision(hunk.id, verdict, hunk.change.path, patch)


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
        message = f"{name!r} could mean several hunks."
        raise ShadowError(Code.AMBIGUOUS_ID, message, "Give more of it.")
    if by_id:
        return 1 << 20, by_id
    path = parse_path(name, shadow.workspace)
    if inside := [h for h in hunks if is_within(h.change.path, path) or h.change.old_path == path]:
        return len(path), inside
    hint = "A hunk that changes gets a new id. `shadowctl review ID --list` shows them."
    raise ShadowError(Code.UNKNOWN_ID, f"No hunk or changed file is called {name[:100]!r}.", hint)
