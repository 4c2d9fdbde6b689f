"""An agent, a user and a reviewer take random turns, checked against a model of dictionaries.

A file is a tuple of slots, or None. Every text put in a slot is new, so a lost one shows.
"""

import itertools
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.support import contents, refused, write

pytestmark = pytest.mark.faults

START = {"a": ("a0", "a1", "a2"), "d/b": ("b0", "b1"), "d/e/small": ("s",), "new": None}
SLOTS = [(path, slot) for path, file in START.items() for slot in range(len(file or "x"))]
GAP = 8
CHOICES = st.sampled_from(["cancel", "overwrite"])


def render(path, file):
    gaps = ("".join(f"{path} {slot} {n}\n" for n in range(GAP)) for slot in range(len(file)))
    text = "".join(f"{value}\n{gap}" for value, gap in zip(file, gaps, strict=True))
    return (text if len(file) > 1 else f"{file[0]}\n").encode()


def rendered(tree):
    return {path: render(path, file) for path, file in tree.items() if file}


def get(tree, key):
    return tree[key[0]] and tree[key[0]][key[1]]


def put(tree, key, value):
    file = list(tree[key[0]] or "x")
    file[key[1]] = value
    return tree | {key[0]: tuple(file) if value else None}


def merge(base, ours, theirs):
    """The merged tree, with their side wherever there is a conflict; and those paths."""
    merged, conflicts = ours, set()
    for key in SLOTS:
        if get(theirs, key) not in (get(base, key), get(ours, key)):
            merged = put(merged, key, get(theirs, key))
            conflicts |= {key[0]} if get(ours, key) != get(base, key) else set()
    return merged, sorted(conflicts)


class Turns(RuleBasedStateMachine):
    def __init__(self, home, folder):
        super().__init__()
        self.home = home
        self.root = write(Path(tempfile.mkdtemp(dir=folder)), rendered(START))
        self.shadow = home.daemon.open(self.root)
        self.workspace = self.base = self.promoted = START
        self.revisions, self.bases, self.floor = [START], [START], 0
        self.verdicts, self.promotions, self.backups = {}, [], {}
        self.texts = (f"text {n}" for n in itertools.count())
        self.restarted, self.order = False, {}

    @property
    def head(self):
        return self.revisions[-1]

    def revise(self, tree):
        if tree != self.head:
            self.record(tree)

    def record(self, tree):
        self.revisions.append(tree)
        self.bases.append(self.base)

    @property
    def standing(self):
        """What was promoted, without the promotions that are wholly gone from a file."""
        past = [p for p in reversed(self.promotions) if p[0] not in self.backups]
        tree = self.promoted
        for path in START:
            keys, versions = [key for key in SLOTS if key[0] == path], [self.promoted]
            for *_, before, after, _ in past:
                merged, conflicts = merge(after, versions[-1], before)
                versions.append(versions[-1] if path in conflicts else merged)
            for old in (*versions, self.base):
                changed = [key for key in keys if get(old, key) != get(self.promoted, key)]
                back = self.workspace[path] and not self.promoted[path]
                if changed and (
                    back or all(get(old, k) == get(self.workspace, k) for k in changed)
                ):
                    tree = tree | {path: old[path]}
        return tree

    @property
    def shown(self):
        """The base, with the promoted work that the shadow has taken back."""
        standing, tree = self.standing, self.base
        for key in SLOTS:
            old, promoted, new = (get(side, key) for side in (self.base, standing, self.head))
            if promoted not in (old, new) and (new == old or None in (promoted, new)):
                tree = put(tree, key, promoted)
        return tree

    def changed(self, tree, key, delete):
        removable = delete and tree[key[0]] and len(tree[key[0]]) == 1
        return put(tree, key, None if removable else next(self.texts))

    def hunk(self, tree, key):
        return key, get(self.shown, key), get(tree, key)

    @rule(key=st.sampled_from(SLOTS), delete=st.booleans())
    def edit(self, key, delete):
        self.revise(self.changed(self.head, key, delete))
        data = rendered(self.head).get(key[0])
        self.shadow.write(key[0], data) if data else self.shadow.rm(key[0])

    @rule(key=st.sampled_from(SLOTS), delete=st.booleans())
    def save(self, key, delete):
        self.workspace = self.changed(self.workspace, key, delete)
        write(self.root, {key[0]: rendered(self.workspace).get(key[0])})

    @precondition(lambda self: self.head != self.shown)
    @rule(pick=st.integers(0, 20), verdict=st.sampled_from(["accept", "reject"]))
    def review(self, pick, verdict):
        keys = [key for key in SLOTS if get(self.head, key) != get(self.shown, key)]
        hunks = self.shadow.review().hunks
        for key, hunk in zip(keys, hunks, strict=True):
            accepted = self.verdicts.get(self.hunk(self.head, key)) == "accept"
            assert (hunk.path, hunk.state) == (key[0], "accepted" if accepted else "pending")
        key = keys[pick % len(keys)]
        self.shadow.review(**{verdict: [hunks[pick % len(keys)].id]})
        self.verdicts[self.hunk(self.head, key)] = verdict
        if verdict == "reject":
            self.revise(put(self.head, key, get(self.shown, key)))

    def accepted(self):
        tree = self.head
        for key in SLOTS:
            is_hunk = get(self.head, key) != get(self.shown, key)
            if is_hunk and self.verdicts.get(self.hunk(self.head, key)) != "accept":
                tree = put(tree, key, get(self.standing, key))
        return tree

    def expect_conflicts(self, paths, call, **options):
        assert [conflict.path for conflict in refused(call, **options).conflicts] == paths

    @rule(choice=CHOICES, accepted_only=st.booleans())
    def promote(self, choice, accepted_only):
        target = self.accepted() if accepted_only else self.head
        standing, shown = self.standing, self.shown
        merged, conflicts = merge(standing, self.workspace, target)
        written = (key for key in SLOTS if get(merged, key) != get(self.workspace, key))
        assert all(get(shown, key) != get(self.head, key) for key in written)
        if conflicts and choice == "cancel":
            self.expect_conflicts(conflicts, self.shadow.promote, accepted_only=accepted_only)
            return
        done = self.shadow.promote(on_conflict=choice, accepted_only=accepted_only)
        assert bool(done.id) == (merged != self.workspace)
        if done.id:
            self.order[done.id] = len(self.order)
            self.promotions.append((done.id, self.workspace, merged, standing, target, self.floor))
        self.workspace, self.promoted = merged, target

    @precondition(lambda self: self.promotions)
    @rule(pick=st.integers(0, 20), choice=CHOICES)
    def undo(self, pick, choice):
        promotion = self.promotions[pick % len(self.promotions)]
        promotion_id, before, after, *_ = promotion
        merged, conflicts = merge(after, self.workspace, before)
        if conflicts and choice == "cancel":
            self.expect_conflicts(conflicts, self.home.daemon.undo, id=promotion_id)
            return
        done, base = self.home.daemon.undo(promotion_id, on_conflict=choice), self.base
        self.turn(promotion, undone=True)
        if base != self.base:
            self.record(self.head)
        self.backups = {key: p for key, p in self.backups.items() if p != promotion} | {
            key: None for key, p in self.backups.items() if p == promotion
        }
        if conflicts:  # what gave way comes back by undoing the undo
            self.promotions.append((done.backup_id, self.workspace, merged, START, START, None))
            self.backups[done.backup_id] = promotion
        self.workspace = merged

    def turn(self, promotion, *, undone):
        promotion_id, _, _, before, after, floor = promotion
        if undone != (promotion in self.promotions):
            return
        self.promotions.remove(promotion) if undone else self.promotions.append(promotion)
        self.promotions.sort(key=lambda p: self.order.setdefault(p[0], len(self.order)))
        old, new = (after, before) if undone else (before, after)
        self.promoted, _ = merge(old, self.promoted, new)
        if floor != self.floor:  # a sync had put it into the base
            self.base, _ = merge(old, self.base, new)
        if other := self.backups.get(promotion_id):
            self.turn(other, undone=not undone)

    @rule(pick=st.integers(0, 50))
    def rewind(self, pick):
        self.shadow.rewind(number := pick % len(self.revisions))
        then = self.revisions[number]
        self.revise(merge(self.bases[number], self.base, then)[0] if number < self.floor else then)

    @rule()
    def sync(self):
        merged, conflicts = merge(self.standing, self.workspace, self.head)
        if conflicts:
            self.expect_conflicts(conflicts, self.shadow.sync)
            return
        self.shadow.sync()
        if not self.base == self.promoted == self.workspace:
            self.base = self.promoted = self.workspace
            self.floor = len(self.revisions)
            self.record(merged)

    @precondition(lambda self: self.promotions and not self.restarted)
    @rule(kill=st.booleans())
    def restart(self, kill):
        self.home.daemon.gc()
        self.home.kill() if kill else self.home.daemon.stop()
        self.restarted = True

    @invariant()
    def both_sides_are_as_modelled(self):
        assert contents(self.root) == rendered(self.workspace)
        listing = self.shadow.ls()
        assert {f.path: self.shadow.read(f.path) for f in listing.files} == rendered(self.head)
        assert listing.revision == len(self.revisions) - 1


def test_no_work_is_lost_whatever_the_order(home, tmp_path):
    rounds = settings(max_examples=settings().max_examples // 10, stateful_step_count=60)
    run_state_machine_as_test(lambda: Turns(home, tmp_path), settings=rounds)
