"""What is known of a tree before any test runs: its own record, or those of trees like it."""

import itertools
from dataclasses import dataclass

from shadowd.entries import Digest
from shadowd.errors import Code, ShadowError
from shadowd.testing.record import Record
from shadowd.testing.record_files import RecordFiles
from shadowd.testing.side import Side

_NEAR = 500  # changed files


@dataclass(frozen=True, slots=True)
class Memory:
    """It blocks."""

    files: RecordFiles

    def recall(self, side: Side, base: Side | None = None) -> str:
        """Adds to the side's record, and says which tests it then lacks."""
        if (own := self._load(side, side.tree)) is not None:
            side.record.add(own)
            side.record.repeated |= own.repeated
            side.record.hung |= own.hung
            side.record.answers |= own.answers
        if side.record.whole or not side.runner.traces:
            return "this tree's results are remembered"
        is_comparable = base and base.environment == side.environment and base.record.results
        sources = [(base.tree, base.record)] if base and is_comparable else []
        sources += self._nearest(side, [tree for tree, _ in sources])
        if not sources:
            return "all, as nothing is recorded of them yet"
        carried = [side.runner.carry(record, tree, side.tree) for tree, record in sources]
        for each in carried:
            side.record.add(each.record)
        side.changed |= base is None  # the next change will start from it
        side.earlier = sources[0][1]
        others = (result for _, record in sources[1:] for result in record.results.values())
        failing = (result.group for result in others if result.failed)
        side.first = tuple(dict.fromkeys((*failing, *carried[0].first)))
        best = max(carried, key=lambda each: len(each.record.results))
        return best.reason + ("" if best is carried[0] else ", since a similar tree was checked")

    def save(self, side: Side) -> None:
        if side.changed and side.record.sound:
            side.record.inputs = side.runner.inputs(side.record, side.tree)
            self.files.save(side.environment, side.tree, side.record)
        side.changed = False

    def _nearest(self, side: Side, taken: list[Digest]) -> list[tuple[Digest, Record]]:
        """The most similar tree's, if none taken is nearer. With none taken, up to a whole one."""

        def distance(tree: Digest) -> int:
            try:
                changes = side.runner.subject.store.trees.diff(tree, side.tree)
                return sum(1 for _ in itertools.islice(changes, _NEAR))
            except ShadowError as error:
                if error.code is not Code.DAMAGED:
                    raise
                return _NEAR

        others = (t for t in self.files.trees(side.environment) if t not in (side.tree, *taken))
        limit, found = min(map(distance, taken), default=_NEAR - 1), []
        for far, tree in sorted(((distance(t), t) for t in others), key=lambda pair: pair[0]):
            if far <= limit and (record := self._load(side, tree)):
                found.append((tree, record))
                if record.whole or taken:
                    break
        return found[::-1]

    def _load(self, side: Side, tree: Digest) -> Record | None:
        record = self.files.load(side.environment, tree)
        return record if record and side.runner.inputs_hold(record) else None
