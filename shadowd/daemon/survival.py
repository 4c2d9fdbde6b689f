"""How much of what was promoted is still there some time later. docs/review.md has the formulas."""

import contextlib
import io
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from shadowd.entries import Entry, Kind
from shadowd.errors import ShadowError
from shadowd.linediff import changed_spans
from shadowd.paths import suffix
from shadowd.store.promotions import Promotion
from shadowd.store.renames import with_renames
from shadowd.store.store import Store
from shadowd.text import readable
from shadowd.workspace.files import capture
from shadowd.workspace.registry import Workspaces

DELAYS = (0, 5, 30, 120, 300, 600, 900)

_MAX_BYTES = 1 << 20
_MAX_FILES = 200

Replacement = tuple[str, str, str]
"""The text before, what the model wrote, and that range now."""


def similarity(one: str, other: str) -> float:
    if min(len(one), len(other)) < 4:
        return float(one == other)
    ours, theirs = (
        Counter(text[at : at + 4] for at in range(len(text) - 3)) for text in (one, other)
    )
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total())


def scores(replacements: list[Replacement]) -> tuple[float, float]:
    """The four-gram score and the no-revert score."""
    kept = [(similarity(now, wrote), len(wrote)) for _, wrote, now in replacements]
    not_reverted = [
        (1 - max(0, similarity(now, before) - at_first) / (1 - at_first), len(before))
        for before, wrote, now in replacements
        if (at_first := similarity(wrote, before)) < 1
    ]
    return _mean(kept), _mean(not_reverted)


def _mean(weighted: list[tuple[float, int]]) -> float:
    total = sum(weight for _, weight in weighted)
    return sum(value * weight for value, weight in weighted) / total if total else 1.0


def replacements(before: str, wrote: str, now: str) -> Iterator[Replacement]:
    """Ranges are whole lines. A later edit that touches one joins it."""
    old, new, current = (io.StringIO(text).readlines() for text in (before, wrote, now))
    later = changed_spans(new, current)
    at = shift = 0
    for span in changed_spans(old, new):
        while at < len(later) and later[at].old_end < span.new_start:
            shift, at = later[at].new_end - later[at].old_end, at + 1
        start, end = span.new_start + shift, span.new_end + shift
        for edit in later[at : at + span.new_end - span.new_start + 2]:
            if edit.old_start > span.new_end:
                break
            start = edit.new_start if edit.old_start <= span.new_start else start
            end = edit.new_end + max(span.new_end - edit.old_end, 0)
        replaced, written = old[span.old_start : span.old_end], new[span.new_start : span.new_end]
        yield "".join(replaced), "".join(written), "".join(current[start:end])


@dataclass(frozen=True, slots=True)
class Sampler:
    store: Store
    workspaces: Workspaces
    clock: Callable[[], float]

    def take(self) -> None:
        """A sample that is long overdue, as after a restart, is left out rather than taken late."""
        now, figures = self.clock(), self.store.figures
        figures.save()
        for promotion in self.store.promotions.since(now - 1.5 * DELAYS[-1]):
            age = now - promotion.made_at
            due = {delay for delay in DELAYS if delay <= age <= delay + max(4, delay / 4)}
            for delay in due - figures.sampled(promotion.id) if due and promotion.shadow_id else ():
                with contextlib.suppress(ShadowError, OSError):
                    branch, _ = self.workspaces.get(promotion.workspace).checkout()
                    if found := list(self._promoted(promotion, live=delay > 0)):
                        figures.add_sample(
                            promotion.id, delay, scores(found), branch != promotion.branch
                        )

    def _promoted(self, promotion: Promotion, *, live: bool) -> Iterator[Replacement]:
        blobs = self.store.blobs

        def text(entry: Entry | None) -> str:
            plain = (
                entry and entry.kind is not Kind.SYMLINK and blobs.size(entry.digest) <= _MAX_BYTES
            )
            return readable(blobs.read(entry.digest)) if entry and plain else ""

        steps = (step.change for step in self.store.promotions.plan(promotion.id).steps)
        for change in with_renames(steps, blobs)[:_MAX_FILES]:
            if suffix(change.path) != ".ipynb":
                captured = (
                    capture(promotion.workspace, change.path, blobs) if live else (change.new,)
                )
                yield from replacements(
                    text(change.old), text(change.new), text(captured[0] if captured else None)
                )
